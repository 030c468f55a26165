/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes programs. They depend on the seed and on the PMU's description, and on nothing that ran.
 */
#ifndef RUNNER_EXPLORE_GENERATOR_GENERATOR_H
#define RUNNER_EXPLORE_GENERATOR_GENERATOR_H

#include "runner/explore/program.h"

struct generator;

struct generator *generator_new(const struct explore_machine *machine, uint64_t seed);
void generator_free(struct generator *generator);
void generator_next(struct generator *generator, struct program *program);
/* The pairs of an operation and a state that its programs have reached. */
uint32_t generator_coverage(const struct generator *generator);

#endif
