// SPDX-License-Identifier: GPL-2.0-only
#include "runner/backends/loader.h"

#include <elf.h>
#include <inttypes.h>

/* What the loader leaves for the guest lies below the image, clear of the SMP trampoline. */
#define INFO_ADDRESS 0x9000
#define CMDLINE_ADDRESS 0x10000
#define CMDLINE_LIMIT 0x10000
/* A BIOS keeps its own data above this. */
#define LOW_MEMORY_END 0x9f000

#define MULTIBOOT_SEARCH_LIMIT 8192
#define MULTIBOOT_HEADER_MAGIC 0x1badb002
#define MULTIBOOT_LOADER_MAGIC 0x2badb002
#define MULTIBOOT_HAS_MEMORY 0x1
#define MULTIBOOT_HAS_CMDLINE 0x4
#define MULTIBOOT_HAS_MAP 0x40
#define MULTIBOOT_GIVES_ADDRESSES 0x10000
#define MULTIBOOT_USABLE 1
/* By custom a Multiboot command line starts with the image's name. */
#define MULTIBOOT_FIRST_WORD "image "

#define PVH_MAGIC 0x336ec578
#define XEN_NOTE_PHYS32_ENTRY 18

struct multiboot_header {
	uint32_t magic, flags, checksum;
};

/* These follow the header in an image that need not be ELF. */
struct multiboot_addresses {
	uint32_t header, start, data_end, bss_end, entry;
};

struct multiboot_range {
	uint32_t rest_size;
	uint64_t start, size;
	uint32_t type;
} __attribute__((packed));

struct multiboot_info {
	uint32_t flags, memory_lower, memory_upper, boot_device, cmdline, modules_and_symbols[6];
	uint32_t map_size, map_address, unused[16];
	struct multiboot_range map[2];
};

struct pvh_start_info {
	uint32_t magic, version, flags, module_count;
	uint64_t modules, cmdline, rsdp;
};

struct pvh_note {
	Elf32_Nhdr header;
	char name[4];
	uint32_t entry;
};

struct layout {
	uint64_t entry, pvh_entry, end;
};

/* A file is as little to be trusted as a guest. */
static bool copy_from(GBytes *image, uint64_t offset, void *to, uint64_t length)
{
	size_t size;
	const uint8_t *bytes = g_bytes_get_data(image, &size);

	if (offset > size || length > size - offset)
		return false;
	if (length)
		memcpy(to, bytes + offset, length);
	return true;
}

/* Gives either class in the wider form. */
static bool read_header(GBytes *image, Elf64_Ehdr *header)
{
	Elf32_Ehdr narrow;

	if (!copy_from(image, 0, &narrow, sizeof(narrow)) ||
	    memcmp(narrow.e_ident, ELFMAG, SELFMAG) != 0 || narrow.e_type != ET_EXEC ||
	    (narrow.e_machine != EM_386 && narrow.e_machine != EM_X86_64))
		return false;
	if (narrow.e_ident[EI_CLASS] == ELFCLASS64)
		return copy_from(image, 0, header, sizeof(*header));
	*header = (Elf64_Ehdr){ .e_entry = narrow.e_entry,
				.e_phoff = narrow.e_phoff,
				.e_phentsize = narrow.e_phentsize,
				.e_phnum = narrow.e_phnum };
	return narrow.e_ident[EI_CLASS] == ELFCLASS32;
}

static bool read_segment(GBytes *image, const Elf64_Ehdr *header, uint32_t index,
			 Elf64_Phdr *segment)
{
	const uint64_t offset = header->e_phoff + (uint64_t)index * header->e_phentsize;
	Elf32_Phdr narrow;

	if (header->e_ident[EI_CLASS] == ELFCLASS64)
		return copy_from(image, offset, segment, sizeof(*segment));
	if (!copy_from(image, offset, &narrow, sizeof(narrow)))
		return false;
	*segment = (Elf64_Phdr){ .p_type = narrow.p_type,
				 .p_offset = narrow.p_offset,
				 .p_paddr = narrow.p_paddr,
				 .p_filesz = narrow.p_filesz,
				 .p_memsz = narrow.p_memsz };
	return true;
}

static bool load_segment(const struct guest_memory *memory, GBytes *image,
			 const Elf64_Phdr *segment, struct layout *layout, GError **error)
{
	uint8_t *place = memory_at(memory, segment->p_paddr, segment->p_memsz);

	if (!place || segment->p_paddr < MIB)
		return fail(error,
			    "it wants %" PRIu64 " bytes at %#" PRIx64
			    ", and there is room from 1 MiB to %" PRIu64 " MiB",
			    segment->p_memsz, segment->p_paddr, memory->size / MIB);
	if (segment->p_filesz > segment->p_memsz ||
	    !copy_from(image, segment->p_offset, place, segment->p_filesz))
		return fail(error, "its segment at %#" PRIx64 " is cut short or damaged",
			    segment->p_paddr);
	memset(place + segment->p_filesz, 0, segment->p_memsz - segment->p_filesz);
	layout->end = MAX(layout->end, segment->p_paddr + segment->p_memsz);
	return true;
}

