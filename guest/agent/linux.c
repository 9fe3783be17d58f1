/* What Linux says of processes. All of it but the disk needs no privilege. */
#include "agent.h"

#if !defined(ON_FREEBSD)
enum { PAGE_KB = 4, NS_A_TICK = 10000000 };

static const char *path_of(long pid, const char *file)
{
	static char path[48] = "/proc/";
	char digits[24], *to = path + 6;

	for (const char *from = decimal(digits + 23, (unsigned long)pid, 1); *from;)
		*to++ = *from++;
	while ((*to++ = *file++))
		;
	return path;
}

/* Gives the ids of the processes from `first` on, and returns their number. */
static long list_ids(long first, long *ids)
{
	enum { OTHER_ENTRIES = 258 }; /* a process's position in /proc is its id plus this */
	struct entry { u64 inode, offset; unsigned short size; char type, name[]; } *entry;
	static u64 entries[4 * MOST_PROCESSES];
	static long proc;
	long count = 0, n;

	if (!proc)
		proc = sys(open, "/proc", O_RDONLY, 0, 0);
	sys(lseek, proc, first + OTHER_ENTRIES, 0, 0);
	n = sys(getdents, proc, entries, sizeof entries, 0);
	for (long at = 0; at < n && count < MOST_PROCESSES; at += entry->size) {
		const char *name = (entry = (struct entry *)((char *)entries + at))->name;

		ids[count] = next_number(&name);
		count += ids[count] >= first;
	}
	return count;
}

/* The fields of /proc/PID/stat, counted from the first that follows the state. */
enum { PARENT, FLAGS = 5, MINOR_FAULTS, CHILDREN_USER = 12, CHILDREN_SYS, FIELDS };

/* Returns the process's state, or 0 if it is gone. */
static char read_stat(long pid, char name[NAME_SIZE], long fields[FIELDS])
{
	char text[512];
	long n = read_file(path_of(pid, "/stat"), text, sizeof text), start = 0, c = 0;
	const char *rest;

	while (n > 0 && text[n] != ')') /* the name may hold one too */
		n--;
	if (n <= 0)
		return 0;
	while (start < n && text[start++] != '(')
		;
	for (; c < NAME_SIZE - 1 && start + c < n; c++)
		name[c] = text[start + c];
	name[c] = 0;
	rest = text + n;
	for (int i = 0; i < FIELDS; i++)
		fields[i] = next_number(&rest);
	return text[n + 2];
}

u64 cpu_time(long pid)
{
	enum { CPUCLOCK_SCHED = 2 };
	struct timespec t = {0, 0};

	sys(clock_gettime, ~pid * 8 + CPUCLOCK_SCHED, &t, 0, 0);
	return nanoseconds(t);
}

long list_processes(struct process *list)
{
	static long ids[MOST_PROCESSES];
	long count = 0, fields[FIELDS];

	for (long i = 0, n = list_ids(1, ids); i < n; i++) {
		struct process *p = &list[count];
		char state, score[8];

		/* The kernel's threads have no session, and all that a script starts has one. */
		if (sys(getsid, ids[i], 0, 0, 0) <= 0 || !(state = read_stat(ids[i], p->name, fields)))
			continue;
		read_file(path_of(ids[i], "/oom_score_adj"), score, sizeof score);
		p->pid = ids[i];
		p->parent = fields[PARENT];
		p->cpu = cpu_time(p->pid) + (u64)(fields[CHILDREN_USER] + fields[CHILDREN_SYS]) * NS_A_TICK;
		p->running = state == 'R' || state == 'D';
		p->server = equal(score, "500\n"); /* which it has inherited from the script */
		count++;
	}
	return count;
}

/* Returns a process's anonymous memory, and gives what it has of files and shared memory. */
static long anonymous_memory(long pid, long *shared)
{
	char text[96];
	const char *fields = text;
	long resident;

	read_file(path_of(pid, "/statm"), text, sizeof text);
	next_number(&fields);
	resident = next_number(&fields) * PAGE_KB;
	*shared = next_number(&fields) * PAGE_KB;
	return resident - *shared;
}

/*
 * A forked process shares its parent's pages. Asking which ones (smaps) would take a walk of its page
 * tables, so it is given what it has beyond its parent, or a page for each fault if that is more.
 */
static long own_memory(long pid, long anonymous)
{
	enum { NEVER_EXECUTED = 0x40 };
	char name[NAME_SIZE];
	long fields[FIELDS], shared, beyond, touched;

	if (!read_stat(pid, name, fields))
		return 0;
	if (!(fields[FLAGS] & NEVER_EXECUTED) || fields[MINOR_FAULTS] >= anonymous / PAGE_KB)
		return anonymous;
	beyond = anonymous - anonymous_memory(fields[PARENT], &shared);
	touched = fields[MINOR_FAULTS] * PAGE_KB;
	return beyond > touched ? beyond : touched;
}

/* Sums the processes that have started since the shell. Of what they may share, the largest amount counts once. */
long memory_in_use(long shell)
{
	static long ids[MOST_PROCESSES];
	long sum = 0, most_shared = 0, shared, count = list_ids(shell, ids);

	for (long i = 0; i < count && count > 1; i++) {
		long own = anonymous_memory(ids[i], &shared);

		if (own > SMALL_PROCESS_KB && (own = own_memory(ids[i], own)) > SMALL_PROCESS_KB)
			sum += own - SMALL_PROCESS_KB;
		most_shared = shared > most_shared ? shared : most_shared;
	}
	return sum + most_shared;
}

void reset_peak(long pid)
{
	long fd = sys(open, path_of(pid, "/clear_refs"), O_WRONLY, 0, 0);

	sys(write, fd, "5", 1, 0);
	sys(close, fd, 0, 0, 0);
}

long peak_memory(long pid)
{
	static char status[2048];

	read_file(path_of(pid, "/status"), status, sizeof status);
	for (const char *p = status; *p; p++)
		if (p[0] == '\n' && p[1] == 'V' && p[2] == 'm' && p[3] == 'H')
			return next_number(&p);
	return 0;
}

/* Gives the disk's reads and writes so far, and its flushes. */
void count_disk(long counts[2])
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

void make_idle_class(long pid)
{
	enum { SCHED_IDLE = 5 };

	must(sys(sched_setscheduler, pid, SCHED_IDLE, &(int){0}, 0), "lower the spinner's priority");
}
#endif
