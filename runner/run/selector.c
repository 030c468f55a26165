// SPDX-License-Identifier: GPL-2.0-only
/* GLOB[:CASES], as typed after --check and --skip, and as an entry has them in its test_args. */
#include "runner/names.h"
#include "runner/run/plan.h"

/* The selector's case globs, "*" if it has none, or NULL if it is not about this check. */
static const char *cases_for(const char *selector, const char *prefix, const char *id)
{
	if (!g_str_has_prefix(selector, prefix))
		return NULL;
	selector += strlen(prefix);
	if (!selector_names(selector, id))
		return NULL;

	const char *colon = strchr(selector, ':');

	return colon ? colon + 1 : "*";
}

static bool any_has_prefix(char *const *words, const char *prefix)
{
	for_each_string(word, words)
		if (g_str_has_prefix(word, prefix))
			return true;
	return false;
}

static char **chosen_cases(char *const *selectors, const char *prefix, const char *id)
{
	g_autoptr(GString) all = g_string_new(any_has_prefix(selectors, prefix) ? "" : ",*");

	for_each_string(selector, selectors) {
		const char *cases = cases_for(selector, prefix, id);

		if (cases)
			g_string_append_printf(all, ",%s", cases);
	}
	return g_strsplit(all->str + !!all->len, ",", -1);
}

/* The case globs that both choose, with commas between. Of two that overlap, the narrower. */
static char *common_cases(const struct entry *entry, const struct selection *selection,
			  const char *id)
{
	g_auto(GStrv) ours = chosen_cases(entry->test_args, "check=", id);
	g_auto(GStrv) theirs = chosen_cases(selection->checks, "", id);
	GString *common = g_string_new(NULL);

	for_each_string(a, ours)
		for_each_string(b, theirs)
			if (glob_matches(a, b) || glob_matches(b, a))
				g_string_append_printf(common, "%s%s", common->len ? "," : "",
						       glob_matches(a, b) ? b : a);
	return g_string_free(common, false);
}

static bool is_skipped(char *const *selectors, const char *prefix, const char *id)
{
	for_each_string(selector, selectors)
		if (!g_strcmp0(cases_for(selector, prefix, id), "*"))
			return true;
	return false;
}

bool is_left_out(const struct selection *selection, const char *id)
{
	return is_skipped(selection->skips, "", id);
}

bool is_selected(const struct entry *entry, const struct selection *selection, const char *id)
{
	if (is_skipped(entry->test_args, "skip=", id) || is_left_out(selection, id))
		return false;
	if (!selection->checks && !any_has_prefix(entry->test_args, "check="))
		return true;

	g_autofree char *cases = common_cases(entry, selection, id);

	return *cases;
}

void add_selected_args(GStrvBuilder *words, const struct job *job,
		       const struct selection *selection)
{
	const struct entry *entry = job->entry;
	/* The guest joins its check= words, so an intersection has to be spelt out. */
	bool spell_out =
		job->is_part || (selection->checks && any_has_prefix(entry->test_args, "check="));

	for_each_string(word, entry->test_args)
		if (!spell_out || !g_str_has_prefix(word, "check="))
			g_strv_builder_add(words, word);
	if (!job->checks->len)
		return;
	for_each_string(selector, selection->skips)
		add_formatted(words, "skip=%s", selector);
	if (!spell_out) {
		for_each_string(selector, selection->checks)
			add_formatted(words, "check=%s", selector);
		return;
	}
	for_each_in(struct check_info, check, job->checks) {
		g_autofree char *cases = common_cases(entry, selection, check->id);

		if (g_str_equal(cases, "*"))
			add_formatted(words, "check=%s", check->id);
		else
			add_formatted(words, "check=%s:%s", check->id, cases);
	}
}

bool check_selector(const char *option, const char *selector, const GPtrArray *ids, GError **error)
{
	if (!g_regex_match_simple("^[^\\s:,]+(:[^\\s:,]+(,[^\\s:,]+)*)?$", selector,
				  G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0))
		return fail(error,
			    "%s takes one GLOB or GLOB:CASE,CASE..., not '%s'; repeat it for more",
			    option, selector);
	for_each_in(const char, id, ids)
		if (selector_names(selector, id))
			return true;

	g_autofree char *hint = g_str_has_prefix(selector, "perf.") && ids->len &&
						!g_str_has_prefix(ids->pdata[0], "perf.")
					? g_strdup("; that area needs --target perf")
					: suggest(selector, ids);

	return fail(error, "%s '%s' matches no check%s", option, selector, hint);
}

void validate_selectors(const char *option, char *const *selectors, const GPtrArray *ids)
{
	g_autoptr(GError) error = NULL;

	for_each_string(selector, selectors)
		if (!check_selector(option, selector, ids, &error))
			die("%s", printable(error->message, -1));
}

char **one_case_each(char *const *selectors)
{
	g_autoptr(GStrvBuilder) singles = g_strv_builder_new();

	for_each_string(selector, selectors) {
		const char *colon = strchr(selector, ':');
		g_auto(GStrv) cases = colon ? g_strsplit(colon + 1, ",", -1) : NULL;

		if (!colon)
			g_strv_builder_add(singles, selector);
		for_each_string(glob, cases)
			add_formatted(singles, "%.*s:%s", (int)(colon - selector), selector, glob);
	}
	return g_strv_builder_end(singles);
}
