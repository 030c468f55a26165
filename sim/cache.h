/* A small last-level cache, so that cache events come from real accesses. */
#ifndef SIM_CACHE_H
#define SIM_CACHE_H

#include <stdbool.h>
#include <stdint.h>

#define CACHE_LINES 1024

struct cache {
	uint64_t tags[CACHE_LINES];
};

/* Returns whether the line was there, and brings it in. */
bool cache_touch(struct cache *cache, uint64_t physical);
void cache_flush_line(struct cache *cache, uint64_t physical);

#endif
