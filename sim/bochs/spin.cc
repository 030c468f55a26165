// SPDX-License-Identifier: GPL-2.0-only
/* Skips passes of a loop that only counts ESI down, as guests run to wait for an overflow. */
#include <algorithm>
#include <utility>

#include "glue.h"

static const uint8_t dec_esi_jnz[] = { 0xff, 0xce, 0x75, 0xfc };

/* The answer holds for as long as a link does. */
static bool is_spin(BX_CPU_C *cpu, uint64_t top)
{
	static struct {
		uint64_t top;
		uint32_t stamp;
		bool is_spin;
	} last;
	uint8_t code[sizeof(dec_esi_jnz)];

	if (last.top != top || last.stamp != cpu->iCache.traceLinkTimeStamp)
		last = { top, cpu->iCache.traceLinkTimeStamp,
			 read_linear(cpu->bx_cpuid, top, code, sizeof(code)) &&
				 memcmp(code, dec_esi_jnz, sizeof(code)) == 0 };
	return last.is_spin;
}

/* One pass is left to run, in this turn, since it sets the flags. */
uint32_t skippable_passes(BX_CPU_C *cpu, uint64_t top, uint64_t next)
{
	if (cpu->async_event || next >= glue_turn_end || !cpu->long64_mode() ||
	    has_breakpoints(cpu) || !is_spin(cpu, top))
		return 0;
	return std::min<uint64_t>(cpu->get_reg32(BX_32BIT_REG_ESI) - 1,
				  (glue_turn_end - next - 1) / SIM_SPIN_INSTRUCTIONS);
}

void skip_passes(BX_CPU_C *cpu, uint32_t passes)
{
	cpu->gen_reg[BX_64BIT_REG_RSI].dword.erx -= passes;
	cpu->icount += (uint64_t)passes * SIM_SPIN_INSTRUCTIONS;
}

/* Reading the code is slow, so only a CPU that is where its last turn began is looked at. */
void skip_unheard_passes(BX_CPU_C *cpu)
{
	static uint64_t last_starts[SIM_MAX_CPUS];
	const uint64_t ip = cpu->get_instruction_pointer();

	if (ip == std::exchange(last_starts[cpu->bx_cpuid], ip))
		skip_passes(cpu, skippable_passes(cpu, ip, cpu->icount));
}
