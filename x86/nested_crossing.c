// SPDX-License-Identifier: GPL-2.0-only
/* What a VM entry, a VM exit and the hypervisor's other instructions themselves add to a count. */
#include "lib/x86/nested/levels.h"
#include "lib/x86/nested/vmx_regs.h"
#include "x86/area.h"

#define BOUNCES 4
/* Under a hypervisor, the CPU itself enters twice in a round trip: L2, and then L1. */
#define REAL_ENTRIES 2

static void make_hypercall(void *unused)
{
	(void)unused;
	l2_hypercall();
}

static void read_counter(void *unused)
{
	uint64_t value;

	(void)unused;
	rdpmc_safe(0, &value);
}

static void read_register(void *unused)
{
	(void)unused;
	counter_read(pmu()->counters);
}

static void write_register(void *unused)
{
	(void)unused;
	counter_write(pmu()->counters, 0);
}

/* Leaves L2 at an instruction that exits, so that each entry runs nothing else. */
static bool park_l2(void (*function)(void *), enum l2_exit_kind kind)
{
	l2_intercept_all_msrs(true);
	l2_start(function, NULL);
	return l2_exited_as(l2_run(), kind);
}

static int64_t count_bounces(const struct counter *c, uint64_t select, uint32_t times)
{
	counter_write(c, 0);
	counter_select(c, select);
	l2_bounce(times);
	counter_stop(c);
	return (int64_t)(counter_read(c) & INT64_MAX);
}

/* What BOUNCES round trips count. It tries at least @tries times, and on while outside @wanted. */
static int64_t count_round_trips(const struct counter *c, uint64_t select, struct range wanted,
				 uint32_t tries)
{
	int64_t base = INT64_MAX, more = INT64_MAX;

	for (uint32_t try = 1; try <= MAX_TRIES; try++) {
		base = least(base, count_bounces(c, select, 1));
		more = least(more, count_bounces(c, select, 1 + BOUNCES));
		if (try >= tries && in_range(more - base, wanted) && (more - base) % BOUNCES == 0)
			break;
	}
	return more - base;
}

/* L1's own events between an exit and the next entry. */
static int64_t own_events(enum event event, enum levels levels)
{
	if (!(levels & L1_ONLY))
		return 0;
	return event == EVENT_BRANCHES ? L2_BOUNCE_BRANCHES : L2_BOUNCE_INSTRUCTIONS;
}

/* Each round trip must count L1's own events and @extra(), at each setting of the levels. */
static void expect_round_trips(struct range (*extra)(enum event, enum levels))
{
	for_each_exact_event(event) {
		const struct counter *c = another_counter(event, NULL);

		if (!precondition(event_name(event), c, "no counter counts it"))
			continue;
		for (enum levels levels = L1_ONLY; levels <= BOTH_LEVELS; levels++) {
			const char *name = label("%s/%s", event_name(event), levels_name(levels));
			const int64_t own = own_events(event, levels);
			struct range wanted;
			uint64_t select;

			pmu_reset_enables();
			wanted = extra(event, levels);
			wanted =
				BETWEEN(BOUNCES * (own + wanted.min), BOUNCES * (own + wanted.max));
			if (!can_confine(name, levels))
				continue;
			select = select_of(event) | confine_counters(levels, 0);
			if (park_l2(make_hypercall, L2_HYPERCALL))
				expect_count(name, count_round_trips(c, select, wanted, 1), wanted,
					     "events in 4 round trips");
		}
	}
}

static struct range two_crossings(enum event event, enum levels levels)
{
	(void)event;
	(void)levels;
	return BETWEEN(0, 2 * CROSSING_SLACK);
}

CHECK("nested.round-trip", PRACTICE, NEEDS_NESTING,
      "A VM entry and its exit lose no event of L1's, and add only a few")
{
	l2_open_in_scope();

	expect_round_trips(two_crossings);
}

/* VMX's entry is a branch of L1's, and SVM's an instruction of L2's. It may be the other too. */
static struct range one_entry(enum event event, enum levels levels)
{
	const bool is_amd = pmu()->vendor == VENDOR_AMD;
	const bool may_count = levels & (is_amd ? L2_ONLY : L1_ONLY);
	const bool must_count =
		may_count && event == (is_amd ? EVENT_INSTRUCTIONS : EVENT_BRANCHES);
	const int64_t entries = levels == BOTH_LEVELS ? REAL_ENTRIES : 1;
	const struct range overcount = exit_overcount(event);