/* 0 if these notes name none. */
static uint32_t pvh_entry_in(GBytes *image, const Elf64_Phdr *notes)
{
	struct pvh_note note;

	for (uint64_t at = 0;
	     at < notes->p_filesz && copy_from(image, notes->p_offset + at, &note, sizeof(note));
	     at += sizeof(note.header) + ((note.header.n_namesz + UINT64_C(3)) & -4) +
		   ((note.header.n_descsz + UINT64_C(3)) & -4))
		if (note.header.n_type == XEN_NOTE_PHYS32_ENTRY &&
		    note.header.n_namesz == sizeof(note.name) &&
		    !memcmp(note.name, "Xen", sizeof(note.name)))
			return note.entry;
	return 0;
}

static bool load_elf(const struct guest_memory *memory, GBytes *image, struct layout *layout,
		     GError **error)
{
	Elf64_Ehdr header;

	if (!read_header(image, &header))
		return fail(error, "it is not an ELF executable for x86");
	layout->entry = header.e_entry;
	for (uint32_t i = 0; i < header.e_phnum; i++) {
		Elf64_Phdr segment;

		if (!read_segment(image, &header, i, &segment))
			return fail(error, "its program headers are cut short");
		if (segment.p_type == PT_NOTE && !layout->pvh_entry)
			layout->pvh_entry = pvh_entry_in(image, &segment);
		if (segment.p_type == PT_LOAD && segment.p_memsz &&
		    !load_segment(memory, image, &segment, layout, error))
			return false;
	}
	return true;
}

static bool load_by_addresses(const struct guest_memory *memory, GBytes *image,
			      size_t header_offset, struct layout *layout, GError **error)
{
	struct multiboot_addresses given;
	Elf64_Phdr segment;

	if (!copy_from(image, header_offset + sizeof(struct multiboot_header), &given,
		       sizeof(given)))
		return fail(error, "its Multiboot header is cut short");
	segment.p_paddr = given.start;
	segment.p_offset = header_offset - (given.header - given.start);
	segment.p_filesz = given.data_end ? given.data_end - given.start
					  : g_bytes_get_size(image) - segment.p_offset;
	segment.p_memsz = given.bss_end ? given.bss_end - given.start : segment.p_filesz;
	layout->entry = given.entry;
	return load_segment(memory, image, &segment, layout, error);
}

static bool find_multiboot_header(GBytes *image, struct multiboot_header *header, size_t *at)
{
	for (*at = 0;
	     *at < MULTIBOOT_SEARCH_LIMIT && copy_from(image, *at, header, sizeof(*header));
	     *at += 4)
		if (header->magic == MULTIBOOT_HEADER_MAGIC &&
		    !(header->magic + header->flags + header->checksum))
			return true;
	return false;
}

static bool describe_machine(const struct guest_memory *memory, bool is_multiboot,
			     const char *cmdline, GError **error)
{
	const uint32_t rest = sizeof(struct multiboot_range) - sizeof(uint32_t);
	const struct multiboot_info multiboot = {
		.flags = MULTIBOOT_HAS_MEMORY | MULTIBOOT_HAS_CMDLINE | MULTIBOOT_HAS_MAP,
		.memory_lower = LOW_MEMORY_END >> 10,
		.memory_upper = (memory->size - MIB) >> 10,
		.cmdline = CMDLINE_ADDRESS,
		.map_size = sizeof(multiboot.map),
		.map_address = INFO_ADDRESS + offsetof(struct multiboot_info, map),
		.map = { { rest, 0, LOW_MEMORY_END, MULTIBOOT_USABLE },
			 { rest, MIB, memory->size - MIB, MULTIBOOT_USABLE } },
	};
	const struct pvh_start_info pvh = { .magic = PVH_MAGIC, .cmdline = CMDLINE_ADDRESS };

	if (is_multiboot)
		memcpy(memory->bytes + INFO_ADDRESS, &multiboot, sizeof(multiboot));
	else
		memcpy(memory->bytes + INFO_ADDRESS, &pvh, sizeof(pvh));
	return g_snprintf((char *)memory->bytes + CMDLINE_ADDRESS, CMDLINE_LIMIT, "%s%s",
			  is_multiboot ? MULTIBOOT_FIRST_WORD : "", cmdline) < CMDLINE_LIMIT ||
	       fail(error, "its command line is longer than %d bytes", CMDLINE_LIMIT);
}

bool load_image(const struct guest_memory *memory, GBytes *image, const char *cmdline,
		struct entry_point *entry, GError **error)
{
	struct multiboot_header header;
	struct layout layout = { 0 };
	size_t offset;
	const bool is_multiboot = find_multiboot_header(image, &header, &offset);

	if (is_multiboot && (header.flags & MULTIBOOT_GIVES_ADDRESSES)
		    ? !load_by_addresses(memory, image, offset, &layout, error)
		    : !load_elf(memory, image, &layout, error))
		return false;
	if (!is_multiboot && !layout.pvh_entry)
		return fail(error, "it has neither a Multiboot header nor a PVH entry point");

	const uint64_t start = is_multiboot ? layout.entry : layout.pvh_entry;

	if (start < MIB || !memory_at(memory, start, 1))
		return fail(error, "its entry point %#" PRIx64 " is outside the memory", start);
	*entry = (struct entry_point){ start, is_multiboot ? MULTIBOOT_LOADER_MAGIC : 0,
				       INFO_ADDRESS, MAX(layout.end, MIB) };
	return describe_machine(memory, is_multiboot, cmdline, error);
}
