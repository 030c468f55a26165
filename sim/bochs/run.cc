// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs the CPUs in turns. Unlike Bochs's own loops, this gives each CPU one tick for each
 * instruction whoever else runs, and keeps traces linked on any number of CPUs.
 */
#include <algorithm>

#include "glue.h"

/* Instructions in a turn: short beside a check's window, long beside a switch. */
constexpr uint32_t TURN = 256;

uint64_t idle_ticks;
Bit64u glue_turn_end;

void glue_idle(void)
{
	uint32_t ticks = bx_pc_system.getNumCpuTicksLeftNextEvent();

	idle_ticks += ticks;
	BX_TICKN(ticks);
}

/* How far this CPU's clock is ahead of the machine's. */
static uint64_t lead_of(const BX_CPU_C *cpu)
{
	return cpu->icount - cpu->icount_last_sync;
}

/* Returns false if the CPU slept throughout. */
static bool take_turn(BX_CPU_C *cpu, uint32_t length)
{
	glue_turn_end = cpu->icount_last_sync + length;
	if (!glue_traced)
		skip_unheard_passes(cpu);
	while (cpu->icount < glue_turn_end) {
		if (cpu->async_event && cpu->is_pending(BX_EVENT_PENDING_VMX_VIRTUAL_INTR))
			vet_virtual_interrupt(cpu);
		if (cpu->async_event && cpu->handleAsyncEvent())
			break;
		run_decoded(cpu);
		cpu->async_event &= ~BX_ASYNC_EVENT_STOP_TRACE;
	}
	return lead_of(cpu);
}

void run_cpus()
{
	/* Static, to survive the jump that ends a faulting instruction. */
	static unsigned id;
	static bool any_ran;

	if (setjmp(BX_CPU_C::jmp_buf_env)) {
		BX_CPU(id)->icount++;
		BX_CPU(id)->prev_rip = BX_CPU(id)->gen_reg[BX_64BIT_REG_RIP].rrx;
		BX_CPU(id)->speculative_rsp = false;
	}
	while (!bx_pc_system.kill_bochs_request) {
		for (; id < BX_SMP_PROCESSORS; id++)
			any_ran |= take_turn(BX_CPU(id), TURN);
		for (id = 0; id < BX_SMP_PROCESSORS; id++)
			BX_CPU(id)->icount_last_sync +=
				std::min<uint64_t>(TURN, lead_of(BX_CPU(id)));
		id = 0;
		if (any_ran)
			BX_TICKN(TURN);
		else
			glue_idle();
		any_ran = false;
	}
}
