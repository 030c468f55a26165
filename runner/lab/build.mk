all: build/lab-call

# Static, because it runs before the lab has a C library. Stripped, because the saved labs are
# keyed by its bytes.
build/lab-call: runner/lab/inside/call.c sim/bochs/hostcall.h
	@mkdir -p $(@D)
	$(HOST_CC) $(HOST_CFLAGS) -D_GNU_SOURCE -g0 -static -s -o $@ $<

.PHONY: bench
bench: all
	scripts/bench

# For tests/sim/glue.sh: a tree like the checkout, with a probe in place of the model.
test-programs: $(addprefix build/probe/,guest build/pmucheck build/libpmusim.so)

build/probe/build/pmucheck: build/asan/tests/sim/probe_runner.o build/asan/libpmucheck.a
	@mkdir -p $(@D)
	ln -sfn ../../scripts ../../sim build/probe/
	$(HOST_CC) $(SANITIZE) -o $@ $^ $(RUNNER_LIBS)

build/probe/build/libpmusim.so: tests/sim/probe_model.c
	@mkdir -p $(@D)
	$(HOST_CC) $(HOST_CFLAGS) -shared -fPIC -o $@ $<

build/probe/guest: tests/sim/probe_guest.S
	@mkdir -p $(@D)
	$(HOST_CC) -m32 -c -o $@.o $<
	ld -m elf_i386 -Ttext-segment=0x100000 -z noseparate-code -z noexecstack -o $@ $@.o

# The glue compiles as one unit, against the headers in the cache.
lint-host: build/lint/glue.tidy

build/lint/glue.tidy: $(wildcard sim/bochs/*.cc sim/bochs/*.h) sim/sim.h .clang-tidy
	@mkdir -p $(@D)
	printf '#include "%s"\n' $(filter %.cc,$^) >$@.cc
	bochs=$$(scripts/build-bochs --headers) && $(TIDY) --checks=-bugprone-suspicious-include $@.cc \
		-- -std=gnu++17 -I. -isystem "$$bochs" -isystem "$$bochs/instrument/stubs" \
		-Xclang -analyzer-opt-analyze-headers 2>$@.log || { cat $@.log; false; }
	@touch $@
