/* SPDX-License-Identifier: GPL-2.0-only */
/* One CPU's PMU, and the entry points that noise and faults wrap. */
#ifndef SIM_PMU_H
#define SIM_PMU_H

#include "lib/protocol.h"
#include "lib/x86/pmu_regs.h"
#include "sim/dump.h"
#include "sim/events.h"
#include "sim/gmch.h"
#include "sim/lbr.h"
#include "sim/noise.h"
#include "sim/pebs.h"
#include "sim/profile.h"
#include "sim/sim.h"
#include "sim/uncore.h"
#include "sim/vm.h"

/* Counters are indexed by their bit in the global registers. */
#define FIXED(i) (GLOBAL_FIXED_BASE + (i))
#define MAX_FIXED_COUNTERS 8
#define COUNTER_SLOTS FIXED(MAX_FIXED_COUNTERS)

#define METRIC_PARTS 4
#define FAULT_STATE_WORDS 128
#define CPUID_LAST_EXTENDED_LEAF 0x80000000

/* What happened in a few cycles. */
struct activity {
	uint32_t events[EV_COUNT];
	uint8_t cpl;
	const struct sim_insn *insn; /* NULL unless an instruction retired */
};

/* What a counter's control bits ask for. */
struct counting {
	enum sim_event event;
	bool locally_enabled, globally_enabled;
	bool in_ring0, in_ring3;
	bool in_host, in_guest;
	bool interrupts, invert, equal, edge;
	uint8_t cmask;
	/* Set by each layer whose count() matters to this counter. Otherwise none is called. */
	bool is_watched;
};

static inline bool counts_in_ring(const struct counting *counting, uint8_t cpl)
{
	return cpl ? counting->in_ring3 : counting->in_ring0;
}

struct pmu_counter {
	uint64_t count;
	uint64_t select;
	struct counting counting;
	bool condition_held; /* in the last cycle, for edge detection */
};

struct pmu {
	/* The only pointers, which a copy of the machine sets again. */
	struct sim *sim;
	struct profile *profile;
	uint32_t cpu;
	struct pmu_counter counters[COUNTER_SLOTS];
	uint64_t fixed_control, global_control, status, debugctl, misc_enable;
	uint64_t metrics[METRIC_PARTS];
	uint64_t running; /* counters whose enables all agree */
	uint64_t watched; /* those of them that a layer watches */
	uint32_t extra_trace; /* what a wrapper wants traced whatever is running */
	bool in_guest, svme;
	uint32_t reference_remainder;
	uint8_t branch_history[256];
	struct lbr lbr;
	uint64_t last_branch[LAST_BRANCH_MSRS]; /* AMD's, from MSR_LAST_BRANCH_FROM on */
	struct pebs pebs;
	bool traces_memory;
	struct core_caches caches;
	struct activity pending; /* memory events of the instruction in flight */
	bool has_accessed_memory;
};

/* What a hypervisor keeps of a vCPU's PMU while no CPU holds it. */
struct saved_pmu {
	uint64_t counts[COUNTER_SLOTS], selects[COUNTER_SLOTS];
	uint64_t fixed_control, global_control, status, misc_enable;
	uint32_t lvtpc;
};

