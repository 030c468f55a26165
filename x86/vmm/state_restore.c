// SPDX-License-Identifier: GPL-2.0-only
/*
 * Saving the MSRs that KVM lists and restoring them loses nothing: in any order, in any shape, at
 * any moment, into a new VM or into the same one.
 */
#include "lib/x86/measure/free_running.h"
#include "lib/x86/measure/pmu_state.h"
#include "lib/x86/smp/smp.h"
#include "x86/armed.h"
#include "x86/vmm/plans.h"
#include "x86/vmm/registers.h"

/* A new VM faults its pages in, and where an entry is counted, each fault adds one. */
#define MOST_ENTRIES 1024
#define FAR_FROM_OVERFLOW 0x10000000

enum order {
	AS_LISTED,
	REVERSED,
	SHUFFLED,
	ORDERS
};

static const char *const order_names[ORDERS] = { "listed", "reversed", "shuffled" };

static struct snapshot snapshot SCRATCH;
static struct sweep kept, stays;
static uint32_t half;

static void choose_order(enum order order)
{
	const struct msr_list *listed = vmm_listed_msrs();
	struct msr_list list = *listed;

	for (uint32_t i = 0; order == REVERSED && i < list.count; i++)
		list.msrs[i] = listed->msrs[list.count - 1 - i];
	if (order == SHUFFLED)
		shuffle(list.msrs, list.count);
	snapshot_init(&snapshot, &list);
}

static uint64_t own_half(void)
{
	return half_of_counters(half + this_cpu()->index);
}

/* Half the counters run in ring 3. Of the rest, those that the global control holds would too. */
static void plant(void)
{
	const uint64_t running = own_half();

	list_registers();
	clear_registers();
	state_plant(running);
	scramble_registers(running | (pmu()->counter_bits & ~pmu_enables()));
	for_each_usable_counter(c)
		if (!(pmu_enables() & c->global_bit))
			counter_select(c, select_in(c->event, SELECT_USR));
	pmi_arm(PMI_AS_VECTOR, NULL);
	note_registers();
}

static void expect_restored(void)
{
	const uint64_t running = on_this_cpu(free_running).counters;

	sweep_registers_kept(&kept);
	expect_free_running_goes_on();
	for_each_counter_if(c, !(running & c->global_bit))
		for_each_register(reg)
			if (reg->addresses[0] == c->main.count_msr)
				sweep_bits(&stays, counter_read(c), *noted_value(reg),
					   "%s of CPU %u", c->name, this_cpu()->index);
	expect_count(cpu_label("pmi", NULL), pmi_count(), EXACTLY(0));
}

static void expect_nothing_lost(void)
{
	const uint32_t refused = snapshot_refusal(&snapshot);

	expect_that("transferred", !refused, "every listed MSR",
		    refused ? label("a refusal of %#x", refused) : "that",
		    "what KVM saves and restores");
	smp_in_turn(expect_restored);
	expect_sweep("registers", &kept);
	if (stays.trials)
		expect_sweep("stopped", &stays);
	smp_in_turn(clear_registers);
}

static void expect_migration(enum order order)
{
	choose_order(order);
	smp_in_turn(plant);
	vmm_migrate_msrs(&snapshot);
	expect_nothing_lost();
}

CHECK("state.restore", KVM_API, NEEDS_REQUESTS | NEEDS_APIC,
      "Restored into a new VM in any order, each register is as it was, and what ran runs on")
{
	for (enum order order = 0; order < ORDERS; order++) {
		half = order;
		case_group("%s", order_names[order]);
		expect_migration(order);
	}
	/* The VM in the middle never runs, so it has acted on nothing that it was given. */
	case_group("twice");
	choose_order(AS_LISTED);
	smp_in_turn(plant);
	add_migration(&snapshot);
	vmm_migrate_msrs(&snapshot);
	expect_nothing_lost();
}

CHECK("state.restore-shapes", KVM_API, NEEDS_SHAPES | NEEDS_APIC,
      "The same list saves and restores a smaller PMU, or none, and nothing in it is refused")
{
	struct named_plan plans[MAX_PLANS];
	const uint32_t count = smaller_plans(plans);

	for (const struct named_plan *plan = plans; plan < plans + count; plan++) {
		half = plan - plans + 1;
		case_group("%s", plan->name);
		if (enter_plan(&plan->plan))
			expect_migration(half % 2 ? AS_LISTED : SHUFFLED);
	}
	case_group("none");
	if (precondition("disabled", vmm_extension(EXTENSION_PMU_CAPABILITY) > 0,
			 "needs KVM_CAP_PMU_CAPABILITY")) {
		const struct vm_plan none = disabled_plan();

		vmm_new_vm(&none);
		choose_order(AS_LISTED);
		vmm_migrate_msrs(&snapshot);
		expect_bits("transferred", snapshot_refusal(&snapshot), 0,
			    "the first MSR that KVM refuses");
	}
}

