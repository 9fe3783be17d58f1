/*
 * The slowsince agent: what runs in the guest and does the timing.
 *
 *   agent time LIMIT_MS OUTPUT SHOWN SPIN [OPTION...] [NAME=VALUE...] -- PROGRAM [ARGUMENT...]
 *       Runs a command and prints a "sample" line. Kills what it leaves running.
 *       OUTPUT is "-" to drop its stdout, "3" to give it descriptor 3, or a file.
 *       Its output is printed first unless SHOWN is "-" or its digest. With SPIN 1, the
 *       guest is kept from idling, and the time that it would have idled is counted.
 *       SPIN is "-" in a container, whose kernel and disk are not ours to ask.
 *       -expect BYTES  makes room for so much stdout before the timing starts.
 *       -whole         digests even the output that is too long to keep, which takes time.
 *       -slow          takes a third of the CPU from the command, except in a container.
 *       -exits FIFO    hears of statuses from the script, not from the kernel's accounts.
 *   agent do ...
 *       The same, but what the command leaves running lives on.
 *   agent as UID:GID[,GROUP...] PROGRAM [ARGUMENT...]
 *       Becomes that user, and then the program.
 *   agent fill DIR COUNT FIRST_UID UID_STEP GID
 *       Makes COUNT empty files with those owners.
 *   agent unlock FILE
 *       Clears the flags that keep a file from being replaced, as far as it can.
 *   agent put FILE HEX
 *       Writes a small file.
 *   agent skip SECONDS
 *       Sets the date forward.
 *   agent serve PORT TOKEN SHELL
 *       Goes to the background, and gives a shell to each connection that knows the token.
 *   agent clock SEED
 *       Prints a "clock" line for the host to check, and stirs the random pool.
 *   agent profile ...
 *       Samples the whole guest while a command runs. See profile.c.
 */
#include "agent.h"

/* A test looks for this in the built agents, to catch one that is out of date. */
static const char usage[] =
	"usage: agent time|do|as|fill|unlock|put|skip|serve|clock|profile ... (source " SOURCE_HASH ")";

static void fill(char **args)
{
	long count = number(args[1]), uid = number(args[2]), step = number(args[3]), gid = number(args[4]);
	long made = sys(mkdir, args[0], 0755, 0, 0);

	if (made != -EEXIST)
		must(made, "make the directory");
	must(sys(chdir, args[0], 0, 0, 0), "enter the directory");
	for (long i = 0; i < count; i++, uid += step) {
		char buffer[24], *name = decimal(buffer + sizeof buffer - 1, (unsigned long)i, 6);
		long fd;

		*--name = 'f';
		fd = must(sys(open, name, O_WRONLY | O_CREAT, 0644, 0), "create a file");
		must(sys(fchown, fd, uid, gid, 0), "set a file's owner");
		sys(close, fd, 0, 0, 0);
	}
}

static void write_file(const char *path, char *hex)
{
	long size = from_hex(hex), fd = must(sys(open, path, O_WRONLY | O_CREAT | O_TRUNC, 0644, 0), "create the file");

	if (sys(write, fd, hex, size, 0) != size)
		must(-1, "write the file (is the guest's disk full?)");
}

static void skip(long seconds)
{
	struct timespec t;

	must(sys(clock_gettime, CLOCK_REALTIME, &t, 0, 0), "read the date");
	must(sys(settimeofday, (&(struct timeval){t.sec + seconds, t.nsec / 1000}), 0, 0, 0), "set the date");
}

static void check_clock(const char *seed)
{
	enum { TURNS = 1000000, TRIES = 3, NAP_MS = 10 };
	struct timespec best = {0, 0}, start;

	reseed(seed);
	/* The quickest try is the one that interrupts took least from. */
	for (int i = 0; i < TRIES; i++) {
		struct timespec took;
		int turns = TURNS;

		start = now();
		__asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
		took = between(start, now());
		if (i == 0 || between(best, took).sec < 0)
			best = took;
	}
	start = now();
	nap(NAP_MS * 1000);
	put("clock");
	put_field("instructions", 2 * TURNS);
	put_seconds("spin", best);
	put_seconds("asked", (struct timespec){0, NAP_MS * 1000000});
	put_seconds("slept", between(start, now()));
	put_seconds("now", now());
	flush(1);
}

_Noreturn void start(int argc, char **argv)
{
	if (argc >= 8 && (equal(argv[1], "time") || equal(argv[1], "do"))) {
		run(argv + 1);
	} else if (argc >= 4 && equal(argv[1], "as")) {
		run_as(argv + 2);
	} else if (argc == 7 && equal(argv[1], "fill")) {
		fill(argv + 2);
	} else if (argc == 3 && equal(argv[1], "unlock")) {
		clear_immutable(argv[2]);
	} else if (argc == 4 && equal(argv[1], "put")) {
		write_file(argv[2], argv[3]);
	} else if (argc == 3 && equal(argv[1], "skip")) {
		skip(number(argv[2]));
	} else if (argc == 5 && equal(argv[1], "serve")) {
		serve(number(argv[2]), argv[3], argv + 4);
	} else if (argc == 3 && equal(argv[1], "clock")) {
		check_clock(argv[2]);
	} else if (argc >= 3 && equal(argv[1], "profile")) {
		profile(argv + 2);
	} else {
		put(usage);
		flush(2);
		sys_exit(2);
	}
	sys_exit(0);
}
