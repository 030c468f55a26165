// SPDX-License-Identifier: GPL-2.0-only
/* The machine's life: setting it up, stopping it between instructions, and ending it. */
#include <csignal>
#include <utility>

#include "glue.h"

constexpr unsigned BIOS_BOOT_VECTOR = 0x19;
/* Even, so that it is no code from the debug-exit port. */
constexpr int STATUS_BROKEN = 2;

enum role role;
static void (*next_action)();
static bool is_running;

void write_fully(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written =
			TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));

		if (written < 0) {
			perror("simulator: cannot write");
			_exit(STATUS_BROKEN);
		}
		done += written;
	}
}

void power_off(int status)
{
	flush_serial_port();
	record_costs("", 0);
	_exit(status);
}

void fatal(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	(void)fputs("simulator: ", stderr);
	(void)vfprintf(stderr, format, arguments);
	(void)fputc('\n', stderr);
	va_end(arguments);
	power_off(STATUS_BROKEN);
}

/* Bochs has panicked, and said why. */
void glue_gave_up(void)
{
	power_off(STATUS_BROKEN);
}

void glue_start(void)
{
	const char *lab = getenv("PMUSIM_LAB");

	role = !lab ? role::sim : strcmp(lab, "boot") ? role::lab_resume : role::lab_boot;
	/* Standard output is the serial port's alone. */
	stdout = fopen("/dev/null", "w");
	open_costs();
}

void glue_cpu_created(unsigned id)
{
	if (role != role::sim)
		prefer_huge_pages(BX_CPU(id), sizeof(BX_CPU_C));
	if (id + 1 < BX_SMP_PROCESSORS)
		return;
	take_over_memory();
	attach_model();
}

void glue_reset(unsigned id, unsigned type)
{
	/* A triple fault comes here too. */
	if (type == BX_RESET_HARDWARE && is_running)
		power_off(0);
	glue_unpark_host_tlb(BX_CPU(id));
	trace_reset(BX_CPU(id));
	model->reset(sim, id, type != BX_RESET_HARDWARE);
	glue_efer_written(BX_CPU(id));
}

void between_instructions(void (*action)())
{
	next_action = action;
	bx_pc_system.kill_bochs_request = true;
	for (unsigned id = 0; id < BX_SMP_PROCESSORS; id++)
		BX_CPU(id)->async_event |= 1;
}

/*
 * Once the BIOS has made its tables and turns to the disks, the kernel goes straight into memory.
 */
void watch_for_boot(BX_CPU_C *cpu, unsigned vector)
{
	if (role != role::lab_resume && vector == BIOS_BOOT_VECTOR && cpu->real_mode())
		between_instructions(boot_directly);
}

void glue_run(void)
{
	(void)signal(SIGINT, SIG_DFL);
	if (role == role::lab_resume)
		restore_machine();
	/* Only now: its timer is not saved, and one that is overdue would stop all the others. */
	add_serial_port();
	is_running = true;
	for (;;) {
		run_cpus();
		if (!next_action)
			power_off(0);
		bx_pc_system.kill_bochs_request = false;
		std::exchange(next_action, nullptr)();
	}
}
