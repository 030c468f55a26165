// SPDX-License-Identifier: GPL-2.0-only
/* The PMU that the stand-in hypervisor offers, and the ones that it makes of it. */
#include "lib/x86/lbr_regs.h"
#include "lib/x86/shape_cpuid.h"
#include "sim/pmu.h"

#define THIS_LAYER LAYER_VM

/* KVM's limits. */
#define MOST_VERSION 2
#define MOST_FIXED_COUNTERS 3

static uint8_t at_most(uint8_t value, uint8_t limit)
{
	return value < limit ? value : limit;
}

static bool is_amd(const struct sim *sim)
{
	return sim->profile.vendor == SIM_AMD;
}

static bool has_feature(const struct sim *sim, enum shape_feature feature)
{
	return sim->vm.shape.features & feature;
}

static struct pmu_shape shape_of_host(struct sim *sim)
{
	struct pmu_shape shape = { 0 };

	for_each_element(leaf, shape_leaves) {
		struct sim_cpuid answer = { 0 };

		lower(sim->cpus)->cpuid(sim->cpus, *leaf, 0, &answer);
		shape_from_leaf(&shape, is_amd(sim), *leaf,
				(uint32_t[]){ answer.eax, answer.ebx, answer.ecx, answer.edx });
	}
	return shape;
}

void vm_learn_host(struct sim *sim)
{
	const struct profile *host = &sim->profile;
	struct pmu_offer *offer = &sim->vm.offer;
	struct pmu_shape *supported = &offer->supported;

	if (sim->vm.is_known)
		return;
	sim->vm.is_known = sim->vm.has_vcpus = sim->vm.has_run = true;
	sim->vm.host = *host;
	*supported = offer->host = shape_of_host(sim);
	offer->lists_capabilities = true;
	if (is_amd(sim))
		return;
	/* KVM has no vPMU for these either. */
	if (host->small_core_counters || sim->dump.count > 1 || host->is_zhaoxin ||
	    !host->version) {
		*supported = (struct pmu_shape){ 0 };
		return;
	}
	supported->version = at_most(supported->version, MOST_VERSION);
	supported->general_count = at_most(supported->general_count, LEGACY_GENERAL_COUNTERS);
	supported->fixed_count = at_most(supported->fixed_count, MOST_FIXED_COUNTERS);
	supported->fixed_bitmap = 0;
	supported->features |= SHAPE_PDCM | SHAPE_NO_ANY_THREAD;
	offer->capabilities =
		CAPABILITY_FULL_WIDTH | (host->capabilities & CAPABILITY_PEBS_BITS) |
		(host->lbr == LBR_LEGACY ? host->capabilities & CAPABILITY_LBR_FORMAT : 0);
}

bool vm_takes_capabilities(const struct sim *sim, uint64_t capabilities)
{
	const uint64_t offered = sim->vm.offer.capabilities;
	const bool is_host_model = !has_feature(sim, SHAPE_OTHER_MODEL);

	if ((capabilities & ~offered) || (capabilities && !has_feature(sim, SHAPE_PDCM)))
		return false;
	if ((capabilities & CAPABILITY_LBR_FORMAT) &&
	    (((capabilities ^ offered) & CAPABILITY_LBR_FORMAT) || !is_host_model))
		return false;
	return !PEBS_FORMAT_OF(capabilities) ||
	       (!((capabilities ^ offered) & CAPABILITY_PEBS_BITS) && is_host_model &&
		has_feature(sim, SHAPE_DS) && has_feature(sim, SHAPE_DTES64));
}

