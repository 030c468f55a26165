// SPDX-License-Identifier: GPL-2.0-only
/* Tells the model of each instruction, interrupt and memory access, while it wants to hear. */
#include <unordered_map>
#include <utility>

#include "glue.h"

static_assert(GLUE_EXIT_PORT == +SIM_EXIT_PORT && GLUE_EXIT_MMIO == +SIM_EXIT_MMIO &&
	      GLUE_EXIT_HLT == +SIM_EXIT_HLT);

constexpr uint64_t NEVER = UINT64_MAX;

struct tracer {
	uint32_t wanted; /* enum sim_trace */
	uint8_t cpl; /* before the running instruction */
	uint64_t reported_until; /* in ticks */
	uint64_t reported_icount; /* this instruction was reported before it ended */
	uint64_t code_page; /* of the last fetch */
	bx_phy_address code_frame;
	struct sim_interrupt interrupt; /* in delivery */
	struct {
		uint64_t ip, icount;
		uint16_t opcode;
	} forced; /* the last instruction with the forced-emulation prefix */
	std::unordered_map<uint64_t, uint32_t> paused; /* iterations so far, by a REP's address */
};

struct glue_notes glue_notes;
bool glue_traced, glue_memory_traced;
uint64_t instructions_retired;
static bool is_counting;
static struct tracer tracers[SIM_MAX_CPUS];

/* The TSC, less what software has added to it. */
static uint64_t ticks_of(const BX_CPU_C *cpu)
{
	return bx_pc_system.time_ticks() + cpu->icount - cpu->icount_last_sync;
}

static uint64_t take_ticks(const BX_CPU_C *cpu, struct tracer *tracer, unsigned still_to_come)
{
	uint64_t now = ticks_of(cpu) + still_to_come;

	return now > tracer->reported_until ? now - std::exchange(tracer->reported_until, now) : 0;
}

void set_trace(void *, uint32_t id, uint32_t trace)
{
	struct tracer *tracer = &tracers[id];
	uint32_t by_any = 0;

	if (trace & ~tracer->wanted & SIM_TRACE_INSNS) {
		tracer->cpl = BX_CPU(id)->get_cpl();
		tracer->reported_until = ticks_of(BX_CPU(id));
	}
	if (!glue_traced)
		glue_notes = {};
	tracer->wanted = trace;
	tracer->code_page = NEVER;
	for (unsigned i = 0; i < BX_SMP_PROCESSORS; i++)
		by_any |= tracers[i].wanted;
	glue_traced = by_any || is_counting;
	glue_memory_traced = by_any & SIM_TRACE_MEMORY;
}

void count_instructions()
{
	glue_traced = is_counting = true;
}

void trace_reset(BX_CPU_C *cpu)
{
	struct tracer *tracer = &tracers[cpu->bx_cpuid];

	tracer->cpl = 0;
	tracer->reported_icount = tracer->forced.ip = NEVER;
}

/* The running instruction stops short; a REP may go on later. */
static struct glue_notes abandon(BX_CPU_C *cpu, struct tracer *tracer)
{
	struct glue_notes notes = std::exchange(glue_notes, {});

	if (notes.repeats && tracer->wanted)
		tracer->paused[cpu->prev_rip] += notes.repeats;
	return notes;
}

static uint32_t take_paused_repeats(struct tracer *tracer, uint64_t ip)
{
	auto paused = tracer->paused.extract(ip);

	return paused ? paused.mapped() : 0;
}

/* Each iteration of a REP advances icount. */
static bool is_forced(const BX_CPU_C *cpu, const struct tracer *tracer, uint32_t repeats)
{
	return cpu->prev_rip == tracer->forced.ip && cpu->icount - tracer->forced.icount <= repeats;
}

static enum sim_branch branch_class(uint8_t noted)
{
	switch (noted) {
	case GLUE_NO_BRANCH:
		return SIM_BRANCH_NONE;
	case GLUE_NOT_TAKEN:
		return SIM_BRANCH_NOT_TAKEN;
	case GLUE_TAKEN:
		return SIM_BRANCH_CONDITIONAL;
	case BX_INSTR_IS_JMP:
		return SIM_BRANCH_JUMP;
	case BX_INSTR_IS_JMP_INDIRECT:
		return SIM_BRANCH_JUMP_INDIRECT;
	case BX_INSTR_IS_CALL:
		return SIM_BRANCH_CALL;
	case BX_INSTR_IS_CALL_INDIRECT:
		return SIM_BRANCH_CALL_INDIRECT;
	case BX_INSTR_IS_RET:
		return SIM_BRANCH_RETURN;
	default:
		return SIM_BRANCH_FAR;
	}
}

