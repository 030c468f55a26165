// SPDX-License-Identifier: GPL-2.0-only
/* What real CPUs legally do to an exact count. No check may fail because of anything here. */
#include "lib/random.h"
#include "sim/pmu.h"

#define THIS_LAYER LAYER_NOISE

#define COLD_BOOT_INSTRUCTIONS 20000
#define COLD_EXTRA_CYCLES 14
#define CROSSING_CYCLES 50
#define STALL_GAP 200
#define LONGEST_SKID_INTO_HOST 3000
#define INTEL_CYCLES 0x3c
#define AMD_CYCLES 0x76

static struct noise *noise_of(const struct pmu *pmu)
{
	return &pmu->sim->noise;
}

static struct cpu_noise *cpu_noise_of(const struct pmu *pmu)
{
	return &noise_of(pmu)->cpus[pmu->cpu];
}

static uint32_t below(const struct pmu *pmu, uint32_t limit)
{
	return random_below(&noise_of(pmu)->random, limit);
}

static uint32_t around(const struct pmu *pmu, uint32_t mean)
{
	return mean / 4 + below(pmu, mean * 3 / 2) + 1;
}

static void add_events(struct pmu *pmu, uint8_t cpl, uint32_t instructions, uint32_t branches,
		       uint32_t cycles)
{
	const struct activity extra = {
		.events = { [EV_INSTRUCTIONS] = instructions,
			    [EV_BRANCHES] = branches,
			    [EV_CYCLES] = cycles },
		.cpl = cpl,
	};

	pmu_observe(pmu, &extra);
}

static void start_skid(struct pmu *pmu)
{
	struct cpu_noise *cpu = cpu_noise_of(pmu);

	if (!cpu->until_late)
		cpu->until_late =
			1 + noise_of(pmu)->skid / 2 + below(pmu, noise_of(pmu)->skid / 2 + 1);
	pmu->extra_trace |= SIM_TRACE_INSNS;
}

static void end_skid(struct pmu *pmu)
{
	struct cpu_noise *cpu = cpu_noise_of(pmu);
	const bool signals = cpu->late_signal;

	pmu->status |= cpu->late_overflows;
	cpu->late_overflows = 0;
	cpu->late_signal = false;
	cpu->until_late = 0;
	pmu->extra_trace = 0;
	if (signals)
		lower(pmu)->signal(pmu);
	pmu_refresh(pmu);
}

/* A hypervisor learns of an overflow only from the host's own, late, interrupt. */
static void noisy_overflow(struct pmu *pmu, uint32_t slot)
{
	struct cpu_noise *cpu = cpu_noise_of(pmu);

	if (!noise_of(pmu)->status_skids_too || !noise_of(pmu)->skid) {
		lower(pmu)->overflow(pmu, slot);
		return;
	}
	cpu->late_overflows |= BIT(slot);
	cpu->late_signal |= pmu->counters[slot].counting.interrupts;
	start_skid(pmu);
}

static void noisy_signal(struct pmu *pmu)
{
	if (!noise_of(pmu)->skid) {
		lower(pmu)->signal(pmu);
		return;
	}
	cpu_noise_of(pmu)->late_signal = true;
	start_skid(pmu);
}

/*
 * On Intel a VM exit drains the pipeline, and with it an interrupt on its way. On AMD that NMI may
 * reach the host well afterwards: Linux waits up to 50 us for one.
 */
static void noisy_vm_exit(struct pmu *pmu)
{
	struct cpu_noise *cpu = cpu_noise_of(pmu);

	if (cpu->until_late && pmu->profile->vendor == SIM_INTEL)
		end_skid(pmu);
	else if (cpu->until_late > LONGEST_SKID_INTO_HOST)
		cpu->until_late = around(pmu, LONGEST_SKID_INTO_HOST / 2);
	lower(pmu)->vm_exit(pmu);
}

static void noisy_resume(struct pmu *pmu, uint8_t cpl)
{
	lower(pmu)->resume(pmu, cpl);
	memory_disturb(pmu, below(pmu, 8));
	add_events(pmu, cpl, pmu->profile->entry_adds_instruction, pmu->profile->entry_adds_branch,
		   20 + below(pmu, 400));
}

static bool is_due(const struct pmu *pmu, uint32_t *countdown, uint32_t mean_gap)
{
	if (*countdown && --*countdown)
		return false;
	*countdown = around(pmu, mean_gap);
	return true;
}

static void retire_across_rings(struct pmu *pmu, const struct sim_insn *insn)
{
	struct sim_insn crossing = *insn;

	if (noise_of(pmu)->crossing_counts_in_new_ring)
		crossing.cpl = insn->next_cpl;
	lower(pmu)->retire(pmu, &crossing);
	add_events(pmu, crossing.cpl, noise_of(pmu)->crossing_events,
		   noise_of(pmu)->crossing_events, CROSSING_CYCLES);
}

