/*
 * Samples every CPU while a program runs, with the kernel's perf events.
 *
 *   agent profile record FILE PERIOD_US BUDGET cpus|threads -- PROGRAM [ARGUMENT...]
 *       Runs the program and ends with its status, even if nothing can be sampled.
 *       The period doubles after each BUDGET samples, so a long run stays small.
 *       A container may not sample whole CPUs. "threads" samples the user code of every
 *       thread that it can see, and of those that they start, always at the first period.
 *   agent profile read ...
 *       See profile_read.c.
 *
 * FILE gets the kernel's records as they are, among a few of our own in the same
 * framing. The host makes sense of them, in package provision/perf.
 */
#include "agent.h"

#if defined(ON_FREEBSD)
void profile(char **args)
{
	(void)args;
	must(-1, "profile this system");
}
#else
#include "profile.h"

enum { MAX_CPUS = 512, PAGE = 4096, MAX_WRITTEN = 48 << 20 };
enum { OUR_ERROR = 1000, OUR_NAME, OUR_MAPS, OUR_PERIOD, OUR_CPUS, OUR_END };

/* The first version of struct perf_event_attr, which every kernel takes. */
struct event { u32 type, size; u64 config, period, sample_type, read_format, flags, unused[2]; };
struct ring {
	char unused[1024];
	volatile unsigned long head __attribute__((aligned(8))), tail __attribute__((aligned(8)));
};
struct note { u32 type; u16 misc, size; u32 value; char text[32768]; };

/*
 * Several timers take turns on each CPU. A sample's cost depends on the stack that it finds, so
 * one timer alone locks on to some places of a short loop, and can move their share by a
 * quarter. The samples of the others break that lock. Package provision/perf knows their number.
 */
enum { TIMERS = 8 };

static struct { long number, fds[TIMERS]; struct ring *ring; } cpus[MAX_CPUS];
static long cpu_count, out;
static struct event event; /* config 0 is cpu-clock, a timer on the guest's own clock */
static unsigned long ring_size, written;
static struct note note;

static void emit(const void *data, unsigned long size)
{
	if (size > 0 && written < MAX_WRITTEN)
		written = sys(write, out, data, size, 0) == (long)size ? written + size : MAX_WRITTEN;
}

/* Emits a record of our own, with the first `size` bytes of note.text. */
static void emit_note(u32 type, long value, long size)
{
	note.type = type;
	note.value = (u32)value;
	note.size = (u16)(12 + size);
	emit(&note, note.size);
}

static const char *proc_path(const char *pid, const char *name)
{
	const char *parts[] = {"/proc/", pid, name};
	static char path[64];
	char *end = path;

	for (int i = 0; i < 3; i++)
		for (const char *p = parts[i]; *p; p++)
			*end++ = *p;
	*end = 0;
	return path;
}

static void emit_file(u32 type, const char *pid, const char *name)
{
	long fd = sys(open, proc_path(pid, name), O_RDONLY, 0, 0), n;

	while ((n = sys(read, fd, note.text, sizeof note.text, 0)) > 0)
		emit_note(type, number(pid), n);
	sys(close, fd, 0, 0, 0);
}

/* Visits the ids in a folder of /proc until a visit fails, and returns 0 or that negative errno. */
static long each_id(const char *folder, long (*visit)(const char *id))
{
	struct entry { u64 inode, offset; u16 size; char type, name[]; } *entry;
	u64 entries[1024];
	long fd = sys(open, folder, O_RDONLY, 0, 0), n, error = 0;

	while (!error && (n = sys(getdents, fd, entries, sizeof entries, 0)) > 0) {
		for (long at = 0; !error && at < n; at += entry->size) {
			entry = (struct entry *)((char *)entries + at);
			if (entry->name[0] >= '1' && entry->name[0] <= '9')
				error = visit(entry->name);
		}
	}
	sys(close, fd, 0, 0, 0);
	return error;
}

/* The kernel tells only of what is mapped from now on, and servers are running already. */
static long emit_process(const char *pid)
{
	emit_file(OUR_NAME, pid, "/comm");
	emit_file(OUR_MAPS, pid, "/maps");
	return 0;
}

