/* Brings the machine up, and gives the check framework what it needs from it. */
#include "lib/cmdline.h"
#include "lib/platform.h"
#include "lib/x86/boot.h"
#include "lib/x86/pmu.h"
#include "lib/x86/serial.h"

void console_write(const char *text, size_t length)
{
	serial_write(text, length);
}

void platform_exit(enum guest_exit code)
{
	serial_drain();
	outb(DEBUG_EXIT_PORT, code);
	/* With no such device, halt, so that the verdict stays readable. */
	for (;;)
		asm volatile("cli; hlt");
}

void platform_reset(void)
{
	forget_msr_faults();
	interrupts_reset();
	update_cr4(CR4_PCE, false);
	pmu_reset();
	interrupts_on();
}

void kernel_main(const struct boot_info *boot)
{
	interrupts_init();
	interrupts_init_cpu();
	serial_init();
	if (!cmdline_set(boot->cmdline))
		abort_run("the command line is longer than %u bytes", GUEST_CMDLINE_MAX);
	apic_init();
	pmu_discover(&this_cpu()->caps);
	pmu_describe(pmu());
	platform_exit(run_checks());
}
