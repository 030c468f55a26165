/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the parts of the glue share. The environment sets the machine up:
 *
 *   PMUSIM_MODEL, PMUSIM_PROFILE   the model's library and profile
 *   PMUSIM_CPU_DUMP, PMUSIM_FAULT, PMUSIM_NOISE, PMUSIM_FILTERED_EVENTS   its other options
 *   PMUSIM_ENTRY=EIP EAX EBX   on the sim: start the guest that is laid out in ./memory
 *   PMUSIM_LAB=boot      boot ./vmlinux with ./initramfs and PMUSIM_CMDLINE, and save to ./machine
 *                        If there is a ./hypervisor, it boots first, with PMUSIM_HYPERVISOR_CMDLINE
 *   PMUSIM_LAB=resume    go on from ./machine
 *   PMUSIM_COSTS=FILE    append the instructions and VM exits so far, at each line of output
 */
#ifndef SIM_BOCHS_GLUE_H
#define SIM_BOCHS_GLUE_H

#include "bochs.h"
#include "cpu/cpu.h"
#include "cpu/apic.h"
#include "cpu/cpuid.h"
#include "iodev/iodev.h"
#include "memory/memory-bochs.h"
#include "pc_system.h"

extern "C" {
#include "sim/actions.h"
#include "sim/sim.h"
}

constexpr size_t PAGE_BYTES = 4096;

static inline bool has_breakpoints(const BX_CPU_C *cpu)
{
	return cpu->dr7.get32() & 0xff;
}

enum class role {
	sim,
	lab_boot,
	lab_resume
};

/* machine.cc */
extern enum role role;
[[noreturn]] void fatal(const char *format, ...) __attribute__((format(printf, 1, 2)));
[[noreturn]] void power_off(int status);
/* Calls the action when the running instruction has completed. */
void between_instructions(void (*action)());
void write_fully(int fd, const void *data, size_t size);
void watch_for_boot(BX_CPU_C *cpu, unsigned vector);

/* run.cc */
extern uint64_t idle_ticks;
/* Returns when asked to by kill_bochs_request. */
void run_cpus();

/* decoded.cc */
/* Runs from the instruction pointer up to a branch that is not linked, or to an event. */
void run_decoded(BX_CPU_C *cpu);

/* spin.cc */
constexpr uint64_t DEC_ESI_BYTES = 2;
/* How many passes may be skipped of a loop that starts at @top when icount is @next, or 0. */
uint32_t skippable_passes(BX_CPU_C *cpu, uint64_t top, uint64_t next);
void skip_passes(BX_CPU_C *cpu, uint32_t passes);
/* At the start of a turn, while the model does not listen. */
void skip_unheard_passes(BX_CPU_C *cpu);

/* model.cc */
extern const struct sim_model *model;
extern struct sim *sim;
void attach_model();
bool read_linear(uint32_t id, uint64_t address, void *data, size_t size);
bool write_linear(uint32_t id, uint64_t address, const void *data, size_t size);

/* trace.cc */
extern uint64_t instructions_retired; /* once count_instructions() was called */
void count_instructions();
void set_trace(void *, uint32_t id, uint32_t trace);
void trace_reset(BX_CPU_C *cpu);
void trace_entered_guest(BX_CPU_C *cpu);
void trace_leaves_guest(BX_CPU_C *cpu, bool completes_instruction);
void trace_back_in_host(BX_CPU_C *cpu);

/* vm.cc */
extern uint64_t vm_exits;
void vet_virtual_interrupt(BX_CPU_C *cpu);
void note_event_in_delivery(BX_CPU_C *cpu, unsigned vector);

/* serial.cc */
void add_serial_port();
void flush_serial_port();

/* channel.cc */
void add_channel();
void flush_channel();

/* costs.cc */
void open_costs();
void record_costs(const void *output, size_t size);

/* hostcall.cc */
bool answer_hostcall(BX_CPU_C *cpu, cpuid_function_t *answer);

/* boot.cc */
void boot_directly();

/* snapshot.cc */
void prefer_huge_pages(void *start, size_t size);
void take_over_memory();
void save_machine();
void restore_machine();

#endif
