#include <string.h>

#include "sim/cores.h"

/* An event counts if the unit mask has the bit for what the model does, such as 4 KB pages. */
struct core_event {
	uint8_t number;
	uint8_t umask_bits; /* all are needed */
	enum sim_event event;
	uint8_t only_counters; /* or 0 */
};

#define EVENTS(...) ((const struct core_event[]){ __VA_ARGS__, { 0 } })

static const struct core_event zen1_events[] = {
	{ 0x60, 0x10, EV_L1I_MISSES, 0 }, /* L2 requests: cacheable instruction reads */
	{ 0x60, 0x80, EV_L1D_MISSES, 0 }, /* L2 requests: data cache reads */
	{ 0x85, 0x01, EV_ITLB_MISSES, 0 }, /* L1 and L2 ITLB miss: 4 KB */
	{ 0x45, 0x10, EV_DTLB_MISSES, 0 }, /* L1 DTLB miss: 4 KB, and L2 miss */
	{ 0x29, 0x01, EV_LOADS, 0 }, /* load-store dispatch: loads */
	{ 0x64, 0x08, EV_LLC_MISSES, 0 }, /* L2 request status: data miss */
	{ 0 },
};

static const struct {
	const char *profile;
	const struct core_event *events;
} cores[] = {
	{ "intel-p6", EVENTS({ 0x81, 0, EV_L1I_MISSES, 0 }, /* IFU_IFETCH_MISS */
			     { 0x45, 0, EV_L1D_MISSES, 0 }, /* DCU_LINES_IN */
			     { 0x85, 0, EV_ITLB_MISSES, 0 }, /* ITLB_MISS */
			     { 0x43, 0, EV_LOADS_AND_STORES, 0 }, /* DATA_MEM_REFS */
			     { 0x2e, 0x01, EV_LLC_MISSES, 0 }) }, /* L2_RQSTS, invalid state */
	{ "intel-v1", EVENTS({ 0x81, 0, EV_L1I_MISSES, 0 }, /* ICache_Misses */
			     { 0x45, 0x0f, EV_L1D_MISSES, 0 }, /* DCache_Repl */
			     { 0x85, 0, EV_ITLB_MISSES, 0 }, /* ITLB_Misses */
			     { 0x49, 0, EV_DTLB_MISSES, 0 }, /* Dtlb_Miss */
			     { 0x43, 0x01, EV_LOADS_AND_STORES, 0 }) }, /* Data_Mem_Ref */
	{ "intel-v2", EVENTS({ 0x81, 0, EV_L1I_MISSES, 0 }, /* L1I_MISSES */
			     { 0xcb, 0x01, EV_L1D_MISSES, 0x1 }, /* MEM_LOAD_RETIRED.L1D_MISS */
			     { 0xc9, 0, EV_ITLB_MISSES, 0x1 }, /* ITLB_MISS_RETIRED */
			     { 0xcb, 0x10, EV_DTLB_MISSES, 0x1 }, /* MEM_LOAD_RETIRED.DTLB_MISS */
			     { 0xc0, 0x03, EV_LOADS_AND_STORES, 0 }) }, /* INST_RETIRED */
	{ "intel-v3", EVENTS({ 0x80, 0x02, EV_L1I_MISSES, 0 }, /* L1I.MISSES */
			     { 0x51, 0x01, EV_L1D_MISSES, 0x3 }, /* L1D.REPL */
			     { 0xc8, 0x20, EV_ITLB_MISSES, 0 }, /* ITLB_MISS_RETIRED */
			     { 0xcb, 0x80, EV_DTLB_MISSES, 0 }, /* MEM_LOAD_RETIRED.DTLB_MISS */
			     { 0x0b, 0x01, EV_LOADS, 0 }) }, /* MEM_INST_RETIRED.LOADS */
	{ "intel-v4", EVENTS({ 0x83, 0x02, EV_L1I_MISSES, 0 }, /* ICACHE_64B.IFTAG_MISS */
			     { 0x51, 0x01, EV_L1D_MISSES, 0 }, /* L1D.REPLACEMENT */
			     { 0x85, 0x01, EV_ITLB_MISSES, 0 }, /* MISS_CAUSES_A_WALK */
			     { 0x08, 0x01, EV_DTLB_MISSES, 0 }, /* MISS_CAUSES_A_WALK */
			     { 0xd0, 0x81, EV_LOADS, 0xf }) }, /* MEM_INST_RETIRED.ALL_LOADS */
	{ "intel-v5", EVENTS({ 0x83, 0x02, EV_L1I_MISSES, 0xf }, /* ICACHE_64B.IFTAG_MISS */
			     { 0x51, 0x01, EV_L1D_MISSES, 0xf }, /* L1D.REPLACEMENT */
			     { 0x85, 0x02, EV_ITLB_MISSES, 0xf }, /* WALK_COMPLETED_4K */
			     { 0x08, 0x02, EV_DTLB_MISSES, 0xf }, /* WALK_COMPLETED_4K */
			     { 0xd0, 0x81, EV_LOADS, 0xf }) }, /* MEM_INST_RETIRED.ALL_LOADS */
	{ "intel-v6", EVENTS({ 0x80, 0x02, EV_L1I_MISSES, 0 }, /* ICACHE.MISSES */
			     { 0xd1, 0x40, EV_L1D_MISSES, 0 }, /* MEM_LOAD_UOPS_RETIRED.L1_MISS */
			     { 0x85, 0x02, EV_ITLB_MISSES, 0 }, /* WALK_COMPLETED_4K */
			     { 0x08, 0x02, EV_DTLB_MISSES, 0 }, /* WALK_COMPLETED_4K */
			     { 0xd0, 0x81, EV_LOADS, 0 }) }, /* MEM_UOPS_RETIRED.ALL_LOADS */
	{ "atom", EVENTS({ 0x80, 0x02, EV_L1I_MISSES, 0 }, /* ICACHE.MISSES */
			 { 0x40, 0x08, EV_L1D_MISSES, 0 }, /* L1D_CACHE.REPL */
			 { 0x82, 0x02, EV_ITLB_MISSES, 0 }, /* ITLB.MISSES */
			 { 0x08, 0x07, EV_DTLB_MISSES, 0 }, /* DATA_TLB_MISSES.DTLB_MISS */
			 { 0x40, 0xa1, EV_LOADS, 0 }) }, /* L1D_CACHE.LD */
	{ "zhaoxin", EVENTS({ 0x82, 0, EV_CYCLES, 0 }, { 0xc0, 0, EV_INSTRUCTIONS, 0 },
			    { 0x83, 0, EV_REFERENCE, 0 }, { 0x28, 0, EV_BRANCHES, 0 },
			    { 0x29, 0, EV_MISPREDICTS, 0 }) },
	{ "zhaoxin-c", EVENTS({ 0x82, 0, EV_CYCLES, 0 }) },
	{ "amd-k7", EVENTS({ 0x81, 0, EV_L1I_MISSES, 0 }, /* instruction cache misses */
			   { 0x41, 0, EV_L1D_MISSES, 0 }, /* data cache misses */
			   { 0x85, 0x01, EV_ITLB_MISSES, 0 }, /* L1 and L2 ITLB miss: 4 KB */
			   { 0x46, 0x01, EV_DTLB_MISSES, 0 }, /* L1 and L2 DTLB miss: 4 KB */
			   { 0x40, 0, EV_LOADS_AND_STORES, 0 }, /* data cache accesses */
			   { 0x7e, 0x02, EV_LLC_MISSES, 0 }) }, /* L2 misses: data fills */
	{ "amd-core", zen1_events },
	{ "hygon", zen1_events },
	{ "amd-v2", EVENTS({ 0x60, 0x10, EV_L1I_MISSES, 0 }, /* L2 requests: instruction reads */
			   { 0x44, 0x0b, EV_L1D_MISSES, 0 }, /* any fills: from L2, L3 and DRAM */
			   { 0x85, 0x01, EV_ITLB_MISSES, 0 }, /* L1 and L2 ITLB miss: 4 KB */
			   { 0x45, 0x10, EV_DTLB_MISSES, 0 }, /* L1 DTLB miss: 4 KB, and L2 miss */
			   { 0x29, 0x01, EV_LOADS, 0 }, /* load-store dispatch: loads */
			   { 0x64, 0x08, EV_LLC_MISSES, 0 }) }, /* L2 request status: data miss */
};

