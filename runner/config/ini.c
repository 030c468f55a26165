// SPDX-License-Identifier: GPL-2.0-only
#include "runner/config/ini.h"

#include "runner/names.h"
#include "runner/text_file.h"

#define LONG_QUOTE "\"\"\""
#define MESSAGE_LIMIT 400

struct parser {
	struct ini_place place;
	char *rest; /* the lines not yet taken */
	const char *const *keys;
	GPtrArray *sections;
	GHashTable *by_name;
	GString *value; /* the one being read */
};

bool ini_fail(GError **error, struct ini_place place, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	g_autofree char *shown = printable(message, (gssize)strnlen(message, MESSAGE_LIMIT));

	return fail(error, "%s:%u: %s", place.path, place.line, shown);
}

GBytes *ini_read(const char *path, GError **error)
{
	return read_limited(path, INI_FILE_LIMIT, error);
}

static char *take_line(struct parser *parser)
{
	parser->place.line++;
	return strsep(&parser->rest, "\n");
}

static bool is_blank_or_comment(const char *text)
{
	text += strspn(text, " \t\f");
	return !*text || *text == '#' || *text == ';';
}

static void free_value(void *data)
{
	struct ini_value *value = data;

	g_free(value->text);
	g_free(value);
}

static void free_section(void *data)
{
	struct ini_section *section = data;

	g_free(section->name);
	g_ptr_array_unref(section->values);
	g_free(section);
}

static bool parse_heading(struct parser *parser, char *line, GError **error)
{
	char *close = strchr(line, ']');

	if (!close || !is_blank_or_comment(close + 1))
		return ini_fail(error, parser->place, "expected [name], found '%s'", line);
	*close = '\0';

	const char *name = g_strstrip(line + 1);
	g_autofree char *shown = printable(name, -1);
	const struct ini_section *twin = g_hash_table_lookup(parser->by_name, name);

	if (!*name || strlen(name) > INI_NAME_LIMIT || !g_str_equal(name, shown))
		return ini_fail(error, parser->place,
				"a name is 1 to %d bytes of printable UTF-8, not '%s'",
				INI_NAME_LIMIT, name);
	if (twin)
		return ini_fail(error, parser->place, "duplicate name [%s], first used on line %u",
				name, twin->place.line);

	struct ini_section *section = g_new(struct ini_section, 1);

	*section = (struct ini_section){ parser->place, g_strdup(name),
					 g_ptr_array_new_with_free_func(free_value) };
	g_ptr_array_add(parser->sections, section);
	g_hash_table_insert(parser->by_name, section->name, section);
	return true;
}

static bool take_long_value(struct parser *parser, char *line, GString *text, GError **error)
{
	struct ini_place opening = parser->place;
	char *close;

	while (!(close = strstr(line, LONG_QUOTE))) {
		g_string_append_printf(text, "%s\n", line);
		line = take_line(parser);
		/* A heading means that the next quotes belong to another value. */
		if (!line || (*line == '[' && g_str_has_suffix(g_strchomp(line), "]")))
			return ini_fail(error, opening, "the quote " LONG_QUOTE " is never closed");
	}
	while (close[strlen(LONG_QUOTE)] == '"')
		close++;
	g_string_append_len(text, line, close - line);
	if (!is_blank_or_comment(close + strlen(LONG_QUOTE)))
		return ini_fail(error, parser->place, "text follows the closing " LONG_QUOTE);
	return true;
}

static bool take_value(struct parser *parser, char *line, GError **error)
{
	GString *text = g_string_truncate(parser->value, 0);

	if (g_str_has_prefix(line, LONG_QUOTE))
		return take_long_value(parser, line + strlen(LONG_QUOTE), text, error);
	g_string_append(text, line);
	while (g_str_has_suffix(line, " \\") && (line = take_line(parser))) {
		g_string_truncate(text, text->len - 1);
		g_string_append(text, g_strchomp(line));
	}
	return true;
}

static const char *find_key(const struct parser *parser, const char *typed)
{
	for_each_string(key, parser->keys)
		if (g_str_equal(key, typed))
			return key;
	return NULL;
}

static bool reject_key(struct parser *parser, const char *key, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for_each_string(name, parser->keys)
		g_ptr_array_add(names, (char *)name);

	g_autofree char *hint = suggest(key, names);

	return ini_fail(error, parser->place, "unknown key '%s'%s", key, hint);
}

static bool parse_assignment(struct parser *parser, char *line, GError **error)
{
	struct ini_place place = parser->place;
	char *equals = strchr(line, '=');

	if (!equals)
		return ini_fail(error, place, "expected [name] or key = value, found '%s'", line);
	*equals = '\0';

	g_autofree char *typed = g_ascii_strdown(g_strchomp(line), -1);
	const char *key = find_key(parser, typed);

	if (!key)
		return reject_key(parser, typed, error);
	if (!parser->sections->len)
		return ini_fail(error, place, "'%s' comes before the first [name]", key);

	struct ini_section *section = parser->sections->pdata[parser->sections->len - 1];
	const struct ini_value *twin = ini_find(section, key);

	if (twin)
		return ini_fail(error, place, "duplicate key '%s', first set on line %u", key,
				twin->place.line);
	if (!take_value(parser, g_strchug(equals + 1), error))
		return false;

	struct ini_value value = { place, key, g_strdup(parser->value->str) };

	g_ptr_array_add(section->values, g_memdup2(&value, sizeof(value)));
	return true;
}

static bool check_line_lengths(const char *path, const char *text, GError **error)
{
	for (struct ini_place place = { path, 1 }; *text; place.line++) {
		const char *end = strchrnul(text, '\n');

		if (end - text > INI_LINE_LIMIT)
			return ini_fail(error, place, "the line is longer than the limit of %d KiB",
					INI_LINE_LIMIT >> 10);
		text = *end ? end + 1 : end;
	}
	return true;
}

GPtrArray *ini_parse(const char *path, GBytes *content, const char *const *keys, GError **error)
{
	g_autofree char *text = plain_text(path, content, error);
	g_autoptr(GPtrArray) sections = g_ptr_array_new_with_free_func(free_section);
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GString) value = g_string_new(NULL);
	struct parser parser = { { path, 0 }, text, keys, sections, by_name, value };

	if (!text || !check_line_lengths(path, text, error))
		return NULL;
	for (char *line; (line = take_line(&parser));) {
		if (is_blank_or_comment(g_strstrip(line)))
			continue;
		if (*line == '[' ? !parse_heading(&parser, line, error)
				 : !parse_assignment(&parser, line, error))
			return NULL;
	}
	return g_steal_pointer(&sections);
}

const struct ini_value *ini_find(const struct ini_section *section, const char *key)
{
	for_each_in(struct ini_value, value, section->values)
		if (g_str_equal(value->key, key))
			return value;
	return NULL;
}

char *ini_prose(const struct ini_value *value)
{
	char *prose = g_strdup(value ? value->text : ""), *end = prose;

	for (const char *at = prose; *at; at++)
		if (!g_ascii_isspace(*at))
			*end++ = *at;
		else if (end > prose && at[1] && !g_ascii_isspace(at[1]))
			*end++ = ' ';
	*end = '\0';
	return prose;
}
