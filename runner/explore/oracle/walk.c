// SPDX-License-Identifier: GPL-2.0-only
/* Walks a program's instructions as the guest ran them, with each PMI where it landed. */
#include "lib/x86/cpu/asm.h"
#include "runner/explore/oracle/state.h"

/* Passes of a loop are taken together, up to this many instructions or a 16th of what is left. */
#define LEAST_STRIDE 16
/* Every predictor has learnt a loop by then, and every cache holds it. */
#define WARM_PASSES 32
/* A REP that exits may do so for each repetition, and once more. */
#define MOST_REP_EXITS 4

const struct pmi_record *record_at(const struct state *state, uint32_t index)
{
	const struct assembly *assembly = state->assembly;

	if (index >= state->pmi_count)
		return NULL;
	return (const void *)(state->results + assembly->run.results_size +
			      (size_t)index * assembly->record_size);
}

bool is_in_program(const struct state *state, uint32_t ip)
{
	return ip - MEMORY_AT(state->machine, code) < state->assembly->code_size;
}

static bool pmi_lands_in_course(struct state *state)
{
	if (!pmi_may_come(state))
		return false;
	if (!pmi_must_come(state) && !(state->course->eager_pmis & BIT(state->pmi.taken)) &&
	    state->steps_waited++ < state->course->patience)
		return false;
	state->lost_patience |= !pmi_must_come(state);
	state->steps_waited = 0;
	return true;
}

/* Whether the next PMI came before this instruction, or else within the service that it calls. */
static bool pmi_lands(struct state *state, const struct insn *insn, bool is_within)
{
	const struct pmi_record *record = record_at(state, state->pmi.taken);

	if (state->is_in_handler || state->is_over)
		return false;
	if (state->course)
		return pmi_lands_in_course(state);
	if (!state->results)
		return state->pmi.is_due && pmi_is_deliverable(state);
	if (!record)
		return false;
	if (is_within)
		return !is_in_program(state, record->ip) && record->service_line == insn->op;
	return record->ip - insn->address < insn->length && record->esi == state->esi;
}

static void take_pmi(struct state *state)
{
	const struct pmi_record *record = record_at(state, state->pmi.taken);
	const bool is_nmi = record ? record->vector == VECTOR_NMI : state->pmi.may_be_nmi;
	const struct insn *interrupted = state->insn;
	const uint32_t esi = state->esi;
	const uint64_t last_read = state->last_read;

	note_bound(state, BOUND_PMI, esi, 0);
	counts_add_extra(state, CROSSING_SLACK, EITHER_RING);
	pmi_taken(state, is_nmi);
	counts_may_move(state);
	lbr_disturb(state, LBR_SKIP_FAR, RING0);
	state->is_in_handler = true;
	state->frame = (const uint8_t *)record;
	walk(state, state->assembly->gates[is_nmi ? GATE_NMI : GATE_PMI]);
	/* A hypervisor may step over the IRET, to learn when it can send the next one. */
	counts_add_extra(state, 2 * state->tolerances->entry_max, EITHER_RING);
	state->is_in_handler = false;
	state->frame = state->results;
	state->insn = interrupted;
	state->esi = esi;
	state->last_read = last_read;
	if (state->pmi.taken == MAX_PMIS)
		give_up(state);
}

static void add_vm_entry(struct state *state, const struct insn *insn)
{
	const struct tolerances *tolerances = state->tolerances;
	/* After a PMI between its repetitions, the rest of a REP has no prefix to force it. */
	const bool is_forced = (insn->traits & INSN_FORCED) && !(insn->traits & INSN_REPEATS);
	const bool is_sure = is_forced || insn->exits == EXITS_ALWAYS ||
			     (insn->exits == EXITS_WITH_PMU && tolerances->pmu_always_exits);
	const uint32_t exits = insn->exits && (insn->traits & INSN_REPEATS) ? MOST_REP_EXITS : 1;
	const struct span64 events = { is_sure ? tolerances->entry_min : 0,
				       exits * tolerances->entry_max };

	if (events.max && emulation_of(insn) != NATIVE)
		counts_add(state,
			   (struct burst){ events, events, ring_of(insn), .pace = PACE_CROSSING });
}

void vm_may_exit(struct state *state)
{
	overflows_may_be_overtaken(state);
	samples_may_be_disarmed(state);
}

