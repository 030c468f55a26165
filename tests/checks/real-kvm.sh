# SPDX-License-Identifier: GPL-2.0-only
# The suite under Linux's KVM in the lab. 'make matrix' covers the other kernels.
# slow
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# status_is STATUS CHECK...
status_is() {
	local status=$1 check
	shift
	for check; do
		holds r.json "any(.checks[]; .entry == \"pmu\" and .id == \"$check\" and .status == \"$status\")"
	done
}

shows_what_6_12_does() {
	status_is pass count.instructions overflow.pmi rdpmc.bit31 emulated.instructions emulated.branches
	status_is known emulated.leave-not-branch running.zero-no-overflow running.negative-overflows
}

test_intel_passes_with_its_known_issues() {
	exits 0 pmucheck run --target lab --json r.json -g pmu
	shows_what_6_12_does
	status_is known write.fixed-overwide freeze.on-pmi
}

test_amd_passes_with_its_known_issues() {
	exits 0 pmucheck run --target lab --cpu amd-v2 --qemu 10 --json r.json -g pmu
	shows_what_6_12_does
}

test_the_runner_in_the_lab_has_its_corpus() {
	exits 0 pmucheck lab -- pmucheck explore --seed 1 --programs 1
	prints 'leave-is-a-branch'
	lacks 'folder is missing'
}

test_the_oracle_finds_nothing_new_in_rare_coincidences() {
	local program
	for program in "$top"/tests/checks/coincidences/intel-*.pmu; do
		exits 0 pmucheck explore --target lab --replay "$program"
	done
	for program in "$top"/tests/checks/coincidences/amd-*.pmu; do
		exits 0 pmucheck explore --target lab --cpu amd-v2 --qemu 10 --replay "$program"
	done
}

test_a_switched_off_pmu_is_exit_77() {
	local profile
	for profile in intel-v4 amd-v2; do
		exits 77 pmucheck run --target lab --cpu "$profile" --kvm-param kvm.enable_pmu=0
		prints enable_pmu
		lacks FAIL
	done
}

test_a_watchdog_and_ignored_msrs_are_named_and_not_blamed() {
	exits 0 pmucheck run --target lab --kvm-param kernel.nmi_watchdog=1 --kvm-param kvm.ignore_msrs=1 \
		--check count.all-at-once --check msr.reserved pmu
	prints 'the host holds 1 of the counters \(nmi_watchdog=1\)' logs/pmu.log
	prints '^SKIP: msr.reserved: needs kvm.ignore_msrs=0' logs/pmu.log
}

run_tests
