/* SPDX-License-Identifier: GPL-2.0-only */
/* Last-branch records, in the same words for Intel's two kinds and for AMD's. */
#ifndef LIB_X86_PMU_LBR_H
#define LIB_X86_PMU_LBR_H

#include <stdbool.h>

#include "lib/x86/lbr_regs.h"

/* An interrupt adds records, and a host that preempts the vCPU may empty a stopped LBR. */
#define LBR_TRIES 8

struct lbr_caps {
	uint32_t depth; /* 0 where no LBR is advertised */
	uint32_t depth_bitmap; /* architectural only: bit k allows a depth of 8 * (k + 1) */
	uint32_t control_msr, select_msr, top_msr;
	uint32_t from_msr, to_msr, info_msr, stride;
	/* In the control register: the LBR's own bit, and others that must stay as they were. */
	uint64_t enable, other_controls;
	/* Bits that are no part of an address. */
	uint64_t from_flags, to_flags;
	/* The LBR_SKIP_* and LBR_SELECT_CALL_STACK bits that work, whichever register has them. */
	uint64_t filters;
	bool is_architectural, has_types, has_wrong_path_records, holds_written_records;
	bool can_freeze;
};

struct lbr_record {
	uint64_t from, to, info;
};

/* Newest first. Records of branches that never retired are counted, and left out. */
struct lbr_stack {
	struct lbr_record records[LBR_MAX_DEPTH];
	uint32_t count; /* up to the first empty one */
	uint32_t wrong_path;
};

/* The two writes that start and stop recording. */
struct lbr_switch {
	uint32_t msr, on, off;
};

const struct lbr_caps *lbr(void);
/* Advertised, and its first register exists. */
bool lbr_is_usable(void);
/* Stopped and empty, with these LBR_SKIP_* bits in force. */
struct lbr_switch lbr_prepare(uint64_t filter);
void lbr_read(struct lbr_stack *stack);
/* Stopped and empty, with no filter and no freeze. */
void lbr_reset(void);
/* Architectural only. */
void lbr_set_depth(uint32_t depth);
/* An address that no code of this image has can only be the host's. */
bool is_guest_code(uint64_t address);

#endif
