// SPDX-License-Identifier: GPL-2.0-only
/*
 * What follows a wrap: the status bit, the freezes and the PMI. None may come early. Each must have
 * come once the skid has passed, unless the program did something meanwhile that could hide it.
 */
#include "lib/x86/cpu/asm.h"
#include "runner/explore/oracle/state.h"

/* From the local APIC to the handler, in instructions. It covers a fault's handler too. */
#define DELIVERY_INSTRUCTIONS 16
#define FREEZES (DEBUGCTL_FREEZE_LBR | DEBUGCTL_FREEZE_COUNTERS)
#define FROZEN (STATUS_LBR_FROZEN | STATUS_COUNTERS_FROZEN)
#define LVT_DELIVERY_PENDING BIT(12)
#define NEVER UINT64_MAX

#define for_each_overflow(overflow, state)                                        \
	for (__typeof__(&(state)->overflows[0]) overflow = (state)->overflows;    \
	     overflow < (state)->overflows + (state)->overflow_count; overflow++) \
		if (!overflow->is_open) {                                         \
		} else

static enum certainty is_masked(const struct pmi_state *pmi)
{
	return pmi->lvtpc & LVT_MASKED ? YES : pmi->is_auto_masked;
}

static uint32_t count_passing(const struct state *state)
{
	uint32_t count = 0;

	for_each_overflow(overflow, state)
		count += overflow->may_pass_lvtpc;
	return count;
}

static bool is_on_its_way(const struct state *state)
{
	return state->pmi.latched || count_passing(state);
}

void overflow_allow_signal(struct state *state, struct overflow *overflow)
{
	struct pmi_state *pmi = &state->pmi;

	overflow->may_signal = true;
	if (is_masked(pmi) == YES)
		return;
	if (!is_on_its_way(state))
		pmi->may_be_nmi = pmi->may_be_vector = pmi->was_rearmed = false;
	overflow->may_pass_lvtpc = true;
	*(pmi->lvtpc & LVT_NMI ? &pmi->may_be_nmi : &pmi->may_be_vector) = true;
}

/* Xen goes by the real status, which may also have the bits of an earlier vCPU. */
static void allow_one_for_zero(struct state *state, uint32_t wrapped)
{
	for_each_bit(slot, state->machine->counters)
		state->counters[slot].slack += slot == wrapped || !state->counters[slot].low;
}

struct overflow *overflow_begin(struct state *state, uint32_t slot, bool is_phantom)
{
	const bool interrupts = slot == BUFFER_SLOT || state->counters[slot].interrupts;
	/* Nothing orders the count of the instruction that unmasks LVTPC after its write. */
	const bool is_unmasked =
		is_masked(&state->pmi) == NO && state->pmi.unmasked_at != state->clock + 1;
	struct overflow *overflow = state->overflows;

	while (overflow->is_open && overflow < state->overflows + MAX_OVERFLOWS - 1)
		overflow++;
	if (overflow->is_open)
		give_up(state);
	state->overflow_count = MAX(state->overflow_count, overflow - state->overflows + 1);
	*overflow = (struct overflow){
		.is_open = true,
		.slot = slot,
		.status_bits = BIT(slot),
		.is_phantom = is_phantom,
		.owes_status = !is_phantom,
		.owes_pmi = !is_phantom && interrupts && is_unmasked,
		.owes_freeze = !is_phantom && interrupts,
		.deadline = NEVER,
	};
	if (slot != BUFFER_SLOT)
		state->counters[slot].may_have_wrapped = true;
	if (is_intel(state) && imitates(state, DEFECT_PMI_ADDS_ONE))
		allow_one_for_zero(state, slot);
	if (interrupts)
		overflow_allow_signal(state, overflow);
	return overflow;
}

void overflow_excuse(struct overflow *overflow)
{
	overflow->owes_status = overflow->owes_pmi = overflow->owes_freeze = false;
}

void overflows_excuse_all(struct state *state)
{
	for_each_overflow(overflow, state)
		overflow_excuse(overflow);
}

