/* SPDX-License-Identifier: GPL-2.0-only */
/* Puts an image into memory, as a Multiboot or a PVH boot loader does. */
#ifndef RUNNER_BACKENDS_LOADER_H
#define RUNNER_BACKENDS_LOADER_H

#include "runner/backends/memory.h"

/* Both protocols start in flat 32-bit protected mode, with these registers. */
struct entry_point {
	uint32_t eip, eax, ebx;
	uint64_t image_end;
};

/* The image may be anything. */
bool load_image(const struct guest_memory *memory, GBytes *image, const char *cmdline,
		struct entry_point *entry, GError **error);

#endif
