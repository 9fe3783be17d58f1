/* What FreeBSD says of processes, through the sysctl kern.proc. */
#include "agent.h"

#if defined(ON_FREEBSD)
enum { PAGE_KB = 4, SIZE_IN_5 = 648, SIZE_SINCE_6 = 768 };
enum { ALL_THREADS = 0, BY_ID = 1, BY_GROUP = 2, BY_SESSION = 3, ALL_PROCESSES = 8 };

/* The parts of struct kinfo_proc for i386, which an amd64 kernel gives to a 32-bit program too. */
struct head { int size, unused[9], pid, parent, unused2[45], resident_pages; };
struct middle {
	u64 runtime_us;
	struct timeval started, children;
	int unused[3];
	char state, unused2[58], name[NAME_SIZE];
};

static const struct middle *middle(const struct head *h)
{
	return (const void *)((const char *)h + (h->size == SIZE_IN_5 ? 268 : 272));
}

static const struct rusage *usage(const struct head *h)
{
	return (const void *)((const char *)h + (h->size == SIZE_IN_5 ? 468 : 528));
}

static int table[MOST_PROCESSES * SIZE_SINCE_6 / sizeof(int)];
static unsigned long table_size;

/*
 * Fills the table, and returns whether the kernel knows the question. Old kernels wire all
 * the room that they are offered, page by page, so it grows only as the answers need it.
 */
static int ask(int question, long argument)
{
	enum { ENOMEM = 12, FIRST_ROOM = 8 * SIZE_SINCE_6 };
	static unsigned long rooms[ALL_PROCESSES + 1];
	unsigned long *room = &rooms[question];
	int name[] = {1, 14, question, (int)argument};

	for (*room = *room ? *room : FIRST_ROOM;; *room *= 2) {
		long result;

		table_size = *room;
		if ((result = sys5(sysctl, name, argument ? 4 : 3, table, &table_size, 0)) == 0)
			return 1;
		table_size = 0;
		if (result != -ENOMEM || 2 * *room > sizeof table)
			return 0;
	}
}

static const struct head *entry(long i)
{
	int known = table[0] == SIZE_IN_5 || table[0] == SIZE_SINCE_6;

	return known && (i + 1) * table[0] <= (long)table_size ? (const void *)((char *)table + i * table[0]) : 0;
}

u64 cpu_time(long pid) { return ask(BY_ID, pid) && entry(0) ? middle(entry(0))->runtime_us * 1000 : 0; }

long list_processes(struct process *list)
{
	enum { RUNNING = 2, ZOMBIE = 5 };
	const struct head *h;
	long count = 0;

	if (!ask(ALL_PROCESSES, 0)) /* which came with 5.2 */
		ask(ALL_THREADS, 0);
	for (long i = 0; count < MOST_PROCESSES && (h = entry(i)); i++) {
		const struct middle *m = middle(h);
		struct process *p = &list[count];

		if (h->parent == 0 || m->state == ZOMBIE) /* the kernel's own, and init */
			continue;
		p->pid = h->pid;
		p->parent = h->parent;
		p->cpu = m->runtime_us * 1000 + nanoseconds((struct timespec){m->children.sec, m->children.usec * 1000});
		p->blocks = usage(h)->inblock + usage(h)->oublock;
		p->running = m->state == RUNNING;
		p->server = 1; /* nothing marks the user's, and the system's are idle */
		for (int c = 0; c < NAME_SIZE - 1; c++)
			p->name[c] = m->name[c];
		count++;
	}
	return count;
}

/*
 * Sums the shell's session. The kernel does not say which pages are shared, but it maps those
 * in advance, while each page of a process's own takes a fault.
 */
long memory_in_use(long shell)
{
	const struct head *h;
	long sum = 0;

	if (!ask(BY_SESSION, shell)) /* which early 5.x lacks */
		ask(BY_GROUP, shell);
	for (long i = 0; entry(1) && (h = entry(i)); i++) {
		long own = PAGE_KB * (usage(h)->minflt < h->resident_pages ? usage(h)->minflt : h->resident_pages);

		sum += own > SMALL_PROCESS_KB ? own - SMALL_PROCESS_KB : 0;
	}
	return sum;
}

/* A process's peak cannot be reset, so a server's says nothing of one command. */
void reset_peak(long pid) { (void)pid; }
long peak_memory(long pid) { return (void)pid, 0; }

/* The processes' blocks stand in for the disk's own count. */
void count_disk(long counts[2]) { counts[0] = counts[1] = 0; }

void make_idle_class(long pid)
{
	/* Current kernels take 31, the very lowest, for "no priority is lent", and leave the process as it was. */
	enum { SET = 1, IDLE = 4, LOWEST = 30 };

	must(sys(rtprio, SET, pid, ((unsigned short[]){IDLE, LOWEST}), 0), "lower the spinner's priority");
}
#endif
