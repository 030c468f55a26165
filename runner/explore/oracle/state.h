/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the oracle knows while it follows one run. The model holds the registers and says which
 * counters run. Around it is all that the architecture leaves open: a count is a range until it
 * is read, and an overflow is on its way until the skid has passed.
 */
#ifndef RUNNER_EXPLORE_ORACLE_STATE_H
#define RUNNER_EXPLORE_ORACLE_STATE_H

#include "runner/explore/oracle/oracle.h"
#include "sim/pmu.h"

#define MAX_OVERFLOWS 48
/* A PEBS buffer that reaches its threshold overflows as if it were this counter. */
#define BUFFER_SLOT 62
/* What a CPU may add at one interrupt, fault or change of ring. */
#define CROSSING_SLACK 8
/* Seconds of cycles. */
#define MOST_UNKNOWN_EVENTS BIT(34)

enum rings {
	RING0 = 1 << 0,
	RING3 = 1 << 1,
	EITHER_RING = RING0 | RING3,
};

enum emulation {
	NATIVE,
	MAYBE_EMULATED,
	EMULATED,
};

struct span64 {
	uint64_t min, max;
};

/* What bounds the time that instructions take. */
enum pace {
	PACE_UNKNOWN,
	PACE_STEADY, /* an empty loop, well under way */
	PACE_ORDINARY,
	PACE_CROSSING, /* a VM exit, a far transfer or an interrupt */
	PACE_ASLEEP, /* a few halts, and the code around them */
};

/* The events of a few instructions. */
struct burst {
	struct span64 instructions, branches;
	enum rings rings; /* it happens in one of these */
	enum emulation emulation;
	enum pace pace;
	/* How many of the instructions are surely so. A lone branch follows a chain. */
	uint64_t multiplications, cache_misses, lone_branches, conditionals, unconditionals;
};

enum rate {
	/* These come at most once in an instruction, and a hypervisor may add them in software. */
	RATE_INSTRUCTIONS,
	RATE_BRANCHES,
	RATE_CONDITIONAL_BRANCHES,
	RATE_MISPREDICTS,
	/* These are only bounded. */
	RATE_CYCLES,
	RATE_SLOTS,
	RATE_TSC_CYCLES,
	RATE_BUS_CYCLES,
	RATE_CACHE,
	RATE_MEMORY_STALLS,
	RATE_NO_BRANCH_CYCLES,
	RATE_UNKNOWN,
	RATE_COUNT,
};

/* How much of its event a counter adds. */
enum share {
	SHARE_ALL,
	SHARE_SOME, /* one for each cycle that has any */
	SHARE_FIRST, /* one for each run of such cycles */
	SHARE_CROWDED, /* only what shares a cycle */
	SHARE_AT_MOST_ALL,
	SHARE_NONE,
};

/* One wrap, from when it may first have happened until its effects can be no later. */
struct overflow {
	bool is_open;
	uint32_t slot;
	uint64_t status_bits; /* that it may still set */
	bool has_wrapped;
	bool is_emulated; /* surely on an instruction that the hypervisor counts itself */
	/* It stands for any number of overflows that no count bears out. */
	bool is_phantom;
	bool may_signal, may_pass_lvtpc;
	/* Nothing has happened that could hide these effects. */
	bool owes_status, owes_pmi, owes_freeze;
	uint64_t deadline; /* on the clock, once no counter points here */
};

struct counter_state {
	/* The count is from low to low + slack, modulo the width. */
	uint64_t low, slack, mask;
	uint64_t select; /* as written, with the bits that the model does not get */
	uint64_t controls; /* all that decides how it counts, to notice a change */
	enum rate rate;
	enum share share;
	enum rings rings;
	bool interrupts, is_native_only, is_filtered;
	bool counts_restarts; /* it sees an edge whenever it starts to count again */
	bool may_miss_filter; /* it changed while the counter ran */
	uint64_t uncounted; /* work that no lower bound has taken in yet */
	uint64_t exposure; /* instructions since the count was last exact */
	bool may_have_wrapped; /* since it was last written */
	struct overflow *overflow; /* while it is unknown whether it has wrapped, or held back */
	/* For the defects of a PMU that perf backs. */
	uint64_t events_since_reprogram, overflow_delay;
	bool may_lack_event;
	uint64_t changed_at; /* the instruction that last changed its controls, from 1 */
	/* PEBS: events until a record may be written, and until one must have been. */
	uint64_t until_may_sample, until_must_sample;
	bool has_sampled, was_last_native;
};

enum certainty {
	NO,
	MAYBE,
	YES,
};

