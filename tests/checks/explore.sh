# SPDX-License-Identifier: GPL-2.0-only
# pmucheck explore, on the sim. 'make explore-figures' has the long proofs.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

FAULT=refused-write-clears-running-counter

explore() {
	pmucheck explore --target sim --cpu intel-v4 "$@"
}

test_a_divergence_is_shrunk_saved_and_replayed() {
	exits 1 explore --inject $FAULT --seed 1 --fail-fast --json r.json
	prints '^[0-9]+ programs of seed 1, coverage [0-9]+ pairs .* 1 new divergence,'
	holds r.json '.checks[0].skipped_cases | tostring | contains("limit of findings")'
	local file=(divergences/*.pmu) replay
	(($(grep -c '^[^#]' "${file[0]}") <= 10)) || fail "it was not shrunk"
	prints '# expected .*, observed ' "${file[0]}"
	replay=$(sed -n 's/^ *replay: //p' out)
	exits 1 sh -c "$replay"
	exits 0 explore --replay "${file[0]}"
}

# Over a period's worth of lengths, a large record falls on each instruction of the shrinking.
test_a_buffer_may_shrink_under_a_counter_that_samples() {
	local length replays=()
	for length in {300..400}; do
		printf '%s\n' 'pebs-buffer store0 1 224' 'write pebs-data-cfg 0x8' \
			'write fixed-ctrl os0|adaptive0' 'write pebs-enable fixed0' 'write fixed0 -143' \
			"run nop $length" 'pebs-buffer store0 1 176' 'pebs-buffer store0 0 129 1' \
			'pebs-records store0' >"$length.pmu"
		replays+=(--replay "$length.pmu")
	done
	exits 0 pmucheck explore --target sim --cpu intel-v5 "${replays[@]}"
	prints 'pebs-records store0 +# 0 records'
}

test_a_replay_shows_what_it_observed() {
	printf '%s\n' 'write lvtpc nmi' 'write gp0 -10' 'write select0 branches|os|int|en' \
		'run loop 30' 'write status 1' 'read gp1' 'on-pmi ack' >t.pmu
	exits 0 explore --replay t.pmu
	prints 'run loop 30 +# an NMI with 20 to go'
	prints 'write status gp0 +# #GP'
	prints 'read gp1 +# 0$'
	prints 'on-pmi ack +# gp0$'
}

test_an_imitated_defect_has_its_name_and_hides_no_other() {
	exits 1 explore --inject enter-leave-counted-as-branch --seed 1 --programs 100 --json r.json
	holds r.json '[.checks[0].failures[].case] == ["leave-is-a-branch"]'
	exits 1 explore --inject emulated-group-5-all-branches --seed 1 --fail-fast
	prints '^count-high: shrunk'
}

test_noise_is_no_divergence() {
	exits 0 explore --noise 1 --seed 2 --programs 150 --strict
	prints 'allows a skid of [1-9]'
}

test_a_freeze_at_an_unsure_time_is_no_divergence() {
	printf '%s\n' 'write lbr-select no-far' 'write lvtpc vector' 'write fixed0 -3' \
		'write fixed-ctrl os0|int0' 'run nop 1533' 'read-lbr 1' 'on-pmi read-lbr 2' \
		'on-pmi write debugctl lbr|freeze-lbr' 'on-pmi write fixed0 -100' >freeze.pmu
	exits 0 explore --noise 948 --strict --replay freeze.pmu
}

test_a_handler_may_read_the_lbr_at_any_point_of_another_reading() {
	local period
	for period in {3..63..4}; do
		printf '%s\n' 'write lvtpc vector' 'write lbr-ctrl amd-en' 'run indirect-jump 4' \
			'write lbr-ctrl 0' "write gp0 -$period" 'write select0 instructions|usr|os|int|en' \
			'read-lbr 3' 'write select0 0' 'on-pmi read-lbr 2' 'on-pmi ack' >reading.pmu
		exits 0 explore --cpu amd-v2 --strict --replay reading.pmu
	done
}

test_a_hang_is_a_finding() {
	echo halt >t.pmu
	TIMEOUT=2 exits 3 explore --replay t.pmu
	prints '^halt$' divergences/hang.pmu
}

test_bad_input_is_refused_before_any_boot() {
	printf 'read gp0\nread gq0\n' >t.pmu
	exits 2 explore --replay t.pmu
	prints "t.pmu:2: 'gq0'"
	exits 2 explore --replay /dev/zero
	exits 2 explore --replay missing.pmu
	exits 2 explore --programs 0
	exits 2 explore --time soon
	[[ ! -e logs ]] || fail "it booted"
}

run_tests
