// SPDX-License-Identifier: GPL-2.0-only
/* A VMM is blamed only for a failure that repeats on it. */
#include "runner/results/blame.h"

/* Each letter of @cases is a case that fails. */
static struct entry_result *entry_on(const char *vmm, const char *cases)
{
	struct entry_result *entry = entry_result_new("e");
	struct check_result *check = check_result_new("a.b");

	entry->vmm = g_strdup(vmm);
	for (const char *letter = cases; *letter; letter++)
		check_add_failure(check, (char[]){ *letter, 0 }, "1", "2");
	check->status = *cases ? STATUS_FAIL : STATUS_PASS;
	entry_add_check(entry, check);
	return entry;
}

static void test_blame_needs_the_same_cases_again(void)
{
	static const struct {
		const char *first, *builtin, *again, *at_fault;
	} rows[] = {
		{ "x", "", "x", "qemu" },    { "x", "", "", NULL },    { "x", "", "y", NULL },
		{ "xy", "x", "xy", "both" }, { "xy", "x", "x", NULL }, { "x", "x", "", "kvm" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
		g_autoptr(OwnedEntry) first = entry_on(VMM_QEMU, rows[i].first);
		g_autoptr(OwnedEntry) builtin = entry_on(VMM_BUILTIN, rows[i].builtin);
		g_autoptr(OwnedEntry) again = entry_on(VMM_QEMU, rows[i].again);

		assign_blame(first, builtin);
		withdraw_unrepeated_blame(first, again);
		g_assert_cmpstr(find_check(first, "a.b")->at_fault, ==, rows[i].at_fault);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/blame/needs-the-same-cases-again", test_blame_needs_the_same_cases_again);
	return g_test_run();
}