struct pmi_state {
	uint64_t unmasked_at; /* the instruction that last unmasked LVTPC, from 1 */
	uint32_t lvtpc; /* as written */
	enum certainty is_auto_masked;
	/* PMIs that may have passed LVTPC and not arrived, and whether one has. */
	uint32_t latched;
	bool is_due;
	bool may_be_nmi, may_be_vector;
	bool was_rearmed; /* while one was on its way */
	uint64_t waited;
	uint32_t taken;
};

struct lbr_state {
	/* Entries that are as in the model, by their place in its ring. */
	uint64_t known_from, known_to, known_info, known_type;
	/* The model's top is the machine's. If not, either the places are right or the ages are. */
	bool knows_top, knows_places;
	bool was_written, may_have_lost_filter;
	/* On AMD, while the records are read from the newest on: some are of no retired branch. */
	struct {
		bool is_in_order, has_from;
		uint32_t index, wrong_path;
		uint64_t from;
	} reading;
};

struct store_state {
	struct span64 records;
	uint64_t counters, threshold, period, capacity;
	uint32_t group_sets; /* as in struct explore_records */
	bool may_sample_any_insn; /* and not only branches */
	bool may_have_crossed; /* its threshold */
};

struct pebs_state {
	struct store_state stores[EXPLORE_STORES];
	uint32_t store;
};

/* The VMM's event filter, which lists at most one event. */
struct filter_state {
	bool allows;
	enum event event;
	uint32_t fixed_bitmap;
};

struct state {
	const struct explore_machine *machine;
	const struct tolerances *tolerances;
	const struct assembly *assembly;
	uint64_t defects;
	struct sim *sim;
	struct pmu *pmu;

	/* The walk. Without results it is a prediction. */
	const uint8_t *results, *frame; /* frame: where the running routine's results start */
	uint32_t pmi_count;
	const struct insn *insn;
	insn_observer observer;
	void *observer_context;
	struct course *course; /* if the prediction is for oracle_bound() */
	uint32_t steps_waited;
	bool lost_patience;
	struct divergence *divergence;
	bool is_over, has_diverged;

	/* The CPU. */
	uint64_t clock; /* instructions */
	uint32_t esi;
	uint32_t chain; /* multiplications since the last branch or exit */
	uint64_t last_read;
	bool has_interrupts, has_pce, is_in_handler;

	struct counter_state counters[COUNTER_SLOTS];
	uint64_t running;
	bool is_starved; /* more counters have run than the host leaves free */
	bool may_exit_for_overflow;
	struct overflow overflows[MAX_OVERFLOWS];
	uint32_t overflow_count; /* up to the last open one */
	uint64_t sure_status, possible_status;
	/* For the defects of Xen, which keeps the PMU in the hardware while the vCPU runs. */
	uint64_t hidden_status; /* that any later PMI may bring out */
	bool may_be_unloaded, has_cleared_an_enable;
	uint64_t possible_freezes; /* DEBUGCTL_FREEZE_* */
	struct pmi_state pmi;
	struct lbr_state lbr;
	struct pebs_state pebs;
	struct filter_state filter;
	struct state *second_cpu; /* if the program uses it */
};

static inline bool imitates(const struct state *state, enum defect defect)
{
	return state->defects & BIT(defect);
}

static inline bool is_intel(const struct state *state)
{
	return !has_feature(state->machine, HAS_AMD_DESIGN);
}

static inline enum rings ring_of(const struct insn *insn)
{
	return insn->cpl ? RING3 : RING0;
}

static inline enum emulation emulation_of(const struct insn *insn)
{
	if ((insn->traits & INSN_FORCED) || insn->exits >= EXITS_WITH_PMU)
		return EMULATED;
	return insn->exits == EXITS_MAYBE ? MAYBE_EMULATED : NATIVE;
}

/* oracle.c */
void diverge(struct state *state, enum symptom symptom, const char *expected, const char *observed);
/* The program has done something whose effects are unspecified, so the rest is not judged. */
void give_up(struct state *state);
/* For oracle_bound(); otherwise it does nothing, and returns false. */
bool note_bound(const struct state *state, enum bound_kind kind, uint64_t value, uint64_t open);

/* walk.c */
void walk(struct state *state, struct routine routine);
/* What is on its way may be lost to a VM exit here. */
void vm_may_exit(struct state *state);
/* Or NULL if there were not so many. */
const struct pmi_record *record_at(const struct state *state, uint32_t index);
bool is_in_program(const struct state *state, uint32_t ip);

/* classify.c */
void classify_counter(struct state *state, uint32_t slot);

/* events.c */
struct burst burst_of(const struct state *state, const struct insn *insn, uint32_t *chain);
/* Adds so many more @passes of it, which has no VM exit. */
void burst_add(struct burst *sum, const struct burst *burst, uint64_t passes);
/* What it adds to this counter. */
struct span64 events_of(const struct state *state, struct counter_state *counter,
			const struct burst *burst);
