// SPDX-License-Identifier: GPL-2.0-only
/* Counters count what they are told to: exactly where the architecture allows, and all at once. */
#include "x86/inexact.h"

#define CLASSIC_EVENTS low_bits(EVENT_SLOTS)

CHECK("count.events", SPEC, NEEDS_PMU, "Each available event counts on each general counter")
{
	for_each_general_counter(c)
		for_each_bit(event, c->events & CLASSIC_EVENTS)
			expect_event_counts(c, event);
}

CHECK("count.fixed", SPEC, NEEDS_FIXED_COUNTERS,
      "Each fixed counter counts its event, even if general counters do not offer it")
{
	for_each_counter_in(c, pmu()->held_bits)
		skip_case(c->name, HELD_BY_HOST);
	for_each_counter_if(c, c->is_fixed)
		for_each_bit(event, c->events)
			expect_event_counts(c, event);
}

static void expect_exact(enum event event)
{
	static const struct workload *const workloads[] = { &empty_loop, &mixed_loop };

	for_each_counter_of(c, event)
		for_each_element(work, workloads)
			expect_per_pass(label("%s/%s", c->name, (*work)->name), c, select_of(event),
					RUN(**work, PASSES),
					EXACTLY(events_per_pass(*work, event)));
}

CHECK("count.instructions", SPEC, NEEDS_PMU, "Retired instructions are counted exactly")
{
	expect_exact(EVENT_INSTRUCTIONS);
}

CHECK("count.branches", SPEC, NEEDS_PMU, "Retired branches are counted exactly, taken or not")
{
	expect_exact(EVENT_BRANCHES);
}

static int64_t count_under_global_control(const struct counter *c, enum event event, struct run run)
{
	pmu_set_enables(0);
	counter_write(c, 0);
	counter_select(c, select_of(event));
	execute_enabled(c->global_bit, run);
	counter_stop(c);
	pmu_reset_enables();
	return (int64_t)counter_read(c);
}

/* The only absolute count: a difference would cancel what is lost or gained at each start. */
static void expect_window(const struct counter *c, enum event event, bool is_global)
{
	const struct run run = RUN(empty_loop, 1);
	const int64_t own = window_overhead(event) + events_per_pass(run.work, event);
	const struct range wanted = BETWEEN(own, own + CROSSING_SLACK);
	int64_t count = INT64_MAX;

	for (uint32_t try = 0; try < MAX_TRIES && count > wanted.max; try++)
		count = is_global ? count_under_global_control(c, event, run)
				  : count_least(c, select_of(event), run, 1);
	expect_count(label("%s/%s/%s", c->name, event_name(event), is_global ? "global" : "local"),
		     count, wanted, "events counted between the two WRMSRs");
}

CHECK("count.window", SPEC, NEEDS_PMU,
      "Counting starts and stops at the WRMSR: nothing between is lost, and little else is counted")
{
	for_each_exact_event(event) {
		for_each_counter_of(c, event) {
			expect_window(c, event, false);
			if (pmu()->global_control.msr)
				expect_window(c, event, true);
		}
	}
}

CHECK("count.repeatable", PRACTICE, NEEDS_PMU,
      "No window, out of many alike, loses an event or gains a billion")
{
	const uint32_t windows = 12;

	for_each_exact_counter(c) {
		const int64_t own = events_per_pass(&mixed_loop, c->event) * PASSES;
		const struct range wanted = BETWEEN(own, own + BIT(30));
		int64_t count = own;

		for (uint32_t i = 0; i < windows && in_range(count, wanted); i++)
			count = count_least(c, select_of(c->event), RUN(mixed_loop, PASSES), 1);
		expect_count(c->name, count, wanted, "events counted in one window");
	}
}

static enum event event_in_company(const struct counter *c)
{
	return c->index % 2 == 0 && can_count(c, EVENT_BRANCHES) ? EVENT_BRANCHES : c->event;
}

static struct range count_in_company(const struct counter *c)
{
	const enum event event = event_in_company(c);

	return is_exact(event) ? EXACTLY(events_per_pass(&mixed_loop, event) * PASSES)
			       : AT_LEAST(1);
}

/* What each counter of @set counts in a window that they all share. */
static void count_together(uint64_t set, uint32_t passes, int64_t *counts)
{
	struct selection selections[MAX_COUNTERS];
	uint32_t count = 0;

	for_each_counter_in(c, set) {
		counter_write(c, 0);
		selections[count++] = (struct selection){ c, select_of(event_in_company(c)) };
	}
	execute_counted(selections, count, RUN(mixed_loop, passes));
	for_each_counter_in(c, set)
		counts[counter_position(c)] = (int64_t)(counter_read(c) & INT64_MAX);
}

struct company {
	int64_t counts[MAX_COUNTERS];
	uint64_t wrong;
	uint32_t most_silent; /* in any one try */
};

static struct company count_in_windows(uint64_t set)
{
	struct company company = { .wrong = set };
	int64_t base[MAX_COUNTERS], more[MAX_COUNTERS];

