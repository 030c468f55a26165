// SPDX-License-Identifier: GPL-2.0-only
/* An instruction that the hypervisor executes for the guest must count as if the CPU had. */
#include "lib/x86/measure/window.h"
#include "x86/area.h"

#define BURST 32

static void expect_emulated(const struct workload *work, enum event event, const char *suffix)
{
	for_each_counter_of(c, event)
		expect_exiting(label("%s/%s%s", c->name, work->name, suffix), c, event,
			       SELECT_RINGS, RUN(*work, EXIT_PASSES), exit_overcount(event));
}

CHECK("emulated.instructions", SPEC, NEEDS_PMU,
      "CPUID, RDMSR and an instruction under forced emulation each count as one instruction")
{
	const struct run read =
		RUN(rdmsr_loop, EXIT_PASSES, WITH_ARGUMENT(pmu()->counters[0].main.select_msr));
	const struct range overcount = exit_overcount_of(EVENT_INSTRUCTIONS, read, 1);

	expect_emulated(&cpuid_loop, EVENT_INSTRUCTIONS, "");
	for_each_counter_of(c, EVENT_INSTRUCTIONS)
		expect_exiting(label("%s/rdmsr", c->name), c, EVENT_INSTRUCTIONS, SELECT_RINGS,
			       read, overcount);
	if (can_force_emulation("forced")) {
		expect_emulated(&forced_nop, EVENT_INSTRUCTIONS, "");
		expect_emulated(&forced_jump, EVENT_INSTRUCTIONS, "");
	}
}

WORKLOAD(forced_jcc, "jcc", 2, 1, "cmp %eax, %eax;" FORCED "je 1f; 1:");

CHECK("emulated.branches", SPEC, NEEDS_FORCED_EMULATION, "An emulated jump counts as one branch")
{
	expect_emulated(&forced_jump, EVENT_BRANCHES, "");
	expect_emulated(&forced_jcc, EVENT_BRANCHES, "");
}

WORKLOAD(forced_leave, "leave", 3, 0, "push " BP "; mov " SP ", " BP ";" FORCED "leave");
WORKLOAD(forced_enter, "enter", 2, 0, FORCED "enter $16, $0; leave");

CHECK("emulated.leave-not-branch", SPEC, NEEDS_FORCED_EMULATION,
      "An emulated LEAVE or ENTER is not a branch")
{
	expect_emulated(&forced_leave, EVENT_BRANCHES, "");
	expect_emulated(&forced_enter, EVENT_BRANCHES, "");
}

/* How an instruction is classed does not depend on the counter, so one of each kind will do. */
static void expect_classed(const struct workload *work)
{
	for_each_exact_event(event) {
		const struct counter *general = another_counter(event, NULL);

		for_each_counter_if(c, can_count(c, event) && (c == general || c->is_fixed))
			expect_exiting(label("%s/%s/%s", c->name, event_name(event), work->name), c,
				       event, SELECT_RINGS, RUN(*work, EXIT_PASSES),
				       exit_overcount(event));
	}
}

#define FAR_POINTER(target) \
	".pushsection .data; 9: .long " target "; .word " STRING(KERNEL_CS) "; .popsection;"
#ifdef __x86_64__
#define FAR_RETURN "lretq"
#define JUMP_IF_CX_ZERO "jrcxz"
#else
#define FAR_RETURN "lret"
#define JUMP_IF_CX_ZERO "jecxz"
#endif

WORKLOAD(jcc_not_taken, "jcc-not-taken", 2, 1, "cmp %eax, %eax;" FORCED "jne 1f; 1:");
WORKLOAD(jcc_near, "jcc-near", 2, 1, "cmp %eax, %eax;" FORCED "{disp32} je 1f; 1:");
WORKLOAD(jump_near, "jmp-near", 1, 1, FORCED "{disp32} jmp 1f; 1:");
WORKLOAD(jump_indirect, "jmp-indirect", 2, 1, "mov $1f, %eax;" FORCED "jmp *" AX "; 1:");
WORKLOAD(call_direct, "call", 3, 3, FORCED "call 1f; jmp 2f; 1: ret; 2:");
WORKLOAD(call_indirect, "call-indirect", 4, 3,
	 "mov $1f, %eax;" FORCED "call *" AX "; jmp 2f; 1: ret; 2:");
