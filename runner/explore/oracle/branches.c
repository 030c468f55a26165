// SPDX-License-Identifier: GPL-2.0-only
/* Which of the model's last-branch records the machine must have too. */
#include "runner/explore/oracle/state.h"

#define KERNEL_ADDRESSES BITS(46, 32)

static bool is_architectural(const struct state *state)
{
	return has_feature(state->machine, HAS_ARCH_LBR);
}

static void forget(struct state *state)
{
	state->lbr = (struct lbr_state){ .was_written = state->lbr.was_written,
					 .may_have_lost_filter = state->lbr.may_have_lost_filter };
}

/* The filter in force, as LBR_SKIP_* bits. */
static uint64_t skipped(const struct state *state)
{
	static const uint64_t enables[] = {
		ARCH_LBR_RING0,		ARCH_LBR_RING3,		ARCH_LBR_CONDITIONAL,
		ARCH_LBR_CALL,		ARCH_LBR_CALL_INDIRECT, ARCH_LBR_RETURN,
		ARCH_LBR_JUMP_INDIRECT, ARCH_LBR_JUMP,		ARCH_LBR_OTHER,
	};
	uint64_t bits = 0;

	if (!is_architectural(state))
		return state->lbr.may_have_lost_filter ? 0 : state->pmu->lbr.select;
	for (uint32_t i = 0; i < G_N_ELEMENTS(enables); i++)
		bits |= state->pmu->lbr.control & enables[i] ? 0 : BIT(i);
	return bits & state->machine->lbr_filters;
}

void lbr_disturb(struct state *state, uint64_t kinds, enum rings rings)
{
	const uint64_t ring_bits =
		(rings & RING0 ? LBR_SKIP_RING0 : 0) | (rings & RING3 ? LBR_SKIP_RING3 : 0);

	/* Makers disagree on which ring a far transfer belongs to. */
	if (state->pmu->lbr.is_recording && (kinds & ~skipped(state)) &&
	    ((kinds & LBR_SKIP_FAR & ~skipped(state) ? LBR_SKIP_RINGS : ring_bits) &
	     ~skipped(state)))
		forget(state);
}

static void mark(struct lbr_state *lbr, uint64_t entry, bool is_known)
{
	lbr->known_from = (lbr->known_from & ~entry) | (is_known ? entry : 0);
	lbr->known_to = (lbr->known_to & ~entry) | (is_known ? entry : 0);
	lbr->known_type = (lbr->known_type & ~entry) | (is_known ? entry : 0);
	lbr->known_info &= ~entry;
}

void lbr_branch(struct state *state, const struct insn *insn)
{
	const struct lbr *model = &state->pmu->lbr;
	const uint64_t top = model->top;
	struct lbr_state *lbr = &state->lbr;

	if (!model->is_recording)
		return;
	lbr->reading.is_in_order = false;
	if (insn->branch == SIM_BRANCH_FAR || lbr->may_have_lost_filter) {
		lbr_disturb(state, LBR_SKIP_FAR, EITHER_RING);
		return;
	}
	state->sim->ops.branch(state->pmu, &(struct branch){ .from = insn->address,
							     .to = insn->target,
							     .kind = insn->branch,
							     .target_cpl = insn->cpl });
	if (model->top == top)
		return;
	/* No hypervisor promises to record a branch that it emulates. */
	if ((insn->traits & INSN_FORCED) || (possible_freezes(state) & DEBUGCTL_FREEZE_LBR)) {
		forget(state);
		return;
	}
	if (lbr->knows_places && !lbr->knows_top)
		forget(state);
	if (model->top == (top + 1) % model->depth)
		mark(lbr, BIT(model->top), insn->target);
	else
		mark(lbr, BIT(top), false);
}

/* The host's perf saves records from the top down, and stops at an empty one. */
static void forget_beyond_gap(struct state *state)
{
	const struct lbr *model = &state->pmu->lbr;
	struct lbr_state *lbr = &state->lbr;
	bool is_saved = lbr->knows_top || !lbr->knows_places;

	for (uint32_t age = 0; age < model->depth; age++) {
		const uint32_t place = (model->top + model->depth - age) % model->depth;

		is_saved &= (lbr->known_from & BIT(place)) && model->ring[place].from;
		if (!is_saved)
			mark(lbr, BIT(place), false);
	}
}

void lbr_may_be_released(struct state *state)
{
	const bool may_be_stopped = !(state->pmu->debugctl & DEBUGCTL_LBR) ||
				    (possible_freezes(state) & DEBUGCTL_FREEZE_LBR);

	if (imitates(state, DEFECT_LBR_SAVED_UP_TO_GAP))
		forget_beyond_gap(state);
	if (may_be_stopped && imitates(state, DEFECT_STOPPED_LBR_RELEASED)) {
		forget(state);
		state->lbr.may_have_lost_filter = state->pmu->lbr.select;
	}
}

static uint64_t *known_of(struct state *state, struct reg reg)
{
	if (reg.kind == REG_LBR_FROM)
		return &state->lbr.known_from;
	return reg.kind == REG_LBR_TO ? &state->lbr.known_to : &state->lbr.known_info;
}

