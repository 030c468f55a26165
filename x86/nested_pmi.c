// SPDX-License-Identifier: GPL-2.0-only
/*
 * A PMI goes to whichever level runs, unless L1 intercepts its kind. The status is common to both.
 */
#include "lib/x86/nested/levels.h"
#include "x86/area.h"

#define BOTH_EXIT (L2_NMI_EXITS | L2_INTERRUPT_EXITS)
/* More are one event that keeps coming. */
#define MOST_EXITS 4
/* On Haswell, a host's perf refuses a period below 32. */
#define NOPS_TO_WRAP 36
#define FORCED_NOPS (NOPS_TO_WRAP + 12)

static const struct setting {
	const char *name;
	uint32_t controls;
} settings[] = {
	{ "no-exiting", 0 },
	{ "all-exiting", BOTH_EXIT },
	{ "nmi-exiting", L2_NMI_EXITS },
	{ "interrupt-exiting", L2_INTERRUPT_EXITS },
	{ "acknowledging", BOTH_EXIT | L2_ACKNOWLEDGE_INTERRUPT },
};

enum signal {
	AS_VECTOR,
	AS_NMI,
	SILENT, /* the host takes an interrupt of its own all the same */
};

static const char *const signal_names[] = { "vector", "nmi", "silent" };

struct experiment {
	const struct counter *counter;
	enum signal signal;
	/* Each runs in its level between a first and a second entry, if it is set. */
	void (*in_l1)(const struct experiment *), (*in_l2)(const struct experiment *);
	uint64_t status_in_l2;
};

static uint32_t taken_in_l2;

static void note_level(void)
{
	taken_in_l2 += l2_is_running();
}

static uint64_t flags_of(const struct experiment *experiment)
{
	return experiment->signal == SILENT ? 0 : SELECT_INT;
}

static void overflow(const struct experiment *experiment)
{
	overflow_counter(experiment->counter, flags_of(experiment));
}

static void overflow_with_interrupts_off(const struct experiment *experiment)
{
	interrupts_off();
	overflow(experiment);
}

WORKLOAD(forced_nops, "nops", FORCED_NOPS, 0, REPEAT(FORCED_NOPS, FORCED "nop"));

/* What the CPU adds to each emulated instruction. L1 finds out, since that takes a CPUID. */
static uint32_t added_by_cpu;

/*
 * In ring 3 next to nothing else is counted, so the wrap falls among the emulated instructions. If
 * it falls on an event that the CPU adds, one after a reload, host perf cannot see it.
 */
static void overflow_in_emulation(const struct experiment *experiment)
{
	const struct counter *c = experiment->counter;
	const uint64_t select = select_in(EVENT_INSTRUCTIONS, SELECT_USR) | flags_of(experiment);

	for (uint32_t offset = 0;
	     offset <= 3 * added_by_cpu && !pmi_count() && !pmu_overflowed_counters(); offset++) {
		counter_write(c, -(uint64_t)(NOPS_TO_WRAP + offset));
		counter_select(c, select);
		execute(RUN(forced_nops, 1, .in_ring3 = true));
		wait_for_overflow(c, select);
		counter_stop(c);
	}
}

static void l2_side(void *argument)
{
	struct experiment *experiment = argument;

	l2_hypercall();
	if (experiment->in_l2)
		experiment->in_l2(experiment);
	experiment->status_in_l2 = pmu_overflowed_counters();
}

/* Runs L2 to its end. Returns the exit that a PMI caused, with its count in @exits. */
static struct l2_exit run_through_events(uint32_t *exits)
{
	struct l2_exit exit, event = L2_EXIT(L2_RETURNED);

	for (*exits = 0; *exits < MOST_EXITS && (exit = l2_run()).kind != L2_RETURNED; ++*exits) {
		event = exit;
		interrupts_on();
		/* STI lets one more instruction go first. */
		asm volatile("nop");
	}
	interrupts_on();
	return event;
}

static struct l2_exit exit_for(enum signal signal, uint32_t controls)
{
	if (signal == AS_NMI && (controls & L2_NMI_EXITS))
		return L2_EXIT(L2_NMI);
	if (signal != AS_VECTOR || !(controls & L2_INTERRUPT_EXITS))
		return L2_EXIT(L2_RETURNED);
	return L2_EXIT(L2_INTERRUPT,
		       .detail = controls & L2_ACKNOWLEDGE_INTERRUPT ? VECTOR_PMI : 0);
}

