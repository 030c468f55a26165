/* The simulated CPUs. Each has the geometry of the real part that it is named after. */
#include <string.h>

#include "lib/x86/lbr_regs.h"
#include "lib/x86/pebs_regs.h"
#include "lib/x86/pmu_regs.h"
#include "sim/profile.h"

#define PEBS_FORMAT(format) \
	(CAPABILITY_PEBS_FORMAT(format) | CAPABILITY_PEBS_TRAP | CAPABILITY_PEBS_REGISTERS)

static const struct profile profiles[] = {
	{
		.info = { "intel-v1", "Yonah: two general counters and no global control",
			  SIM_BASE_SKYLAKE },
		.family = 6,
		.model = 0x0e,
		.version = 1,
		.general_counters = 2,
		.width = 40,
		.listed_events = 7,
		.reference_divider = 12,
	},
	{
		.info = { "intel-v2", "Penryn: fixed counters, global control, legacy freeze",
			  SIM_BASE_SKYLAKE },
		.family = 6,
		.model = 0x17,
		.version = 2,
		.general_counters = 2,
		.fixed_bitmap = 0x7,
		.width = 40,
		.listed_events = 7,
		.reference_divider = 8,
		.has_pdcm = true,
		.capabilities = LBR_FORMAT_OFFSETS | PEBS_FORMAT(0),
		.lbr = LBR_LEGACY,
		.lbr_depth = 4,
		.pebs_counters = 0x1,
	},
	{
		.info = { "intel-v3", "Lynnfield: AnyThread, and two events that CPUID hides",
			  SIM_BASE_SKYLAKE },
		.family = 6,
		.model = 0x1e,
		.version = 3,
		.general_counters = 4,
		.fixed_bitmap = 0x7,
		.width = 48,
		.listed_events = 7,
		.absent_events = 0x44,
		.reference_divider = 20,
		.has_pdcm = true,
		.capabilities = CAPABILITY_FREEZE_IN_SMM | LBR_FORMAT_FLAGS | PEBS_FORMAT(1),
		.lbr = LBR_LEGACY,
		.lbr_depth = 16,
		.pebs_counters = 0xf,
	},
	{
		.info = { "intel-v4", "Skylake server: full-width writes, streamlined freeze, HLE",
			  SIM_BASE_SKYLAKE },
		.family = 6,
		.model = 0x55,
		.version = 4,
		.general_counters = 4,
		.fixed_bitmap = 0x7,
		.width = 48,
		.listed_events = 7,
		.reference_divider = 5,
		.has_pdcm = true,
		.has_hle = true,
		.capabilities = CAPABILITY_FREEZE_IN_SMM | CAPABILITY_FULL_WIDTH | LBR_FORMAT_INFO |
				PEBS_FORMAT(3),
		.lbr = LBR_LEGACY,
		.lbr_depth = 32,
		.pebs_counters = 0xf,
	},
	{
		.info = { "intel-v5", "Ice Lake server: eight general counters, slots and metrics",
			  SIM_BASE_ICELAKE },
		.family = 6,
		.model = 0x6a,
		.version = 5,
		.general_counters = 8,
		.fixed_bitmap = 0xf,
		.width = 48,
		.listed_events = 8,
		.reference_divider = 6,
		.has_pdcm = true,
		.capabilities = CAPABILITY_FREEZE_IN_SMM | CAPABILITY_FULL_WIDTH |
				CAPABILITY_METRICS | LBR_FORMAT_INFO | PEBS_FORMAT(4) |
				CAPABILITY_PEBS_BASELINE,
		.lbr = LBR_LEGACY,
		.lbr_depth = 32,
		.pebs_counters = 0xf000000ff,
	},
	{
		.info = { "intel-v6",
			  "Clearwater Forest: leaf 0x23, aliases, a gap in the fixed counters",
			  SIM_BASE_ICELAKE },
		.family = 6,
		.model = 0xdd,
		.version = 6,
		.general_counters = 8,
		.fixed_bitmap = 0x77,
		.width = 48,
		.listed_events = 13,
		.absent_events = 0x1000,
		.reference_divider = 3,
		.has_pdcm = true,
		.capabilities = CAPABILITY_FREEZE_IN_SMM | CAPABILITY_FULL_WIDTH |
				LBR_FORMAT_ARCHITECTURAL | PEBS_FORMAT(5) |
				CAPABILITY_PEBS_BASELINE,
		.lbr = LBR_ARCHITECTURAL,
		.lbr_depth = 32,
		.pebs_counters = 0x7000000ff,
		.entry_adds_instruction = true,
	},
	{
		.info = { "intel-none", "Intel with the PMU switched off", SIM_BASE_SKYLAKE },
		.family = 6,
		.model = 0x55,
	},
	{
		.info = { "atom", "Cedarview: chipset counters, and VM entries that count",
			  SIM_BASE_SKYLAKE },
		.family = 6,
		.model = 0x36,
		.version = 3,
		.general_counters = 2,
		.fixed_bitmap = 0x7,
		.width = 40,
		.listed_events = 7,
		.reference_divider = 14,
		.has_pdcm = true,
		.entry_adds_instruction = true,
		.entry_adds_branch = true,
		.bridge_id = 0x0bf28086,
	},
	{
		.info = { "intel-p6", "Pentium M: two counters that CPUID does not describe",
			  SIM_BASE_SKYLAKE },
		.family = 6,
		.model = 0x0d,
		.general_counters = 2,
		.width = 40,
	},
	{
		.info = { "zhaoxin", "ZX-E: Intel's version 2 with other event codes",
			  SIM_BASE_SKYLAKE },
		.vendor_id = "  Shanghai  ",
		.family = 7,
		.model = 0x3b,
		.version = 2,
		.general_counters = 4,
		.fixed_bitmap = 0x7,
		.width = 48,
		.listed_events = 7,
		.reference_divider = 20,
	},
	{
		.info = { "zhaoxin-c",
			  "ZX-C: only cycles, and status that clears only when enabled",
			  SIM_BASE_SKYLAKE },
		.vendor_id = "CentaurHauls",
		.family = 6,
		.model = 0x19,
		.version = 2,
		.general_counters = 3,
		.fixed_bitmap = 0x7,
		.width = 40,
		.listed_events = 7,
		.clear_needs_enable = true,
	},
	{
		.info = { "amd-k7", "Family 10h: the four legacy counters", SIM_BASE_RYZEN },
		.vendor = SIM_AMD,
		.family = 0x10,
		.model = 0x04,
		.general_counters = K7_COUNTERS,
		.width = AMD_COUNTER_WIDTH,
	},
	{
		.info = { "amd-core", "Zen: the core extension's six counters", SIM_BASE_RYZEN },
		.vendor = SIM_AMD,
		.family = 0x17,
		.model = 0x01,
		.general_counters = CORE_EXTENSION_COUNTERS,
		.width = AMD_COUNTER_WIDTH,
	},
	{
		.info = { "amd-v2", "Zen 4: PerfMonV2, freeze, and two nodes of uncore",
			  SIM_BASE_RYZEN },
		.vendor = SIM_AMD,
		.family = 0x19,
		.model = 0x11,
		.version = 2,
		.general_counters = CORE_EXTENSION_COUNTERS,
		.width = AMD_COUNTER_WIDTH,
		.reference_divider = 3,
		.lbr = LBR_AMD,
		.lbr_depth = 16,
		.uncore = { .df_counters = 16,
			    .l3_counters = 6,
			    .counters_per_umc = 4,
			    .channels = { 0x216, 0x840 } },
	},
	{
		.info = { "hygon", "Dhyana: Zen under another name, with its uncore",
			  SIM_BASE_RYZEN },
		.vendor = SIM_AMD,
		.vendor_id = "HygonGenuine",
		.family = 0x18,
		.model = 0x00,
		.general_counters = CORE_EXTENSION_COUNTERS,
		.width = AMD_COUNTER_WIDTH,
		.uncore = { .df_counters = 4, .l3_counters = 6, .channels = { 0x3 } },
	},
	{
		.info = { "amd-none", "AMD with the PMU switched off", SIM_BASE_RYZEN },
		.vendor = SIM_AMD,
		.family = 0x17,
		.model = 0x01,
	},
};

const struct sim_profile_info *sim_profile_at(size_t index)
{
	return index < ARRAY_SIZE(profiles) ? &profiles[index].info : NULL;
}

const struct profile *profile_find(const char *name)
{
	for_each_in(profile, profiles)
		if (!strcmp(profile->info.name, name))
			return profile;
	return NULL;
}
