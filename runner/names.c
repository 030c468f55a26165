// SPDX-License-Identifier: GPL-2.0-only
#include "runner/names.h"

/* Bounds the quadratic search for a near name. */
#define COMPARED_LENGTH 64
/* Two edits make another word of one as short as this. */
#define SHORT_NAME_LENGTH 4

static size_t edit_distance(const char *a, const char *b)
{
	size_t a_length = strnlen(a, COMPARED_LENGTH), b_length = strnlen(b, COMPARED_LENGTH);
	size_t row[COMPARED_LENGTH + 1];

	for (size_t j = 0; j <= b_length; j++)
		row[j] = j;
	for (size_t i = 0; i < a_length; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 0; j < b_length; j++) {
			size_t replace =
				diagonal + (g_ascii_tolower(a[i]) != g_ascii_tolower(b[j]));

			diagonal = row[j + 1];
			row[j + 1] = MIN(replace, MIN(row[j], diagonal) + 1);
		}
	}
	return row[b_length];
}

char *suggest(const char *typed, const GPtrArray *names)
{
	const char *nearest = NULL;
	size_t least = SIZE_MAX;

	for_each_in(const char, name, names) {
		size_t distance = edit_distance(typed, name);

		if (distance < least) {
			least = distance;
			nearest = name;
		}
	}
	return nearest ? g_strdup_printf("; did you mean '%s'?", nearest) : g_strdup("");
}

/* Two letters that have changed places are two edits. */
bool is_misspelling(const char *typed, const char *name)
{
	size_t distance = edit_distance(typed, name), length = strlen(name);
	bool has_its_letters = strlen(typed) == length && strspn(name, typed) == length;
	bool are_long = MIN(strlen(typed), length) > SHORT_NAME_LENGTH;

	return distance <= 1 || (distance == 2 && (are_long || has_its_letters));
}

/* The glob ends at @end or with its string. Most differ from the text before any wildcard. */
static bool glob_until_matches(const char *glob, char end, const char *text)
{
	for (; *glob != '*' && *glob != '?'; glob++, text++) {
		if (!*glob || *glob == end)
			return !*text;
		if (*glob != *text)
			return false;
	}

	g_autofree char *rest = g_strndup(glob, strchrnul(glob, end) - glob);

	return g_str_equal(rest, "*") || g_pattern_match_simple(rest, text);
}

bool glob_matches(const char *glob, const char *text)
{
	return glob_until_matches(glob, '\0', text);
}

bool any_glob_matches(char *const *globs, const char *text)
{
	for_each_string(glob, globs)
		if (glob_matches(glob, text))
			return true;
	return false;
}

bool selector_names(const char *selector, const char *id)
{
	return glob_until_matches(selector, ':', id);
}

void require_matches(char *const *globs, const GPtrArray *names)
{
	for_each_string(glob, globs) {
		bool matched = false;

		for_each_in(const char, name, names)
			matched = matched || glob_matches(glob, name);
		if (!matched)
			die("'%s' matches nothing%s", glob, suggest(glob, names));
	}
}
