// SPDX-License-Identifier: GPL-2.0-only
/* A counter that wraps goes on counting, records the fact and, if asked, interrupts. */
#include "x86/area.h"

#define WRAP_PASSES 1024

/* The host's own interrupt at the wrap may add a few events; none may be lost. */
static void expect_exact_wrap(const struct counter *c, enum event event)
{
	const struct run run = RUN(mixed_loop, WRAP_PASSES);
	const uint64_t select = select_of(event);
	const struct range wanted = BETWEEN(0, CROSSING_SLACK);
	int64_t plain = INT64_MAX, wrapped = INT64_MAX;

	for (uint32_t try = 0; try < 4 * MAX_TRIES && (!try || !in_range(wrapped - plain, wanted));
	     try++) {
		const int64_t from_zero = count_least(c, select, run, 1);
		const int64_t through_wrap =
			(int64_t)(count_from(c, select, -PERIOD, run) + PERIOD);

		wait_for_overflow(c, select);
		pmu_acknowledge(c->global_bit);
		plain = least(plain, from_zero);
		wrapped = least(wrapped, through_wrap);
	}
	expect_count(label("%s/%s", c->name, event_name(event)), wrapped,
		     BETWEEN(plain, plain + CROSSING_SLACK), "events counted through the wrap");
}

CHECK("overflow.wrap", SPEC, NEEDS_PMU, "A counter wraps to zero and goes on, losing no event")
{
	for_each_exact_event(event)
		for_each_counter_of(c, event)
			expect_exact_wrap(c, event);

	for_each_counter_if(c, c->event != EVENT_NONE && !is_exact(c->event)) {
		overflow_counter(c, 0);
		expect_count(label("%s/%s", c->name, event_name(c->event)),
			     (int64_t)counter_read(c), BETWEEN(1, INT32_MAX));
		counter_reset(c);
	}
}

CHECK("overflow.status", SPEC, NEEDS_GLOBAL_STATUS,
      "Wrapping to zero sets that counter's status bit and no other, with or without INT")
{
	for_each_usable_counter(c) {
		overflow_counter(c, 0);
		expect_bits(c->name, pmu_overflowed_counters(), c->global_bit);
		pmu_clear_status();

		pmi_arm(PMI_AS_VECTOR, NULL);
		overflow_counter(c, SELECT_INT);
		expect_bits(label("%s/int", c->name),
			    pmu_overflowed_counters() | (pmu_status() & STATUS_DS_BUFFER),
			    c->global_bit);
		pmu_clear_status();
	}
}

CHECK("overflow.pmi", SPEC, NEEDS_APIC, "An overflow interrupts if INT is set, and only then")
{
	for_each_usable_counter(c) {
		pmi_arm(PMI_AS_VECTOR, NULL);
		overflow_counter(c, SELECT_INT);
		expect_count(label("%s/int", c->name), pmi_count(), EXACTLY(1));
		pmu_clear_status();

		pmi_arm(PMI_AS_VECTOR, NULL);
		if (precondition(label("%s/no-int", c->name), overflow_counter(c, 0), NO_WRAP)) {
			wait_out_skid();
			expect_count(label("%s/no-int", c->name), pmi_count(), EXACTLY(0));
		}
		pmu_clear_status();
	}
}

static void expect_reported(const char *path, const struct counter *c, uint64_t rings)
{
	const uint64_t select = select_in(c->event, rings) | SELECT_INT;
	bool has_pmi;

	pmi_arm(PMI_AS_NMI, NULL);
	counter_write(c, -PERIOD);
	counter_select(c, select);
	/* This loop takes longer than a cycle, or a TSC tick, on any CPU. */
	if (rings == SELECT_USR)
		execute(RUN(sparse_branches, is_exact(c->event) ? PERIOD / 16 : PERIOD / 2,
			    .in_ring3 = true));
	else
		run_until_pmi(c);
	wait_for_overflow(c, select);
	counter_stop(c);
	has_pmi = expect_count(label("%s/%s/pmi", c->name, path), pmi_count(), EXACTLY(1));
	if (pmu()->status_msr &&
	    precondition(label("%s/%s/status", c->name, path), has_pmi, EARLIER_FAILURE))
		expect_bits(label("%s/%s/status", c->name, path), pmu_overflowed_counters(),
			    c->global_bit);
	pmu_clear_status();
}