static void retire(struct state *state, const struct insn *insn, bool is_loose)
{
	struct burst burst = burst_of(state, insn, &state->chain);

	if (is_loose)
		burst.instructions.min = 0;
	if (insn->branch > SIM_BRANCH_NOT_TAKEN)
		lbr_branch(state, insn);
	if (burst.emulation != NATIVE)
		vm_may_exit(state);
	counts_add(state, burst);

	const bool has_overflowed = state->may_exit_for_overflow;

	overflows_advance(state, 1);
	add_vm_entry(state, insn);
	/* The same REP may exit again after that entry. */
	if (burst.emulation != NATIVE && (insn->traits & INSN_REPEATS))
		counts_may_be_reprogrammed(state);
	/*
	 * KVM lifts the intercept of a debug register and runs the instruction again. If that entry
	 * overflows a counter, the exit for it puts the intercept back first.
	 */
	if (insn->exits == EXITS_MAYBE && (has_overflowed || state->may_exit_for_overflow))
		counts_add_extra(state, state->tolerances->entry_max, ring_of(insn));
	overflows_advance(state, 0);
}

static void take_fault(struct state *state, uint32_t fault)
{
	const struct tolerances *tolerances = state->tolerances;
	const uint8_t vector = fault;
	const uint32_t extra = tolerances->crossing + 2 * tolerances->entry_max;

	if (extra)
		counts_add_extra(state, extra, EITHER_RING);
	lbr_disturb(state, LBR_SKIP_FAR, RING0);
	walk(state, state->assembly->gates[vector == VECTOR_DE	 ? GATE_DIVIDE_ERROR
					   : vector == VECTOR_UD ? GATE_INVALID_OPCODE
								 : GATE_PROTECTION]);
}

static void call_service(struct state *state, const struct insn *call)
{
	service_runs(state, call);
	/* Whether a handler ran before or after the service's own work is not known. */
	if (!service_only_waits(call->value) && pmi_lands(state, call, true)) {
		if (!state->course) {
			give_up(state);
			return;
		}
		take_pmi(state);
	}
	judge_service(state, call);
	service_runs(state, call);
	while (pmi_lands(state, call, true)) {
		take_pmi(state);
		if (call->value == SERVICE_IDLE)
			judge_service(state, call);
		service_runs(state, call);
	}
}

static void halt(struct state *state)
{
	state->clock += state->tolerances->skid;
	overflows_advance(state, 0);
	if (!state->pmi.is_due || !pmi_is_deliverable(state)) {
		note_bound(state, BOUND_HANG, 0, 0);
		give_up(state);
	} else if (state->course) {
		/* No instruction runs before it. */
		state->pmi.waited = UINT32_MAX;
	}
}

static bool may_signal_within(const struct state *state, uint64_t instructions)
{
	for_each_bit(slot, state->running) {
		const struct counter_state *counter = &state->counters[slot];

		if (counter->interrupts && !counter->overflow &&
		    counter->low + counter->slack + instructions > counter->mask)
			return true;
		if (state->course && (state->pmu->pebs.enable & BIT(slot)) &&
		    !pmi_may_come(state) && counter->until_may_sample < instructions)
			return true;
	}
	return false;
}

/* Takes some whole passes of a loop at once, but not the one with a PMI in it, nor the last. */
static void stride(struct state *state, const struct insn *loop)
{
	const struct insn *top = &state->assembly->insns[loop->value];
	const struct pmi_record *record = record_at(state, state->pmi.taken);
	const uint32_t length = loop - top + 1;
	uint64_t passes =
		MAX(MAX(LEAST_STRIDE, state->tolerances->skid / 8) / length, state->esi / 16);
	const bool is_steady = length == 2 && top[-1].value - state->esi >= WARM_PASSES;
	struct burst pass = { 0 }, all = { .rings = ring_of(loop),
					   .pace = is_steady ? PACE_STEADY : PACE_ORDINARY };
	uint32_t chain = 0;
	uint64_t keep = 1;

	for (const struct insn *insn = top; insn <= loop; insn++) {
		const struct burst burst = burst_of(state, insn, &chain);

		if (burst.emulation != NATIVE)
			return;
		burst_add(&pass, &burst, 1);
	}
	if (record && !state->is_in_handler &&
	    record->ip - loop->target <= loop->address - loop->target)
		keep += record->esi;
	/* Whole turns of the LBR's ring leave its top where it is, and the last passes fill it. */
	if (state->pmu->lbr.is_recording)
		keep += LBR_MAX_DEPTH;
	passes = MIN(passes, state->esi - MIN(keep, state->esi));
	if (state->pmu->lbr.is_recording)
		passes -= passes % LBR_MAX_DEPTH;
	/* A course has no record to say where a PMI came, and a freeze may come with none. */
	if (state->course && pmi_may_come(state) && !state->steps_waited)
		return;
	while (state->course && passes && may_signal_within(state, 2 * passes * length))
		passes = state->pmu->lbr.is_recording ? 0 : passes / 2;
	if (!passes || ((state->pmu->debugctl & (DEBUGCTL_FREEZE_LBR | DEBUGCTL_FREEZE_COUNTERS)) &&
			may_signal_within(state, 2 * passes * length)))
		return;
	/* A freeze that is on its way may come at any of these passes. */
	if (possible_freezes(state) & DEBUGCTL_FREEZE_LBR)
		lbr_disturb(state, LBR_SKIP_CONDITIONAL, ring_of(loop));
	state->esi -= passes;
	burst_add(&all, &pass, passes);
	counts_add(state, all);
	overflows_advance(state, passes * length);
}

