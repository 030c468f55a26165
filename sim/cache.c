#include "sim/cache.h"

#define LINE_SIZE 64

/* Never 0, which marks an empty line. */
static uint64_t tag_of(uint64_t physical)
{
	return physical / LINE_SIZE + 1;
}

bool cache_touch(struct cache *cache, uint64_t physical)
{
	uint64_t *line = &cache->tags[tag_of(physical) % CACHE_LINES];
	const bool hit = *line == tag_of(physical);

	*line = tag_of(physical);
	return hit;
}

void cache_flush_line(struct cache *cache, uint64_t physical)
{
	uint64_t *line = &cache->tags[tag_of(physical) % CACHE_LINES];

	if (*line == tag_of(physical))
		*line = 0;
}
