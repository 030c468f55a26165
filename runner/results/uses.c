// SPDX-License-Identifier: GPL-2.0-only
#include "runner/results/uses.h"

#include "perf/protocol.h"
#include "runner/names.h"
#include "runner/results/facts.h"
#include "runner/results/planned.h"
#include "runner/results/verdict.h"

const char *const use_names[USES] = { "perf stat", "perf record", "rr", "LBR", "PEBS" };
const char *const trust_names[TRUSTS] = { "not tested", "yes", "with a caveat", "no" };

/* What a failure means for each use, in their order: No, a Caveat, or nothing. */
static const struct bearing {
	const char *effects;
	const char *checks; /* each GLOB[:CASES]; the first row that has a failure is the one */
} bearings[] = {
	/* rr needs every branch counted, and an interrupt that is never early. */
	{ "NCN--", "count.branches count.repeatable control.hold exits.descheduled smp.counts "
		   "smp.registers smp.moved smp.overcommit ring.filter "
		   "perf.branches perf.rings perf.context-switch perf.cpus" },
	/* LBR and PEBS are read at samples, so they suffer with perf record. */
	{ "NNNCC", "caps.listed caps.width control.enables global.enable write.legacy "
		   "write.full-width rdpmc.matches-rdmsr rdpmc.running" },
	{ "NCC--", "count.instructions count.events count.fixed control.independent "
		   "perf.instructions" },
	{ "NN-CC", "perf.cycles" },
	{ "-NNCC", "overflow.pmi overflow.status:*/int overflow.not-early global.status-clear "
		   "pmi.delivery pmi.not-early pmi.rearm smp.pmi" },
	{ "-NCCC", "perf.sampling" },
	{ "-CN--", "perf.overflow-signal" },
	{ "--N--", "perf.determinism" },

	/* A guest meets these when it migrates. */
	{ "-CC--", "state.any-moment state.overflow" },
	{ "---C-", "state.lbr" },

	/* No user of perf meets these, nor has any say in them. */
	{ "-----",
	  "caps.reduced caps.misc-enable global.reset-value global.in-use "
	  "global.status-set msr.faulting-write msr.read-only msr.reserved rdpmc.bad-index "
	  "rdpmc.bit31 rdpmc.upper-halves write.overwide write.fixed-overwide "
	  "amd.host-guest-only amd.k7-aliases topdown.v6-aliases count.filtered freeze.* "
	  "overflow.status pmi.auto-mask perf.rdpmc smp.init migration.reset migration.nested* "
	  "gmch.* filter.* shape.* state.* nested.*" },

	/* Only some events, instructions or moments are wrong. */
	{ "CC---", "count.cmask control.edge control.invert emulated.cmask amd.event-high-bits "
		   "generic.* refcycles.* topdown.* exits.halt-cycles count.all-at-once" },
	{ "C----", "uncore.* caps.consistent caps.extended-leaf perf.counters" },
	{ "-C---", "amd.high-event-overflow pmi.two-counters" },
	{ "-CC--",
	  "overflow.* pmi.* emulated.overflow running.zero-no-overflow running.pmi "
	  "running.negative-overflows global.single-bit-clear smp.status migration.overflow" },
	{ "C-C--", "emulated.* exits.* ring.* tsx.* amd.conditional-branches count.window" },
	{ "---CC", "caps.capabilities" },
	{ "CCCCC", "smp.capabilities migration.identity" },
	{ "CCC--", "amd.* caps.* control.* count.* explore.* global.* migration.* msr.* rdpmc.* "
		   "running.* sequence.* smp.* write.*" },

	{ "---N-", "lbr.addresses lbr.depth lbr.registers lbr.no-host-address perf.lbr" },
	{ "---C-", "lbr.*" },
	{ "----N", "pebs.records pebs.ip pebs.format pebs.controls pebs.reload pebs.threshold "
		   "pebs.full perf.precise" },
	{ "----C", "pebs.*" },
};

/* A use is tested if all the checks of one of its sets have run. */
static const char *const proofs[USES][3] = {
	[USE_PERF_STAT] = { "count.instructions count.branches control.enables ring.filter",
			    "perf.instructions perf.branches perf.cycles perf.counters perf.rings perf.context-switch" },
	[USE_PERF_RECORD] = { "count.instructions overflow.pmi pmi.rearm",
			      "perf.cycles perf.sampling" },
	[USE_RR] = { "count.branches count.repeatable ring.filter overflow.pmi pmi.not-early",
		     "perf.determinism perf.overflow-signal" },
	[USE_LBR] = { "lbr.addresses lbr.depth", "perf.lbr" },
	[USE_PEBS] = { "pebs.records pebs.ip", "perf.precise" },
};

static char *const *selectors_of(size_t row)
{
	static char **split[G_N_ELEMENTS(bearings)];

	if (g_once_init_enter(&split[row]))
		g_once_init_leave(&split[row], g_strsplit(bearings[row].checks, " ", -1));
	return split[row];
}

/* With no label, it is the whole check that went wrong. */
static const char *effects_of(const char *id, const char *label)
{
	for (size_t i = 0; i < G_N_ELEMENTS(bearings); i++) {
		for_each_string(selector, selectors_of(i)) {
			if (!selector_names(selector, id))
				continue;

			const char *cases = strchr(selector, ':');

			if (!cases || !label || glob_matches(cases + 1, label))
				return bearings[i].effects;
		}
	}
	return NULL;
}

bool has_bearing_listed(const char *id)
{
	return effects_of(id, NULL);
}

/* A machine that was made smaller on purpose, or a guest of the guest, is not "here". */
static bool is_about_this_vm(const struct entry_result *entry)
{
	return !entry->reduced && !entry->is_nested;
}

