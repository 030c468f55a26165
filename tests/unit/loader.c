// SPDX-License-Identifier: GPL-2.0-only
/* The loader of the sim and the built-in VMM. The memory is on the heap, so that ASan sees any step
 * outside it. */
#include <elf.h>

#include "lib/random.h"
#include "runner/backends/loader.h"

#define MEMORY_SIZE (MIB + 0x4000)
#define STALE 0xaa
#define MULTIBOOT_MAGIC 0x1badb002
#define ENTRY (MIB + 4)
#define PVH_ENTRY (MIB + 8)

struct image {
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} header;
	union {
		Elf32_Phdr narrow[2];
		Elf64_Phdr wide[2];
	} segments;
	uint32_t multiboot[3];
	uint32_t notes[9];
	uint8_t code[36];
};

#define DESCRIBE(image, class, address, size)                                         \
	do {                                                                          \
		(image).header.class.e_type = ET_EXEC;                                \
		(image).header.class.e_machine = EM_386;                              \
		(image).header.class.e_entry = ENTRY;                                 \
		(image).header.class.e_phoff = offsetof(struct image, segments);      \
		(image).header.class.e_phentsize = sizeof((image).segments.class[0]); \
		(image).header.class.e_phnum = 2;                                     \
		(image).segments.class[0].p_type = PT_LOAD;                           \
		(image).segments.class[0].p_offset = offsetof(struct image, code);    \
		(image).segments.class[0].p_filesz = sizeof((image).code);            \
		(image).segments.class[0].p_paddr = address;                          \
		(image).segments.class[0].p_memsz = size;                             \
		(image).segments.class[1].p_type = PT_NOTE;                           \
		(image).segments.class[1].p_offset = offsetof(struct image, notes);   \
		(image).segments.class[1].p_filesz = sizeof((image).notes);           \
	} while (0)

static struct guest_memory memory;

static struct image image_of(bool is_wide, bool is_multiboot, uint64_t address, uint64_t size)
{
	/* Another note comes before Xen's. */
	struct image image = { .notes = { 3, 0, 18, 0x6261, 4, 4, 18, 0x6e6558, PVH_ENTRY } };

	memcpy(&image.header, is_wide ? ELFMAG "\2" : ELFMAG "\1", SELFMAG + 1);
	if (is_wide)
		DESCRIBE(image, wide, address, size);
	else
		DESCRIBE(image, narrow, address, size);
	if (is_multiboot)
		memcpy(image.multiboot, (uint32_t[]){ MULTIBOOT_MAGIC, 0, -MULTIBOOT_MAGIC },
		       sizeof(image.multiboot));
	for (size_t i = 0; i < sizeof(image.code); i++)
		image.code[i] = i + 1;
	return image;
}

static bool load(const struct image *image, size_t size, const char *cmdline,
		 struct entry_point *entry)
{
	g_autoptr(GBytes) bytes = g_bytes_new(image, size);
	g_autoptr(GError) error = NULL;
	const bool is_loaded = load_image(&memory, bytes, cmdline, entry, &error);

	g_assert_true(is_loaded == !error);
	return is_loaded;
}

static void test_a_segment_loads_exactly_if_it_fits(void)
{
	uint64_t seed = 1;

	for (uint32_t round = 0; round < 2000; round++) {
		const bool is_wide = round & 1, is_multiboot = round & 2;
		const uint64_t address = MIB - 0x100 + random_below(&seed, 0x4000);
		const uint64_t size = 1 + random_below(&seed, round & 4 ? 0x4000 : 0x40);
		const struct image image = image_of(is_wide, is_multiboot, address, size);
		const bool fits = address >= MIB && address + size <= MEMORY_SIZE &&
				  size >= sizeof(image.code);
		struct entry_point entry;
		uint32_t cmdline;

		memset(memory.bytes + MIB, STALE, MEMORY_SIZE - MIB);
		g_assert_true(load(&image, sizeof(image), "a=b", &entry) == fits);
		if (!fits)
			continue;
		for (uint64_t at = MIB; at < MEMORY_SIZE; at++)
			g_assert_true(memory.bytes[at] == (at - address < sizeof(image.code)
								   ? image.code[at - address]
							   : at - address < size ? 0
										 : STALE));
		g_assert_cmpuint(entry.eip, ==, is_multiboot ? ENTRY : PVH_ENTRY);
		memcpy(&cmdline, memory.bytes + entry.ebx + (is_multiboot ? 16 : 24), 4);
		g_assert_cmpstr((char *)memory.bytes + cmdline, ==,
				is_multiboot ? "image a=b" : "a=b");
	}
}

