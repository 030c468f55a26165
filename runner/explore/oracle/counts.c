// SPDX-License-Identifier: GPL-2.0-only
/* The range in which each count lies. */
#include "lib/x86/event_filter.h"
#include "runner/explore/observations.h"
#include "runner/explore/oracle/state.h"

/* The least period that the host's perf will program, by Linux's limit_period() functions. */
static uint64_t least_period(const struct state *state)
{
	static const uint8_t haswell_to_broadwell[] = { 0x3c, 0x3f, 0x45, 0x46,
							0x3d, 0x47, 0x4f, 0x56 };
	static const uint8_t nehalem[] = { 0x1a, 0x1e, 0x1f, 0x2e };
	const struct explore_machine *machine = state->machine;

	if (machine->family != 6)
		return 2;
	if (memchr(haswell_to_broadwell, machine->model, sizeof(haswell_to_broadwell)))
		return 128;
	return memchr(nehalem, machine->model, sizeof(nehalem)) ? 32 : 2;
}

/* Whether perf may refuse what is left until the wrap as an event's period. */
static bool period_may_be_refused(const struct state *state, const struct counter_state *counter)
{
	const uint64_t least_taken = 32, highest = counter->low + counter->slack;

	if (imitates(state, DEFECT_SHORT_PERIOD_NEVER_COUNTS) && least_period(state) > 2 &&
	    highest + least_taken > counter->mask + 1)
		return true;
	return imitates(state, DEFECT_BRANCH_PERIOD_TAKEN_FOR_BTS) && is_intel(state) &&
	       counter->rate != RATE_INSTRUCTIONS && counter->rate != RATE_CYCLES &&
	       highest >= counter->mask;
}

static void note_period(struct state *state, struct counter_state *counter)
{
	if (imitates(state, DEFECT_SHORT_PERIOD_LOST) &&
	    counter->low + counter->slack + least_period(state) > counter->mask + 1)
		counter->overflow_delay += least_period(state);
}

/* A hypervisor never hears of an overflow that its perf event had not reached or reported. */
static void lose_unreported_overflows(struct state *state, uint32_t slot)
{
	struct counter_state *counter = &state->counters[slot];
	struct overflow *held = counter->overflow;

	if (state->tolerances->skid && imitates(state, DEFECT_LATE_OVERFLOW_LOST))
		for (uint32_t i = 0; i < state->overflow_count; i++)
			if (state->overflows[i].slot == slot && !state->overflows[i].is_emulated)
				overflow_excuse(&state->overflows[i]);
	if (held && counter->overflow_delay)
		overflow_excuse(held);
}

static void count_may_move(struct state *state, struct counter_state *counter)
{
	if (!counter->overflow_delay || !counter->overflow) {
		note_period(state, counter);
	} else if (imitates(state, DEFECT_SHORT_PERIOD_LOST)) {
		/* The rest may be short again, and perf skips a period that is over. */
		overflow_excuse(counter->overflow);
		counter->overflow_delay = counter->mask;
	}
}

void counts_may_move(struct state *state)
{
	for_each_bit(slot, state->running)
		count_may_move(state, &state->counters[slot]);
}

void count_reprogrammed(struct state *state, uint32_t slot)
{
	struct counter_state *counter = &state->counters[slot];

	lose_unreported_overflows(state, slot);
	if (counter->overflow && (counter->overflow->has_wrapped || counter->overflow->is_phantom))
		overflow_release(state, counter);
	counter->events_since_reprogram = counter->overflow_delay = 0;
	counter->may_lack_event = period_may_be_refused(state, counter) ||
				  (imitates(state, DEFECT_EVENT_BIT_TAKEN_FOR_TSX) &&
				   !is_intel(state) && (counter->select & SELECT_IN_TXCP));
	counts_may_move(state);
}

static void count_may_be_reprogrammed(struct state *state, uint32_t slot)
{
	lose_unreported_overflows(state, slot);
	counts_may_move(state);
}

void counts_may_be_reprogrammed(struct state *state)
{
	for_each_bit(slot, state->running)
		count_may_be_reprogrammed(state, slot);
}

static uint64_t controls_of(const struct state *state, uint32_t slot)
{
	const struct pmu *pmu = state->pmu;
	const uint64_t own = slot < FIXED(0) ? state->counters[slot].select
					     : pmu->fixed_control >> 4 * (slot - FIXED(0)) &
						       (BITS(3, 0) | FIXED_ADAPTIVE);

	return own << 2 | (pmu->running >> slot & 1) << 1 | (pmu->pebs.enable >> slot & 1);
}

