// SPDX-License-Identifier: GPL-2.0-only
/*
 * The manual tells software to stop a counter before writing it, but Linux and others do not. A
 * hypervisor that backs a counter with a host event must then work out its period afresh.
 */
#include "x86/area.h"

#define EVENTS (BIT(EVENT_INSTRUCTIONS) | BIT(EVENT_BRANCHES) | BIT(EVENT_CYCLES))
/* Longer than any skid, so that a stale period cannot pass for a late interrupt. */
#define LONG_RUN 50000
#define STEP_PASSES 2048

#define for_each_case(c, event) \
	for_each_counter(c)     \
		for_each_bit(event, c->events & EVENTS)

static const char *case_name(const struct counter *c, enum event event)
{
	return label("%s/%s", c->name, event_name(event));
}

/* Leaves the counter running, LONG_RUN events on. Returns the passes, or skips the case with 0. */
static uint32_t start_long_run(const struct counter *c, enum event event, uint64_t flags)
{
	uint32_t passes = 0;
	uint64_t count = 0;

	counter_reset(c);
	counter_select(c, select_of(event) | flags);
	while (count < LONG_RUN) {
		const uint64_t before = count;
		const uint32_t step =
			count ? (LONG_RUN - count) * passes / count + 64 : STEP_PASSES;

		execute(RUN(empty_loop, step));
		passes += step;
		count = counter_read(c);
		if (count <= before || passes > 64 * LONG_RUN) {
			counter_stop(c);
			skip_case(case_name(c, event), DEAD_COUNTER);
			return 0;
		}
	}
	return passes;
}

/* A counter of ring 3 stands still in ring 0, running or not, so this can be exact. */
static void expect_exact_write(const struct counter *c, enum event event, uint64_t value)
{
	counter_select(c, select_in(event, SELECT_USR));
	execute(RUN(cpuid_loop, 2, .in_ring3 = true));
	counter_write(c, value);
	expect_bits(label("%s/exact", case_name(c, event)), counter_read(c), value);
	counter_stop(c);
}

CHECK("running.write", PRACTICE, NEEDS_PMU,
      "A write to a running counter takes effect, and it counts on from there")
{
	const uint64_t written = BIT(30);

	for_each_case(c, event) {
		expect_exact_write(c, event, written);
		for_each_alias(a, c) {
			const int64_t own =
				is_exact(event) ? events_per_pass(&mixed_loop, event) * PASSES : 1;
			/* More than comes after the write, so that it shows if it survives. */
			const int64_t before = events_per_pass(&empty_loop, event) * 4 * PERIOD;
			const struct range wanted =
				BETWEEN(own, is_exact(event) ? before - 1 : (int64_t)BIT(29));
			int64_t counted = -1;

			for (uint32_t try = 0; try < MAX_TRIES && !in_range(counted, wanted);
			     try++) {
				counter_write(c, 0);
				counter_select(c, select_of(event));
				execute(RUN(empty_loop, is_exact(event) ? 4 * PERIOD : PASSES));
				wrmsr(a->count_msr, written);
				execute(RUN(mixed_loop, PASSES));
				counter_stop(c);
				counted = (int64_t)(counter_read(c) - written);
			}
			expect_count(label("%s/%s", case_name(c, event), alias_name(a)), counted,
				     wanted, "how far the counter is past the value written");
		}
	}
}

/* Each of these two leaves the counter stopped, and returns false if it is dead. */
static bool write_zero_and_run_on(const struct counter *c, enum event event, uint64_t flags)
{
	const uint32_t passes = start_long_run(c, event, flags);

	if (!passes)
		return false;
	counter_write(c, 0);
	execute(RUN(empty_loop, passes + passes / 4));
	/* Cycles run slow when cold, so the same passes may not have been enough. */
	for (uint32_t i = 0; i < 16 && counter_read(c) < LONG_RUN * 9 / 8; i++)
		execute(RUN(empty_loop, passes / 2));
	counter_stop(c);
	wait_out_skid();
	return true;
}

static bool write_negative_and_wrap_once(const struct counter *c, enum event event, uint64_t flags,
					 uint32_t quiet_passes)
{
	uint64_t early;

	if (!start_long_run(c, event, flags))
		return false;
	counter_write(c, -PERIOD);
	early = pmu_overflowed_counters();
	if (early && counter_is_negative(c))
		expect_bits(label("%s/early", case_name(c, event)), early, 0,
			    "the overflow bits of GLOBAL_STATUS, before the wrap");
	if (quiet_passes)
		execute(RUN(empty_loop, quiet_passes));
	run_until_wrapped(c);
	/* Stopped first, so that the wait excuses a late report but not a late overflow. */
	counter_stop(c);
	wait_for_overflow(c, flags);
	return true;
}

/*
 * A report may be lost if it meets the exit that follows the wrap, which is overflow.before-exit's
 * business. So that exit is tried at other distances, all well short of a stale period.
 */
static bool write_negative_and_wrap(const struct counter *c, enum event event, uint64_t flags)
{
	const uint32_t tries = pmu()->pmi_outlasts_exits ? 3 : 1;

	for (uint32_t try = 0; try < tries && !(try && (pmi_count() || pmu_overflowed_counters()));
	     try++) {
		/* Or an LVTPC that was lost once, which smp.pmi looks for, would spoil them all. */
		if (try && (flags & SELECT_INT))
			pmi_rearm();
		if (!write_negative_and_wrap_once(c, event, flags, try * PERIOD * 3 / 4))
			return false;
	}
	return true;
}

CHECK("running.zero-no-overflow", PRACTICE, NEEDS_GLOBAL_STATUS,
      "After a long run, writing 0 to a running counter causes no overflow")
{
	for_each_case(c, event) {
		if (write_zero_and_run_on(c, event, 0))
			expect_bits(case_name(c, event), pmu_overflowed_counters(), 0);
		pmu_clear_status();
	}
}

CHECK("running.negative-overflows", PRACTICE, NEEDS_GLOBAL_STATUS,
      "After a long run, writing -N to a running counter makes it overflow N events later")
{
	for_each_case(c, event) {
		if (write_negative_and_wrap(c, event, 0))
			expect_bits(case_name(c, event), pmu_overflowed_counters(), c->global_bit);
		pmu_clear_status();
	}
}

CHECK("running.pmi", PRACTICE, NEEDS_APIC,
      "On a PMU with no status register, the PMI follows what was last written to a running counter")
{
	if (pmu()->status_msr) {
		set_skip_reason("the status register shows it");
		return;
	}
	for_each_case(c, event) {
		pmi_arm(PMI_AS_VECTOR, NULL);
		if (write_zero_and_run_on(c, event, SELECT_INT))
			expect_count(label("%s/zero", case_name(c, event)), pmi_count(),
				     EXACTLY(0));
		pmi_arm(PMI_AS_VECTOR, NULL);
		if (write_negative_and_wrap(c, event, SELECT_INT))
			expect_count(label("%s/negative", case_name(c, event)), pmi_count(),
				     EXACTLY(1));
	}
}