/* What the host's interrupts and the firmware's may add meanwhile. */
uint64_t disturbance(const struct state *state, struct counter_state *counter,
		     const struct burst *burst);

/* counts.c */
void counts_reset(struct state *state);
/* Call it after any change to what the model has in a control register. */
void counts_refresh(struct state *state);
void counts_add(struct state *state, struct burst burst);
/* Up to so many instructions and branches that no program asked for. */
void counts_add_extra(struct state *state, uint64_t most, enum rings rings);
void count_written(struct state *state, uint32_t slot, uint64_t value);
/* The VMM writes back the count that it has read. */
void count_rewritten(struct state *state, uint32_t slot);
/* The VMM has given a new vCPU first the selector, and then the count. */
void count_restored(struct state *state, uint32_t slot);
void count_observed(struct state *state, uint32_t slot, uint64_t value);
/* What a hypervisor does when it gives the counter a new perf event, or a new period. */
void count_reprogrammed(struct state *state, uint32_t slot);
void counts_may_be_reprogrammed(struct state *state);
/* The host may take each perf event off its counter and put it back, part-way through a period. */
void counts_may_move(struct state *state);

/* overflows.c */
struct overflow *overflow_begin(struct state *state, uint32_t slot, bool is_phantom);
void overflow_excuse(struct overflow *overflow);
void overflow_allow_signal(struct state *state, struct overflow *overflow);
/* The counter no longer holds it open. */
void overflow_release(struct state *state, struct counter_state *counter);
/* The count shows that it has not wrapped. */
void overflow_cancel(struct counter_state *counter);
/* Nothing that is on its way has to arrive any more. */
void overflows_excuse_all(struct state *state);
/* By a VM exit, while their interrupts are on the way. */
void overflows_may_be_overtaken(struct state *state);
/* For one on the very instruction that starts or changes its counter. */
void overflow_may_use_old_controls(struct state *state, uint32_t slot);
void overflows_advance(struct state *state, uint64_t instructions);
void overflows_note_interrupt_enable(struct state *state, uint32_t slot);
/* Call it before a write that starts or ends a freeze. @thawed has DEBUGCTL_FREEZE_* bits. */
void freezes_disturb(struct state *state, uint64_t thawed);
uint64_t possible_freezes(const struct state *state);
void status_observed(struct state *state, uint64_t value);
void status_cleared(struct state *state, uint64_t bits);
bool pmi_is_deliverable(const struct state *state);
bool pmi_may_come(const struct state *state);
bool pmi_must_come(const struct state *state);
void pmi_taken(struct state *state, bool is_nmi);
void lvtpc_written(struct state *state, uint32_t value);
void lvtpc_observed(struct state *state, uint32_t value);

/* accesses.c. These return the fault that the instruction took, or 0. */
uint32_t judge_read(struct state *state, struct reg reg);
uint32_t judge_write(struct state *state, struct reg reg, uint64_t value);
/* KVM_SET_MSRS. */
void judge_vmm_write(struct state *state, struct reg reg, uint64_t value);
uint32_t judge_rdpmc(struct state *state, uint32_t index);
uint32_t judge_fault(struct state *state, uint32_t fault);
/* Returns whether they agree in the bits that are known. */
bool expect_value(struct state *state, struct reg reg, uint64_t observed, uint64_t expected,
		  uint64_t known);

/* branches.c */
void lbr_branch(struct state *state, const struct insn *insn);
/* Branches of these LBR_SKIP_* kinds, to these rings, that the oracle cannot list. */
void lbr_disturb(struct state *state, uint64_t kinds, enum rings rings);
void lbr_may_be_released(struct state *state);
void lbr_written(struct state *state, struct reg reg);
void lbr_observed(struct state *state, struct reg reg, uint64_t observed, uint64_t expected);

/* samples.c */
void samples_reset(struct state *state);
void samples_restart(struct state *state, uint32_t slot);
void samples_add(struct state *state, uint32_t slot, struct span64 events,
		 enum emulation emulation);
void samples_may_be_disarmed(struct state *state);
void samples_note_write(struct state *state, struct reg reg, uint64_t value);
void samples_prepare(struct state *state, const uint32_t *numbers);

/* records.c */
void records_observed(struct state *state, uint32_t store, const struct explore_records *records);

/* services.c */
/* It does nothing to this CPU's PMU, so a PMI may come at any time within it. */
bool service_only_waits(enum explore_service service);
/* Adds the most that the guest's own code may count before or after the service's work. */
void service_runs(struct state *state, const struct insn *call);
void judge_service(struct state *state, const struct insn *insn);

#endif