/* Returns the fault that it took, or 0. */
static uint32_t apply(struct state *state, const struct insn *insn)
{
	const struct lbr *lbr = &state->pmu->lbr;

	switch (insn->effect) {
	case EFFECT_SET_ESI:
		state->esi = insn->value;
		return 0;
	case EFFECT_DECREMENT_ESI:
		state->esi--;
		return 0;
	case EFFECT_READ:
		return judge_read(state, insn->reg);
	case EFFECT_READ_BRANCH:
		return judge_read(state, (struct reg){ insn->reg.kind,
						       (lbr->top - insn->reg.index) % lbr->depth });
	case EFFECT_WRITE:
		return judge_write(state, insn->reg, insn->value);
	case EFFECT_WRITE_BACK:
		return judge_write(state, insn->reg, state->last_read & insn->value);
	case EFFECT_RDPMC:
		return judge_rdpmc(state, insn->value);
	case EFFECT_FAULT:
		return judge_fault(state, insn->value);
	case EFFECT_SET_PCE:
		state->has_pce = insn->value;
		return 0;
	case EFFECT_SET_IF:
		state->has_interrupts = insn->value;
		return 0;
	default:
		return 0;
	}
}

/* Returns the next instruction. */
static const struct insn *step(struct state *state, const struct insn *insn)
{
	const bool is_loose = insn->effect == EFFECT_WRITE && state->tolerances->has_loose_writes;
	struct insn last_pass;

	if (state->observer)
		state->observer(state->observer_context, state, insn);
	if (is_loose)
		counts_add(
			state,
			(struct burst){ { 0, 1 }, { 0, 0 }, ring_of(insn), .pace = PACE_ORDINARY });

	const uint32_t fault = apply(state, insn);

	/* The host's interrupt for an overflow may come after this has made a count exact. */
	if (state->overflow_count && insn->exits != EXITS_NEVER)
		state->may_exit_for_overflow = true;
	if (fault) {
		take_fault(state, fault);
	} else if (insn->effect == EFFECT_SERVICE) {
		call_service(state, insn);
	} else if (insn->effect == EFFECT_LOOP && !state->esi) {
		last_pass = *insn;
		last_pass.branch = SIM_BRANCH_NOT_TAKEN;
		retire(state, &last_pass, false);
	} else {
		retire(state, insn, is_loose);
	}
	if (insn->effect == EFFECT_HALT)
		halt(state);
	if (insn->traits & INSN_LEAVES_RING3)
		walk(state, state->assembly->gates[GATE_LEAVE_RING3]);
	if (insn->effect != EFFECT_LOOP || !state->esi)
		return insn + 1;
	stride(state, insn);
	return &state->assembly->insns[insn->value];
}

/* A PMI that lands at a REP may come from the repetitions that KVM has counted so far. */
static void count_early_repetitions(struct state *state, const struct insn *insn)
{
	struct burst burst;

	if (!(insn->traits & INSN_REPEATS) || emulation_of(insn) == NATIVE ||
	    !imitates(state, DEFECT_REP_COUNTED_MANY_TIMES))
		return;
	burst = burst_of(state, insn, &state->chain);
	burst.instructions.min = 0;
	counts_add(state, burst);
}

void walk(struct state *state, struct routine routine)
{
	const struct insn *const insns = state->assembly->insns;

	for (const struct insn *insn = insns + routine.first;
	     insn < insns + routine.end && !state->is_over; insn = step(state, insn)) {
		/*
		 * What happens in a handler's own code is put down to the line that it interrupted.
		 */
		if (insn->op != NO_OP)
			state->insn = insn;
		while (pmi_lands(state, insn, false)) {
			count_early_repetitions(state, insn);
			take_pmi(state);
		}
	}
}