static void weigh(struct use_verdicts *verdicts, const char *id, const char *effects)
{
	for (enum use use = 0; effects && use < USES; use++) {
		struct use_verdict *verdict = &verdicts->of[use];
		enum trust trust = effects[use] == 'N' ? TRUST_NO : TRUST_CAVEAT;

		if (effects[use] == '-' || trust < verdict->trust)
			continue;
		if (trust > verdict->trust)
			g_clear_pointer(&verdict->checks, g_ptr_array_unref);
		verdict->trust = trust;
		if (!has_line(verdict->checks, id))
			add_item(&verdict->checks, (char *)id);
	}
}

static void weigh_check(struct use_verdicts *verdicts, const struct check_result *check)
{
	/* No fault of the host's, but events beyond the free counters read 0 all the same. */
	for_each_in(struct skipped_case, skipped, check->skipped_cases)
		if (g_str_equal(skipped->reason, COUNTER_HELD_BY_HOST))
			weigh(verdicts, check->id, effects_of(check->id, skipped->label));
	if (!check_ran(check) || check->status < STATUS_KNOWN)
		return;
	if (check->status == STATUS_ERROR || check->unkept_failures || !length_of(check->failures))
		weigh(verdicts, check->id, effects_of(check->id, NULL));
	for_each_in(struct failure, failure, check->failures)
		weigh(verdicts, check->id,
		      effects_of(check->id, *failure->label ? failure->label : NULL));
}

/* What is missing may have been the failure that decides. NULL if nothing is. */
static const char *why_incomplete(const struct result *run)
{
	bool is_incomplete = worst_problem(run->problems) >= STATUS_ERROR;

	for_each_in(struct entry_result, entry, run->entries)
		is_incomplete |=
			is_about_this_vm(entry) && (entry->cut_short || entry->interrupted ||
						    worst_problem(entry->problems) >= STATUS_ERROR);
	if (run->shards && run->shards->len < run->shard_count)
		return "this is only a part of the shards";
	return is_incomplete ? "the run is incomplete" : NULL;
}

/* NULL if it ran. */
static char *why_not_run(const struct result *run, const char *id)
{
	const char *reason = NULL;

	for_each_entry(entry, run) {
		const struct check_result *check = find_check(entry, id);

		if (is_about_this_vm(entry) && check_ran(check))
			return asks_for_all_cases(run->request, id)
				       ? NULL
				       : g_strdup_printf("only some cases of %s were in the run",
							 id);
		if (is_about_this_vm(entry) && check)
			reason = reason ?: check->reason;
	}
	return reason ? g_strdup(reason) : g_strdup_printf("%s was not in the run", id);
}

static char *why_not_tested(const struct result *run, enum use use)
{
	/* The last set is that of --target perf, and gives the reason that makes sense there. */
	const bool takes_last = run->entries->len && is_of_perf(run->entries->pdata[0]);
	char *best = NULL;

	for_each_string(proof, proofs[use]) {
		g_auto(GStrv) ids = g_strsplit(proof, " ", -1);
		g_autofree char *why = NULL;

		for_each_string(id, ids)
			why = why ?: why_not_run(run, id);
		if (!why) {
			g_free(best);
			return g_strdup(why_incomplete(run));
		}
		if (!best || !g_str_has_suffix(why, "was not in the run") || takes_last) {
			g_free(best);
			best = g_steal_pointer(&why);
		}
	}
	return best;
}

static bool has_no_pmu(const struct result *run)
{
	bool lacks = run->no_pmu, has = false;

	for_each_entry(entry, run) {
		lacks |= is_about_this_vm(entry) && lacks_its_pmu(entry) &&
			 !pmu_is_out_of_reach(entry);
		has |= entry->wants_pmu && entry->pmu && !entry->no_pmu;
	}
	return lacks && !has;
}

struct use_verdicts judge_uses(const struct result *run)
{
	struct use_verdicts verdicts = { 0 };

	if (run->runs)
		return verdicts;
	for_each_in(struct entry_result, entry, run->entries)
		for_each_in(struct check_result, check, entry->checks)
			if (is_about_this_vm(entry) &&
			    !(check->status == STATUS_ERROR && entry->interrupted))
				weigh_check(&verdicts, check);
	for (enum use use = 0; use < USES; use++) {
		struct use_verdict *verdict = &verdicts.of[use];

		if (verdict->trust != TRUST_NO && has_no_pmu(run)) {
			verdict->trust = TRUST_NO;
			verdict->reason = g_strdup("there is no PMU");
		} else if (verdict->trust != TRUST_NO) {
			verdict->reason = why_not_tested(run, use);
			verdict->trust =
				verdict->reason ? TRUST_NOT_TESTED : MAX(verdict->trust, TRUST_YES);
		}
		if (verdict->reason)
			g_clear_pointer(&verdict->checks, g_ptr_array_unref);
		verdicts.says_anything |= verdict->trust != TRUST_NOT_TESTED;
	}
	return verdicts;
}

void use_verdicts_clear(struct use_verdicts *verdicts)
{
	for (enum use use = 0; use < USES; use++) {
		g_clear_pointer(&verdicts->of[use].checks, g_ptr_array_unref);
		g_free(verdicts->of[use].reason);
	}
}

char *describe_use(const struct use_verdict *verdict, size_t limit)
{
	GString *text = g_string_new(trust_names[verdict->trust]);
	size_t count = length_of(verdict->checks);

	if (verdict->reason)
		g_string_append_printf(text, ": %s", verdict->reason);
	for (size_t i = 0; i < MIN(count, limit); i++)
		g_string_append_printf(text, "%s %s", i ? "," : ":",
				       (const char *)verdict->checks->pdata[i]);
	if (count > limit)
		g_string_append_printf(text, " and %zu more", count - limit);
	return g_string_free(text, false);
}
