// SPDX-License-Identifier: GPL-2.0-only
/*
 * Puts what the machine boots into memory, so that nothing is read or unpacked in emulation: the
 * sim's guest, or the lab's Linux by its own 64-bit boot protocol or as the Multiboot module of a
 * hypervisor.
 */
#include <asm/bootparam.h>
#include <elf.h>
#include <sstream>
#include <sys/stat.h>

#include "glue.h"

/* Physical addresses. */
constexpr uint64_t GDT = 0x1000, PAGE_TABLES = 0x2000, BOOT_PARAMS = 0x8000, CMDLINE = 0x9000;
constexpr uint64_t LOW_MEMORY_END = 0x9f000, HIGH_MEMORY = 0x100000;
/* The BIOS keeps its ACPI tables at the top of memory. */
constexpr uint64_t ACPI_BYTES = 0x10000;
constexpr size_t CMDLINE_MAX = 2047;

template <typename Type> static Type *in_ram(uint64_t address, uint64_t size = sizeof(Type))
{
	uint64_t end = BX_MEM(0)->get_memory_len() - ACPI_BYTES;

	if (address >= end || size > end - address)
		fatal("the kernel does not fit in the machine's memory");
	return (Type *)BX_MEM(0)->get_vector(address);
}

static void read_exactly(int fd, void *data, size_t size, uint64_t offset, const char *name)
{
	if (pread(fd, data, size, (off_t)offset) != (ssize_t)size)
		fatal("%s is missing or cut short", name);
}

/* Returns the entry point. */
template <typename Header, typename Segment>
static uint64_t load_elf(const char *path, unsigned machine, const char *name)
{
	int fd = open(path, O_RDONLY);
	Header header;
	Segment segment;

	read_exactly(fd, &header, sizeof(header), 0, name);
	if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_machine != machine)
		fatal("%s is not for x86-64", name);
	for (unsigned i = 0; i < header.e_phnum; i++) {
		read_exactly(fd, &segment, sizeof(segment), header.e_phoff + i * sizeof(segment),
			     name);
		if (segment.p_type == PT_LOAD)
			read_exactly(fd, in_ram<char>(segment.p_paddr, segment.p_filesz),
				     segment.p_filesz, segment.p_offset, name);
	}
	close(fd);
	return header.e_entry;
}

/* Returns its size. */
static uint32_t load_file(const char *path, uint64_t address)
{
	int fd = open(path, O_RDONLY);
	struct stat status;

	if (fstat(fd, &status))
		fatal("%s: %s", path, strerror(errno));
	read_exactly(fd, in_ram<char>(address, status.st_size), status.st_size, 0, path);
	close(fd);
	return status.st_size;
}

static uint32_t load_cmdline(const char *variable, uint32_t address)
{
	const char *cmdline = getenv(variable) ?: "";

	if (strlen(cmdline) > CMDLINE_MAX)
		fatal("the kernel's command line is longer than %zu bytes", CMDLINE_MAX);
	memcpy(in_ram<char>(address), cmdline, strlen(cmdline) + 1);
	return address;
}

static void fill_boot_params()
{
	constexpr uint32_t usable = 1, acpi = 3;
	auto *params = in_ram<struct boot_params>(BOOT_PARAMS);
	uint64_t top = BX_MEM(0)->get_memory_len() - ACPI_BYTES;

	memset(params, 0, sizeof(*params));
	memcpy(&params->hdr.header, "HdrS", sizeof(params->hdr.header));
	params->hdr.boot_flag = 0xaa55;
	params->hdr.version = 0x20c;
	params->hdr.type_of_loader = 0xff;
	params->hdr.kernel_alignment = 0x1000000;
	params->hdr.cmd_line_ptr = load_cmdline("PMUSIM_CMDLINE", CMDLINE);
	params->hdr.ramdisk_image = BX_MEM(0)->get_memory_len() / 2;
	params->hdr.ramdisk_size = load_file("initramfs", params->hdr.ramdisk_image);
	params->e820_table[params->e820_entries++] = { 0, LOW_MEMORY_END, usable };
	params->e820_table[params->e820_entries++] = { HIGH_MEMORY, top - HIGH_MEMORY, usable };
	params->e820_table[params->e820_entries++] = { top, ACPI_BYTES, acpi };
}

/* Maps the first gigabyte to itself. */
static void fill_page_tables()
{
	constexpr uint64_t entries = 512, writable = 0x3, large = 0x80;
	auto *tables = in_ram<uint64_t>(PAGE_TABLES);

	memset(tables, 0, 3 * PAGE_BYTES);
	tables[0] = (PAGE_TABLES + PAGE_BYTES) | writable;
	tables[entries] = (PAGE_TABLES + 2 * PAGE_BYTES) | writable;
	for (uint64_t i = 0; i < entries; i++)
		tables[2 * entries + i] = i << 21 | large | writable;
}

