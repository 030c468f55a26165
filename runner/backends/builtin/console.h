/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The guest's two ways to one pair of descriptors: a polled 16550 UART, and the channel of
 * lib/protocol.h. Any thread may call these.
 */
#ifndef RUNNER_BACKENDS_BUILTIN_CONSOLE_H
#define RUNNER_BACKENDS_BUILTIN_CONSOLE_H

#include "runner/backends/memory.h"

#define UART_REGISTERS 8

struct console *console_new(struct guest_memory memory, int in, int out);
void console_free(struct console *console);

uint8_t uart_read(struct console *console, uint32_t index);
void uart_write(struct console *console, uint32_t index, uint8_t value);

/* Passes on what the struct channel_ring at @address holds, and remembers where it is. */
bool console_take_ring(struct console *console, uint32_t address, GError **error);
/* Waits for as much input as the struct channel_buffer at @address asks for. */
bool console_fill_buffer(struct console *console, uint32_t address, GError **error);

/* Passes on all that the guest has written, even while it runs. */
void console_flush(struct console *console);
/* Before the guest's memory is loaded afresh. */
void console_reset(struct console *console);

#endif
