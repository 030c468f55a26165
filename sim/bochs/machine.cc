/* The machine's life: setting it up, sharing time between its CPUs, and ending it. */
#include <algorithm>
#include <csignal>
#include <utility>

#include "glue.h"

/* Instructions in one CPU's turn: short beside a check's window, long beside a switch. */
constexpr uint32_t TURN = 256;
constexpr unsigned BIOS_BOOT_VECTOR = 0x19;
/* Even, so that it is no code from the debug-exit port. */
constexpr int STATUS_BROKEN = 2;

enum role role;
uint64_t idle_ticks;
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
	trace_reset(BX_CPU(id));
	model->reset(id, type != BX_RESET_HARDWARE);
	glue_efer_written(BX_CPU(id));
}

void between_instructions(void (*action)())
{
	next_action = action;
	bx_pc_system.kill_bochs_request = true;
	for (unsigned id = 0; id < BX_SMP_PROCESSORS; id++)
		BX_CPU(id)->async_event |= 1;
}

/* Once the BIOS has made its tables and turns to the disks, Linux goes straight into memory. */
void watch_for_boot(BX_CPU_C *cpu, unsigned vector)
{
	if (role == role::lab_boot && vector == BIOS_BOOT_VECTOR && cpu->real_mode())
		between_instructions(load_linux);
}

void glue_idle(void)
{
	uint32_t ticks = bx_pc_system.getNumCpuTicksLeftNextEvent();

	idle_ticks += ticks;
	BX_TICKN(ticks);
}

/* How far this CPU's clock is ahead of the machine's. */
static uint64_t lead_of(const BX_CPU_C *cpu)
{
	return cpu->icount - cpu->icount_last_sync;
}

/* Returns false if the CPU slept throughout. */
static bool take_turn(BX_CPU_C *cpu, uint32_t length)
{
	bool ran = lead_of(cpu) > 0;

	while (lead_of(cpu) < length && !bx_pc_system.kill_bochs_request) {
		bool slept = cpu->activity_state != BX_CPU_C::BX_ACTIVITY_STATE_ACTIVE;

		cpu->cpu_run_trace();
		if (slept && cpu->activity_state != BX_CPU_C::BX_ACTIVITY_STATE_ACTIVE)
			break;
		ran = true;
	}
	return ran;
}

/* Unlike Bochs's own loop, this gives each CPU one tick for each instruction, whoever else runs. */
static void run_cpus()
{
	/* Static, to survive the jump that ends a faulting instruction. */
	static unsigned id;
	static bool any_ran;

	if (setjmp(BX_CPU_C::jmp_buf_env)) {
		BX_CPU(id)->icount++;
		BX_CPU(id)->prev_rip = BX_CPU(id)->get_instruction_pointer();
		BX_CPU(id)->speculative_rsp = false;
	}
	while (!bx_pc_system.kill_bochs_request) {
		for (; id < BX_SMP_PROCESSORS; id++)
			any_ran |= take_turn(BX_CPU(id), TURN);
		for (id = 0; id < BX_SMP_PROCESSORS; id++)
			BX_CPU(id)->icount_last_sync +=
				std::min<uint64_t>(TURN, lead_of(BX_CPU(id)));
		id = 0;
		if (any_ran)
			BX_TICKN(TURN);
		else
			glue_idle();
		any_ran = false;
	}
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
		if (BX_SMP_PROCESSORS == 1)
			BX_CPU(0)->cpu_loop();
		else
			run_cpus();
		if (!bx_pc_system.kill_bochs_request)
			continue;
		if (!next_action)
			power_off(0);
		bx_pc_system.kill_bochs_request = false;
		std::exchange(next_action, nullptr)();
	}
}
