# SPDX-License-Identifier: GPL-2.0-only
SIM_SOURCES := $(wildcard sim/*.c sim/faults/*.c)

all: build/libpmusim.so

# The model often clears a record, and libc does that faster than an inline REP STOS.
# Not vectorized, since values that go through a wide register are slow to come back one by one.
build/sim/%.o: sim/%.c
	$(call compiling,the model)
	@mkdir -p $(@D)
	$(HOST_CC) $(HOST_CFLAGS) -fPIC -fvisibility=hidden -fno-builtin-memset -fno-tree-vectorize -c -o $@ $<

build/libpmusim.so: $(SIM_SOURCES:%.c=build/%.o)
	$(call step,Linking $@)
	$(HOST_CC) -shared -o $@.new $^ && mv $@.new $@
