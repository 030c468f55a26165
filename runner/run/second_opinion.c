// SPDX-License-Identifier: GPL-2.0-only
#include "runner/run/second_opinion.h"

#include "runner/results/blame.h"

/* A failure that comes and goes by chance passes for the VMM's at most once in 4 to this power. */
#define COMPARISONS 3

/* A hang would take the whole time limit again. */
static bool is_worth_asking(const struct check_result *check)
{
	return check_ran(check) && check->status >= STATUS_FAIL &&
	       !g_str_has_prefix(check->reason ?: "", "timed out");
}

static GPtrArray *checks_where(bool (*holds)(const struct check_result *), const struct job *job,
			       const struct entry_result *entry)
{
	GPtrArray *checks = g_ptr_array_new();

	for_each_in(struct check_info, info, job->checks)
		if (holds(find_check(entry, info->id)))
			g_ptr_array_add(checks, info);
	return checks;
}

static struct job part_on(const char *vmm, const struct job *job, GPtrArray *checks)
{
	return (struct job){ .entry = job->entry,
			     .backend = backend_named(vmm),
			     .checks = checks,
			     .is_part = true };
}

static struct entry_result *execute_aside(const struct run *run, struct job part)
{
	struct run aside = *run;

	aside.judge = NULL;
	aside.logs = NULL;
	aside.rerun = NULL;
	aside.has_failed = NULL;
	aside.rounds = 1;
	return execute(&aside, &part);
}

static void compare_vmms(const struct run *run, const struct job *job, GPtrArray *checks,
			 struct entry_result *entry)
{
	g_autoptr(OwnedEntry) other = execute_aside(run, part_on(VMM_BUILTIN, job, checks));

	for_each_in(struct check_info, info, checks)
		g_clear_pointer(&find_check(entry, info->id)->at_fault, g_free);
	assign_blame(entry, other);

	g_autoptr(GPtrArray) blamed = checks_where(blames_a_vmm, job, entry);

	if (!blamed->len)
		return;

	g_autoptr(OwnedEntry) again = execute_aside(run, part_on(VMM_QEMU, job, blamed));

	withdraw_unrepeated_blame(entry, again);
}

static bool fits_builtin_vmm(const struct job *job, const struct machine_options *machine)
{
	const struct job builtin = part_on(VMM_BUILTIN, job, job->checks);
	const struct boot boot = job_boot(&builtin, machine, NULL);
	g_autofree char *obstacle = builtin.backend->why_not(&boot);

	return !obstacle;
}

void get_second_opinion(const struct run *run, const struct job *job, struct entry_result *entry)
{
	const struct machine_options *machine = &run->testbed->machine;

	if (!uses_kvm(machine) || run->exploration || g_strcmp0(entry->vmm, VMM_QEMU) != 0)
		return;
	for (uint32_t round = 0; round < COMPARISONS; round++) {
		g_autoptr(GPtrArray) checks =
			checks_where(round ? blames_a_vmm : is_worth_asking, job, entry);

		if (!checks->len || !fits_builtin_vmm(job, machine))
			return;
		compare_vmms(run, job, checks, entry);
	}
}
