// SPDX-License-Identifier: GPL-2.0-only
/* Finds the decoded code at the instruction pointer, and remembers the way there. */
#include "glue.h"

constexpr unsigned RECENT_BITS = 13, INDEX_BITS = 21;
static_assert(BxICacheMemPool <= 1 << INDEX_BITS);

/*
 * Returns and indirect branches cannot be linked. Bochs's own table is too sparse to stay in the
 * host's caches, so they look here first. An entry holds for as long as a link does.
 */
struct recent_target {
	uint64_t ip;
	uint32_t stamp;
	uint32_t index : INDEX_BITS, mode : 32 - INDEX_BITS;
};

Bit32u glue_code_stamp = 1, glue_last_stamp;
static struct recent_target recent_targets[SIM_MAX_CPUS][1 << RECENT_BITS];

Bit32u glue_forget_code(void)
{
	memset(recent_targets, 0, BX_SMP_PROCESSORS * sizeof(*recent_targets));
	return glue_last_stamp += 2;
}

static bx_address &ip_of(BX_CPU_C *cpu)
{
	return cpu->gen_reg[BX_64BIT_REG_RIP].rrx;
}

static bxICacheEntry_c *find_decoded(BX_CPU_C *cpu)
{
	if (ip_of(cpu) + cpu->eipPageBias >= cpu->eipPageWindowSize)
		cpu->prefetch();
	return cpu->iCache.find_entry(cpu->pAddrFetchPage + ip_of(cpu) + cpu->eipPageBias,
				      cpu->fetchModeMask);
}

static inline __attribute__((always_inline)) void execute(BX_CPU_C *cpu, bxInstruction_c *code)
{
	ip_of(cpu) += code->ilen();
	(cpu->*(BxExecutePtr_tR)code->execute1)(code);
}

/* A link within a page outlives a TLB flush, since no mapping can change it. */
void glue_link(BX_CPU_C *cpu, bxInstruction_c *branch)
{
	bxICacheEntry_c *target = find_decoded(cpu);

	if (!target)
		return;

	uint64_t branch_end = ip_of(cpu) - (int32_t)branch->Id();
	bool is_local =
		cpu->long64_mode() && ((branch_end - branch->ilen()) ^ ip_of(cpu)) < PAGE_BYTES;

	branch->setNextTrace(target->i,
			     is_local ? glue_code_stamp : cpu->iCache.traceLinkTimeStamp);
	execute(cpu, target->i);
}

void run_decoded(BX_CPU_C *cpu)
{
	const uint64_t ip = ip_of(cpu);
	const uint32_t mode = cpu->fetchModeMask << 1 | cpu->user_pl;
	struct recent_target *recent =
		&recent_targets[cpu->bx_cpuid][(ip ^ ip >> RECENT_BITS) % (1 << RECENT_BITS)];

	/* An empty window is how Bochs asks for a fetch, which has effects of its own. */
	if (recent->ip == ip && recent->stamp == cpu->iCache.traceLinkTimeStamp &&
	    recent->mode == mode && cpu->eipPageWindowSize)
		return execute(cpu, &cpu->iCache.mpool[recent->index]);

	bxInstruction_c *code = (find_decoded(cpu) ?: cpu->getICacheEntry())->i;

	if (cpu->long64_mode() && !has_breakpoints(cpu))
		*recent = { ip, cpu->iCache.traceLinkTimeStamp,
			    (uint32_t)(code - cpu->iCache.mpool), mode };
	execute(cpu, code);
}
