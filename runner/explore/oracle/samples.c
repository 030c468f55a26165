// SPDX-License-Identifier: GPL-2.0-only
/*
 * How many PEBS records a buffer may hold. An armed counter may let events go by, and a host may
 * silence any counter but one that runs alone, so the two bounds come from separate countdowns.
 */
#include "runner/explore/oracle/state.h"

#define NEVER UINT64_MAX
#define BASIC_RECORDS 1U
/* Events that an armed counter may let go by. */
#define MOST_SKIPPED 32
/* Every buffer has room for these, in any format. */
#define SURE_CAPACITY 16
#define MOST_SURE_BRANCHES 16
/* Below this, some CPUs and hosts refuse a period. */
#define LEAST_SURE_PERIOD 128

void samples_reset(struct state *state)
{
	for (uint32_t i = 0; i < EXPLORE_STORES; i++)
		state->pebs.stores[i].period = EXPLORE_FIRST_PERIOD;
	state->pmu->pebs.store_address = store_address(state->machine, 0);
}

static bool can_be_relied_on(const struct state *state, uint32_t slot)
{
	const uint64_t ignored = SELECT_RINGS | SELECT_ENABLE | SELECT_INT | SELECT_ADAPTIVE;

	return !state->tolerances->withholds_records && !state->tolerances->free_counters &&
	       state->running == BIT(slot) && !state->counters[slot].may_lack_event &&
	       (slot == FIXED(0) ? state->counters[slot].rate == RATE_INSTRUCTIONS
				 : !slot && (state->counters[slot].select & ~ignored) ==
						    state->machine->pebs_event_code);
}

/*
 * From Sapphire Rapids on, KVM asks for precise distribution on counter 0. Perf then refuses a
 * period below 128 (glc_limit_period()), and the counter stands still.
 */
static bool precise_period_may_be_refused(const struct state *state, uint32_t slot)
{
	const uint32_t sapphire_rapids = 0x8f, least_period = 128;
	const struct explore_machine *machine = state->machine;
	const struct counter_state *counter = &state->counters[slot];

	return !slot && (state->pmu->pebs.enable & state->running & BIT(slot)) &&
	       has_feature(machine, HAS_HYPERVISOR) &&
	       (machine->family > 6 || machine->model >= sapphire_rapids) &&
	       counter->low + counter->slack > counter->mask - least_period;
}

/* PEBS is defined only for a selector without these. */
static bool samples_filtered_cycles(const struct state *state, uint32_t slot)
{
	const uint64_t filters =
		SELECT_CMASK(0xff) | SELECT_INVERT | SELECT_EDGE | SELECT_ANY_THREAD | SELECT_IN_TX;

	return (state->pmu->pebs.enable & state->running & BIT(slot)) &&
	       (state->counters[slot].select & filters);
}

/* The count, or the way in which it counts, has changed. */
void samples_restart(struct state *state, uint32_t slot)
{
	struct counter_state *counter = &state->counters[slot];
	const uint64_t distance = counter->mask - counter->low;

	if (precise_period_may_be_refused(state, slot) || samples_filtered_cycles(state, slot))
		give_up(state);
	if (counter->slack == counter->mask) {
		counter->until_may_sample = 0;
		counter->until_must_sample = NEVER;
		return;
	}
	counter->until_may_sample =
		counter->has_sampled || (counter->overflow && counter->overflow->is_phantom)
			? 0
			: distance - MIN(distance, counter->slack);
	/* One that wrapped before it was armed has all the way to go. */
	counter->until_must_sample =
		counter->slack > distance
			? NEVER
			: MAX(distance + counter->overflow_delay, LEAST_SURE_PERIOD) + MOST_SKIPPED;
}

/* It is open from when the buffer may have reached its threshold until it surely has. */
static struct overflow *open_crossing(struct state *state)
{
	for (struct overflow *overflow = state->overflows;
	     overflow < state->overflows + state->overflow_count; overflow++)
		if (overflow->is_open && overflow->slot == BUFFER_SLOT &&
		    overflow->deadline == NEVER)
			return overflow;
	return NULL;
}

