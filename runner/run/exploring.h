/* SPDX-License-Identifier: GPL-2.0-only */
/* Boots in which the explorer sends programs: those of an entry whose test_args have programs=. */
#ifndef RUNNER_RUN_EXPLORING_H
#define RUNNER_RUN_EXPLORING_H

#include "runner/run/execute.h"

bool is_exploring(const struct boot *boot);
/*
 * As testbed_boot(). If a program cost the guest its life, the entry gets a problem that names it.
 */
void boot_exploring(const struct run *run, const struct boot *boot, const struct watch *watch,
		    struct ending *ending, struct entry_result *entry);

#endif