/* A hypervisor that drops the bits it does not know sees no change in a write of only those. */
static bool may_go_unnoticed(const struct state *state, uint32_t slot, uint64_t changed)
{
	const uint64_t known = state->machine->select.writable | SELECT_AMD_EVENT_HIGH;

	return slot < FIXED(0) && !(changed & (known << 2 | BITS(1, 0)));
}

static bool is_filtered(const struct state *state, uint32_t slot)
{
	const struct filter_state *filter = &state->filter;
	const uint64_t code =
		state->counters[slot].select & (filter_event_bits(!is_intel(state)) | SELECT_UMASK);

	if (slot >= FIXED(0))
		return (filter->fixed_bitmap >> (slot - FIXED(0)) & 1) != filter->allows;
	for_each_bit(event, state->machine->denied_events)
		if (state->machine->event_codes[event] == code)
			return true;
	return (filter->event != EVENT_NONE &&
		state->machine->event_codes[filter->event] == code) != filter->allows;
}

static void apply_filter(struct state *state, uint32_t slot)
{
	struct counter_state *counter = &state->counters[slot];
	const bool was_filtered = counter->is_filtered;

	counter->is_filtered = is_filtered(state, slot);
	if (counter->controls != controls_of(state, slot))
		counter->may_miss_filter = false;
	else if (counter->is_filtered != was_filtered && imitates(state, DEFECT_FILTER_WAITS))
		counter->may_miss_filter = true;
	if (!counter->is_filtered || counter->may_miss_filter ||
	    imitates(state, DEFECT_FILTER_MISSES_EMULATION))
		state->running |= state->pmu->running & BIT(slot);
}

void counts_refresh(struct state *state)
{
	const uint32_t free_counters = state->tolerances->free_counters;

	state->running = 0;
	for_each_bit(slot, state->machine->counters)
		apply_filter(state, slot);
	for_each_bit(slot, state->machine->counters) {
		struct counter_state *counter = &state->counters[slot];
		const bool interrupted = counter->interrupts;
		const uint64_t changed = counter->controls ^ controls_of(state, slot);

		if (!changed)
			continue;
		counter->uncounted = 0;
		counter->controls ^= changed;
		counter->changed_at = state->clock + 1;
		classify_counter(state, slot);
		if (counter->interrupts != interrupted)
			overflows_note_interrupt_enable(state, slot);
		if (may_go_unnoticed(state, slot, changed))
			count_may_be_reprogrammed(state, slot);
		else
			count_reprogrammed(state, slot);
		samples_restart(state, slot);
	}
	state->is_starved |=
		free_counters && (uint32_t)__builtin_popcountll(state->running) > free_counters;
}

void counts_reset(struct state *state)
{
	for_each_bit(slot, state->machine->counters)
		state->counters[slot].mask = slot_mask(state->machine, slot);
	pmu_refresh(state->pmu);
	counts_refresh(state);
}

static void note_wrap(struct state *state, struct counter_state *counter)
{
	struct overflow *overflow = counter->overflow;

	if (overflow && overflow->has_wrapped && !overflow->is_phantom &&
	    counter->low >= counter->overflow_delay) {
		counter->overflow_delay = 0;
		overflow_release(state, counter);
	}
}

/* Whether the host's interrupt for one of these counters may come at a time that we cannot tell. */
static bool may_interrupt_host(const struct state *state, uint64_t slots)
{
	for_each_bit(slot, state->running & slots) {
		const struct counter_state *counter = &state->counters[slot];

		if (counter->overflow &&
		    (!counter->overflow->has_wrapped || counter->overflow_delay))
			return true;
	}
	return false;
}

/* An overflow in hardware interrupts the host, which then moves every perf event. */
static void note_native_overflow(struct state *state, uint32_t slot)
{
	const uint64_t others = state->running & ~BIT(slot);

	state->may_exit_for_overflow = true;
	/* Where the least period is long, another's need not have come at the same time. */
	if (may_interrupt_host(state, others) || (least_period(state) > 2 && others))
		count_may_move(state, &state->counters[slot]);
	/* Those whose wrap is not yet sure to be reported may be moved before it is. */
	for_each_bit(other, others)
		if (state->counters[other].overflow)
			count_may_move(state, &state->counters[other]);
}

