/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The PMU model, as a library. A struct sim is one machine, and shares nothing with any other.
 * Its host tells it what the CPUs do: an emulator (sim/bochs/), or any program (sim/alone.h).
 */
#ifndef SIM_SIM_H
#define SIM_SIM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "lib/protocol.h"

#define SIM_MAX_CPUS 16
#define SIM_SPIN_INSTRUCTIONS 2 /* in a pass of sim_spin() */

struct sim;
struct profile;

enum sim_branch {
	SIM_BRANCH_NONE,
	SIM_BRANCH_NOT_TAKEN,
	SIM_BRANCH_CONDITIONAL, /* Jcc, LOOP or JCXZ, taken */
	SIM_BRANCH_JUMP,
	SIM_BRANCH_JUMP_INDIRECT,
	SIM_BRANCH_CALL,
	SIM_BRANCH_CALL_INDIRECT,
	SIM_BRANCH_RETURN,
	SIM_BRANCH_FAR, /* far JMP, CALL and RET, INT n, IRET, SYSCALL and the like */
};

/* Why a hypervisor would have intercepted an instruction. */
enum sim_exit {
	SIM_EXIT_NONE,
	SIM_EXIT_CPUID,
	SIM_EXIT_RDMSR,
	SIM_EXIT_WRMSR,
	SIM_EXIT_RDPMC,
	SIM_EXIT_PORT,
	SIM_EXIT_MMIO, /* it touched the local APIC or the I/O APIC */
	SIM_EXIT_HLT,
	SIM_EXIT_FORCED, /* it had the forced-emulation prefix, which is no instruction itself */
};

/*
 * An instruction that completed. One that faults or causes a VM exit does not; a REP instruction
 * completes once, however often it is interrupted; VMLAUNCH, VMRESUME and VMRUN come as vm_entry.
 */
struct sim_insn {
	uint64_t ip;
	uint64_t next_ip;
	uint32_t ticks; /* TSC ticks spent awake since the last traced instruction; may be lumpy */
	uint32_t repeats; /* iterations of a REP instruction, else 0 */
	enum sim_branch branch;
	enum sim_exit exit;
	uint16_t opcode; /* SIM_EXIT_FORCED only: the byte after any prefixes, or 0x0fXX */
	uint8_t cpl; /* before the instruction */
	uint8_t next_cpl;
};

/* An interrupt, NMI or exception that was delivered through the IDT. INT n is an instruction. */
struct sim_interrupt {
	uint64_t ip;
	uint64_t handler_ip;
	enum sim_exit exit; /* for a fault: the kind of instruction that did not complete */
	bool is_exception;
	uint8_t vector;
	uint8_t cpl;
};

enum sim_access {
	SIM_ACCESS_FETCH,
	SIM_ACCESS_LOAD,
	SIM_ACCESS_STORE,
	SIM_ACCESS_FLUSH_LINE,
	SIM_ACCESS_FLUSH_CACHES,
	SIM_ACCESS_FLUSH_TLB,
};

enum sim_answer {
	SIM_NOT_MINE,
	SIM_DONE,
	SIM_FAULT, /* #GP(0) */
};

/* What the model wants to hear of. With neither, the emulator runs at full speed. */
enum sim_trace {
	SIM_TRACE_INSNS = 1, /* retire and interrupt */
	SIM_TRACE_MEMORY = 2, /* access */
};

struct sim_cpuid {
	uint32_t eax, ebx, ecx, edx;
};

struct sim_registers {
	uint64_t flags, ip, tsc;
	uint64_t general[16]; /* in encoding order: AX, CX, DX, BX, SP, BP, SI, DI, R8... */
};

