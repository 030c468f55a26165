// SPDX-License-Identifier: GPL-2.0-only
#include "lib/x86/measure/overflow.h"

#define FIRST_STEP 64
/* Shorter than any part of a hypervisor's handling of an exit. */
#define SWEEP_PASSES 16
/* Reference cycles can be a hundred times rarer than passes. */
#define MAX_WRAP_PASSES (PERIOD * 1024)
/* Linux waits 50 microseconds for an AMD CPU's NMI: this is longer at any rate of the TSC. */
#define LATE_PMI_TICKS 300000

bool run_until_wrapped(const struct counter *c)
{
	uint64_t last = 0;

	/* Steps stay small next to the whole, so that the counter stops soon after the wrap. */
	for (uint32_t done = 0; done < MAX_WRAP_PASSES;) {
		const uint32_t step = PERIOD / 4 + done / 4;
		uint64_t value;

		execute(RUN(empty_loop, step));
		done += step;
		value = counter_read(c) & c->mask;
		if (value <= c->mask / 2)
			return true;
		if (value == last)
			break;
		last = value;
	}
	return false;
}

static bool wait_until(bool (*has_happened)(uint64_t), uint64_t argument)
{
	const uint64_t start = pmu()->pmi_outlasts_exits ? rdtsc_fenced() : 0;

	for (uint32_t step = FIRST_STEP; step <= MAX_SKID_PASSES; step *= 4) {
		if (has_happened(argument))
			return true;
		execute(RUN(empty_loop, step));
	}
	/*
	 * A fast CPU is through those passes too soon. The turns bound it where the TSC is stuck.
	 */
	for (uint32_t turn = 0; start && turn < MAX_TRIES &&
				rdtsc_fenced() - start < LATE_PMI_TICKS && !has_happened(argument);
	     turn++)
		execute(RUN(empty_loop, MAX_SKID_PASSES / 2));
	return has_happened(argument);
}

static bool status_has(uint64_t bits)
{
	return (pmu_status() & bits) == bits;
}

static bool pmis_reached(uint64_t count)
{
	return pmi_count() >= count;
}

bool wait_for_status(uint64_t bits)
{
	return wait_until(status_has, bits);
}

bool wait_for_pmis(uint32_t count)
{
	return wait_until(pmis_reached, count);
}

void wait_out_skid(void)
{
	execute(RUN(empty_loop, MAX_SKID_PASSES));
}

static bool pmi_can_come(uint64_t select)
{
	return (select & SELECT_INT) && !(on_this_cpu(pmi_log).lvtpc & LVT_MASKED);
}

void wait_for_overflow(const struct counter *c, uint64_t select)
{
	if (pmi_can_come(select))
		wait_for_pmis(1);
	else if (select & SELECT_INT)
		wait_out_skid();
	else if (pmu()->status_msr)
		wait_for_status(c->global_bit);
}

bool run_until_pmi(const struct counter *c)
{
	bool has_wrapped;

	if (wait_for_pmis(1) && !counter_is_negative(c))
		return true;
	has_wrapped = run_until_wrapped(c);
	wait_for_pmis(1);
	return has_wrapped;
}

void run_past_wrap_quietly(void)
{
	execute(RUN(empty_loop, PERIOD + MAX_SKID_PASSES));
}

static bool overflow_once(const struct counter *c, uint64_t select, bool is_quiet)
{
	bool has_wrapped;

	counter_write(c, -PERIOD);
	counter_select(c, select);
	if (is_quiet)
		run_past_wrap_quietly();
	if (pmi_can_come(select)) {
		has_wrapped = run_until_pmi(c);
	} else {
		has_wrapped = run_until_wrapped(c);
		wait_for_overflow(c, select);
	}
	counter_stop(c);
	return has_wrapped;
}

bool overflow_counter(const struct counter *c, uint64_t flags)
{
	const uint64_t select = select_of(c->event) | flags;
	const bool has_wrapped = overflow_once(c, select, false);

	/* With no PMI to wait for, the quick way reads the counter, which is an exit. */
	if (has_wrapped && pmu()->pmi_outlasts_exits && pmu()->status_msr &&
	    !pmi_can_come(select) && !(pmu_status() & c->global_bit))
		return overflow_once(c, select, true);
	return has_wrapped;
}

bool exit_after_wrap(const struct counter *c, uint32_t passes)
{
	bool is_on_its_way;

	pmi_arm(PMI_AS_VECTOR, NULL);
	counter_write(c, -PERIOD);
	counter_select(c, select_of(EVENT_INSTRUCTIONS) | SELECT_INT);
	execute(RUN(empty_loop, PERIOD / empty_loop.instructions + passes));
	is_on_its_way = !pmi_count();
	execute(RUN(cpuid_loop, EXIT_PASSES));
	wait_for_pmis(1);
	counter_reset(c);
	return is_on_its_way;
}

struct exit_races race_pmis_with_exits(const struct counter *c)
{
	struct exit_races races = { 0 };

	for (uint32_t passes = 0; passes < MAX_SKID_PASSES && exit_after_wrap(c, passes);
	     passes += SWEEP_PASSES + passes / 8) {
		races.run++;
		races.lost += !pmi_count();
	}
	return races;
}
