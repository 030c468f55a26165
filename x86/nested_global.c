// SPDX-License-Identifier: GPL-2.0-only
/*
 * The global control at VM entries and exits: VMX's fields and lists switch it, and nothing else.
 */
#include "lib/x86/nested/levels.h"
#include "x86/area.h"

/* Before the third entry. The second finds the VMCS as the first left it. */
#define REWRITING_STAGE 4

enum means {
	BY_NOTHING,
	BY_FIELD,
	BY_LIST,
	BY_BOTH, /* the list comes later, and wins */
};

static const char *const means_names[] = { "none", "field", "list", "both" };

/* Each value says whether the trip's counters are enabled. */
struct plan {
	enum means at_entry, at_exit, saved;
	bool at_first, guest, host;
	/*
	 * The stage that inverts the register itself. With 0, L1 inverts @guest and @host instead.
	 */
	uint32_t writing_stage;
};

static struct l2_msr guest_entry, host_entry;

/* Half the plans have a register that is otherwise 0, and half have one that is not. */
static uint64_t enables(const struct trip *trip, bool are_on)
{
	const struct plan *plan = trip->plan;
	const uint64_t others = plan->at_first ? pmu()->counter_bits & ~trip->global_bits : 0;

	return others | (are_on ? trip->global_bits : 0);
}

static void set_values(const struct trip *trip, bool guest, bool host)
{
	const struct plan *plan = trip->plan;

	guest_entry = (struct l2_msr){ .index = MSR_GLOBAL_CTRL, .value = enables(trip, guest) };
	host_entry = (struct l2_msr){ .index = MSR_GLOBAL_CTRL, .value = enables(trip, host) };
	if (!l2_offers(LOAD_BOTH))
		return;
	l2_write(L2_GUEST_GLOBAL_CTRL, enables(trip, plan->at_entry & BY_LIST ? !guest : guest));
	l2_write(L2_HOST_GLOBAL_CTRL, enables(trip, plan->at_exit & BY_LIST ? !host : host));
}

static bool is_on_in_stage(const struct plan *plan, uint32_t last)
{
	bool is_on = plan->at_first, guest = plan->guest, host = plan->host;

	for (uint32_t stage = 1; stage <= last; stage++) {
		if (stage % 2 == 0 && plan->saved)
			guest = is_on;
		if (stage % 2 ? plan->at_entry : plan->at_exit)
			is_on = stage % 2 ? guest : host;
		if (stage == plan->writing_stage)
			is_on = !is_on;
		if (stage == REWRITING_STAGE && !plan->writing_stage) {
			guest = !guest;
			host = !host;
		}
	}
	return is_on;
}

static void follow_plan(const struct trip *trip, uint32_t stage)
{
	const struct plan *plan = trip->plan;

	if (stage == 0)
		set_values(trip, plan->guest, plan->host);
	if (stage == 0 || stage == plan->writing_stage)
		pmu_set_enables(enables(trip, is_on_in_stage(plan, stage)));
	if (stage == REWRITING_STAGE && !plan->writing_stage)
		set_values(trip, !plan->guest, !plan->host);
}

static uint32_t controls_of(const struct plan *plan)
{
	return (plan->at_entry & BY_FIELD ? L2_LOAD_GUEST_GLOBAL_CTRL : 0) |
	       (plan->at_exit & BY_FIELD ? L2_LOAD_HOST_GLOBAL_CTRL : 0) |
	       (plan->saved & BY_FIELD ? L2_SAVE_GUEST_GLOBAL_CTRL : 0);
}

static const char *means_label(const struct plan *plan)
{
	return label("entry-%s/exit-%s%s", means_names[plan->at_entry], means_names[plan->at_exit],
		     plan->saved ? "/saved" : "");
}

/* False, with the cases skipped, if a control is not offered. */
static bool set_means(const struct plan *plan)
{
	if (!precondition(means_label(plan), l2_offers(controls_of(plan)),
			  plan->saved ? "needs VMX's control that saves PERF_GLOBAL_CTRL"
				      : NO_LOAD_CONTROLS))
		return false;
	l2_set_controls(controls_of(plan));
	if (pmu()->vendor == VENDOR_INTEL) {
		l2_set_list(L2_ENTRY_LOAD_LIST, &guest_entry, !!(plan->at_entry & BY_LIST));
		l2_set_list(L2_EXIT_STORE_LIST, &guest_entry, !!(plan->saved & BY_LIST));
		l2_set_list(L2_EXIT_LOAD_LIST, &host_entry, !!(plan->at_exit & BY_LIST));
	}
	return true;
}

/* On one counter of each kind. nested.global-bits has the others. */
static void expect_plan(const struct plan *plan)
{
	struct trip trip = { .before_stage = follow_plan, .plan = plan };
	uint32_t stages = 0;

	for (uint32_t stage = 0; stage < TRIP_STAGES; stage++)
		stages |= is_on_in_stage(plan, stage) << stage;
	for_each_exact_counter(c)
		if (is_first_of_kind(c) && trip.count < pmu()->free_counters)
			trip_add_counter(&trip, c, c->event, stages);
	expect_trip(plan->writing_stage
			    ? label("%s/%s-by-l%u", means_label(plan),
				    plan->at_first ? "cleared" : "set", 1 + plan->writing_stage % 2)
			    : label("%s/was%u-guest%u-host%u", means_label(plan), plan->at_first,
				    plan->guest, plan->host),
		    &trip);
}

