/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A VM on /dev/kvm. The memory and the vCPUs' threads last as long as the process, while KVM's VM
 * under them can be closed and made anew, with another configuration.
 */
#ifndef RUNNER_BACKENDS_BUILTIN_VM_H
#define RUNNER_BACKENDS_BUILTIN_VM_H

#include <pthread.h>

#include "lib/x86/pebs_regs.h"
#include "lib/x86/pmu_regs.h"
#include "runner/backends/builtin/cpuid.h"
#include "runner/backends/memory.h"

/* For headers older than Linux 5.17, 5.18 and 6.3. */
#ifndef KVM_CAP_XSAVE2
#define KVM_CAP_XSAVE2 208
#endif
#ifndef KVM_CAP_PMU_CAPABILITY
#define KVM_CAP_PMU_CAPABILITY 212
#define KVM_PMU_CAP_DISABLE 1
#define KVM_CAP_DISABLE_QUIRKS2 213
#endif
#ifndef KVM_CAP_PMU_EVENT_MASKED_EVENTS
#define KVM_CAP_PMU_EVENT_MASKED_EVENTS 226
#endif

/* Even, so that no guest can cause it through the debug-exit port. */
#define VMM_EXIT_ERROR 2

/* Laid out as struct kvm_msrs. */
struct one_msr {
	uint32_t count, padding;
	struct kvm_msr_entry entry;
};

/* What the next vm_open() and vcpu_configure() ask of KVM. */
struct vm_config {
	struct cpuid_table cpuid;
	uint64_t perf_capabilities;
	bool pmu_disabled; /* KVM_PMU_CAP_DISABLE, where KVM has it */
	bool split_irqchip;
};

struct vcpu {
	struct vm *vm;
	uint32_t index; /* and APIC id */
	int fd;
	struct kvm_run *run;

	/* The rest is vcpu.c's, under the VM's lock. */
	pthread_t thread;
	pid_t thread_id; /* 0 while it has no thread */
	GCond wakeup;
	bool is_running;
	void (*job)(struct vcpu *vcpu, void *data);
	void *job_data;
	void (*deferred)(struct vm *vm, struct vcpu *caller, uint32_t value);
	uint32_t deferred_value;
};

struct vm {
	int kvm, fd;
	size_t run_size;
	struct vm_config config;
	struct guest_memory memory;
	uint32_t vcpu_count;
	struct vcpu *vcpus;
	uint32_t spare_vcpus; /* that vm_use_spare_vcpu() has made in this VM of KVM's */
	struct console *console;
	guint msr_exits; /* their reasons, until the guest asks; atomic */

	GMutex lock;
	GCond progress; /* a vCPU has stopped or finished a job, or the hold has ended */
	bool is_held;
};

#define for_each_vcpu(vcpu, vm) \
	for (struct vcpu *vcpu = (vm)->vcpus; vcpu < (vm)->vcpus + (vm)->vcpu_count; vcpu++)

/* Both pass on what the guest has written so far, and end the process. */
G_NORETURN void vmm_exit(int status);
G_NORETURN void vmm_die(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Opens /dev/kvm. The configuration is the best that KVM offers, and no VM is open yet. */
struct vm *vm_new(struct guest_memory memory, uint32_t vcpu_count);
/* Only for one whose vCPUs have no threads. */
void vm_free(struct vm *vm);

/* The steps of making a VM, in their usual order. None may be taken while a vCPU runs. */
void vm_open(struct vm *vm);
void vm_add_vcpus(struct vm *vm);
/* KVM_SET_CPUID2, with this vCPU's APIC id put in. Returns 0 or -errno. */
int vcpu_set_cpuid(struct vcpu *vcpu, const struct cpuid_table *table);
/* CPUID, and then PERF_CAPABILITIES. False if KVM refuses either. */
bool vcpu_configure(struct vcpu *vcpu, GError **error);
/* All three. */
bool vm_create(struct vm *vm, GError **error);
void vm_close(struct vm *vm);
/*
 * Replaces the only vCPU with one that has never run, at a fraction of a new VM's cost. It is in a
 * VM with no PIC and no I/O APIC, which it shares with some of those that it replaced.
 */
void vm_use_spare_vcpu(struct vm *vm);

static inline void *vm_memory(const struct vm *vm, uint64_t address, uint64_t size)
{
	return memory_at(&vm->memory, address, size);
}

/* What KVM_CHECK_EXTENSION says. */
int vm_capability(const struct vm *vm, uint32_t capability);
/* These two return the result, or -errno. */
int vm_ioctl(const struct vm *vm, unsigned long request, const void *argument);
int vcpu_ioctl(struct vcpu *vcpu, unsigned long request, const void *argument);
/* False if KVM refuses. */
bool vcpu_get_msr(struct vcpu *vcpu, uint32_t index, uint64_t *value);
bool vcpu_set_msr(struct vcpu *vcpu, uint32_t index, uint64_t value);

/* For an ioctl that only a broken host fails: these end the VMM with its name. */
#define vm_must(vm, request, argument) must_succeed(vm_ioctl(vm, request, argument), #request)
#define vcpu_must(vcpu, request, argument) \
	must_succeed(vcpu_ioctl(vcpu, request, argument), #request)
int must_succeed(int result, const char *request);

#endif
