// SPDX-License-Identifier: GPL-2.0-only
#include "runner/backends/builtin/settings.h"

#include "runner/backends/builtin/cpuid.h"
#include "runner/backends/memory.h"

#define DEFAULT_MEMORY (128 * MIB)
#define LEAST_MEMORY (2 * MIB)
/* RAM is one range, and ends below the APICs. */
#define MOST_MEMORY (3072 * MIB)

static bool parse_memory(const char *text, uint64_t *size)
{
	char *unit;
	const uint64_t number =
		g_ascii_strtoull(text + (g_str_has_prefix(text, "size=") ? 5 : 0), &unit, 10);

	if (!*unit || !g_ascii_strcasecmp(unit, "M"))
		*size = number * MIB;
	else if (!g_ascii_strcasecmp(unit, "G"))
		*size = number * MIB << 10;
	else
		return false;
	return number <= MOST_MEMORY && *size >= LEAST_MEMORY && *size <= MOST_MEMORY;
}

static bool parse_machine(const char *text, bool *split_irqchip)
{
	*split_irqchip = g_str_has_suffix(text, "=split");
	return g_regex_match_simple("^kernel[-_]irqchip=(split|on)$", text, G_REGEX_RAW, 0);
}

static bool parse_option(struct vmm_settings *settings, const char *name, const char *value)
{
	guint64 number;

	if (g_str_equal(name, "-m"))
		return parse_memory(value, &settings->memory_size);
	if (g_str_equal(name, "-machine") || g_str_equal(name, "-M"))
		return parse_machine(value, &settings->split_irqchip);
	if (g_str_equal(name, "-kernel"))
		settings->image = value;
	else if (g_str_equal(name, "-append"))
		settings->cmdline = value;
	else if (g_str_equal(name, "-smp") &&
		 g_ascii_string_to_unsigned(value, 10, 1, VMM_MAX_CPUS, &number, NULL))
		settings->vcpu_count = number;
	else if (g_str_equal(name, "-control") &&
		 g_ascii_string_to_unsigned(value, 10, 0, INT_MAX, &number, NULL))
		settings->control_fd = (int)number;
	else
		return false;
	return true;
}

bool settings_parse(struct vmm_settings *settings, const char *const *words, GError **error)
{
	*settings = (struct vmm_settings){
		.cmdline = "", .vcpu_count = 1, .memory_size = DEFAULT_MEMORY, .control_fd = -1
	};
	for (; words && *words; words += 2) {
		const char *name = *words + g_str_has_prefix(*words, "--"), *value = words[1];

		if (value && g_str_equal(name, "-cpu")) {
			if (!cpu_option_parse(value, &settings->features_off, error))
				return false;
		} else if (!value || !parse_option(settings, name, value)) {
			const bool has_value = value && *value != '-';

			return fail(error, "only QEMU knows '%s%s%s'", *words, has_value ? " " : "",
				    has_value ? value : "");
		}
	}
	return true;
}
