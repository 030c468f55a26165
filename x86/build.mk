ARCH ?= x86_64
OBJCOPY ?= objcopy

GUEST_SOURCES := $(sort $(wildcard lib/*.c lib/x86/*.c lib/x86/*.S x86/*.c))
GUEST_OBJECTS := $(GUEST_SOURCES:%=build/guest/%.o)

# Checks run in the order of their source, hence no reordering.
GUEST_CFLAGS := -std=gnu11 -O2 -g $(WARNINGS) $(WERROR) -I. -MMD -MP -ffreestanding -fno-pic \
	-fno-pie -fno-stack-protector -fcf-protection=none -fno-asynchronous-unwind-tables \
	-fno-omit-frame-pointer -mgeneral-regs-only -m64 -mno-red-zone \
	$(if $(findstring clang,$(CC)),,-fno-toplevel-reorder --param=min-pagesize=0) $(CFLAGS)

all: build/x86/pmu.flat

build/guest/%.o: % $(wildcard config.mak)
	@mkdir -p $(@D)
	$(CC) $(GUEST_CFLAGS) -c -o $@ $<

build/x86/pmu.elf: $(GUEST_OBJECTS) lib/x86/link.ld
	@mkdir -p $(@D)
	$(LD) -m elf_x86_64 -z max-page-size=4096 -T lib/x86/link.ld -o $@ $(GUEST_OBJECTS)

# Multiboot loaders take only 32-bit ELF files, whatever the code inside goes on to do.
build/x86/pmu.flat: build/x86/pmu.elf
	$(OBJCOPY) -O elf32-i386 --strip-all $< $@
