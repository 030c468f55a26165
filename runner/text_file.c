// SPDX-License-Identifier: GPL-2.0-only
#include "runner/text_file.h"

#include <errno.h>
#include <stdio.h>

GBytes *read_limited(const char *path, size_t limit, GError **error)
{
	FILE *file = fopen(path, "rbe");

	if (!file) {
		fail(error, "cannot read %s: %s", path, g_strerror(errno));
		return NULL;
	}

	char *data = g_malloc(limit + 1);
	size_t size = fread(data, 1, limit + 1, file);
	int cause = ferror(file) ? errno : 0;
	g_autoptr(GBytes) content = g_bytes_new_take(data, size);

	(void)fclose(file);
	if (cause)
		fail(error, "cannot read %s: %s", path, g_strerror(cause));
	else if (size > limit)
		fail(error, "%s is larger than the limit of %zu MiB", path, limit >> 20);
	else
		return g_steal_pointer(&content);
	return NULL;
}

/* Unlike g_string_replace(), this takes linear time. */
static void replace_all(GString *text, const char *old, const char *new)
{
	if (!strstr(text->str, old))
		return;

	g_auto(GStrv) parts = g_strsplit(text->str, old, -1);
	g_autofree char *joined = g_strjoinv(new, parts);

	g_string_assign(text, joined);
}

char *plain_text(const char *path, GBytes *content, GError **error)
{
	static const char *const substitutes[][2] = {
		{ "\r\n", "\n" }, { "\r", "\n" },    { "\ufeff", "" },
		{ "\u200b", "" }, { "\u00a0", " " },
	};
	gsize size, converted_size;
	const char *data = g_bytes_get_data(content, &size);
	g_autofree char *converted = NULL;

	if (size >= 2 && (!memcmp(data, "\xff\xfe", 2) || !memcmp(data, "\xfe\xff", 2)))
		converted = g_convert(data, (gssize)size, "UTF-8", "UTF-16", NULL, &converted_size,
				      NULL);
	if (converted) {
		data = converted;
		size = converted_size;
	}
	if (size && memchr(data, '\0', size)) {
		fail(error, "%s:1: this is not a text file", path);
		return NULL;
	}

	GString *text = g_string_new_len(data, (gssize)size);

	for (size_t i = 0; i < G_N_ELEMENTS(substitutes); i++)
		replace_all(text, substitutes[i][0], substitutes[i][1]);
	return g_string_free(text, false);
}