CHECK("overflow.paths", SPEC, NEEDS_APIC,
      "An overflow is reported for any event, in ring 3, and whichever address preset the counter")
{
	for_each_usable_counter(c) {
		struct counter variant = *c;

		if (c->event == EVENT_INSTRUCTIONS || c->is_fixed)
			expect_reported("ring3", c, SELECT_USR);
		for_each_alias(a, c) {
			variant.main = *a;
			if (a->kind != c->main.kind)
				expect_reported(alias_name(a), &variant, SELECT_RINGS);
		}
		variant = *c;
		for_each_bit(event, c->events & (BIT(EVENT_CYCLES) | BIT(EVENT_BRANCHES)) &
					    ~BIT(c->event)) {
			variant.event = event;
			expect_reported(event_name(event), &variant, SELECT_RINGS);
		}
	}
}

CHECK("overflow.before-exit", SPEC, NEEDS_APIC,
      "An overflow interrupts however soon after the wrap a VM exit follows")
{
	const struct counter *c = another_counter(EVENT_INSTRUCTIONS, NULL);
	struct exit_races races;

	set_skip_reason("needs the instructions event");
	if (!c)
		return;
	exit_after_wrap(c, MAX_SKID_PASSES);
	if (!expect_count(label("%s/long-after", c->name), pmi_count(), EXACTLY(1))) {
		skip_case(label("%s/lost", c->name), EARLIER_FAILURE);
		return;
	}
	races = race_pmis_with_exits(c);
	if (precondition(label("%s/lost", c->name), races.run, "the PMI comes before any exit can"))
		expect_that(label("%s/lost", c->name), !races.lost, "no lost PMI",
			    label("%u of %u lost", races.lost, races.run),
			    "PMIs of wraps just before a VM exit");
}

CHECK("overflow.not-early", SPEC, NEEDS_GLOBAL_STATUS,
      "A counter that stops short of wrapping, or carries out of its low 31 or 32 bits, has not overflowed")
{
	const struct run run = RUN(mixed_loop, PASSES);

	for_each_usable_counter(c) {
		const uint64_t select = select_of(c->event);
		const uint64_t length = count_least(c, select, run, 2);
		/* Without full-width writes, bit 31 cannot be written as itself. */
		const uint64_t presets[] = { -(length + 256), BIT(31) - length / 2,
					     BIT(c->main.sign_extends ? 30 : 32) - length / 2,
					     -BIT(c->main.sign_extends ? 30 : 32) - length / 2 };

		if (!precondition(c->name, length, DEAD_COUNTER))
			continue;
		for_each_element(preset, presets) {
			/* Noise may have carried it over the top after all. */
			if (count_from(c, select, *preset, run) < (*preset & c->mask)) {
				wait_for_overflow(c, select);
				pmu_clear_status();
			}
		}
		wait_out_skid();
		expect_bits(c->name, pmu_overflowed_counters(), 0);
		pmu_clear_status();
	}
}

CHECK("overflow.sticky", SPEC, NEEDS_GLOBAL_STATUS,
      "A status bit stays set, whatever is done to its counter, until it is acknowledged")
{
	for_each_usable_counter(c) {
		overflow_counter(c, 0);
		if (!precondition(c->name, pmu_status() & c->global_bit, NO_STATUS))
			continue;
		counter_write(c, 0);
		expect_bits(label("%s/write", c->name), pmu_overflowed_counters(), c->global_bit);
		count_least(c, select_of(c->event), RUN(mixed_loop, PASSES), 1);
		expect_bits(label("%s/restart", c->name), pmu_overflowed_counters(), c->global_bit);
		pmu_set_enables(0);
		pmu_reset_enables();
		expect_bits(label("%s/global", c->name), pmu_overflowed_counters(), c->global_bit);
		pmu_clear_status();
	}
}
