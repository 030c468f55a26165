// SPDX-License-Identifier: GPL-2.0-only
#include "lib/x86/measure/measure.h"
#include "lib/x86/measure/window.h"

#define STEADY_TRIES 4
#define KEPT_OVERHEADS 6
#define CALIBRATION_PASSES 8
#define CALIBRATION_TRIES 5
/* How much more than the branch counter shows an erratum may add. */
#define ERRATUM_SLACK 2

_Static_assert(offsetof(struct window, faulting_msr) == WINDOW_FAULTING_MSR, "see window.S");

static void trace_writes(const struct msr_write *write)
{
	for (; write->msr; write++)
		trace_step(&wrmsr_step, write->msr, (uint64_t)write->high << 32 | write->low,
			   NO_FAULT);
}

static void execute_between(const struct msr_write *open, const struct msr_write *close,
			    struct run run)
{
	struct cpu *cpu = this_cpu();
	struct window window = {
		.open = open,
		.close = close,
		.code = run.work->code,
		.passes = run.passes,
		.argument = run.has_argument ? run.argument : (uintptr_t)cpu->scratch,
		.ring3_stack =
			run.in_ring3 ? cpu->ring3_stack + ARRAY_SIZE(cpu->ring3_stack) : NULL,
		.ring0_stack_slot = &cpu->tables.tss.sp0,
	};

	trace_writes(open);
	trace_step(&run_step, (uintptr_t)run.work->name,
		   (uint64_t)run.work->instructions << 32 | run.passes,
		   run.work->branches << 2 | (run.in_ring3 ? 3 : 0));
	run_window(&window);
	trace_writes(close);
	report_msr_fault("wrmsr", window.faulting_msr, window.fault);
}

void execute_counted(const struct selection *selections, uint32_t count, struct run run)
{
	struct msr_write open[MAX_COUNTERS + 1], close[MAX_COUNTERS + 1];
	const struct counter *first = count ? selections[0].counter : NULL;

	if (run.before)
		run.before(first);
	for (uint32_t i = 0; i < count; i++)
		open[i] = counter_selection(selections[i].counter, selections[i].select);
	for (uint32_t i = 0; i < count; i++)
		close[i] = counter_selection(selections[i].counter,
					     selections[i].select & ~SELECT_ENABLE);
	open[count].msr = close[count].msr = 0;
	execute_between(open, close, run);
	if (run.after)
		run.after(first);
}

void execute_enabled(uint64_t enables, struct run run)
{
	const uint32_t msr = pmu()->global_control.msr;
	const struct msr_write open[2] = { { msr, (uint32_t)enables, (uint32_t)(enables >> 32) } };
	const struct msr_write close[2] = { { msr, 0, 0 } };

	execute_between(open, close, run);
}

int64_t window_overhead(enum event event)
{
	return event == EVENT_BRANCHES ? WINDOW_BRANCHES : WINDOW_INSTRUCTIONS;
}

void execute(struct run run)
{
	execute_counted(NULL, 0, run);
}

uint64_t count_from(const struct counter *c, uint64_t select, uint64_t preset, struct run run)
{
	counter_write(c, preset);
	execute_counted(&(struct selection){ c, select }, 1, run);
	return counter_read(c);
}

int64_t count_least(const struct counter *c, uint64_t select, struct run run, uint32_t tries)
{
	int64_t count = INT64_MAX;

	while (tries--)
		count = least(count, (int64_t)(count_from(c, select, 0, run) & INT64_MAX));
	return count;
}

/* By how much a workload's count was outside its range. */
struct miscount {
	const struct workload *work;
	int64_t error;
};

static struct miscount last_miscount PER_CPU;

/*
 * A workload's error that has outlasted every try is no noise. When it then errs by just as much on
 * the next counter, that is the same error.
 */
static bool is_confirmed(const struct miscount *miscount)
{
	const struct miscount *last = &on_this_cpu(last_miscount);

	return last->work == miscount->work && last->error == miscount->error;
}

/* One of the two runs that are compared. */
struct side {
	struct run run;
	int64_t count; /* the least so far, or the latest where noise may also take away */
	uint32_t tries;
	bool has_varied;
};

struct comparison {
	const struct counter *counter;
	uint64_t select;
	struct side base, more;
	bool noise_only_adds;
};

