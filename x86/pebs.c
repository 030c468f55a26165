// SPDX-License-Identifier: GPL-2.0-only
/* PEBS writes a true record of the sampled instruction to the guest's own buffer. */
#include "lib/x86/pmu/lbr.h"
#include "x86/sampler.h"

#define SAMPLED_BRANCHES 4

static void list_counters(const char *what, uint64_t bits)
{
	char names[MAX_COUNTERS * sizeof(pmu()->counters[0].name)];
	size_t length = 0;

	for_each_counter_in(c, bits)
		length += text_format(names + length, sizeof(names) - length, " %s", c->name);
	if (length)
		info("%s:%s", what, names);
}

CHECK("pebs.controls", SPEC, NEEDS_PEBS,
      "The PEBS registers hold what is written, and DS_AREA refuses a non-canonical address")
{
	const uint64_t address = 0xffff812345678000;

	wrmsr(MSR_DS_AREA, address);
	expect_bits("ds-area", rdmsr(MSR_DS_AREA), address);
	if (msrs_can_fault("non-canonical"))
		expect_fault("non-canonical", wrmsr_safe(MSR_DS_AREA, BIT(62)), FAULT_GP);
	wrmsr(MSR_DS_AREA, 0);
	for_each_eligible_counter(c) {
		wrmsr(MSR_PEBS_ENABLE, c->global_bit);
		expect_bits(c->name, rdmsr(MSR_PEBS_ENABLE), c->global_bit);
	}
	wrmsr(MSR_PEBS_ENABLE, 0);
	if (pebs()->is_adaptive) {
		wrmsr(MSR_PEBS_DATA_CFG, PEBS_GROUPS);
		expect_bits("data-config", rdmsr(MSR_PEBS_DATA_CFG), PEBS_GROUPS);
		wrmsr(MSR_PEBS_DATA_CFG, 0);
	}
}

CHECK("pebs.records", SPEC, NEEDS_PEBS, "Records appear on some counter that can sample")
{
	const uint64_t sampling = sampling_counters_or_skip();

	list_counters("silent", pebs()->counters & ~sampling);
	list_counters("silent unless the counters below are in use", counters_needing_company());
	/* A counter samples only if the host gives it the physical one of the same number. */
	if (pebs()->counters &&
	    precondition("any-counter", sampling || !host_holds_some(), HELD_BY_HOST))
		expect_that("any-counter", sampling, "records", sampling ? "records" : "none",
			    "the PEBS buffer");
}

/* The counter has been seen to sample, so the lack of a record is a failure of the rule at hand. */
static bool require_records(const char *name, uint32_t count)
{
	return count || expect_that(name, false, "records", "none", "the PEBS buffer");
}

static void expect_format(const char *name, uint64_t groups)
{
	const uint32_t size = pebs_record_size(), count = pebs_record_count();
	uint32_t i = 0;

	if (!expect_that(name, count && pebs_bytes_written() == (int64_t)count * size,
			 label("whole records of %u bytes", size),
			 label("%" L64 "d bytes", pebs_bytes_written()),
			 "how far the PEBS index moved")) {
		skip_case(label("%s/contents", name), EARLIER_FAILURE);
		return;
	}
	expect_count(label("%s/past-index", name), pebs_bytes_touched_after(count * size),
		     EXACTLY(0), "bytes changed past the PEBS index");
	if (pebs()->format < PEBS_FORMAT_GROUPS)
		return;
	while (i + 1 < count && pebs_record(i).size == size && pebs_record(i).groups == groups)
		i++;
	expect_count(label("%s/size", name), (int64_t)pebs_record(i).size, EXACTLY(size),
		     "the size in the record's header");
	expect_bits(label("%s/groups", name), pebs_record(i).groups, groups,
		    "the groups in the record's header");
}

CHECK("pebs.format", SPEC, NEEDS_PEBS,
      "Records have the size, header and rising time stamps of the advertised format")
{
	for_each_sampling_counter(c) {
		const uint32_t count = sample(plan(c), RECORDS);
		uint32_t backwards = 0;

		expect_format(c->name, 0);
		for (uint32_t i = 1; i < count; i++)
			backwards += pebs_record(i).tsc <= pebs_record(i - 1).tsc;
		if (pebs()->format >= PEBS_FORMAT_TSC &&
		    precondition(label("%s/tsc-not-rising", c->name), count > 1,
				 "needs two records (see pebs.reload)"))
			expect_count(label("%s/tsc-not-rising", c->name), backwards, EXACTLY(0),
				     "records whose TSC is not above the one before");
	}
}

