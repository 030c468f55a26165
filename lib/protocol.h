/* All that the guest and the runner share. docs/formats.md describes it for users. */
#ifndef LIB_PROTOCOL_H
#define LIB_PROTOCOL_H

/* The guest writes one of these to the debug-exit port, and QEMU exits with 2 * code + 1. */
#define DEBUG_EXIT_PORT 0xf4

enum guest_exit {
	GUEST_EXIT_PASS = 0,
	GUEST_EXIT_FAIL = 1,
	GUEST_EXIT_ALL_SKIPPED = 38,
	GUEST_EXIT_ABORT = 63,
};

/*
 * The image holds one NUL-terminated record for each check, so that listing them needs no boot:
 * the mark, then id, basis, needs and rule, separated by tabs. Basis and needs are spelt as in
 * the source, such as "SPEC" and "NEEDS_INTEL | NEEDS_GLOBAL_STATUS".
 */
#define CATALOG_MARK "\177check\t"

/* The guest aborts on a longer command line. */
#define GUEST_CMDLINE_MAX 8192

#endif
