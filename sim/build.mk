SIM_SOURCES := $(wildcard sim/*.c sim/faults/*.c)

all: build/libpmusim.so

build/sim/%.o: sim/%.c
	@mkdir -p $(@D)
	$(HOST_CC) $(HOST_CFLAGS) -fPIC -fvisibility=hidden -c -o $@ $<

build/libpmusim.so: $(SIM_SOURCES:%.c=build/%.o)
	$(HOST_CC) -shared -o $@.new $^ && mv $@.new $@
