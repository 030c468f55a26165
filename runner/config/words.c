// SPDX-License-Identifier: GPL-2.0-only
#include "runner/config/words.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

struct splitter {
	const char *at;
	uint32_t max_smp;
	GString *word;
};

size_t max_smp_reference(const char *text)
{
	if (!strncmp(text, "${MAX_SMP}", strlen("${MAX_SMP}")))
		return strlen("${MAX_SMP}");
	if (!strncmp(text, "$MAX_SMP", strlen("$MAX_SMP")) &&
	    !strspn(text + strlen("$MAX_SMP"), NAME_CHARACTERS))
		return strlen("$MAX_SMP");
	return 0;
}

static bool expand_arithmetic(struct splitter *splitter, GError **error)
{
	int64_t number;

	splitter->at += strlen("$((");
	if (!evaluate(&splitter->at, splitter->max_smp, &number, error))
		return false;
	if (strncmp(splitter->at, "))", 2) != 0)
		return fail(error, "expected )) to close $((, found '%.20s'", splitter->at);
	splitter->at += 2;
	g_string_append_printf(splitter->word, "%" G_GINT64_FORMAT, number);
	return true;
}

/* Whether it means only itself, wherever it stands. */
static bool is_plain(char character)
{
	return g_ascii_isgraph(character) && character != '$' && character != '`' &&
	       character != '\\' && character != '\'' && character != '"' && character != ';' &&
	       character != '#';
}

/* Takes plain text, or one character or expansion, outside quotes or inside double ones. */
static bool take_unit(struct splitter *splitter, bool quoted, GError **error)
{
	const char *at = splitter->at;

	while (is_plain(*splitter->at))
		splitter->at++;
	if (splitter->at > at) {
		g_string_append_len(splitter->word, at, splitter->at - at);
		return true;
	}

	const size_t reference = max_smp_reference(at);

	if (!strncmp(at, "$((", 3))
		return expand_arithmetic(splitter, error);
	if (*at == '`' || !strncmp(at, "$(", 2))
		return fail(error, "backticks and $(...) are not allowed: " NEVER_RUNS_COMMANDS);
	if (reference) {
		g_string_append_printf(splitter->word, "%u", splitter->max_smp);
		splitter->at += reference;
		return true;
	}
	if (*at == '$' && strspn(at + 1, NAME_CHARACTERS "{"))
		return fail(error, "unknown variable '%.*s': only $MAX_SMP is expanded",
			    (int)strspn(at + 1, NAME_CHARACTERS "{}") + 1, at);
	for_each_string(mark, ((const char *[]){ "\u2018", "\u2019", "\u201c", "\u201d", NULL }))
		if (!quoted && !strncmp(at, mark, strlen(mark)))
			return fail(error, "%s is a typographic quote: use ' or \"", mark);
	if (*at == '\\' && at[1] && (!quoted || strchr("$`\"\\\n", at[1]))) {
		if (at[1] != '\n')
			g_string_append_c(splitter->word, at[1]);
		splitter->at += 2;
		return true;
	}
	g_string_append_c(splitter->word, *splitter->at++);
	return true;
}

static bool take_quoted(struct splitter *splitter, GError **error)
{
	char quote = *splitter->at++;

	while (*splitter->at != quote) {
		if (!*splitter->at)
			return fail(error, "the quote %c is never closed", quote);
		if (quote == '\'')
			g_string_append_c(splitter->word, *splitter->at++);
		else if (!take_unit(splitter, true, error))
			return false;
	}
	splitter->at++;
	return true;
}

/* A semicolon within a word is a part of it, and one at its end begins a comment. */
static bool ends_word(const char *at)
{
	at += *at == ';';
	return !*at || g_ascii_isspace(*at);
}

static bool take_word(struct splitter *splitter, GError **error)
{
	g_string_truncate(splitter->word, 0);
	while (!ends_word(splitter->at)) {
		bool is_quote = *splitter->at == '\'' || *splitter->at == '"';

		if (!(is_quote ? take_quoted(splitter, error) : take_unit(splitter, false, error)))
			return false;
	}
	return true;
}

static bool is_one_plain_word(const char *text)
{
	while (is_plain(*text))
		if (!*++text)
			return true;
	return false;
}

char **split_words(const struct ini_value *value, uint32_t max_smp, GError **error)
{
	/* Most are, and every run reads a thousand. */
	if (is_one_plain_word(value->text))
		return g_strdupv((char *[]){ value->text, NULL });

	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_autoptr(GString) word = g_string_new(NULL);
	g_autoptr(GError) cause = NULL;
	struct splitter splitter = { value->text, max_smp, word };

	while (*splitter.at) {
		if (g_ascii_isspace(*splitter.at) || !strncmp(splitter.at, "\\\n", 2)) {
			splitter.at++;
		} else if (*splitter.at == '#' || *splitter.at == ';') {
			splitter.at = strchrnul(splitter.at, '\n');
		} else if (take_word(&splitter, &cause)) {
			g_strv_builder_add(words, word->str);
		} else {
			ini_fail(error, value->place, "%s: %s", value->key, cause->message);
			return NULL;
		}
	}
	return g_strv_builder_end(words);
}

void add_list_items(GStrvBuilder *items, const char *text)
{
	g_auto(GStrv) parts = g_strsplit_set(text, " \t\n", -1);

	for_each_string(part, parts)
		if (*part)
			g_strv_builder_add(items, part);
}

char **split_list(const struct ini_value *value, uint32_t max_smp, GError **error)
{
	g_auto(GStrv) words = split_words(value, max_smp, error);

	if (!strpbrk(value->text, "'\"\\"))
		return g_steal_pointer(&words);

	g_autoptr(GStrvBuilder) items = g_strv_builder_new();

	for_each_string(word, words)
		add_list_items(items, word);
	return words ? g_strv_builder_end(items) : NULL;
}