	return BETWEEN(must_count + (is_amd ? entries * overcount.min : 0),
		       may_count + entries * overcount.max);
}

/* The way to VMLAUNCH has the same branches as the way to VMRESUME, and may have one more exit. */
static void expect_launch_like_resume(const struct counter *c)
{
	const struct range wanted = BETWEEN(0, exit_overcount(EVENT_BRANCHES).max);
	int64_t launch = INT64_MAX, resume = INT64_MAX;
	uint64_t hypercall;

	confine_counters(BOTH_LEVELS, 0);
	if (!park_l2(make_hypercall, L2_HYPERCALL))
		return;
	hypercall = l2_read(L2_IP);
	for (uint32_t try = 0; try < MAX_TRIES && (!try || !in_range(launch - resume, wanted));
	     try++) {
		l2_start(make_hypercall, NULL);
		l2_write(L2_IP, hypercall);
		launch = least(launch, count_bounces(c, select_of(EVENT_BRANCHES), 1));
		resume = least(resume, count_bounces(c, select_of(EVENT_BRANCHES), 1));
	}
	expect_count("branches/launch-less-resume", launch - resume, wanted,
		     "branches of a VMLAUNCH, less those of a VMRESUME");
}

CHECK("nested.emulated-entry", PRACTICE, NEEDS_NESTING | NEEDS_FORCED_EMULATION,
      "A VM entry that the host emulates counts once: on VMX as a branch of L1's, and on SVM as an instruction of L2's")
{
	const struct counter *branches = another_counter(EVENT_BRANCHES, NULL);

	l2_open_in_scope();

	expect_round_trips(one_entry);
	if (branches && pmu()->vendor == VENDOR_INTEL)
		expect_launch_like_resume(branches);
}

CHECK("nested.intercepted", SPEC, NEEDS_NESTING,
      "An instruction that exits to L1 has not retired, so it counts no more than a hypercall does")
{
	static const struct {
		const char *name;
		void (*function)(void *);
		enum l2_exit_kind kind;
	} causes[] = { { "rdpmc", read_counter, L2_RDPMC },
		       { "rdmsr", read_register, L2_RDMSR },
		       { "wrmsr", write_register, L2_WRMSR } };

	l2_open_in_scope();

	confine_counters(BOTH_LEVELS, L2_RDPMC_EXITS);
	for_each_counter_of(c, EVENT_INSTRUCTIONS) {
		const uint64_t select = select_of(EVENT_INSTRUCTIONS);
		int64_t usual;

		if (!park_l2(make_hypercall, L2_HYPERCALL))
			return;
		usual = count_round_trips(c, select, AT_LEAST(0), 3);
		for_each_element(cause, causes) {
			const struct range wanted =
				BETWEEN(BOUNCES * L2_BOUNCE_INSTRUCTIONS,
					usual + (pmu()->exit_counting >= EXITS_MAY_OVERCOUNT
							 ? BOUNCES * CROSSING_SLACK
							 : 0));

			if (park_l2(cause->function, cause->kind))
				expect_count(label("%s/%s", c->name, cause->name),
					     count_round_trips(c, select, wanted, 1), wanted,
					     "events in 4 round trips");
		}
	}
}

/* No CPU shadows this field for KVM, so each access exits. */
WORKLOAD(vmread_loop, "vmread", 2, 0, "mov $" STRING(VMCS_HOST_CR3) ", %eax; vmread " AX ", " BX);
WORKLOAD(vmwrite_loop, "vmwrite", 2, 0,
	 "mov $" STRING(VMCS_GUEST_DR7) ", %eax; vmwrite " DI ", " AX);