static void load_flat_segments(BX_CPU_C *cpu, uint64_t code_descriptor)
{
	constexpr unsigned code = 2, data = 3;
	const uint64_t descriptors[] = { 0, 0, code_descriptor, 0x00cf93000000ffff };

	memcpy(in_ram<char>(GDT), descriptors, sizeof(descriptors));
	cpu->gdtr = { GDT, sizeof(descriptors) - 1 };
	for (unsigned segment = BX_SEG_REG_ES; segment <= BX_SEG_REG_GS; segment++) {
		unsigned index = segment == BX_SEG_REG_CS ? code : data;

		parse_selector(index * 8, &cpu->sregs[segment].selector);
		parse_descriptor((uint32_t)descriptors[index], descriptors[index] >> 32,
				 &cpu->sregs[segment].cache);
	}
}

static void enter_protected_mode(BX_CPU_C *cpu, uint32_t eax, uint32_t ebx)
{
	load_flat_segments(cpu, 0x00cf9b000000ffff);
	cpu->cr0.set32(0x11); /* ET, PE */
	cpu->set_reg64(BX_64BIT_REG_RAX, eax);
	cpu->set_reg64(BX_64BIT_REG_RBX, ebx);
}

/* Each of these three returns the entry point. The first leaves the BIOS's own memory alone. */
static uint64_t prepare_guest(BX_CPU_C *cpu)
{
	const int fd = open("memory", O_RDONLY);
	const uint64_t end = lseek(fd, 0, SEEK_END);
	std::istringstream registers(getenv("PMUSIM_ENTRY") ?: "");
	uint32_t eip, eax, ebx;

	if (!(registers >> eip >> eax >> ebx))
		fatal("PMUSIM_ENTRY must give three registers");
	for (auto [from, to] : { std::pair{ PAGE_TABLES, LOW_MEMORY_END }, { HIGH_MEMORY, end } })
		read_exactly(fd, in_ram<char>(from, to - from), to - from, from, "the guest");
	close(fd);
	enter_protected_mode(cpu, eax, ebx);
	return eip;
}

static uint64_t prepare_linux(BX_CPU_C *cpu)
{
	fill_boot_params();
	fill_page_tables();
	load_flat_segments(cpu, 0x00af9b000000ffff);
	cpu->cr3 = PAGE_TABLES;
	cpu->cr4.set_PAE(1);
	cpu->efer.set_LME(1);
	cpu->efer.set_LMA(1);
	cpu->cr0.set32(0x80000031); /* PG, NE, ET, PE */
	cpu->set_reg64(BX_64BIT_REG_RSI, BOOT_PARAMS);
	return load_elf<Elf64_Ehdr, Elf64_Phdr>("vmlinux", EM_X86_64, "the kernel");
}

static uint64_t prepare_hypervisor(BX_CPU_C *cpu)
{
	constexpr uint32_t magic = 0x2badb002, has_memory_cmdline_modules = 0xd;
	struct module {
		uint32_t start, end, cmdline, reserved;
	};
	struct multiboot_info {
		uint32_t flags, low_kilobytes, high_kilobytes, device, cmdline;
		uint32_t module_count, modules_address, unused[25];
		struct module modules[2];
	};
	auto *info = in_ram<multiboot_info>(BOOT_PARAMS);
	uint32_t address = BX_MEM(0)->get_memory_len() / 2;

	memset(info, 0, sizeof(*info));
	info->flags = has_memory_cmdline_modules;
	info->low_kilobytes = LOW_MEMORY_END >> 10;
	info->high_kilobytes = (BX_MEM(0)->get_memory_len() - ACPI_BYTES - HIGH_MEMORY) >> 10;
	info->cmdline = load_cmdline("PMUSIM_HYPERVISOR_CMDLINE", CMDLINE + CMDLINE_MAX + 1);
	info->modules_address = BOOT_PARAMS + offsetof(multiboot_info, modules);
	for (const char *path : { "vmlinux", "initramfs" }) {
		const uint32_t end = address + load_file(path, address);

		info->modules[info->module_count++] = { address, end, 0, 0 };
		address = (end + PAGE_BYTES) & -PAGE_BYTES;
	}
	info->modules[0].cmdline = load_cmdline("PMUSIM_CMDLINE", CMDLINE);
	enter_protected_mode(cpu, magic, BOOT_PARAMS);
	return load_elf<Elf32_Ehdr, Elf32_Phdr>("hypervisor", EM_386, "the hypervisor");
}

void boot_directly()
{
	BX_CPU_C *cpu = BX_CPU(0);

	BX_SET_ENABLE_A20(true);
	cpu->prev_rip = cpu->gen_reg[BX_64BIT_REG_RIP].rrx = role == role::sim ? prepare_guest(cpu)
							     : access("hypervisor", F_OK)
								     ? prepare_linux(cpu)
								     : prepare_hypervisor(cpu);
	cpu->clear_IF();
	cpu->handleCpuContextChange();
	flushICaches();
}