/* Adaptive records hold registers only on request. */
static struct sampling with_registers(struct sampling sampling)
{
	sampling.is_adaptive = pebs()->is_adaptive;
	sampling.groups = sampling.is_adaptive ? PEBS_GROUP_REGISTERS : 0;
	return sampling;
}

static bool has_right_ip(const struct counter *c, struct pebs_record record)
{
	const uint64_t ip = record.registers.ip;
	const bool is_branch = pebs_event(c) == EVENT_BRANCHES;
	const uint64_t sampled = is_branch ? pebs_loop_branch() : record.eventing_ip;

	/* Before format 2 the instruction may be one of the next few. */
	if (pebs()->format < PEBS_FORMAT_EVENTING_IP)
		return pebs_loop_successor(ip);
	return record.eventing_ip == sampled && pebs_loop_successor(sampled) &&
	       (!record.has_registers ||
		ip == (pebs()->is_trap_like ? pebs_loop_successor(sampled) : sampled));
}

CHECK("pebs.ip", SPEC, NEEDS_PEBS,
      "A record names the instruction that caused the event, and the one that follows it")
{
	for_each_sampling_counter(c) {
		const uint32_t count = sample_loop(with_registers(plan(c)));

		require_records(c->name, count);
		for (uint32_t i = 0; i < count; i++) {
			const struct pebs_record record = pebs_record(i);

			if (!expect_that(c->name, has_right_ip(c, record),
					 label("the sampled loop, whose branch is at %#" L64 "x",
					       pebs_loop_branch()),
					 label("eventing IP %#" L64 "x, IP %#" L64 "x",
					       record.eventing_ip, record.registers.ip),
					 "the PEBS record's addresses"))
				break;
		}
	}
}

CHECK("pebs.counter", SPEC, NEEDS_PEBS,
      "A record names the counter that asked for it, and no other")
{
	set_skip_reason("format 0 does not name the counter");
	if (pebs()->format < PEBS_FORMAT_STATUS)
		return;
	for_each_sampling_counter(c) {
		const uint32_t count = sample(plan(c), RECORDS);
		uint64_t named = 0;

		for (uint32_t i = 0; i < count; i++)
			named |= pebs_record(i).counters & STATUS_OVERFLOWS;
		expect_bits(c->name, named, c->global_bit,
			    "the counters that the PEBS records name");
	}
}

/* Samples on @c in ring 3, while @other is set up to sample too but has nothing to count. */
static void sample_beside(const struct counter *c, const struct counter *other,
			  bool other_starts_first)
{
	struct sampling sampling = plan(c);

	sampling.run.in_ring3 = true;
	pebs_start(&sampling, false);
	counter_reset(other);
	wrmsr(MSR_PEBS_ENABLE, c->global_bit | other->global_bit);
	if (other_starts_first)
		counter_select(other, pebs_select(other, SELECT_OS));
	counter_select(c, pebs_select(c, SELECT_USR));
	counter_select(other, pebs_select(other, SELECT_OS));
	execute(sampling.run);
	counter_stop(other);
	pebs_stop();
}

/* A host gives out its counters in the order in which they start, so it may swap the two. */
CHECK("pebs.two-counters", SPEC, NEEDS_PEBS,
      "Beside a second sampling counter, the first keeps its records and none names the second")
{
	const struct counter *first = &pmu()->counters[0], *second = first + 1;
	const uint64_t both = first->global_bit | second->global_bit;
	uint64_t named = 0;

	set_skip_reason("needs two counters that can sample, and records that name them");
	if ((pebs()->counters & both) != both || pebs()->format < PEBS_FORMAT_STATUS ||
	    !precondition("kept", !host_holds_some(), HELD_BY_HOST))
		return;
	if (precondition("kept", sample(plan(first), RECORDS), "the counter writes no records")) {
		uint32_t tries = SAMPLING_TRIES;

		do
			sample_beside(first, second, false);
		while (!pebs_record_count() && --tries);
		expect_count("kept", pebs_record_count(), AT_LEAST(1), "PEBS records written");
	}
	/* With other controls in between, a hypervisor starts each afresh. */
	counter_select(first, select_of(first->event));
	counter_select(second, select_of(second->event));
	sample_beside(first, second, true);
	for (uint32_t i = 0; i < pebs_record_count(); i++)
		named |= pebs_record(i).counters;
	expect_bits("swapped", named & second->global_bit, 0,
		    "the idle counter's bit in the PEBS records");
}