static void shape_intel(struct stand_in_vm *vm, struct profile *profile)
{
	const struct pmu_shape *shape = &vm->shape, *most = &vm->offer.supported;

	profile->version = vm->is_disabled ? 0 : at_most(shape->version, most->version);
	profile->general_counters =
		profile->version ? at_most(shape->general_count, most->general_count) : 0;
	profile->fixed_bitmap = profile->version >= 2
					? low_bits(at_most(shape->fixed_count, most->fixed_count))
					: 0;
	profile->extensions = 0;
	profile->has_pdcm = shape->features & SHAPE_PDCM;
	profile->has_hle = shape->features & most->features & SHAPE_HLE;
	profile->capabilities = profile->has_pdcm ? vm->capabilities : 0;
	profile->pebs_counters &= low_bits(profile->general_counters);
	vm->general_width = at_most(shape->general_width, most->general_width);
	vm->fixed_width = at_most(shape->fixed_width, most->fixed_width);
}

static void shape_amd(struct stand_in_vm *vm, struct profile *profile)
{
	const struct pmu_shape *shape = &vm->shape;
	const uint8_t without_v2 =
		shape->features & SHAPE_CORE_EXTENSION ? CORE_EXTENSION_COUNTERS : K7_COUNTERS;

	profile->version = vm->is_disabled ? 0 : at_most(shape->version, vm->host.version);
	profile->general_counters = at_most(profile->version ? shape->general_count : without_v2,
					    vm->is_disabled ? 0 : vm->host.general_counters);
}

/* SVME and the like are no part of the PMU, so this is less than a reset. */
static void clear_registers(struct pmu *pmu)
{
	for_each_element(counter, pmu->counters)
		*counter = (struct pmu_counter){ 0 };
	for_each_element(part, pmu->metrics)
		*part = 0;
	pmu->fixed_control = pmu->status = pmu->debugctl = 0;
	pmu->global_control = listed_slots(pmu) & low_bits(FIXED(0));
	pmu->pebs = (struct pebs){ 0 };
	pmu_refresh(pmu);
}

void vm_realize(struct sim *sim)
{
	struct stand_in_vm *vm = &sim->vm;

	sim->profile = vm->host;
	vm->general_width = vm->fixed_width = vm->host.width;
	if (vm->has_shape && is_amd(sim))
		shape_amd(vm, &sim->profile);
	else if (vm->has_shape)
		shape_intel(vm, &sim->profile);
	for (uint32_t cpu = 0; cpu < sim->cpu_count; cpu++)
		clear_registers(&sim->cpus[cpu]);
}

static void vm_cpuid(struct pmu *pmu, uint32_t leaf, uint32_t subleaf, struct sim_cpuid *answer)
{
	lower(pmu)->cpuid(pmu, leaf, subleaf, answer);
	if (!pmu->sim->vm.has_shape || (leaf == 7 && subleaf))
		return;
	/* No real CPU has some of these shapes. */
	if (leaf == 1)
		answer->ecx |= CPUID_1_ECX_HYPERVISOR;
	if (leaf == CPUID_LAST_EXTENDED_LEAF && is_amd(pmu->sim) && pmu->sim->vm.host.version &&
	    answer->eax < CPUID_AMD_PERFMON)
		answer->eax = CPUID_AMD_PERFMON;
	if (leaf == CPUID_PERFMON_EXTENDED)
		*answer = (struct sim_cpuid){ 0 };

	uint32_t regs[] = { answer->eax, answer->ebx, answer->ecx, answer->edx };

	shape_to_leaf(&pmu->sim->vm.shape, is_amd(pmu->sim), leaf, regs);
	*answer = (struct sim_cpuid){ regs[LEAF_EAX], regs[LEAF_EBX], regs[LEAF_ECX],
				      regs[LEAF_EDX] };
}

static uint64_t mask_of(const struct pmu *pmu, uint32_t slot)
{
	return low_bits(slot < FIXED(0) ? pmu->sim->vm.general_width : pmu->sim->vm.fixed_width);
}

