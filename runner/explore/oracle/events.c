// SPDX-License-Identifier: GPL-2.0-only
/*
 * How many events of each kind some instructions have. Those of instructions and branches are
 * exact. Others get the bounds that hold on any core, which are wide but tell one kind from
 * another.
 */
#include "runner/explore/oracle/state.h"

/* KVM's emulator counts each repetition, and may count the end. */
#define MOST_REPEATS 4
/* No core retires more in one cycle. */
#define WIDEST_CYCLE 16
/*
 * In instructions of such a cycle. Each core takes 2 cycles or more, but a chain may start early.
 */
#define MULTIPLICATION_WORK (WIDEST_CYCLE * 3 / 2)
/*
 * A short stretch is expected to be undisturbed, and a divergence must repeat. In a long one the
 * host's interrupts and the firmware's are no accident, and so they widen the range.
 */
#define INSTRUCTIONS_PER_EXIT 1024
#define INSTRUCTIONS_PER_SMI 8192
#define SMI_INSTRUCTIONS 4096

/* At least one event comes for each @work, after the @lag. */
static const struct {
	uint32_t work, lag;
} least_rates[RATE_COUNT] = {
	[RATE_CYCLES] = { WIDEST_CYCLE, 0 },
	[RATE_SLOTS] = { WIDEST_CYCLE, 0 },
	/* They are slower than a boosted core's, and come in steps of a hundred or more. */
	[RATE_TSC_CYCLES] = { 4 * WIDEST_CYCLE, 2048 },
	/* On a general counter they may be those of a 24 MHz crystal. */
	[RATE_BUS_CYCLES] = { 512 * WIDEST_CYCLE, 512 * WIDEST_CYCLE },
	/* Here the work is in loads of a flushed line, and in multiplications. */
	[RATE_CACHE] = { 16, 0 },
	[RATE_MEMORY_STALLS] = { 16, 0 },
	[RATE_NO_BRANCH_CYCLES] = { 2, CHAIN_LENGTH },
};

/* At most so many come in each 4 steady instructions, in each ordinary one, or in a whole burst. */
static const struct {
	uint32_t steady, ordinary, crossing, asleep;
} most_rates[RATE_COUNT] = {
	[RATE_CYCLES] = { 256, 1 << 11, 1 << 15, 1 << 17 },
	[RATE_TSC_CYCLES] = { 512, 1 << 12, 1 << 16, 1 << 18 },
	[RATE_BUS_CYCLES] = { 512, 1 << 12, 1 << 16, 1 << 18 },
	[RATE_CACHE] = { 1, 16, 1 << 12, 1 << 20 },
};

struct burst burst_of(const struct state *state, const struct insn *insn, uint32_t *chain)
{
	const bool is_branch = insn->branch != SIM_BRANCH_NONE,
		   is_far = insn->branch == SIM_BRANCH_FAR;
	const uint32_t crossing = is_far ? state->tolerances->crossing : 0;
	const enum emulation emulation = emulation_of(insn);
	struct burst burst = {
		.instructions = { 1, 1 + crossing },
		.branches = { is_branch, is_branch + crossing },
		.rings = crossing ? EITHER_RING : ring_of(insn),
		.emulation = emulation,
		.pace = is_far || emulation != NATIVE ? PACE_CROSSING : PACE_ORDINARY,
		.multiplications = (insn->traits & INSN_MULTIPLIES) != 0,
		.cache_misses = (insn->traits & INSN_MISSES_CACHE) != 0,
		.lone_branches = is_branch && !is_far && *chain >= CHAIN_LENGTH,
		.conditionals = insn->effect == EFFECT_LOOP,
		.unconditionals = insn->branch > SIM_BRANCH_CONDITIONAL && !is_far,
	};

	*chain = is_branch || emulation != NATIVE ? 0 : *chain + burst.multiplications;
	if (emulation == NATIVE)
		return burst;
	if ((insn->traits & INSN_REPEATS) && imitates(state, DEFECT_REP_COUNTED_MANY_TIMES))
		burst.instructions.max = MOST_REPEATS;
	if ((insn->traits & INSN_LEAVE) && imitates(state, DEFECT_LEAVE_IS_A_BRANCH))
		burst.branches.max = 1;
	if (imitates(state, DEFECT_EMULATION_NOT_COUNTED))
		burst.instructions.min = burst.branches.min = 0;
	return burst;
}

void burst_add(struct burst *sum, const struct burst *burst, uint64_t passes)
{
	sum->instructions.max = sum->instructions.min += burst->instructions.min * passes;
	sum->branches.max = sum->branches.min += burst->branches.min * passes;
	sum->multiplications += burst->multiplications * passes;
	sum->cache_misses += burst->cache_misses * passes;
	sum->lone_branches += burst->lone_branches * passes;
	sum->conditionals += burst->conditionals * passes;
	sum->unconditionals += burst->unconditionals * passes;
}

/* How many times @exposure passes a multiple of @period while it grows by @more. */
static uint64_t periods_passed(uint64_t exposure, uint64_t more, uint64_t period)
{
	return (exposure + more) / period - exposure / period;
}

uint64_t disturbance(const struct state *state, struct counter_state *counter,
		     const struct burst *burst)
{
	const uint64_t more = burst->instructions.min, exposure = counter->exposure;
	uint64_t events = 0;

	counter->exposure += more;
	if (counter->rings & burst->rings)
		events += periods_passed(exposure, more, INSTRUCTIONS_PER_EXIT) *
			  (state->tolerances->entry_max + counter->counts_restarts);
	if (counter->rings & RING0)
		events += periods_passed(exposure, more, INSTRUCTIONS_PER_SMI) * SMI_INSTRUCTIONS;
	return events;
}