static void add(struct state *state, uint32_t slot, struct span64 events, bool is_emulated)
{
	struct counter_state *counter = &state->counters[slot];
	const bool may_be_past_wrap = counter->low + counter->slack > counter->mask;

	counter->low += events.min;
	counter->slack = MIN(counter->slack + events.max - events.min, counter->mask);
	counter->events_since_reprogram +=
		counter->rate < RATE_CYCLES ? events.max : MOST_UNKNOWN_EVENTS;
	if (!counter->overflow &&
	    (counter->low + counter->slack > counter->mask || counter->slack == counter->mask)) {
		counter->overflow = overflow_begin(state, slot, counter->slack == counter->mask);
		counter->overflow->is_emulated = is_emulated && counter->low > counter->mask;
		/* Then it may have wrapped under an earlier perf event, which reported nothing. */
		if (may_be_past_wrap)
			overflow_excuse(counter->overflow);
		if (!counter->overflow->is_emulated)
			note_native_overflow(state, slot);
	}
	if (counter->overflow &&
	    (counter->is_filtered || counter->may_miss_filter || counter->may_lack_event)) {
		overflow_excuse(counter->overflow);
		overflow_allow_signal(state, counter->overflow);
	}
	if (counter->low > counter->mask) {
		counter->low &= counter->mask;
		counter->overflow->has_wrapped = true;
	}
	note_wrap(state, counter);
}

/* Whether a hypervisor adds these events in software, and so reprograms its perf event. */
static bool is_counted_in_software(const struct counter_state *counter, const struct burst *burst,
				   struct span64 events)
{
	return burst->emulation != NATIVE && events.max &&
	       (counter->rate < RATE_CYCLES ||
		(counter->rate >= RATE_NO_BRANCH_CYCLES && counter->rings == EITHER_RING));
}

/* If perf has not yet reported the hardware's wrap at this exit, KVM takes it for its own too. */
static void allow_second_report(struct state *state, uint32_t slot)
{
	const struct counter_state *counter = &state->counters[slot];
	const bool is_near_wrap = counter->low <= 2 + state->tolerances->skid ||
				  counter->low + counter->slack > counter->mask;
	struct overflow *overflow;

	if (!imitates(state, DEFECT_WRAP_REPORTED_TWICE) || !counter->may_have_wrapped ||
	    !is_near_wrap)
		return;
	overflow = overflow_begin(state, slot, false);
	overflow_excuse(overflow);
	overflow->deadline = state->clock + state->tolerances->skid + 1;
}

static void add_burst(struct state *state, uint32_t slot, const struct burst *burst, bool may_stop)
{
	struct counter_state *counter = &state->counters[slot];
	struct span64 events = events_of(state, counter, burst);
	const bool is_software = is_counted_in_software(counter, burst, events);
	const bool is_reprogrammed = is_software && events.min && burst->emulation == EMULATED;

	events.max += disturbance(state, counter, burst);
	if (may_stop)
		events.min = 0;
	if (!events.max)
		return;
	if (state->pmu->pebs.enable & BIT(slot)) {
		if (counter->rate >= RATE_CYCLES)
			events.max = MOST_UNKNOWN_EVENTS;
		samples_add(state, slot, events, is_software ? burst->emulation : NATIVE);
		return;
	}
	if (is_reprogrammed) {
		count_reprogrammed(state, slot);
		counter->overflow_delay = 0;
	} else if (is_software) {
		count_may_be_reprogrammed(state, slot);
	}
	add(state, slot, events, is_reprogrammed);
	if (is_software && counter->changed_at == state->clock + 1)
		overflow_may_use_old_controls(state, slot);
	if (is_reprogrammed)
		counter->events_since_reprogram = 0;
	if (!is_software)
		return;
	note_period(state, counter);
	counter->may_lack_event |= period_may_be_refused(state, counter);
	allow_second_report(state, slot);
}

void counts_add(struct state *state, struct burst burst)
{
	const bool may_stop = (possible_freezes(state) & DEBUGCTL_FREEZE_COUNTERS) ||
			      (imitates(state, DEFECT_PEBS_STOPS_OTHER_COUNTERS) &&
			       (state->pmu->pebs.enable & state->pmu->global_control));

	/* Those that may wrap at any time go first, since that bears on the others. */
	for_each_bit(slot, state->running)
		if (state->counters[slot].rate >= RATE_CYCLES)
			add_burst(state, slot, &burst, may_stop);
	for_each_bit(slot, state->running)
		if (state->counters[slot].rate < RATE_CYCLES)
			add_burst(state, slot, &burst, may_stop);
}