/* The controls of a VMCS or VMCB that bear on the PMU. A list counts as one if it has entries. */
enum sim_control {
	SIM_RDPMC_EXITS = 1 << 0,
	SIM_NMI_EXITS = 1 << 1,
	SIM_INTERRUPT_EXITS = 1 << 2,
	SIM_USES_MSR_BITMAP = 1 << 3,
	SIM_LOADS_GUEST_GLOBAL_CTRL = 1 << 4,
	SIM_LOADS_HOST_GLOBAL_CTRL = 1 << 5,
	SIM_SAVES_GUEST_GLOBAL_CTRL = 1 << 6,
	SIM_LOADS_DEBUGCTL = 1 << 7,
	SIM_SAVES_DEBUGCTL = 1 << 8,
	SIM_HAS_ENTRY_LOAD_LIST = 1 << 9,
	SIM_HAS_EXIT_STORE_LIST = 1 << 10,
	SIM_HAS_EXIT_LOAD_LIST = 1 << 11,
	SIM_VIRTUALIZES_LBR = 1 << 12,
};

/* What an entry finds in its VMCS or VMCB. Each value matters only with its control. */
struct sim_guest {
	uint32_t controls;
	bool is_resumed; /* by VMRESUME */
	uint64_t guest_global_ctrl, host_global_ctrl, guest_debugctl;
};

/* What SVM's LBR virtualization switches, in the order of the VMCB. */
struct sim_last_branch {
	uint64_t debugctl, from, to, exception_from, exception_to;
};

/* What the host does for the model. */
struct sim_host {
	/* An instruction that turns tracing on, such as a WRMSR, is itself traced. */
	void (*set_trace)(void *context, uint32_t cpu, uint32_t trace);
	uint32_t (*read_lvtpc)(void *context, uint32_t cpu);
	void (*write_lvtpc)(void *context, uint32_t cpu, uint32_t value);
	/* Signals the local APIC as this LVTPC value says, before the next instruction. */
	void (*deliver)(void *context, uint32_t cpu, uint32_t lvtpc);
	void (*read_registers)(void *context, uint32_t cpu, struct sim_registers *registers);
	/* Supervisor access by linear address, through EPT if on. False where nothing is mapped. */
	bool (*read_memory)(void *context, uint32_t cpu, uint64_t address, void *data, size_t size);
	bool (*write_memory)(void *context, uint32_t cpu, uint64_t address, const void *data,
			     size_t size);
};

struct sim_options {
	const struct sim_host *host;
	void *context; /* for the host's functions */
	/* The PMU is the first of these three that is given. */
	const char *cpu_dump; /* a real machine's CPUID, as sim/dump.h encodes it */
	const char *profile;
	const struct profile *described; /* which is copied */
	const char *fault; /* or NULL */
	bool noisy;
	uint64_t noise_seed;
	/* No hypervisor runs on this machine, so the model stands in for a correct one. */
	bool plays_hypervisor;
	/* Events that this stand-in denies, as the guest's filtered= spells them, or NULL. */
	const char *filtered_events;
};

/*
 * Returns NULL for an unknown profile, fault or event, or for lack of memory. Reset each CPU next.
 */
struct sim *sim_new(const struct sim_options *options);
/* A machine in the same state, noise and fault included, whose host gets @context. Or NULL. */
struct sim *sim_clone(const struct sim *sim, void *context);
void sim_free(struct sim *sim);

/* RESET; INIT is reported with is_init. */
void sim_reset(struct sim *sim, uint32_t cpu, bool is_init);
/* Amends the host's own answer. */
void sim_cpuid(struct sim *sim, uint32_t cpu, uint32_t leaf, uint32_t subleaf,
	       struct sim_cpuid *answer);
/* VMX's MSR lists, and its PERF_GLOBAL_CTRL and DEBUGCTL fields, come through these too. */
enum sim_answer sim_rdmsr(struct sim *sim, uint32_t cpu, uint32_t msr, uint64_t *value);
enum sim_answer sim_wrmsr(struct sim *sim, uint32_t cpu, uint32_t msr, uint64_t value);
/* Asked after the intercept test; the privilege test is the model's. */
enum sim_answer sim_rdpmc(struct sim *sim, uint32_t cpu, uint64_t rcx, uint8_t cpl, bool pce,
			  uint64_t *value);