/* Registers of the host's that the layers beneath would answer for, and that this shape lacks. */
static bool is_withheld(const struct pmu *pmu, uint32_t msr)
{
	const struct sim *sim = pmu->sim;
	const uint64_t capabilities = pmu->profile->capabilities;

	if (!sim->vm.has_shape)
		return false;
	if (msr >= MSR_CORE_SELECT(0) && msr < MSR_CORE_SELECT(CORE_EXTENSION_COUNTERS))
		return !has_feature(sim, SHAPE_CORE_EXTENSION);
	if (msr == MSR_LBR_SELECT || msr == MSR_LBR_TOS)
		return !(capabilities & CAPABILITY_LBR_FORMAT) || !pmu->profile->version ||
		       has_feature(sim, SHAPE_OTHER_MODEL);
	if (msr == MSR_PEBS_ENABLE)
		return !PEBS_FORMAT_OF(capabilities);
	return msr == MSR_PEBS_DATA_CFG || (msr == MSR_DS_AREA && !has_feature(sim, SHAPE_DS));
}

/* The model takes four counters or fewer to mean that there is no core extension. */
static uint32_t address_beneath(const struct pmu *pmu, uint32_t msr)
{
	const uint64_t general = low_bits(pmu->profile->general_counters);
	uint32_t i;

	if (!pmu->sim->vm.has_shape || pmu->profile->general_counters > K7_COUNTERS)
		return msr;
	if (msr_in_bank(msr, MSR_CORE_SELECT(0), 2, general, &i))
		return MSR_K7_SELECT(i);
	return msr_in_bank(msr, MSR_CORE_COUNTER(0), 2, general, &i) ? MSR_K7_COUNTER(i) : msr;
}

static enum sim_answer vm_rdmsr(struct pmu *pmu, uint32_t msr, uint64_t *value)
{
	if (is_withheld(pmu, msr))
		return SIM_FAULT;
	return lower(pmu)->rdmsr(pmu, address_beneath(pmu, msr), value);
}

static enum sim_answer vm_wrmsr(struct pmu *pmu, uint32_t msr, uint64_t value)
{
	enum sim_answer answer;
	uint32_t i;

	if (!pmu->sim->vm.has_shape)
		return lower(pmu)->wrmsr(pmu, msr, value);
	if (is_withheld(pmu, msr) ||
	    (msr_in_bank(msr, MSR_FULL_PMC(0), 1, counter_slots(pmu), &i) &&
	     value > mask_of(pmu, i)) ||
	    (msr_in_bank(msr, MSR_FIXED_CTR(0), 1, pmu->profile->fixed_bitmap, &i) &&
	     value > mask_of(pmu, FIXED(i))))
		return SIM_FAULT;
	if (msr == MSR_DEBUGCTL && !is_amd(pmu->sim) && is_withheld(pmu, MSR_LBR_TOS))
		value &= ~DEBUGCTL_LBR;
	answer = lower(pmu)->wrmsr(pmu, address_beneath(pmu, msr), value);
	for_each_bit(slot, counter_slots(pmu))
		pmu->counters[slot].count &= mask_of(pmu, slot);
	return answer;
}

static void vm_decode(struct pmu *pmu, uint32_t slot, struct counting *counting)
{
	lower(pmu)->decode(pmu, slot, counting);
	counting->is_watched |= pmu->sim->vm.has_shape && mask_of(pmu, slot) < counter_mask(pmu);
}

static void vm_count(struct pmu *pmu, uint32_t slot, const struct activity *activity)
{
	lower(pmu)->count(pmu, slot, activity);
	if (pmu->sim->vm.has_shape && pmu->counters[slot].count > mask_of(pmu, slot)) {
		pmu->counters[slot].count &= mask_of(pmu, slot);
		pmu->sim->ops.overflow(pmu, slot);
	}
}

void vm_attach(struct sim *sim)
{
	sim_add_layer(sim, THIS_LAYER,
		      &(struct pmu_ops){ .cpuid = vm_cpuid,
					 .rdmsr = vm_rdmsr,
					 .wrmsr = vm_wrmsr,
					 .decode = vm_decode,
					 .count = vm_count,
					 .call = vm_call,
					 .get_msr = vm_get_msr,
					 .set_msr = vm_set_msr });
}