void counts_add_extra(struct state *state, uint64_t most, enum rings rings)
{
	if (most)
		counts_add(state, (struct burst){
					  { 0, most }, { 0, most }, rings, .pace = PACE_CROSSING });
}

/* What a new count does to a perf event that goes on running. */
static void note_new_period(struct state *state, uint32_t slot)
{
	struct counter_state *counter = &state->counters[slot];
	const uint64_t offset = imitates(state, DEFECT_RUNNING_WRITE_KEEPS_OFFSET)
					? counter->events_since_reprogram
					: 0;
	const bool keeps_period = (state->running & BIT(slot)) &&
				  (imitates(state, DEFECT_RUNNING_WRITE_KEEPS_PERIOD) ||
				   period_may_be_refused(state, counter));

	counter->overflow_delay = offset;
	counter->may_lack_event |= period_may_be_refused(state, counter);
	note_period(state, counter);
	if (counter->low >= offset && !keeps_period)
		return;
	if (counter->overflow)
		overflow_release(state, counter);
	counter->overflow = overflow_begin(state, slot, true);
	state->may_exit_for_overflow = true;
}

/*
 * Fixed counter 2 takes a new value only at its own, slower, clock, and until then its last
 * overflow may show again: see CPU_CLK_UNHALTED.REF_TSC in Intel's event lists.
 */
static void allow_late_reload(struct state *state, uint32_t slot)
{
	const uint64_t most_instructions = 1024;
	struct counter_state *counter = &state->counters[slot];

	if (slot == FIXED(2) && counter->may_have_wrapped && counter->low > counter->mask / 2)
		overflow_begin(state, slot, true)->deadline =
			state->clock + most_instructions + state->tolerances->skid;
	counter->may_have_wrapped = false;
}

void count_written(struct state *state, uint32_t slot, uint64_t value)
{
	struct counter_state *counter = &state->counters[slot];

	lose_unreported_overflows(state, slot);
	if (counter->overflow)
		overflow_release(state, counter);
	counter->low = value & counter->mask;
	allow_late_reload(state, slot);
	counter->slack = counter->exposure = counter->uncounted = 0;
	/* A write does not disarm it. */
	counter->has_sampled &= state->pmu->pebs.enable >> slot & 1;
	note_new_period(state, slot);
	samples_restart(state, slot);
}

void count_rewritten(struct state *state, uint32_t slot)
{
	struct counter_state *counter = &state->counters[slot];

	lose_unreported_overflows(state, slot);
	if (counter->overflow && counter->overflow->has_wrapped && !counter->overflow->is_phantom)
		overflow_release(state, counter);
	note_new_period(state, slot);
}

void count_restored(struct state *state, uint32_t slot)
{
	count_reprogrammed(state, slot);
	note_new_period(state, slot);
}

static void report_count(struct state *state, const struct counter_state *counter, uint64_t value)
{
	const uint64_t mask = counter->mask;
	char low[32], high[32], expected[DIVERGENCE_TEXT], observed[32];

	count_format(low, sizeof(low), counter->low, mask);
	count_format(high, sizeof(high), (counter->low + counter->slack) & mask, mask);
	count_format(observed, sizeof(observed), value, mask);
	g_snprintf(expected, sizeof(expected), counter->slack ? "%s to %s" : "%s", low, high);
	diverge(state,
		value > mask || ((value - counter->low) & mask) <= mask / 2 ? SYMPTOM_COUNT_HIGH
									    : SYMPTOM_COUNT_LOW,
		expected, observed);
}

void count_observed(struct state *state, uint32_t slot, uint64_t value)
{
	struct counter_state *counter = &state->counters[slot];
	struct overflow *overflow = counter->overflow;

	if (note_bound(state, BOUND_COUNT, counter->low, counter->slack))
		return;
	if (value > counter->mask || ((value - counter->low) & counter->mask) > counter->slack) {
		report_count(state, counter, value);
		return;
	}
	if (overflow && !overflow->is_phantom && !overflow->has_wrapped) {
		overflow->has_wrapped = value < counter->low;
		if (!overflow->has_wrapped)
			overflow_cancel(counter);
	}
	counter->low = value;
	counter->slack = counter->exposure = counter->uncounted = 0;
	note_wrap(state, counter);
	/* The slack that allowed for such an exit is gone. */
	state->may_exit_for_overflow |= may_interrupt_host(state, UINT64_MAX);
}