static void try_side(const struct comparison *pair, struct side *side)
{
	const int64_t count = count_least(pair->counter, pair->select, side->run, 1);

	side->has_varied |= side->tries && count != side->count;
	side->count = side->tries++ && pair->noise_only_adds ? least(count, side->count) : count;
}

/* No interrupt adds this much, and an SMI does not strike each window alike. */
static bool is_steady(const struct comparison *pair, int64_t error)
{
	return !pair->base.has_varied && !pair->more.has_varied &&
	       !in_range(error, BETWEEN(-CROSSING_SLACK, CROSSING_SLACK));
}

static int64_t settled_difference(struct comparison *pair, struct range wanted)
{
	try_side(pair, &pair->base);
	if (!pair->more.tries)
		try_side(pair, &pair->more);
	for (;;) {
		const int64_t difference = pair->more.count - pair->base.count;
		struct side *high = difference < wanted.min ? &pair->base : &pair->more;
		/*
		 * Where noise only adds, trying the other one again cannot mend the difference. It
		 * is still tried at first, so that a failure shows the defect and not the noise.
		 */
		const bool tries_both = !pair->noise_only_adds || high->tries < STEADY_TRIES;
		const struct miscount miscount = {
			pair->more.run.work,
			difference - (difference < wanted.min ? wanted.min : wanted.max),
		};

		if (in_range(difference, wanted))
			return difference;
		if (high->tries == MAX_TRIES || is_confirmed(&miscount) ||
		    (high->tries >= STEADY_TRIES && is_steady(pair, miscount.error))) {
			on_this_cpu(last_miscount) = miscount;
			return difference;
		}
		if (tries_both || high == &pair->base)
			try_side(pair, &pair->base);
		if (tries_both || high == &pair->more)
			try_side(pair, &pair->more);
	}
}

int64_t count_difference(const struct counter *c, uint64_t select, struct run base, struct run more,
			 struct range wanted)
{
	return settled_difference(
		&(struct comparison){ c, select, { .run = base }, { .run = more }, true }, wanted);
}

static bool expect_added(const char *name, struct run base, struct run more, int64_t added,
			 struct range wanted)
{
	const char *quantity = "events that the second run counts beyond the first";

	if (in_range(added, wanted))
		quantity = "";
	else if (base.work != more.work)
		quantity = label("events that '%s' counts beyond '%s'", more.work->name,
				 base.work->name);
	else if (base.passes != more.passes)
		quantity = label("events counted in %u passes of the workload",
				 more.passes - base.passes);
	return expect_count(name, added, wanted, quantity);
}

bool expect_difference(const char *name, const struct counter *c, uint64_t select, struct run base,
		       struct run more, struct range wanted)
{
	return expect_added(name, base, more, count_difference(c, select, base, more, wanted),
			    wanted);
}

static struct run with_passes(struct run run, uint32_t passes)
{
	run.passes = passes;
	return run;
}

/* What a window counts besides the passes, as an exact case of this check has shown. */
struct overhead {
	uint64_t select;
	bool in_ring3;
	int64_t events;
};

static struct overhead overheads[KEPT_OVERHEADS] PER_CPU;

/* The place of this kind of window, or else a free one, or else the last. */
static struct overhead *overhead_of(uint64_t select, bool in_ring3)
{
	struct overhead *kept = on_this_cpu(overheads), *last = kept + KEPT_OVERHEADS - 1;

	while (kept < last && kept->select &&
	       (kept->select != select || kept->in_ring3 != in_ring3))
		kept++;
	return kept;
}

/* Once the overhead is known, a longer run that is exactly right needs no shorter one. */
bool expect_per_pass(const char *name, const struct counter *c, uint64_t select, struct run run,
		     struct range per_pass)
{
	const struct range total = {
		per_pass.min * run.passes,
		per_pass.max == INT64_MAX ? INT64_MAX : per_pass.max * run.passes,
	};
	struct comparison pair = { c,
				   select,
				   { .run = with_passes(run, 1) },
				   { .run = with_passes(run, run.passes + 1) },
				   true };
	struct overhead *kept = overhead_of(select, run.in_ring3);
	const bool is_exact = per_pass.min == per_pass.max && per_pass.min;
	int64_t added;

