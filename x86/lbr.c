// SPDX-License-Identifier: GPL-2.0-only
/* The last-branch records are exactly the branches this guest took, in one of several tries. */
#include "lib/x86/measure/lbr_paths.h"
#include "lib/x86/interrupts/halt.h"
#include "lib/x86/io/serial.h"
#include "lib/x86/measure/spin.h"
#include "x86/area.h"

#define NOT_CALLS_OR_RETURNS \
	(LBR_SKIP_KINDS & ~(LBR_SKIP_CALL | LBR_SKIP_CALL_INDIRECT | LBR_SKIP_RETURN))
/* A hypervisor that tidies up when the vCPU is scheduled in has had its chance after these. */
#define TIME_SLICES 3

static const struct {
	const char *name;
	enum arch_lbr_type type;
} kinds[] = {
	/* By the numbers of their LBR_SKIP_* bits. */
	[2] = { "conditional", ARCH_LBR_TYPE_CONDITIONAL },
	{ "call", ARCH_LBR_TYPE_CALL },
	{ "indirect-call", ARCH_LBR_TYPE_CALL_INDIRECT },
	{ "return", ARCH_LBR_TYPE_RETURN },
	{ "indirect-jump", ARCH_LBR_TYPE_JUMP_INDIRECT },
	{ "jump", ARCH_LBR_TYPE_JUMP },
	{ "far", ARCH_LBR_TYPE_OTHER },
};

static struct lbr_stack stack;

/* Both are NULL when nothing differs. */
struct difference {
	const char *expected, *observed;
};

static const char *describe(uint32_t age, uint64_t from, uint64_t to)
{
	return from ? label("%#" L64 "x to %#" L64 "x in record %u", from, to, age)
		    : label("%u records", age);
}

static struct difference compare_with_stack(struct path path, uint64_t filter)
{
	uint32_t age = 0;

	for (uint32_t i = path.count; i-- && age + stack.wrong_path < lbr()->depth;) {
		const struct known_branch *branch = &path.branches[i];
		const struct lbr_record *record = &stack.records[age];

		if (filter & BIT(branch->kind))
			continue;
		if (record->from != branch->from || record->to != branch->to)
			return (struct difference){ describe(age, branch->from, branch->to),
						    describe(age, record->from, record->to) };
		age++;
	}
	if (age < stack.count)
		return (struct difference){ describe(age, 0, 0), describe(stack.count, 0, 0) };
	return (struct difference){ 0 };
}

static void trace(struct path path, uint64_t filter)
{
	trace_path(path, lbr_prepare(filter));
	lbr_read(&stack);
}

static struct difference try_path(struct path path, uint64_t filter)
{
	struct difference difference = { 0 };

	for (uint32_t try = 0; try < LBR_TRIES && (!try || difference.expected); try++) {
		trace(path, filter);
		difference = compare_with_stack(path, filter);
	}
	return difference;
}

static bool expect_none(struct difference difference, const char *name)
{
	return expect_that(name, !difference.expected, difference.expected ?: "",
			   difference.observed ?: "the path's records", "the LBR's records");
}

static uint32_t records_of(struct path path)
{
	uint32_t found = 0;

	for (uint32_t age = 0; age < stack.count; age++)
		for (uint32_t i = 0; i < path.count; i++)
			found += stack.records[age].from == path.branches[i].from &&
				 stack.records[age].to == path.branches[i].to;
	return found;
}

static void expect_register(const char *name, uint32_t msr, uint64_t value)
{
	uint64_t observed = ~value;
	fault_t fault = NO_FAULT;

	for (uint32_t try = 0; try < LBR_TRIES && !fault && observed != value; try++)
		fault = wrmsr_safe(msr, value) ?: rdmsr_safe(msr, &observed);
	expect_read(name, fault, observed, value);
}