static void report_access(unsigned id, enum sim_access kind, uint64_t linear, uint64_t physical)
{
	if (tracers[id].wanted & SIM_TRACE_MEMORY)
		model->access(sim, id, kind, linear, physical);
}

/* Bochs itself translates only when it has to decode. */
static void report_fetch(BX_CPU_C *cpu, struct tracer *tracer, uint64_t ip)
{
	uint64_t offset = ip % PAGE_BYTES;

	if (ip - offset != std::exchange(tracer->code_page, ip - offset))
		cpu->dbg_xlate_linear2phy(tracer->code_page, &tracer->code_frame);
	model->access(sim, cpu->bx_cpuid, SIM_ACCESS_FETCH, ip, tracer->code_frame + offset);
}

static inline void report(BX_CPU_C *cpu, struct tracer *tracer, struct sim_insn *insn)
{
	insn->ticks = take_ticks(cpu, tracer, 1);
	insn->next_cpl = cpu->get_cpl();
	insn->cpl = std::exchange(tracer->cpl, insn->next_cpl);
	model->retire(sim, cpu->bx_cpuid, insn);
}

static __attribute__((noinline)) void retire_any(BX_CPU_C *cpu, struct tracer *tracer,
						 struct sim_insn *insn)
{
	const struct glue_notes notes = glue_notes;

	if (cpu->icount == tracer->reported_icount ||
	    (insn->next_ip == insn->ip && !notes.branch)) {
		abandon(cpu, tracer);
		return;
	}
	glue_notes = {};
	instructions_retired++;
	if (tracer->wanted & SIM_TRACE_MEMORY)
		report_fetch(cpu, tracer, insn->ip);
	if (!(tracer->wanted & SIM_TRACE_INSNS))
		return;
	if (notes.repeats)
		insn->repeats = notes.repeats + take_paused_repeats(tracer, insn->ip);
	insn->exit = (enum sim_exit)notes.exit;
	if (is_forced(cpu, tracer, notes.repeats)) {
		insn->exit = SIM_EXIT_FORCED;
		insn->opcode = tracer->forced.opcode;
	}
	report(cpu, tracer, insn);
}

static __attribute__((noinline)) void spin(BX_CPU_C *cpu, struct tracer *tracer,
					   const struct sim_insn *branch)
{
	const uint32_t most = skippable_passes(cpu, branch->next_ip, cpu->icount + 1);
	const uint32_t passes = most ? model->spin(sim, cpu->bx_cpuid, branch, most) : 0;
	const uint32_t instructions = passes * SIM_SPIN_INSTRUCTIONS;

	skip_passes(cpu, passes);
	instructions_retired += instructions;
	tracer->reported_until += instructions;
}

void glue_retire(BX_CPU_C *cpu)
{
	struct tracer *tracer = &tracers[cpu->bx_cpuid];
	struct sim_insn insn = {};

	insn.ip = cpu->prev_rip;
	insn.next_ip = cpu->gen_reg[BX_64BIT_REG_RIP].rrx;
	insn.branch = branch_class(glue_notes.branch);
	if (unlikely(tracer->wanted != SIM_TRACE_INSNS || glue_notes.repeats || glue_notes.exit ||
		     cpu->icount == tracer->reported_icount || insn.next_ip == insn.ip ||
		     insn.ip == tracer->forced.ip))
		return retire_any(cpu, tracer, &insn);
	glue_notes.branch = GLUE_NO_BRANCH;
	instructions_retired++;
	report(cpu, tracer, &insn);
	if (insn.ip - insn.next_ip == DEC_ESI_BYTES && tracer->wanted)
		spin(cpu, tracer, &insn);
}

void glue_wake(BX_CPU_C *cpu)
{
	struct tracer *tracer = &tracers[cpu->bx_cpuid];

	if (tracer->wanted & SIM_TRACE_INSNS)
		model->wake(sim, cpu->bx_cpuid, take_ticks(cpu, tracer, 0));
}

void glue_interrupt_begins(BX_CPU_C *cpu, unsigned vector)
{
	struct tracer *tracer = &tracers[cpu->bx_cpuid];
	struct glue_notes notes = abandon(cpu, tracer);
	struct sim_interrupt *interrupt = &tracer->interrupt;

	watch_for_boot(cpu, vector);
	note_event_in_delivery(cpu, vector);
	interrupt->ip = cpu->get_instruction_pointer();
	interrupt->exit =
		is_forced(cpu, tracer, notes.repeats) ? SIM_EXIT_FORCED : (enum sim_exit)notes.exit;
	interrupt->vector = vector;
	interrupt->cpl = cpu->get_cpl();
}

