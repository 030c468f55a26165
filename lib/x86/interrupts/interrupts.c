// SPDX-License-Identifier: GPL-2.0-only
#include "lib/x86/interrupts/interrupts.h"
#include "lib/check.h"
#include "lib/x86/cpu/percpu.h"
#include "lib/x86/interrupts/apic.h"
#include "lib/x86/interrupts/pmi.h"

#define GATE_RING0 0x8e
#define GATE_RING3 0xee
#define TRAP_GATE_RING3 0xef
#define DESCRIPTOR_TSS UINT64_C(0x89)

struct gate {
	uint16_t offset_low, selector;
	uint8_t stack, type;
	uint16_t offset_middle;
#ifdef __x86_64__
	uint64_t offset_high; /* 0: the image is below 4 GB */
#endif
};

struct table_pointer {
	uint16_t limit;
	const void *base;
} __attribute__((packed));

struct fixup {
	uintptr_t start, end;
};

extern const struct fixup fixups_start[], fixups_end[];
extern const uint64_t boot_gdt[TSS_SELECTOR / 8];
extern const char interrupt_stubs[], leave_ring3[];

static struct gate idt[256];

static void set_gate(uint8_t vector, uintptr_t code, uint8_t type)
{
	idt[vector] = (struct gate){ .offset_low = (uint16_t)code,
				     .selector = KERNEL_CS,
				     .type = type,
				     .offset_middle = (uint16_t)(code >> 16) };
}

void set_default_gate(uint8_t vector)
{
	set_gate(vector, (uintptr_t)interrupt_stubs + vector * INTERRUPT_STUB_SIZE, GATE_RING0);
}

void set_bare_handler(uint8_t vector, void (*code)(void))
{
	set_gate(vector, (uintptr_t)code, GATE_RING3);
}

void interrupts_reset(void)
{
	for (uint32_t vector = 0; vector < ARRAY_SIZE(idt); vector++)
		if (idt[vector].type == GATE_RING3)
			set_default_gate(vector);
}

void interrupts_init(void)
{
	for (uint32_t vector = 0; vector < ARRAY_SIZE(idt); vector++)
		set_default_gate(vector);
	set_gate(VECTOR_LEAVE_RING3, (uintptr_t)leave_ring3, TRAP_GATE_RING3);
}

void interrupts_init_cpu(void)
{
	struct descriptor_tables *tables = &this_cpu()->tables;
	const struct table_pointer gdt_pointer = { sizeof(tables->gdt) - 1, tables->gdt };
	const struct table_pointer idt_pointer = { sizeof(idt) - 1, idt };
	const uint64_t tss = (uintptr_t)&tables->tss;

	for (uint32_t i = 0; i < ARRAY_SIZE(boot_gdt); i++)
		tables->gdt[i] = boot_gdt[i];
	tables->gdt[TSS_SELECTOR / 8] = (sizeof(tables->tss) - 1) | FIELD(tss, 23, 0) << 16 |
					DESCRIPTOR_TSS << 40 | FIELD(tss, 31, 24) << 56;
	tables->tss.ss0_or_sp0_high = WORD_SIZE == 4 ? KERNEL_DS : 0;
	/* Ring 3's data segment serves both rings, so that a crossing reloads nothing. */
	asm volatile("lgdt %0; lidt %1; ltr %w2; mov %3, %%ds; mov %3, %%es"
		     :
		     : "m"(gdt_pointer), "m"(idt_pointer), "r"(TSS_SELECTOR), "r"(USER_DS)
		     : "memory");
}

static bool covers(const struct fixup *fixup, uintptr_t ip)
{
	return fixup && ip >= fixup->start && ip < fixup->end;
}

/* The table is long, and nearly all faults come from a few places. */
static const struct fixup *find_fixup(uintptr_t ip)
{
	static const struct fixup *recent[31];
	const struct fixup **place = &recent[ip % ARRAY_SIZE(recent)];
	const struct fixup *fixup = __atomic_load_n(place, __ATOMIC_RELAXED);

	if (covers(fixup, ip))
		return fixup;
	for (fixup = fixups_start; (uintptr_t)fixup < (uintptr_t)fixups_end; fixup++) {
		if (covers(fixup, ip)) {
			__atomic_store_n(place, fixup, __ATOMIC_RELAXED);
			return fixup;
		}
	}
	return NULL;
}

static bool resume_after_try(struct frame *frame, fault_t fault)
{
	const struct fixup *fixup = find_fixup(frame->ip);

	if (!fixup)
		return false;
	frame->ip = fixup->end;
	frame->di = fault;
	return true;
}

static void print_registers(const struct frame *frame)
{
	uintptr_t cr2;

	asm volatile("mov %%cr2, %0" : "=r"(cr2));
#define HEX(value) ((unsigned long)(value))
	info("ip %#lx cs %#lx flags %#lx cr2 %#lx frame %#lx", HEX(frame->ip), HEX(frame->cs),
	     HEX(frame->flags), HEX(cr2), HEX(frame));
	info("ax %#lx bx %#lx cx %#lx dx %#lx si %#lx di %#lx bp %#lx", HEX(frame->ax),
	     HEX(frame->bx), HEX(frame->cx), HEX(frame->dx), HEX(frame->si), HEX(frame->di),
	     HEX(frame->bp));
#ifdef __x86_64__
	const uintptr_t *r = frame->r8_to_r15;

	info("r8 %#lx r9 %#lx r10 %#lx r11 %#lx r12 %#lx r13 %#lx r14 %#lx r15 %#lx", r[0], r[1],
	     r[2], r[3], r[4], r[5], r[6], r[7]);
#endif
}

void handle_interrupt(struct frame *frame)
{
	const uint32_t vector = frame->vector;
	const fault_t fault = FAULT_OF(vector, frame->error_code & 0xffff);

	if (vector == VECTOR_NMI || vector == VECTOR_PMI) {
		pmi_handle(vector == VECTOR_NMI);
	} else if (vector >= FIRST_INTERRUPT_VECTOR) {
		/* Firmware may have left a device talking; that is no business of the PMU's. */
		if (vector != VECTOR_SPURIOUS)
			apic_end_interrupt();
	} else if (!resume_after_try(frame, fault)) {
		print_registers(frame);
		abort_run("unexpected %s (vector %u) at %#lx", fault_name(fault), vector,
			  (unsigned long)frame->ip);
	}
}