static uint64_t entry_of(const struct state *state, struct reg reg)
{
	const struct lbr *model = &state->pmu->lbr;

	return BIT(numbers_lbr_by_age(state->machine)
			   ? (model->top + model->depth - reg.index) % model->depth
			   : reg.index);
}

void lbr_written(struct state *state, struct reg reg)
{
	const bool is_ring = !numbers_lbr_by_age(state->machine);
	struct lbr_state *lbr = &state->lbr;

	lbr->may_have_lost_filter &= reg.kind != REG_LBR_SELECT;
	if (reg.kind == REG_LBR_CTRL || reg.kind == REG_LBR_SELECT)
		return;
	if (reg.kind == REG_LBR_DEPTH) {
		lbr->known_from = lbr->known_to = lbr->known_info = UINT64_MAX;
		return;
	}
	if (is_ring && !lbr->knows_top && !lbr->knows_places)
		forget(state);
	lbr->knows_places = is_ring;
	lbr->knows_top |= reg.kind == REG_LBR_TOS;
	if (reg.kind == REG_LBR_TOS)
		return;
	lbr->was_written = true;
	*known_of(state, reg) |= entry_of(state, reg);
}

/* Turns the model's ring until its top is where the machine has it. */
static void adopt_top(struct state *state, uint64_t top)
{
	struct lbr *model = &state->pmu->lbr;
	struct lbr_state *lbr = &state->lbr;
	const struct lbr before = *model;
	const uint64_t turn = (top + model->depth - model->top) % model->depth;
	uint64_t *const sets[] = { &lbr->known_from, &lbr->known_to, &lbr->known_info };

	if (!lbr->knows_places && turn) {
		for (uint64_t i = 0; i < model->depth; i++)
			model->ring[(i + turn) % model->depth] = before.ring[i];
		for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
			*sets[i] = (*sets[i] << turn | *sets[i] >> (model->depth - turn)) &
				   low_bits(model->depth);
	}
	model->top = top;
	lbr->knows_top = lbr->knows_places = true;
}

/*
 * AMD's stack also has branches that never retired, which push the others down. They may come at
 * any time, so only a stack that stands still is judged.
 */
static void amd_record_observed(struct state *state, struct reg reg, uint64_t observed)
{
	__typeof__(state->lbr.reading) *reading = &state->lbr.reading;

	if (reg.kind == REG_LBR_FROM) {
		reading->is_in_order =
			!reg.index || (reading->is_in_order && reg.index == reading->index);
		reading->wrong_path = reg.index ? reading->wrong_path : 0;
		reading->index = reg.index;
		reading->from = observed;
		reading->has_from = true;
		return;
	}
	/* A handler may have read records of its own between the two halves of this one. */
	reading->is_in_order &=
		reg.index == reading->index++ && reading->has_from && !state->pmu->lbr.is_recording;
	reading->has_from = false;
	if (observed && (observed & (AMD_LBR_VALID | AMD_LBR_ERRONEOUS)) != AMD_LBR_VALID) {
		reading->wrong_path++;
		return;
	}
	reg.index -= reading->wrong_path;
	if (!reading->is_in_order || !(state->lbr.known_to & entry_of(state, reg)))
		return;

	const struct lbr_entry *wanted = lbr_entry_of_age(state->pmu, reg.index);

	expect_value(state, reg, reading->from, wanted->from, AMD_LBR_ADDRESS);
	expect_value(state, reg, observed, wanted->to, AMD_LBR_ADDRESS);
}

void lbr_observed(struct state *state, struct reg reg, uint64_t observed, uint64_t expected)
{
	const struct explore_machine *machine = state->machine;
	const struct lbr_state *lbr = &state->lbr;
	const uint64_t flags = reg.kind == REG_LBR_FROM ? machine->lbr_from_flags
			       : reg.kind == REG_LBR_TO ? machine->lbr_to_flags
							: 0;

	if (reg.kind == REG_LBR_TOS) {
		if (expect_value(state, reg, observed, expected,
				 lbr->knows_top ? UINT64_MAX : ~(uint64_t)(machine->lbr_depth - 1)))
			adopt_top(state, observed);
	} else if (has_amd_lbr(machine)) {
		expect_value(state, reg, observed, 0, KERNEL_ADDRESSES);
		amd_record_observed(state, reg, observed);
	} else if ((lbr->knows_places || is_architectural(state)) &&
		   (*known_of(state, reg) & entry_of(state, reg))) {
		expect_value(state, reg, observed, expected, ~flags);
	} else if (reg.kind == REG_LBR_INFO) {
		if (has_feature(machine, HAS_LBR_TYPES) && (lbr->known_type & entry_of(state, reg)))
			expect_value(state, reg, observed, expected, BITS(59, ARCH_LBR_TYPE_SHIFT));
	} else if (!lbr->was_written) {
		/* All of the guest is below 4 GB, so anything else is the host's. */
		expect_value(state, reg, observed, 0, KERNEL_ADDRESSES);
	}
}
