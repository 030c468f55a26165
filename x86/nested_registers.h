/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Every MSR of the PMU, with values that are safe to write, for checks that treat them all alike.
 */
#ifndef X86_NESTED_REGISTERS_H
#define X86_NESTED_REGISTERS_H

#include "lib/x86/pmu/pmu.h"

#define REGISTER_VALUES 3

enum register_kind {
	REGISTER_HOLDS, /* what was written */
	REGISTER_ACTS, /* a write does not last, so a read means nothing */
	REGISTER_REFUSES, /* a write of values[1], on Intel: read-only, reserved or absent */
};

struct pmu_register {
	char name[32];
	uint32_t msr;
	enum register_kind kind;
	uint64_t values[REGISTER_VALUES];
};

struct pmu_registers {
	const struct pmu_register *first, *end;
};

#define for_each_register(reg, registers) \
	for (const struct pmu_register *reg = (registers).first; reg < (registers).end; reg++)

/* None of the values starts a counter. */
struct pmu_registers list_pmu_registers(void);

#endif
