/* What differs from core to core without CPUID saying so: event codes, and other makers' ways. */
#ifndef SIM_CORES_H
#define SIM_CORES_H

#include "sim/pmu.h"

/* Wraps cpuid, wrmsr and decode. */
void cores_attach(void);
/* The event that a selector names among this core's own, or EV_NOTHING. */
enum sim_event core_event_of_select(uint64_t select);

#endif