WORKLOAD(return_near, "ret", 3, 3, "call 1f; jmp 2f; 1:" FORCED "ret; 2:");
WORKLOAD(return_popping, "ret-imm", 3, 3, "call 1f; jmp 2f; 1:" FORCED "ret $0; 2:");
WORKLOAD(loop_taken, "loop", 2, 1, "mov $2, %ecx;" FORCED "loop 1f; 1:");
WORKLOAD(loop_if_equal, "loope", 2, 1, "mov $1, %ecx;" FORCED "loope 1f; 1:");
WORKLOAD(jump_cx_zero, "jcxz", 2, 1, "xor %ecx, %ecx;" FORCED JUMP_IF_CX_ZERO " 1f; 1:");
WORKLOAD(jump_far, "jmp-far", 1, 1, FAR_POINTER("1f") FORCED "ljmp *9b; 1:");
WORKLOAD(call_far, "call-far", 3, 1,
	 "mov " SP ", " BX ";" FAR_POINTER("1f") FORCED "lcall *9b; 1: mov " BX ", " SP);
WORKLOAD(return_far, "ret-far", 3, 1,
	 "push $" STRING(KERNEL_CS) "; push $1f;" FORCED FAR_RETURN "; 1:");
#ifdef __x86_64__
ASM_ROUTINE(return_from_syscall, "jmp *%rcx");
WORKLOAD(system_call, "syscall", 2, 2, FORCED "syscall");
#endif

CHECK("emulated.branch-classes", SPEC, NEEDS_FORCED_EMULATION,
      "Every class of emulated branch counts as one branch and one instruction")
{
	static const struct workload *const classes[] = {
		&jcc_not_taken, &jcc_near,    &jump_near,      &jump_indirect, &call_direct,
		&call_indirect, &return_near, &return_popping, &loop_taken,    &loop_if_equal,
		&jump_cx_zero,	&jump_far,    &call_far,       &return_far,
	};

	for_each_element(work, classes)
		expect_classed(*work);
#ifdef __x86_64__
	wrmsr_for_check(MSR_EFER, rdmsr(MSR_EFER) | EFER_SYSCALL);
	wrmsr_for_check(MSR_STAR, (uint64_t)KERNEL_CS << 32);
	wrmsr_for_check(MSR_LSTAR, (uintptr_t)return_from_syscall);
	expect_classed(&system_call);
#endif
}

WORKLOAD(forced_load, "load", 1, 0, FORCED "mov (" DI "), %eax");
WORKLOAD(forced_store, "store", 1, 0, FORCED "mov %eax, (" DI ")");
WORKLOAD(forced_add, "add", 1, 0, FORCED "add %esi, %eax");
WORKLOAD(forced_increment, "inc", 1, 0, FORCED "incl (" DI ")");
WORKLOAD(forced_push, "push", 2, 0, FORCED "push (" DI "); pop " AX);
WORKLOAD(forced_pop, "pop", 2, 0, "push " AX ";" FORCED "pop " AX);
WORKLOAD(forced_cmov, "cmov", 1, 0, FORCED "cmove %esi, %eax");
WORKLOAD(forced_setcc, "setcc", 1, 0, FORCED "sete %al");
WORKLOAD(forced_pushf, "pushf", 2, 0, FORCED "pushf; pop " AX);
WORKLOAD(forced_rdtsc, "rdtsc", 1, 0, FORCED "rdtsc");
WORKLOAD(forced_cpuid, "cpuid", 2, 0, "xor %eax, %eax;" FORCED "cpuid");

CHECK("emulated.non-branches", SPEC, NEEDS_FORCED_EMULATION,
      "Emulated data, stack and system instructions count as one instruction and no branch")
{
	static const struct workload *const others[] = {
		&forced_nop,	   &forced_load,  &forced_store, &forced_add,
		&forced_increment, &forced_push,  &forced_pop,	 &forced_cmov,
		&forced_setcc,	   &forced_pushf, &forced_rdtsc, &forced_cpuid,
	};

	for_each_element(work, others)
		expect_classed(*work);
}

