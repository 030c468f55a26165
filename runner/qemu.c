#include <unistd.h>

#include "runner/lab/lab.h"
#include "runner/machine.h"

static char *find_program(const char *name)
{
	g_autofree char *path = g_find_program_in_path(name);

	return path ? g_canonicalize_filename(path, NULL) : NULL;
}

char *qemu_find(const struct machine_options *options, GError **error)
{
	static const char *const usual[] = { "qemu-system-x86_64", "qemu-kvm",
					     "/usr/libexec/qemu-system-x86_64",
					     "/usr/libexec/qemu-kvm", NULL };
	const char *wanted = options->qemu;
	char *path = NULL;

	if (wanted && *wanted && !wanted[strspn(wanted, G_CSET_DIGITS)])
		return debian_qemu(wanted, error);
	if (wanted) {
		path = find_program(wanted);
		if (!path)
			fail(error, "cannot run QEMU '%s': %s", wanted,
			     access(wanted, F_OK) ? "no such file" : "not an executable file");
		return path;
	}
	for_each_string(name, usual)
		path = path ?: find_program(name);
	if (!path)
		fail(error, "QEMU was not found: install qemu-system-x86, or name one with --qemu");
	return path;
}