/* The other half runs now, and the status, the enables and all else differ too. */
static void go_astray(void)
{
	const struct free_running planted = on_this_cpu(free_running);
	uint64_t others = half_of_counters(half + this_cpu()->index + 1);

	/* KVM may start a restored counter before it stops one of these, so both must fit. */
	while (others &&
	       as_many_as_are_free(planted.counters | others) != (planted.counters | others))
		others &= others - 1;
	clear_registers();
	free_running_start(others, 0);
	scramble_registers(on_this_cpu(free_running).counters);
	on_this_cpu(free_running) = planted;
	pmi_arm(PMI_AS_VECTOR, NULL);
}

CHECK("state.roll-back", KVM_API, NEEDS_REQUESTS | NEEDS_APIC,
      "Restored into the VM that it came from, a state replaces all that has happened since")
{
	for (enum order order = 0; order < ORDERS; order++) {
		half = order;
		case_group("%s", order_names[order]);
		choose_order(order);
		smp_in_turn(plant);
		add_save(&snapshot);
		request_send();
		smp_in_turn(go_astray);
		add_restore(&snapshot);
		request_send();
		expect_nothing_lost();
	}
}

static struct register_table fresh[VMM_MAX_CPUS] SCRATCH;

/* A CPU that has the first one's PMU must start as that one did. */
static void note_fresh(void)
{
	const uint32_t index = this_cpu()->index;

	list_registers();
	note_registers();
	if (index && pmu()->counter_bits == per_cpu(pmu_caps, smp_cpu(0)).counter_bits)
		fresh[index] = fresh[0];
	else
		fresh[index] = on_this_cpu(register_table);
}

static void sweep_as_fresh(void)
{
	on_this_cpu(register_table) = fresh[this_cpu()->index];
	sweep_registers_kept(&kept);
	execute(RUN(mixed_loop, PASSES, .in_ring3 = true));
	sweep_registers_kept(&stays);
}

static void expect_as_fresh(const char *when)
{
	case_group("%s", when);
	smp_in_turn(sweep_as_fresh);
	expect_sweep("registers", &kept);
	expect_sweep("stopped", &stays);
}

CHECK("state.reset", KVM_API, NEEDS_REQUESTS | NEEDS_APIC,
      "Every new vCPU starts alike, and restoring what was saved of it then resets a PMU in use")
{
	vmm_new_vm(&(struct vm_plan){ 0 });
	smp_in_turn(note_fresh);
	choose_order(AS_LISTED);
	add_save(&snapshot);
	request_send();
	expect_as_fresh("new");
	for (half = 0; half <= 1; half++) {
		smp_in_turn(plant);
		add_restore(&snapshot);
		request_send();
		expect_as_fresh(label("half%u", half));
	}
}

static void arm_own_half(void)
{
	arm_overflow(own_half());
}

/* The selectors stay as they are, so only the counts can tell the host when to interrupt. */
static void write_armed_counts(uint64_t count)
{
	for_each_counter_in(c, on_this_cpu(free_running).counters)
		counter_write(c, count);
}

static void put_off_overflow(void)
{
	write_armed_counts(FAR_FROM_OVERFLOW);
}

static void bring_on_overflow(void)
{
	write_armed_counts(-PERIOD);
}

static void expect_no_overflow(void)
{
	free_running_spin(NULL, PERIOD);
	wait_out_skid();
	expect_count(cpu_label("pmi", NULL), pmi_count(), EXACTLY(0));
	expect_bits(cpu_label("status", NULL), pmu_overflowed_counters(), 0);
}

static void roll_back(void (*before_save)(void), void (*after_save)(void))
{
	smp_in_turn(arm_own_half);
	smp_in_turn(before_save);
	add_save(&snapshot);
	request_send();
	smp_in_turn(after_save);
	add_restore(&snapshot);
	request_send();
}

