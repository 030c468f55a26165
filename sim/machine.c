// SPDX-License-Identifier: GPL-2.0-only
/* Builds a machine from its layers, and hands the host's calls to the right CPU. */
#include <stdlib.h>

#include "sim/cores.h"
#include "sim/pmu.h"

union ops_table {
	struct pmu_ops ops;
	void (*entries[sizeof(struct pmu_ops) / sizeof(void (*)(void))])(void);
};

void sim_add_layer(struct sim *sim, enum layer layer, const struct pmu_ops *ops)
{
	const union ops_table inner = { sim->ops };
	union ops_table outer = { *ops };

	for (size_t i = 0; i < ARRAY_SIZE(outer.entries); i++)
		if (!outer.entries[i])
			outer.entries[i] = inner.entries[i];
	sim->beneath[layer] = inner.ops;
	sim->ops = outer.ops;
}

static void link_cpus(struct sim *sim)
{
	for (uint32_t cpu = 0; cpu < SIM_MAX_CPUS; cpu++) {
		sim->cpus[cpu].sim = sim;
		sim->cpus[cpu].profile = &sim->profiles[cpu % (sim->dump.count ?: 1)];
		sim->cpus[cpu].cpu = cpu;
	}
}

void pmu_clear(struct pmu *pmu)
{
	*pmu = (struct pmu){ .sim = pmu->sim, .profile = pmu->profile, .cpu = pmu->cpu };
}

static bool add_layers(struct sim *sim, const struct sim_options *options)
{
	const struct pmu_ops *const base[] = {
		sim->profile.vendor == SIM_AMD ? &amd_ops : &intel_ops,
		&pipeline_ops,
		&counting_ops,
		&memory_ops,
		&action_ops,
		&gmch_ops,
	};

	for_each_element(ops, base)
		sim_add_layer(sim, LAYER_BASE, *ops);
	lbr_attach(sim);
	nesting_attach(sim);
	pebs_attach(sim);
	cores_attach(sim);
	uncore_attach(sim);
	dump_attach(sim);
	if (sim->plays_hypervisor)
		vm_attach(sim);
	if ((sim->plays_hypervisor || options->filtered_events) &&
	    !filter_attach(sim, options->filtered_events))
		return false;
	if (options->noisy)
		noise_attach(sim, options->noise_seed);
	return !options->fault || fault_attach(sim, options->fault);
}

static bool take_profiles(struct sim *sim, const struct sim_options *options)
{
	const struct profile *profile;

	if (options->cpu_dump) {
		if (!cpu_dump_decode(&sim->dump, options->cpu_dump))
			return false;
		for (uint32_t type = 0; type < sim->dump.count; type++)
			profile_from_dump(&sim->profiles[type], &sim->dump.cores[type]);
		return true;
	}
	profile = options->profile ? profile_find(options->profile) : options->described;
	if (profile)
		sim->profile = *profile;
	return profile;
}

struct sim *sim_new(const struct sim_options *options)
{
	struct sim *sim = calloc(1, sizeof(*sim));

	if (!sim)
		return NULL;
	sim->host = options->host;
	sim->context = options->context;
	sim->plays_hypervisor = options->plays_hypervisor;
	if (take_profiles(sim, options)) {
		link_cpus(sim);
		if (add_layers(sim, options))
			return sim;
	}
	free(sim);
	return NULL;
}

struct sim *sim_clone(const struct sim *sim, void *context)
{
	struct sim *clone = malloc(sizeof(*clone));

	if (!clone)
		return NULL;
	*clone = *sim;
	clone->context = context;
	link_cpus(clone);
	return clone;
}

void sim_free(struct sim *sim)
{
	free(sim);
}

void sim_reset(struct sim *sim, uint32_t cpu, bool is_init)
{
	if (cpu >= sim->cpu_count)
		sim->cpu_count = cpu + 1;
	sim->ops.reset(&sim->cpus[cpu], is_init);
}

void sim_cpuid(struct sim *sim, uint32_t cpu, uint32_t leaf, uint32_t subleaf,
	       struct sim_cpuid *answer)
{
	sim->ops.cpuid(&sim->cpus[cpu], leaf, subleaf, answer);
}

enum sim_answer sim_rdmsr(struct sim *sim, uint32_t cpu, uint32_t msr, uint64_t *value)
{
	return sim->ops.rdmsr(&sim->cpus[cpu], msr, value);
}

