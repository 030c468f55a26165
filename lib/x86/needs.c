#include "lib/x86/needs.h"
#include "lib/cmdline.h"
#include "lib/platform.h"
#include "lib/x86/generic.h"
#include "lib/x86/gmch.h"
#include "lib/x86/actions.h"
#include "lib/x86/lbr.h"
#include "lib/x86/pebs.h"
#include "lib/x86/smp.h"

static const char *gmch_absence(void)
{
	static struct units units;

	units.count = 0;
	gmch_driver.probe(&units);
	return units.absence;
}

const char *platform_unmet_need(uint64_t needs)
{
	const struct pmu_caps *caps = pmu();
	const struct {
		enum need need;
		bool is_met;
		const char *reason;
	} table[] = {
		{ NEEDS_INTEL, caps->vendor == VENDOR_INTEL, "Intel only" },
		{ NEEDS_AMD, caps->vendor == VENDOR_AMD, "AMD only" },
		{ NEEDS_GLOBAL_STATUS, caps->status_msr, "needs version 2" },
		{ NEEDS_STATUS_SET, caps->status_set.msr, "needs Intel version 4 or PerfMonV2" },
		{ NEEDS_IN_USE, caps->in_use_msr, "needs Intel version 4" },
		{ NEEDS_FIXED_COUNTERS, caps->counter_count > caps->general_count,
		  "needs fixed counters" },
		{ NEEDS_APIC, this_cpu()->apic.mode != APIC_ABSENT, "needs a local APIC" },
		{ NEEDS_FORCED_EMULATION, caps->can_force_emulation,
		  "needs kvm.force_emulation_prefix=1" },
		{ NEEDS_MSR_FAULTS, !caps->ignores_unknown_msrs, "needs kvm.ignore_msrs=0" },
		{ NEEDS_PDCM, caps->capabilities_msr, "needs PDCM" },
		{ NEEDS_FREEZE, caps->freeze != FREEZE_NONE, "needs freeze on PMI" },
		{ NEEDS_METRICS, caps->capabilities & CAPABILITY_METRICS, "needs PERF_METRICS" },
		{ NEEDS_TSX, caps->has_tsx, "needs HLE or RTM" },
		{ NEEDS_RTM, caps->has_rtm, "needs RTM" },
		{ NEEDS_SVM,
		  (needs & NEEDS_SVM) && (cpuid(CPUID_AMD_FEATURES, 0).ecx & CPUID_AMD_ECX_SVM),
		  "needs SVM" },
		{ NEEDS_SMP, (needs & NEEDS_SMP) && (smp_count() > 1 || smp_promised() > 1),
		  "needs two CPUs" },
		{ NEEDS_MIGRATION, (needs & NEEDS_MIGRATION) && can_ask_for(ACTION_MIGRATE),
		  "needs pmucheck's runner, and an entry in the group migration" },
		{ NEEDS_LBR, (needs & NEEDS_LBR) && lbr_is_usable(),
		  "needs an LBR (QEMU: -cpu host,migratable=no)" },
		{ NEEDS_PEBS, (needs & NEEDS_PEBS) && pebs()->is_present,
		  "needs PEBS (QEMU: -cpu host,migratable=no, on Ice Lake servers or later)" },
	};

	/* Unless that was the point of the run, nothing may pass on a machine that lost its PMU. */
	if (caps->absence && ((needs & ~NEEDS_GMCH) || !cmdline_lists("expect", "no-pmu")))
		return "no PMU";
	if (needs & NEEDS_KNOWN_CORE)
		return generic_unknown_reason();
	if (caps->is_p6)
		return "needs an architectural PMU";
	if (needs & NEEDS_GMCH)
		return gmch_absence();
	for_each_in(row, table)
		if ((needs & row->need) && !row->is_met)
			return row->reason;
	return NULL;
}
