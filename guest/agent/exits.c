/*
 * The statuses that a script hides, as in a pipeline or a substitution. Linux's
 * process accounting has them at no cost. Where that is not to be had, the host
 * has made the script write them to a FIFO, as lines of "STATUS NAME".
 */
#include "agent.h"

enum { MOST_EXITS = 64, SIGPIPE = 13, NOT_FOUND = 127, SIGNALLED = 128, SIGNALS = 32 };

/* An exit is abnormal if one of the script's own commands was not found or was killed. */
static struct { unsigned char status, abnormal; char name[NAME_SIZE]; } exits[MOST_EXITS];
static int exit_count, listening;

static void add_exit(long status, int abnormal, const char *name)
{
	int i = 0;

	while (i < exit_count && !(exits[i].status == status && equal(exits[i].name, name)))
		i++;
	if (i == MOST_EXITS || status == 0 || status == SIGNALLED + SIGPIPE)
		return;
	exit_count += i == exit_count;
	exits[i].status = (unsigned char)status;
	exits[i].abnormal |= (unsigned char)abnormal;
	for (int c = 0; c < NAME_SIZE - 1 && name[c]; c++)
		exits[i].name[c] = name[c];
}

void take_exits(long fifo_fd)
{
	static char text[(64 << 10) + 1]; /* all that a FIFO holds, so no line is cut */
	long n = sys(read, fifo_fd, text, sizeof text - 1, 0);

	for (long at = 0, start = 0; at < n; at++) {
		const char *line = text + start;
		long status;

		if (text[at] != '\n')
			continue;
		text[at] = 0;
		start = at + 1;
		if ((status = next_number(&line)) > 0 && *line == ' ')
			add_exit(status, status == NOT_FOUND || (status > SIGNALLED && status < SIGNALLED + SIGNALS), line + 1);
	}
}

#if defined(ON_FREEBSD)
/* FreeBSD's accounts hold no status. */
static void start_accounting(void) {}
void stop_accounting(void) {}
static int read_accounts(long shell) { return (void)shell, 0; }
#else
static const char accounts[] = "/dev/shm/slowsince.acct";
static int accounting;

static void start_accounting(void)
{
	sys(close, sys(open, accounts, O_WRONLY | O_CREAT | O_TRUNC, 0600, 0), 0, 0, 0);
	accounting = sys(acct, accounts, 0, 0, 0) == 0;
}

void stop_accounting(void)
{
	if (accounting)
		sys(acct, 0, 0, 0, 0);
}

/* One process's end, in the kernel's accounting format 3. */
struct account {
	unsigned char flags, version;
	unsigned short tty;
	unsigned status, uid, gid, pid, parent, unused[6];
	char name[NAME_SIZE];
};

/* Adds the exits of all processes but the shell, and returns whether the kernel told of them. */
static int read_accounts(long shell)
{
	enum { NEVER_EXECUTED = 1, PIDS = 1 << 16 };
	static struct account ends[1 << 16];
	static char is_shell[PIDS], abnormal[sizeof ends / sizeof *ends];
	long count = accounting ? read_file(accounts, (char *)ends, sizeof ends) / (long)sizeof *ends : 0;

	is_shell[shell % PIDS] = 1;
	/* Backwards, since a subshell ends after its children. */
	for (long i = count - 1; i >= 0; i--) {
		struct account *a = &ends[i];

		a->name[NAME_SIZE - 1] = 0;
		if (a->version != 3)
			return 0;
		if (a->pid == (unsigned)shell) {
			is_shell[shell % PIDS] = equal(a->name, "sh"); /* with exec, the script becomes some other program */
		} else if (is_shell[a->parent % PIDS]) {
			is_shell[a->pid % PIDS] = a->flags & NEVER_EXECUTED;
			abnormal[i] = a->status & 0x7f || (a->status == NOT_FOUND << 8 && a->flags & NEVER_EXECUTED);
		}
	}
	/* The abnormal ones go first, so that a full table does not lose them. */
	for (int wanted = 1; wanted >= 0; wanted--)
		for (long i = 0; i < count; i++)
			if (abnormal[i] == wanted && ends[i].pid != (unsigned)shell)
				add_exit(shell_status((int)ends[i].status), wanted, ends[i].name);
	return accounting;
}
#endif

/* Returns the descriptor to give take_exits when it is ready, or a negative number. */
long watch_exits(const char *fifo)
{
	long fd;

	if (!fifo) {
		start_accounting();
		return -1;
	}
	make_fifo(fifo);
	fd = sys(open, fifo, O_RDWR, 0, 0); /* as a writer too, so that it never ends */
	listening = sys(fchmod, fd, 0666, 0, 0) == 0;
	return fd;
}

void put_exits(long shell)
{
	if (!listening && !read_accounts(shell))
		return;
	put(" exits=");
	for (int i = 0; i < exit_count; i++) {
		put_hex(exits[i].status);
		put_hex(exits[i].abnormal);
		put_name(exits[i].name);
	}
}