/* Only function pointers: sim_add_layer() takes it for an array of them. */
struct pmu_ops {
	void (*reset)(struct pmu *pmu, bool is_init);
	void (*cpuid)(struct pmu *pmu, uint32_t leaf, uint32_t subleaf, struct sim_cpuid *answer);
	enum sim_answer (*rdmsr)(struct pmu *pmu, uint32_t msr, uint64_t *value);
	enum sim_answer (*wrmsr)(struct pmu *pmu, uint32_t msr, uint64_t value);
	enum sim_answer (*rdpmc)(struct pmu *pmu, uint64_t rcx, uint8_t cpl, bool pce,
				 uint64_t *value);
	void (*retire)(struct pmu *pmu, const struct sim_insn *insn);
	uint32_t (*spin)(struct pmu *pmu, const struct sim_insn *branch, uint32_t most);
	void (*interrupt)(struct pmu *pmu, const struct sim_interrupt *interrupt);
	void (*wake)(struct pmu *pmu, uint64_t ticks);
	void (*access)(struct pmu *pmu, enum sim_access kind, uint64_t linear, uint64_t physical);
	bool (*prepare_entry)(struct pmu *pmu, struct sim_guest *guest);
	void (*vm_exit)(struct pmu *pmu);
	/* A hypervisor, real or stand-in, resumes its guest. */
	void (*resume)(struct pmu *pmu, uint8_t cpl);
	/* The steps from a counter's controls to its interrupt. */
	void (*decode)(struct pmu *pmu, uint32_t slot, struct counting *counting);
	void (*count)(struct pmu *pmu, uint32_t slot, const struct activity *activity);
	void (*overflow)(struct pmu *pmu, uint32_t slot);
	void (*signal)(struct pmu *pmu);
	/* A branch while the LBR is recording, and an event that PEBS samples. */
	void (*branch)(struct pmu *pmu, const struct branch *branch);
	void (*sample)(struct pmu *pmu, const struct sample *sample);
	/* The stand-in hypervisor has saved a vCPU and acted on it, and now lets it run again. */
	void (*restore)(struct pmu *pmu, enum host_action action, struct saved_pmu *saved);
	/* It serves one call of a guest's request, and a VMM's access to one MSR in such a call. */
	int32_t (*call)(struct pmu *pmu, const struct call *call, union call_items *items);
	bool (*get_msr)(struct pmu *pmu, uint32_t msr, uint64_t *value);
	bool (*set_msr)(struct pmu *pmu, uint32_t msr, uint64_t value);
	/* The host bridge's configuration space, and the chipset's registers behind it. */
	enum sim_answer (*bridge_read)(struct pmu *pmu, uint8_t offset, uint32_t *value);
	enum sim_answer (*bridge_write)(struct pmu *pmu, uint8_t offset, uint32_t value);
	uint32_t (*gmch_read)(struct pmu *pmu, uint8_t reg);
	void (*gmch_write)(struct pmu *pmu, uint8_t reg, uint32_t value);
};

/* From the bottom. Each wraps some entry points of those beneath it. */
enum layer {
	LAYER_BASE,
	LAYER_LBR,
	LAYER_NESTING,
	LAYER_PEBS,
	LAYER_CORE,
	LAYER_UNCORE,
	LAYER_DUMP,
	LAYER_VM,
	LAYER_FILTER,
	LAYER_QUIRKS,
	LAYER_NOISE,
	LAYER_FAULT,
	LAYER_COUNT,
};

/* Nothing here points into it but struct pmu, so sim_clone() can copy it as bytes. */
struct sim {
	const struct sim_host *host;
	void *context;
	/* CPUs take the types of core of a hybrid dump in turn. */
	union {
		struct profile profile; /* of CPU 0 */
		struct profile profiles[MAX_CORE_TYPES];
	};
	struct cpu_dump dump; /* with no core unless the machine replays one */
	bool plays_hypervisor;
	struct pmu_ops ops; /* of the top layer */
	struct pmu_ops beneath[LAYER_COUNT];
	uint64_t denied_events; /* a bit for each enum sim_event */
	struct stand_in_vm vm;
	struct noise noise;
	const struct fault *fault;
	uint64_t fault_state[FAULT_STATE_WORDS];
	/* From here on is the state of a saved machine, which may resume with other options. */
	struct pmu cpus[SIM_MAX_CPUS];
	uint32_t cpu_count;
	struct node nodes[SIM_NODES];
	bool uncore_is_counting;
	struct gmch gmch;
};

/* Puts the entry points that @ops has on top of the machine's. */
void sim_add_layer(struct sim *sim, enum layer layer, const struct pmu_ops *ops);

/* The entry points beneath the layer that this file names in THIS_LAYER. */
#define lower(pmu) ((const struct pmu_ops *)&(pmu)->sim->beneath[THIS_LAYER])

