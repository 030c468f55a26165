// SPDX-License-Identifier: GPL-2.0-only
/* The code of each operation. */
#include "lib/x86/cpu/asm.h"
#include "lib/x86/pmu_regs.h"
#include "runner/explore/emit.h"

#define CR4_PCE 0x100U
#define SETTLE_PASSES 24

#define RDMSR 0x0f, 0x32
#define RDPMC 0x0f, 0x33
#define LFENCE 0x0f, 0xae, 0xe8

static uint32_t take_results(struct emitter *e, uint32_t size)
{
	e->results_size += size;
	return e->results_size - size;
}

/* An instruction that may fault. With @gives_value, EDX:EAX is kept too. */
static struct insn *emit_access(struct emitter *e, enum effect effect, bool gives_value,
				const uint8_t *bytes, size_t length)
{
	const uint32_t result = take_results(e, gives_value ? sizeof(struct explore_access)
							    : offsetof(struct explore_access, low));

	emit_move(e, ESI, result);

	const struct insn *resume = EMIT(e, 0xb8 + EBX, LE32(0));

	/* A read does not wait for earlier instructions to retire. */
	if (gives_value)
		EMIT(e, LFENCE);

	struct insn *insn = emit_subject(e, bytes, length);

	emit_patch(e, resume, emit_position(e));
	insn->effect = effect;
	insn->result = result;
	insn->exits = EXITS_WITH_PMU;
	if (gives_value) {
		EMIT(e, 0x89, RESULT(EAX, result + offsetof(struct explore_access, low)));
		EMIT(e, 0x89, RESULT(EDX, result + offsetof(struct explore_access, high)));
	}
	return insn;
}

static bool is_memory_mapped(const struct emitter *e, struct reg reg)
{
	return reg.kind == REG_LVTPC && e->machine->apic;
}

static void emit_address(struct emitter *e, struct reg reg)
{
	if (is_memory_mapped(e, reg))
		emit_move(e, ECX, e->machine->apic + APIC_LVTPC);
	else
		emit_operand(e, ECX, reg_msr(e->machine, reg));
}

static struct insn *name_register(struct emitter *e, struct insn *insn, struct reg reg)
{
	insn->reg = reg;
	if (!reg_exists(e->machine, reg) || reg.kind > REG_STATUS_SET)
		insn->exits = EXITS_MAYBE;
	e->assembly->run.uses |= (reg.kind == REG_DEBUGCTL ? USES_DEBUGCTL : 0) |
				 (is_lbr(reg) ? USES_LBR : 0) | (is_pebs(reg) ? USES_PEBS : 0);
	return insn;
}

static struct insn *emit_read(struct emitter *e, struct reg reg)
{
	emit_address(e, reg);
	if (!is_memory_mapped(e, reg))
		return name_register(e, emit_access(e, EFFECT_READ, true, BYTES(RDMSR)), reg);
	emit_move(e, EDX, 0);
	return name_register(e, emit_access(e, EFFECT_READ, true, BYTES(0x8b, 0x01)), reg);
}

static void note_write(struct explore_run *run, struct reg reg, uint64_t value)
{
	const uint32_t slot = reg_slot(reg);

	if (slot < GLOBAL_FIXED_BASE)
		run->counters_low |= 1U << slot;
	else if (slot != NO_SLOT)
		run->counters_high |= 1U << (slot - GLOBAL_FIXED_BASE);
	for_each_bit(bit, reg.kind == REG_FIXED_CTRL ? (uint32_t)value : 0)
		run->counters_high |= 1U << bit / 4;
	if (reg.kind == REG_LBR_SELECT)
		run->uses |= USES_LBR_FILTER;
	if (reg.kind == REG_LBR_DEPTH || (reg.kind >= REG_LBR_FROM && reg.kind <= REG_LBR_INFO))
		run->uses |= USES_LBR_RECORDS;
}

