/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one judge. It compares what was planned, what was reported and what is excused, and leaves
 * its findings in the result as statuses and problems. Every verdict and report only adds those up.
 * To judge a result again in the same way changes nothing.
 */
#ifndef RUNNER_RESULTS_JUDGE_H
#define RUNNER_RESULTS_JUDGE_H

#include "runner/config/known.h"
#include "runner/results/result.h"

struct judge {
	bool strict;
	GPtrArray *own_issues; /* known-issues.cfg; NULL if strict */
	GPtrArray *site_issues;
	struct result *baseline; /* or NULL */
	bool allows_lost;
	char **required; /* globs, or NULL */
};

/* --strict, --known-issues, --allow-lost and --require, after --baseline. */
extern const GOptionEntry judge_option_entries[];
#define JUDGE_OPTIONS_BUT_BASELINE (judge_option_entries + 1)

/* Takes what those options were given, after parsing. Dies on a bad file. */
struct judge *judge_from_options(bool force_strict);
/* Takes the result. */
void judge_set_baseline(struct judge *judge, struct result *baseline);
/* Adds those of the options that every shard of a run must share. */
void judge_spell(const struct judge *judge, GPtrArray **options);

/* Any thread may judge an entry, or one round of it, as it ends. The run need not hold it yet. */
void judge_entry(const struct judge *judge, const struct result *run, struct entry_result *entry);
/*
 * Then this judges what only the whole shows, and calls any changed() for entries that it alters.
 */
void judge_whole(const struct judge *judge, struct result *run,
		 void (*changed)(const struct entry_result *entry));
/* Both. */
void judge_run(const struct judge *judge, struct result *run);
/* Notes the known issues that applied here and did not show. */
void judge_note_absent_issues(const struct judge *judge, struct result *run);

/* Whether known-issues.cfg expects that case to fail in this entry, however the run is judged. */
bool is_listed_case(const struct environment *environment, const struct entry_result *entry,
		    const char *id, const char *label);

/* The facts by which known issues are matched, but for those of a case. */
void known_facts(const struct environment *environment, const struct entry_result *entry,
		 const struct check_result *check, const char *facts[KNOWN_FACTS]);

#endif