void overflows_may_be_overtaken(struct state *state)
{
	if (!state->tolerances->skid)
		return;
	for_each_overflow(overflow, state) {
		/* perf passes on the buffer's interrupt only if that made the guest exit. */
		if (overflow->slot == BUFFER_SLOT && imitates(state, DEFECT_LATE_THRESHOLD_LOST))
			overflow_excuse(overflow);
		/* Even if is_emulated: a mediated PMU's registers are written with no exit. */
		if (imitates(state, DEFECT_LATE_PMI_GOES_TO_HOST))
			overflow->owes_pmi = overflow->owes_freeze = false;
	}
}

void overflow_release(struct state *state, struct counter_state *counter)
{
	counter->overflow->deadline = state->clock + state->tolerances->skid;
	counter->overflow = NULL;
}

void overflow_cancel(struct counter_state *counter)
{
	counter->overflow->is_open = false;
	counter->overflow = NULL;
}

void overflows_note_interrupt_enable(struct state *state, uint32_t slot)
{
	for_each_overflow(overflow, state) {
		if (overflow->slot != slot)
			continue;
		overflow->owes_pmi = overflow->owes_freeze = false;
		overflow_allow_signal(state, overflow);
	}
}

void overflow_may_use_old_controls(struct state *state, uint32_t slot)
{
	if (!imitates(state, DEFECT_EMULATED_OVERFLOW_USES_OLD_INT))
		return;
	overflows_note_interrupt_enable(state, slot);
	/* The old perf event may also have been one that samples, whose overflow sets no bit. */
	for_each_overflow(overflow, state)
		if (overflow->slot == slot && (state->assembly->run.uses & USES_PEBS))
			overflow->owes_status = false;
}

static uint64_t freezes_by(const struct state *state, const struct overflow *overflow)
{
	if (overflow->may_signal)
		return state->pmu->debugctl & FREEZES;
	return imitates(state, DEFECT_HOSTS_PMI_FREEZES_LBR)
		       ? state->pmu->debugctl & DEBUGCTL_FREEZE_LBR
		       : 0;
}

static uint64_t coming_freezes(const struct state *state)
{
	uint64_t freezes = 0;

	if (!(state->pmu->debugctl & FREEZES))
		return 0;
	for_each_overflow(overflow, state)
		freezes |= freezes_by(state, overflow);
	return freezes;
}

uint64_t possible_freezes(const struct state *state)
{
	return state->possible_freezes | coming_freezes(state);
}

void freezes_disturb(struct state *state, uint64_t thawed)
{
	state->possible_freezes = (state->possible_freezes | coming_freezes(state)) & ~thawed;
	for_each_overflow(overflow, state)
		overflow->owes_freeze = false;
}

static void freeze(struct state *state)
{
	struct pmu *pmu = state->pmu;

	if (!(pmu->debugctl & FREEZES))
		return;
	state->possible_freezes &= ~pmu->debugctl;
	state->sim->ops.signal(pmu);
	counts_refresh(state);
}

static void close_overflow(struct state *state, struct overflow *overflow)
{
	struct pmi_state *pmi = &state->pmi;

	overflow->is_open = false;
	counts_may_move(state);
	if (imitates(state, DEFECT_STATUS_NEEDS_PMI) && (!overflow->owes_pmi || pmi->latched))
		state->hidden_status |= overflow->status_bits;
	else if (overflow->has_wrapped && overflow->owes_status)
		state->sure_status |= overflow->status_bits;
	else
		state->possible_status |= overflow->status_bits;
	if (overflow->may_pass_lvtpc) {
		pmi->latched += overflow->is_phantom ? MAX_PMIS : 1;
		pmi->is_due |= overflow->has_wrapped && overflow->owes_pmi;
		pmi->waited = 0;
	}
	if (overflow->has_wrapped && overflow->owes_freeze)
		freeze(state);
	else
		state->possible_freezes |= freezes_by(state, overflow);
}

bool pmi_is_deliverable(const struct state *state)
{
	return !state->is_in_handler && (state->has_interrupts || !state->pmi.may_be_vector);
}

static bool has_waited_too_long(const struct state *state)
{
	return state->pmi.waited > DELIVERY_INSTRUCTIONS + state->tolerances->skid / 4;
}

