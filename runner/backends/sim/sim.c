// SPDX-License-Identifier: GPL-2.0-only
/* The sim: the guest goes straight into the memory of the simulated machine. */
#include "runner/backends/sim/sim.h"

#include <errno.h>

#include "lib/requests.h"
#include "runner/backends/loader.h"
#include "runner/emulator.h"
#include "sim/actions.h"
#include "sim/sim.h"

#define MEMORY_MEGABYTES 128
/* The BIOS keeps its ACPI tables at the top. */
#define USABLE_BYTES (MEMORY_MEGABYTES * MIB - 0x10000)

static char *why_not(const struct boot *boot)
{
	if (boot->smp > SIM_MAX_CPUS)
		return g_strdup_printf("the simulator has at most %d CPUs", SIM_MAX_CPUS);
	return unless_plain_params(boot);
}

static bool prepare(const struct machine_options *machine G_GNUC_UNUSED, GError **error)
{
	return emulator_prepare(error);
}

static bool load(const struct boot *boot, const struct guest_memory *memory,
		 struct entry_point *entry, GError **error)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new(boot->image, false, error);
	g_autoptr(GBytes) image = file ? g_mapped_file_get_bytes(file) : NULL;
	/* Without the channel the guest uses the serial port, as on a real machine. */
	g_autofree char *cmdline = g_strconcat(boot->cmdline, boot->is_ours ? " " REQUEST_FLAG : "",
					       boot->exchanges ? " " CHANNEL_FLAG : "", NULL);

	if (image && load_image(memory, image, cmdline, entry, error))
		return true;
	g_prefix_error(error, "cannot boot %s: ", boot->image);
	return false;
}

/* Leaves the start of the machine's memory in a file, for sim/bochs/boot.cc. */
static bool write_memory(struct instance *instance, struct entry_point *entry, GError **error)
{
	g_autofree char *path = g_build_filename(instance_scratch(instance), "memory", NULL);
	const struct guest_memory memory = { g_malloc0(USABLE_BYTES), USABLE_BYTES };
	const bool is_written =
		load(&instance->boot, &memory, entry, error) &&
		g_file_set_contents_full(path, (const char *)memory.bytes, entry->image_end,
					 G_FILE_SET_CONTENTS_NONE, 0600, error);

	g_free(memory.bytes);
	return is_written;
}

/* The stand-in hypervisor denies the events that the guest is told of. */
static void add_filter(GStrvBuilder *variables, const char *cmdline)
{
	g_auto(GStrv) words = g_strsplit(cmdline, " ", -1);
	g_autoptr(GString) events = g_string_new(NULL);

	for_each_string(word, words)
		if (g_str_has_prefix(word, "filtered="))
			g_string_append_printf(events, "%s%s", events->len ? "," : "",
					       word + strlen("filtered="));
	if (events->len)
		add_formatted(variables, "PMUSIM_FILTERED_EVENTS=%s", events->str);
}

static bool start(struct instance *instance, GError **error)
{
	const struct boot *boot = &instance->boot;
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
	struct entry_point entry;

	if (boot->smp > SIM_MAX_CPUS)
		return fail(error, "the sim has at most %d CPUs, not %u", SIM_MAX_CPUS, boot->smp);
	if (!write_memory(instance, &entry, error))
		return false;
	emulator_arguments(words, boot->machine, MAX(boot->smp, 1));
	/* The firmware's delays pass quickly on a slow clock. */
	add_words(words, "cpu: ips=4000000, ignore_bad_msrs=0",
		  "megs: " G_STRINGIFY(MEMORY_MEGABYTES), "ata0: enabled=0");
	add_formatted(variables, "PMUSIM_ENTRY=%u %u %u", entry.eip, entry.eax, entry.ebx);
	/* Otherwise page faults are half of a boot. */
	add_words(variables, "GLIBC_TUNABLES=glibc.malloc.hugetlb=1");
	emulator_model(variables, boot->machine);
	emulator_imperfections(variables, boot->machine);
	add_filter(variables, boot->cmdline);

	g_auto(GStrv) argv = g_strv_builder_end(words);
	g_auto(GStrv) environment = g_strv_builder_end(variables);

	instance->child = child_start(
		(const char *const *)argv,
		&(struct child_setup){ .directory = instance_scratch(instance),
				       .environment = (const char *const *)environment },
		error);
	return instance->child;
}

static uint64_t offers(const struct boot *boot)
{
	return usual_offers(boot, true);
}

static bool act(struct instance *instance, struct wait_request *request, GError **error)
{
	return !kill(instance->child->pid, ACTION_SIGNAL(request->action)) ||
	       fail(error, "%s", g_strerror(errno));
}

const struct backend sim_backend = {
	.name = "sim",
	.hypervisors = (const char *const[]){ "sim", NULL },
	.is_model = true,
	.max_cpus = SIM_MAX_CPUS,
	.why_not = why_not,
	.prepare = prepare,
	.offers = offers,
	.start = start,
	.act = act,
};
