# SPDX-License-Identifier: GPL-2.0-only
HOST_LOADS := build/tests/pin_counters build/tests/preempt

test-programs: $(HOST_LOADS)

$(HOST_LOADS): build/tests/%: tests/lab/%.c
	@mkdir -p $(@D)
	$(HOST_CC) $(HOST_CFLAGS) -o $@ $<

.PHONY: preempted
preempted: all build/tests/preempt
	PMUCHECK=$(CURDIR)/build/pmucheck bash tests/lab/preempted
