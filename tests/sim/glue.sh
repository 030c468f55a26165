# SPDX-License-Identifier: GPL-2.0-only
# What the emulator tells a model, seen through one that only prints it.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

probe=$top/build/probe
"$top/scripts/build-bochs" >/dev/null || exit

# plays SCENE STATUS [CPUS]: the guest ends a scene that went well with status 43.
plays() {
	exits "$2" timeout 60 "$probe/build/pmucheck" "$probe/guest" "it's a=* \$x;$1" "${3:-1}"
}

heard() {
	grep -qF -- "$1" out || fail "the model did not hear: $1"
}

test_each_class_of_branch() {
	plays a 43
	heard '-:wrmsr - taken not-taken jump jump* call return call* return far '
}

test_each_class_of_exit() {
	plays b 43
	heard '-:wrmsr -:cpuid - -:rdmsr -:rdpmc -:port -:mmio -:mmio jump '
}

test_an_interrupted_rep_completes_once() {
	plays c 43
	heard '-:wrmsr - irq65 -:mmio - taken far -x3000 jump '
}

test_an_unknown_msr_faults_and_does_not_complete() {
	plays d 43
	heard '-:wrmsr - fault13:rdmsr -:mmio '
}

test_the_forced_emulation_prefix_is_no_instruction() {
	plays e 43
	heard '-:wrmsr +5 -:forced=90 - +5 -:forced=fb6 +5 jump:forced=eb - +5 fault13:forced '
}

test_sleep_is_reported_before_the_interrupt_on_one_cpu_or_sixteen() {
	plays f 43
	heard '-:hlt slept500k irq65 '
	plays f 43 16
	heard 'reset15 -:wrmsr - -:hlt slept500k irq65 '
}

test_memory_accesses_and_the_models_own() {
	plays g 29
	heard 'store load store clflush wbinvd invlpg unmapped '
}

test_serial_input_and_a_line_without_its_end() {
	plays h 43
	prints '^B'
}

test_a_triple_fault_ends_the_machine() {
	plays i 0
}

test_the_model_answers_for_the_host_bridge() {
	plays j 43
}

test_more_cpus_than_the_sim_has_are_refused() {
	plays a 2 17
	prints 'at most 16 CPUs'
}

test_what_is_no_image_is_refused() {
	echo text >image
	exits 2 timeout 60 "$probe/build/pmucheck" "$PWD/image" '' 1
	prints 'cannot boot .*image: it is not an ELF executable'
}

run_tests
