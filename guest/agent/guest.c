/*
 * What the rest of the guest does during a command: its idle time, its disk and
 * its servers. Also what the command leaves running, which is watched and then killed.
 */
#include "agent.h"

/*
 * What is left running gets up to 50 ms to end or to fall asleep: a process that has just
 * been sent a signal, or a server that closes its last connection, needs far less.
 */
enum { GRACE_STEPS = 10, STEP_US = 5000, MOST_NAMED = 4 };

/* A census is the processes at one moment, and their sums. Times are nanoseconds. */
struct census {
	struct process list[MOST_PROCESSES];
	long count, leftovers, blocks;
	u64 leftover_cpu, server_cpu;
	int running; /* one of the leftovers is */
};

static struct census before, after;
static long self, spinner, disk_before[2], disk[2], orphan_peak, server_peak;
static u64 reaped_cpu, unwaited_cpu, late_cpu;
static char left[MOST_NAMED][NAME_SIZE];
static int asks_disk, still_busy;

/* Runs 20,000 instructions of the kind that is quickest to emulate. */
void spin(void)
{
	int turns = 1000;

	__asm__ volatile("1: .rept 18; nop; .endr; dec %0; jnz 1b" : "+r"(turns) : : "cc");
}

/*
 * While a guest idles, QEMU's instruction clock follows the host's, and so a sleep
 * is as noisy as the host. This process takes the idle time instead. It yields
 * every 20 microseconds, or its rare turns beside a busy command would last a tick.
 */
void start_spinner(void)
{
	if ((spinner = must(sys(fork, 0, 0, 0, 0), "fork")) != 0) {
		make_idle_class(spinner);
		return;
	}
	for (;; sys(sched_yield, 0, 0, 0, 0))
		spin();
}

u64 idle_time(void) { return spinner ? cpu_time(spinner) : 0; }

static const struct process *find(const struct census *c, long pid)
{
	for (long i = 0; i < c->count; i++)
		if (c->list[i].pid == pid)
			return &c->list[i];
	return 0;
}

/* A leftover is a new process that no older one has started. Orphans pass to us on Linux, and to init on FreeBSD. */
static int is_leftover(const struct process *p)
{
#if defined(ON_FREEBSD)
	const long adopter = 1;
#else
	const long adopter = self;
#endif
	for (long depth = 0; p && depth < after.count && !find(&before, p->pid); depth++, p = find(&after, p->parent))
		if (p->parent == adopter)
			return 1;
	return 0;
}

static void reap_orphans(void)
{
	struct rusage u;

	while (sys(wait4, -1, 0, WNOHANG, &u) > 0) {
		reaped_cpu += nanoseconds((struct timespec){u.utime.sec + u.stime.sec, (u.utime.usec + u.stime.usec) * 1000});
		orphan_peak = u.maxrss > orphan_peak ? u.maxrss : orphan_peak;
	}
}

static void take_census(struct census *c)
{
	reap_orphans();
	c->count = list_processes(c->list);
	c->leftovers = c->blocks = c->running = 0;
	c->leftover_cpu = reaped_cpu;
	c->server_cpu = 0;
	for (struct process *p = c->list; p < c->list + c->count; p++) {
		if (p->pid == self || p->pid == spinner) {
			p->server = 0;
		} else if (c == &after && is_leftover(p)) {
			p->server = 0;
			c->leftovers++;
			c->leftover_cpu += p->cpu;
			c->running |= p->running;
		} else if (p->server) {
			c->server_cpu += p->cpu;
			c->blocks += p->blocks;
		}
	}
}

static u64 growth(u64 from, u64 to) { return to > from ? to - from : 0; }

void watch_guest(int has_disk)
{
	self = sys(getpid, 0, 0, 0, 0);
	adopt_orphans();
	take_census(&before);
	for (struct process *p = before.list; p < before.list + before.count; p++)
		if (p->server)
			reset_peak(p->pid);
	if ((asks_disk = has_disk))
		count_disk(disk_before);
}

/* Lets the leftovers run for one step, and returns whether they were at work in it. */
static int leftovers_work(void)
{
	u64 cpu = after.leftover_cpu, idle = idle_time(), used;
	struct timespec start = now();
	long count = after.leftovers;

	nap(STEP_US);
	idle = growth(idle, idle_time());
	used = nanoseconds(between(start, now()));
	take_census(&after);
	/* On FreeBSD a process that has ended takes its time along, and only the spinner's loss shows it. */
	used = spinner && after.leftovers < count && !reaped_cpu ? growth(idle, used) : growth(cpu, after.leftover_cpu);
	late_cpu += used;
	return after.leftovers > 0 && (after.running || used > STEP_US * 1000 / 10);
}

/* Call it as soon as the command has ended and its waiter has been reaped. */
void end_leftovers(void)
{
	enum { MOST_ROUNDS = 1000, ROUND_US = 1000 }; /* a process that waits for a disk may not die */
	int named = 0;

	take_census(&after);
	if (asks_disk)
		count_disk(disk);
	disk[0] += after.blocks > before.blocks ? after.blocks - before.blocks : 0;
	unwaited_cpu = after.leftover_cpu + growth(before.server_cpu, after.server_cpu);
	for (struct process *p = after.list; p < after.list + after.count; p++)
		server_peak += p->server ? peak_memory(p->pid) : 0;
	still_busy = after.leftovers > 0;
	for (int step = 0; step < GRACE_STEPS && still_busy; step++)
		still_busy = leftovers_work();
	for (int round = 0; after.leftovers > 0 && round < MOST_ROUNDS; round++) {
		for (struct process *p = after.list; p < after.list + after.count; p++) {
			if (!is_leftover(p))
				continue;
			sys(kill, p->pid, SIGKILL, 0, 0);
			for (int c = 0; round == 0 && named < MOST_NAMED && c < NAME_SIZE; c++)
				left[named][c] = p->name[c];
			named++;
		}
		nap(ROUND_US);
		take_census(&after);
	}
	if (!spinner)
		return;
	sys(kill, spinner, SIGKILL, 0, 0);
#if !defined(ON_FREEBSD) /* where it would never get to end beside a busy server */
	sys(wait4, spinner, 0, 0, 0); /* or its end would be in the next command's accounts */
#endif
}

void put_guest(u64 idle, const struct rusage *usage)
{
#if defined(ON_FREEBSD)
	disk[0] += usage->inblock + usage->oublock;
#else
	(void)usage;
#endif
	put_field("disk", (unsigned long)(disk[0] - disk_before[0]));
	put_field("flushes", (unsigned long)(disk[1] - disk_before[1]));
	put_field("servers", (unsigned long)server_peak);
	put_field("orphans", (unsigned long)orphan_peak);
	if (spinner)
		put_wide("idle", idle);
	put_wide("unwaited", unwaited_cpu);
	put_wide("late", late_cpu);
	put_field("busy", (unsigned long)still_busy);
	put(" left=");
	for (int i = 0; i < MOST_NAMED && left[i][0]; i++)
		put_name(left[i]);
}
