// SPDX-License-Identifier: GPL-2.0-only
#include "runner/util.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

enum exit_code usage_exit_code = EXIT_SETUP;

static G_GNUC_PRINTF(1, 0) void print_notice(const char *format, va_list arguments)
{
	g_autofree char *message = g_strdup_vprintf(format, arguments);

	(void)fflush(stdout);
	(void)fprintf(stderr, "pmucheck: %s\n", message);
}

void die(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_notice(format, arguments);
	va_end(arguments);
	exit((int)usage_exit_code);
}

void notice(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_notice(format, arguments);
	va_end(arguments);
}

bool fail(GError **error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_propagate_error(error, g_error_new_valist(g_quark_from_static_string("pmucheck"), 0,
						    format, arguments));
	va_end(arguments);
	return false;
}

char *printable(const char *bytes, gssize length)
{
	const char *end = bytes + (length < 0 ? strlen(bytes) : (size_t)length);
	const char *plain = bytes;

	while (bytes < end && g_ascii_isprint(*bytes))
		bytes++;
	if (bytes == end)
		return g_strndup(plain, end - plain);

	GString *text = g_string_new_len(plain, bytes - plain);

	while (bytes < end) {
		gunichar character = g_utf8_get_char_validated(bytes, end - bytes);

		if (g_unichar_validate(character) && g_unichar_isprint(character)) {
			g_string_append_unichar(text, character);
			bytes = g_utf8_next_char(bytes);
		} else {
			g_string_append_printf(text, "\\x%02x", (uint8_t)*bytes++);
		}
	}
	return g_string_free(text, false);
}

char *shell_join(const char *const *words)
{
	static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_";
	GString *line = g_string_new(NULL);

	for_each_string(word, words) {
		bool is_plain = *word && !word[strspn(word, plain)];
		g_autofree char *quoted = is_plain ? g_strdup(word) : g_shell_quote(word);

		g_string_append_printf(line, "%s%s", line->len ? " " : "", quoted);
	}
	return g_string_free(line, false);
}

void add_vector(GStrvBuilder *words, const char *const *vector)
{
	for_each_string(word, vector)
		g_strv_builder_add(words, word);
}

void add_formatted(GStrvBuilder *words, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *word = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	g_strv_builder_add(words, word);
}

void append_without_nuls(GString *text, const char *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		g_string_append_c(text, data[i] ?: ' ');
}

void keep_tail(GString *text, size_t limit)
{
	if (text->len > limit)
		g_string_erase(text, 0, (gssize)(text->len - limit));
}

bool write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written =
			TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));

		if (written < 0)
			return false;
		done += written;
	}
	return true;
}

const char *setting(const char *name)
{
	const char *value = g_getenv(name);

	return value && *value ? value : NULL;
}

char *first_match(const char *pattern, const char *text)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

uint64_t parse_number(const char *what, const char *text, uint64_t min, uint64_t max)
{
	bool is_hex = !g_ascii_strncasecmp(text, "0x", 2);
	guint64 value;

	if (!g_ascii_string_to_unsigned(is_hex ? text + 2 : text, is_hex ? 16 : 10, min, max,
					&value, NULL))
		die("%s must be a whole number from %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT
		    ", not '%s'",
		    what, min, max, text);
	return value;
}

bool parse_duration(const char *text, double *seconds)
{
	static const char suffixes[] = "smhd";
	static const double factors[] = { 1, 60, 3600, 86400 };
	char *end;
	double value = g_ascii_strtod(text, &end);
	const char *suffix = *end ? strchr(suffixes, *end) : suffixes;

	if (end == text || isnan(value) || value < 0 || !suffix || (*end && end[1]))
		return false;
	*seconds = value * factors[suffix - suffixes];
	return true;
}
