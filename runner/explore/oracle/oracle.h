/* SPDX-License-Identifier: GPL-2.0-only */
/* Decides whether the architecture allows what a program observed. */
#ifndef RUNNER_EXPLORE_ORACLE_ORACLE_H
#define RUNNER_EXPLORE_ORACLE_ORACLE_H

#include "runner/explore/assemble.h"
#include "runner/explore/defects.h"

#define DIVERGENCE_TEXT 96

/* What this machine legally does to an exact count, as calibrate() finds it. */
struct tolerances {
	/* The instructions and the branches that one VM entry adds. */
	uint32_t entry_min, entry_max;
	/* Each access to the PMU's registers costs such an entry. */
	bool pmu_always_exits;
	/* How many instructions late an overflow's status bit and PMI may be. */
	uint32_t skid;
	/* What a fault or a change of ring may add. With 0, it also counts in the ring that it
	 * leaves. */
	uint32_t crossing;
	/* A WRMSR may count under the controls that it replaces, or not at all. */
	bool has_loose_writes;
	/* How many counters can run at once, if the host holds some; else 0. */
	uint32_t free_counters;
	/* The host may withhold PEBS records even from one counter that runs alone. */
	bool withholds_records;
	/* It may hold the only counter of reference cycles. */
	bool withholds_reference_cycles;
};

enum symptom {
	SYMPTOM_FAULT,
	SYMPTOM_NO_FAULT,
	SYMPTOM_VALUE,
	SYMPTOM_COUNT_HIGH,
	SYMPTOM_COUNT_LOW,
	SYMPTOM_STRAY_STATUS,
	SYMPTOM_LOST_STATUS,
	SYMPTOM_STRAY_PMI,
	SYMPTOM_LOST_PMI,
	SYMPTOM_RECORDS,
	SYMPTOM_HANG,
	SYMPTOM_COUNT,
};

struct divergence {
	enum symptom symptom;
	uint32_t op; /* its place in the program */
	enum reg_kind reg; /* that was accessed, or REG_NUMBERED */
	char expected[DIVERGENCE_TEXT], observed[DIVERGENCE_TEXT];
};

struct oracle;
struct state;

/* Both must outlive it. */
struct oracle *oracle_new(const struct explore_machine *machine,
			  const struct tolerances *tolerances);
void oracle_free(struct oracle *oracle);

/* Whether the results diverge, even if the machine has this set of defects. */
bool oracle_diverges(struct oracle *oracle, const struct assembly *assembly, GBytes *results,
		     uint64_t defects, struct divergence *divergence);

typedef void (*insn_observer)(void *context, const struct state *state, const struct insn *insn);
/*
 * Runs the program on the model alone, and shows the state before each instruction that it walks.
 */
void oracle_predict(struct oracle *oracle, const struct assembly *assembly, insn_observer observer,
		    void *context);

enum bound_kind {
	BOUND_FAULT, /* the value is the fault or 0; open if it may go either way */
	BOUND_COUNT, /* from the value to value + open, modulo the width */
	BOUND_BITS, /* the value, but for the open bits */
	BOUND_RECORDS, /* as for a count */
	BOUND_PMI, /* it comes before this instruction, with the value in ESI */
	BOUND_HANG, /* no PMI is sure to end this HLT */
	BOUND_UNSPECIFIED, /* nothing from here on can be judged */
};

struct bound {
	enum bound_kind kind;
	uint64_t value, open;
};

/* One of the ways in which the architecture lets a program run. */
struct course {
	/* How many steps each PMI lets pass once it may come, unless it must come sooner. */
	uint32_t patience;
	uint32_t eager_pmis; /* a bit for each, in their order, that has no patience */
	/* Of the accesses that may fault or not, in their order, those that do. */
	uint32_t optional_faults;
	/* @pmi is 0 outside a handler, and 1 in the first. */
	void (*note)(void *context, uint32_t pmi, const struct insn *insn, struct bound bound);
	void *context;
};

/*
 * Tells what each observation may be in that course, where no read narrows what follows. Returns
 * whether more patience would give another course.
 */
bool oracle_bound(struct oracle *oracle, const struct assembly *assembly, struct course course);

const char *symptom_name(enum symptom symptom);

#endif
