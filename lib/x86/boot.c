/* Boot protocols. */
#include "lib/x86/boot.h"

#define MULTIBOOT_LOADER_MAGIC 0x2badb002
#define MULTIBOOT_HAS_CMDLINE 0x4

struct multiboot_info {
	uint32_t flags, memory_lower, memory_upper, boot_device, cmdline;
};

static void read_multiboot(const struct multiboot_info *info, struct boot_info *boot)
{
	if (info->flags & MULTIBOOT_HAS_CMDLINE)
		boot->cmdline = (const char *)(uintptr_t)info->cmdline;
}

void boot_main(uint32_t magic, const void *loader_data)
{
	struct boot_info boot = { .cmdline = "" };

	if (magic == MULTIBOOT_LOADER_MAGIC)
		read_multiboot(loader_data, &boot);
	kernel_main(&boot);
}
