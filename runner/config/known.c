// SPDX-License-Identifier: GPL-2.0-only
#include "runner/config/known.h"

#include "runner/config/symptom.h"
#include "runner/config/words.h"
#include "runner/names.h"

#define VERSION_PATTERN "\\d{1,9}(\\.\\d{1,9}){0,3}"
#define RANGE_PATTERN \
	"^(" VERSION_PATTERN "(\\.\\.)?|(" VERSION_PATTERN ")?\\.\\.<?" VERSION_PATTERN ")$"

/* Such as 5.14.0-*.el9*: a glob of the kernel's full name. */
#define RELEASE_PATTERN "^[\\d*?][\\d.*?]*[-+a-z*][\\w.+*?~-]*$"
/* RHEL and its kin, SLE, and whatever else freezes its number and counts builds with dots. */
#define VENDOR_PATTERN \
	"[.-](el\\d|amzn|an\\d|al\\d|oe\\d|tl\\d|ky\\d)|uek|-\\d{6}\\.|^\\d+\\.\\d+\\.0-\\d+\\.\\d"
/* Other INI dialects' comments, outside of quotes and of our own. */
#define FOREIGN_COMMENT "('[^']*'|\"[^\"]*\"|(?<!\\S)#.*)(*SKIP)(*F)|;.*|(?<!\\S)//.*"

const char *const known_key_names[] = {
	[KNOWN_CHECK] = "check",
	[KNOWN_CASES] = "cases",
	[KNOWN_EXPECTED] = "expected",
	[KNOWN_OBSERVED] = "observed",
	[KNOWN_ENTRY] = "entry",
	[KNOWN_CPU] = "cpu",
	[KNOWN_HYPERVISOR] = "hypervisor",
	[KNOWN_VMM] = "vmm",
	[KNOWN_VENDOR] = "vendor",
	[KNOWN_KVM_MODE] = "kvm_mode",
	[KNOWN_KERNEL] = "kernel",
	[KNOWN_QEMU] = "qemu",
	[KNOWN_KEYS] = "reason",
	"fixed_by",
	NULL,
};

/* Each pattern is a literal, and is compiled once. */
static const GRegex *compiled(const char *pattern)
{
	static GMutex lock;
	static GHashTable *cache;

	g_mutex_lock(&lock);
	cache = cache ?: g_hash_table_new(NULL, NULL);

	GRegex *regex = g_hash_table_lookup(cache, pattern);

	if (!regex) {
		regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
		g_hash_table_insert(cache, (void *)pattern, regex);
	}
	g_mutex_unlock(&lock);
	return regex;
}

static bool matches(const char *pattern, const char *text)
{
	return g_regex_match(compiled(pattern), text, 0, NULL);
}

static bool is_symptom_key(enum known_key key)
{
	return key == KNOWN_EXPECTED || key == KNOWN_OBSERVED;
}

bool is_vendor_kernel(const char *release)
{
	return matches(VENDOR_PATTERN, release) && !matches("\\.elrepo|\\.fc\\d", release);
}

static bool is_release_glob(const char *word)
{
	return !strstr(word, "..") && matches("[a-z]", word) && matches(RELEASE_PATTERN, word);
}

bool is_range_key(enum known_key key)
{
	return key == KNOWN_KERNEL || key == KNOWN_QEMU;
}

static uint64_t take_part(const char **version)
{
	if (!g_ascii_isdigit(**version))
		return 0;

	uint64_t part = g_ascii_strtoull(*version, (char **)version, 10);

	*version += **version == '.';
	return part;
}

/* Compares as many parts as the bound has. */
static int compare_to_bound(const char *version, const char *bound)
{
	while (g_ascii_isdigit(*bound)) {
		uint64_t have = take_part(&version), want = take_part(&bound);

		if (have != want)
			return have < want ? -1 : 1;
	}
	return 0;
}

bool version_in_range(const char *version, const char *range)
{
	const char *dots = strstr(range, "..");
	const char *upper = dots ? dots + 2 : range;

	if (!g_ascii_isdigit(*version) || compare_to_bound(version, range) < 0)
		return false;
	return *upper == '<' ? compare_to_bound(version, upper + 1) < 0
			     : compare_to_bound(version, upper) <= 0;
}

static bool is_range(const char *word)
{
	if (!matches(RANGE_PATTERN, word))
		return false;
	/* A range that lacks its own start is backwards. */
	return *word == '.' || version_in_range(word, word);
}

