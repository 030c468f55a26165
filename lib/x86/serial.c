#include "lib/x86/serial.h"
#include "lib/x86/cpu.h"

enum serial_register {
	DATA = SERIAL_PORT,
	INTERRUPT_ENABLE,
	FIFO_CONTROL,
	LINE_CONTROL,
	MODEM_CONTROL,
	LINE_STATUS,
};

#define LINE_DIVISOR_LATCH 0x80
#define LINE_8N1 0x03
#define FIFO_ENABLE_AND_CLEAR 0x07
#define FIFO_IS_ENABLED 0xc0
#define MODEM_DTR_RTS 0x03
#define STATUS_FIFO_EMPTY 0x20
#define STATUS_IDLE 0x40
#define POLL_LIMIT 10000000

static uint32_t fifo_size, fifo_room;

void serial_init(void)
{
	outb(LINE_CONTROL, LINE_DIVISOR_LATCH);
	outb(DATA, 1); /* 115200 baud */
	outb(INTERRUPT_ENABLE, 0);
	outb(LINE_CONTROL, LINE_8N1);
	outb(INTERRUPT_ENABLE, 0);
	outb(FIFO_CONTROL, FIFO_ENABLE_AND_CLEAR);
	outb(MODEM_CONTROL, MODEM_DTR_RTS);
	fifo_size = (inb(FIFO_CONTROL) & FIFO_IS_ENABLED) == FIFO_IS_ENABLED ? 16 : 1;
}

static void wait_for_status(uint8_t status)
{
	for (uint32_t polls = 0; polls < POLL_LIMIT && !(inb(LINE_STATUS) & status); polls++)
		continue;
}

void serial_write(const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++, fifo_room--) {
		if (!fifo_room) {
			wait_for_status(STATUS_FIFO_EMPTY);
			fifo_room = fifo_size;
		}
		outb(DATA, text[i]);
	}
}

void serial_drain(void)
{
	wait_for_status(STATUS_IDLE);
}