enum sim_answer sim_wrmsr(struct sim *sim, uint32_t cpu, uint32_t msr, uint64_t value)
{
	return sim->ops.wrmsr(&sim->cpus[cpu], msr, value);
}

enum sim_answer sim_rdpmc(struct sim *sim, uint32_t cpu, uint64_t rcx, uint8_t cpl, bool pce,
			  uint64_t *value)
{
	return sim->ops.rdpmc(&sim->cpus[cpu], rcx, cpl, pce, value);
}

void sim_retire(struct sim *sim, uint32_t cpu, const struct sim_insn *insn)
{
	sim->ops.retire(&sim->cpus[cpu], insn);
}

uint32_t sim_spin(struct sim *sim, uint32_t cpu, const struct sim_insn *branch, uint32_t most)
{
	/* A fault may act on any instruction. */
	return sim->fault ? 0 : sim->ops.spin(&sim->cpus[cpu], branch, most);
}

void sim_interrupt(struct sim *sim, uint32_t cpu, const struct sim_interrupt *interrupt)
{
	sim->ops.interrupt(&sim->cpus[cpu], interrupt);
}

void sim_wake(struct sim *sim, uint32_t cpu, uint64_t ticks)
{
	sim->ops.wake(&sim->cpus[cpu], ticks);
}

void sim_vm_entry(struct sim *sim, uint32_t cpu, uint8_t guest_cpl)
{
	struct pmu *pmu = &sim->cpus[cpu];

	pmu->in_guest = true;
	pmu_refresh(pmu);
	sim->ops.resume(pmu, guest_cpl);
	/* The stand-in has emulated its guest's VMRUN, and now makes a real one. */
	if (sim->plays_hypervisor && pmu->profile->vendor == SIM_AMD)
		sim->ops.resume(pmu, guest_cpl);
}

void sim_vm_exit(struct sim *sim, uint32_t cpu)
{
	sim->ops.vm_exit(&sim->cpus[cpu]);
	/*
	 * It goes back to its own guest with another. On VMX that follows the loads for the host.
	 */
	if (sim->plays_hypervisor && sim->cpus[cpu].profile->vendor == SIM_AMD)
		sim->ops.resume(&sim->cpus[cpu], 0);
}

void sim_set_svme(struct sim *sim, uint32_t cpu, bool enabled)
{
	sim->cpus[cpu].svme = enabled;
	pmu_refresh(&sim->cpus[cpu]);
}

void sim_access(struct sim *sim, uint32_t cpu, enum sim_access kind, uint64_t linear,
		uint64_t physical)
{
	sim->ops.access(&sim->cpus[cpu], kind, linear, physical);
}

enum sim_answer sim_bridge_read(struct sim *sim, uint8_t offset, uint32_t *value)
{
	return sim->ops.bridge_read(sim->cpus, offset, value);
}

enum sim_answer sim_bridge_write(struct sim *sim, uint8_t offset, uint32_t value)
{
	return sim->ops.bridge_write(sim->cpus, offset, value);
}

void *sim_state(struct sim *sim, size_t *size)
{
	*size = sizeof(*sim) - offsetof(struct sim, cpus);
	return (char *)sim + offsetof(struct sim, cpus);
}

/* The emulator does not save what each CPU asked to have traced. */
void sim_restored(struct sim *sim)
{
	link_cpus(sim);
	for_each_element(pmu, sim->cpus)
		if (pmu->running || pmu->lbr.is_recording || pmu->traces_memory)
			pmu_refresh(pmu);
}

__attribute__((visibility("default"))) const struct sim_model sim_entry_points = {
	.create = sim_new,
	.reset = sim_reset,
	.cpuid = sim_cpuid,
	.rdmsr = sim_rdmsr,
	.wrmsr = sim_wrmsr,
	.rdpmc = sim_rdpmc,
	.retire = sim_retire,
	.spin = sim_spin,
	.interrupt = sim_interrupt,
	.wake = sim_wake,
	.prepare_entry = sim_prepare_entry,
	.swap_last_branch = sim_swap_last_branch,
	.vm_entry = sim_vm_entry,
	.vm_exit = sim_vm_exit,
	.set_svme = sim_set_svme,
	.access = sim_access,
	.act = sim_act,
	.request = sim_request,
	.bridge_read = sim_bridge_read,
	.bridge_write = sim_bridge_write,
	.state = sim_state,
	.restored = sim_restored,
};