/* @values has a bit for each combination to try: 1 for at_first, 2 for guest and 4 for host. */
static void expect_switching(enum means at_entry, enum means at_exit, uint8_t values)
{
	struct plan plan = { .at_entry = at_entry, .at_exit = at_exit };

	if (!set_means(&plan))
		return;
	for_each_bit(value, values) {
		plan.at_first = value & 1;
		plan.guest = value & 2;
		plan.host = value & 4;
		expect_plan(&plan);
	}
}

#define EVERY_VALUE 0xff
/* The two in which each entry and each exit has something to change. */
#define ALTERNATING_VALUES (BIT(2) | BIT(5))

CHECK("nested.global-load", SPEC, NEEDS_NESTING | NEEDS_INTEL | NEEDS_GLOBAL_STATUS,
      "Every VM entry and exit loads PERF_GLOBAL_CTRL if its control says so, and not otherwise")
{
	l2_open_in_scope();

	for (enum means at_entry = BY_NOTHING; at_entry <= BY_FIELD; at_entry++)
		for (enum means at_exit = BY_NOTHING; at_exit <= BY_FIELD; at_exit++)
			expect_switching(at_entry, at_exit, EVERY_VALUE);
}

CHECK("nested.global-lists", SPEC, NEEDS_NESTING | NEEDS_INTEL | NEEDS_GLOBAL_STATUS,
      "An MSR-load list switches PERF_GLOBAL_CTRL too, after any field")
{
	l2_open_in_scope();

	for (enum means at_entry = BY_NOTHING; at_entry <= BY_BOTH; at_entry++)
		for (enum means at_exit = at_entry & BY_LIST ? BY_NOTHING : BY_LIST;
		     at_exit <= BY_BOTH; at_exit++)
			expect_switching(at_entry, at_exit, ALTERNATING_VALUES);
}

CHECK("nested.global-written", SPEC, NEEDS_NESTING | NEEDS_GLOBAL_STATUS,
      "What either level writes to the global control holds until the next load, and is saved only on request")
{
	static const struct plan plans[] = {
		{ .at_entry = BY_NOTHING, .at_exit = BY_NOTHING },
		{ .at_entry = BY_NOTHING, .at_exit = BY_FIELD },
		{ .at_entry = BY_FIELD, .at_exit = BY_NOTHING },
		{ .at_entry = BY_FIELD, .at_exit = BY_FIELD },
		{ .at_entry = BY_FIELD, .at_exit = BY_FIELD, .saved = BY_FIELD },
		{ .at_entry = BY_LIST, .at_exit = BY_FIELD, .saved = BY_LIST },
	};

	l2_open_in_scope();

	/* SVM has no such controls. */
	for (uint32_t i = 0; i < (pmu()->vendor == VENDOR_AMD ? 1 : ARRAY_SIZE(plans)); i++) {
		struct plan plan = plans[i];

		if (!set_means(&plan))
			continue;
		for (plan.writing_stage = 2; plan.writing_stage <= 3; plan.writing_stage++) {
			for (uint32_t value = 0; value <= 1; value++) {
				plan.at_first = plan.guest = plan.host = value;
				expect_plan(&plan);
			}
		}
	}
}

static void read_enables_and_work(void *enables_in_l2)
{
	for (;;) {
		*(uint64_t *)enables_in_l2 = pmu_enables();
		execute(RUN(empty_loop, PERIOD));
		l2_hypercall();
	}
}

CHECK("nested.global-bits", SPEC, NEEDS_NESTING | NEEDS_INTEL | NEEDS_GLOBAL_STATUS,
      "Each bit of the two PERF_GLOBAL_CTRL fields reaches the register, and its own counter")
{
	uint64_t in_l2;

	l2_open_in_scope();

	if (!precondition("fields", l2_offers(LOAD_BOTH), NO_LOAD_CONTROLS))
		return;
	l2_set_controls(LOAD_BOTH);
	l2_start(read_enables_and_work, &in_l2);
	for_each_usable_counter(c) {
		for (enum levels levels = L1_ONLY; levels <= L2_ONLY; levels++) {
			const uint64_t guest = levels == L2_ONLY
						       ? c->global_bit
						       : pmu()->counter_bits & ~c->global_bit;
			const uint64_t host = pmu()->counter_bits & ~guest;
			const char *name = label("%s/%s", c->name, levels_name(levels));
			uint64_t count;

			l2_write(L2_GUEST_GLOBAL_CTRL, guest);
			l2_write(L2_HOST_GLOBAL_CTRL, host);
			pmu_set_enables(0);
			counter_select(c, select_of(c->event));
			l2_exited_as(l2_run(), L2_HYPERCALL);
			counter_stop(c);
			count = counter_read(c);
			expect_bits(label("%s/in-l2", name), in_l2, guest, "GLOBAL_CTRL in L2");
			expect_bits(label("%s/in-l1", name), pmu_enables(), host);
			expect_bits(label("%s/field", name), l2_read(L2_GUEST_GLOBAL_CTRL), guest,
				    "the VMCS's guest GLOBAL_CTRL");
			if (levels == L2_ONLY)
				expect_running(label("%s/l2", name), count != 0, true);
			expect_running(
				label("%s/l1", name),
				count_from(c, select_of(c->event), 0, RUN(empty_loop, PERIOD)) != 0,
				levels == L1_ONLY);
			counter_reset(c);
		}
	}
}