static const char *delivery_name(uint32_t in_l1, uint32_t in_l2, uint32_t exits)
{
	return label("%u in L1 and %u in L2 with %u exits", in_l1, in_l2, exits);
}

static void expect_delivery(const char *what, struct experiment experiment,
			    const struct setting *setting)
{
	const struct counter *c = experiment.counter;
	/* A vector waits while its level has interrupts off, unless it makes L2 exit. */
	const bool is_held = experiment.signal == AS_VECTOR &&
			     (experiment.in_l1 ?: experiment.in_l2) == overflow_with_interrupts_off;
	const bool meets_l2 = experiment.in_l2 || is_held;
	const struct l2_exit wanted = exit_for(experiment.signal, meets_l2 ? setting->controls : 0);
	const uint32_t pmis = experiment.signal != SILENT,
		       wanted_exits = wanted.kind != L2_RETURNED;
	const uint32_t wanted_in_l2 =
		pmis && !wanted_exits && meets_l2 && !(is_held && experiment.in_l2);
	const char *name =
		label("%s/%s/%s/%s", c->name, what, signal_names[experiment.signal], setting->name);
	struct l2_exit exit;
	uint32_t exits;

	confine_counters(BOTH_LEVELS, setting->controls);
	pmi_arm(experiment.signal == AS_NMI ? PMI_AS_NMI : PMI_AS_VECTOR, note_level);
	taken_in_l2 = 0;
	l2_start(l2_side, &experiment);
	l2_exited_as(l2_run(), L2_HYPERCALL);
	if (experiment.in_l1)
		experiment.in_l1(&experiment);
	exit = run_through_events(&exits);
	wait_for_pmis(pmis);

	expect_exit(label("%s/exit", name), exit, wanted);
	expect_that(label("%s/pmis", name),
		    pmi_count() == pmis && taken_in_l2 == wanted_in_l2 && exits == wanted_exits,
		    delivery_name(pmis - wanted_in_l2, wanted_in_l2, wanted_exits),
		    delivery_name(pmi_count() - taken_in_l2, taken_in_l2, exits), "PMIs taken");
	if (pmu()->status_msr) {
		expect_bits(label("%s/status-l2", name), experiment.status_in_l2, c->global_bit,
			    "the overflow bits in L2");
		expect_bits(label("%s/status-l1", name), pmu_overflowed_counters(), c->global_bit);
	}
	if (pmis && pmu()->pmi_masks_lvtpc)
		expect_bits(label("%s/lvtpc", name), apic_read(APIC_LVTPC) & LVT_MASKED, LVT_MASKED,
			    "LVTPC's mask");
	counter_reset(c);
}

/* Every signal up to @last, in the first @count settings. SVM lacks the last one. */
static void expect_deliveries(const char *what, struct experiment experiment, enum signal last,
			      uint32_t count)
{
	for (const struct setting *setting = settings; setting < settings + count; setting++) {
		if (pmu()->vendor == VENDOR_AMD && (setting->controls & L2_ACKNOWLEDGE_INTERRUPT))
			break;
		for (experiment.signal = AS_VECTOR; experiment.signal <= last; experiment.signal++)
			expect_delivery(what, experiment, setting);
	}
}

#define ALL_OR_NOTHING 2

CHECK("nested.pmi-in-l2", SPEC, NEEDS_NESTING | NEEDS_APIC,
      "An overflow in L2 interrupts L2 once, or exits to L1 if that intercepts its kind of interrupt")
{
	l2_open_in_scope();

	for_each_usable_counter(c)
		expect_deliveries("plain", (struct experiment){ c, .in_l2 = overflow }, SILENT,
				  c == pmu()->counters ? ARRAY_SIZE(settings) : ALL_OR_NOTHING);
}