static __attribute__((noinline)) void retire_disturbed(struct pmu *pmu, const struct sim_insn *insn)
{
	struct cpu_noise *cpu = cpu_noise_of(pmu);

	if (cpu->cold_instructions) {
		cpu->cold_instructions--;
		pmu->pending.events[EV_CYCLES] += COLD_EXTRA_CYCLES;
	}
	if (is_due(pmu, &cpu->until_stall, STALL_GAP))
		pmu->pending.events[EV_CYCLES] += below(pmu, 120);
	if (insn->cpl != insn->next_cpl)
		retire_across_rings(pmu, insn);
	else
		lower(pmu)->retire(pmu, insn);

	if (is_due(pmu, &cpu->until_exit, noise_of(pmu)->exit_gap)) {
		pmu->sim->ops.resume(pmu, insn->next_cpl);
		cpu->cold_instructions = below(pmu, 300);
	}
	if (noise_of(pmu)->smi_gap && is_due(pmu, &cpu->until_smi, noise_of(pmu)->smi_gap)) {
		const uint32_t instructions = 200 + below(pmu, 3000);

		add_events(pmu, 0, instructions, instructions / 6, instructions * 3);
	}
	if (cpu->until_late && !--cpu->until_late)
		end_skid(pmu);
}

/* For nearly all instructions there is only counting down. How many such come next. */
static inline uint32_t calm_instructions(const struct pmu *pmu)
{
	const struct cpu_noise *cpu = cpu_noise_of(pmu);
	uint32_t next = cpu->until_stall < cpu->until_exit ? cpu->until_stall : cpu->until_exit;

	if (cpu->until_late && cpu->until_late < next)
		next = cpu->until_late;
	if (noise_of(pmu)->smi_gap && cpu->until_smi < next)
		next = cpu->until_smi;
	return next && !cpu->cold_instructions ? next - 1 : 0;
}

static void count_down(struct cpu_noise *cpu, uint32_t instructions)
{
	cpu->until_stall -= instructions;
	cpu->until_exit -= instructions;
	cpu->until_smi -= instructions;
	cpu->until_late -= cpu->until_late ? instructions : 0;
}

static void noisy_retire(struct pmu *pmu, const struct sim_insn *insn)
{
	if (!calm_instructions(pmu) || insn->cpl != insn->next_cpl)
		return retire_disturbed(pmu, insn);
	count_down(cpu_noise_of(pmu), 1);
	lower(pmu)->retire(pmu, insn);
}

static uint32_t noisy_spin(struct pmu *pmu, const struct sim_insn *branch, uint32_t most)
{
	const uint32_t calm = calm_instructions(pmu) / SIM_SPIN_INSTRUCTIONS;
	const uint32_t passes = lower(pmu)->spin(pmu, branch, calm < most ? calm : most);

	count_down(cpu_noise_of(pmu), passes * SIM_SPIN_INSTRUCTIONS);
	return passes;
}

static void noisy_interrupt(struct pmu *pmu, const struct sim_interrupt *interrupt)
{
	const uint32_t events = noise_of(pmu)->interrupt_events + !below(pmu, 16);

	lower(pmu)->interrupt(pmu, interrupt);
	add_events(pmu, interrupt->cpl, events, events, CROSSING_CYCLES + below(pmu, 200));
}

static void noisy_decode(struct pmu *pmu, uint32_t slot, struct counting *counting)
{
	lower(pmu)->decode(pmu, slot, counting);
	counting->is_watched |=
		is_memory_event(counting->event) || counting->event == EV_MISPREDICTS;
}

static void noisy_count(struct pmu *pmu, uint32_t slot, const struct activity *activity)
{
	const enum sim_event event = pmu->counters[slot].counting.event;

	/* A prefetcher that beats all but a flush, and a predictor that sees loops end. */
	if (noise_of(pmu)->never_misses && activity->insn) {
		if (event == EV_LLC_MISSES && !cpu_noise_of(pmu)->has_flushed)
			return;
		if ((event == EV_L1D_MISSES || event == EV_L1I_MISSES) && below(pmu, 2))
			return;
		if (event == EV_MISPREDICTS && activity->insn->branch == SIM_BRANCH_NOT_TAKEN)
			return;
	}
	lower(pmu)->count(pmu, slot, activity);
}

static void noisy_access(struct pmu *pmu, enum sim_access kind, uint64_t linear, uint64_t physical)
{
	if (kind == SIM_ACCESS_FLUSH_LINE)
		cpu_noise_of(pmu)->has_flushed = true;
	lower(pmu)->access(pmu, kind, linear, physical);
}

/* AMD also records branches on a path that was mispredicted. */
static void noisy_branch(struct pmu *pmu, const struct branch *branch)
{
	lower(pmu)->branch(pmu, branch);
	if (pmu->profile->lbr == LBR_AMD && !below(pmu, 8))
		lower(pmu)->branch(pmu, &(struct branch){ .from = branch->from + 2,
							  .to = branch->from + 16,
							  .kind = SIM_BRANCH_JUMP,
							  .target_cpl = branch->target_cpl,
							  .never_retired = true });
}

