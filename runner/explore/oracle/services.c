// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the guest's own code does for a program. It runs in ring 0, so ring 3's counts stay exact.
 */
#include "lib/requests.h"
#include "runner/explore/oracle/state.h"

/* The most that it runs, with room for any compiler. */
#define SHORT_SERVICE_INSTRUCTIONS 2000
#define LONG_SERVICE_INSTRUCTIONS (1 << 20)
/* Around a loop that the guest's own code runs in ring 3. */
#define RING3_OVERHEAD 8

bool service_only_waits(enum explore_service service)
{
	return service == SERVICE_IDLE ||
	       (service >= SERVICE_CPU1_READ && service <= SERVICE_CPU1_RUN);
}

static bool is_short(enum explore_service service)
{
	return service == SERVICE_IDLE || service == SERVICE_FILTER ||
	       service == SERVICE_VMM_READ || service == SERVICE_VMM_WRITE;
}

/* When a vCPU has slept, Xen loads its PMU again only if it believes that a counter runs. */
static void vcpu_may_sleep(struct state *state)
{
	const bool seems_stopped = !state->running || state->has_cleared_an_enable;

	state->may_be_unloaded |= seems_stopped;
	if (seems_stopped && state->running && imitates(state, DEFECT_ONE_STOP_STOPS_ALL))
		give_up(state);
	if (!seems_stopped || !imitates(state, DEFECT_IDLE_MASKS_LVTPC))
		return;
	state->pmi.is_auto_masked = MAX(state->pmi.is_auto_masked, MAYBE);
	overflows_excuse_all(state);
}

void service_runs(struct state *state, const struct insn *call)
{
	const uint64_t most =
		is_short(call->value) ? SHORT_SERVICE_INSTRUCTIONS : LONG_SERVICE_INSTRUCTIONS;

	if (service_only_waits(call->value))
		vcpu_may_sleep(state);
	vm_may_exit(state);
	lbr_disturb(state, LBR_SKIP_KINDS, RING0);
	counts_add(state, (struct burst){ { 0, most },
					  { 0, most },
					  RING0,
					  MAYBE_EMULATED,
					  .pace = call->value == SERVICE_IDLE ? PACE_ASLEEP
									      : PACE_UNKNOWN });
	counts_may_move(state);
	/* Its interrupts. */
	counts_add_extra(state, state->tolerances->crossing, EITHER_RING);
}

static void run_loop(struct state *state, const struct op *op)
{
	const uint64_t passes = op->numbers[1];
	const uint64_t sure =
		(op->prefixes & PREFIX_L2) && imitates(state, DEFECT_L2_HAS_OWN_ENABLES) ? 0
											 : passes;
	const enum rings ring = op->prefixes & PREFIX_USER ? RING3 : RING0;

	lbr_disturb(state, LBR_SKIP_KINDS, EITHER_RING);
	if (ring == RING3)
		counts_add_extra(state, RING3_OVERHEAD + 2 * state->tolerances->crossing, RING3);
	counts_add(state, (struct burst){ { 2 * sure, 2 * passes },
					  { sure, passes },
					  ring,
					  .pace = PACE_UNKNOWN });
	overflows_advance(state, 2 * passes);
}

static void set_filter(struct state *state, const uint32_t *numbers)
{
	static const enum event events[] = { EXPLORE_FILTERED_EVENTS };

	state->filter =
		(struct filter_state){ numbers[0] == FILTER_ALLOW, events[numbers[1]], numbers[2] };
	counts_refresh(state);
	for_each_bit(slot, imitates(state, DEFECT_FILTER_WAITS) ? 0 : state->machine->counters)
		count_reprogrammed(state, slot);
}

static void save_and_restore(struct state *state, bool is_in_place)
{
	/* No VMM moves the LBR's records or a sample in the making. */
	if (state->assembly->run.uses & (USES_LBR | USES_PEBS | USES_DEBUGCTL))
		give_up(state);
	if (imitates(state, DEFECT_MIGRATION_LOSES_OVERFLOW))
		overflows_excuse_all(state);
	for_each_bit(slot, state->machine->counters)
		(is_in_place ? count_rewritten : count_restored)(state, slot);
}

static void judge_access(struct state *state, const struct op *op)
{
	if (op->kind == OP_READ)
		judge_read(state, op->reg);
	else
		judge_write(state, op->reg, value_resolve(state->machine, op->reg, op->value));
}

/* Nothing is intercepted, so L2 has L1's PMU. */
static void judge_nested(struct state *state, const struct op *op)
{
	/* An exit from L2 loads these from elsewhere. */
	if (state->assembly->run.uses & (USES_DEBUGCTL | USES_LBR | USES_PEBS | USES_PCE))
		give_up(state);
	if (op->reg.kind == REG_GLOBAL_CTRL && imitates(state, DEFECT_L2_HAS_OWN_ENABLES))
		give_up(state);
	if (op->kind == OP_RUN)
		run_loop(state, op);
	else
		judge_access(state, op);
}

/* It takes no PMI, so all that it can show is in its registers. */
static void judge_second_cpu(struct state *first, const struct insn *call, const struct op *op)
{
	struct state *state = first->second_cpu;

	state->defects = first->defects;
	state->divergence = first->divergence;
	state->frame = state->results = first->results;
	state->insn = call;
	service_runs(state, call);
	if (op->kind == OP_RUN)
		run_loop(state, op);
	else
		judge_access(state, op);
	service_runs(state, call);
	if (imitates(state, DEFECT_STATUS_SHARED)) {
		first->hidden_status |= state->hidden_status;
		for (uint32_t i = 0; i < state->overflow_count; i++)
			if (state->overflows[i].is_open)
				first->hidden_status |= state->overflows[i].status_bits;
	}
	first->is_over |= state->is_over;
	first->has_diverged |= state->has_diverged;
}

void judge_service(struct state *state, const struct insn *insn)
{
	const struct op *op = &state->assembly->program->ops[insn->op];
	const void *results = state->results ? state->frame + insn->result : NULL;

	if (insn->value != SERVICE_PEBS_BUFFER && insn->value != SERVICE_PEBS_RECORDS)
		lbr_may_be_released(state);
	switch ((enum explore_service)insn->value) {
	case SERVICE_PEBS_BUFFER:
		samples_prepare(state, op->numbers);
		break;
	case SERVICE_PEBS_RECORDS:
		records_observed(state, op->numbers[0], results);
		break;
	case SERVICE_FILTER:
		for (struct state *cpu = state; cpu; cpu = cpu->second_cpu)
			set_filter(cpu, op->numbers);
		break;
	case SERVICE_MIGRATE:
	case SERVICE_SAVE_RESTORE:
		for (struct state *cpu = state; cpu; cpu = cpu->second_cpu)
			save_and_restore(cpu, insn->value == SERVICE_SAVE_RESTORE);
		break;
	case SERVICE_VMM_READ:
		if (reg_exists(state->machine, op->reg))
			judge_read(state, op->reg);
		break;
	case SERVICE_VMM_WRITE:
		judge_vmm_write(state, op->reg, value_resolve(state->machine, op->reg, op->value));
		break;
	case SERVICE_CPU1_READ:
	case SERVICE_CPU1_WRITE:
	case SERVICE_CPU1_RUN:
		if (!state->is_over)
			judge_second_cpu(state, insn, op);
		break;
	case SERVICE_L2_READ:
	case SERVICE_L2_WRITE:
	case SERVICE_L2_RUN:
		judge_nested(state, op);
		break;
	case SERVICE_IDLE:
	case SERVICE_COUNT:
		break;
	}
}