CHECK("lbr.registers", PRACTICE, NEEDS_PMU,
      "An advertised LBR has all its registers, and software can save and restore them")
{
	const struct lbr_caps *caps = lbr();
	uint64_t value;

	set_skip_reason("no LBR is advertised");
	if (!caps->depth)
		return;
	if (!expect_fault("present", rdmsr_safe(caps->from_msr, &value), NO_FAULT)) {
		skip_case("values", EARLIER_FAILURE);
		return;
	}
	lbr_reset();
	for (uint32_t i = 0; i < caps->depth; i++) {
		const uint64_t address =
			caps->holds_written_records ? 0x12345600000 + i * 0x101 : 0;

		expect_register(label("from%u", i), caps->from_msr + i * caps->stride, address);
		expect_register(label("to%u", i), caps->to_msr + i * caps->stride, 2 * address);
		if (caps->info_msr)
			expect_register(label("info%u", i), caps->info_msr + i, i + 1);
	}
	if (caps->select_msr)
		for_each_bit(bit, caps->filters & ~LBR_SELECT_CALL_STACK)
			expect_register(label("select/bit%u", bit), caps->select_msr, BIT(bit));
	expect_register("enable", caps->control_msr, caps->enable | caps->other_controls);
	lbr_reset();
}

CHECK("lbr.addresses", SPEC, NEEDS_LBR,
      "Each taken branch leaves its exact source and target, in order, while the LBR is on")
{
	expect_none(try_path(every_kind_path(), 0), "every-kind");
	expect_none(try_path(chain_path(3), 0), "jumps");
}

CHECK("lbr.types", SPEC, NEEDS_LBR, "An architectural record names the kind of its branch")
{
	const struct path path = every_kind_path();

	set_skip_reason("needs an architectural LBR with branch types");
	if (!lbr()->has_types ||
	    !precondition("kinds", expect_none(try_path(path, 0), "addresses"), EARLIER_FAILURE))
		return;
	for (uint32_t age = 0; age < stack.count; age++) {
		const uint32_t kind = path.branches[path.count - 1 - age].kind;
		const int64_t type = FIELD(stack.records[age].info, 59, ARCH_LBR_TYPE_SHIFT);

		expect_count(kinds[kind].name, type,
			     BIT(kind) == LBR_SKIP_FAR ? AT_LEAST(ARCH_LBR_TYPE_OTHER)
						       : EXACTLY(kinds[kind].type),
			     "the branch type in LBR_INFO");
	}
}

static void expect_depth(uint32_t depth)
{
	const uint32_t lengths[] = { depth - 1, depth, depth + 1, 2 * depth + 3 };

	for_each_element(length, lengths) {
		const struct difference difference = try_path(chain_path(*length), 0);

		expect_none(difference, label("depth%u/%u-branches", depth, *length));
	}
}

CHECK("lbr.depth", SPEC, NEEDS_LBR,
      "The stack holds as many records as it should, and then each new one replaces the oldest")
{
	const uint32_t deepest = lbr()->depth;

	if (!lbr()->is_architectural)
		expect_depth(deepest);
	for_each_bit(step, lbr()->depth_bitmap) {
		lbr_set_depth(ARCH_LBR_DEPTH_STEP * (step + 1));
		lbr_read(&stack);
		expect_count(label("depth%u/cleared", lbr()->depth), stack.count, EXACTLY(0),
			     "records left after writing LBR_DEPTH");
		expect_depth(lbr()->depth);
	}
	if (lbr()->is_architectural && msrs_can_fault("too-deep"))
		expect_fault("too-deep",
			     wrmsr_safe(MSR_ARCH_LBR_DEPTH, deepest + ARCH_LBR_DEPTH_STEP),
			     FAULT_GP);
}

CHECK("lbr.ring-filter", SPEC, NEEDS_LBR, "The filter keeps or drops the branches of each ring")
{
	static const char *const kept[] = { "both", "user", "kernel", "neither" };

	set_skip_reason("this LBR has no ring filter");
	for (uint32_t filter = 0; filter < ARRAY_SIZE(kept) && (lbr()->filters & LBR_SKIP_RING0);
	     filter++) {
		for (uint32_t ring = 0; ring <= 3; ring += 3) {
			const struct path path = ring_path(ring);
			const uint32_t wanted =
				filter & (ring ? LBR_SKIP_RING3 : LBR_SKIP_RING0) ? 0 : path.count;
			uint32_t tries = LBR_TRIES;

			do
				trace(path, filter);
			while (records_of(path) != wanted && --tries);
			expect_count(label("%s/ring%u", kept[filter], ring), records_of(path),
				     EXACTLY(wanted), "LBR records of that ring's branches");
		}
	}
	lbr_reset();
}