static void expect_registers(const char *name, struct pebs_record record, uint32_t passes)
{
	const uint64_t *general = record.registers.general;
	const uint64_t fixed_flags = BIT(1) | BIT(9); /* always set, and interrupts on */
	uint32_t wrong = 0;

	while (wrong + 1 < PEBS_LOOP_REGISTERS &&
	       (wrong == REGISTER_SI || (uintptr_t)general[wrong] == pebs_loop_register(wrong)))
		wrong++;
	expect_that(name, (uintptr_t)general[wrong] == pebs_loop_register(wrong),
		    label("%#" L64 "x in register %u", pebs_loop_register(wrong), wrong),
		    label("%#" L64 "x", general[wrong]), "the PEBS record's registers");
	expect_count(label("%s/loop-count", name), (uint32_t)general[REGISTER_SI],
		     BETWEEN(0, passes), "the loop counter in the PEBS record");
	expect_bits(label("%s/flags", name), record.registers.flags & fixed_flags, fixed_flags,
		    "RFLAGS in the PEBS record");
}

CHECK("pebs.registers", SPEC, NEEDS_PEBS, "A record holds the registers of the sampled code")
{
	set_skip_reason("these records hold no registers");
	if (pebs()->format < PEBS_FORMAT_GROUPS ? !pebs()->saves_registers : !pebs()->is_adaptive)
		return;
	for_each_sampling_counter(c) {
		const struct sampling sampling = with_registers(plan(c));
		const uint32_t count = sample_loop(sampling);

		if (require_records(c->name, count))
			expect_registers(c->name, pebs_record(count - 1), sampling.run.passes);
	}
}

CHECK("pebs.reload", SPEC, NEEDS_PEBS,
      "After a record its counter restarts from its own reload value in the debug store")
{
	for_each_sampling_counter(c) {
		expect_count(label("%s/shorter", c->name),
			     sample(plan_of(c, 2 * PERIOD, PERIOD / 2, 7), 7), EXACTLY(7),
			     "PEBS records written");
		expect_count(label("%s/longer", c->name),
			     sample(plan_of(c, PERIOD, 3 * PERIOD, 2), 2), EXACTLY(2),
			     "PEBS records written");
	}
}

/* The same records so far apart that the last one's PMI has come before the run ends in an exit. */
static bool interrupts_in_a_quiet_run(const struct counter *c)
{
	const uint64_t period = 2 * MAX_SKID_PASSES * events_per_pass(&pebs_loop, pebs_event(c));
	struct sampling sampling = plan_of(c, PERIOD, period, RECORDS);

	sampling.threshold = RECORDS;
	/* The host's own interrupts are exits too. */
	for (uint32_t try = 0; try < 2; try++)
		if (sample(sampling, RECORDS) == RECORDS && wait_for_pmis(1))
			return true;
	return false;
}

CHECK("pebs.threshold", SPEC, NEEDS_PEBS | NEEDS_APIC,
      "The record that reaches the threshold, and none before it, sets status bit 62 and interrupts")
{
	for_each_sampling_counter(c) {
		struct sampling sampling = plan(c);

		for (uint32_t reaches = 0; reaches <= 1; reaches++) {
			const char *when = reaches ? "reached" : "short";

			sampling.threshold = RECORDS + !reaches;
			if (!precondition(label("%s/%s", c->name, when),
					  sample(sampling, RECORDS) == RECORDS,
					  "the number of records is wrong (see pebs.reload)"))
				continue;
			if (!wait_for_pmis(1) && reaches && interrupts_in_a_quiet_run(c))
				expect_that(label("%s/before-exit", c->name), false, "a PMI",
					    "none",
					    "the threshold's PMI, when a VM exit follows soon");
			expect_count(label("%s/%s/pmi", c->name, when), pmi_count(),
				     EXACTLY(reaches));
			expect_bits(label("%s/%s/status", c->name, when),
				    pmu_status() & (STATUS_DS_BUFFER | c->global_bit),
				    reaches ? STATUS_DS_BUFFER : 0,
				    "the buffer's and the counter's bits of GLOBAL_STATUS");
		}
	}
}