static long map_ring(long fd)
{
	enum { READ_WRITE = 3, SHARED = 1 };
#if defined(__x86_64__)
	return call5(CALL_mmap, 0, (long)(PAGE + ring_size), READ_WRITE, SHARED, fd);
#else
	long args[6] = {0, (long)(PAGE + ring_size), READ_WRITE, SHARED, fd, 0};

	return call5(CALL_mmap, (long)args, 0, 0, 0, 0);
#endif
}

enum { INHERIT = 1 << 1, SAMPLE_ID_ALL = 1 << 18 };
enum { USER_ONLY = 1 << 5 | 1 << 6 | 1 << 21 }; /* no kernel, no hypervisor, and no callers in the kernel */
enum { TELL_OF_CODE = 1 << 8 | 1 << 9 | 1 << 13 | 1 << 23 }; /* mmap, comm, task and mmap2 */

/* Starts a timer for a thread, or with -1 for all, and returns its descriptor. A CPU's first timer gets its ring. */
static long open_timer(long thread, long slot, u64 flags)
{
	enum { FD_CLOEXEC = 8 };
	const long set_output = 0x2405;
	long fd, result;

	event.flags = flags | SAMPLE_ID_ALL;
	fd = call5(CALL_perf_event_open, (long)&event, thread, cpus[slot].number, -1, FD_CLOEXEC);
	if (fd < 0)
		return fd;
	result = cpus[slot].ring ? call5(CALL_ioctl, fd, set_output, cpus[slot].fds[0], 0, 0) : map_ring(fd);
	if (result < 0 && result > -PAGE)
		return result;
	if (!cpus[slot].ring)
		cpus[slot].ring = (struct ring *)result;
	return fd;
}

/* Starts sampling each CPU, and returns 0 or a negative errno. */
static long sample_cpus(void)
{
	event.period *= TIMERS;
	ring_size = 2 << 20;
	for (; cpu_count < MAX_CPUS; cpu_count++) {
		cpus[cpu_count].number = cpu_count;
		for (int timer = 0; timer < TIMERS; timer++) {
			long fd = cpus[cpu_count].fds[timer] = open_timer(-1, cpu_count, timer == 0 ? TELL_OF_CODE : 0);

			if (fd < 0)
				return cpu_count > 0 && timer == 0 ? 0 : fd;
		}
	}
	return 0;
}

static long sample_thread(const char *id)
{
	enum { ENDED = -3, NOT_OURS = -13 };

	for (long i = 0; i < cpu_count && number(id) != sys(getpid, 0, 0, 0, 0); i++) {
		long fd = open_timer(number(id), i, TELL_OF_CODE | INHERIT | USER_ONLY);

		if (fd < 0 && fd != ENDED && fd != NOT_OURS)
			return fd;
	}
	return 0;
}

static long sample_process(const char *pid) { return each_id(proc_path(pid, "/task"), sample_thread); }

/* Starts sampling each thread, and returns 0 or a negative errno. A timer that is inherited serves only one CPU. */
static long sample_threads(void)
{
	enum { OPEN_FILES = 7, TOO_MANY = -7 };
	static unsigned char allowed[128];
	static u64 limits[2];

	call5(CALL_prlimit, 0, OPEN_FILES, 0, (long)limits, 0);
	limits[0] = limits[1];
	call5(CALL_prlimit, 0, OPEN_FILES, (long)limits, 0, 0);
	call5(CALL_sched_getaffinity, 0, sizeof allowed, (long)allowed, 0, 0);
	ring_size = 512 << 10; /* what an ordinary user may lock for each CPU */
	for (long cpu = 0, fd; cpu < 8 * (long)sizeof allowed; cpu++) {
		if (!(allowed[cpu / 8] >> cpu % 8 & 1))
			continue;
		if (cpu_count == MAX_CPUS)
			return TOO_MANY;
		cpus[cpu_count].number = cpu;
		if ((fd = open_timer(0, cpu_count, TELL_OF_CODE | INHERIT | USER_ONLY)) < 0)
			return fd;
		cpus[cpu_count++].fds[0] = fd;
	}
	return each_id("/proc", sample_process);
}

static void empty_rings(void)
{
	for (long i = 0; i < cpu_count; i++) {
		struct ring *ring = cpus[i].ring;
		char *data = (char *)ring + PAGE;
		unsigned long head = ring->head, size = head - ring->tail, from = ring->tail & (ring_size - 1);
		unsigned long first = size < ring_size - from ? size : ring_size - from;

		emit(data + from, first);
		emit(data, size - first);
		ring->tail = head;
	}
}