WORKLOAD(vmptrst_loop, "vmptrst", 1, 0, "vmptrst (" DI ")");
/* There is no such field, and no launched VMCS. */
WORKLOAD(failing_vmread, "failing-vmread", 2, 0, "mov $0x7fff, %eax; vmread " AX ", " BX);
WORKLOAD(failing_vmresume, "failing-vmresume", 1, 0, "vmresume");
WORKLOAD(gif_loop, "clgi-stgi", 2, 0, "clgi; stgi");
WORKLOAD(invlpga_loop, "invlpga", 3, 0, "xor %eax, %eax; mov $1, %ecx; invlpga");

CHECK("nested.instructions", SPEC, NEEDS_NESTING,
      "A hypervisor's own instructions, such as VMREAD, CLGI or a VMRESUME that fails, each count as one instruction")
{
	const struct {
		enum vendor vendor;
		struct run run;
	} rows[] = {
		{ VENDOR_INTEL, RUN(vmread_loop, EXIT_PASSES) },
		{ VENDOR_INTEL, RUN(vmwrite_loop, EXIT_PASSES, WITH_ARGUMENT(0)) },
		{ VENDOR_INTEL, RUN(vmptrst_loop, EXIT_PASSES) },
		{ VENDOR_INTEL, RUN(failing_vmread, EXIT_PASSES) },
		{ VENDOR_INTEL, RUN(failing_vmresume, EXIT_PASSES) },
		{ VENDOR_AMD, RUN(gif_loop, EXIT_PASSES) },
		{ VENDOR_AMD, RUN(invlpga_loop, EXIT_PASSES) },
	};

	l2_open_in_scope();

	for_each_element(row, rows) {
		struct range overcount;

		if (row->vendor != pmu()->vendor)
			continue;
		overcount = exit_overcount_of(EVENT_INSTRUCTIONS, row->run, 2);
		for_each_counter_if(c, can_count(c, EVENT_INSTRUCTIONS) && is_first_of_kind(c))
			expect_exiting(label("%s/%s", c->name, row->run.work->name), c,
				       EVENT_INSTRUCTIONS, SELECT_RINGS, row->run, overcount);
	}
}

/* Enough events to be past L1's way to the first entry. */
#define FIRST_PRESET 48
/* Each event of a round trip is among so many in a row. */
#define PRESETS 6
/* Where the skid is long, one sweep may step over the moment at which a PMI is lost. */
#define RACE_SWEEPS 8

static uint32_t pmis_from(const struct counter *c, enum event event, uint64_t preset)
{
	pmi_arm(PMI_AS_VECTOR, NULL);
	counter_write(c, -preset);
	counter_select(c, select_of(event) | SELECT_INT);
	l2_bounce(preset / own_events(event, BOTH_LEVELS));
	wait_for_pmis(1);
	counter_reset(c);
	return pmi_count();
}

static bool loses_pmis_at_any_exit(void)
{
	const struct counter *c = another_counter(EVENT_INSTRUCTIONS, NULL);
	untraced_scope();

	for (uint32_t sweep = 0; c && sweep < RACE_SWEEPS; sweep++)
		if (race_pmis_with_exits(c).lost)
			return true;
	return false;
}

CHECK("nested.overflow-at-entry", SPEC, NEEDS_NESTING | NEEDS_APIC,
      "A counter interrupts once, whichever event of a VM entry and exit wraps it")
{
	l2_open_in_scope();

	confine_counters(BOTH_LEVELS, L2_INTERRUPT_EXITS);
	if (!park_l2(make_hypercall, L2_HYPERCALL))
		return;
	for_each_exact_event(event) {
		const struct counter *c = another_counter(event, NULL);
		uint32_t good = 0, lost = 0;

		if (!precondition(event_name(event), c, "no counter counts it"))
			continue;
		for (uint32_t preset = FIRST_PRESET; preset < FIRST_PRESET + PRESETS; preset++) {
			const uint32_t pmis = pmis_from(c, event, preset);

			good += pmis == 1;
			lost += !pmis;
		}
		if (precondition(label("%s/wraps-with-one-pmi", event_name(event)),
				 !lost || good + lost < PRESETS || !loses_pmis_at_any_exit(),
				 "a PMI is lost at any VM exit (see overflow.before-exit)"))
			expect_count(label("%s/wraps-with-one-pmi", event_name(event)), good,
				     EXACTLY(PRESETS), "wraps that gave one PMI");
	}
}