/* The fewest events of that rate in so much more work. */
static uint64_t least_in(struct counter_state *counter, enum rate rate, uint64_t work)
{
	const uint64_t each = least_rates[rate].work, lag = least_rates[rate].lag;

	if (!each)
		return 0;
	counter->uncounted += work;

	const uint64_t events = (counter->uncounted - MIN(counter->uncounted, lag)) / each;

	counter->uncounted -= events * each;
	return events;
}

static uint64_t work_in(enum rate rate, const struct burst *burst)
{
	if (rate == RATE_CACHE || rate == RATE_MEMORY_STALLS)
		return burst->cache_misses;
	if (rate == RATE_NO_BRANCH_CYCLES)
		return burst->multiplications;
	return burst->instructions.min + burst->multiplications * (MULTIPLICATION_WORK - 1);
}

/* The widest that its range may get. Reference cycles cannot outrun the TSC. */
static uint64_t most_slack(const struct state *state, const struct counter_state *counter)
{
	const struct explore_header *header = (const void *)state->results;
	const uint64_t unknown = MIN(MOST_UNKNOWN_EVENTS, counter->mask / 4);

	if ((counter->rate != RATE_TSC_CYCLES && counter->rate != RATE_BUS_CYCLES) || !header ||
	    header->ticks == UINT32_MAX || has_feature(state->machine, HAS_SCALED_TSC))
		return unknown;
	return MIN(unknown, (uint64_t)header->ticks * 9 / 8 + 256);
}

static uint64_t most_in(const struct counter_state *counter, const struct burst *burst)
{
	const __typeof__(most_rates[0]) *most = &most_rates[counter->rate];
	/* The first instructions after a count was exact may be as cold as any crossing. */
	const uint64_t cold = most->crossing - MIN(most->crossing, counter->slack);

	if (!most->crossing || burst->pace == PACE_UNKNOWN)
		return MOST_UNKNOWN_EVENTS;
	if (burst->pace >= PACE_CROSSING)
		return burst->pace == PACE_ASLEEP ? most->asleep : most->crossing;
	return cold + (burst->pace == PACE_STEADY ? most->steady * burst->instructions.max / 4
						  : most->ordinary * burst->instructions.max);
}

static struct span64 bounded_events(const struct state *state, struct counter_state *counter,
				    const struct burst *burst, bool is_sure)
{
	const bool has_work = is_sure && burst->emulation == NATIVE;
	const uint64_t least =
		least_in(counter, counter->rate, has_work ? work_in(counter->rate, burst) : 0);
	const uint64_t widest = most_slack(state, counter);
	const uint64_t room = widest - MIN(widest, counter->slack);

	return (struct span64){ least, least + MAX(MIN(most_in(counter, burst), room), 1U) };
}

/* Before CMASK and edge detection. */
static struct span64 exact_events(enum rate rate, const struct burst *burst)
{
	const uint64_t branches = burst->branches.max;

	if (rate == RATE_CONDITIONAL_BRANCHES)
		return (struct span64){ burst->conditionals, branches - burst->unconditionals };
	if (rate == RATE_MISPREDICTS)
		return (struct span64){ 0, burst->pace == PACE_STEADY ? (branches + 1) / 2
								      : branches };
	return rate == RATE_BRANCHES ? burst->branches : burst->instructions;
}

static struct span64 shared_events(const struct state *state, struct counter_state *counter,
				   const struct burst *burst, bool is_sure)
{
	struct span64 events = exact_events(counter->rate, burst);
	const uint64_t lone =
		counter->rate == RATE_BRANCHES ? MIN(burst->lone_branches, events.min) : 0;
	const bool is_added_anyway =
		burst->emulation != NATIVE && imitates(state, DEFECT_EMULATION_IGNORES_CMASK);

	if (counter->share == SHARE_NONE)
		return (struct span64){ 0, is_added_anyway ? events.max : 0 };
	if (counter->share == SHARE_CROWDED && !is_added_anyway)
		events.max -= lone;
	/* A branch's edge comes a cycle later, so one may be left from before a read. */
	if (counter->counts_restarts)
		events.max += (burst->pace >= PACE_CROSSING ? 2 : 0) + !counter->slack;
	if (!is_sure || counter->share >= SHARE_CROWDED)
		events.min = 0;
	else if (counter->share == SHARE_FIRST || (counter->share == SHARE_SOME && lone))
		events.min = lone;
	else if (counter->share == SHARE_SOME)
		events.min =
			least_in(counter, RATE_CYCLES, burst->emulation == NATIVE ? events.min : 0);
	return events;
}

struct span64 events_of(const struct state *state, struct counter_state *counter,
			const struct burst *burst)
{
	const bool is_exact = counter->rate < RATE_CYCLES, is_native = burst->emulation == NATIVE;
	const bool is_sure = !(burst->rings & ~counter->rings) && !state->is_starved &&
			     !counter->may_miss_filter && !counter->may_lack_event &&
			     (is_native || !counter->is_native_only);

	/* KVM then goes by the rings of the last perf event that the filter allowed. */
	if ((counter->is_filtered || counter->may_miss_filter) && !is_native &&
	    imitates(state, DEFECT_FILTER_MISSES_EMULATION))
		return (struct span64){ 0, is_exact ? exact_events(counter->rate, burst).max
						    : most_slack(state, counter) };
	if (!(counter->rings & burst->rings) || (counter->is_filtered && !counter->may_miss_filter))
		return (struct span64){ 0 };
	if (is_exact)
		return shared_events(state, counter, burst, is_sure);
	if (counter->share == SHARE_NONE)
		return (struct span64){ 0 };
	return bounded_events(state, counter, burst, is_sure && counter->share <= SHARE_SOME);
}
