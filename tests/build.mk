# Each tests/unit/NAME.c is a GLib test program, linked with the runner and the model. A test of
# other code includes its source, or adds objects: build/tests/NAME: build/asan/lib/printf.o
UNIT_TESTS := $(patsubst tests/unit/%.c,build/tests/%,$(wildcard tests/unit/*.c))

$(UNIT_TESTS): build/tests/%: build/asan/tests/unit/%.o build/asan/libpmucheck.a
	@mkdir -p $(@D)
	$(HOST_CC) $(SANITIZE) -o $@ $(filter %.o,$^) build/asan/libpmucheck.a $(RUNNER_LIBS)

# Nothing refers to a fault, so the archive alone would leave them all out.
build/tests/model: $(patsubst %.c,build/asan/%.o,$(wildcard sim/faults/*.c))

.PHONY: check test-programs
test-programs: all build/asan/pmucheck $(UNIT_TESTS)

# The guest behind a stand-in for firmware that does not tidy up.
test-programs: build/i386/pmu.flat build/i386/pmu.pvh build/tests/untidy.flat

.SECONDEXPANSION:
build/tests/untidy.elf: build/guest/x86_64/tests/boot/untidy.S.o $$(call guest_objects,x86_64)
	@mkdir -p $(@D)
	$(call guest_link,x86_64) -e untidy_entry

check:
	$(MAKE) $(if $(findstring -j,$(MAKEFLAGS)),,-j$(shell nproc)) -s test-programs
	tests/run

# Lint. A file is looked at again when its object is rebuilt, which covers its headers.
LINTED_DIRECTORIES := lib runner sim tests x86
FORMATTED := $(shell find $(LINTED_DIRECTORIES) -name '*.[ch]' -o -name '*.cc')
SCRIPTS = $(shell grep -rlE '^\#(!.*sh$$| shellcheck shell=)' .ci configure run_tests.sh scripts tests x86 \
	docs)
TIDY_GUEST := $(filter lib/%.c x86/%.c,$(FORMATTED))
TIDY_HOST := $(filter-out $(TIDY_GUEST),$(filter %.c,$(FORMATTED)))
TIDY := clang-tidy --quiet

build/lint/host/%.tidy: build/asan/%.o .clang-tidy
	@mkdir -p $(@D)
	$(TIDY) $*.c -- -std=gnu11 -I. $(RUNNER_CFLAGS) 2>$@.log || { cat $@.log; false; }
	@touch $@

build/lint/guest/%.tidy: build/guest/x86_64/%.c.o .clang-tidy
	@mkdir -p $(@D)
	$(TIDY) $*.c -- -std=gnu11 -I. -ffreestanding 2>$@.log || { cat $@.log; false; }
	@touch $@

.SECONDARY: $(TIDY_HOST:%.c=build/asan/%.o)
.PHONY: lint lint-format lint-shell lint-host lint-guest format
lint: lint-format lint-shell lint-host lint-guest
lint-host: $(TIDY_HOST:%.c=build/lint/host/%.tidy)
lint-guest: $(TIDY_GUEST:%.c=build/lint/guest/%.tidy)

lint-format:
	clang-format --dry-run --Werror $(FORMATTED)

lint-shell:
	shellcheck --external-sources --shell=bash $(wildcard tests/*/*.sh)
	shellcheck --external-sources $(SCRIPTS)

format:
	clang-format -i $(FORMATTED)

# Fuzzing, with libFuzzer. What it learns stays in build/fuzz/NAME.corpus.
FUZZ_SECONDS ?= 60
FUZZ_OPTIONS ?= -max_total_time=$(FUZZ_SECONDS)
FUZZERS := $(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/*.c))
FUZZED_SOURCES := $(wildcard $(addprefix runner/,config/*.c guest/*.c results/*.c formats/*.c)) \
	$(addprefix runner/,child.c clock.c fields.c names.c paths.c util.c)

build/fuzz/objects/%.o: %.c
	@mkdir -p $(@D)
	clang $(HOST_CFLAGS) $(RUNNER_CFLAGS) -O1 $(SANITIZE) -fsanitize=fuzzer-no-link -c -o $@ $<

$(FUZZERS:%=build/fuzz/%): build/fuzz/%: build/fuzz/objects/tests/fuzz/%.o \
		$(FUZZED_SOURCES:%.c=build/fuzz/objects/%.o)
	clang $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(RUNNER_LIBS)

.PHONY: fuzz $(FUZZERS:%=fuzz-%)
fuzz: $(FUZZERS:%=fuzz-%)

$(FUZZERS:%=fuzz-%): fuzz-%: build/fuzz/%
	@mkdir -p $<.corpus
	G_SLICE=always-malloc $< $(FUZZ_OPTIONS) -timeout=20 -verbosity=0 \
		-print_final_stats=1 -dict=tests/fuzz/words.dict -artifact_prefix=$<- \
		$<.corpus tests/fuzz/seeds/$*
