/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether KVM or QEMU is at fault, from how the same check does on the built-in VMM. */
#ifndef RUNNER_RESULTS_BLAME_H
#define RUNNER_RESULTS_BLAME_H

#include "runner/results/result.h"

#define VMM_QEMU "qemu"
#define VMM_BUILTIN "builtin"

/* Sets at_fault in the first's failing checks, where the same entry on the other VMM tells. */
void assign_blame(struct entry_result *entry, const struct entry_result *other);
/* The same in both directions, if the runs are of one host. */
void assign_blame_between(struct result *a, struct result *b);
/* Clears at_fault where it names a VMM on which the check did not fail @again in the same way. */
void withdraw_unrepeated_blame(struct entry_result *entry, const struct entry_result *again);
/* Whether at_fault names more than KVM. */
bool blames_a_vmm(const struct check_result *check);
/* What at_fault means, or NULL if the check has none. */
const char *explain_blame(const struct check_result *check);

#endif