	if (is_exact && kept->select == select && kept->in_ring3 == run.in_ring3)
		try_side(&pair, &pair.more);
	if (pair.more.tries && pair.more.count == kept->events + per_pass.min + total.min)
		added = total.min;
	else
		added = settled_difference(&pair, total);
	if (is_exact && pair.base.tries && added == total.min)
		*kept = (struct overhead){ select, run.in_ring3, pair.base.count - per_pass.min };
	return expect_added(name, pair.base.run, pair.more.run, added, total);
}

bool expect_cycles_difference(const char *name, const struct counter *c, uint64_t select,
			      struct run base, struct run more, struct range wanted)
{
	struct comparison pair = { c, select, { .run = base }, { .run = more }, false };

	wanted = BETWEEN(wanted.min - WINDOW_BRANCHES, wanted.max + WINDOW_BRANCHES);
	return expect_added(name, base, more, settled_difference(&pair, wanted), wanted);
}

bool expect_cycles_per_pass(const char *name, const struct counter *c, uint64_t select,
			    struct run run, struct range per_pass)
{
	return expect_cycles_difference(
		name, c, select, with_passes(run, 1), with_passes(run, run.passes + 1),
		BETWEEN(per_pass.min * run.passes, per_pass.max * run.passes));
}

bool counter_is_alive(const struct counter *c)
{
	untraced_scope();

	return count_from(c, select_of(c->event), 0, RUN(mixed_loop, PASSES)) != 0;
}

/* The branches in one pass that are not the workload's own, or -1 if none can be counted. */
static int64_t phantom_branches(struct run run)
{
	const uint64_t select = select_of(EVENT_BRANCHES);
	untraced_scope();

	for_each_counter_of(c, EVENT_BRANCHES) {
		const int64_t base = count_least(c, select, with_passes(run, 1), CALIBRATION_TRIES);
		const int64_t more = count_least(
			c, select, with_passes(run, CALIBRATION_PASSES + 1), CALIBRATION_TRIES);
		const int64_t per_pass =
			(more - base + CALIBRATION_PASSES / 2) / CALIBRATION_PASSES;

		if (per_pass >= run.work->branches)
			return per_pass - run.work->branches;
	}
	return -1;
}

static int64_t branches_at_exit(void)
{
	static bool is_calibrated CALIBRATED_ONCE;
	static int64_t branches CALIBRATED_ONCE;

	if (!is_calibrated)
		branches = phantom_branches(RUN(cpuid_loop, 0));
	is_calibrated = true;
	return branches;
}

/*
 * The CPU's identity sets the most. Calibration only narrows that, or a leak would excuse itself.
 */
struct range exit_overcount(enum event event)
{
	const enum exit_counting counting = pmu()->exit_counting;
	int64_t branches;

	if (counting == EXITS_ADD_NOTHING)
		return EXACTLY(0);
	branches = branches_at_exit();
	/* On bare metal there is no VMRUN. */
	if (counting == EXITS_ADD_VMRUN)
		return branches < 0 ? BETWEEN(0, 1) : EXACTLY(least(branches, 1));
	if (branches < 0)
		return BETWEEN(0, ERRATUM_SLACK);
	if (counting == EXITS_OVERCOUNT || branches > CROSSING_SLACK)
		return BETWEEN(0, least(branches + ERRATUM_SLACK, CROSSING_SLACK));
	/* It overcounts both events, but maybe not equally. */
	if (branches && event == EVENT_INSTRUCTIONS)
		return BETWEEN(1, least(branches + ERRATUM_SLACK, CROSSING_SLACK));
	return EXACTLY(branches);
}

struct range exit_overcount_of(enum event event, struct run run, uint32_t most_exits)
{
	const struct range each = exit_overcount(event);
	int64_t branches;

	if (event == EVENT_BRANCHES || each.min != each.max || !each.max)
		return BETWEEN(0, each.max * most_exits);
	branches = phantom_branches(run);
	return EXACTLY(least(branches < 0 ? 0 : branches, each.max * most_exits));
}

bool expect_exiting(const char *name, const struct counter *c, enum event event, uint64_t rings,
		    struct run run, struct range overcount)
{
	const int64_t own = events_per_pass(run.work, event);

	return expect_per_pass(name, c, select_in(event, rings), run,
			       BETWEEN(own + overcount.min, own + overcount.max));
}
