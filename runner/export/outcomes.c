// SPDX-License-Identifier: GPL-2.0-only
#include "runner/export/outcomes.h"

/* Every combination of so many is tried. Nothing after one more is judged. */
#define MOST_OPTIONAL_FAULTS 4
/* A PMI is tried at each of so many steps, and then at ever fewer. */
#define EVERY_STEP_UP_TO 128
/* So many are also tried in every mix of their earliest and their latest. */
#define MOST_MIXED_PMIS 6

struct union_of_bounds {
	struct bound bound;
	uint32_t courses; /* that got this far */
};

struct access_bounds {
	struct union_of_bounds fault, value;
};

static void *access_key(uint32_t pmi, const struct insn *access)
{
	return GUINT_TO_POINTER(pmi * EXPLORE_RESULTS_MAX + access->result);
}

static void widen(struct union_of_bounds *all, struct bound more, uint64_t mask)
{
	struct bound *bound = &all->bound;
	const uint64_t above = (more.value - bound->value) & mask, below = -above & mask;

	if (!all->courses++)
		*bound = more;
	else if (more.kind == BOUND_FAULT || more.kind == BOUND_BITS)
		bound->open |= more.open | (bound->value ^ more.value);
	else if (above <= below)
		bound->open = MAX(bound->open, above + more.open);
	else
		*bound = (struct bound){ more.kind, more.value,
					 MAX(more.open, below + bound->open) };
}

static bool is_in_loop(const struct assembly *assembly, const struct insn *insn)
{
	for (const struct insn *end = insn; end->op == insn->op; end++)
		if (end->effect == EFFECT_LOOP)
			return insn >= &assembly->insns[end->value];
	return false;
}

static void note_landing(struct outcomes *outcomes, const struct insn *insn, uint32_t left)
{
	struct landing *landing = &outcomes->landings[++outcomes->course.pmis];

	if (outcomes->course.pmis > outcomes->most_pmis) {
		outcomes->most_pmis++;
		*landing = (struct landing){ insn->op, left, left };
	}
	if (landing->op != insn->op || !is_in_loop(&outcomes->assembly, insn))
		landing->op = NO_OP;
	landing->least_left = MIN(landing->least_left, left);
	landing->most_left = MAX(landing->most_left, left);
}

static void note(void *context, uint32_t pmi, const struct insn *insn, struct bound bound)
{
	struct outcomes *outcomes = context;
	struct access_bounds *access;

	if (outcomes->course.last_op != NO_OP)
		return;
	if (bound.kind == BOUND_PMI) {
		note_landing(outcomes, insn, bound.value);
	} else if (bound.kind == BOUND_HANG) {
		outcomes->hanging_op = insn->op;
	} else if (bound.kind == BOUND_UNSPECIFIED ||
		   (bound.kind == BOUND_FAULT && bound.open &&
		    ++outcomes->course.optional_faults > MOST_OPTIONAL_FAULTS)) {
		outcomes->course.last_op = pmi ? PROGRAM_MAX_OPS : insn->op;
	} else {
		access = g_hash_table_lookup(outcomes->accesses, access_key(pmi, insn));
		if (!access)
			g_hash_table_insert(outcomes->accesses, access_key(pmi, insn),
					    access = g_new0(struct access_bounds, 1));
		widen(bound.kind == BOUND_FAULT ? &access->fault : &access->value, bound,
		      slot_mask(&outcomes->machine, 0));
	}
}

/* Returns whether a PMI could have waited longer. */
static bool follow(struct outcomes *outcomes, struct oracle *oracle, struct course course)
{
	outcomes->course.pmis = outcomes->course.optional_faults = 0;
	outcomes->course.last_op = NO_OP;
	course.note = note;
	course.context = outcomes;

	const bool could_wait = oracle_bound(oracle, &outcomes->assembly, course);

	outcomes->is_cut_short |= outcomes->course.last_op != NO_OP;
	outcomes->optional_faults =
		MAX(outcomes->optional_faults, outcomes->course.optional_faults);
	outcomes->courses++;
	outcomes->least_pmis = MIN(outcomes->least_pmis, outcomes->course.pmis);
	outcomes->last_op = MAX(outcomes->last_op, outcomes->course.last_op);
	for (uint32_t pmi = outcomes->course.pmis + 1; pmi <= MAX_PMIS; pmi++)
		outcomes->courses_without[pmi] += outcomes->course.last_op == NO_OP;
	return could_wait;
}

static void follow_timings(struct outcomes *outcomes, struct oracle *oracle, uint32_t faults)
{
	struct course course = { .optional_faults = faults };

	while (follow(outcomes, oracle, course))
		course.patience += 1 + (course.patience >= EVERY_STEP_UP_TO) * course.patience / 4;
	/* What a handler reads may depend on how late one PMI was, less how late another was. */
	course.patience = UINT32_MAX;
	while (++course.eager_pmis + 1 < BIT(MIN(outcomes->most_pmis, MOST_MIXED_PMIS)))
		follow(outcomes, oracle, course);
}

static void follow_all(struct outcomes *outcomes, const struct tolerances *tolerances)
{
	struct oracle *oracle = oracle_new(&outcomes->machine, tolerances);

	for (uint32_t faults = 0;
	     faults < BIT(MIN(outcomes->optional_faults, MOST_OPTIONAL_FAULTS)); faults++)
		follow_timings(outcomes, oracle, faults);
	oracle_free(oracle);
	/*
	 * What was cut short may have had any PMI, anywhere, after those that it was seen to have.
	 */
	for (uint32_t pmi = outcomes->least_pmis + 1; outcomes->is_cut_short && pmi <= MAX_PMIS;
	     pmi++)
		outcomes->landings[pmi].op = NO_OP;
	if (outcomes->is_cut_short)
		outcomes->most_pmis = MAX_PMIS;
}

struct outcomes *outcomes_find(const struct program *program, uint32_t host, GError **error)
{
	const struct tolerances tolerances = host_tolerances(host, program);
	struct outcomes *outcomes = g_new0(struct outcomes, 1);

	outcomes->machine = host_machine(host, program);
	outcomes->accesses = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	outcomes->least_pmis = MAX_PMIS;
	outcomes->hanging_op = NO_OP;
	if (assemble(&outcomes->assembly, &outcomes->machine, program, tolerances.skid, error)) {
		follow_all(outcomes, &tolerances);
		if (outcomes->hanging_op == NO_OP)
			return outcomes;
		fail(error, "line %u needs a PMI that is sure to end its halt",
		     program->ops[outcomes->hanging_op].line);
	}
	outcomes_free(outcomes);
	return NULL;
}

void outcomes_free(struct outcomes *outcomes)
{
	if (outcomes)
		g_hash_table_unref(outcomes->accesses);
	g_free(outcomes);
}

bool outcome_of(const struct outcomes *outcomes, uint32_t pmi, const struct insn *access,
		struct bound *bound)
{
	const struct access_bounds *all =
		g_hash_table_lookup(outcomes->accesses, access_key(pmi, access));
	const uint32_t courses = outcomes->courses - outcomes->courses_without[pmi];

	if (!all || all->fault.bound.open)
		return false;
	*bound = all->value.bound;
	if (all->value.courses == courses &&
	    (bound->kind == BOUND_BITS ? ~bound->open
				       : bound->open < slot_mask(&outcomes->machine, 0) / 2))
		return true;
	*bound = all->fault.bound;
	return all->fault.courses == courses;
}