static const struct profile *const profile = &machine.profile;
static const struct core_event *own_events;
static struct pmu_ops plain;

/* Without a match, the list's end: EV_NOTHING. */
static const struct core_event *find(uint64_t select)
{
	const uint64_t extension =
		profile->vendor == SIM_AMD ? SELECT_AMD_EVENT_HIGH : SELECT_UMASK2;
	const struct core_event *row = own_events;

	while (row->event && ((select & (SELECT_EVENT | extension)) != row->number ||
			      (FIELD(select, 15, 8) & row->umask_bits) != row->umask_bits))
		row++;
	return row;
}

enum sim_event core_event_of_select(uint64_t select)
{
	return find(select)->event;
}

static bool is_p6(void)
{
	return profile->vendor == SIM_INTEL && !profile->version;
}

static void core_decode(struct pmu *pmu, uint32_t slot, struct counting *counting)
{
	plain.decode(pmu, slot, counting);
	if (is_memory_event(counting->event)) {
		const uint8_t only = find(pmu->counters[slot].select)->only_counters;

		if (only && !(only & BIT(slot)))
			counting->event = EV_NOTHING;
	}
	/* The first selector's bit enables both counters. */
	if (is_p6())
		counting->locally_enabled = pmu->counters[0].select & SELECT_ENABLE;
}

