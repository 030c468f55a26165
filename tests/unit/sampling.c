/*
 * The model's LBR and PEBS, without an emulator. Addresses and offsets are written out from the
 * manuals, because the model and the guest share their names and layouts.
 */
#include <glib.h>
#include <string.h>

#include "sim/sim.h"

#define BUFFER 0x400

static const struct sim_model *model;
static uint64_t memory[512];
static uint32_t interrupts;

static void ignore(G_GNUC_UNUSED uint32_t cpu, G_GNUC_UNUSED uint32_t value)
{
}

static uint32_t unmasked(G_GNUC_UNUSED uint32_t cpu)
{
	return 0;
}

static void count_interrupt(G_GNUC_UNUSED uint32_t cpu, G_GNUC_UNUSED uint32_t lvtpc)
{
	interrupts++;
}

static void numbered_registers(G_GNUC_UNUSED uint32_t cpu, struct sim_registers *registers)
{
	*registers = (struct sim_registers){ .flags = 0x202, .ip = 0x2000, .tsc = 77 };
	for (uint32_t i = 0; i < 16; i++)
		registers->general[i] = 0x100 + i;
}

static bool load(G_GNUC_UNUSED uint32_t cpu, uint64_t address, void *data, size_t size)
{
	return address + size <= sizeof(memory) && memcpy(data, (char *)memory + address, size);
}

static bool store(G_GNUC_UNUSED uint32_t cpu, uint64_t address, const void *data, size_t size)
{
	return address + size <= sizeof(memory) && memcpy((char *)memory + address, data, size);
}

static void power_on(const char *profile)
{
	static const struct sim_host host = {
		ignore, unmasked, ignore, count_interrupt, numbered_registers, load, store
	};

	memset(memory, 0, sizeof(memory));
	interrupts = 0;
	model = sim_attach(&host, &(struct sim_options){ .profile = profile });
	model->reset(0, false);
}

static uint64_t get(uint32_t msr)
{
	uint64_t value;

	g_assert_cmpint(model->rdmsr(0, msr, &value), ==, SIM_DONE);
	return value;
}

static void put(uint32_t msr, uint64_t value)
{
	g_assert_cmpint(model->wrmsr(0, msr, value), ==, SIM_DONE);
}

static void branch(enum sim_branch kind, uint64_t from)
{
	model->retire(0,
		      &(struct sim_insn){ .ip = from, .next_ip = from + 0x1000, .branch = kind });
}

static uint64_t at(uint64_t address)
{
	return memory[address / 8];
}

static void legacy_lbr_is_a_ring_under_its_top(void)
{
	power_on("intel-v4");
	put(0x1c8, 0x8);
	put(0x1d9, 0x1);
	for (uint32_t i = 1; i <= 34; i++)
		branch(SIM_BRANCH_JUMP, i);
	branch(SIM_BRANCH_CALL, 99);
	g_assert_cmphex(get(0x1c9), ==, 2);
	g_assert_cmphex(get(0x682), ==, 34);
	g_assert_cmphex(get(0x6c3), ==, 0x1003);
}

static void architectural_lbr_has_its_newest_first(void)
{
	power_on("intel-v6");
	put(0x14ce, 0x280003);
	branch(SIM_BRANCH_CALL, 1);
	branch(SIM_BRANCH_JUMP, 2);
	branch(SIM_BRANCH_RETURN, 3);
	g_assert_cmphex(get(0x1500), ==, 3);
	g_assert_cmphex(get(0x1200) >> 56, ==, 5);
	g_assert_cmphex(get(0x1601), ==, 0x1001);
	g_assert_cmpint(model->wrmsr(0, 0x14cf, 12), ==, SIM_FAULT);
}

static void amd_lbr_alternates_sources_and_targets(void)
{
	power_on("amd-v2");
	put(0xc000010f, 0x40);
	branch(SIM_BRANCH_JUMP, 1);
	branch(SIM_BRANCH_JUMP, 2);
	g_assert_cmphex(get(0xc0010300), ==, 2);
	g_assert_cmphex(get(0xc0010303), ==, 0xc000000000001001);
}

/* The store is at address 0. The first branch overflows the counter, and the second is sampled. */
static void sample_second_branch(uint64_t enable, uint64_t reload_offset)
{
	memory[0x20 / 8] = memory[0x28 / 8] = BUFFER;
	memory[0x30 / 8] = sizeof(memory);
	memory[0x38 / 8] = BUFFER + 1;
	memory[reload_offset / 8] = 1234;
	put(0x38f, enable);
	put(0x3f1, enable);
	branch(SIM_BRANCH_JUMP, 0x500);
	g_assert_cmphex(at(0x28), ==, BUFFER);
	branch(SIM_BRANCH_JUMP, 0x1000);
	g_assert_cmphex(get(0x38e), ==, UINT64_C(1) << 62);
	g_assert_cmpuint(interrupts, ==, 1);
}

static void format_3_record_has_the_manuals_offsets(void)
{
	power_on("intel-v4");
	put(0xc2, 0xffffffff);
	put(0x187, 0x4304c4);
	sample_second_branch(0x2, 0x48);
	g_assert_cmpuint(get(0xc2), ==, 1234);
	g_assert_cmphex(at(0x28), ==, BUFFER + 0xc8);
	g_assert_cmphex(at(BUFFER + 0x08), ==, 0x2000);
	g_assert_cmphex(at(BUFFER + 0x18), ==, 0x103); /* RBX */
	g_assert_cmphex(at(BUFFER + 0x48), ==, 0x104); /* RSP */
	g_assert_cmphex(at(BUFFER + 0x90), ==, 0x2);
	g_assert_cmphex(at(BUFFER + 0xb0), ==, 0x1000);
	g_assert_cmpuint(at(BUFFER + 0xc0), ==, 77);
}

static void sample_fixed_counter(const char *profile, uint64_t reload_offset)
{
	power_on(profile);
	put(0x309, 0xffffffffffff);
	put(0x38d, 0x100000003);
	put(0x3f2, 0x3);
	sample_second_branch(UINT64_C(1) << 32, reload_offset);
	g_assert_cmpuint(get(0x309), ==, 1234);
}

static void adaptive_record_has_the_manuals_offsets(void)
{
	sample_fixed_counter("intel-v6", 0x140);
	sample_fixed_counter("intel-v5", 0x80);
	g_assert_cmphex(at(BUFFER), ==, UINT64_C(208) << 48 | 0x3);
	g_assert_cmphex(at(BUFFER + 0x08), ==, 0x1000);
	g_assert_cmphex(at(BUFFER + 0x10), ==, UINT64_C(1) << 32);
	g_assert_cmphex(at(BUFFER + 0x40), ==, 0x202);
	g_assert_cmphex(at(BUFFER + 0x58), ==, 0x101); /* RCX */
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/lbr/legacy", legacy_lbr_is_a_ring_under_its_top);
	g_test_add_func("/lbr/architectural", architectural_lbr_has_its_newest_first);
	g_test_add_func("/lbr/amd", amd_lbr_alternates_sources_and_targets);
	g_test_add_func("/pebs/format-3", format_3_record_has_the_manuals_offsets);
	g_test_add_func("/pebs/adaptive", adaptive_record_has_the_manuals_offsets);
	return g_test_run();
}
