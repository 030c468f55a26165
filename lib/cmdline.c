// SPDX-License-Identifier: GPL-2.0-only
#include "lib/cmdline.h"
#include "lib/protocol.h"

static char words[GUEST_CMDLINE_MAX + 1];
static size_t words_length;
/* From each byte to the end of its word, so that a search steps over a word at once. */
static uint16_t word_rest[GUEST_CMDLINE_MAX + 1];
/* A bit for each byte of them: the case glob that starts there has matched in this check. */
static uint8_t matched[GUEST_CMDLINE_MAX / 8 + 1];

/* The last id, a literal, that was found to have all its cases selected. They need no search. */
static const char *whole_check;

bool cmdline_set(const char *source)
{
	const size_t length = span_of(source).length;

	whole_check = NULL;
	words_length = length <= GUEST_CMDLINE_MAX ? length : 0;
	for (size_t i = 0; i < words_length; i++)
		words[i] = (char)((uint8_t)source[i] < ' ' ? ' ' : source[i]);
	word_rest[words_length] = 0;
	for (size_t i = words_length; i--;)
		word_rest[i] = words[i] == ' ' ? 0 : word_rest[i + 1] + 1;
	return words_length == length;
}

bool cmdline_flag(const char *flag)
{
	for (size_t at = 0; at < words_length; at += word_rest[at] + 1)
		if (span_is((struct span){ words + at, word_rest[at] }, flag))
			return true;
	return false;
}

bool cmdline_next(const char *key, struct span *value)
{
	size_t at = value->start ? value->start + value->length - words : 0;

	for (; at < words_length; at += word_rest[at] + 1) {
		*value = (struct span){ words + at, word_rest[at] };
		if (words[at] == key[0] && span_is(span_split(value, '='), key) && value->length)
			return true;
	}
	return false;
}

bool cmdline_lists(const char *key, const char *item)
{
	for (struct span value = { 0 }; cmdline_next(key, &value);)
		for (struct span rest = value; rest.length;)
			if (span_is(span_split(&rest, ','), item))
				return true;
	return false;
}

enum reach {
	REACH_NOTHING,
	REACH_OTHER_CASES,
	REACH_THIS_CASE,
	REACH_WHOLE_CHECK,
};

/* How much of a check the "key=GLOB[:CASE,...]" words name. */
static enum reach reach_of(const char *key, const char *id, const char *label)
{
	enum reach reach = REACH_NOTHING;
	bool is_whole = false;

	for (struct span value = { 0 }; cmdline_next(key, &value);) {
		struct span cases = value;

		if (!glob_matches(span_split(&cases, ':'), id))
			continue;
		is_whole |= !cases.length;
		if (reach == REACH_NOTHING)
			reach = REACH_OTHER_CASES;
		while (label && cases.length) {
			const struct span glob = span_split(&cases, ',');
			const size_t offset = glob.start - words;

			if (!glob_matches(glob, label))
				continue;
			reach = REACH_THIS_CASE;
			matched[offset / 8] |= 1u << offset % 8;
		}
	}
	return is_whole ? REACH_WHOLE_CHECK : reach;
}

static bool selects_all(void)
{
	struct span value = { 0 };

	return !cmdline_next("check", &value);
}

bool check_is_selected(const char *id)
{
	return (selects_all() || reach_of("check", id, NULL) != REACH_NOTHING) &&
	       reach_of("skip", id, NULL) != REACH_WHOLE_CHECK;
}

bool check_names_cases(const char *id)
{
	return reach_of("check", id, NULL) == REACH_OTHER_CASES;
}

bool case_is_left_out(const char *id, const char *label)
{
	return reach_of("skip", id, label) >= REACH_THIS_CASE;
}

/* Whether a "check=" word has case globs for this check, each of which has to be tried. */
static bool has_case_globs(const char *id)
{
	for (struct span value = { 0 }; cmdline_next("check", &value);) {
		struct span cases = value;

		if (glob_matches(span_split(&cases, ':'), id) && cases.length)
			return true;
	}
	return false;
}

bool case_is_selected(const char *id, const char *label)
{
	if (id != whole_check && check_is_selected(id) && !has_case_globs(id) &&
	    reach_of("skip", id, NULL) == REACH_NOTHING)
		whole_check = id;
	return id == whole_check ||
	       ((selects_all() || reach_of("check", id, label) >= REACH_THIS_CASE) &&
		!case_is_left_out(id, label));
}

void forget_matched_cases(void)
{
	__builtin_memset(matched, 0, words_length / 8 + 1);
}

void report_unmatched_cases(const char *id, void (*report)(struct span glob))
{
	for (struct span value = { 0 }; cmdline_next("check", &value);) {
		struct span cases = value;

		if (!glob_matches(span_split(&cases, ':'), id))
			continue;
		while (cases.length) {
			const struct span glob = span_split(&cases, ',');
			const size_t offset = glob.start - words;

			if (!(matched[offset / 8] & 1u << offset % 8))
				report(glob);
		}
	}
}