static void core_cpuid(struct pmu *pmu, uint32_t leaf, uint32_t subleaf, struct sim_cpuid *answer)
{
	plain.cpuid(pmu, leaf, subleaf, answer);
	if (leaf == CPUID_PERFMON && is_p6())
		*answer = (struct sim_cpuid){ 0 };
	if (leaf == 0 && profile->vendor_id) {
		memcpy(&answer->ebx, profile->vendor_id, 4);
		memcpy(&answer->edx, profile->vendor_id + 4, 4);
		memcpy(&answer->ecx, profile->vendor_id + 8, 4);
	}
}

static bool is_zhaoxin(void)
{
	return profile->vendor == SIM_INTEL && profile->vendor_id;
}

static enum sim_answer zhaoxin_wrmsr(struct pmu *pmu, uint32_t msr, uint64_t value)
{
	const uint64_t status = pmu->status;
	enum sim_answer answer;
	uint32_t i;

	/* The legacy addresses take the full width. */
	if (msr_in_bank(msr, MSR_PMC(0), 1, low_bits(profile->general_counters), &i)) {
		if (value > counter_mask())
			return SIM_FAULT;
		pmu->counters[i].count = value;
		return SIM_DONE;
	}
	answer = plain.wrmsr(pmu, msr, value);
	if (msr == MSR_GLOBAL_STATUS_RESET && profile->clear_needs_enable && !pmu->global_control)
		pmu->status = status;
	return answer;
}

void cores_attach(void)
{
	static const struct core_event none = { 0 };

	own_events = &none;
	for_each_in(core, cores)
		if (!strcmp(core->profile, profile->info.name))
			own_events = core->events;
	plain = machine_wrap(&(struct pmu_ops){
		.cpuid = core_cpuid,
		.decode = core_decode,
		.wrmsr = is_zhaoxin() ? zhaoxin_wrmsr : NULL,
	});
}