static void emit_write(struct emitter *e, struct reg reg, uint64_t value)
{
	emit_address(e, reg);
	emit_operand(e, EAX, value);
	emit_operand(e, EDX, value >> 32);

	struct insn *insn = is_memory_mapped(e, reg)
				    ? emit_access(e, EFFECT_WRITE, false, BYTES(0x89, 0x01))
				    : emit_access(e, EFFECT_WRITE, false, BYTES(WRMSR));

	name_register(e, insn, reg)->value = value;
	note_write(&e->assembly->run, reg, value);
}

static void emit_rdpmc(struct emitter *e, struct reg reg)
{
	emit_operand(e, ECX, rdpmc_index(reg));

	struct insn *insn = emit_access(e, EFFECT_RDPMC, true, BYTES(RDPMC));

	insn->value = rdpmc_index(reg);
	insn->reg = reg;
}

/* As a driver does it: clears the status bits that it has read. */
static void emit_ack(struct emitter *e)
{
	const uint64_t bits = e->machine->status_clear.writable;
	const struct reg clear = { REG_STATUS_CLEAR, 0 };

	if (!bits)
		return;
	emit_read(e, (struct reg){ REG_STATUS, 0 });
	EMIT(e, 0x25, LE32(bits)); /* and eax; and edx */
	EMIT(e, 0x81, 0xe2, LE32(bits >> 32));
	emit_address(e, clear);
	name_register(e, emit_access(e, EFFECT_WRITE_BACK, false, BYTES(WRMSR)), clear)->value =
		bits;
}

static void emit_read_lbr(struct emitter *e, uint32_t records)
{
	const uint32_t depth = e->machine->lbr_depth;
	const bool is_ring = !numbers_lbr_by_age(e->machine);
	const uint32_t top = is_ring ? emit_read(e, (struct reg){ REG_LBR_TOS, 0 })->result : 0;

	for (uint32_t age = 0; age < MIN(records, depth); age++) {
		for (struct reg reg = { REG_LBR_FROM, age }; reg.kind <= REG_LBR_TO; reg.kind++) {
			const uint32_t first = reg_msr(e->machine, (struct reg){ reg.kind, 0 });

			if (!is_ring) {
				emit_read(e, reg);
				continue;
			}
			/* ECX = first + (top - age) % depth */
			EMIT(e, 0x8b, RESULT(ECX, top + offsetof(struct explore_access, low)));
			EMIT(e, 0x83, 0xe9, age);
			EMIT(e, 0x83, 0xe1, depth - 1);
			EMIT(e, 0x81, 0xc1, LE32(first));
			name_register(e, emit_access(e, EFFECT_READ_BRANCH, true, BYTES(RDMSR)),
				      reg);
		}
	}
}

static void emit_fault(struct emitter *e, enum fault_kind kind)
{
	const uint32_t zeros = MEMORY_AT(e->machine, zeros);
	struct insn *insn;

	if (kind == FAULT_DIVIDE)
		insn = emit_access(e, EFFECT_FAULT, false, BYTES(0xf7, ABSOLUTE(6, zeros)));
	else if (kind == FAULT_OPCODE)
		insn = emit_access(e, EFFECT_FAULT, false, BYTES(0x0f, 0x0b));
	else
		insn = emit_access(e, EFFECT_FAULT, false, BYTES(0xff, ABSOLUTE(5, zeros)));
	insn->value = FAULT_CODE(kind == FAULT_DIVIDE	? VECTOR_DE
				 : kind == FAULT_OPCODE ? VECTOR_UD
							: VECTOR_GP);
	insn->exits = kind == FAULT_OPCODE ? EXITS_MAYBE : EXITS_NEVER;
}

static void emit_pce(struct emitter *e, bool is_on)
{
	struct insn *insn;

	EMIT(e, 0x0f, 0x20, 0xe0)->exits = EXITS_MAYBE; /* mov eax, cr4; or; and; mov cr4, eax */
	EMIT(e, is_on ? 0x0d : 0x25, LE32(is_on ? CR4_PCE : ~CR4_PCE));
	insn = EMIT_SUBJECT(e, 0x0f, 0x22, 0xe0);
	insn->exits = EXITS_MAYBE;
	insn->effect = EFFECT_SET_PCE;
	e->assembly->run.uses |= USES_PCE;
	insn->value = is_on;
}