/* Returns what the word should have been, or NULL if it is good. */
static const char *misfit(enum known_key key, const char *word)
{
	if (is_symptom_key(key))
		return symptom_is_pattern(word)
			       ? NULL
			       : "text, or values such as 0, 1..8, expected+1..expected*2, bits:0x80 or one-bit";
	if (is_range_key(key) && !is_range(word) && !(key == KNOWN_KERNEL && is_release_glob(word)))
		return "a range such as 6.1, 6.1.., ..6.6, 6.1..6.6 or 6.1..<6.8";
	/* Without quotes, the * at either end of a glob would be a word that matches every CPU. */
	if (key == KNOWN_CPU && !word[strspn(word, "*")])
		return "globs in quotes, such as '* model 0x1e *'";
	if (key == KNOWN_VENDOR && !g_strv_contains((const char *[]){ "intel", "amd", NULL }, word))
		return "intel or amd";
	if (key == KNOWN_KVM_MODE &&
	    !g_strv_contains((const char *[]){ "perf-backed", "mediated", NULL }, word))
		return "perf-backed or mediated";
	if (key != KNOWN_CASES && g_str_has_suffix(word, ","))
		return "words with spaces between them";
	return NULL;
}

static char **split_key(const struct ini_value *value, enum known_key key, GError **error)
{
	g_autofree char *text = strpbrk(value->text, ";/")
					? g_regex_replace_literal(compiled(FOREIGN_COMMENT),
								  value->text, -1, 0, "", 0, NULL)
					: NULL;
	struct ini_value bare = { .place = value->place,
				  .key = value->key,
				  .text = text ?: value->text };
	bool keeps_spaces = is_symptom_key(key) || key == KNOWN_CPU;

	return (keeps_spaces ? split_words : split_list)(&bare, 1, error);
}

static char **read_key(const struct ini_value *value, enum known_key key, GError **error)
{
	g_auto(GStrv) words = split_key(value, key, error);

	if (!words)
		return NULL;
	if (!*words) {
		ini_fail(error, value->place, "%s is empty: leave it out to mean any%s", value->key,
			 is_symptom_key(key) ? ", or put quotes around a #" : "");
		return NULL;
	}
	for (char **word = words; *word; word++) {
		if (key >= KNOWN_HYPERVISOR && key <= KNOWN_KVM_MODE)
			for (char *letter = *word; *letter; letter++)
				*letter = g_ascii_tolower(*letter);

		const char *wanted = misfit(key, *word);

		if (wanted) {
			ini_fail(error, value->place, "%s must be %s, not '%s'", value->key, wanted,
				 *word);
			return NULL;
		}
	}
	return g_steal_pointer(&words);
}

static bool read_issue(const struct ini_section *section, struct known_issue *issue, GError **error)
{
	issue->name = g_strdup(section->name);
	issue->reason = ini_prose(ini_find(section, "reason"));
	if (ini_find(section, "fixed_by"))
		issue->fixed_by = ini_prose(ini_find(section, "fixed_by"));
	for (enum known_key key = 0; key < KNOWN_KEYS; key++) {
		const struct ini_value *value = ini_find(section, known_key_names[key]);

		issue->words[key] = value ? read_key(value, key, error) : NULL;
		if (value && !issue->words[key])
			return false;
	}
	if (!issue->words[KNOWN_CHECK] || !*issue->reason)
		return ini_fail(error, section->place, "[%s] has no %s", section->name,
				issue->words[KNOWN_CHECK] ? "reason" : "check");
	return true;
}

static void free_issue(void *data)
{
	struct known_issue *issue = data;

	g_free(issue->name);
	g_free(issue->reason);
	g_free(issue->fixed_by);
	for (enum known_key key = 0; key < KNOWN_KEYS; key++)
		g_strfreev(issue->words[key]);
	g_free(issue);
}

GPtrArray *known_issues_parse(const char *path, GBytes *content, GError **error)
{
	g_autoptr(GPtrArray) sections = ini_parse(path, content, known_key_names, error);
	g_autoptr(GPtrArray) issues = g_ptr_array_new_with_free_func(free_issue);

	if (!sections)
		return NULL;
	for_each_in(struct ini_section, section, sections) {
		struct known_issue *issue = g_new0(struct known_issue, 1);

		g_ptr_array_add(issues, issue);
		if (!read_issue(section, issue, error))
			return NULL;
	}
	return g_steal_pointer(&issues);
}

/* Whether the glob's * at this place follows a number that the label goes on with. */
static bool splits_number(const char *glob, const char *star, char next)
{
	const char *start = star;

	while (start > glob && g_ascii_isxdigit(start[-1]))
		start--;
	if (start < star && start - glob >= 2 && !strncmp(start - 2, "0x", 2))
		return g_ascii_isxdigit(next);
	return star > glob && g_ascii_isdigit(star[-1]) && g_ascii_isdigit(next);
}

bool case_glob_matches(const char *glob, const char *label)
{
	const char *at = glob, *after_star = NULL, *retry = NULL;

	while (*label) {
		if (*at == '*' && !splits_number(glob, at, *label)) {
			after_star = ++at;
			retry = label;
		} else if (*at != '*' && (*at == '?' || *at == *label)) {
			label = *at++ == '?' ? g_utf8_next_char(label) : label + 1;
		} else if (after_star) {
			at = after_star;
			label = retry = g_utf8_next_char(retry);
		} else {
			return false;
		}
	}
	return !at[strspn(at, "*")];
}