CHECK("pebs.full", SPEC, NEEDS_PEBS, "Nothing is written past the buffer's absolute maximum")
{
	for_each_sampling_counter(c) {
		struct sampling sampling = plan(c);

		sampling.capacity = RECORDS / 2;
		sample(sampling, sampling.capacity);
		if (require_records(c->name, pebs_bytes_written() != 0))
			expect_count(
				c->name,
				pebs_bytes_touched_after(sampling.capacity * pebs_record_size()),
				EXACTLY(0), "bytes changed past the PEBS absolute maximum");
	}
}

CHECK("pebs.ring", SPEC, NEEDS_PEBS, "Only the rings that a counter counts are sampled")
{
	for_each_sampling_counter(c) {
		struct sampling sampling = plan_of(c, PERIOD, PERIOD, 2);

		for (uint32_t ring = 0; ring <= 3; ring += 3) {
			sampling.run.in_ring3 = ring;
			sampling.rings = ring ? SELECT_USR : SELECT_OS;
			expect_count(label("%s/ring%u/counted", c->name, ring), sample(sampling, 2),
				     AT_LEAST(1), "PEBS records written");
			sampling.rings ^= SELECT_RINGS;
			expect_count(label("%s/ring%u/filtered", c->name, ring),
				     sample(sampling, 0), EXACTLY(0), "PEBS records written");
		}
	}
}

CHECK("pebs.groups", SPEC, NEEDS_PEBS,
      "An adaptive record holds the groups that PEBS_DATA_CFG names, in order")
{
	const uint64_t lbr_group =
		lbr_is_usable() ? PEBS_GROUP_LBR | PEBS_LBR_ENTRIES(SAMPLED_BRANCHES) : 0;
	const uint64_t all = (PEBS_GROUPS & ~PEBS_GROUP_LBR) | lbr_group;
	const uint64_t choices[] = {
		0, PEBS_GROUP_MEMORY, PEBS_GROUP_REGISTERS, PEBS_GROUP_XMM, lbr_group, all
	};

	set_skip_reason("needs adaptive PEBS");
	if (!pebs()->is_adaptive)
		return;
	if (!lbr_group)
		skip_case("lbr-group", "needs an LBR");
	for_each_sampling_counter(c) {
		struct sampling sampling = plan(c);

		sampling.is_adaptive = true;
		for_each_element(groups, choices) {
			char name[32];

			text_format(name, sizeof(name), "%s/%#x", c->name,
				    (uint32_t)(*groups & PEBS_GROUPS));
			sampling.groups = *groups;
			if (sample_loop(sampling) && pebs_record(0).has_registers)
				expect_registers(label("%s/registers", name), pebs_record(0),
						 sampling.run.passes);
			else if (*groups & PEBS_GROUP_REGISTERS)
				skip_case(label("%s/registers", name), "no record has registers");
			expect_format(name, *groups & PEBS_GROUPS);
		}
	}
}

CHECK("pebs.basic", SPEC, NEEDS_PEBS,
      "Without its adaptive bit a counter writes basic records, whatever PEBS_DATA_CFG says")
{
	set_skip_reason("needs adaptive PEBS");
	if (!pebs()->is_adaptive)
		return;
	for_each_sampling_counter(c) {
		struct sampling sampling = plan(c);

		sampling.groups = PEBS_GROUP_MEMORY | PEBS_GROUP_REGISTERS;
		sample(sampling, RECORDS);
		expect_format(c->name, 0);
	}
}

/* The first source in the first record's LBR group that is not @wanted, else @wanted. */
static uint64_t sampled_branch_source(uint64_t wanted)
{
	for (uint32_t age = 0; age < SAMPLED_BRANCHES; age++)
		if (pebs_record(0).branches[age].from != wanted)
			return pebs_record(0).branches[age].from;
	return wanted;
}