	/* These windows hold many exits, so fewer of them are free of noise. */
	for (uint32_t try = 0; try < 2 * MAX_TRIES && company.wrong; try++) {
		int64_t shorter[MAX_COUNTERS] = { 0 }, longer[MAX_COUNTERS] = { 0 };
		uint32_t silent = 0;

		count_together(set, 1, shorter);
		count_together(set, 1 + PASSES, longer);
		company.wrong = 0;
		for_each_counter_in(c, set) {
			const uint32_t i = counter_position(c);

			silent += longer[i] <= shorter[i];
			base[i] = try ? least(base[i], shorter[i]) : shorter[i];
			more[i] = try ? least(more[i], longer[i]) : longer[i];
			company.counts[i] = more[i] - base[i];
			if (!in_range(company.counts[i], count_in_company(c)))
				company.wrong |= c->global_bit;
		}
		if (silent > company.most_silent)
			company.most_silent = silent;
	}
	return company;
}

/*
 * A host that holds some counters leaves room for fewer, and does not care which: whenever it
 * preempts the vCPU, another may go without. So the @wrong ones must all work once as many are left
 * out, from either end. Those that are left out are others, if there are enough.
 */
static bool host_holds_counters(uint64_t all, uint64_t wrong, uint32_t held)
{
	const uint64_t general = all & low_bits(GLOBAL_FIXED_BASE), others = general & ~wrong;
	uint64_t lowest = (uint32_t)__builtin_popcountll(others) >= held ? others : general;
	uint64_t highest = lowest, without_lowest = all, without_highest = all;

	if (held > pmu()->general_count / 2u)
		return false;
	for (uint32_t i = 0; i < held && lowest && highest; i++) {
		without_lowest &= ~BIT(__builtin_ctzll(lowest));
		without_highest &= ~BIT(63 - __builtin_clzll(highest));
		lowest &= without_lowest;
		highest &= without_highest;
	}
	return !count_in_windows(without_lowest).wrong && !count_in_windows(without_highest).wrong;
}

static void expect_all_count(uint64_t all)
{
	const struct company company = count_in_windows(all);
	const uint32_t held = company.wrong ? company.most_silent : 0;

	if (held && !host_holds_some() && host_holds_counters(all, company.wrong, held)) {
		info("the host holds %u of the counters%s: each works, but not all at once", held,
		     cmdline_lists("nmi_watchdog", "1") ? " (nmi_watchdog=1)" : "");
		for_each_counter_in(c, company.wrong)
			skip_case(c->name, HELD_BY_HOST);
		all &= ~company.wrong;
	}
	for_each_counter_in(c, all)
		expect_count(c->name, company.counts[counter_position(c)], count_in_company(c),
			     "events counted while all counters run");
}

CHECK("count.all-at-once", SPEC, NEEDS_PMU,
      "All counters work at once, but for any that the host holds")
{
	uint64_t left = 0;

	for_each_usable_counter(c)
		left |= c->global_bit;
	if (as_many_as_are_free(left) != left)
		skip_case("all", HELD_BY_HOST);
	/* Where they do not all fit, they take turns in groups. */
	for (uint64_t group; (group = as_many_as_are_free(left)); left &= ~group)
		expect_all_count(group);
}

CHECK("count.cmask", SPEC, NEEDS_PMU,
      "With CMASK, only cycles with at least that many events count")
{
	const struct run run = RUN(sparse_branches, PASSES);

	for_each_general_counter_of(c, EVENT_BRANCHES) {
		const uint64_t select = select_of(EVENT_BRANCHES);

		/* A dead counter would pass the rest for the wrong reason. */
		if (!expect_cycles_per_pass(label("%s/cmask-1", c->name), c,
					    select | SELECT_CMASK(1), run, EXACTLY(1))) {
			skip_case(label("%s/higher-cmasks", c->name), EARLIER_FAILURE);
			continue;
		}
		for (uint32_t cmask = 2; cmask <= pmu()->max_cmask; cmask *= 2)
			expect_cycles_per_pass(label("%s/cmask-%u", c->name, cmask), c,
					       select | SELECT_CMASK(cmask), run, EXACTLY(0));
	}
}

CHECK("count.filtered", PRACTICE, NEEDS_PMU,
      "An event that the host denies counts nothing, not even when the hypervisor emulates")
{
	const struct run runs[] = { RUN(flushed_loads, PASSES), RUN(cpuid_loop, EXIT_PASSES),
				    RUN(forced_jump, EXIT_PASSES) };
	const bool can_force = pmu()->filtered_events && can_force_emulation("forced");

	set_skip_reason("needs --filtered-events");
	for_each_general_counter(c)
		for_each_bit(event, pmu()->filtered_events)
			for_each_element(run, runs)
				if (run->work != &forced_jump || can_force)
					expect_count(label("%s/%s/%s", c->name, event_name(event),
							   run->work->name),
						     count_least(c, select_of(event), *run, 1),
						     EXACTLY(0));
}
