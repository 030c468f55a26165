// SPDX-License-Identifier: GPL-2.0-only
/* How events advance counters, and how an overflow becomes an interrupt. */
#include "sim/pmu.h"

void pmu_decode_select(const struct pmu *pmu, uint32_t slot, struct counting *counting)
{
	const uint64_t select = pmu->counters[slot].select;

	*counting = (struct counting){
		.event = event_of_general_counter(pmu, slot, select),
		.locally_enabled = select & SELECT_ENABLE,
		.in_ring0 = select & SELECT_OS,
		.in_ring3 = select & SELECT_USR,
		.in_host = true,
		.in_guest = true,
		.interrupts = select & SELECT_INT,
		.invert = select & SELECT_INVERT,
		.edge = select & SELECT_EDGE,
		.cmask = FIELD(select, 31, 24),
	};
}

void pmu_refresh(struct pmu *pmu)
{
	uint32_t trace = pmu->extra_trace;

	pmu->running = pmu->watched = 0;
	for_each_bit(slot, counter_slots(pmu)) {
		struct counting *counting = &pmu->counters[slot].counting;

		pmu->sim->ops.decode(pmu, slot, counting);
		if (!counting->locally_enabled || !counting->globally_enabled ||
		    !(pmu->in_guest ? counting->in_guest : counting->in_host))
			continue;
		pmu->running |= BIT(slot);
		if (counting->is_watched || pmu->sim->fault)
			pmu->watched |= BIT(slot);
		trace |= SIM_TRACE_INSNS;
		/* Waiting for memory is what binds the back end. */
		if (is_memory_event(counting->event) || counting->event == EV_BACKEND_BOUND)
			trace |= SIM_TRACE_MEMORY;
	}
	pmu->lbr.is_recording = lbr_should_record(pmu) || records_last_branch(pmu);
	if (pmu->lbr.is_recording)
		trace |= SIM_TRACE_INSNS;
	if (pmu->sim->uncore_is_counting)
		trace |= SIM_TRACE_INSNS | SIM_TRACE_MEMORY;
	pmu->traces_memory = trace & SIM_TRACE_MEMORY;
	pmu->sim->host->set_trace(pmu->sim->context, pmu->cpu, trace);
}

void pmu_add(struct pmu *pmu, uint32_t slot, uint64_t amount)
{
	struct pmu_counter *counter = &pmu->counters[slot];
	const uint64_t sum = counter->count + amount;

	counter->count = sum & counter_mask(pmu);
	if (sum <= counter_mask(pmu))
		return;
	if (pmu->pebs.enable & BIT(slot))
		pebs_arm(pmu, slot);
	else
		pmu->sim->ops.overflow(pmu, slot);
}

/* What a counter with CMASK or edge detection adds for @cycles cycles of @events events each. */
static uint32_t filter_cycles(struct pmu_counter *counter, uint32_t cycles, uint32_t events)
{
	const struct counting *counting = &counter->counting;
	const bool held_before = counter->condition_held;
	const bool meets_cmask =
		counting->equal ? events == counting->cmask : events >= counting->cmask;

	counter->condition_held = counting->cmask ? meets_cmask != counting->invert : events > 0;
	if (!counter->condition_held)
		return 0;
	return counting->edge ? !held_before : cycles;
}

/* An event that comes every cycle is spread evenly; others fall in the last one. */
static uint32_t filter_events(struct pmu_counter *counter, uint32_t cycles, uint32_t events)
{
	uint32_t before_last;

	if (!cycles)
		return 0;
	if (events >= cycles)
		return filter_cycles(counter, cycles, events / cycles);
	before_last = cycles > 1 ? filter_cycles(counter, cycles - 1, 0) : 0;
	return before_last + filter_cycles(counter, 1, events);
}

static inline __attribute__((always_inline)) void count(struct pmu *pmu, uint32_t slot,
							const struct activity *activity)
{
	struct pmu_counter *counter = &pmu->counters[slot];
	const struct counting *counting = &counter->counting;
	uint32_t events = activity->events[counting->event];

	if (!counts_in_ring(counting, activity->cpl))
		return;
	if (counting->cmask || counting->edge)
		events = filter_events(counter, activity->events[EV_CYCLES], events);
	if (counting->event == EV_SLOTS && slot == FIXED(3) &&
	    (pmu->global_control & GLOBAL_METRICS))
		for (uint32_t part = 0; part < METRIC_PARTS; part++)
			pmu->metrics[part] += activity->events[EV_RETIRING + part];
	pmu_add(pmu, slot, events);
}

void pmu_observe(struct pmu *pmu, const struct activity *activity)
{
	const uint64_t armed = pmu->pebs.armed & pmu->running;

	for (uint64_t left = pmu->running; left; left &= left - 1) {
		/* An overflow may have stopped this one since the loop began. */
		if (pmu->running & ~pmu->watched & left & -left)
			count(pmu, __builtin_ctzll(left), activity);
		else
			pmu->sim->ops.count(pmu, __builtin_ctzll(left), activity);
	}
	if (armed && activity->insn)
		pebs_observe(pmu, armed, activity);
}

uint64_t pmu_quiet_events(const struct pmu *pmu)
{
	uint64_t events = UINT64_MAX;

	if (pmu->watched || (pmu->pebs.armed & pmu->running))
		return 0;
	for_each_bit(slot, pmu->running) {
		const struct pmu_counter *counter = &pmu->counters[slot];

		if (counter->counting.cmask || counter->counting.edge)
			return 0;
		if (counter_mask(pmu) - counter->count < events)
			events = counter_mask(pmu) - counter->count;
	}
	return events;
}

static void overflow(struct pmu *pmu, uint32_t slot)
{
	pmu->status |= BIT(slot);
	if (pmu->counters[slot].counting.interrupts)
		pmu->sim->ops.signal(pmu);
}

static void freeze(struct pmu *pmu)
{
	if (!(pmu->debugctl & DEBUGCTL_FREEZE_COUNTERS))
		return;
	if (has_legacy_freeze(pmu))
		pmu->global_control = 0;
	else
		pmu->status |= STATUS_COUNTERS_FROZEN;
	pmu_refresh(pmu);
}

static void signal_interrupt(struct pmu *pmu)
{
	const uint32_t lvtpc = read_lvtpc(pmu);

	freeze(pmu);
	if (lvtpc & LVT_MASKED)
		return;
	if (pmu->profile->vendor == SIM_INTEL)
		write_lvtpc(pmu, lvtpc | LVT_MASKED);
	deliver_pmi(pmu, lvtpc);
}

const struct pmu_ops counting_ops = {
	.count = count,
	.overflow = overflow,
	.signal = signal_interrupt,
};
