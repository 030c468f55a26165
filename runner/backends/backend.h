/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A back end is what boots the guest. Each has a folder here and a line in list.c, and the rest
 * of the runner knows it only by this table. In the lab, the runner inside calls the same table.
 *
 * A running machine is a child process:
 *   - its standard output is the guest's serial output and nothing else,
 *   - a byte written to its standard input reaches the guest's serial port,
 *   - its standard error has its own complaints,
 *   - it exits with 2 * c + 1 when the guest writes c to the debug-exit port, and with 0 when the
 *     guest resets the machine or triple-faults; or else explain() says what it meant.
 * Several threads may run machines at once.
 */
#ifndef RUNNER_BACKENDS_BACKEND_H
#define RUNNER_BACKENDS_BACKEND_H

#include "lib/protocol.h"
#include "runner/child.h"
#include "runner/guest/ending.h"
#include "runner/options.h"

#define OFFER(action) (UINT64_C(1) << (action))

struct boot {
	const struct machine_options *machine;
	const struct backend *backend;
	const char *image; /* an absolute path */
	bool is_ours; /* and no image of another suite */
	const char *cmdline;
	uint32_t smp;
	bool exchanges; /* the guest may send messages, which the watch answers */
	const char *const *params; /* the entry's arguments for the VMM, or NULL */
	const char *const *groups; /* the entry's, or NULL */
};

/* What ends a wait, besides an interruption. */
struct wait_limit {
	double deadline; /* by seconds_now(), or 0 for none */
	int stop_fd; /* when it is readable; or -1 */
};

struct instance {
	struct boot boot; /* with the offers on its command line */
	uint64_t offers;
	struct wait_limit limit;
	struct child *child; /* start() sets it, and act() may replace it */
	void *state; /* the back end's own */
	uint32_t moves; /* for place_vcpus() */
	char *cmdline, *scratch; /* instance.c's own */
};

/* The guest's line "WAIT: name arguments". */
struct wait_request {
	enum host_action action; /* one that was offered */
	const char *arguments; /* or "" */
	/* For the guest: ANSWER_DONE, which act() may add to at any length, replace or drop. */
	GByteArray *answer;
};

/* Only start() must be given, and act() with offers(). */
struct backend {
	const char *name; /* for --vmm, the key vmm, and its version among a result's facts */
	const char *const *hypervisors; /* those that it can drive, as --target names them */
	/* It involves nothing of the host, repeats itself exactly, and stands in for any VMM. */
	bool is_model;
	const char *own_image; /* a data file that it runs in place of unittests.cfg, or NULL */
	/* The runner cannot know its hypervisor, so the guest names it. */
	bool is_blind;
	/* It runs generated programs, in place of the VMM that their entry names for its speed. */
	bool explores;
	uint32_t max_cpus; /* 0 for no limit of its own */

	/*
	 * While planning, so perhaps outside the lab, and with no command line: why it cannot boot
	 * this, or NULL. The entry then skips.
	 */
	char *(*why_not)(const struct boot *boot);
	/* Finds, fetches or builds what it needs. Called once, where the machines will run. */
	bool (*prepare)(const struct machine_options *machine, GError **error);
	/*
	 * For the lab it is asked outside first, which is quicker; NULL there means "ask inside".
	 */
	char *(*version)(const struct machine_options *machine);
	/* For --probe-maxsmp, on this host: the most CPUs that it will give, up to these. */
	uint32_t (*probe_cpus)(const struct machine_options *machine, uint32_t wanted);
	/* A command that boots the same by hand. */
	char *(*spell)(const struct boot *boot);
	/* For an entry that failed or found no PMU: what in its parameters may be why, or NULL. */
	const char *(*advise)(const struct boot *boot);

	/* An OFFER() for each request that it would grant. Checks that need another one skip. */
	uint64_t (*offers)(const struct boot *boot);
	bool (*start)(struct instance *instance, GError **error);
	/* An error ends the boot. */
	bool (*act)(struct instance *instance, struct wait_request *request, GError **error);
	/*
	 * For a machine that may outlive its guest. Takes serial output, with a size of 0 at its
	 * end, and adds to @kept what belongs to this boot. Once it returns true, the machine is
	 * stopped.
	 */
	bool (*sift)(struct instance *instance, const char *data, size_t size, GString *kept);
	/* Whether its standard error so far says that it will neither go on nor exit. */
	bool (*is_stuck)(const char *messages);
	/* Amends the ending, once the child has gone. */
	void (*explain)(const struct instance *instance, struct ending *ending);
	/* Ends and frees all that start() made but the child, even if start() failed. */
	void (*stop)(struct instance *instance);
};

/* In list.c. NULL past the last. The first that drives a hypervisor is the default for it. */
const struct backend *backend_at(size_t index);
/* Both give NULL if there is none. */
const struct backend *backend_named(const char *name);
const struct backend *backend_for(const char *hypervisor);
bool backend_drives(const struct backend *backend, const char *hypervisor);
/* What --vmm and the key vmm take. */
GPtrArray *vmm_names(void);

/* In instance.c, for the back ends. An empty directory that goes with the machine. */
const char *instance_scratch(struct instance *instance);
/* The requests that a boot's groups and CPUs call for, if there are two places to put a vCPU. */
uint64_t usual_offers(const struct boot *boot, bool can_move);
/* For why_not() of a back end that gives the guest the whole CPU, and reads no parameters. */
char *unless_plain_params(const struct boot *boot);

/* In instance.c, for supervise(). Call instance_stop() even on failure. */
bool instance_start(struct instance *instance, const struct boot *boot, struct wait_limit limit,
		    GError **error);
/* Acts on the text of a WAIT, and appends the answer. What was never offered is refused. */
bool instance_act(struct instance *instance, const char *text, GByteArray *answers, GError **error);
void instance_stop(struct instance *instance);

#endif
