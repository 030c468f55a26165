# Each tests/unit/NAME.c is a GLib test program, linked with the runner and the model. A test of
# other code includes its source, or adds objects: build/tests/NAME: build/asan/lib/printf.o
UNIT_TESTS := $(patsubst tests/unit/%.c,build/tests/%,$(wildcard tests/unit/*.c))

$(UNIT_TESTS): build/tests/%: build/asan/tests/unit/%.o build/asan/libpmucheck.a
	@mkdir -p $(@D)
	$(HOST_CC) $(SANITIZE) -o $@ $(filter %.o,$^) build/asan/libpmucheck.a $(RUNNER_LIBS)

.PHONY: check test-programs
test-programs: all build/asan/pmucheck $(UNIT_TESTS)

check:
	$(MAKE) $(if $(findstring -j,$(MAKEFLAGS)),,-j$(shell nproc)) -s test-programs
	tests/run