/* The host's services (struct sim_host), for this CPU. */
uint32_t read_lvtpc(const struct pmu *pmu);
void write_lvtpc(const struct pmu *pmu, uint32_t value);
void deliver_pmi(const struct pmu *pmu, uint32_t lvtpc);
void read_registers(const struct pmu *pmu, struct sim_registers *registers);
uint64_t read_tsc(const struct pmu *pmu);
bool read_linear(const struct pmu *pmu, uint64_t address, void *data, size_t size);
bool write_linear(const struct pmu *pmu, uint64_t address, const void *data, size_t size);

static inline uint64_t counter_slots(const struct pmu *pmu)
{
	const uint64_t fixed = pmu->profile->fixed_bitmap;

	return low_bits(pmu->profile->general_counters) | fixed << FIXED(0);
}

static inline bool is_small_core(const struct pmu *pmu)
{
	return pmu->profile->small_core_counters && pmu->cpu % 2;
}

/* The counters that this CPU admits to. */
static inline uint64_t listed_slots(const struct pmu *pmu)
{
	if (!is_small_core(pmu))
		return counter_slots(pmu) & ~pmu->profile->unlisted_counters;
	return counter_slots(pmu) & ~BITS(FIXED(0) - 1, pmu->profile->small_core_counters);
}

/* Where there is no global control, it keeps its reset value, which enables every counter. */
static inline bool is_globally_enabled(const struct pmu *pmu, uint32_t slot)
{
	return (pmu->global_control & BIT(slot)) && !(pmu->status & STATUS_COUNTERS_FROZEN);
}

/* A PMI then freezes by clearing enable bits, and not by setting status bits. */
static inline bool has_legacy_freeze(const struct pmu *pmu)
{
	return pmu->profile->vendor == SIM_INTEL && pmu->profile->version < 4;
}

static inline uint64_t counter_mask(const struct pmu *pmu)
{
	return low_bits(pmu->profile->width);
}

/* A register that holds what was written. Intel faults on other bits, and AMD drops them. */
struct storage {
	uint64_t *value; /* NULL for an address that is no such register */
	uint64_t writable;
};

/* Whether @msr is first + i * stride for one of the counters i in @bitmap. */
static inline bool msr_in_bank(uint32_t msr, uint32_t first, uint32_t stride, uint64_t bitmap,
			       uint32_t *index)
{
	*index = (msr - first) / stride;
	return (msr - first) % stride == 0 && *index < 32 && (bitmap & BIT(*index));
}

/* Each vendor's registers: reset, cpuid, rdmsr, wrmsr, rdpmc and decode. */
extern const struct pmu_ops intel_ops, amd_ops;
void intel_cpuid(struct pmu *pmu, uint32_t leaf, uint32_t subleaf, struct sim_cpuid *answer);

/* From instructions to events: retire, spin, interrupt, wake, vm_exit and resume. */
extern const struct pmu_ops pipeline_ops;

/* From events to counts and interrupts: count, overflow and signal. */
extern const struct pmu_ops counting_ops;
/* The bits of a general counter's selector that the vendors agree on. */
void pmu_decode_select(const struct pmu *pmu, uint32_t slot, struct counting *counting);
/* Works out again which counters run. Call it after any change to a control register. */
void pmu_refresh(struct pmu *pmu);
void pmu_observe(struct pmu *pmu, const struct activity *activity);
/* How many events each running counter takes with no effect but on its count. */
uint64_t pmu_quiet_events(const struct pmu *pmu);
void pmu_add(struct pmu *pmu, uint32_t slot, uint64_t amount);

/* Gives every register the value 0. */
void pmu_clear(struct pmu *pmu);

/* The rest of the bottom layer: access, restore, and the host bridge. */
extern const struct pmu_ops memory_ops, action_ops, gmch_ops;

/* VM entries, and the one branch that AMD records for SVM to switch. */
void nesting_attach(struct sim *sim);
bool records_last_branch(const struct pmu *pmu);
uint64_t global_control_bits(const struct pmu *pmu);

/* False if no fault has this name. */
bool fault_attach(struct sim *sim, const char *name);

/* Makes the stand-in hypervisor deny these events, or none. False if the list is malformed. */
bool filter_attach(struct sim *sim, const char *events);

#endif