static void begin_crossing(struct state *state)
{
	struct overflow *overflow = overflow_begin(state, BUFFER_SLOT, false);
	uint64_t status = state->sure_status | state->possible_status;

	overflow->owes_freeze = false;
	/* A hypervisor may send no second PMI until the first is acknowledged. */
	for (const struct overflow *other = state->overflows;
	     other < state->overflows + state->overflow_count; other++)
		status |= other->is_open && other->deadline != NEVER ? other->status_bits : 0;
	if (status & STATUS_DS_BUFFER)
		overflow->owes_pmi = false;
}

static void end_crossing(struct state *state, bool has_crossed)
{
	struct overflow *overflow = open_crossing(state);

	if (!overflow)
		return;
	overflow->has_wrapped |= has_crossed;
	overflow->deadline = state->clock + state->tolerances->skid;
}

/* What PEBS_DATA_CFG adds to a record of this counter, as bits of struct explore_records. */
static uint32_t group_sets_of(const struct state *state, uint32_t slot)
{
	const struct pmu *pmu = state->pmu;
	const uint32_t chosen = BIT(pmu->pebs.data_config & PEBS_GROUPS);
	const bool is_adaptive =
		slot < FIXED(0) ? state->counters[slot].select & SELECT_ADAPTIVE
				: pmu->fixed_control & FIXED_FIELD(slot - FIXED(0), FIXED_ADAPTIVE);

	return is_adaptive ? chosen
			   : BASIC_RECORDS |
				     (imitates(state, DEFECT_PEBS_ALWAYS_ADAPTIVE) ? chosen : 0);
}

/* Thresholds and capacities are in basic records, so larger ones reach them sooner. */
static bool may_reach(const struct store_state *store, uint64_t records)
{
	return records && (store->records.max >= records || store->group_sets != BASIC_RECORDS);
}

static uint64_t sure_capacity(const struct store_state *store)
{
	if (!store->capacity)
		return SURE_CAPACITY;
	return store->group_sets == BASIC_RECORDS ? MIN(store->capacity, SURE_CAPACITY) : 0;
}

static void add_possible_records(struct state *state, uint32_t slot, uint64_t events)
{
	struct counter_state *counter = &state->counters[slot];
	struct store_state *store = &state->pebs.stores[state->pebs.store];

	if (events > counter->until_may_sample) {
		events -= counter->until_may_sample + 1;
		store->records.max += 1 + events / store->period;
		counter->until_may_sample = store->period - 1 - events % store->period;
		counter->has_sampled = true;
	} else {
		counter->until_may_sample -= events;
	}
	if (!counter->has_sampled)
		return;
	store->counters |= BIT(slot);
	store->group_sets |= group_sets_of(state, slot);
	store->may_sample_any_insn |= counter->rate != RATE_BRANCHES || counter->share != SHARE_ALL;
	/* A record clears its counter's status bit. */
	status_cleared(state, BIT(slot));
	if (counter->overflow && !counter->overflow->is_phantom)
		overflow_release(state, counter);
	if (!counter->overflow)
		counter->overflow = overflow_begin(state, slot, true);
	/* No manual says what a full buffer does to the status. */
	if (may_reach(store, store->capacity)) {
		counter->overflow->status_bits |= STATUS_DS_BUFFER;
		overflow_allow_signal(state, counter->overflow);
	}
	if (may_reach(store, store->threshold)) {
		counter->overflow->status_bits |= STATUS_DS_BUFFER;
		overflow_allow_signal(state, counter->overflow);
		if (!store->may_have_crossed)
			begin_crossing(state);
		store->may_have_crossed = true;
	}
}

static void add_sure_records(struct state *state, struct counter_state *counter, uint64_t events)
{
	struct store_state *store = &state->pebs.stores[state->pebs.store];

	while (counter->until_must_sample != NEVER && events > counter->until_must_sample &&
	       store->records.min < sure_capacity(store)) {
		events -= counter->until_must_sample + 1;
		/* KVM adds to the reloaded count whatever its first period was off by. */
		counter->until_must_sample =
			counter->overflow_delay &&
					imitates(state, DEFECT_RUNNING_WRITE_KEEPS_OFFSET)
				? NEVER
				: MAX(store->period, LEAST_SURE_PERIOD) + MOST_SKIPPED;
		if (++store->records.min == store->threshold)
			end_crossing(state, true);
	}
	if (counter->until_must_sample != NEVER)
		counter->until_must_sample -= MIN(events, counter->until_must_sample);
}

