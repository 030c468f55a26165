# SPDX-License-Identifier: GPL-2.0-only
# No check may fail on a correct PMU, exact or noisy.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

profiles_with_a_pmu() {
	pmucheck list --profiles --json | jq -r '.[].name | select(endswith("-none") | not)'
}

test_every_profile_passes_and_every_check_runs_on_one() {
	local profile
	for profile in $(profiles_with_a_pmu); do
		exits 0 pmucheck run --target sim --cpu "$profile" --strict --json "$profile.json"
	done
	exits 0 pmucheck run --target sim --strict --json migration.json -g migration
	exits 0 pmucheck run --target sim --strict --json nodes.json --cpu amd-v2 pmu_nodes
	pmucheck list --json | jq -r '.[].id' | grep -v '^perf\.' | sort >all
	jq -r '.checks[] | select(.status == "pass").id' ./*.json | sort -u >passed
	# The first four run below, and the simulator has no RTM.
	equal "$(comm -23 all passed | paste -sd ' ')" \
		'caps.reduced count.filtered global.reset-value nested.no-pmu tsx.counting'
}

test_checks_that_need_a_fact_pass_when_given_it() {
	cat >t.cfg <<-END
		[none]
		file = pmu.flat
		test_args = expect=no-pmu check=caps.reduced check=nested.no-pmu
		[reset]
		file = pmu.flat
		test_args = expect=reset-state check=global.reset-value
	END
	exits 0 pmucheck run --target sim --config t.cfg --cpu intel-none --require caps.reduced \
		--require nested.no-pmu none
	exits 0 pmucheck run --target sim --config t.cfg --require global.reset-value reset
}

test_denied_events_count_nothing_and_fail_nothing() {
	exits 0 pmucheck run --target sim --filtered-events 0xc0,llc-misses --require count.filtered pmu
	exits 0 pmucheck run --target sim --cpu amd-v2 --filtered-events branches \
		--require count.filtered pmu
}

# This seed wraps a counter twice and then acknowledges it, under the longest skid.
test_a_late_report_of_a_second_wrap_fails_nothing() {
	exits 0 pmucheck run --target sim --cpu atom --strict --noise 5587 --seed 5587 \
		--check sequence.random pmu
}

test_noise_fails_nothing() {
	local seed=0 profile
	for profile in intel-v2 intel-v4 intel-v6 atom amd-k7 amd-v2; do
		exits 0 pmucheck run --target sim --cpu "$profile" --strict --noise $((++seed)) pmu
	done
}

test_no_pmu_is_one_reason_and_no_failure() {
	local machine
	for machine in 'sim --cpu intel-none' 'sim --cpu amd-none' tcg; do
		# shellcheck disable=SC2086
		exits 77 pmucheck run --target $machine
		prints 'the guest has no PMU'
		lacks FAIL
	done
}

run_tests