bool pmi_may_come(const struct state *state)
{
	return is_on_its_way(state) && pmi_is_deliverable(state);
}

bool pmi_must_come(const struct state *state)
{
	return state->pmi.is_due && has_waited_too_long(state);
}

void overflows_advance(struct state *state, uint64_t instructions)
{
	struct pmi_state *pmi = &state->pmi;

	state->clock += instructions;
	if (pmi->latched && pmi_is_deliverable(state) &&
	    (state->has_interrupts || is_intel(state) ||
	     !imitates(state, DEFECT_NMI_WAITS_FOR_STI)))
		pmi->waited += instructions;
	if (pmi->latched && has_waited_too_long(state) && (state->results || !pmi->is_due)) {
		if (pmi->is_due)
			diverge(state, SYMPTOM_LOST_PMI, "a PMI by now", "none");
		pmi->latched = 0;
	}
	/* The host takes an interrupt of its own for each overflow, and then enters again. */
	if (state->may_exit_for_overflow) {
		uint64_t entries = 0;

		/* A period that was wrong may end before the true one does. */
		for_each_overflow(overflow, state)
			entries += overflow->is_phantom ? 2 : 1;
		state->may_exit_for_overflow = false;
		counts_add_extra(state, MAX(entries, 1U) * state->tolerances->entry_max,
				 EITHER_RING);
	}
	for_each_overflow(overflow, state)
		if (state->clock >= overflow->deadline)
			close_overflow(state, overflow);
	while (state->overflow_count && !state->overflows[state->overflow_count - 1].is_open)
		state->overflow_count--;
}

/* An effect was seen that only this overflow can have had, so its counter has wrapped. */
static void prove_wrap(struct state *state, struct overflow *overflow)
{
	struct counter_state *counter = &state->counters[overflow->slot % COUNTER_SLOTS];

	if (counter->overflow == overflow && !overflow->has_wrapped) {
		counter->slack = counter->low + counter->slack - (counter->mask + 1);
		counter->low = 0;
	}
	overflow->has_wrapped = true;
	if (counter->overflow == overflow) {
		counter->overflow_delay = 0;
		overflow_release(state, counter);
	}
}

static uint64_t frozen_bits(uint64_t freezes)
{
	return (freezes & DEBUGCTL_FREEZE_LBR ? STATUS_LBR_FROZEN : 0) |
	       (freezes & DEBUGCTL_FREEZE_COUNTERS ? STATUS_COUNTERS_FROZEN : 0);
}

static void report_status(struct state *state, uint64_t value, uint64_t sure, uint64_t possible)
{
	const struct reg status = { REG_STATUS, 0 };
	g_autoptr(GString) expected = g_string_new(NULL);
	g_autoptr(GString) observed = g_string_new(NULL);

	value_format(expected, status, (struct value){ .bits = sure });
	if (possible & ~sure) {
		g_string_append(expected, " and perhaps ");
		value_format(expected, status, (struct value){ .bits = possible & ~sure });
	}
	value_format(observed, status, (struct value){ .bits = value });
	diverge(state, sure & ~value ? SYMPTOM_LOST_STATUS : SYMPTOM_STRAY_STATUS, expected->str,
		observed->str);
}

void status_observed(struct state *state, uint64_t value)
{
	const uint64_t frozen = has_legacy_freeze(state->pmu) ? 0 : FROZEN;
	const uint64_t judged = STATUS_OVERFLOWS | STATUS_DS_BUFFER | frozen;
	const uint64_t sure = state->sure_status | (state->pmu->status & frozen);
	uint64_t possible = state->possible_status | state->hidden_status |
			    (frozen_bits(possible_freezes(state)) & frozen);
	uint64_t ambiguous = sure | possible;

	for_each_overflow(overflow, state) {
		ambiguous |= overflow->status_bits & (overflow->is_phantom ? UINT64_MAX : possible);
		possible |= overflow->status_bits;
	}
	if (note_bound(state, BOUND_BITS, sure & judged, (possible & ~sure) | ~judged)) {
		state->last_read = sure | possible;
		return;
	}
	value &= judged;
	if ((sure & ~value) || (value & ~(sure | possible)))
		report_status(state, value, sure, possible);
	for_each_overflow(overflow, state) {
		if (!(overflow->status_bits & value & ~ambiguous))
			continue;
		prove_wrap(state, overflow);
		overflow->status_bits = 0;
	}
	state->sure_status = value & ~FROZEN;
	state->possible_status = 0;
}