void glue_interrupt_done(BX_CPU_C *cpu, unsigned, unsigned type)
{
	struct tracer *tracer = &tracers[cpu->bx_cpuid];
	struct sim_interrupt *interrupt = &tracer->interrupt;
	bool is_injected = cpu->icount == tracer->reported_icount;

	if (type >= BX_SOFTWARE_INTERRUPT && !is_injected)
		return;
	/* In Bochs an NMI that SVM injects blocks the host's own. KVM does that blocking itself. */
	if (type == BX_NMI && is_injected && cpu->in_svm_guest)
		cpu->unmask_event(BX_EVENT_NMI);
	/* Bochs leaves this behind after an NMI. */
	cpu->prev_rip = interrupt->handler_ip = cpu->get_instruction_pointer();
	tracer->cpl = cpu->get_cpl();
	interrupt->is_exception = type >= BX_HARDWARE_EXCEPTION;
	if (!interrupt->is_exception)
		interrupt->exit = SIM_EXIT_NONE;
	if (tracer->wanted & SIM_TRACE_INSNS)
		model->interrupt(sim, cpu->bx_cpuid, interrupt);
}

void trace_entered_guest(BX_CPU_C *cpu)
{
	struct tracer *tracer = &tracers[cpu->bx_cpuid];

	glue_notes = {};
	tracer->cpl = cpu->get_cpl();
	tracer->reported_icount = cpu->icount;
}

void trace_leaves_guest(BX_CPU_C *cpu, bool completes_instruction)
{
	struct tracer *tracer = &tracers[cpu->bx_cpuid];

	if (completes_instruction) {
		GLUE_IF(glue_traced, glue_retire(cpu));
		tracer->reported_icount = cpu->icount;
	}
	abandon(cpu, tracer);
}

void trace_back_in_host(BX_CPU_C *cpu)
{
	glue_notes = {};
	tracers[cpu->bx_cpuid].cpl = 0;
}

static uint16_t opcode_at(BX_CPU_C *cpu, uint64_t address)
{
	static const uint8_t prefixes[] = { 0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
					    0x66, 0x67, 0xf0, 0xf2, 0xf3 };
	uint8_t byte = 0;

	while (read_linear(cpu->bx_cpuid, address++, &byte, 1))
		if (!memchr(prefixes, byte, sizeof(prefixes)) &&
		    !(cpu->long64_mode() && byte >> 4 == 4))
			break;
	if (byte == 0x0f && read_linear(cpu->bx_cpuid, address, &byte, 1))
		return 0x0f00 | byte;
	return byte;
}

bool glue_skip_forced_prefix(BX_CPU_C *cpu)
{
	static const uint8_t prefix[] = { 0x0f, 0x0b, 'k', 'v', 'm' };
	struct tracer *tracer = &tracers[cpu->bx_cpuid];
	uint64_t address = cpu->get_laddr(BX_SEG_REG_CS, cpu->prev_rip);
	uint8_t bytes[sizeof(prefix)];

	if (role != role::sim || !read_linear(cpu->bx_cpuid, address, bytes, sizeof(bytes)) ||
	    memcmp(bytes, prefix, sizeof(prefix)) != 0)
		return false;
	cpu->prev_rip += sizeof(prefix);
	cpu->gen_reg[BX_64BIT_REG_RIP].rrx = cpu->prev_rip;
	/* Nothing comes between the prefix and its instruction. */
	cpu->inhibit_interrupts(BX_INHIBIT_INTERRUPTS_BY_MOVSS);
	cpu->inhibit_icount = cpu->icount;
	tracer->forced = { cpu->prev_rip, cpu->icount, opcode_at(cpu, address + sizeof(prefix)) };
	return true;
}

void glue_access(unsigned id, bx_address linear, bx_phy_address physical, unsigned rw)
{
	if (rw != BX_WRITE)
		report_access(id, SIM_ACCESS_LOAD, linear, physical);
	if (rw != BX_READ)
		report_access(id, SIM_ACCESS_STORE, linear, physical);
}

void glue_flush_line(unsigned id, bx_address linear, bx_phy_address physical)
{
	report_access(id, SIM_ACCESS_FLUSH_LINE, linear, physical);
}

void glue_flush_caches(unsigned id)
{
	report_access(id, SIM_ACCESS_FLUSH_CACHES, 0, 0);
}

/* The address is INVLPG's, or 0 for the whole TLB. Tags keep entries across a VM exit. */
void glue_flush_tlb(unsigned id, unsigned cause, bx_address operand)
{
	if (cause != BX_INSTR_CONTEXT_SWITCH)
		report_access(id, SIM_ACCESS_FLUSH_TLB, cause == BX_INSTR_INVLPG ? operand : 0, 0);
}
