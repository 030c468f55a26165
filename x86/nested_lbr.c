// SPDX-License-Identifier: GPL-2.0-only
/* The LBR at VM entries and exits, where VMX switches DEBUGCTL. */
#include "lib/x86/measure/lbr_paths.h"
#include "lib/x86/nested/levels.h"
#include "x86/nested_debugctl.h"

/* The LBR is stopped for a whole change of level, which is long enough to be preempted often. */
#define TRIES (8 * LBR_TRIES)
#define CHAIN_LENGTH 4

struct tracing {
	struct path path;
	struct lbr_stack stack;
};

static void trace(void *argument)
{
	const struct tracing *tracing = argument;

	trace_path(tracing->path, lbr_prepare(0));
}

static void read_stack(void *argument)
{
	lbr_read(&((struct tracing *)argument)->stack);
}

static int64_t matching_records(const struct tracing *tracing)
{
	const uint32_t count = tracing->path.count;
	uint32_t age = 0;

	while (age < count && age < tracing->stack.count &&
	       tracing->stack.records[age].to == tracing->path.branches[count - 1 - age].to)
		age++;
	return age;
}

static void call_in(enum levels level, void (*function)(void *), void *argument)
{
	if (level == L2_ONLY)
		l2_call(function, argument);
	else
		function(argument);
}

CHECK("nested.lbr-records", PRACTICE, NEEDS_NESTING | NEEDS_LBR,
      "Either level can record branches, and the records are there for the other to read")
{
	static struct tracing tracing;

	l2_open_in_scope();

	tracing.path = chain_path(CHAIN_LENGTH);
	for (enum levels writer = L1_ONLY; writer <= L2_ONLY; writer++) {
		for (enum levels reader = L1_ONLY; reader <= L2_ONLY; reader++) {
			uint32_t tries = TRIES;

			do {
				call_in(writer, trace, &tracing);
				call_in(reader, read_stack, &tracing);
			} while (matching_records(&tracing) != CHAIN_LENGTH && --tries);
			expect_count(label("l%u-records/l%u-reads", writer, reader),
				     matching_records(&tracing), EXACTLY(CHAIN_LENGTH),
				     "records that match");
		}
	}
	lbr_reset();
}

/* Each value of DEBUGCTL is its LBR bit or nothing. */
struct debugctl_case {
	bool loads, saves, in_l1, in_field, migrates;
	enum l2_write write;
	uint64_t found_by_l2;
};

/* The last branch before the exit. */
extern const char last_jump[];
ASM_ROUTINE(jump_and_exit, "nop; last_jump: jmp 1f; ud2; 1: vmcall; ret");

static void serve_debugctl(void *argument)
{
	struct debugctl_case *test = argument;

	for (;;) {
		test->found_by_l2 = rdmsr(MSR_DEBUGCTL);
		if (test->write != L2_LEAVES_IT)
			wrmsr(MSR_DEBUGCTL, test->write == L2_SETS_IT);
		if (test->migrates)
			vmm_migrate();
		jump_and_exit();
	}
}

static void expect_debugctl(struct debugctl_case *test)
{
	const bool at_entry = test->loads ? test->in_field : test->in_l1;
	const bool at_exit = after_write(at_entry, test->write);
	const char *name = label("load%u-save%u/was%u-field%u/%s", test->loads, test->saves,
				 test->in_l1, test->in_field, write_name(test->write));
	static struct lbr_stack stack;
	uint32_t tries = TRIES;
	uint64_t after_exit;
	bool is_recorded;

	do {
		lbr_prepare(0);
		l2_write(L2_GUEST_DEBUGCTL, test->in_field);
		wrmsr(MSR_DEBUGCTL, test->in_l1);
		l2_exited_as(l2_run(), L2_HYPERCALL);
		after_exit = rdmsr(MSR_DEBUGCTL);
		lbr_read(&stack);
		is_recorded = stack.count && stack.records[0].from == (uintptr_t)last_jump;
	} while (at_exit && !is_recorded && --tries);
	expect_bits(label("%s/in-l2", name), test->found_by_l2, at_entry, "DEBUGCTL in L2");
	expect_bits(label("%s/in-l1", name), after_exit, 0, "DEBUGCTL after the exit");
	expect_bits(label("%s/saved", name), l2_read(L2_GUEST_DEBUGCTL),
		    test->saves ? at_exit : test->in_field, "the VMCS's guest DEBUGCTL");
	expect_recorded(label("%s/newest", name), is_recorded, at_exit);
}

static bool debugctl_enables_lbr(void)
{
	return precondition("all", lbr()->control_msr == MSR_DEBUGCTL,
			    "needs an LBR that DEBUGCTL enables");
}

CHECK("nested.debugctl", SPEC, NEEDS_NESTING | NEEDS_INTEL | NEEDS_LBR,
      "VMX loads and saves DEBUGCTL as its controls say and clears it at each exit, and the LBR follows")
{
	struct debugctl_case test = { 0 };

	l2_open_in_scope();

	if (!debugctl_enables_lbr())
		return;
	for (uint32_t controls = 0; controls < 4; controls++) {
		test.loads = controls & 1;
		test.saves = controls & 2;
		l2_set_controls((test.loads ? L2_LOAD_DEBUGCTL : 0) |
				(test.saves ? L2_SAVE_DEBUGCTL : 0));
		l2_start(serve_debugctl, &test);
		for (test.write = L2_LEAVES_IT; test.write <= L2_SETS_IT; test.write++) {
			/* The first entry has the most to load. */
			for (uint32_t values = 1; values <= 4; values++) {
				test.in_field = values & 1;
				test.in_l1 = values & 2;
				expect_debugctl(&test);
			}
		}
	}
	lbr_reset();
}

CHECK("state.nested-debugctl", KVM_API, NEEDS_REQUESTS | NEEDS_NESTING | NEEDS_INTEL | NEEDS_LBR,
      "In a new VM, L2 goes on with the DEBUGCTL that it wrote, and not the one that its entry loaded")
{
	struct debugctl_case test = { .loads = true, .migrates = true };

	l2_open_in_scope();

	if (!debugctl_enables_lbr() || !debugctl_is_saved())
		return;
	/* If it were saved too, KVM would copy L2's write to the field at once. */
	l2_set_controls(L2_LOAD_DEBUGCTL);
	l2_start(serve_debugctl, &test);
	for (test.write = L2_CLEARS_IT; test.write <= L2_SETS_IT; test.write++) {
		test.in_field = test.write == L2_CLEARS_IT;
		expect_debugctl(&test);
	}
	lbr_reset();
}