static void emit_interrupt_flag(struct emitter *e, bool is_on)
{
	struct insn *insn = EMIT(e, is_on ? 0xfb : 0xfa);

	insn->effect = EFFECT_SET_IF;
	insn->value = e->has_interrupts = is_on;
	/*
	 * On SVM, Xen asks for an interrupt window even for an NMI, and leaves the request there.
	 */
	if (is_on && has_feature(e->machine, HAS_XEN) && has_feature(e->machine, HAS_AMD_DESIGN))
		insn->exits = EXITS_MAYBE;
}

static void emit_halt(struct emitter *e)
{
	struct insn *insn = EMIT(e, 0xf4);

	insn->effect = EFFECT_HALT;
	insn->exits = EXITS_ALWAYS;
}

/* Calls the guest's own code with three arguments. */
static struct insn *emit_service(struct emitter *e, enum explore_service service,
				 const uint32_t *arguments, uint32_t results_size)
{
	const uint32_t result = take_results(e, results_size);
	struct insn *call;

	emit_store(e, MEMORY_AT(e->machine, service), service);
	emit_store(e, MEMORY_AT(e->machine, service_line), e->op);
	emit_store(e, MEMORY_AT(e->machine, service_results), result);
	for (uint32_t i = 0; i < EXPLORE_SERVICE_ARGUMENTS; i++)
		emit_store(e, MEMORY_AT(e->machine, service_arguments) + i * sizeof(uint32_t),
			   arguments[i]);
	emit_move(e, EAX, e->machine->service_entry);
	call = EMIT(e, 0xff, 0xd0);
	call->effect = EFFECT_SERVICE;
	call->result = result;
	call->value = service;
	/* One that halts leaves interrupts on. */
	emit_interrupt_flag(e, e->has_interrupts);
	return call;
}

static void emit_pebs_buffer(struct emitter *e, const uint32_t *numbers)
{
	const uint32_t arguments[] = { numbers[0] | numbers[3] << EXPLORE_CAPACITY_SHIFT,
				       numbers[1], numbers[2] };

	e->assembly->run.uses |= USES_PEBS;
	emit_service(e, SERVICE_PEBS_BUFFER, arguments, 0);
}

static void emit_elsewhere(struct emitter *e, const struct op *op)
{
	const uint64_t value = value_resolve(e->machine, op->reg, op->value);
	const uint32_t access[] = { reg_msr(e->machine, op->reg), value, value >> 32 };
	const uint32_t loop[] = { op->numbers[1], (op->prefixes & PREFIX_USER) != 0, 0 };
	const bool is_vmm = op->prefixes & PREFIX_VMM, is_l2 = op->prefixes & PREFIX_L2;
	const enum explore_service read = is_vmm  ? SERVICE_VMM_READ
					  : is_l2 ? SERVICE_L2_READ
						  : SERVICE_CPU1_READ;
	const enum explore_service write = is_vmm  ? SERVICE_VMM_WRITE
					   : is_l2 ? SERVICE_L2_WRITE
						   : SERVICE_CPU1_WRITE;

	e->assembly->run.uses |= is_l2 ? USES_NESTING : is_vmm ? 0 : USES_SECOND_CPU;
	if (op->kind == OP_RUN)
		emit_service(e, is_l2 ? SERVICE_L2_RUN : SERVICE_CPU1_RUN, loop, 0);
	else
		emit_service(e, op->kind == OP_READ ? read : write, access,
			     sizeof(struct explore_access))
			->reg = op->reg;
	if (op->kind == OP_WRITE)
		note_write(&e->assembly->run, op->reg, value);
}