static void test_a_file_that_is_cut_short_is_refused(void)
{
	struct entry_point entry;

	for (uint32_t kind = 0; kind < 4; kind++) {
		const struct image image = image_of(kind & 1, kind & 2, MIB, 0x100);

		for (size_t size = 0; size < offsetof(struct image, code) + sizeof(image.code);
		     size++)
			g_assert_false(load(&image, size, "", &entry));
	}
}

static void test_a_damaged_file_stays_inside_the_memory(void)
{
	static const uint64_t edges[] = { 0,	       1,	   MIB,
					  MEMORY_SIZE, INT32_MAX,  UINT32_MAX,
					  INT64_MAX,   UINT64_MAX, -(uint64_t)MIB };
	uint32_t loaded = 0, rounds = 100000;
	uint64_t seed = 2;

	for (uint32_t round = 0; round < rounds; round++) {
		struct image image = image_of(round & 1, round & 2, MIB, 0x100);
		struct entry_point entry;

		for (uint32_t blows = 1 + random_below(&seed, 3); blows; blows--) {
			const uint64_t value = edges[random_below(&seed, G_N_ELEMENTS(edges))] +
					       random_below(&seed, 9) - 4;

			memcpy((uint32_t *)&image + random_below(&seed, sizeof(image) / 4 - 1),
			       &value, random_below(&seed, 2) ? 4 : 8);
		}
		if (!load(&image, sizeof(image), "", &entry))
			continue;
		g_assert_cmpuint(entry.eip, <, MEMORY_SIZE);
		loaded++;
	}
	g_assert_true(loaded > rounds / 10 && loaded < rounds - rounds / 10);
}

/* Some text, then a header that names addresses, then the code. There is nothing of ELF. */
static void test_a_multiboot_header_may_give_the_addresses(void)
{
	const uint32_t flags = 0x10000, start = MIB + 0x100, skipped = 8, loaded = 40;
	struct entry_point entry;

	for (uint32_t gives_ends = 0; gives_ends < 2; gives_ends++) {
		const uint32_t words[] = { 1,
					   2,
					   3,
					   MULTIBOOT_MAGIC,
					   flags,
					   -MULTIBOOT_MAGIC - flags,
					   start + 4,
					   start,
					   gives_ends ? start + loaded : 0,
					   gives_ends ? start + 0x80 : 0,
					   start + 36,
					   4,
					   5 };
		const uint32_t data = gives_ends ? loaded : sizeof(words) - skipped;
		const uint32_t end = start + (gives_ends ? 0x80 : data);
		struct image image = { 0 };

		memcpy(&image, words, sizeof(words));
		memset(memory.bytes + MIB, STALE, MEMORY_SIZE - MIB);
		g_assert_true(load(&image, sizeof(words), "", &entry));
		g_assert_cmpmem(memory.bytes + start, data, (const char *)words + skipped, data);
		g_assert_cmpuint(memory.bytes[end - 1], ==, 0);
		g_assert_cmpuint(memory.bytes[end], ==, STALE);
		g_assert_cmpuint(entry.image_end, ==, end);
		g_assert_cmpuint(entry.eip, ==, start + 36);
		g_assert_false(load(&image, 28, "", &entry));
	}
}

static void test_an_endless_command_line_is_refused(void)
{
	const struct image image = image_of(false, true, MIB, 0x100);
	g_autofree char *cmdline = g_strnfill(2 * MIB, 'x');
	struct entry_point entry;

	g_assert_false(load(&image, sizeof(image), cmdline, &entry));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	memory = (struct guest_memory){ g_malloc0(MEMORY_SIZE), MEMORY_SIZE };
	g_test_add_func("/loader/fits", test_a_segment_loads_exactly_if_it_fits);
	g_test_add_func("/loader/cut-short", test_a_file_that_is_cut_short_is_refused);
	g_test_add_func("/loader/damaged", test_a_damaged_file_stays_inside_the_memory);
	g_test_add_func("/loader/addresses", test_a_multiboot_header_may_give_the_addresses);
	g_test_add_func("/loader/command-line", test_an_endless_command_line_is_refused);
	return g_test_run();
}
