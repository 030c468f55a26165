#include "runner/run/supervise.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "runner/guest/line.h"
#include "runner/host/kernel_log.h"
#include "runner/paths.h"

#define MESSAGES_LIMIT (32 << 10)
#define BLOCK_SIZE (64 << 10)
#define POLL_MS 50
/* For the register dump that follows an internal error. */
#define KVM_ERROR_GRACE 0.1
/* QEMU writes a byte at a time, and waking for each would disturb the guest. */
#define TRICKLE_BYTES 256
#define TRICKLE_PAUSE_US 1000
/* Bounds what a process that left the group can still send. */
#define DRAIN_BLOCKS 64

enum channel {
	SERIAL,
	MESSAGES,
	INTERRUPTION,
	STOP,
	CHANNELS,
};

struct supervisor {
	const struct boot *boot;
	const struct watch *watch;
	struct child *child;
	struct pollfd fds[CHANNELS];
	struct line_reader lines;
	GString *messages;
	double kvm_error_at; /* or 0 */
	bool flooded;
};

/* The guest blocks for one byte after WAIT. */
static void on_line(void *context, const struct line *line)
{
	struct supervisor *supervisor = context;

	if (line->keyword == LINE_WAIT)
		write_all(supervisor->child->in, "n", 1);
}

static void take_messages(struct supervisor *supervisor, const char *data, size_t size)
{
	GString *messages = supervisor->messages;

	for (size_t i = 0; i < size; i++)
		g_string_append_c(messages, data[i] ?: ' ');
	if (!supervisor->kvm_error_at && is_kvm_error(messages->str))
		supervisor->kvm_error_at = seconds_now();
	if (messages->len > MESSAGES_LIMIT)
		g_string_erase(messages, 0, (gssize)messages->len - MESSAGES_LIMIT);
}

/* Returns how much there was. */
static size_t take(struct supervisor *supervisor, enum channel channel)
{
	const struct watch *watch = supervisor->watch;
	char block[BLOCK_SIZE];
	ssize_t size = read(supervisor->fds[channel].fd, block, sizeof(block));

	if (!size)
		supervisor->fds[channel].fd = -1;
	if (size <= 0)
		return 0;
	if (channel == MESSAGES) {
		take_messages(supervisor, block, size);
	} else if (!supervisor->flooded) {
		supervisor->flooded = !watch->on_serial(watch->context, block, size);
		line_reader_feed(&supervisor->lines, block, size);
	}
	return size;
}

static enum ending_kind wait_for_end(struct supervisor *supervisor)
{
	struct pollfd *fds = supervisor->fds;
	double timeout = supervisor->watch->timeout, start = seconds_now();

	for (;;) {
		bool is_closing = fds[SERIAL].fd < 0 && fds[MESSAGES].fd < 0;

		if (poll(fds, CHANNELS, is_closing ? 1 : POLL_MS) > 0) {
			if (fds[MESSAGES].revents)
				take(supervisor, MESSAGES);
			if (fds[SERIAL].revents && take(supervisor, SERIAL) < TRICKLE_BYTES)
				g_usleep(TRICKLE_PAUSE_US);
		}
		if (interruption())
			return ENDED_INTERRUPTED;
		if (supervisor->flooded)
			return ENDED_FLOOD;
		if (child_has_ended(supervisor->child))
			return ENDED_EXITED;
		if (supervisor->kvm_error_at &&
		    seconds_now() > supervisor->kvm_error_at + KVM_ERROR_GRACE)
			return ENDED_KVM_ERROR;
		if (fds[STOP].revents || (timeout && seconds_now() > start + timeout))
			return ENDED_TIMEOUT;
	}
}

static void watch_child(struct child *child, const struct boot *boot, const struct watch *watch,
			struct ending *ending)
{
	struct supervisor supervisor = {
		.boot = boot,
		.watch = watch,
		.child = child,
		.fds = { [SERIAL] = { child->out, POLLIN, 0 },
			 [MESSAGES] = { child->err, POLLIN, 0 },
			 [INTERRUPTION] = { interruption_fd(), POLLIN, 0 },
			 [STOP] = { watch->stop_fd, POLLIN, 0 } },
		.lines = { .on_line = on_line, .context = &supervisor },
		.messages = g_string_new(NULL),
	};

	fcntl(child->in, F_SETFL, O_NONBLOCK);
	fcntl(child->out, F_SETFL, O_NONBLOCK);
	fcntl(child->err, F_SETFL, O_NONBLOCK);
	ending->kind = wait_for_end(&supervisor);
	child_stop(child);
	for (size_t i = 0; i < DRAIN_BLOCKS; i++)
		if (!(take(&supervisor, SERIAL) + take(&supervisor, MESSAGES)))
			break;
	if (ending->kind == ENDED_EXITED && supervisor.kvm_error_at)
		ending->kind = ENDED_KVM_ERROR;
	ending->status = child->status;
	ending->messages = g_string_free(supervisor.messages, false);
}

static struct child *start_qemu(const struct boot *boot, struct ending *ending, GError **error)
{
	g_auto(GStrv) argv = qemu_command(boot);

	ending->command = shell_join((const char *const *)argv);
	return child_start((const char *const *)argv, NULL, error);
}

void supervise(const struct boot *boot, const struct watch *watch, struct ending *ending)
{
	enum target target = boot->machine->target;
	g_autofree char *scratch = target == TARGET_SIM ? scratch_new() : NULL;
	int kernel_log = target == TARGET_KVM ? kernel_log_open() : -1;
	g_autoptr(GError) error = NULL;

	*ending = (struct ending){ .kind = ENDED_NO_START, .timeout = watch->timeout };

	struct child *child =
		scratch ? sim_start(boot, scratch, &error) : start_qemu(boot, ending, &error);

	if (child)
		watch_child(child, boot, watch, ending);
	else
		ending->messages = g_strdup(error->message);
	child_free(child);
	ending->kernel_log = kernel_log_close(kernel_log);
	if (scratch)
		remove_tree(scratch);
}
