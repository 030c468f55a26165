// SPDX-License-Identifier: GPL-2.0-only
/* The events that instructions cause. Cycle costs are invented, but repeatable. */
#include <string.h>

#include "sim/pmu.h"

#define INSTRUCTION_CYCLES 2
#define BRANCH_CYCLES 3
#define MISPREDICT_CYCLES 12
#define INTERRUPT_CYCLES 30
#define SLOTS_PER_CYCLE 4
#define SPIN_CYCLES (INSTRUCTION_CYCLES + BRANCH_CYCLES)
#define SURELY_TAKEN 3

static bool is_conditional(enum sim_branch branch)
{
	return branch == SIM_BRANCH_CONDITIONAL || branch == SIM_BRANCH_NOT_TAKEN;
}

static uint8_t *history_of(struct pmu *pmu, const struct sim_insn *branch)
{
	return &pmu->branch_history[branch->ip % sizeof(pmu->branch_history)];
}

/* A two-bit saturating predictor. */
static bool mispredicts(struct pmu *pmu, const struct sim_insn *insn)
{
	uint8_t *history = history_of(pmu, insn);
	const bool taken = insn->branch == SIM_BRANCH_CONDITIONAL;
	const bool predicted = *history >= 2;

	if (taken && *history < SURELY_TAKEN)
		++*history;
	else if (!taken && *history > 0)
		--*history;
	return predicted != taken;
}

static void divide_slots(uint32_t *events)
{
	events[EV_SLOTS] = events[EV_CYCLES] * SLOTS_PER_CYCLE;
	events[EV_RETIRING] = events[EV_INSTRUCTIONS];
	events[EV_BAD_SPECULATION] = events[EV_MISPREDICTS] * MISPREDICT_CYCLES * SLOTS_PER_CYCLE;
	events[EV_FRONTEND_BOUND] = events[EV_BRANCHES] * SLOTS_PER_CYCLE;
	events[EV_BACKEND_BOUND] = events[EV_SLOTS] - events[EV_RETIRING] -
				   events[EV_BAD_SPECULATION] - events[EV_FRONTEND_BOUND];
}

static void pass_time(struct pmu *pmu, uint32_t *events, uint32_t ticks)
{
	const uint32_t divider = pmu->profile->reference_divider;

	events[EV_TSC] = ticks;
	pmu->reference_remainder += ticks;
	if (divider &&
	    pmu->reference_remainder == divider) { /* as it mostly is; dividing is slow */
		events[EV_REFERENCE] = 1;
		pmu->reference_remainder = 0;
	} else if (divider && pmu->reference_remainder > divider) {
		events[EV_REFERENCE] = pmu->reference_remainder / divider;
		pmu->reference_remainder %= divider;
	}
}

/* The next one overwrites all but these, and clearing the whole record is slow. */
static void forget_instruction(struct pmu *pmu)
{
	if (pmu->has_accessed_memory)
		memset(&pmu->pending, 0, sizeof(pmu->pending));
	pmu->has_accessed_memory = false;
	pmu->pending.events[EV_CYCLES] = pmu->pending.events[EV_REFERENCE] = 0;
	pmu->pending.insn = NULL;
}

static void retire(struct pmu *pmu, const struct sim_insn *insn)
{
	struct activity *activity = &pmu->pending;
	uint32_t *events = activity->events;
	const enum sim_branch branch = insn->branch;
	const bool misses = is_conditional(branch) && mispredicts(pmu, insn);
	const uint32_t cycles = (branch ? BRANCH_CYCLES : INSTRUCTION_CYCLES) +
				misses * MISPREDICT_CYCLES + insn->repeats;

	events[EV_INSTRUCTIONS] = events[EV_OP_CACHE] = 1;
	events[EV_BRANCHES] = branch != SIM_BRANCH_NONE;
	events[EV_CONDITIONAL_BRANCHES] = is_conditional(branch);
	events[EV_MISPREDICTS] = misses;
	events[EV_CYCLES] += cycles;
	divide_slots(events);
	pass_time(pmu, events, insn->ticks);
	activity->cpl = insn->cpl;
	activity->insn = insn;
	if (pmu->lbr.is_recording && insn->branch > SIM_BRANCH_NOT_TAKEN)
		pmu->sim->ops.branch(pmu,
				     &(struct branch){ .from = insn->ip,
						       .to = insn->next_ip,
						       .kind = insn->branch,
						       .target_cpl = insn->next_cpl,
						       .mispredicted = events[EV_MISPREDICTS] });
	pmu_observe(pmu, activity);
	forget_instruction(pmu);

	if (pmu->sim->plays_hypervisor && insn->exit != SIM_EXIT_NONE)
		pmu->sim->ops.resume(pmu, insn->next_cpl);
}

static uint32_t spin(struct pmu *pmu, const struct sim_insn *branch, uint32_t most)
{
	/* No event is more frequent than slots. */
	const uint64_t quiet = pmu_quiet_events(pmu) / SPIN_CYCLES / SLOTS_PER_CYCLE;
	const uint32_t passes = quiet < most ? quiet : most;
	uint32_t *events = pmu->pending.events;

	if (!passes || pmu->lbr.is_recording || pmu->traces_memory ||
	    *history_of(pmu, branch) != SURELY_TAKEN)
		return 0;
	events[EV_INSTRUCTIONS] = events[EV_OP_CACHE] = passes * SIM_SPIN_INSTRUCTIONS;
	events[EV_BRANCHES] = events[EV_CONDITIONAL_BRANCHES] = passes;
	events[EV_MISPREDICTS] = 0;
	events[EV_CYCLES] = passes * SPIN_CYCLES;
	divide_slots(events);
	pass_time(pmu, events, passes * SIM_SPIN_INSTRUCTIONS);
	pmu_observe(pmu, &pmu->pending);
	forget_instruction(pmu);
	return passes;
}

static void take_interrupt(struct pmu *pmu, const struct sim_interrupt *interrupt)
{
	pmu->pending.events[EV_CYCLES] += INTERRUPT_CYCLES;
	if (pmu->lbr.is_recording)
		pmu->sim->ops.branch(pmu, &(struct branch){ .from = interrupt->ip,
							    .to = interrupt->handler_ip,
							    .kind = SIM_BRANCH_FAR });
	if (pmu->sim->plays_hypervisor && interrupt->exit != SIM_EXIT_NONE)
		pmu->sim->ops.resume(pmu, interrupt->cpl);
}

/* Every clock that a counter can see stops in HLT. */
static void wake(struct pmu *pmu, uint64_t ticks)
{
	(void)pmu;
	(void)ticks;
}

static void vm_exit(struct pmu *pmu)
{
	pmu->in_guest = false;
	pmu_refresh(pmu);
}

/* AMD counts VMRUN as a branch of the guest's. Intel counts nothing. */
static void resume(struct pmu *pmu, uint8_t cpl)
{
	const struct activity vmrun = {
		.events = { [EV_INSTRUCTIONS] = 1, [EV_BRANCHES] = 1, [EV_CYCLES] = BRANCH_CYCLES },
		.cpl = cpl,
	};

	if (pmu->profile->vendor == SIM_AMD)
		pmu_observe(pmu, &vmrun);
}

const struct pmu_ops pipeline_ops = {
	.retire = retire,
	.spin = spin,
	.interrupt = take_interrupt,
	.wake = wake,
	.vm_exit = vm_exit,
	.resume = resume,
};
