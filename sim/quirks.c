// SPDX-License-Identifier: GPL-2.0-only
/* The part of the noise that touches only some events and counters. */
#include "lib/random.h"
#include "sim/pmu.h"

#define THIS_LAYER LAYER_QUIRKS

#define REFERENCE_COUNTER FIXED(2)
/* One period of the slowest clock that drives it, in TSC ticks. */
#define RELOAD_TICKS 128
#define BROADWELL 0x3d
#define ZEN_3_KEPT_BITS (BIT(19) | BIT(42))

static struct quirks *quirks_of(const struct pmu *pmu)
{
	return &pmu->sim->noise.quirks;
}

static struct cpu_quirks *state_of(const struct pmu *pmu)
{
	return &quirks_of(pmu)->cpus[pmu->cpu];
}

static uint32_t below(const struct pmu *pmu, uint32_t limit)
{
	return random_below(&quirks_of(pmu)->random, limit);
}

/* A branch may retire in the same cycle as one a few instructions before it. */
static void pair_branches(struct pmu *pmu, const struct sim_insn *insn)
{
	struct cpu_quirks *cpu = state_of(pmu);
	const bool ends_cycle = insn->exit || insn->branch == SIM_BRANCH_FAR;

	cpu->is_paired = insn->branch && !ends_cycle && cpu->room_in_cycle && below(pmu, 2);
	if (ends_cycle || cpu->is_paired)
		cpu->room_in_cycle = 0;
	else if (insn->branch)
		cpu->room_in_cycle = quirks_of(pmu)->retire_width - 1;
	else if (cpu->room_in_cycle)
		cpu->room_in_cycle--;
}

static void quirky_retire(struct pmu *pmu, const struct sim_insn *insn)
{
	if (pmu->watched)
		pair_branches(pmu, insn);
	lower(pmu)->retire(pmu, insn);
}

static bool counts_cycles_with_branches(const struct counting *counting)
{
	return counting->event == EV_BRANCHES && (counting->cmask || counting->edge);
}

static void quirky_decode(struct pmu *pmu, uint32_t slot, struct counting *counting)
{
	lower(pmu)->decode(pmu, slot, counting);
	counting->is_watched |= slot == REFERENCE_COUNTER || counts_cycles_with_branches(counting);
}

static void count_pair(struct pmu *pmu, uint32_t slot, const struct activity *activity)
{
	const struct counting *counting = &pmu->counters[slot].counting;
	struct activity pair = *activity;

	/* The first branch has told the counter of this cycle, unless it waits for two. */
	if (counting->cmask < 2 || counting->invert)
		return;
	pair.events[EV_BRANCHES] = 2;
	pair.events[EV_CYCLES] = 1;
	lower(pmu)->count(pmu, slot, &pair);
}

static void quirky_count(struct pmu *pmu, uint32_t slot, const struct activity *activity)
{
	const struct counting *counting = &pmu->counters[slot].counting;
	struct cpu_quirks *cpu = state_of(pmu);

	if (slot == REFERENCE_COUNTER && cpu->reload_lands) {
		const bool is_stale = read_tsc(pmu) < cpu->reload_lands;

		cpu->reload_lands = 0;
		if (is_stale)
			pmu->sim->ops.overflow(pmu, slot);
	}
	if (cpu->is_paired && activity->insn && counts_cycles_with_branches(counting))
		count_pair(pmu, slot, activity);
	else
		lower(pmu)->count(pmu, slot, activity);
	if (slot == REFERENCE_COUNTER)
		cpu->has_wrapped |= counting->interrupts && cpu->is_preset &&
				    pmu->counters[slot].count <= counter_mask(pmu) / 2;
}

/*
 * Fixed counter 2 takes a new value only at its own, slower, clock. Until then its overflow may
 * show again, with another PMI: see CPU_CLK_UNHALTED.REF_TSC in Intel's event lists.
 */
static enum sim_answer reload_late(struct pmu *pmu, uint32_t msr, uint64_t value)
{
	const enum sim_answer answer = lower(pmu)->wrmsr(pmu, msr, value);
	struct cpu_quirks *cpu = state_of(pmu);

	if (answer != SIM_DONE || (msr != MSR_FIXED_CTR(2) && msr != MSR_V6_FIXED_CTR(2)))
		return answer;
	cpu->is_preset = value > counter_mask(pmu) / 2;
	cpu->reload_lands = cpu->has_wrapped && cpu->is_preset && !below(pmu, 4)
				    ? read_tsc(pmu) + RELOAD_TICKS
				    : 0;
	cpu->has_wrapped = false;
	return answer;
}

/* Microcode reads the guest's state at a VM entry. */
static void load_at_entry(struct pmu *pmu, uint8_t cpl)
{
	const uint32_t loads = quirks_of(pmu)->entry_loads;

	state_of(pmu)->room_in_cycle = 0;
	lower(pmu)->resume(pmu, cpl);
	if (loads)
		pmu_observe(pmu,
			    &(struct activity){
				    .events = { [EV_LOADS] = loads, [EV_LOADS_AND_STORES] = loads },
				    .cpl = cpl });
}

enum sim_event quirks_undefined_event(const struct pmu *pmu, uint64_t code)
{
	static const enum sim_event meanings[] = { EV_NOTHING, EV_CYCLES, EV_INSTRUCTIONS,
						   EV_BRANCHES };
	uint64_t mixed = quirks_of(pmu)->undefined_events ^ code;

	/* Software clears a selector to stop a counter, so no CPU gives event 0 a meaning. */
	if (!quirks_of(pmu)->undefined_events || !(code & SELECT_EVENT))
		return EV_NOTHING;
	return meanings[random_below(&mixed, ARRAY_SIZE(meanings))];
}

static bool reloads_late(const struct profile *profile)
{
	return profile->vendor == SIM_INTEL && !profile->is_zhaoxin &&
	       (profile->version >= 4 || (profile->version == 3 && profile->model >= BROADWELL));
}

void quirks_attach(struct sim *sim, uint64_t seed)
{
	static const uint8_t retire_widths[] = { 1, 4, 8, 16 };
	struct quirks *quirks = &sim->noise.quirks;
	const struct pmu *pmu = sim->cpus;
	const struct pmu_ops ops = {
		.wrmsr = reloads_late(&sim->profile) ? reload_late : NULL,
		.retire = quirky_retire,
		.decode = quirky_decode,
		.resume = load_at_entry,
		.count = quirky_count,
	};

	quirks->random = ~seed;
	quirks->retire_width = retire_widths[below(pmu, ARRAY_SIZE(retire_widths))];
	quirks->entry_loads = below(pmu, 2) ? below(pmu, 200) : 0;
	quirks->undefined_events = below(pmu, 2) ? random_next(&quirks->random) : 0;
	quirks->kept_select_bits = below(pmu, 2) ? ZEN_3_KEPT_BITS : 0;
	sim_add_layer(sim, THIS_LAYER, &ops);
}