WORKLOAD(cpuid_burst, "cpuid", BURST, 0, REPEAT(BURST, "cpuid"));
WORKLOAD(jump_burst, "jmp", BURST, BURST, REPEAT(BURST, FORCED "jmp 1f; 1:"));

static uint64_t window_cost(const struct counter *c, uint64_t select)
{
	untraced_scope();

	return count_least(c, select, RUN(empty_loop, 1), 2);
}

/* The PMIs or else the status that show when the counter wraps about half-way through the burst. */
static uint64_t overflow_in_burst(const struct counter *c, uint64_t select,
				  const struct workload *burst, uint32_t offset)
{
	const uint64_t overhead = window_cost(c, select);
	uint64_t shown;

	pmi_arm(PMI_AS_VECTOR, NULL);
	count_from(c, select, -(overhead + BURST / 2 + offset), RUN(*burst, 1));
	wait_for_overflow(c, select);
	shown = select & SELECT_INT ? pmi_count() : pmu_overflowed_counters();
	pmu_clear_status();
	return shown;
}

static void expect_burst_overflows(const struct counter *c, enum event event, uint64_t flags)
{
	const struct workload *burst = event == EVENT_BRANCHES ? &jump_burst : &cpuid_burst;
	/*
	 * Where each exit adds an event of the CPU's own, every other wrap falls on that one, one
	 * event after a reload. Host perf cannot see so short a period.
	 */
	const uint32_t offsets = 1 + exit_overcount(event).max;
	/* An interrupt of the host's is one more exit, and may shift any wrap onto that one. */
	const uint32_t tries = offsets > 1 ? 5 * offsets : 2;
	const uint64_t wanted = flags ? 1 : c->global_bit;
	const char *name = label("%s/%s/%s", c->name, event_name(event), flags ? "pmi" : "status");
	uint64_t shown = 0;

	for (uint32_t try = 0; try < tries && shown != wanted; try++)
		shown = overflow_in_burst(c, select_of(event) | flags, burst, try % offsets);
	if (flags)
		expect_count(name, (int64_t)shown, EXACTLY(1), "PMIs taken");
	else
		expect_bits(name, shown, wanted, "the overflow bits of GLOBAL_STATUS");
}

CHECK("emulated.overflow", SPEC, NEEDS_APIC,
      "An emulated instruction or branch can overflow a counter")
{
	for_each_exact_event(event) {
		if (event == EVENT_BRANCHES && !can_force_emulation("branches"))
			continue;
		for_each_counter_of(c, event) {
			if (pmu()->status_msr)
				expect_burst_overflows(c, event, 0);
			expect_burst_overflows(c, event, SELECT_INT);
		}
	}
}

CHECK("emulated.enables", SPEC, NEEDS_PMU,
      "A counter that is disabled does not count emulated instructions")
{
	const struct workload *work = can_force_emulation("forced") ? &forced_jump : &cpuid_loop;
	const struct run run = RUN(*work, EXIT_PASSES);

	for_each_exact_event(event) {
		for_each_counter_of(c, event) {
			const uint64_t select = select_of(event);

			expect_count(label("%s/%s/local", c->name, event_name(event)),
				     count_least(c, select & ~SELECT_ENABLE, run, 1), EXACTLY(0));
			if (!pmu()->global_control.msr)
				continue;
			pmu_set_enables(pmu()->counter_bits & ~c->global_bit);
			expect_count(label("%s/%s/global", c->name, event_name(event)),
				     count_least(c, select, run, 1), EXACTLY(0));
			pmu_reset_enables();
		}
	}
}

