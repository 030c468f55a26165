// SPDX-License-Identifier: GPL-2.0-only
#include "runner/results/blame.h"

#include "runner/results/merge.h"

#define AT_FAULT_KVM "kvm"
#define AT_FAULT_BOTH "both"

static const char *const explanations[][2] = {
	{ AT_FAULT_KVM, "KVM: it fails with QEMU and with the built-in VMM alike" },
	{ VMM_QEMU, "QEMU, or a part of KVM that only QEMU uses: it passes with the built-in VMM" },
	{ VMM_BUILTIN,
	  "the built-in VMM, or a part of KVM that only it uses: it passes with QEMU" },
	{ AT_FAULT_BOTH, "KVM for some cases, and the VMM for those that pass with the other one" },
};

const char *explain_blame(const struct check_result *check)
{
	for (size_t i = 0; i < G_N_ELEMENTS(explanations); i++)
		if (!g_strcmp0(check->at_fault, explanations[i][0]))
			return explanations[i][1];
	return NULL;
}

bool blames_a_vmm(const struct check_result *check)
{
	return check && check->at_fault && strcmp(check->at_fault, AT_FAULT_KVM) != 0;
}

static bool is_flaky(const struct check_result *check)
{
	return check->failed_runs && check->failed_runs < check->runs;
}

static const char *culprit(const char *vmm, const struct check_result *check,
			   const struct check_result *twin)
{
	size_t shared = 0, own = 0;

	if (check->status == STATUS_ERROR || twin->status == STATUS_ERROR)
		return twin->status == check->status ? AT_FAULT_KVM
		       : twin->status == STATUS_PASS ? vmm
						     : NULL;
	/* Of a check that has both, it is the new failures that someone has to explain. */
	for_each_failure(failure, check) {
		if (!failure->known || check->status == STATUS_KNOWN)
			++*(has_failing_case(twin, failure->label) ? &shared : &own);
	}
	if (!own)
		return shared ? AT_FAULT_KVM : NULL;
	/* A case that did not fail there may not have run, or may have been lucky. */
	if (twin->cases < check->cases || is_flaky(check))
		return NULL;
	return shared ? AT_FAULT_BOTH : vmm;
}

static bool is_pair(const char *a, const char *b)
{
	return !g_strcmp0(a, VMM_QEMU) && !g_strcmp0(b, VMM_BUILTIN);
}

void assign_blame(struct entry_result *entry, const struct entry_result *other)
{
	if (!other || entry->interrupted || other->interrupted ||
	    !(is_pair(entry->vmm, other->vmm) || is_pair(other->vmm, entry->vmm)))
		return;
	for_each_check(check, entry) {
		const struct check_result *twin = find_check(other, check->id);

		if (check->status >= STATUS_KNOWN && check_ran(check) && check_ran(twin) &&
		    !check->at_fault)
			check->at_fault = g_strdup(culprit(entry->vmm, check, twin));
	}
}

static bool repeats(const struct check_result *check, const struct check_result *again)
{
	if (!check_ran(again) || (check->status == STATUS_ERROR && again->status != STATUS_ERROR))
		return false;
	for_each_failure(failure, check)
		if (!failure->known && !has_failing_case(again, failure->label))
			return false;
	return true;
}

void withdraw_unrepeated_blame(struct entry_result *entry, const struct entry_result *again)
{
	for_each_check(check, entry)
		if (blames_a_vmm(check) && !repeats(check, find_check(again, check->id)))
			g_clear_pointer(&check->at_fault, g_free);
}

void assign_blame_between(struct result *a, struct result *b)
{
	if (!have_one_host(a->environment, b->environment))
		return;
	for_each_entry(entry, a)
		assign_blame(entry, find_entry(b, entry->name));
	for_each_entry(entry, b)
		assign_blame(entry, find_entry(a, entry->name));
}
