/* SPDX-License-Identifier: GPL-2.0-only */
/* The guest's command line: words of the form "flag" and "key=value". Unknown ones are ignored. */
#ifndef LIB_CMDLINE_H
#define LIB_CMDLINE_H

#include "lib/text.h"

/* Keeps a copy. False if it is longer than GUEST_CMDLINE_MAX. */
bool cmdline_set(const char *text);
bool cmdline_flag(const char *flag);
/* Steps through the values of one key. Start with a zeroed @value. */
bool cmdline_next(const char *key, struct span *value);
/* Whether some "key=a,b,c" has this item. */
bool cmdline_lists(const char *key, const char *item);

/* What check= and skip= select. */
bool check_is_selected(const char *id);
bool case_is_selected(const char *id, const char *label);
bool check_names_cases(const char *id);
/* By skip= alone. */
bool case_is_left_out(const char *id, const char *label);
/*
 * Reports each of check='s case globs for @id that no label has matched since they were forgotten.
 */
void report_unmatched_cases(const char *id, void (*report)(struct span glob));
void forget_matched_cases(void);

#endif