/* Enough that all and none stay apart, when a window's own branches may go either way. */
#define SPARSE_PASSES (2 * WINDOW_BRANCHES + 2)
#define SPARSE(code) REPEAT(32, "imul %eax, %eax") FORCED code REPEAT(32, "imul %eax, %eax")
WORKLOAD(sparse_forced_jump, "sparse", 65, 1, SPARSE("jmp 1f; 1:"));
WORKLOAD(sparse_forced_nop, "sparse-nop", 65, 0, SPARSE("nop;"));

/* Against an emulated NOP, so that whatever the exit itself adds cancels out. */
static void expect_filtered_jump(const char *name, const struct counter *c, uint64_t filter,
				 bool counts)
{
	expect_cycles_difference(
		name, c, select_of(EVENT_BRANCHES) | filter, RUN(sparse_forced_nop, SPARSE_PASSES),
		RUN(sparse_forced_jump, SPARSE_PASSES), EXACTLY(counts ? SPARSE_PASSES : 0));
}

CHECK("emulated.cmask", SPEC, NEEDS_FORCED_EMULATION,
      "CMASK, INV and edge detection let an emulated branch count when they would a native one")
{
	static const struct {
		const char *name;
		uint64_t filter;
		bool counts;
	} filters[] = {
		{ "cmask-1", SELECT_CMASK(1), true },
		{ "edge-1", SELECT_CMASK(1) | SELECT_EDGE, true },
		{ "inverted-edge-1", SELECT_CMASK(1) | SELECT_EDGE | SELECT_INVERT, true },
		{ "edge-3", SELECT_CMASK(3) | SELECT_EDGE, false },
		{ "inverted-edge-3", SELECT_CMASK(3) | SELECT_EDGE | SELECT_INVERT, false },
	};
	const struct counter *first = another_counter(EVENT_BRANCHES, NULL);

	for_each_general_counter_of(c, EVENT_BRANCHES)
		expect_filtered_jump(c->name, c, SELECT_CMASK(3), false);
	for_each_element(row, filters)
		if (first)
			expect_filtered_jump(label("%s/%s", first->name, row->name), first,
					     row->filter, row->counts);
}

/* Each of the three runs two instructions and then faults; the handler resumes at BX. */
ASM_ROUTINE(skip_fault, "add $" STRING(WORD_SIZE) ", " SP "; mov " BX ", (" SP ");" IRET);
WORKLOAD(native_fault, "native", 5, 1, "mov $1f, %ebx; mov $0xfff8, %ecx; mov %ecx, %es; 1:");
WORKLOAD(rdpmc_fault, "rdpmc", 5, 1, "mov $1f, %ebx; mov $0xfff8, %ecx; rdpmc; 1:");
WORKLOAD(forced_fault, "forced", 5, 1,
	 "mov $1f, %ebx; mov $0xfff8, %ecx;" FORCED "mov %ecx, %es; 1:");

static void expect_uncounted(const struct workload *faulting)
{
	const struct run native = RUN(native_fault, EXIT_PASSES),
			 emulated = RUN(*faulting, EXIT_PASSES);
	const struct counter *branches = another_counter(EVENT_BRANCHES, NULL);
	int64_t allowed = exit_overcount(EVENT_INSTRUCTIONS).max * EXIT_PASSES;

	/* If an injected fault costs this CPU more than its own, branches show it too. */
	if (branches) {
		const int64_t extra = count_difference(branches, select_of(EVENT_BRANCHES), native,
						       emulated, BETWEEN(INT64_MIN, allowed));

		if (extra > allowed)
			allowed = least(extra, allowed + (int64_t)CROSSING_SLACK * EXIT_PASSES);
	}
	for_each_counter_of(c, EVENT_INSTRUCTIONS)
		expect_difference(label("%s/%s", c->name, faulting->name), c,
				  select_of(EVENT_INSTRUCTIONS), native, emulated,
				  BETWEEN(INT64_MIN, allowed));
}

CHECK("emulated.faulting", PRACTICE, NEEDS_PMU,
      "An emulated instruction that faults counts no more than one that faults natively")
{
	set_bare_handler(VECTOR_GP, skip_fault);
	expect_uncounted(&rdpmc_fault);
	if (can_force_emulation("forced"))
		expect_uncounted(&forced_fault);
}