CHECK("nested.pmi-in-l1", SPEC, NEEDS_NESTING | NEEDS_APIC,
      "An overflow in L1 interrupts L1, whatever it intercepts, and L2 sees the status")
{
	l2_open_in_scope();

	expect_deliveries("plain", (struct experiment){ pmu()->counters, .in_l1 = overflow },
			  SILENT, ALL_OR_NOTHING);
}

CHECK("nested.pmi-pending", SPEC, NEEDS_NESTING | NEEDS_APIC,
      "A PMI that finds interrupts off waits through a VM entry or exit, unless it makes L2 exit")
{
	const struct counter *c = pmu()->counters;

	l2_open_in_scope();

	expect_deliveries("l1", (struct experiment){ c, .in_l1 = overflow_with_interrupts_off },
			  AS_VECTOR, ALL_OR_NOTHING);
	expect_deliveries("l2", (struct experiment){ c, .in_l2 = overflow_with_interrupts_off },
			  AS_NMI, ALL_OR_NOTHING);
}

CHECK("nested.pmi-emulated", SPEC, NEEDS_NESTING | NEEDS_APIC | NEEDS_FORCED_EMULATION,
      "An overflow at an instruction of L2's that the host emulates goes where any other would")
{
	l2_open_in_scope();

	added_by_cpu = exit_overcount(EVENT_INSTRUCTIONS).max;
	for_each_counter_if(c, can_count(c, EVENT_INSTRUCTIONS) && is_first_of_kind(c))
		expect_deliveries("forced",
				  (struct experiment){ c, .in_l2 = overflow_in_emulation }, SILENT,
				  ALL_OR_NOTHING);
}

static void work_in_ring3(void *passes)
{
	execute(RUN(empty_loop, *(uint32_t *)passes, .in_ring3 = true));
}

static void work_in(enum levels level, uint32_t passes)
{
	if (level == L2_ONLY)
		l2_call(work_in_ring3, &passes);
	else
		work_in_ring3(&passes);
}

static void acknowledge(void *bits)
{
	pmu_acknowledge(*(uint64_t *)bits);
}

/* Three quarters of the period are spread over two turns in each level, and then comes the rest. */
static void expect_overflow_on_time(const struct counter *c, enum levels levels)
{
	const uint32_t period = PERIOD / events_per_pass(&empty_loop, c->event);
	const uint32_t turn = period * 3 / (levels == BOTH_LEVELS ? 16 : 8);
	const char *name = label("%s/%s", c->name, levels_name(levels));
	const enum levels own = levels & L2_ONLY ? L2_ONLY : L1_ONLY;
	uint64_t bit = c->global_bit;

	if (!can_confine(name, levels))
		return;
	pmi_arm(PMI_AS_VECTOR, NULL);
	counter_write(c, -PERIOD);
	counter_select(c,
		       select_in(c->event, SELECT_USR) | SELECT_INT | confine_counters(levels, 0));
	for (uint32_t i = 0; i < 4; i++)
		work_in(i % 2 ? L1_ONLY : L2_ONLY, turn);
	expect_that(label("%s/before", name),
		    counter_is_negative(c) && !pmi_count() && !pmu_overflowed_counters(),
		    "no overflow", "an overflow", "the counter at 3/4 of its period");
	work_in(own, period / 2);
	expect_that(label("%s/wrapped", name), !counter_is_negative(c), "a wrap", "none",
		    "the counter past its period");
	for (uint32_t passes = PASSES; !pmi_count() && passes <= MAX_SKID_PASSES; passes *= 2)
		work_in(own, passes);
	expect_count(label("%s/pmis", name), pmi_count(), EXACTLY(1));
	counter_stop(c);
	if (pmu()->status_msr) {
		expect_bits(label("%s/status", name), pmu_overflowed_counters(), bit);
		l2_call(acknowledge, &bit);
		expect_bits(label("%s/cleared-by-l2", name), pmu_overflowed_counters(), 0);
	}
	counter_reset(c);
}

CHECK("nested.period", SPEC, NEEDS_NESTING | NEEDS_APIC,
      "A period runs down only in the levels that the counter counts, and carries over entries and exits")
{
	l2_open_in_scope();

	for_each_exact_counter(c)
		for (enum levels levels = L1_ONLY; levels <= BOTH_LEVELS; levels++)
			expect_overflow_on_time(c, levels);
}