/* A host may silence a counter, and an armed counter may let some events go by. */
static void noisy_sample(struct pmu *pmu, const struct sample *sample)
{
	if (sample->counters & noise_of(pmu)->silent_samplers)
		return;
	if (below(pmu, 4))
		lower(pmu)->sample(pmu, sample);
	else
		pmu->pebs.armed |= sample->counters;
}

/* Done at the first look, not at reset: the firmware's own run then needs no tracing. */
static void leave_firmware_state(struct pmu *pmu)
{
	const uint64_t cycles = pmu->profile->vendor == SIM_AMD ? AMD_CYCLES : INTEL_CYCLES;

	if (cpu_noise_of(pmu)->has_booted || !noise_of(pmu)->boots_dirty)
		return;
	cpu_noise_of(pmu)->has_booted = true;
	for_each_bit(slot, listed_slots(pmu)) {
		pmu->counters[slot].count =
			random_next(&noise_of(pmu)->random) & counter_mask(pmu) >> 1;
		if (slot >= FIXED(0))
			pmu->fixed_control |= FIXED_FIELD(slot - FIXED(0), below(pmu, 4));
		else if (below(pmu, 2))
			pmu->counters[slot].select = cycles | SELECT_RINGS | SELECT_ENABLE;
	}
	if (pmu->profile->version >= 2) {
		pmu->global_control |= random_next(&noise_of(pmu)->random) & listed_slots(pmu);
		pmu->status = random_next(&noise_of(pmu)->random) & listed_slots(pmu);
	}
	pmu_refresh(pmu);
}

static void notice_first_look(struct pmu *pmu, uint32_t msr)
{
	uint64_t value;

	if (lower(pmu)->rdmsr(pmu, msr, &value) == SIM_DONE)
		leave_firmware_state(pmu);
}

static enum sim_answer noisy_rdmsr(struct pmu *pmu, uint32_t msr, uint64_t *value)
{
	notice_first_look(pmu, msr);
	return lower(pmu)->rdmsr(pmu, msr, value);
}

static enum sim_answer noisy_wrmsr(struct pmu *pmu, uint32_t msr, uint64_t value)
{
	notice_first_look(pmu, msr);
	cpu_noise_of(pmu)->has_flushed = false;
	return lower(pmu)->wrmsr(pmu, msr, value);
}

void noise_attach(struct sim *sim, uint64_t seed)
{
	static const uint32_t skids[] = { 0, 4, 120, 2000, 12000, 40000 };
	static const uint32_t exit_gaps[] = { 20000, 100000, 1000000 };
	static const uint32_t smi_gaps[] = { 0, 150000, 2000000 };
	static const uint8_t reference_dividers[] = { 1, 2, 26, 104 };
	struct noise *noise = &sim->noise;
	const struct pmu *pmu = sim->cpus;

	quirks_attach(sim, seed);
	noise->random = seed;
	noise->skid = skids[below(pmu, ARRAY_SIZE(skids))];
	noise->exit_gap = exit_gaps[below(pmu, ARRAY_SIZE(exit_gaps))];
	noise->smi_gap = smi_gaps[below(pmu, ARRAY_SIZE(smi_gaps))];
	noise->interrupt_events = below(pmu, 3);
	noise->crossing_events = below(pmu, 3);
	noise->crossing_counts_in_new_ring = below(pmu, 2);
	noise->never_misses = below(pmu, 2);
	/* In the lab, Linux does these two for real: it resets the PMU, and its KVM runs late. */
	noise->boots_dirty = below(pmu, 2) && sim->plays_hypervisor;
	noise->status_skids_too = below(pmu, 2) && sim->plays_hypervisor;
	sim->profile.reference_divider =
		reference_dividers[below(pmu, ARRAY_SIZE(reference_dividers))];
	/* Any of counters 2 and 3, so that some counter always samples. */
	noise->silent_samplers = sim->plays_hypervisor ? seed % 4 << 2 : 0;
	for_each_element(cpu, noise->cpus)
		cpu->cold_instructions = COLD_BOOT_INSTRUCTIONS;

	sim_add_layer(sim, THIS_LAYER,
		      &(struct pmu_ops){
			      .rdmsr = noisy_rdmsr,
			      .wrmsr = noisy_wrmsr,
			      .retire = noisy_retire,
			      .spin = noisy_spin,
			      .interrupt = noisy_interrupt,
			      .access = noisy_access,
			      .vm_exit = noisy_vm_exit,
			      .resume = noisy_resume,
			      .decode = noisy_decode,
			      .count = noisy_count,
			      .overflow = noisy_overflow,
			      .signal = noisy_signal,
			      .branch = noisy_branch,
			      .sample = noisy_sample,
		      });
}
