/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Defects of stock hypervisors that the oracle can imitate. A run that only an imitation explains
 * fails under that defect's name, which known-issues.cfg may excuse. Any other bug in the same
 * register is then still a divergence of its own.
 */
#ifndef RUNNER_EXPLORE_DEFECTS_H
#define RUNNER_EXPLORE_DEFECTS_H

#include "lib/bits.h"

#define DEFECTS(DEFECT)                                                          \
	DEFECT(RUNNING_WRITE_KEEPS_OFFSET, "running-write-keeps-offset")         \
	DEFECT(RUNNING_WRITE_KEEPS_PERIOD, "running-write-keeps-period")         \
	DEFECT(SHORT_PERIOD_LOST, "short-period-lost")                           \
	DEFECT(SHORT_PERIOD_NEVER_COUNTS, "short-period-never-counts")           \
	DEFECT(BRANCH_PERIOD_TAKEN_FOR_BTS, "branch-period-taken-for-bts")       \
	DEFECT(LATE_OVERFLOW_LOST, "late-overflow-lost")                         \
	DEFECT(LATE_THRESHOLD_LOST, "late-threshold-lost")                       \
	DEFECT(LATE_PMI_GOES_TO_HOST, "late-pmi-goes-to-host")                   \
	DEFECT(EMULATED_OVERFLOW_USES_OLD_INT, "emulated-overflow-uses-old-int") \
	DEFECT(REP_COUNTED_MANY_TIMES, "rep-counted-many-times")                 \
	DEFECT(EMULATION_IGNORES_CMASK, "emulation-ignores-cmask")               \
	DEFECT(LEAVE_IS_A_BRANCH, "leave-is-a-branch")                           \
	DEFECT(EMULATION_NOT_COUNTED, "emulation-not-counted")                   \
	DEFECT(VMWARE_COUNTERS_ALWAYS_ON, "vmware-counters-always-on")           \
	DEFECT(RDPMC_DROPS_HIGH_BITS, "rdpmc-drops-high-bits")                   \
	DEFECT(RDPMC_READS_HOST_UNCORE, "rdpmc-reads-host-uncore")               \
	DEFECT(AMD_LVTPC_MASKED, "amd-lvtpc-masked")                             \
	DEFECT(FILTER_WAITS, "filter-waits-for-reprogramming")                   \
	DEFECT(FILTER_MISSES_EMULATION, "filter-misses-emulation")               \
	DEFECT(NO_FREEZE_ON_PMI, "no-freeze-on-pmi")                             \
	DEFECT(MIGRATION_LOSES_OVERFLOW, "migration-loses-overflow")             \
	DEFECT(L2_HAS_OWN_ENABLES, "l2-has-own-enables")                         \
	DEFECT(LBR_SAVED_UP_TO_GAP, "lbr-saved-up-to-gap")                       \
	DEFECT(STOPPED_LBR_RELEASED, "stopped-lbr-released")                     \
	DEFECT(EMULATED_OVERFLOW_NOT_SAMPLED, "emulated-overflow-not-sampled")   \
	DEFECT(PEBS_ALWAYS_ADAPTIVE, "pebs-always-adaptive")                     \
	DEFECT(EVENT_BIT_TAKEN_FOR_TSX, "event-bit-taken-for-tsx")               \
	DEFECT(WRAP_REPORTED_TWICE, "wrap-reported-twice")                       \
	DEFECT(HOSTS_PMI_FREEZES_LBR, "hosts-pmi-freezes-lbr")                   \
	DEFECT(PEBS_STOPS_OTHER_COUNTERS, "pebs-stops-other-counters")           \
	DEFECT(STATUS_SET_MISSING, "status-set-missing")                         \
	/* From here on they are Xen's. */                                       \
	DEFECT(STATUS_NEEDS_PMI, "status-needs-pmi")                             \
	DEFECT(STATUS_SHARED, "status-shared-by-vcpus")                          \
	DEFECT(PMI_ADDS_ONE, "pmi-adds-one")                                     \
	DEFECT(PMI_DOES_NOT_MASK, "pmi-does-not-mask")                           \
	DEFECT(IDLE_MASKS_LVTPC, "idle-masks-lvtpc")                             \
	DEFECT(RDPMC_READS_OTHER_VCPU, "rdpmc-reads-other-vcpu")                 \
	DEFECT(ONE_STOP_STOPS_ALL, "one-stop-stops-all")                         \
	DEFECT(NMI_WAITS_FOR_STI, "nmi-waits-for-sti")                           \
	DEFECT(ABSENT_COUNTER_READS, "absent-counter-reads")                     \
	DEFECT(ANY_THREAD_REFUSED, "any-thread-refused")                         \
	DEFECT(GUEST_ONLY_READS_BACK, "guest-only-reads-back")                   \
	DEFECT(RESERVED_SELECT_BITS_FAULT, "reserved-select-bits-fault")

#define DEFECT_ENUM(id, name) DEFECT_##id,
#define DEFECT_NAME(id, name) name,

enum defect {
	DEFECTS(DEFECT_ENUM) DEFECT_COUNT
};

/* A set has a bit for each. One hypervisor's defect must not be named for another's symptom. */
#define KVM_DEFECTS (BIT(DEFECT_STATUS_NEEDS_PMI) - 1)
#define XEN_DEFECTS                                                                     \
	(((BIT(DEFECT_COUNT) - 1) & ~KVM_DEFECTS) | BIT(DEFECT_EMULATION_NOT_COUNTED) | \
	 BIT(DEFECT_RDPMC_READS_HOST_UNCORE))

static inline const char *defect_name(enum defect defect)
{
	static const char *const names[] = { DEFECTS(DEFECT_NAME) };

	return names[defect];
}

#endif
