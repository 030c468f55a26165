// SPDX-License-Identifier: GPL-2.0-only
/* What only AMD has: two sets of addresses, twelve-bit event numbers, and SVM's filters. */
#include "x86/aliases.h"

#define HOST_AND_GUEST (SELECT_AMD_HOST_ONLY | SELECT_AMD_GUEST_ONLY)

CHECK("amd.k7-aliases", SPEC, NEEDS_AMD,
      "The K7 addresses reach the same counters and selectors as the core extension's")
{
	expect_aliases_work(ALIAS_K7);
}

static bool counts_instructions(const struct counter *c, uint64_t select)
{
	const int64_t instructions = (int64_t)mixed_loop.instructions * PASSES;
	const struct run more = RUN(mixed_loop, 1 + PASSES);

	return count_least(c, select, more, 1) >= instructions &&
	       count_difference(c, select, RUN(mixed_loop, 1), more, EXACTLY(instructions)) ==
		       instructions;
}

/*
 * No manual says what 0x1c0 and its like count on most CPUs, so even a count of instructions is
 * only a sign that the bit was dropped. But a code means the same on every counter that takes any.
 */
static void expect_one_meaning(uint32_t bit)
{
	const uint64_t select = select_of(EVENT_INSTRUCTIONS) | BIT(bit);
	const struct counter *first = another_counter(EVENT_INSTRUCTIONS, NULL);
	bool first_counts = false;

	for_each_counter_of(c, EVENT_INSTRUCTIONS) {
		const bool counts = counts_instructions(c, select);
		const char *name = label("%s/bit%u", c->name, bit);

		if (c == first)
			first_counts = counts;
		if (precondition(name, !(counts && first_counts),
				 "it counts as event 0xc0 does, which no manual rules out") &&
		    precondition(name, counts == first_counts || !c->barred_events,
				 "this counter takes only some events"))
			expect_that(name, counts == first_counts,
				    label("what %s counts", first->name),
				    counts ? "instructions" : "something else",
				    "what the event with this bit counts");
		expect_bits(label("%s/bit%u/holds", c->name, bit), rdmsr(c->main.select_msr),
			    select & ~SELECT_ENABLE);
	}
}

CHECK("amd.event-high-bits", PRACTICE, NEEDS_AMD,
      "Selector bits 35:32 hold a value and are part of the event number")
{
	if (!pmu()->has_high_events) {
		set_skip_reason("needs family 10h");
		return;
	}
	for_each_bit(bit, SELECT_AMD_EVENT_HIGH)
		expect_one_meaning(bit);
	if (!pmu()->has_op_cache_event ||
	    !precondition("op-cache", !caps_denies_code(ZEN_OP_CACHE_ACCESSES),
			  "the host denies event 0x28f"))
		return;
	for_each_counter(c)
		expect_count(label("%s/op-cache", c->name),
			     count_least(c, ZEN_OP_CACHE_ACCESSES | SELECT_RINGS | SELECT_ENABLE,
					 RUN(mixed_loop, PASSES), 1),
			     AT_LEAST(1));
}

CHECK("amd.high-event-overflow", PRACTICE, NEEDS_AMD | NEEDS_APIC,
      "An event numbered 0x2xx overflows like any other, though its bit 33 means something else on Intel")
{
	const uint64_t select = ZEN_OP_CACHE_ACCESSES | SELECT_RINGS | SELECT_ENABLE | SELECT_INT;
	const char *const reason = "needs a CPU that counts event 0x28f";

	set_skip_reason(reason);
	if (!pmu()->has_zen_events)
		return;
	for_each_counter(c) {
		const int64_t count = count_least(c, select, RUN(empty_loop, PERIOD), 1);

		if (!precondition(c->name, count >= (int64_t)PERIOD / 8, reason))
			continue;
		pmi_arm(PMI_AS_VECTOR, NULL);
		counter_write(c, -PERIOD);
		counter_select(c, select);
		run_until_pmi(c);
		counter_reset(c);
		expect_count(c->name, pmi_count(), EXACTLY(1));
	}
}

CHECK("amd.conditional-branches", PRACTICE, NEEDS_AMD,
      "Zen's event 0xd1 counts conditional branches, and not what that number meant before Zen")
{
	/* The loop's own, and the two in its body. */
	const int64_t conditional = 3;

	set_skip_reason("needs Zen");
	for_each_counter_if(c, pmu()->has_zen_events && can_count(c, EVENT_BRANCHES))
		expect_per_pass(c->name, c, ZEN_CONDITIONAL_BRANCHES | SELECT_RINGS | SELECT_ENABLE,
				RUN(mixed_loop, PASSES), EXACTLY(conditional));
}

CHECK("amd.host-guest-only", SPEC, NEEDS_AMD | NEEDS_SVM,
      "With SVM on, HostOnly and GuestOnly hold their values, and GuestOnly alone does not count the host")
{
	static const struct {
		const char *name;
		uint64_t bits;
	} modes[] = { { "host-only", SELECT_AMD_HOST_ONLY },
		      { "guest-only", SELECT_AMD_GUEST_ONLY },
		      { "both", HOST_AND_GUEST } };
	const uint64_t efer = rdmsr(MSR_EFER);

	if (wrmsr_safe(MSR_EFER, efer | EFER_SVME) != NO_FAULT) {
		set_skip_reason("firmware has disabled SVM");
		return;
	}
	for_each_exact_counter(c) {
		for_each_element(mode, modes) {
			const int64_t own = events_per_pass(&mixed_loop, c->event);
			uint64_t held;
			bool is_right;

			is_right = expect_per_pass(
				label("%s/%s/counts", c->name, mode->name), c,
				select_of(c->event) | mode->bits, RUN(mixed_loop, PASSES),
				EXACTLY(mode->bits & SELECT_AMD_HOST_ONLY ? own : 0));
			held = rdmsr(c->main.select_msr) & HOST_AND_GUEST;
			expect_bits(label("%s/%s/holds", c->name, mode->name), held, mode->bits,
				    "HostOnly and GuestOnly, as read back");
			/*
			 * This tells bits that were dropped from bits that are kept and not obeyed.
			 */
			if (!is_right && held)
				expect_that(label("%s/%s/obeyed", c->name, mode->name), false,
					    "the count that the selector asks for", "another",
					    "the count with HostOnly or GuestOnly");
		}
	}
	wrmsr(MSR_EFER, efer);
}