CHECK("state.overflow", KVM_API, NEEDS_REQUESTS | NEEDS_APIC,
      "A restored counter overflows when its count says, in any order and in a new VM or the same")
{
	for (enum order order = 0; order < ORDERS; order++) {
		half = order;
		case_group("%s", order_names[order]);
		choose_order(order);
		smp_in_turn(arm_own_half);
		vmm_migrate_msrs(&snapshot);
		smp_in_turn(expect_overflow_on_time);
	}
	choose_order(AS_LISTED);
	case_group("rolled-back/near");
	roll_back(bring_on_overflow, put_off_overflow);
	smp_in_turn(expect_overflow_on_time);
	case_group("rolled-back/far");
	roll_back(put_off_overflow, bring_on_overflow);
	smp_in_turn(expect_no_overflow);
}

/* The argument is the request's address. */
WORKLOAD(request_loop, "request", 2, 0, "mov %edi, %eax; out %eax, $" STRING(REQUEST_PORT));

/* Counts through a request that only saves, or that migrates too. Returns the count at its end. */
static uint64_t count_through(const struct counter *c, uint64_t select, uint64_t preset,
			      bool migrates)
{
	uint64_t count;

	if (migrates)
		add_migration(&snapshot);
	else
		add_save(&snapshot);
	count = count_from(c, select, preset,
			   RUN(request_loop, 1, WITH_ARGUMENT(request_address())));
	request_was_sent();
	return count;
}

static uint64_t saved_count(const struct counter *c)
{
	for (const struct host_msr *msr = snapshot.msrs[0]; msr < snapshot.msrs[0] + snapshot.count;
	     msr++)
		for_each_alias(a, c)
			if (msr->index == a->count_msr)
				return msr->value;
	return 0;
}

static void expect_no_event_lost(const struct counter *c)
{
	const uint64_t select = select_of(c->event);
	const int64_t most_added = MOST_ENTRIES * exit_overcount(c->event).max;
	int64_t plain = INT64_MAX, migrated = INT64_MAX;

	for (uint32_t try = 0; try < MAX_TRIES; try++) {
		for (uint32_t i = 0; i < 2; i++)
			plain = least(plain, (int64_t)count_through(c, select, 0, false));
		migrated = least(migrated, (int64_t)count_through(c, select, 0, true));
		if (in_range(migrated - plain, BETWEEN(0, most_added)) || (try && migrated < plain))
			break;
	}
	expect_count(label("%s/count", c->name), migrated, BETWEEN(plain, plain + most_added),
		     "events counted across a migration");
}

/* The count is 0 when it is saved, so the overflow is the last thing that the old VM did. */
static void expect_last_overflow_kept(const struct counter *c)
{
	const uint64_t select = select_of(c->event) | SELECT_INT;
	int64_t to_save = INT64_MAX;

	for (uint32_t try = 0; try < 3; try++) {
		count_through(c, select, 0, false);
		to_save = least(to_save, (int64_t)saved_count(c));
	}
	if (!precondition(label("%s/at-exit", c->name), to_save > 0, "no count was saved"))
		return;
	pmi_arm(PMI_AS_VECTOR, NULL);
	count_through(c, select, -to_save, true);
	wait_for_pmis(1);
	expect_count(label("%s/at-exit/pmi", c->name), pmi_count(), EXACTLY(1));
	if (pmu()->status_msr)
		expect_bits(label("%s/at-exit/status", c->name), pmu_overflowed_counters(),
			    c->global_bit);
	pmu_reset();
}

static void expect_pending_pmi_kept(const struct counter *c)
{
	pmi_arm(PMI_AS_VECTOR, NULL);
	interrupts_off();
	counter_write(c, -PERIOD);
	counter_select(c, select_of(c->event) | SELECT_INT);
	run_past_wrap_quietly();
	run_until_wrapped(c);
	vmm_migrate_msrs(&snapshot);
	interrupts_on();
	wait_for_pmis(1);
	expect_count(label("%s/pending/pmi", c->name), pmi_count(), EXACTLY(1));
	pmu_reset();
}

CHECK("state.any-moment", KVM_API, NEEDS_REQUESTS | NEEDS_APIC,
      "A save loses no event, no overflow and no interrupt, even of the instruction just before it")
{
	const struct counter *general = another_counter(EVENT_INSTRUCTIONS, NULL);

	choose_order(AS_LISTED);
	for_each_counter_if(c, c == general || (c->is_fixed && c->event == EVENT_INSTRUCTIONS)) {
		expect_no_event_lost(c);
		expect_last_overflow_kept(c);
	}
	if (precondition("pending", general, "no general counter counts instructions"))
		expect_pending_pmi_kept(general);
}