static void emit_enter_ring3(struct emitter *e)
{
	const struct insn *entry;

	EMIT(e, 0x6a, USER_DS); /* the frame of an IRET */
	EMIT(e, 0x68, LE32(e->machine->memory + sizeof(struct explore_memory)));
	EMIT(e, 0x9c);
	EMIT(e, 0x6a, USER_CS);
	entry = EMIT(e, 0x68, LE32(0));
	emit_iret(e);
	emit_patch(e, entry, emit_position(e));
	e->cpl = 3;
}

static void emit_leave_ring3(struct emitter *e)
{
	const struct insn *resume = EMIT(e, 0xb8 + EBX, LE32(0));

	emit_move(e, ESI, e->op);

	struct insn *call = EMIT(e, 0xcd, EXPLORE_LEAVE_RING3_VECTOR);

	call->branch = SIM_BRANCH_FAR;
	call->traits = INSN_LEAVES_RING3;
	emit_patch(e, resume, emit_position(e));
	e->cpl = 0;
	if (e->has_interrupts)
		emit_interrupt_flag(e, true);
}

static void emit_op(struct emitter *e, const struct op *op)
{
	const bool names_msr = op->kind == OP_READ || op->kind == OP_WRITE;
	const struct reg reg = names_msr ? reg_identify(e->machine, op->reg) : op->reg;

	switch (op->kind) {
	case OP_WRITE:
		emit_write(e, reg, value_resolve(e->machine, reg, op->value));
		break;
	case OP_READ:
		emit_read(e, reg);
		break;
	case OP_RDPMC:
		emit_rdpmc(e, reg);
		break;
	case OP_ACK:
		emit_ack(e);
		break;
	case OP_RUN:
		emit_workload(e, op->numbers[0], op->numbers[1]);
		break;
	case OP_FAULT:
		emit_fault(e, op->numbers[0]);
		break;
	case OP_PCE:
		emit_pce(e, op->numbers[0]);
		break;
	case OP_INTERRUPTS:
		emit_interrupt_flag(e, op->numbers[0]);
		break;
	case OP_SETTLE:
		emit_workload(e, WORK_LOOP, SETTLE_PASSES + e->skid * 3 / 4);
		break;
	case OP_IDLE:
		emit_service(e, SERVICE_IDLE, op->numbers, 0);
		break;
	case OP_READ_LBR:
		emit_read_lbr(e, op->numbers[0]);
		break;
	case OP_PEBS_BUFFER:
		emit_pebs_buffer(e, op->numbers);
		break;
	case OP_PEBS_RECORDS:
		e->assembly->run.uses |= USES_PEBS;
		emit_service(e, SERVICE_PEBS_RECORDS, op->numbers, sizeof(struct explore_records));
		break;
	case OP_FILTER:
		e->assembly->run.uses |= USES_FILTER;
		emit_service(e, SERVICE_FILTER, op->numbers, 0);
		break;
	case OP_SAVE_RESTORE:
		emit_service(e, SERVICE_SAVE_RESTORE, op->numbers, 0);
		break;
	case OP_MIGRATE:
		emit_service(e, SERVICE_MIGRATE, op->numbers, 0);
		break;
	case OP_HALT:
		emit_halt(e);
		break;
	case OP_WITHOUT:
	case OP_KINDS:
		break;
	}
}

void emit_ops(struct emitter *e, bool of_handler)
{
	const struct program *program = e->assembly->program;

	for (uint32_t i = 0; i < program->length; i++) {
		const struct op *op = &program->ops[i];

		if (!(op->prefixes & PREFIX_ON_PMI) == of_handler)
			continue;
		e->op = i;
		if (op->prefixes & PREFIXES_ELSEWHERE) {
			emit_elsewhere(e, op);
			continue;
		}
		if (op->prefixes & PREFIX_USER)
			emit_enter_ring3(e);
		e->is_forced = op->prefixes & PREFIX_FORCED;
		emit_op(e, op);
		e->is_forced = false;
		if (op->prefixes & PREFIX_USER)
			emit_leave_ring3(e);
	}
}