CHECK("lbr.kind-filter", SPEC, NEEDS_LBR, "The filter keeps or drops each kind of branch alone")
{
	set_skip_reason("this LBR has no dependable filter for kinds");
	for_each_bit(kind, lbr()->filters & LBR_SKIP_KINDS) {
		struct difference difference = try_path(every_kind_path(), BIT(kind));

		expect_none(difference, label("without/%s", kinds[kind].name));
		difference = try_path(every_kind_path(), LBR_SKIP_KINDS & ~BIT(kind));
		expect_none(difference, label("only/%s", kinds[kind].name));
	}
	lbr_reset();
}

CHECK("lbr.call-stack", SPEC, NEEDS_LBR,
      "In call-stack mode a return removes its call, and only the open calls are left")
{
	set_skip_reason("this LBR has no call-stack mode");
	if (!(lbr()->filters & LBR_SELECT_CALL_STACK))
		return;
	expect_none(try_path(nested_calls_path(),
			     LBR_SELECT_CALL_STACK | NOT_CALLS_OR_RETURNS | LBR_SKIP_RING3),
		    "nested");
	lbr_reset();
}

/* Spins with the LBR on until @c interrupts. Leaves the LBR as the interrupt did. */
static struct lbr_switch spin_into_pmi(const struct counter *c, uint64_t debugctl)
{
	struct spin spin = { &on_this_cpu(pmi_log).taken, 1, 0 };
	struct lbr_switch lbr_switch;

	lbr_reset();
	lbr_switch = lbr_prepare(0);
	wrmsr(MSR_DEBUGCTL, debugctl);
	if (lbr_switch.msr == MSR_DEBUGCTL)
		lbr_switch =
			(struct lbr_switch){ MSR_DEBUGCTL, lbr_switch.on | debugctl, debugctl };
	pmi_arm(PMI_AS_VECTOR, NULL);
	counter_write(c, -PERIOD);
	wrmsr(lbr_switch.msr, lbr_switch.on);
	execute_counted(&(struct selection){ c, select_of(c->event) | SELECT_INT }, 1,
			SPIN(&spin, PERIOD + MAX_SKID_PASSES));
	return lbr_switch;
}

/* The interrupt itself may or may not be recorded, but nothing of its handler. */
static bool stack_ends_in_spin(void)
{
	lbr_read(&stack);
	return is_in_spin_loop(stack.records[0].from) && is_in_spin_loop(stack.records[1].to);
}

static bool freezes_in_spin(const struct counter *c, struct lbr_switch *lbr_switch)
{
	for (uint32_t try = 0; try < LBR_TRIES; try++) {
		*lbr_switch = spin_into_pmi(c, DEBUGCTL_FREEZE_LBR);
		if (stack_ends_in_spin())
			return true;
	}
	return false;
}

static void expect_freeze(const struct counter *c)
{
	const bool sets_status = pmu()->freeze == FREEZE_SETS_STATUS;
	struct lbr_switch lbr_switch;
	const bool froze = freezes_in_spin(c, &lbr_switch);

	expect_that(label("%s/records", c->name), froze, "the interrupted loop's records",
		    describe(0, stack.records[0].from, stack.records[0].to),
		    "the newest LBR records after the PMI");
	expect_bits(label("%s/enable", c->name), rdmsr(lbr_switch.msr) & lbr()->enable,
		    sets_status ? lbr()->enable : 0);
	expect_bits(label("%s/status", c->name), pmu_status() & STATUS_LBR_FROZEN,
		    sets_status ? STATUS_LBR_FROZEN : 0, "the LBR-frozen bit of GLOBAL_STATUS");
	pmu_clear_status();
	expect_none(try_path(chain_path(3), 0), label("%s/thawed", c->name));
}

CHECK("lbr.freeze", SPEC, NEEDS_LBR | NEEDS_FREEZE | NEEDS_APIC,
      "With freezing on, and only then, a PMI stops the LBR until software restarts it")
{
	for_each_exact_counter(c) {
		struct lbr_switch lbr_switch;

		expect_freeze(c);
		lbr_switch = spin_into_pmi(c, 0);
		expect_bits(label("%s/unasked", c->name),
			    (rdmsr(lbr_switch.msr) & lbr()->enable) |
				    (pmu_status() & STATUS_LBR_FROZEN),
			    lbr()->enable,
			    "the LBR's enable bit, with the LBR-frozen bit of GLOBAL_STATUS");
	}
	lbr_reset();
}

