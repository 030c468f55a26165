// SPDX-License-Identifier: GPL-2.0-only
/* The LBR and PEBS, under a filter and across a save. */
#include "lib/x86/pmu/lbr.h"
#include "x86/sampler.h"
#include "x86/vmm/filtering.h"

/*
 * The LBR stays on, since a host may drop the records of one that has stopped. So they are read
 * with no branch after the loop's, to push them out.
 */
static void expect_lbr_records(const char *name)
{
	/* Each holds the number of a register, and then its low half. */
	uint32_t sources[LBR_MAX_DEPTH], *next = sources;
	uint32_t passes = 2 * LBR_MAX_DEPTH, branch, of_loop = 0;

	for (uint32_t i = 0; i < LBR_MAX_DEPTH; i++)
		sources[i] = lbr()->from_msr + i % lbr()->depth * lbr()->stride;
	trace_note("run a loop, and read every LBR_FROM at its end");
	/* clang-format off */
	asm volatile("1: dec %[passes]\n"
		     "2: jnz 1b\n"
		     REPEAT(LBR_MAX_DEPTH, "mov (%[next]), %%ecx; rdmsr\n"
					   "mov %%eax, (%[next]); add $4, %[next]")
		     "mov $2b, %[branch]"
		     : [passes] "+&r"(passes), [next] "+&r"(next), [branch] "=&a"(branch)
		     :
		     : "ecx", "edx", "cc", "memory");
	/* clang-format on */
	for (uint32_t i = 0; i < lbr()->depth; i++)
		of_loop += sources[i] == branch;
	expect_count(name, of_loop, AT_LEAST(1), "records of the loop's branch");
}

CHECK("filter.lbr", KVM_API, NEEDS_EVENT_FILTER | NEEDS_LBR,
      "A filter that denies every event leaves the LBR recording, and lets it be started")
{
	struct lbr_switch control = lbr_prepare(0);

	wrmsr(control.msr, control.on);
	deny_everything();
	expect_lbr_records("running");
	control = lbr_prepare(0);
	wrmsr(control.msr, control.on);
	expect_lbr_records("started");
	lbr_reset();
}

/* Only ring 3 is recorded, so the records hold still while the LBR stays on. */
static void expect_lbr_seen_from_outside(void)
{
	const struct lbr_switch control = lbr_prepare(LBR_SKIP_RING0);
	const uint32_t last = (lbr()->depth - 1) * lbr()->stride;
	const uint32_t msrs[] = { control.msr,	       lbr()->select_msr, lbr()->top_msr,
				  lbr()->from_msr,     lbr()->to_msr,	  lbr()->from_msr + last,
				  lbr()->to_msr + last };
	struct sweep same = { 0 };

	wrmsr(control.msr, control.on);
	/* Until now the host was free to drop it. */
	if (lbr()->select_msr)
		wrmsr(lbr()->select_msr, LBR_SKIP_RING0);
	execute(RUN(empty_loop, 2 * LBR_MAX_DEPTH + 1, .in_ring3 = true));
	for_each_element(msr, msrs) {
		uint64_t outside;

		if (*msr)
			sweep_bits(&same, vmm_read_msr(0, *msr, &outside) ? outside : UINT64_MAX,
				   rdmsr(*msr), "the VMM's read of %#x", *msr);
	}
	expect_sweep("read", &same);
	if (precondition("written", lbr()->holds_written_records, "this LBR takes no records")) {
		vmm_write_msr(0, lbr()->from_msr + last, pebs_loop_branch());
		expect_bits("written", rdmsr(lbr()->from_msr + last), pebs_loop_branch(),
			    "the record that the VMM wrote");
	}
}

static void expect_lbr_migrated(void)
{
	const struct lbr_switch control = lbr_prepare(0);
	const uint64_t on =
		control.on |
		(control.msr == MSR_DEBUGCTL && lbr()->can_freeze ? DEBUGCTL_FREEZE_LBR : 0);

	wrmsr(control.msr, on);
	vmm_migrate();
	expect_bits("control", rdmsr(control.msr), on);
	expect_lbr_records("recording");
}

CHECK("state.lbr", KVM_API, NEEDS_REQUESTS | NEEDS_LBR,
      "The VMM reaches the LBR's registers, and one that was recording goes on in the new VM")
{
	if (precondition("read", lbr()->filters & LBR_SKIP_RING0, "this LBR has no ring filter"))
		expect_lbr_seen_from_outside();
	if (precondition("control", vmm_lists_msr(lbr()->control_msr),
			 "KVM does not list the LBR's control"))
		expect_lbr_migrated();
	lbr_reset();
}

CHECK("filter.pebs", KVM_API, NEEDS_EVENT_FILTER | NEEDS_PEBS | NEEDS_APIC,
      "A denied event is not sampled by PEBS, and an allowed one is")
{
	for_each_sampling_counter(c) {
		const struct sampling sampling = plan_of(c, PERIOD, PERIOD, 1);
		struct event_filter *filter = filter_denying(c, pebs_select(c, 0));

		/* A counter that is given company for its place would lose that too. */
		if (!precondition(c->name, !(counters_needing_company() & c->global_bit),
				  "it samples only beside others of the same event"))
			continue;
		set_filter(filter);
		expect_count(label("%s/deny", c->name), sample(sampling, 0), EXACTLY(0),
			     "PEBS records");
		filter->action = FILTER_ALLOW;
		set_filter(filter);
		expect_count(label("%s/allow", c->name), sample(sampling, 1), AT_LEAST(1),
			     "PEBS records");
	}
}

/*
 * The VMM turns PEBS on by restoring it, for a counter that runs without it or in a new VM. Either
 * way the buffer is made again first, since the CPU will not wait for its pages to be mapped.
 */
static uint32_t records_after_restore(const struct counter *c, bool in_new_vm)
{
	static struct snapshot snapshot SCRATCH;
	struct sampling sampling = plan(c);
	const uint64_t select = pebs_select(c, SELECT_USR);

	sampling.run.in_ring3 = true;
	snapshot_init(&snapshot, vmm_listed_msrs());
	pebs_start(&sampling, false);
	counter_select(c, select);
	add_save(&snapshot);
	request_send();
	if (in_new_vm)
		vmm_new_vm(&(struct vm_plan){ 0 });
	pebs_start(&sampling, false);
	wrmsr(MSR_PEBS_ENABLE, 0);
	wrmsr(MSR_DS_AREA, 0);
	counter_select(c, in_new_vm ? 0 : select);
	add_restore(&snapshot);
	request_send();
	execute(sampling.run);
	pebs_stop();
	return pebs_record_count();
}

CHECK("state.pebs", KVM_API, NEEDS_REQUESTS | NEEDS_PEBS,
      "A counter that was sampling with PEBS when it was saved does so again once it is restored")
{
	const uint64_t alone = sampling_counters_or_skip() & ~counters_needing_company();

	for_each_counter_in(c, alone & -alone) {
		for (uint32_t in_new_vm = 0; in_new_vm <= 1; in_new_vm++) {
			uint32_t records = 0;

			for (uint32_t try = 0; try < SAMPLING_TRIES && !records; try++)
				records = records_after_restore(c, in_new_vm);
			expect_count(label("%s/%s", c->name, in_new_vm ? "new-vm" : "same-vm"),
				     records, AT_LEAST(1), "PEBS records");
		}
	}
}