void status_cleared(struct state *state, uint64_t bits)
{
	state->sure_status &= ~bits;
	state->possible_status &= ~bits;
	state->hidden_status &= ~bits;
	for_each_overflow(overflow, state)
		overflow->owes_status &= !(overflow->status_bits & bits);
}

/* The only overflow that a PMI can have come from, or NULL. */
static struct overflow *sole_cause(struct state *state)
{
	if (state->pmi.latched || count_passing(state) != 1)
		return NULL;
	for_each_overflow(overflow, state)
		if (overflow->may_pass_lvtpc && !overflow->is_phantom)
			return overflow;
	return NULL;
}

void pmi_taken(struct state *state, bool is_nmi)
{
	struct pmi_state *pmi = &state->pmi;
	struct overflow *cause = sole_cause(state);

	pmi->taken++;
	if (!is_on_its_way(state))
		diverge(state, SYMPTOM_STRAY_PMI, "no PMI", is_nmi ? "an NMI" : "a PMI");
	else if (is_nmi ? !pmi->may_be_nmi : !pmi->may_be_vector)
		diverge(state, SYMPTOM_STRAY_PMI, is_nmi ? "a vector" : "an NMI",
			is_nmi ? "an NMI" : "a vector");
	if (cause) {
		prove_wrap(state, cause);
		cause->may_pass_lvtpc = false;
		close_overflow(state, cause);
	} else if (pmi->latched && !count_passing(state)) {
		pmi->latched--;
	}
	pmi->is_due = false;
	pmi->waited = 0;
	for_each_overflow(overflow, state)
		overflow->owes_pmi = false;
	if (!is_intel(state)) {
		if (imitates(state, DEFECT_AMD_LVTPC_MASKED))
			pmi->is_auto_masked = MAYBE;
		return;
	}
	pmi->was_rearmed |= imitates(state, DEFECT_PMI_DOES_NOT_MASK);
	/*
	 * Intel masks LVTPC as a PMI passes, so no other has passed unless it was unmasked since.
	 */
	pmi->is_auto_masked = pmi->was_rearmed ? MAYBE : YES;
	if (pmi->was_rearmed)
		return;
	pmi->latched = 0;
	for_each_overflow(overflow, state)
		overflow->may_pass_lvtpc = false;
}

void lvtpc_written(struct state *state, uint32_t value)
{
	struct pmi_state *pmi = &state->pmi;

	pmi->was_rearmed = is_on_its_way(state);
	if (is_masked(pmi) != NO)
		pmi->unmasked_at = state->clock + 1;
	pmi->lvtpc = value;
	pmi->is_auto_masked = NO;
	for_each_overflow(overflow, state) {
		overflow->owes_pmi &= !(value & LVT_MASKED);
		if (overflow->may_signal)
			overflow_allow_signal(state, overflow);
	}
}

void lvtpc_observed(struct state *state, uint32_t value)
{
	const struct pmi_state *pmi = &state->pmi;
	enum certainty masked = is_masked(pmi);

	if (masked != YES && is_intel(state) && is_on_its_way(state))
		masked = pmi->is_due && !pmi->was_rearmed && masked == NO &&
					 !imitates(state, DEFECT_PMI_DOES_NOT_MASK)
				 ? YES
				 : MAYBE;
	else if (masked == NO && is_on_its_way(state) && imitates(state, DEFECT_AMD_LVTPC_MASKED))
		masked = MAYBE;
	expect_value(state, (struct reg){ REG_LVTPC, 0 }, value,
		     pmi->lvtpc | (masked == YES ? LVT_MASKED : 0),
		     ~(LVT_DELIVERY_PENDING | (masked == MAYBE ? LVT_MASKED : 0)));
}
