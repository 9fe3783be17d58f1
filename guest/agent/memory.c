/*
 * The peak memory of all the command's processes together. No kernel keeps that
 * figure for an ordinary user, so the agent looks from time to time. Each look also
 * counts the threads that are ready to run, which shows work for a second CPU.
 */
#include "agent.h"

enum {
	/* The looks are spaced to take 0.5% of the time, however many processes each has to read. */
	SHARE = 200,
	WAKING_US = 5, /* what a look costs before it can read the clock */
	FIRST_LOOK_MS = 10, LEAST_GAP_MS = 2,
};

static long peak, next_ms = FIRST_LOOK_MS, spent_us, looks, ready;

/* Returns how many threads want a CPU, ours too: the seventh number of "0.10 0.20 0.30 2/80 9". Only Linux says. */
static long ready_threads(void)
{
	char line[64];
	const char *text = line;

	if (read_file("/proc/loadavg", line, sizeof line) <= 0)
		return 0;
	for (int i = 0; i < 6; i++)
		next_number(&text);
	return next_number(&text);
}

/* Looks if that is due, and returns the milliseconds until the next look. */
long watch_memory(long shell, long elapsed_ms)
{
	if (elapsed_ms >= next_ms) {
		struct timespec start = now(), took;
		long kilobytes = memory_in_use(shell);

		ready += ready_threads();
		looks++;
		took = between(start, now());
		peak = kilobytes > peak ? kilobytes : peak;
		spent_us += WAKING_US + (took.sec == 0 ? took.nsec / 1000 : 0);
		next_ms = spent_us / (1000 / SHARE);
		if (next_ms < elapsed_ms + LEAST_GAP_MS)
			next_ms = elapsed_ms + LEAST_GAP_MS;
	}
	return next_ms - elapsed_ms;
}

void put_memory(void)
{
	put_field("together", (unsigned long)peak);
	put_field("looks", (unsigned long)looks);
	put_field("ready", (unsigned long)ready);
}
