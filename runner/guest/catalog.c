// SPDX-License-Identifier: GPL-2.0-only
#include "runner/guest/catalog.h"

#include "lib/protocol.h"
#include "runner/paths.h"

/* From the source's spelling to ours. */
static char *respell(const char *name)
{
	return g_strdelimit(g_ascii_strdown(name, -1), "_", '-');
}

static char **parse_needs(char *source)
{
	g_autoptr(GStrvBuilder) needs = g_strv_builder_new();

	for (char *name; (name = strsep(&source, " |()"));) {
		if (!g_str_has_prefix(name, "NEEDS_") || g_str_equal(name, "NEEDS_NOTHING"))
			continue;

		g_autofree char *need = respell(name + strlen("NEEDS_"));

		g_strv_builder_add(needs, need);
	}
	return g_strv_builder_end(needs);
}

static void add_record(GPtrArray *catalog, GHashTable *seen, const char *record, size_t size)
{
	g_autofree char *text = g_strndup(record, strnlen(record, size));
	char *rest = text, *fields[4];

	if (!g_utf8_validate(text, -1, NULL))
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
		fields[i] = strsep(&rest, "\t");
	/* Debugging information may repeat a record. */
	if (!fields[3] || !g_hash_table_add(seen, g_strdup(fields[0])))
		return;

	struct check_info check = { printable(fields[0], -1), respell(fields[1]),
				    parse_needs(fields[2]), printable(fields[3], -1),
				    rest ? printable(rest, -1) : NULL };

	g_ptr_array_add(catalog, g_memdup2(&check, sizeof(check)));
}

static int compare_ids(const void *a, const void *b)
{
	return strcmp((*(struct check_info *const *)a)->id, (*(struct check_info *const *)b)->id);
}

static GPtrArray *read_catalog(const char *image)
{
	GPtrArray *catalog = g_ptr_array_new();
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GMappedFile) file = g_file_test(image, G_FILE_TEST_IS_REGULAR)
					      ? g_mapped_file_new(image, false, NULL)
					      : NULL;
	const char *at = file ? g_mapped_file_get_contents(file) : NULL;
	const char *end = at ? at + g_mapped_file_get_length(file) : NULL;

	while (at && (at = memmem(at, end - at, CATALOG_MARK, strlen(CATALOG_MARK)))) {
		at += strlen(CATALOG_MARK);
		add_record(catalog, seen, at, end - at);
	}
	g_ptr_array_sort(catalog, compare_ids);
	return catalog;
}

const GPtrArray *catalog_of(const char *image)
{
	static GMutex lock;
	static GHashTable *cache;

	g_mutex_lock(&lock);
	cache = cache ?: g_hash_table_new(g_str_hash, g_str_equal);

	GPtrArray *catalog = g_hash_table_lookup(cache, image);

	if (!catalog) {
		catalog = read_catalog(image);
		g_hash_table_insert(cache, g_strdup(image), catalog);
	}
	g_mutex_unlock(&lock);
	return catalog;
}

const GPtrArray *own_catalog(void)
{
	const GPtrArray *catalog = catalog_of(data_path(DATA_IMAGE));

	if (!catalog->len)
		die("%s is missing or holds no checks: run make", data_path(DATA_IMAGE));
	return catalog;
}

const struct check_info *own_check(const char *id)
{
	return catalog_find(catalog_of(data_path(DATA_IMAGE)), id)
		       ?: catalog_find(catalog_of(data_path(DATA_PERF)), id);
}

GPtrArray *all_checks(void)
{
	GPtrArray *checks = g_ptr_array_copy((GPtrArray *)own_catalog(), NULL, NULL);

	g_ptr_array_extend(checks, (GPtrArray *)catalog_of(data_path(DATA_PERF)), NULL, NULL);
	return checks;
}

const struct check_info *catalog_find(const GPtrArray *catalog, const char *id)
{
	const struct check_info wanted = { .id = (char *)id }, *key = &wanted;
	struct check_info *const *found =
		catalog->len ? bsearch(&key, catalog->pdata, catalog->len, sizeof(key), compare_ids)
			     : NULL;

	return found ? *found : NULL;
}
