/* pmucheck lab: runs any command in the lab, on our own standard streams. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "runner/commands.h"
#include "runner/lab/lab.h"
#include "runner/paths.h"

/* As timeout(1) has it. */
#define EXIT_TIMED_OUT 124
#define CONSOLE_TAIL_BYTES 8192

static struct {
	char **copies_out;
	char *console, *timeout;
} asked;

static const GOptionEntry lab_entries[] = {
	{ "copy-out", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &asked.copies_out,
	  "Copy this back when the command has ended; repeatable", "PATH" },
	{ "console", 0, 0, G_OPTION_ARG_FILENAME, &asked.console, "Write the kernel's console here",
	  "FILE" },
	{ "timeout", 0, 0, G_OPTION_ARG_FILENAME, &asked.timeout,
	  "End the command after this much wall-clock time", "DURATION" },
	{ 0 },
};

enum ending {
	LAB_STOPPED,
	TIME_IS_UP,
	INTERRUPTED,
	OUTPUT_CLOSED
};
enum watched {
	OUT,
	ERR,
	CONSOLE,
	OUR_INPUT,
	ROOM_FOR_INPUT,
	INTERRUPTION,
	WATCHED
};

/* A pipe that poll(2) calls writable takes PIPE_BUF bytes without blocking. */
static void pass_input(struct lab *lab)
{
	char block[PIPE_BUF];
	ssize_t size = read(STDIN_FILENO, block, sizeof(block));

	if (size <= 0 || !write_all(lab->in, block, size)) {
		close(lab->in);
		lab->in = -1;
	}
}

static enum ending stream(struct lab *lab, double seconds, int console_file, GString *console_tail)
{
	const int sinks[] = {
		[OUT] = STDOUT_FILENO, [ERR] = STDERR_FILENO, [CONSOLE] = console_file
	};
	struct pollfd fds[WATCHED] = {
		[OUT] = { lab->out, POLLIN, 0 },
		[ERR] = { lab->err, POLLIN, 0 },
		[CONSOLE] = { lab->console, POLLIN, 0 },
		[OUR_INPUT] = { -1, POLLIN, 0 },
		[ROOM_FOR_INPUT] = { lab->in, POLLOUT, 0 },
		[INTERRUPTION] = { interruption_fd(), POLLIN, 0 },
	};
	double deadline = seconds_now() + seconds;

	while (fds[OUT].fd >= 0 || fds[ERR].fd >= 0 || fds[CONSOLE].fd >= 0) {
		if (interruption())
			return INTERRUPTED;
		if (seconds > 0 && seconds_now() > deadline)
			return TIME_IS_UP;
		if (poll(fds, WATCHED, 100) <= 0)
			continue;
		if (fds[OUR_INPUT].revents)
			pass_input(lab);
		if (fds[OUR_INPUT].revents || fds[ROOM_FOR_INPUT].revents) {
			fds[OUR_INPUT].fd = fds[ROOM_FOR_INPUT].revents ? STDIN_FILENO : -1;
			fds[ROOM_FOR_INPUT].fd = fds[ROOM_FOR_INPUT].revents ? -1 : lab->in;
		}
		for (enum watched i = OUT; i <= CONSOLE; i++) {
			char block[65536];
			ssize_t size = fds[i].revents ? read(fds[i].fd, block, sizeof(block)) : -1;

			if (!size)
				fds[i].fd = -1;
			if (size > 0 && !write_all(sinks[i], block, size))
				return OUTPUT_CLOSED;
			if (size > 0 && i == CONSOLE)
				g_string_append_len(console_tail, block, size);
		}
		if (console_tail->len > CONSOLE_TAIL_BYTES)
			g_string_erase(console_tail, 0, console_tail->len - CONSOLE_TAIL_BYTES);
	}
	return LAB_STOPPED;
}

static int report_crash(const GString *console_tail)
{
	g_auto(GStrv) lines = g_strsplit_set(console_tail->str, "\r\n", -1);

	notice("the lab stopped before the command ended%s",
	       console_tail->len ? "; its console ends:" : "");
	for_each_string(line, lines) {
		g_autofree char *text = printable(line, -1);

		if (*text)
			g_printerr("  %s\n", text);
	}
	return EXIT_CRASHED;
}

/* Each path is named, so the lab can write nowhere else. */
static bool unpack_returned(const char *archive, const char *const *paths)
{
	bool complete = true;

	for_each_string(path, paths) {
		const char *tar[] = { "tar", "-xmf",   archive, "-C", "/", "--no-same-owner",
				      "--",  path + 1, NULL };
		g_autofree char *output = child_output(tar, NULL, NULL);

		if (!output)
			notice("--copy-out %s: the command left nothing there, or it cannot be written",
			       path);
		complete &= !!output;
	}
	return complete;
}

static int create(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

	if (fd < 0)
		die("cannot write %s: %s", path, g_strerror(errno));
	return fd;
}

static int run_in_lab(const struct lab_request *request, double seconds, const char *archive)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GString) console_tail = g_string_new(NULL);
	int console_file = create(asked.console ?: "/dev/null");
	struct lab *lab = lab_start(request, &error);

	if (!lab && interruption())
		return 128 + interruption();
	if (!lab)
		die("%s", error->message);

	enum ending ending = stream(lab, seconds, console_file, console_tail);
	int cause = errno;
	int status = lab_finish(lab);

	if (ending == INTERRUPTED)
		return 128 + interruption();
	if (ending == OUTPUT_CLOSED && cause == EPIPE)
		return 128 + SIGPIPE;
	if (ending == OUTPUT_CLOSED)
		die("cannot write the lab's output: %s", g_strerror(cause));
	if (ending == TIME_IS_UP) {
		notice("the command did not end within %s", asked.timeout);
		return EXIT_TIMED_OUT;
	}
	if (status < 0)
		return report_crash(console_tail);
	return unpack_returned(archive, request->returned) || status ? status : EXIT_SETUP;
}

int lab_command(char **argv)
{
	static const struct usage usage = {
		.operands = "-- COMMAND [ARG...]",
		.summary =
			"Runs a command under Linux with KVM, on a simulated CPU that has a PMU.",
		.epilogue =
			"Inside are busybox, qemu-system-x86_64, pmucheck and the copied paths.\n"
			"The exit status is the command's; or 2 if the lab did not start, 3 if it\n"
			"crashed and 124 if the time ran out.\n",
		.entries = { machine_option_entries, lab_entries },
		.stops_at_operand = true,
	};
	static struct machine_options machine;
	char **command = parse_options(argv, &usage);
	double seconds = 0;

	if (!command[0])
		die("lab needs a command, as in: pmucheck lab -- uname -r");
	machine_options_get(&machine, TARGET_LAB);
	if (asked.timeout && !parse_duration(asked.timeout, &seconds))
		die("--timeout takes a duration, such as 90 or 5m, not '%s'", asked.timeout);
	for (char **path = asked.copies_out; path && *path; path++) {
		g_autofree char *typed = *path;

		*path = g_canonicalize_filename(typed, NULL);
	}
	catch_interruptions();

	g_autofree char *scratch = scratch_new();
	g_autofree char *archive = g_build_filename(scratch, "returned.tar", NULL);
	const struct lab_request request = {
		.machine = &machine,
		.argv = (const char *const *)command,
		.returned = (const char *const *)asked.copies_out,
		.returned_archive = create(archive),
	};

	return run_in_lab(&request, seconds, archive);
}
