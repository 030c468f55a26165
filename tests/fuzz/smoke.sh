# SPDX-License-Identifier: GPL-2.0-only
# Keeps 'make fuzz' working, on the seeds alone: a search differs from run to run, even with a seed.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_each_fuzzer_takes_its_seeds() {
	exits 0 make -C "$top" -s fuzz FUZZ_OPTIONS=-runs=0
	equal "$(grep -c '^stat::number_of_executed_units' out)" 4
}

run_tests
