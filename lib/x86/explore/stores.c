// SPDX-License-Identifier: GPL-2.0-only
/* A program's debug stores, and what the oracle needs to know of the PEBS records in them. */
#include "lib/x86/explore/explore.h"
#include "lib/x86/measure/pebs.h"
#include "lib/x86/pmu/lbr.h"

/* For counters that the program never names, so that a reload from the wrong place shows. */
#define UNUSED_PERIOD BIT(30)

static uint64_t used_counters;

void explore_prepare_store(uint32_t index, uint32_t threshold, uint32_t period, uint32_t capacity)
{
	volatile struct debug_store *store = &explore_memory.stores[index];
	const uint64_t base = (uintptr_t)explore_memory.buffers[index], size = pebs_size_with(0);

	store->base = store->index = base;
	store->maximum = base + (capacity ? capacity * size : EXPLORE_BUFFER_BYTES);
	/* A counter may be sampling, and have just put a record past the new maximum. */
	store->index = base;
	store->threshold = base + (threshold ? threshold * size : EXPLORE_BUFFER_BYTES + 1);
	for_each_counter_in(c, pebs()->counters)
		store->reloads[pebs_reload_slot(c)] =
			-(c->global_bit & used_counters ? period : UNUSED_PERIOD) & c->mask;
}

void explore_reset_stores(uint64_t counters)
{
	used_counters = counters;
	for (uint32_t index = 0; index < EXPLORE_STORES; index++) {
		/* Writing makes a hypervisor map the page, which the CPU will not wait for. */
		for (uint32_t offset = 0; offset < EXPLORE_BUFFER_BYTES; offset += 4096)
			explore_memory.buffers[index][offset] = 0;
		explore_prepare_store(index, 0, EXPLORE_FIRST_PERIOD, 0);
	}
}

static bool is_foreign(uint64_t address)
{
	return !is_guest_code(address) &&
	       address - (uintptr_t)explore_memory.code >= EXPLORE_CODE_MAX;
}

static uint32_t flaws_of(const struct pebs_record *record, uint64_t last_tsc)
{
	const uint64_t from = record->branches ? record->branches->from : 0;
	const bool has_groups = pebs()->format >= PEBS_FORMAT_GROUPS;

	return is_foreign(has_groups ? record->eventing_ip : record->registers.ip)
		       << FLAW_FOREIGN_ADDRESS |
	       (from && is_foreign(from)) << FLAW_FOREIGN_BRANCH |
	       (pebs()->format >= PEBS_FORMAT_TSC && record->tsc < last_tsc) << FLAW_TIME;
}

static void add_record(struct explore_records *summary, const struct pebs_record *record)
{
	const bool has_registers = pebs()->format < PEBS_FORMAT_GROUPS ? pebs()->saves_registers
								       : record->has_registers;
	const uint64_t *general = record->registers.general;

	summary->count++;
	summary->group_sets |= 1U << record->groups;
	summary->counters_low |= (uint32_t)record->counters;
	summary->counters_high |= record->counters >> 32;
	summary->eventing_ip = record->eventing_ip;
	summary->ip = has_registers ? record->registers.ip : 0;
	summary->bx = general[REGISTER_BX];
	summary->sp = general[REGISTER_SP];
	summary->di = general[REGISTER_DI];
}

void explore_summarize_records(uint32_t index, struct explore_records *summary)
{
	const struct debug_store *store = &explore_memory.stores[index];
	const uint8_t *buffer = explore_memory.buffers[index];
	const uint64_t used = store->index - (uintptr_t)buffer;
	uint64_t tsc = 1;

	if (used > store->maximum - (uintptr_t)buffer) {
		summary->flaws = BIT(FLAW_PAST_MAXIMUM);
		return;
	}
	for (uint32_t at = 0, size; at < used; at += size) {
		const uint64_t header = ((const struct pebs_basic_group *)(buffer + at))->header;
		const bool has_groups = pebs()->format >= PEBS_FORMAT_GROUPS;
		struct pebs_record record;

		size = pebs_size_with(header);
		if (size > used - at || (has_groups && size != header >> PEBS_SIZE_SHIFT)) {
			summary->flaws |= BIT(FLAW_SIZE);
			return;
		}
		record = pebs_decode(buffer + at, header);
		summary->flaws |= flaws_of(&record, tsc);
		add_record(summary, &record);
		tsc = record.tsc;
	}
}