void sim_retire(struct sim *sim, uint32_t cpu, const struct sim_insn *insn);
/*
 * The CPU has just taken @branch back to the one instruction before it, which touches no memory.
 * Retires up to @most more such passes at once, at one tick for each instruction, and returns how
 * many. It stops short of anything but counting, so the effect is that of sim_retire() for each.
 */
uint32_t sim_spin(struct sim *sim, uint32_t cpu, const struct sim_insn *branch, uint32_t most);
void sim_interrupt(struct sim *sim, uint32_t cpu, const struct sim_interrupt *interrupt);
/* The CPU woke from HLT after this many TSC ticks. Only while instructions are traced. */
void sim_wake(struct sim *sim, uint32_t cpu, uint64_t ticks);
/*
 * VMLAUNCH, VMRESUME or VMRUN is about to enter @guest, which a fault may amend. False if the
 * host's PERF_GLOBAL_CTRL is invalid.
 */
bool sim_prepare_entry(struct sim *sim, uint32_t cpu, struct sim_guest *guest);
/* Exchanges the CPU's registers with these. */
void sim_swap_last_branch(struct sim *sim, uint32_t cpu, struct sim_last_branch *other);
/* Entry is reported after guest state is loaded, exit before host state is. Always. */
void sim_vm_entry(struct sim *sim, uint32_t cpu, uint8_t guest_cpl);
void sim_vm_exit(struct sim *sim, uint32_t cpu);
/* EFER.SVME changed. */
void sim_set_svme(struct sim *sim, uint32_t cpu, bool enabled);
/* Comes before the retirement of the instruction that made the access. */
void sim_access(struct sim *sim, uint32_t cpu, enum sim_access kind, uint64_t linear,
		uint64_t physical);
/* The stand-in hypervisor acts on every CPU. */
void sim_act(struct sim *sim, enum host_action action);
/* It serves the struct request of lib/requests.h that is at this address. */
void sim_request(struct sim *sim, uint64_t address);
/* Dwords in the configuration space of the host bridge, PCI 0:0.0. */
enum sim_answer sim_bridge_read(struct sim *sim, uint8_t offset, uint32_t *value);
enum sim_answer sim_bridge_write(struct sim *sim, uint8_t offset, uint32_t value);
/* The machine's state, without its options, noise and fault, to save or to overwrite. */
void *sim_state(struct sim *sim, size_t *size);
/* The state was overwritten. */
void sim_restored(struct sim *sim);

/*
 * All that the shared library exports. The emulator loads it when it starts, so that changing the
 * model never rebuilds the emulator.
 */
struct sim_model {
	__typeof__(sim_new) *create;
	__typeof__(sim_reset) *reset;
	__typeof__(sim_cpuid) *cpuid;
	__typeof__(sim_rdmsr) *rdmsr;
	__typeof__(sim_wrmsr) *wrmsr;
	__typeof__(sim_rdpmc) *rdpmc;
	__typeof__(sim_retire) *retire;
	__typeof__(sim_spin) *spin;
	__typeof__(sim_interrupt) *interrupt;
	__typeof__(sim_wake) *wake;
	__typeof__(sim_prepare_entry) *prepare_entry;
	__typeof__(sim_swap_last_branch) *swap_last_branch;
	__typeof__(sim_vm_entry) *vm_entry;
	__typeof__(sim_vm_exit) *vm_exit;
	__typeof__(sim_set_svme) *set_svme;
	__typeof__(sim_access) *access;
	__typeof__(sim_act) *act;
	__typeof__(sim_request) *request;
	__typeof__(sim_bridge_read) *bridge_read;
	__typeof__(sim_bridge_write) *bridge_write;
	__typeof__(sim_state) *state;
	__typeof__(sim_restored) *restored;
};

extern const struct sim_model sim_entry_points;

#endif