/*
 * A vendor's KVM is at least as new as its number, and that is all that the number tells. So it
 * can be in a range only if that has no end, and then the symptom has to bear it out.
 */
static bool kernel_matches(const struct known_issue *issue, const char *word,
			   const char *const facts[KNOWN_FACTS])
{
	const char *release = facts[KNOWN_RELEASE] ?: facts[KNOWN_KERNEL];

	if (is_release_glob(word))
		return glob_matches(word, release);
	return version_in_range(facts[KNOWN_KERNEL], word) &&
	       ((g_str_has_suffix(word, "..") && issue->words[KNOWN_OBSERVED]) ||
		!is_vendor_kernel(release));
}

static bool word_matches(const struct known_issue *issue, enum known_key key, const char *word,
			 const char *const facts[KNOWN_FACTS])
{
	switch (key) {
	case KNOWN_CASES:
		return case_glob_matches(word, facts[key]);
	case KNOWN_EXPECTED:
	case KNOWN_OBSERVED:
		return symptom_matches(word, facts[KNOWN_EXPECTED], facts[key]);
	case KNOWN_KERNEL:
		return kernel_matches(issue, word, facts);
	case KNOWN_QEMU:
		return version_in_range(facts[key], word);
	default:
		return glob_matches(word, facts[key]);
	}
}

static bool key_holds(const struct known_issue *issue, enum known_key key,
		      const char *const facts[KNOWN_FACTS])
{
	if (!facts[key] || !issue->words[key])
		return true;
	for_each_string(word, issue->words[key])
		if (word_matches(issue, key, word, facts))
			return true;

	/* People leave out the quotes around "no fault". */
	g_autofree char *whole = is_symptom_key(key) ? g_strjoinv(" ", issue->words[key]) : NULL;

	return whole && g_str_equal(whole, facts[key]);
}

bool known_issue_applies(const struct known_issue *issue, const char *const facts[KNOWN_FACTS])
{
	for (enum known_key key = 0; key < KNOWN_KEYS; key++)
		if (!key_holds(issue, key, facts))
			return false;
	return true;
}

static bool is_common_hypervisor(const char *name)
{
	return g_strv_contains((const char *[]){ "kvm", "tcg", "sim", "xen", NULL }, name);
}

static bool is_unknown(enum known_key key, const char *const facts[KNOWN_FACTS])
{
	if (key == KNOWN_QEMU && *facts[KNOWN_VMM] && !g_str_equal(facts[KNOWN_VMM], "qemu"))
		return false;
	return key >= KNOWN_HYPERVISOR && key != KNOWN_VENDOR && !*facts[key];
}

/* NULL if the key simply says that the issue is another machine's. */
static char *explain_miss(const struct known_issue *issue, enum known_key key,
			  const char *const facts[KNOWN_FACTS])
{
	g_autofree char *words = g_strjoinv(" or ", issue->words[key]);
	const char *name = known_key_names[key];

	if (is_symptom_key(key))
		return g_strdup_printf("its cause gives %s %s", name, words);
	if (key == KNOWN_KERNEL && is_vendor_kernel(facts[KNOWN_RELEASE]))
		return g_strdup_printf(
			"it is for kernel %s, and the number of a vendor's kernel, %s, does not tell how new its KVM is",
			words, facts[KNOWN_RELEASE]);
	if (key == KNOWN_HYPERVISOR && !is_common_hypervisor(facts[key]))
		return g_strdup_printf("it is for the hypervisor %s, not '%s'", words, facts[key]);
	return NULL;
}

char *known_issue_near_miss(const struct known_issue *issue, const char *const facts[KNOWN_FACTS])
{
	if (!key_holds(issue, KNOWN_CHECK, facts))
		return NULL;

	g_autoptr(GString) needed = g_string_new(NULL), options = g_string_new(NULL);
	g_autofree char *first = NULL;

	for (enum known_key key = 0; key < KNOWN_KEYS; key++) {
		if (key_holds(issue, key, facts))
			continue;
		if (is_unknown(key, facts)) {
			g_autofree char *words = g_strjoinv(" or ", issue->words[key]);

			g_string_append_printf(needed, "%s%s %s", needed->len ? " and " : "",
					       known_key_names[key], words);
			g_string_append_printf(options, " --env %s=...", known_key_names[key]);
			continue;
		}

		g_autofree char *why = explain_miss(issue, key, facts);

		if (!why)
			return NULL;
		first = first ?: g_steal_pointer(&why);
	}
	if (first || !needed->len)
		return g_steal_pointer(&first);
	return g_strdup_printf("it matches but for facts that we lack, %s; give them with%s",
			       needed->str, options->str);
}
