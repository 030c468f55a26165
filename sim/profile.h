/* SPDX-License-Identifier: GPL-2.0-only */
/* What one simulated CPU has. */
#ifndef SIM_PROFILE_H
#define SIM_PROFILE_H

#include <stdbool.h>
#include <stdint.h>

#include "sim/catalog.h"
#include "sim/events.h"
#include "sim/sim.h"

enum sim_vendor {
	SIM_INTEL,
	SIM_AMD,
};

enum lbr_style {
	LBR_NONE,
	LBR_LEGACY, /* in the format that the capabilities give */
	LBR_ARCHITECTURAL,
	LBR_AMD,
};

enum lbr_trait {
	LBR_HAS_LOW_ADDRESSES = 1 << 0, /* from MSR 0x40, as on Core 2 */
	LBR_LACKS_SELECT = 1 << 1,
	LBR_HAS_HIDDEN_FLAG = 1 << 2, /* for a misprediction, although the format has none */
};

#define PEBS_FORMAT(format) \
	(CAPABILITY_PEBS_FORMAT(format) | CAPABILITY_PEBS_TRAP | CAPABILITY_PEBS_REGISTERS)

#define SIM_NODES 2
#define VENDOR_ID_LENGTH 12

struct uncore_profile {
	uint8_t df_counters, l3_counters, counters_per_umc;
	uint8_t spare_umc_counters; /* listed, beyond an equal share for each UMC */
	/* The populated memory channels of each node. */
	uint32_t channels[SIM_NODES];
};

struct profile {
	struct sim_profile_info info;
	enum sim_vendor vendor;
	/* CPUID's 12 letters, for a maker that follows that vendor's design; else empty. */
	char vendor_id[VENDOR_ID_LENGTH + 1];
	uint8_t family;
	uint8_t model;
	/* Intel's version, or 2 for AMD's PerfMonV2. Intel's 0 with counters is the P6 family. */
	uint8_t version;
	uint8_t general_counters;
	uint8_t fixed_bitmap;
	uint8_t width;
	/* Those of them that CPUID leaves out, by their bits in the global registers. */
	uint64_t unlisted_counters;
	/* It has PERF_METRICS, although its capabilities deny it. */
	bool hides_metrics;
	/* Intel: the selector bits that leaf 0x23 lists in EBX. */
	uint8_t extensions;
	/* AMD: PerfMonV2 without the freeze on PMI. */
	bool lacks_freeze;
	/* Intel: how many architectural events CPUID describes, and which of them are absent. */
	uint8_t listed_events;
	uint16_t absent_events;
	/* Those with codes of this core's own, ending with EV_NOTHING; or NULL. */
	const struct core_event *core_events;
	/* TSC ticks in one tick of the reference-cycle event on a general counter. */
	uint8_t reference_divider;
	bool has_pdcm;
	bool has_hle;
	uint64_t capabilities;
	enum lbr_style lbr;
	uint8_t lbr_depth;
	uint8_t lbr_traits; /* enum lbr_trait */
	/* Those that can sample, by their bits in the global registers. */
	uint64_t pebs_counters;
	/*
	 * On a hybrid, every second CPU is a small core that lists only this many general counters.
	 */
	uint8_t small_core_counters;
	/* Atom errata, which noise brings out: a VM entry counts as these events. */
	bool entry_adds_instruction;
	bool entry_adds_branch;
	/* Intel's registers, but none of its event codes, and no sign extension in a write. */
	bool is_zhaoxin;
	/* Status bits can be cleared only while the global control is not 0. */
	bool clear_needs_enable;
	struct uncore_profile uncore;
	/* The PCI device and vendor of a host bridge with chipset counters, or 0. */
	uint32_t bridge_id;
};

const struct profile *profile_find(const char *name);

struct sim_leaf {
	uint32_t leaf, subleaf;
	struct sim_cpuid answer;
};

/*
 * Describes the PMU that one CPU reports in these leaves of CPUID, and in IA32_PERF_CAPABILITIES.
 * A leaf that is missing reads as 0. The result has only what the architecture lets software
 * discover: no legacy LBR, no PEBS, no uncore and no model-specific events.
 */
void profile_from_cpuid(struct profile *profile, const struct sim_leaf *leaves, size_t count,
			uint64_t capabilities);

#endif
