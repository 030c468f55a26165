// SPDX-License-Identifier: GPL-2.0-only
/* The events that memory accesses cause. Every page is 4 KB here, whatever the page tables say. */
#include <string.h>

#include "sim/pmu.h"

#define PAGE_BYTES 4096
#define LLC_CYCLES 10
#define MEMORY_CYCLES 40
#define PAGE_WALK_CYCLES 20

static struct cache_set *last_level_set(const struct pmu *pmu, uint64_t line)
{
	return CACHE_SET(pmu->sim->nodes[node_of(pmu)].cache.lines, line);
}

static void write_back(const struct pmu *pmu, struct cache_entry entry)
{
	if (entry.is_dirty)
		uncore_transfer(pmu, entry.key, true);
}

static void translate(struct pmu *pmu, struct cache_set *set, uint64_t page, enum sim_event miss)
{
	if (cache_touch(set, page, false).hit)
		return;
	pmu->pending.events[miss]++;
	pmu->pending.events[EV_CYCLES] += PAGE_WALK_CYCLES;
}

/*
 * Prefetchers follow a run of ascending lines to the end of its page. They hide the latency, and
 * what they bring into the last level is no miss of the core's.
 */
static bool was_prefetched(struct core_caches *caches, uint64_t line)
{
	const bool follows = line == caches->next_in_stream && line % (PAGE_BYTES / LINE_BYTES);

	caches->next_in_stream = line + 1;
	return follows;
}

/* The first level writes through, so only the last one holds dirty lines. */
static void reach_line(struct pmu *pmu, struct cache_set *set, uint64_t line, bool writes,
		       enum sim_event miss)
{
	uint32_t *events = pmu->pending.events;
	const bool hit = cache_touch(set, line, false).hit;
	struct cache_outcome last;

	if (hit && !writes)
		return;
	last = cache_touch(last_level_set(pmu, line), line, writes);
	write_back(pmu, last.evicted);
	if (hit)
		return;
	events[miss]++;
	events[EV_LLC_REFERENCES]++;
	if (miss != EV_L1D_MISSES || !was_prefetched(&pmu->caches, line)) {
		events[EV_LLC_MISSES] += !last.hit;
		events[EV_CYCLES] += last.hit ? LLC_CYCLES : MEMORY_CYCLES;
	}
	uncore_lookup(pmu, last.hit);
	if (!last.hit)
		uncore_transfer(pmu, line, false);
}

static void flush_line(struct pmu *pmu, uint64_t line)
{
	pmu->caches.next_in_stream = 0;
	cache_remove(CACHE_SET(pmu->caches.code, line), line);
	cache_remove(CACHE_SET(pmu->caches.data, line), line);
	write_back(pmu, cache_remove(last_level_set(pmu, line), line));
}

static void flush_caches(struct pmu *pmu)
{
	memset(pmu->caches.code, 0, sizeof(pmu->caches.code));
	memset(pmu->caches.data, 0, sizeof(pmu->caches.data));
	for_each_element(set, pmu->sim->nodes[node_of(pmu)].cache.lines) {
		for_each_element(entry, set->ways)
			write_back(pmu, *entry);
		*set = (struct cache_set){ 0 };
	}
}

/* Page 0 stands for all of them. */
static void flush_page(struct core_caches *caches, uint64_t page)
{
	cache_remove(CACHE_SET(caches->code_pages, page), page);
	cache_remove(CACHE_SET(caches->data_pages, page), page);
	if (page)
		return;
	memset(caches->code_pages, 0, sizeof(caches->code_pages));
	memset(caches->data_pages, 0, sizeof(caches->data_pages));
}

static void count_data_access(struct pmu *pmu, enum sim_access kind, uint64_t linear)
{
	uint32_t *events = pmu->pending.events;

	events[EV_LOADS_AND_STORES]++;
	if (kind == SIM_ACCESS_LOAD) {
		events[EV_LOADS]++;
		pmu->caches.last_load = linear;
	} else {
		events[EV_STORES]++;
		events[EV_LOAD_OP_STORES] += events[EV_LOADS] && linear == pmu->caches.last_load;
	}
}

static void access_memory(struct pmu *pmu, enum sim_access kind, uint64_t linear, uint64_t physical)
{
	struct core_caches *caches = &pmu->caches;
	const uint64_t page = linear / PAGE_BYTES, line = physical / LINE_BYTES;

	pmu->has_accessed_memory = true;
	switch (kind) {
	case SIM_ACCESS_FETCH:
		translate(pmu, CACHE_SET(caches->code_pages, page), page, EV_ITLB_MISSES);
		reach_line(pmu, CACHE_SET(caches->code, line), line, false, EV_L1I_MISSES);
		break;
	case SIM_ACCESS_LOAD:
	case SIM_ACCESS_STORE:
		count_data_access(pmu, kind, linear);
		translate(pmu, CACHE_SET(caches->data_pages, page), page, EV_DTLB_MISSES);
		reach_line(pmu, CACHE_SET(caches->data, line), line, kind == SIM_ACCESS_STORE,
			   EV_L1D_MISSES);
		break;
	case SIM_ACCESS_FLUSH_LINE:
		flush_line(pmu, line);
		break;
	case SIM_ACCESS_FLUSH_CACHES:
		flush_caches(pmu);
		break;
	case SIM_ACCESS_FLUSH_TLB:
		flush_page(caches, page);
		break;
	}
}

void memory_disturb(struct pmu *pmu, uint32_t lines)
{
	if (!pmu->traces_memory)
		return;
	pmu->caches = (struct core_caches){ 0 };
	/* The strides are arbitrary: they only spread the traffic over the channels. */
	for (uint32_t i = 0; i < lines; i++) {
		uncore_lookup(pmu, false);
		uncore_transfer(pmu, i * 5, false);
		uncore_transfer(pmu, i * 7, true);
	}
}

const struct pmu_ops memory_ops = { .access = access_memory };
