/* SPDX-License-Identifier: GPL-2.0-only */
/* The guest's RAM: one range, from physical address 0. */
#ifndef RUNNER_BACKENDS_MEMORY_H
#define RUNNER_BACKENDS_MEMORY_H

#include "runner/util.h"

#define MIB (UINT64_C(1) << 20)

struct guest_memory {
	uint8_t *bytes;
	uint64_t size;
};

/*
 * The only way to an address that a guest or an image gave. NULL unless the whole range is RAM.
 * The result may be misaligned, and a running vCPU may change it: copy it, then check the copy.
 */
static inline void *memory_at(const struct guest_memory *memory, uint64_t address, uint64_t size)
{
	return address <= memory->size && size <= memory->size - address ? memory->bytes + address
									 : NULL;
}

#endif