static void give_up_time_slices(void)
{
	for (uint32_t slice = 0; slice < TIME_SLICES; slice++)
		halt_for(HALT_TICKS);
}

CHECK("lbr.retained", PRACTICE, NEEDS_LBR | NEEDS_APIC,
      "The records of a stopped or frozen LBR are still there after the CPU has halted")
{
	const struct counter *c = another_counter(EVENT_INSTRUCTIONS, NULL);
	struct lbr_switch lbr_switch;

	if (precondition("stopped", !try_path(chain_path(3), 0).expected,
			 "the LBR records wrongly, or nothing (see lbr.addresses)")) {
		give_up_time_slices();
		lbr_read(&stack);
		expect_none(compare_with_stack(chain_path(3), 0), "stopped");
	}
	if (lbr()->can_freeze && precondition("frozen", c, "needs the instructions event") &&
	    precondition("frozen", freezes_in_spin(c, &lbr_switch),
			 "the LBR does not freeze (see lbr.freeze)")) {
		bool is_kept;

		give_up_time_slices();
		is_kept = stack_ends_in_spin();
		expect_that("frozen", is_kept, "the interrupted loop's records",
			    stack.count ? "others" : "none", "the LBR's records after HLT");
	}
	lbr_reset();
}

WORKLOAD(lbr_port_read, "port", 2, 0, "mov $" STRING(SERIAL_SCRATCH_PORT) ", %edx; in %dx, %al");
WORKLOAD(lbr_msr_read, "msr", 2, 0, "mov $" STRING(MSR_APIC_BASE) ", %ecx; rdmsr");
WORKLOAD(lbr_halt, "hlt", 2, 0, "sti; hlt");
ASM_ROUTINE(return_at_once, IRET);

static const struct workload *const exiting[] = { &cpuid_loop, &lbr_port_read, &lbr_msr_read,
						  &lbr_halt };

/* The timer's handler takes no branch of its own, so that even four records reach back. */
static void trace_exit(const struct workload *work)
{
	const struct lbr_switch lbr_switch = lbr_prepare(0);

	if (work == &lbr_halt) {
		interrupts_off();
		set_bare_handler(VECTOR_SPARE, return_at_once);
		apic_start_timer(VECTOR_SPARE, HALT_TICKS);
	}
	trace_path(workload_path(work), lbr_switch);
	if (work == &lbr_halt)
		apic_end_interrupt();
	lbr_read(&stack);
}

CHECK("lbr.exits", SPEC, NEEDS_LBR | NEEDS_APIC,
      "Records outlive CPUID, port I/O, MSR access and HLT, and recording goes on after them")
{
	for_each_element(work, exiting) {
		const struct path path = workload_path(*work);
		uint32_t tries = LBR_TRIES;
		bool has_both;

		do {
			trace_exit(*work);
			has_both = stack.count >= 2 && records_of(path) == 1;
		} while (!has_both && --tries);
		expect_that((*work)->name, has_both, "the call before it and the return after it",
			    label("%u records, %s the call", stack.count,
				  records_of(path) ? "with" : "without"),
			    "the LBR's records after the VM exit");
	}
}

static void expect_only_guest_addresses(const char *name)
{
	uint64_t foreign = 0;

	for_each_element(record, stack.records) {
		foreign = record->from && !is_guest_code(record->from) ? record->from : foreign;
		foreign = record->to && !is_guest_code(record->to) ? record->to : foreign;
	}
	expect_that(name, !foreign, "only this guest's addresses", label("%#" L64 "x", foreign),
		    "addresses in the LBR");
}

static bool is_stack_empty(void)
{
	for_each_element(record, stack.records)
		if (record->from || record->to)
			return false;
	return true;
}

CHECK("lbr.no-host-address", SPEC, NEEDS_LBR | NEEDS_APIC,
      "No record ever holds an address of the host's, whether the LBR is on or off")
{
	for_each_element(work, exiting) {
		trace_exit(*work);
		if (precondition(label("on/%s", (*work)->name), !is_stack_empty(),
				 "the LBR recorded nothing (see lbr.exits)"))
			expect_only_guest_addresses(label("on/%s", (*work)->name));
	}
	lbr_reset();
	execute(RUN(cpuid_loop, EXIT_PASSES));
	give_up_time_slices();
	lbr_read(&stack);
	expect_only_guest_addresses("off");
}
