#include "lib/x86/nap.h"
#include "lib/x86/percpu.h"

#define TIMER_PERIODIC 0x20000

/* Periodic, so that one tick lost in a migration does not mean sleeping for ever. */
static void start_timer(uint32_t ticks)
{
	apic_start_timer(VECTOR_WAKE, 0);
	apic_write(APIC_LVT_TIMER, TIMER_PERIODIC | VECTOR_WAKE);
	apic_write(APIC_TIMER_INITIAL, ticks);
}

void nap(uint32_t ticks)
{
	interrupts_off();
	start_timer(ticks);
	asm volatile("sti; hlt" : : : "memory");
	apic_write(APIC_TIMER_INITIAL, 0);
}

bool nap_until(bool (*has_happened)(void), uint32_t naps)
{
	bool happened;

	interrupts_off();
	start_timer(NAP_TICKS);
	while (!(happened = has_happened()) && naps--)
		asm volatile("sti; hlt; cli" : : : "memory");
	apic_write(APIC_TIMER_INITIAL, 0);
	interrupts_on();
	return happened;
}
