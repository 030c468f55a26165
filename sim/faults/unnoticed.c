// SPDX-License-Identifier: GPL-2.0-only
/*
 * Bugs that pass for something harmless: an absent PMU, an erratum, or a rule that holds in vain.
 */
#include "sim/faults/common.h"

static enum sim_answer counters_hold_nothing(struct pmu *pmu, uint32_t msr, uint64_t value)
{
	const bool is_legacy = msr >= MSR_K7_SELECT(0) && msr < MSR_K7_COUNTER(K7_COUNTERS);
	const bool is_extended =
		msr >= MSR_CORE_SELECT(0) && msr < MSR_CORE_SELECT(CORE_EXTENSION_COUNTERS);

	return lower(pmu)->wrmsr(pmu, msr, is_legacy || is_extended ? 0 : value);
}

FAULT("amd-all-counters-dead", "caps.listed", "amd-core",
      "CPUID lists six counters, and none holds a value", .ops.wrmsr = counters_hold_nothing);

static void leaks_at_each_exit(struct pmu *pmu, uint8_t cpl)
{
	const struct activity leak = {
		.events = { [EV_INSTRUCTIONS] = fault_of(pmu)->amount,
			    [EV_BRANCHES] = 1,
			    [EV_CYCLES] = 8 },
		.cpl = cpl,
	};

	lower(pmu)->resume(pmu, cpl);
	pmu_observe(pmu, &leak);
}

FAULT("exit-leaks-like-an-atom", "exits.cpuid", "intel-v4",
      "One branch and three instructions of the host's are counted at each VM exit",
      .ops.resume = leaks_at_each_exit, .amount = 3);
FAULT("amd-exit-leaks-like-vmrun", "exits.cpuid", "amd-v2",
      "One more branch than VMRUN is counted at each VM exit", .ops.resume = leaks_at_each_exit,
      .amount = 1);

/* Drops emulated events on a counter whose selector has any of .bits. */
static void filter_drops_emulation(struct pmu *pmu, uint32_t slot, const struct activity *activity)
{
	const bool is_dropped = activity->insn && activity->insn->exit &&
				(pmu->counters[slot].select & fault_of(pmu)->bits);
	const int64_t events = activity->events[pmu->counters[slot].counting.event];

	count_adjusted(pmu, slot, activity, is_dropped ? -events : 0);
}

FAULT("cmask-drops-emulation", "emulated.cmask", "intel-v4",
      "No emulated event counts when CMASK is not 0", .ops.count = filter_drops_emulation,
      .bits = SELECT_CMASK(0xff), IMITATES("emulation-not-counted-with-cmask"));
FAULT("amd-edge-drops-emulation", "emulated.cmask", "amd-v2",
      "No emulated event counts with edge detection", .ops.count = filter_drops_emulation,
      .bits = SELECT_EDGE, IMITATES("emulation-not-counted-with-cmask"));
FAULT("invert-drops-emulation", "emulated.cmask", "intel-v5", "No emulated event counts with INV",
      .ops.count = filter_drops_emulation, .bits = SELECT_INVERT,
      IMITATES("emulation-not-counted-with-cmask"));

MISDECODE(invert_counts_all,
	  counting->cmask = counting->invert && !counting->edge ? UINT8_MAX : counting->cmask)
FAULT("invert-counts-every-cycle", "control.invert", "intel-v4",
      "With INV, CMASK is taken for its highest value", .ops.decode = invert_counts_all);

MISDECODE(high_cmask_is_dead, counting->locally_enabled &= counting->cmask < 2)
FAULT("high-cmask-never-counts", "control.invert", "amd-core",
      "A counter with a CMASK above 1 is never started", .ops.decode = high_cmask_is_dead);

MISDECODE(plain_edge_is_dead, counting->locally_enabled &= !counting->edge || counting->invert)
FAULT("edge-needs-invert", "control.edge", "intel-v4", "Edge detection counts nothing without INV",
      .ops.decode = plain_edge_is_dead);

MISDECODE(edge_loses_cmask, counting->cmask = counting->edge ? 1 : counting->cmask)
FAULT("edge-ignores-cmask", "control.edge", "amd-v2", "Edge detection takes any CMASK for 1",
      .ops.decode = edge_loses_cmask);

static void lbr_group_writes_nothing(struct pmu *pmu, const struct sample *sample)
{
	if (!(sample->groups & PEBS_GROUP_LBR))
		lower(pmu)->sample(pmu, sample);
}

FAULT("pebs-lbr-group-no-records", "pebs.branches", "intel-v5",
      "No record is written if it would hold branches", .ops.sample = lbr_group_writes_nothing);

static void small_buffer_stays_empty(struct pmu *pmu, const struct sample *sample)
{
	struct debug_store store;

	if (pebs_read_store(pmu, &store) &&
	    (int64_t)(store.maximum - store.base) >= fault_of(pmu)->amount)
		lower(pmu)->sample(pmu, sample);
}

FAULT("pebs-small-buffer-no-records", "pebs.full", "intel-v5",
      "No record is written to a buffer of less than a page",
      .ops.sample = small_buffer_stays_empty, .amount = 4096);

/* Instructions until the PMI that is on its way arrives, or 0. */
FAULT_STATE(uint32_t, pmi_distance)

static void signal_late(struct pmu *pmu)
{
	*pmi_distance(pmu) = fault_of(pmu)->amount;
}

static void exit_loses_late_pmi(struct pmu *pmu, const struct sim_insn *insn)
{
	if (insn->exit == SIM_EXIT_CPUID)
		*pmi_distance(pmu) = 0;
	lower(pmu)->retire(pmu, insn);
	if (*pmi_distance(pmu) && !--*pmi_distance(pmu))
		lower(pmu)->signal(pmu);
}

FAULT("exit-loses-late-pmi", "overflow.before-exit", "amd-core",
      "A PMI that is still on its way at an intercepted CPUID is lost", .ops.signal = signal_late,
      .ops.retire = exit_loses_late_pmi, .amount = 400,
      IMITATES("late-overflow-ignored late-pmi-goes-to-host"));