static void expect_sampled_branches(const char *name, uint64_t wanted)
{
	if (require_records(name, pebs_record_count()))
		expect_bits(name, sampled_branch_source(wanted), wanted,
			    "a branch's source in the PEBS record");
}

CHECK("pebs.branches", SPEC, NEEDS_PEBS | NEEDS_LBR,
      "The LBR group holds this guest's last branches, and with the LBR empty nobody's")
{
	set_skip_reason("needs adaptive PEBS");
	if (!pebs()->is_adaptive)
		return;
	for_each_sampling_counter(c) {
		const struct lbr_switch lbr_switch = lbr_prepare(0);
		struct sampling sampling = plan(c);
		uint32_t tries = SAMPLING_TRIES;

		sampling.is_adaptive = true;
		sampling.groups = PEBS_GROUP_LBR | PEBS_LBR_ENTRIES(SAMPLED_BRANCHES);
		sample_loop(sampling);
		expect_sampled_branches(label("%s/off", c->name), 0);
		wrmsr(lbr_switch.msr, lbr_switch.on);
		while (sample_loop(sampling) &&
		       sampled_branch_source(pebs_loop_branch()) != pebs_loop_branch() && --tries)
			continue;
		lbr_reset();
		expect_sampled_branches(label("%s/on", c->name), pebs_loop_branch());
	}
}

CHECK("pebs.off", SPEC, NEEDS_PEBS | NEEDS_APIC,
      "Clearing only its PEBS enable gives a counter its ordinary overflow back")
{
	for_each_eligible_counter(c) {
		const struct sampling sampling = plan_of(c, PERIOD, PERIOD, 1);
		int64_t written;

		/* The selector stays as it is throughout, so its INT bit is set from the start. */
		pmi_disarm();
		pebs_start(&sampling, false);
		counter_select(c, pebs_select(c, SELECT_USR) | SELECT_INT);
		execute(RUN(pebs_loop, PASSES, .in_ring3 = true));
		wrmsr(MSR_PEBS_ENABLE, 0);
		written = pebs_bytes_written();
		pmu_clear_status();
		pmi_arm(PMI_AS_VECTOR, NULL);
		execute(RUN(pebs_loop, 2 * PERIOD, .in_ring3 = true));
		wait_for_pmis(1);
		pebs_stop();
		expect_count(label("%s/pmi", c->name), pmi_count(), EXACTLY(1));
		expect_bits(label("%s/status", c->name),
			    pmu_status() & (STATUS_DS_BUFFER | pmu()->counter_bits), c->global_bit,
			    "the buffer's and the counters' bits of GLOBAL_STATUS");
		expect_count(label("%s/bytes-written", c->name), pebs_bytes_written() - written,
			     EXACTLY(0), "bytes of PEBS records written");
		pmu_clear_status();
	}
}

/* Its jumps are emulated from well before the counter wraps. Emulating them all would be slow. */
ASM_ROUTINE(emulated_code, REPEAT(240, "jmp 2f; 2:") REPEAT(48, FORCED "jmp 2f; 2:") "ret");

CHECK("pebs.emulated", SPEC, NEEDS_PEBS | NEEDS_FORCED_EMULATION | NEEDS_APIC,
      "An overflow on an emulated instruction is sampled, and no threshold PMI comes without a record")
{
	const struct workload emulated = { "emulated", emulated_code, 288, 288 };

	for_each_sampling_counter(c) {
		/* In ring 3, so that little else is counted. */
		const struct sampling sampling = {
			.counter = c,
			.run = RUN(emulated, 1, .in_ring3 = true),
			/* From Sapphire Rapids on, counter 0 takes no short period. */
			.first = 256 + 5,
			.period = PERIOD,
			.rings = SELECT_USR,
			.threshold = 1,
		};
		const uint32_t count = sample(sampling, 1);

		wait_for_pmis(1);
		expect_count(label("%s/record", c->name), count, EXACTLY(1),
			     "PEBS records written");
		if (!count)
			expect_count(label("%s/empty-pmi", c->name),
				     pmi_count() + !!(pmu_status() & STATUS_DS_BUFFER), EXACTLY(0),
				     "PMIs and buffer-overflow bits without a record");
	}
}