void samples_add(struct state *state, uint32_t slot, struct span64 events, enum emulation emulation)
{
	struct counter_state *counter = &state->counters[slot];

	/* A reload makes the count anything, and a host that silences the counter stops it. */
	counter->low = 0;
	counter->slack = counter->mask;
	add_possible_records(state, slot, events.max);
	/* With no perf event, KVM takes an emulated wrap for an ordinary one. */
	if (emulation != NATIVE && counter->has_sampled && counter->overflow &&
	    counter->rate == RATE_BRANCHES && imitates(state, DEFECT_BRANCH_PERIOD_TAKEN_FOR_BTS))
		overflow_allow_signal(state, counter->overflow);
	counter->was_last_native = emulation == NATIVE;
	counter->events_since_reprogram =
		counter->has_sampled ? counter->mask : counter->events_since_reprogram + events.max;
	if (!can_be_relied_on(state, slot))
		counter->until_must_sample = NEVER;
	if (emulation != NATIVE && imitates(state, DEFECT_EMULATED_OVERFLOW_NOT_SAMPLED))
		samples_restart(state, slot);
	add_sure_records(state, counter, events.min);
}

/* A hypervisor turns PEBS off across a VM exit. No manual says that an armed counter stays so. */
void samples_may_be_disarmed(struct state *state)
{
	const struct store_state *store = &state->pebs.stores[state->pebs.store];

	for_each_bit(slot, state->pmu->pebs.enable & state->machine->counters) {
		struct counter_state *counter = &state->counters[slot];
		/* Each record may have come one event later than it could. */
		const bool may_be_armed =
			counter->has_sampled && counter->was_last_native &&
			store->period - 1 - counter->until_may_sample < store->records.max;

		if (may_be_armed)
			counter->until_must_sample = NEVER;
	}
}

/* Call it before the buffer in use is emptied or replaced. */
static void leave_store(struct state *state)
{
	const struct store_state *store = &state->pebs.stores[state->pebs.store];
	const uint64_t period = store->period;

	end_crossing(state, false);
	for_each_bit(slot, state->machine->counters) {
		struct counter_state *counter = &state->counters[slot];

		if (!counter->has_sampled)
			continue;
		/* It is anywhere in a period. */
		counter->until_may_sample = 0;
		counter->until_must_sample = MAX(counter->until_must_sample,
						 MAX(period, LEAST_SURE_PERIOD) + MOST_SKIPPED);
		/* A record that finds the buffer full does not reload its counter. */
		if (store->records.max > sure_capacity(store))
			counter->until_must_sample = NEVER;
		if (counter->overflow && counter->overflow->is_phantom)
			overflow_release(state, counter);
	}
}

void samples_note_write(struct state *state, struct reg reg, uint64_t value)
{
	struct pebs_state *pebs = &state->pebs;

	/* Records with more branches outgrow that room. */
	if (reg.kind == REG_PEBS_DATA_CFG && PEBS_LBR_ENTRIES_OF(value) > MOST_SURE_BRANCHES)
		give_up(state);
	if (reg.kind != REG_DS_AREA)
		return;
	leave_store(state);
	for (pebs->store = EXPLORE_STORES - 1; pebs->store; pebs->store--)
		if (value == store_address(state->machine, pebs->store))
			break;
	if (value != store_address(state->machine, pebs->store))
		give_up(state);
}

void samples_prepare(struct state *state, const uint32_t *numbers)
{
	if (numbers[0] == state->pebs.store)
		leave_store(state);
	state->pebs.stores[numbers[0]] = (struct store_state){ .threshold = numbers[1],
							       .period = numbers[2],
							       .capacity = numbers[3] };
}
