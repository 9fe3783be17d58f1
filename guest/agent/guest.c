/*
 * What the rest of the guest does during a command: its idle time, its disk, the
 * memory of servers, and how the shell's children end. Whatever a kernel does not
 * offer is left out of the line.
 */
#include "agent.h"

#if defined(ON_FREEBSD)
void watch_guest(int timed, int spin) { (void)timed, (void)spin; }
struct timespec idle_time(void) { return (struct timespec){0, 0}; }
void stop_watching(void) {}
void put_guest(long shell, struct timespec idle) { (void)shell, (void)idle; }
#else

static const char accounts[] = "/dev/shm/slowsince.acct";
static long spinner, disk_before[2];
static int watching_servers, accounting;

/* Reads the start of a file as a string, which is empty if there is no such file. */
static long read_file(const char *path, char *to, long size)
{
	long fd = sys(open, path, O_RDONLY, 0, 0), n = sys(read, fd, to, size - 1, 0);

	sys(close, fd, 0, 0, 0);
	to[n > 0 ? n : 0] = 0;
	return n;
}

/* Returns the next number of a text and steps past it, or returns -1. */
static long next_number(const char **text)
{
	long n = -1;

	while (**text && (**text < '0' || **text > '9'))
		++*text;
	for (; **text >= '0' && **text <= '9'; ++*text)
		n = (n < 0 ? 0 : n * 10) + **text - '0';
	return n;
}

/* Returns pattern with the process's id for each '#'. */
static const char *path_of(long pid, const char *pattern)
{
	static char path[80];
	char digits[24], *to = path;

	for (; *pattern; pattern++)
		for (const char *from = *pattern == '#' ? decimal(digits + 23, (unsigned long)pid, 1) : (char[]){*pattern, 0}; *from;)
			*to++ = *from++;
	*to = 0;
	return path;
}

static long peak_kilobytes(long pid)
{
	static char status[2048];

	read_file(path_of(pid, "/proc/#/status"), status, sizeof status);
	for (const char *p = status; *p; p++)
		if (p[0] == '\n' && p[1] == 'V' && p[2] == 'm' && p[3] == 'H')
			return next_number(&p);
	return 0;
}

/*
 * Sums the peak memory of the servers below a process, or starts their peaks anew.
 * A server is what a user's script left running, and has inherited its OOM score.
 */
static long servers(long pid, int reset, int depth)
{
	char text[1024];
	const char *children = text;
	long sum = 0, child;

	read_file(path_of(pid, "/proc/#/oom_score_adj"), text, 8);
	if (equal(text, "500\n") && reset) {
		long fd = sys(open, path_of(pid, "/proc/#/clear_refs"), O_WRONLY, 0, 0);

		sum += sys(write, fd, "5", 1, 0) > 0;
		sys(close, fd, 0, 0, 0);
	} else if (equal(text, "500\n")) {
		sum += peak_kilobytes(pid);
	}
	read_file(path_of(pid, "/proc/#/task/#/children"), text, sizeof text);
	while (depth < 16 && (child = next_number(&children)) > 0)
		sum += servers(child, reset, depth + 1);
	return sum;
}

/* Gives the disk's reads and writes so far, and its flushes. */
static void count_disk(long counts[2])
{
	char text[512];
	const char *fields = text;

	if (read_file("/sys/block/vda/stat", text, sizeof text) <= 0)
		read_file("/sys/block/sda/stat", text, sizeof text);
	counts[0] = counts[1] = 0;
	for (long i = 1, n; (n = next_number(&fields)) >= 0; i++) {
		counts[0] += i == 1 || i == 5 ? n : 0;
		counts[1] += i == 16 ? n : 0;
	}
}

/*
 * While a guest idles, QEMU's instruction clock follows the host's, and so a sleep
 * is as noisy as the host. This process takes the idle time instead. It yields
 * every 20 microseconds, or its rare turns beside a busy command would last a tick.
 */
static void start_spinner(void)
{
	enum { SCHED_IDLE = 5 };
	int priority = 0;

	if ((spinner = sys(fork, 0, 0, 0, 0)) != 0) {
		must(sys(sched_setscheduler, must(spinner, "fork"), SCHED_IDLE, &priority, 0), "lower the spinner's priority");
		return;
	}
	for (;; sys(sched_yield, 0, 0, 0, 0)) {
		int turns = 1000;

		__asm__ volatile("1: .rept 18; nop; .endr; dec %0; jnz 1b" : "+r"(turns) : : "cc");
	}
}

void watch_guest(int timed, int spin)
{
	sys(close, sys(open, accounts, O_WRONLY | O_CREAT | O_TRUNC, 0600, 0), 0, 0, 0);
	accounting = sys(acct, accounts, 0, 0, 0) == 0;
	watching_servers = timed && servers(1, 1, 0) > 0;
	count_disk(disk_before);
	if (spin)
		start_spinner();
}

struct timespec idle_time(void)
{
	enum { CPUCLOCK_SCHED = 2 };
	struct timespec t = {0, 0};

	if (spinner)
		sys(clock_gettime, ~spinner * 8 + CPUCLOCK_SCHED, &t, 0, 0);
	return t;
}

void stop_watching(void)
{
	if (accounting)
		sys(acct, 0, 0, 0, 0);
}

/* One process's end, in the kernel's accounting format 3. */
struct account {
	unsigned char flags, version;
	unsigned short tty;
	unsigned status, uid, gid, pid, parent, unused[6];
	char name[16];
};

/* Names the shell's commands, those of its subshells included, that were not found or were killed. */
static void put_casualties(long shell)
{
	enum { NEVER_EXECUTED = 1, SIGPIPE = 13, NOT_FOUND = 127 << 8, PIDS = 1 << 16, MOST = 8 };
	static struct account ends[1 << 14];
	static char is_shell[PIDS];
	long count = read_file(accounts, (char *)ends, sizeof ends) / (long)sizeof *ends, named = 0;

	is_shell[shell % PIDS] = 1;
	put(" casualties=");
	/* Backwards, since a subshell ends after its children. */
	for (long i = count - 1; i >= 0 && named < MOST; i--) {
		struct account *a = &ends[i];
		unsigned signal = a->status & 0x7f;

		a->name[sizeof a->name - 1] = 0;
		if (a->version != 3 || (a->pid == (unsigned)shell && !equal(a->name, "sh")))
			return; /* with exec, the script has become some other program */
		if (!is_shell[a->parent % PIDS])
			continue;
		is_shell[a->pid % PIDS] = a->flags & NEVER_EXECUTED;
		if (signal ? signal == SIGPIPE : a->status != NOT_FOUND || !(a->flags & NEVER_EXECUTED))
			continue;
		put_hex((unsigned char)(signal ? 128 + signal : 127));
		for (const char *c = a->name; *c; c++)
			put_hex((unsigned char)*c);
		put(",");
		named++;
	}
}

void put_guest(long shell, struct timespec idle)
{
	long disk[2];

	count_disk(disk);
	put_field("disk", (unsigned long)(disk[0] - disk_before[0]));
	put_field("flushes", (unsigned long)(disk[1] - disk_before[1]));
	if (spinner) {
		put_seconds("idle", idle);
		sys(kill, spinner, SIGKILL, 0, 0);
	}
	if (watching_servers)
		put_field("servers", (unsigned long)servers(1, 0, 0));
	if (accounting)
		put_casualties(shell);
}
#endif
