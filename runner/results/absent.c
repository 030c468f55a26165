// SPDX-License-Identifier: GPL-2.0-only
/* Known issues that applied to a run and did not show, or that name no check. */
#include "runner/guest/catalog.h"
#include "runner/names.h"
#include "runner/paths.h"
#include "runner/results/judge.h"
#include "runner/results/planned.h"
#include "runner/results/verdict.h"

/* Whether one of the issue's cases failed, or may be among those that skipped. */
static bool is_in_doubt(const struct known_issue *issue, const struct check_result *check)
{
	char *all[] = { "*", NULL };

	for_each_failure(failure, check)
		for_each_string(glob, issue->words[KNOWN_CASES] ?: all)
			if (case_glob_matches(glob, failure->label))
				return true;
	return length_of(check->skipped_cases);
}

static bool passed_everywhere(const struct known_issue *issue, const struct result *run)
{
	const char *facts[KNOWN_FACTS];
	bool ran = false;

	for_each_entry(entry, run) {
		/* Most issues are another machine's, whichever the check. */
		known_facts(run->environment, entry, &(const struct check_result){ 0 }, facts);
		if (!known_issue_applies(issue, facts))
			continue;
		for_each_check(check, entry) {
			if (!any_glob_matches(issue->words[KNOWN_CHECK], check->id) ||
			    !check_ran(check))
				continue;
			if (is_in_doubt(issue, check) ||
			    !asks_for_all_cases(run->request, check->id))
				return false;
			ran = true;
		}
	}
	return ran;
}

static bool names_a_check(const struct known_issue *issue, const struct result *run)
{
	static const char *const programs[] = { DATA_IMAGE, DATA_PERF, NULL };

	for_each_string(word, issue->words[KNOWN_CHECK])
		if (own_check(word))
			return true;
	for_each_string(program, programs)
		for_each_in(struct check_info, check, catalog_of(data_path(program)))
			if (any_glob_matches(issue->words[KNOWN_CHECK], check->id))
				return true;
	for_each_entry(entry, run)
		for_each_check(check, entry)
			if (any_glob_matches(issue->words[KNOWN_CHECK], check->id))
				return true;
	return false;
}

static void note_absent(const GPtrArray *issues, struct result *run)
{
	/* Where anything else is wrong, a symptom may be gone because the counting is. */
	bool is_whole_pass = result_status(run) == STATUS_PASS && !run->shard_count;

	for_each_in(struct known_issue, issue, issues) {
		if (!names_a_check(issue, run))
			add_line(&run->notes, "known issue [%s] names no check: %s", issue->name,
				 issue->words[KNOWN_CHECK][0]);
		/*
		 * Passing cases have no labels here, so those that an issue lists may not have run.
		 */
		if (is_whole_pass && passed_everywhere(issue, run))
			add_line(&run->notes, "known issue [%s] did not show in %s%s", issue->name,
				 issue->words[KNOWN_CHECK][0],
				 issue->words[KNOWN_CASES] ? "" : ": it may be fixed here");
	}
}

void judge_note_absent_issues(const struct judge *judge, struct result *run)
{
	note_absent(judge->own_issues, run);
	note_absent(judge->site_issues, run);
}
