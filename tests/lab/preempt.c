// SPDX-License-Identifier: GPL-2.0-only
/* preempt MICROSECONDS SEED COMMAND...: takes the CPU from it at random, that often on average. */
#include <err.h>
#include <linux/sched.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/random.h"

int main(int argc, char **argv)
{
	const uint32_t mean = argc < 4 ? 0 : strtoul(argv[1], NULL, 0);
	uint64_t state;
	pid_t ended;
	int status;

	if (!mean)
		errx(2, "usage: preempt MICROSECONDS SEED COMMAND...");
	state = strtoull(argv[2], NULL, 0);
	if (sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &(struct sched_param){ 1 }))
		err(2, "sched_setscheduler");
	if (!fork()) {
		execvp(argv[3], argv + 3);
		err(2, "%s", argv[3]);
	}
	while (!(ended = waitpid(-1, &status, WNOHANG)))
		usleep(random_below(&state, 2 * mean));
	return ended > 0 && WIFEXITED(status) ? WEXITSTATUS(status) : 2;
}
