// SPDX-License-Identifier: GPL-2.0-only
#include "x86/predictor.h"

/* The call to the workload, and its return. The INT that follows may count in either ring. */
#define RING3_OVERHEAD 2
#define PASSES_PER_STRAY_EXIT 512

struct prediction {
	struct {
		uint64_t count, select;
		enum event event;
	} counters[MAX_COUNTERS];
	uint64_t touched, enables, status;
	uint64_t unseen_wraps; /* under a status bit that was set already */
	struct range exit_cost[EVENT_COUNT];
	struct mismatch *mismatch;
};

static bool is_counting(const struct prediction *p, const struct counter *c)
{
	const uint64_t needed = SELECT_ENABLE | SELECT_USR;

	return (p->counters[counter_position(c)].select & needed) == needed &&
	       (p->enables & c->global_bit);
}

static struct range predicted_advance(const struct prediction *p, const struct counter *c,
				      const struct workload *work, int64_t passes)
{
	const enum event event = p->counters[counter_position(c)].event;
	struct range exits = EXACTLY(0);
	int64_t own;

	if (!work || !is_counting(p, c))
		return EXACTLY(0);
	if (work == &cpuid_loop)
		exits = p->exit_cost[event];
	own = events_per_pass(work, event) * passes + RING3_OVERHEAD;
	return BETWEEN(own + exits.min * passes, own + exits.max * passes + 2 * CROSSING_SLACK +
							 passes / PASSES_PER_STRAY_EXIT);
}

/* Compares each count with its prediction, and then adopts it, so that slack does not add up. */
static bool counts_match(struct prediction *p, const struct workload *work, uint32_t passes)
{
	for_each_counter_in(c, p->touched) {
		uint64_t *count = &p->counters[counter_position(c)].count;
		const struct range advance = predicted_advance(p, c, work, passes);
		const uint64_t value = counter_read(c);

		if (!in_range((int64_t)((value - *count) & c->mask), advance) || value > c->mask) {
			text_format(p->mismatch->expected, sizeof(p->mismatch->expected),
				    "%s = %#" L64 "x to %#" L64 "x", c->name,
				    (*count + advance.min) & c->mask,
				    (*count + advance.max) & c->mask);
			text_format(p->mismatch->observed, sizeof(p->mismatch->observed),
				    "%#" L64 "x", value);
			return false;
		}
		if (value < *count && pmu()->status_msr) {
			p->unseen_wraps |= p->status & c->global_bit;
			p->status |= c->global_bit;
		}
		*count = value;
	}
	return true;
}

static bool run_matches(struct prediction *p, const struct workload *work, uint32_t passes)
{
	execute(RUN(*work, passes, .in_ring3 = true));
	return counts_match(p, work, passes);
}

/* Waiting for a late status bit is one more workload, and is predicted like any other. */
static bool status_matches(struct prediction *p)
{
	uint64_t status = pmu_overflowed_counters();

	for (uint32_t waited = 0, step = 64; (p->status & ~status) && waited < 2 * MAX_SKID_PASSES;
	     step *= 4) {
		if (!run_matches(p, &empty_loop, step))
			return false;
		waited += step;
		status = pmu_overflowed_counters();
	}
	if (status != p->status) {
		text_format(p->mismatch->expected, sizeof(p->mismatch->expected),
			    "status %#" L64 "x", p->status);
		text_format(p->mismatch->observed, sizeof(p->mismatch->observed), "%#" L64 "x",
			    status);
	}
	return status == p->status;
}

/* Nothing shows whether their late reports have come. In ring 0 the counters stand still. */
static void outwait_unseen_wraps(struct prediction *p, uint64_t bits)
{
	if (!(p->unseen_wraps & bits))
		return;
	wait_out_skid();
	p->unseen_wraps = 0;
}

static void apply(struct prediction *p, const struct step *step, const struct style *style)
{
	const struct counter *c = step->counter;
	__typeof__(&p->counters[0]) state = &p->counters[counter_position(c)];

	p->touched |= c->global_bit;
	switch (step->kind) {
	case STEP_SELECT:
		state->event = step->event;
		state->select = pmu()->event_codes[step->event] | step->flags;
		counter_select(c, state->select);
		break;
	case STEP_WRITE:
		state->count = (uint64_t)step->number & c->mask;
		if (!style->writes_while_running)
			counter_select(c, state->select & ~SELECT_ENABLE);
		counter_write(c, state->count);
		if (!style->writes_while_running)
			counter_select(c, state->select);
		break;
	case STEP_GLOBAL_ENABLE:
		if (pmu()->global_control.msr)
			p->enables = step->number ? p->enables | c->global_bit
						  : p->enables & ~c->global_bit;
		pmu_set_enables(p->enables);
		break;
	default:
		outwait_unseen_wraps(p, c->global_bit);
		p->status &= ~c->global_bit;
		pmu_acknowledge(c->global_bit);
		break;
	}
}

bool sequence_matches(const struct sequence *sequence, struct mismatch *mismatch)
{
	struct prediction p = { .enables = pmu()->counter_bits, .mismatch = mismatch };

	for_each_exact_event(event)
		p.exit_cost[event] = exit_overcount(event);
	pmu_reset();
	for (mismatch->step = 0; mismatch->step < sequence->length; mismatch->step++) {
		const struct step *step = &sequence->steps[mismatch->step];

		if (step->kind != STEP_RUN)
			apply(&p, step, sequence->style);
		if (!(step->kind == STEP_RUN ? run_matches(&p, step->work, step->number)
					     : counts_match(&p, NULL, 0)) ||
		    !status_matches(&p)) {
			/* A late overflow must not land in the next try. */
			pmu_set_enables(0);
			if (p.touched)
				wait_out_skid();
			return false;
		}
	}
	outwait_unseen_wraps(&p, pmu()->counter_bits);
	return true;
}

void sequence_print(const struct sequence *sequence)
{
	for (const struct step *step = sequence->steps; step < sequence->steps + sequence->length;
	     step++) {
		const char *name = step->counter ? step->counter->name : "";

		if (step->kind == STEP_SELECT)
			info("  select %s: %s, %s, %s", name, event_name(step->event),
			     step->flags & SELECT_USR ? "ring 3" : "no ring",
			     step->flags & SELECT_ENABLE ? "enabled" : "disabled");
		else if (step->kind == STEP_WRITE)
			info("  write %s: %d", name, step->number);
		else if (step->kind == STEP_GLOBAL_ENABLE)
			info("  global enable %s: %d", name, step->number);
		else if (step->kind == STEP_ACKNOWLEDGE)
			info("  acknowledge %s", name);
		else
			info("  run %s in ring 3: %d passes", step->work->name, step->number);
	}
}
