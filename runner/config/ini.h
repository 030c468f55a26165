/* SPDX-License-Identifier: GPL-2.0-only */
/* The syntax that unittests.cfg and known-issues.cfg share: [name], then key = value. */
#ifndef RUNNER_CONFIG_INI_H
#define RUNNER_CONFIG_INI_H

#include "runner/util.h"

#define INI_FILE_LIMIT (4 << 20)
#define INI_LINE_LIMIT (64 << 10)
#define INI_NAME_LIMIT 200

struct ini_place {
	const char *path;
	uint32_t line;
};

struct ini_value {
	struct ini_place place;
	const char *key; /* one of ini_parse()'s */
	char *text; /* as written, comments included */
};

struct ini_section {
	struct ini_place place;
	char *name;
	GPtrArray *values;
};

/* Reads a file of at most INI_FILE_LIMIT bytes. */
GBytes *ini_read(const char *path, GError **error);
/* Returns the sections. The path, which errors name, and the keys must outlive them. */
GPtrArray *ini_parse(const char *path, GBytes *content, const char *const *keys, GError **error);
const struct ini_value *ini_find(const struct ini_section *section, const char *key);
/* The value as one line, in which quotes and # mean nothing. Empty for NULL. */
char *ini_prose(const struct ini_value *value);
/* Like fail(), with the file and line in front. */
bool ini_fail(GError **error, struct ini_place place, const char *format, ...) G_GNUC_PRINTF(3, 4);

#endif