/* A fixed period would beat against short loops, so each lies within an eighth of the one asked for. */
static void restart_timer(unsigned long timer, unsigned long period_us)
{
	const long change_period = 0x40082404;
	static u32 seed;
	u64 period;

	seed = (seed ? seed : (u32)now().nsec) * 1664525 + 1013904223;
	period = (u64)TIMERS * period_us * 875 + (seed >> 1) % (TIMERS * period_us * 250);
	for (long i = 0; i < cpu_count; i++)
		call5(CALL_ioctl, cpus[i].fds[timer], change_period, (long)&period, 0, 0);
}

/* Starts the timers one period apart, so that the samples are spread from the first one on. */
static void set_period(unsigned long period_us)
{
	for (unsigned long timer = 0; timer < TIMERS; timer++) {
		restart_timer(timer, period_us);
		nap((long)period_us);
	}
	empty_rings();
	emit_note(OUR_PERIOD, (long)period_us * 1000, 0);
}

/* Keeps the rings empty until the child ends, and returns its status. With no budget, the timers are left alone. */
static int follow(long child, unsigned long period_us, unsigned long budget)
{
	enum { SAMPLES_A_TURN = 24, LONGEST_NAP_US = 10000, LONGEST_PERIOD_US = 500000 };
	unsigned long taken = 0;
	int status = 0;

	for (unsigned long turn = 0;; turn++, taken += SAMPLES_A_TURN) {
		if (budget && taken >= budget && period_us < LONGEST_PERIOD_US) {
			period_us *= 2;
			taken = 0;
			set_period(period_us);
		}
		for (long left = (long)(period_us * SAMPLES_A_TURN) + 1000; left > 0; left -= LONGEST_NAP_US) {
			long ended;

			nap(left < LONGEST_NAP_US ? left : LONGEST_NAP_US);
			ended = sys(wait4, child, &status, WNOHANG, 0);
			empty_rings();
			if (ended != 0)
				return status;
		}
		if (budget)
			restart_timer(turn % TIMERS, period_us);
	}
}

/* args: FILE PERIOD_US BUDGET cpus|threads -- PROGRAM [ARGUMENT...] */
static void record(char **args)
{
	enum { SOFTWARE = 1, IP = 1, TID = 2, TIME = 4, CALLCHAIN = 32 };
	char **argv = args + 5, **env = argv;
	unsigned long period_us = (unsigned long)number(args[1]), budget = (unsigned long)number(args[2]);
	long error, child;
	int status, threads = equal(args[3], "threads");

	while (*env++)
		; /* the environment follows the arguments */
	out = sys(open, args[0], O_WRONLY | O_CREAT | O_TRUNC | OPEN_CLOEXEC, 0644, 0);
	each_id("/proc", emit_process);
	event.type = SOFTWARE;
	event.size = sizeof event;
	event.period = (u64)period_us * 1000;
	event.sample_type = IP | TID | TIME | CALLCHAIN;
	error = period_us == 0 ? -1 : threads ? sample_threads() : sample_cpus();
	if (error < 0)
		emit_note(OUR_ERROR, -error, 0);
	else if (threads)
		emit_note(OUR_PERIOD, (long)period_us * 1000, 0);
	else
		set_period(period_us);
	child = error < 0 ? 0 : must(sys(fork, 0, 0, 0, 0), "fork");
	if (child == 0)
		must(sys(execve, argv[0], argv, env, 0), "start the command");
	sys(setpriority, 0, 0, -20, 0);
	set_oom_score("-1000");
	status = follow(child, period_us, threads ? 0 : budget);
	emit_note(OUR_CPUS, cpu_count, 0);
	emit_note(OUR_END, child, 0);
	sys_exit(status & 0x7f ? 128 + (status & 0x7f) : status >> 8 & 0xff);
}

void profile(char **args)
{
	long count = 0;

	while (args[count])
		count++;
	if (count >= 7 && equal(args[0], "record") && equal(args[5], "--"))
		record(args + 1);
	else if (count >= 1 && equal(args[0], "read"))
		read_ranges(args + 1);
	else
		must(-1, "understand the arguments");
}
#endif
