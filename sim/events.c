/* Event encodings. A code that is neither here nor in cores.c counts nothing. */
#include "sim/cores.h"

struct encoding {
	uint64_t code;
	enum sim_event event;
	uint8_t first_family;
};

/* In the order of their bits in CPUID. */
static const struct encoding architectural_events[] = {
	{ 0x003c, EV_CYCLES, 0 },	  { 0x00c0, EV_INSTRUCTIONS, 0 },
	{ 0x013c, EV_REFERENCE, 0 },	  { 0x4f2e, EV_LLC_REFERENCES, 0 },
	{ 0x412e, EV_LLC_MISSES, 0 },	  { 0x00c4, EV_BRANCHES, 0 },
	{ 0x00c5, EV_MISPREDICTS, 0 },	  { 0x01a4, EV_SLOTS, 0 },
	{ 0x02a4, EV_BACKEND_BOUND, 0 },  { 0x0073, EV_BAD_SPECULATION, 0 },
	{ 0x019c, EV_FRONTEND_BOUND, 0 }, { 0x02c2, EV_RETIRING, 0 },
};

static const struct encoding amd_events[] = {
	{ AMD_EVENT(0x076, 0), EV_CYCLES, 0 },
	{ AMD_EVENT(0x0c0, 0), EV_INSTRUCTIONS, 0 },
	{ AMD_EVENT(0x0c2, 0), EV_BRANCHES, 0 },
	{ AMD_EVENT(0x0c3, 0), EV_MISPREDICTS, 0 },
	{ AMD_EVENT(0x0d1, 0), EV_CONDITIONAL_BRANCHES, 0x17 },
	{ AMD_EVENT(0x120, 1), EV_REFERENCE, 0x19 },
	{ AMD_EVENT(0x28f, 7), EV_OP_CACHE, 0x19 },
};

static enum sim_event intel_event(uint64_t code)
{
	const uint64_t listed = low_bits(machine.profile.listed_events) &
				low_bits(ARRAY_SIZE(architectural_events));

	for_each_bit(bit, listed & ~(uint64_t)machine.profile.absent_events)
		if (architectural_events[bit].code == code)
			return architectural_events[bit].event;
	if (code == PEBS_BRANCHES_BEFORE_ICE_LAKE && machine.profile.pebs_counters &&
	    PEBS_FORMAT_OF(machine.profile.capabilities) < PEBS_FORMAT_GROUPS)
		return EV_BRANCHES;
	return EV_NOTHING;
}

static enum sim_event amd_event(uint64_t code)
{
	for_each_in(encoding, amd_events)
		if (encoding->code == code && machine.profile.family >= encoding->first_family)
			return encoding->event;
	return EV_NOTHING;
}

enum sim_event event_of_select(uint64_t select)
{
	const uint64_t code = select & (SELECT_EVENT | SELECT_UMASK);
	enum sim_event event = EV_NOTHING;

	/* Zhaoxin has Intel's registers, but none of its codes. */
	if (machine.profile.vendor == SIM_AMD)
		event = amd_event(code | (select & SELECT_AMD_EVENT_HIGH));
	else if (!machine.profile.vendor_id)
		event = intel_event(code | (select & SELECT_UMASK2));
	return event != EV_NOTHING ? event : core_event_of_select(select);
}

enum sim_event event_of_fixed_counter(uint32_t index)
{
	static const enum sim_event events[] = {
		EV_INSTRUCTIONS,    EV_CYCLES,	       EV_TSC,	    EV_SLOTS,
		EV_BAD_SPECULATION, EV_FRONTEND_BOUND, EV_RETIRING,
	};

	return events[index];
}
