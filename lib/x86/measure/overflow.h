/* SPDX-License-Identifier: GPL-2.0-only */
/* Making counters overflow, and waiting for what follows. Every wait is bounded. */
#ifndef LIB_X86_MEASURE_OVERFLOW_H
#define LIB_X86_MEASURE_OVERFLOW_H

#include "lib/x86/measure/measure.h"

/* Thousands, because a host's perf lengthens short periods. */
#define PERIOD UINT64_C(4096)
/* How late an interrupt, or under a hypervisor a status bit, may be: in passes of a loop. */
#define MAX_SKID_PASSES 65536

/* Works until a running counter with a negative value has wrapped. False if it never does. */
bool run_until_wrapped(const struct counter *c);
/*
 * These two take the counter past a wrap at most PERIOD events away with no VM exit, at which a
 * hypervisor may lose a report that is still on its way: overflow.before-exit has that rule. The
 * first ends at the PMI, and is false if the counter never wraps.
 */
bool run_until_pmi(const struct counter *c);
void run_past_wrap_quietly(void);
/* Each works until it happens, and returns false if it does not. */
bool wait_for_status(uint64_t bits);
bool wait_for_pmis(uint32_t count);
/* Works for as long as anything may be late, to show that nothing more comes. */
void wait_out_skid(void);

/* Waits for the interrupt if one can come, and else for the status bit if there is one. */
void wait_for_overflow(const struct counter *c, uint64_t select);
/*
 * Counts c->event from -PERIOD until the overflow shows, then stops. @flags join the selector.
 * False if the counter never wrapped.
 */
bool overflow_counter(const struct counter *c, uint64_t flags);

/* Counts instructions and exits about @passes after a wrap. True if the PMI was yet to come. */
bool exit_after_wrap(const struct counter *c, uint32_t passes);

struct exit_races {
	uint32_t run, lost;
};

/* Does that at a distance that grows until the PMI comes first. */
struct exit_races race_pmis_with_exits(const struct counter *c);

#endif
