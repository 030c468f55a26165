// SPDX-License-Identifier: GPL-2.0-only
#include "runner/guest/transcript.h"
#include "runner/results/planned.h"
#include "tests/fuzz/fuzz.h"

static void try_ending(const uint8_t *data, size_t size, enum ending_kind kind)
{
	g_autoptr(OwnedResult) result = result_new();
	struct entry_result *entry = entry_result_new("fuzz");
	struct transcript *transcript = transcript_new(entry);
	struct ending ending = { .kind = kind, .status = 1 << 8 };

	transcript_feed(transcript, (const char *)data, size / 2);
	transcript_feed(transcript, (const char *)data + size / 2, size - size / 2);
	g_free(transcript_end_boot(transcript, &ending));
	transcript_finish(transcript);
	result_add_entry(result, entry);
	/*
	 * The failure that cuts an entry short may be in another, so that is judged with the run.
	 */
	if (entry->cut_short)
		hold_run_to_plan(result);
	/* Nothing passes without a SUMMARY, whose letters an escape sequence may separate. */
	g_assert_true((entry->cut_short ? result_status(result) : entry_status(entry)) !=
			      STATUS_PASS ||
		      memchr(data, 'Y', size));
	check_reports(result);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	for (enum ending_kind kind = 0; kind <= ENDED_INTERRUPTED; kind++)
		try_ending(data, size, kind);
	return 0;
}
