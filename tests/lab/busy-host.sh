# SPDX-License-Identifier: GPL-2.0-only
# What a host's own perf events or settings take away is named, and never blamed on KVM.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

PIN=$top/build/tests/pin_counters PREEMPT=$top/build/tests/preempt
BRANCHES=0xc4 REF_CYCLES=0x300

# beside COUNT EVENT COMMAND...: runs it in the lab, beside that many pinned events.
beside() {
	pmucheck lab --timeout 10m --copy "$PIN" -- "$PIN" "$@"
}

test_what_is_left_is_tested() {
	exits 0 beside 3 $BRANCHES "$PIN" 1 $REF_CYCLES pmucheck run --vmm builtin --strict -v \
		--check count.all-at-once --check count.fixed --check pmi.two-counters pmu
	prints 'hold 3 of its 4 general counters, and fixed counter 2\. .* pin_counters \(pid'
	prints 'skipped: all: .*perf events hold counters'
	prints 'passed: 3 tests, 1 skipped'
}

test_with_none_left_the_run_and_doctor_name_the_cause() {
	# shellcheck disable=SC2016 # for the lab's shell
	exits 0 beside 4 $BRANCHES sh -c 'pmucheck doctor; echo "doctor $?"
		pmucheck run --target kvm pmu; echo "run $?"'
	prints '^problem +free counters: .* hold 4 of its 4 '
	prints 'no check could run: .* hold 4 of its 4 .* pin_counters \(pid [0-9]+, 4 open\)'
	prints '^doctor 77$'
	prints '^run 77$'
}

# Debian and Ubuntu keep perf from ordinary users.
test_where_perf_may_not_be_asked_the_guest_finds_out() {
	exits 0 beside 3 $BRANCHES "$PIN" 1 $REF_CYCLES sh -c 'echo user:x:1:1::/:/bin/sh >>/etc/passwd
		chmod 666 /dev/kvm; echo 3 >/proc/sys/kernel/perf_event_paranoid; mkdir -m 777 /tmp/logs
		su -m user -c "pmucheck run --vmm builtin --strict --logs /tmp/logs \
			--check count.all-at-once --check count.fixed pmu" && cat /tmp/logs/pmu.log'
	prints 'note: the host does not say which counters it holds'
	prints 'seem to hold 3 of 4 general counters, and a fixed one'
}

# At each preemption KVM may drop a stopped LBR, and another counter may be the one to go without.
test_preemption_changes_no_verdict() {
	# shellcheck disable=SC2016 # for the lab's shell
	exits 0 pmucheck lab --timeout 10m --kvm-param kernel.nmi_watchdog=1 --kvm-param kvm.ignore_msrs=1 \
		--copy "$PREEMPT" -- "$PREEMPT" 150 1 sh -c 'for _ in $(seq 3); do
			pmucheck run --vmm builtin -v --check count.all-at-once pmu
		done | grep -c "holds 1 of the counters"
		pmucheck run --vmm builtin --strict --repeat 20 --check state.lbr --check filter.lbr pmu_vmm'
	prints '^3$'
	prints '^PASS pmu_vmm \(2 tests\)'
}

test_qemus_options_that_spoil_the_pmu_are_named() {
	printf '[%s]\nfile = pmu.flat\ntest_args = check=overflow.pmi\nqemu_params = %s\n' \
		named '-cpu Skylake-Server' advised '-cpu Skylake-Server,pmu=on' \
		no_apic '-cpu host,kvm-asyncpf-int=off -machine kernel-irqchip=off' >t.cfg
	exits 77 pmucheck run --target lab --config t.cfg named
	prints 'note: .* Add pmu=on'
	exits 1 pmucheck run --target lab --config t.cfg advised no_apic
	prints '^PASS advised'
	prints 'note: with kernel-irqchip=off'
}

run_tests
