// SPDX-License-Identifier: GPL-2.0-only
/* Retiring a loop's passes at once has the effect of retiring each instruction. */
#include "tests/unit/model_host.h"

#define COUNTERS 4
#define PASSES 4000
#define SEEDS 300

struct machine {
	const char *profile;
	uint32_t select, count, stride;
	bool has_fixed;
};

struct outcome {
	uint64_t counts[COUNTERS + 3];
	uint64_t pmi_moments; /* a hash of the passes in which PMIs came */
};

static const struct sim_insn dec = { .ip = 0x1000, .next_ip = 0x1002, .ticks = 1 };
static const struct sim_insn jnz = {
	.ip = 0x1002, .next_ip = 0x1000, .ticks = 1, .branch = SIM_BRANCH_CONDITIONAL
};

static void program(const struct machine *machine, GRand *random)
{
	static const uint32_t events[] = { 0xc0, 0xc0, 0xc4, 0xc2, 0x3c, 0x76, 0x13c, 0xc5 };

	for (uint32_t i = 0; i < COUNTERS; i++) {
		const uint32_t event = events[g_rand_int_range(random, 0, G_N_ELEMENTS(events))];
		const uint32_t ring = g_rand_int_range(random, 0, 4) ? OS : USR;
		const uint32_t cmask = !g_rand_int_range(random, 0, 16);

		set(machine->count + i * machine->stride,
		    ALL_48 - g_rand_int_range(random, 0, 8 * PASSES));
		set(machine->select + i * machine->stride, event | ring | INT | EN | cmask << 24);
	}
	if (machine->has_fixed) {
		set(0x38d, g_rand_int(random) & 0x111);
		set(0x38f, 0x70000000f);
	}
}

/* Spins only if it is given somewhere to count the passes that it skipped. */
static struct outcome run_loop(uint32_t seed, uint64_t *skipped)
{
	static const struct machine machines[] = {
		{ "intel-v4", 0x186, 0x4c1, 1, true },
		{ "amd-core", 0xc0010200, 0xc0010201, 2, false },
	};
	const struct machine *machine = &machines[seed % 2];
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	struct outcome outcome = { 0 };

	attach((struct sim_options){
		.profile = machine->profile, .noisy = seed & 2, .noise_seed = seed });
	program(machine, random);
	for (uint32_t pass = 0; pass < PASSES; pass++) {
		sim_retire(sim, 0, &dec);
		sim_retire(sim, 0, &jnz);
		if (alone.cpus[0].pmis)
			outcome.pmi_moments = outcome.pmi_moments * 31 + pass + 1;
		alone.cpus[0].pmis = alone.cpus[0].lvtpc = 0;
		if (skipped) {
			const uint32_t passes = sim_spin(sim, 0, &jnz, PASSES - pass - 1);

			g_assert_cmpuint(alone.cpus[0].pmis, ==, 0);
			pass += passes;
			*skipped += passes;
		}
	}
	for (uint32_t i = 0; i < COUNTERS; i++)
		outcome.counts[i] = get(machine->count + i * machine->stride);
	for (uint32_t i = 0; machine->has_fixed && i < 3; i++)
		outcome.counts[COUNTERS + i] = get(0x309 + i);
	return outcome;
}

static void test_a_spin_changes_nothing(void)
{
	uint64_t skipped = 0;
	uint32_t interrupted = 0;

	for (uint32_t seed = 0; seed < SEEDS; seed++) {
		const struct outcome slow = run_loop(seed, NULL), fast = run_loop(seed, &skipped);

		g_assert_cmpmem(&fast, sizeof(fast), &slow, sizeof(slow));
		interrupted += slow.pmi_moments != 0;
	}
	g_assert_cmpuint(skipped, >, SEEDS * PASSES / 4);
	g_assert_cmpuint(interrupted, >, SEEDS / 4);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/spin/changes-nothing", test_a_spin_changes_nothing);
	return g_test_run();
}
