/* SPDX-License-Identifier: GPL-2.0-only */
/* logs/NAME.log. A NULL log takes anything and keeps nothing. */
#ifndef RUNNER_RUN_LOGS_H
#define RUNNER_RUN_LOGS_H

#include "runner/results/result.h"

#define LOG_SIZE_LIMIT (16 << 20)
#define DEFAULT_LOGS "logs"
/* In place of a directory. */
#define LOGS_ON_STDOUT "-"

struct log;

/*
 * Makes the directory. With may_rotate, the previous run's moves to DIRECTORY.old first, unless
 * another run is using it.
 */
bool logs_prepare(const char *directory, bool may_rotate, GError **error);

/* A NULL directory gives NULL. Trouble waits for log_close(). */
struct log *log_open(const char *directory, const char *name);
void log_write(struct log *log, const char *data, size_t size);
/* The runner's own words, each line marked so that it cannot pass for the guest's. */
void log_remark(struct log *log, const char *lines);
/* Takes whole lines of the runner's own. */
void log_lines(struct log *log, char *lines);
/*
 * Records the log's path, and any trouble in writing it, in these members of an entry or a result.
 */
void log_close(struct log *log, char **path, GPtrArray **notes, GPtrArray **problems);
/* Removes an earlier run's log, unless that run is still writing it. */
void log_remove_stale(const char *directory, const char *name);

#endif
