// SPDX-License-Identifier: GPL-2.0-only
#include "lib/x86/pmu/pmu.h"

/* As last written, since the counters share the register. */
static uint64_t fixed_control PER_CPU;

const char *cpu_label(const char *name, const char *what)
{
	return label("cpu%u/%s%s%s", this_cpu()->index, name, what ? "/" : "", what ?: "");
}

uint64_t counter_read(const struct counter *c)
{
	return rdmsr(c->main.count_msr);
}

void counter_write(const struct counter *c, uint64_t value)
{
	wrmsr(c->main.count_msr, value & c->mask);
}

bool counter_is_negative(const struct counter *c)
{
	return (counter_read(c) & c->mask) > c->mask / 2;
}

static uint64_t fixed_control_with(const struct counter *c, uint64_t select)
{
	const uint64_t rings = select & SELECT_ENABLE ? select : 0;
	const uint64_t field = (rings & SELECT_OS ? FIXED_OS : 0) |
			       (rings & SELECT_USR ? FIXED_USR : 0) |
			       (select & SELECT_INT ? FIXED_PMI : 0) |
			       (select & SELECT_ADAPTIVE ? FIXED_ADAPTIVE : 0);
	uint64_t *control = &on_this_cpu(fixed_control);

	*control &= ~FIXED_FIELD(c->index, BITS(3, 0) | FIXED_ADAPTIVE);
	*control |= FIXED_FIELD(c->index, field);
	return *control;
}

struct msr_write counter_selection(const struct counter *c, uint64_t select)
{
	const uint64_t value = c->is_fixed ? fixed_control_with(c, select) : select;

	return (struct msr_write){ c->is_fixed ? pmu()->fixed_control.msr : c->main.select_msr,
				   (uint32_t)value, (uint32_t)(value >> 32) };
}

void counter_select(const struct counter *c, uint64_t select)
{
	const struct msr_write write = counter_selection(c, select);

	wrmsr(write.msr, (uint64_t)write.high << 32 | write.low);
}

void counter_stop(const struct counter *c)
{
	counter_select(c, 0);
}

void counter_reset(const struct counter *c)
{
	counter_stop(c);
	counter_write(c, 0);
	pmu_acknowledge(c->global_bit);
}

uint64_t as_many_as_are_free(uint64_t bits)
{
	uint32_t room = pmu()->free_counters;

	for_each_bit(bit, bits)
		if (!room--)
			return bits & low_bits(bit);
	return bits;
}

const struct counter *another_counter(enum event event, const struct counter *other)
{
	for_each_general_counter_of(c, event)
		if (c != other)
			return c;
	return NULL;
}

uint64_t pmu_enables(void)
{
	return pmu()->global_control.msr ? rdmsr(pmu()->global_control.msr) : pmu()->counter_bits;
}

void pmu_set_enables(uint64_t bits)
{
	if (pmu()->global_control.msr)
		wrmsr(pmu()->global_control.msr, bits);
}

void pmu_reset_enables(void)
{
	pmu_set_enables(pmu()->counter_bits);
}

uint64_t pmu_status(void)
{
	return pmu()->status_msr ? rdmsr(pmu()->status_msr) : 0;
}

/* Bits of counters that do not exist are included: none of them should ever be set. */
uint64_t pmu_overflowed_counters(void)
{
	return pmu_status() & STATUS_OVERFLOWS;
}

void pmu_acknowledge(uint64_t bits)
{
	const uint64_t enables = pmu()->clear_needs_enable ? pmu_enables() : 0;

	if (pmu()->clear_needs_enable)
		pmu_reset_enables();
	if (pmu()->status_clear.msr)
		wrmsr(pmu()->status_clear.msr, bits);
	if (pmu()->clear_needs_enable)
		pmu_set_enables(enables);
}

void pmu_clear_status(void)
{
	const uint64_t status = pmu_status() & pmu()->status_clear.writable;

	if (status)
		pmu_acknowledge(status);
}

/* Faults are ignored here, so that one missing register fails its own checks and not all. */
void pmu_reset(void)
{
	const struct pmu_caps *caps = pmu();
	uint64_t status;

	trace_note("stop and zero every counter, clear the status, and mask LVTPC");
	untraced_scope();

	pmi_disarm();
	on_this_cpu(fixed_control) = 0;
	if (caps->fixed_control.msr)
		wrmsr_safe(caps->fixed_control.msr, 0);
	for_each_counter(c) {
		if (!c->is_fixed)
			wrmsr_safe(c->main.select_msr, 0);
		wrmsr_safe(c->main.count_msr, 0);
	}
	if (caps->tsx_clobbers_counter)
		wrmsr_safe(MSR_TSX_FORCE_ABORT, TSX_FORCE_ABORT);
	if (caps->freeze != FREEZE_NONE)
		wrmsr_safe(MSR_DEBUGCTL, 0);
	if (caps->status_msr) {
		wrmsr_safe(caps->global_control.msr, caps->counter_bits);
		if (rdmsr_safe(caps->status_msr, &status) != NO_FAULT)
			return;
		/* Xen hides an overflow until the next PMI, which may be another check's. */
		wrmsr_safe(caps->status_clear.msr,
			   (status | caps->counter_bits) & caps->status_clear.writable);
		/*
		 * Firmware, or a probe of reserved bits, may have set those of unlisted counters.
		 */
		for_each_bit(bit, status & (STATUS_OVERFLOWS | GLOBAL_METRICS) &
					  ~caps->status_clear.writable)
			wrmsr_safe(caps->status_clear.msr, BIT(bit));
	}
}
