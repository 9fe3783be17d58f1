/*
 * Runs one command and prints what it cost.
 *
 * Three processes take part, so that no signal handler is needed: the agent
 * drains the command's output and keeps the time limit, while its child, the
 * waiter, sits in wait4 for the command and reports through a pipe.
 */
#include "agent.h"

enum { SETTLE_MS = 5 };
/* The first two are OUT and ERR. Through START the agent tells the waiter that it is ready. */
enum { EXITS = STREAMS, REPORT, START, PIPES };

/* A job is what the arguments ask for. main.c describes them. */
struct job {
	int timed, pass_output, in_container, spin, whole, slow;
	long limit_ms, expected;
	const char *output, *known, *fifo;
	char **env, **argv;
};

struct began { long pid; struct timespec at; u64 idle; };
struct ended { int status; struct timespec at; u64 idle; struct rusage usage; };

static struct job job;
static int pipes[PIPES][2];
static long copy_fd = -1;
static u64 withheld;

static void read_arguments(char **args)
{
	job.timed = equal(args[0], "time");
	job.limit_ms = number(args[1]);
	job.output = args[2];
	job.pass_output = equal(args[2], "3");
	job.known = args[3];
	job.spin = equal(args[4], "1");
	job.in_container = equal(args[4], "-");
	for (args += 5; args[0] && args[1]; args++) {
		if (equal(*args, "-whole"))
			job.whole = 1;
		else if (equal(*args, "-slow"))
			job.slow = !job.in_container;
		else if (equal(*args, "-expect"))
			job.expected = number(*++args);
		else if (equal(*args, "-exits"))
			job.fifo = *++args;
		else
			break;
	}
	for (job.env = args; *args && !equal(*args, "--");)
		args++;
	if (!args[0] || !args[1])
		must(-1, "find the command");
	*args = 0;
	job.argv = args + 1;
}

static long milliseconds_since(struct timespec start)
{
	struct timespec d = between(start, now());

	return d.sec * 1000 + d.nsec / 1000000;
}

static _Noreturn void be_command(void)
{
	struct began began;

	began.pid = must(sys(setsid, 0, 0, 0, 0), "start a session");
	sys(setpriority, 0, 0, 0, 0);
	set_oom_score("500");
	sys(dup2, job.pass_output ? 3 : pipes[OUT][1], 1, 0, 0);
	sys(dup2, pipes[ERR][1], 2, 0, 0);
	for (int fd = 3; fd <= pipes[START][1]; fd++)
		if (fd != pipes[REPORT][1])
			sys(close, fd, 0, 0, 0);
	began.idle = idle_time();
	began.at = now();
	sys(write, pipes[REPORT][1], &began, sizeof began, 0);
	sys(close, pipes[REPORT][1], 0, 0, 0);
	must(sys(execve, job.argv[0], job.argv, job.env, 0), "start the command");
	sys_exit(1);
}

static _Noreturn void be_waiter(void)
{
	static struct ended ended;
	long pid;

	sys(close, pipes[START][1], 0, 0, 0);
	sys(read, pipes[START][0], &pid, 1, 0);
	if ((pid = must(sys(fork, 0, 0, 0, 0), "fork")) == 0)
		be_command();
	must(sys(wait4, pid, &ended.status, 0, &ended.usage), "wait");
	ended.at = now();
	ended.idle = idle_time();
	sys(write, pipes[REPORT][1], &ended, sizeof ended, 0);
	sys_exit(0);
}

static void take(int which)
{
	if (which == EXITS) {
		take_exits(pipes[EXITS][0]);
	} else if (take_output(which, pipes[which][0], which == OUT ? copy_fd : -1) <= 0) {
		sys(close, pipes[which][0], 0, 0, 0);
		pipes[which][0] = -1; /* poll skips it */
	}
}

/* Waits for the first `count` pipes, takes what output there is, and returns a bit for each that was ready. */
static int drain(int count, long timeout_ms)
{
	struct pollfd fds[PIPES];
	int ready = 0;

	for (int i = 0; i < count; i++)
		fds[i] = (struct pollfd){pipes[i][0], POLLIN, 0};
	sys(poll, fds, count, timeout_ms, 0);
	for (int i = 0; i < count; i++) {
		if (fds[i].revents == 0)
			continue;
		ready |= 1 << i;
		if (i != REPORT)
			take(i);
	}
	return ready;
}

/* A server that a setup script leaves behind would die of SIGPIPE without a reader. */
static void leave_reader(void)
{
	if ((pipes[OUT][0] < 0 && pipes[ERR][0] < 0) || sys(fork, 0, 0, 0, 0) != 0)
		return;
	sys(setsid, 0, 0, 0, 0);
	for (int fd = 0; fd <= pipes[START][1]; fd++)
		if (fd != pipes[OUT][0] && fd != pipes[ERR][0])
			sys(close, fd, 0, 0, 0);
	for (;;) {
		struct pollfd fds[] = {{pipes[OUT][0], POLLIN, 0}, {pipes[ERR][0], POLLIN, 0}};
		static char dropped[4096];

		if (fds[OUT].fd < 0 && fds[ERR].fd < 0)
			sys_exit(0);
		sys(poll, fds, STREAMS, -1, 0);
		for (int i = 0; i < STREAMS; i++)
			if (fds[i].revents && sys(read, fds[i].fd, dropped, sizeof dropped, 0) <= 0)
				pipes[i][0] = -1;
	}
}

static void receive(void *message, long size)
{
	if (sys(read, pipes[REPORT][0], message, size, 0) != size)
		must(-1, "hear from the waiter");
}

static void print(const struct began *began, const struct ended *ended, int timed_out)
{
	const struct rusage *u = &ended->usage;

	put("sample");
	put_seconds("real", between(began->at, ended->at));
	put_seconds("user", (struct timespec){u->utime.sec, u->utime.usec * 1000});
	put_seconds("sys", (struct timespec){u->stime.sec, u->stime.usec * 1000});
	put_field("maxrss", (unsigned long)u->maxrss);
	put_field("minflt", (unsigned long)u->minflt);
	put_field("majflt", (unsigned long)u->majflt);
	put_field("inblock", (unsigned long)u->inblock);
	put_field("nvcsw", (unsigned long)u->nvcsw);
	put_field("nivcsw", (unsigned long)u->nivcsw);
	put_field("exit", (unsigned long)shell_status(ended->status));
	put_field("timeout", (unsigned long)timed_out);
	put_output();
	put_exits(began->pid);
	if (job.timed) {
		if (withheld)
			put_wide("withheld", withheld);
		put_memory();
		put_guest(ended->idle - began->idle, u);
	}
	flush(1);
}

/* Starts the command, and returns the id of its waiter. */
static long begin(void)
{
	long waiter;

	if (!job.pass_output && !equal(job.output, "-"))
		copy_fd = must(sys(open, job.output, O_WRONLY | O_CREAT | O_TRUNC, 0644, 0), "create the output file");
	pipes[EXITS][0] = job.fifo || !job.in_container ? (int)watch_exits(job.fifo) : -1;
	pipes[EXITS][1] = -1;
	if (job.timed && job.spin)
		start_spinner();
	if (job.timed)
		watch_guest(!job.in_container);
	for (int i = 0; i < PIPES; i++) /* START is last, so no descriptor of ours lies above it */
		if (i != EXITS)
			must(sys_pipe(pipes[i]), "make a pipe");
	if ((waiter = must(sys(fork, 0, 0, 0, 0), "fork")) == 0)
		be_waiter();
	expect_output(job.expected, job.whole);
	if (job.timed && !job.in_container)
		nap(SETTLE_MS * 1000); /* the network finishes with the request that started us */
	for (int i = 0; i < PIPES; i++)
		sys(close, pipes[i][1], 0, 0, 0);
	return waiter;
}

/* Keeps the CPU until a third of the time so far has been withheld, and returns the milliseconds until more is due. */
static long withhold(long elapsed_ms)
{
	enum { GAP_MS = 4, NS_A_MS = 1000000 };
	const u64 before = nanoseconds(now()), due = (u64)elapsed_ms * NS_A_MS;
	u64 taken = 0;

	for (; 3 * (withheld + taken) < due + taken; taken = nanoseconds(now()) - before)
		for (int i = 0; i < 10; i++)
			spin();
	withheld += taken;
	return GAP_MS;
}

/* Follows the command to its end, and returns whether the time limit came first. */
static int follow(const struct began *began)
{
	for (;;) {
		long elapsed = milliseconds_since(began->at);
		long left = job.limit_ms - elapsed + (long)((digesting_time() + withheld) >> 20); /* nearly milliseconds */
		long wait = job.timed ? watch_memory(began->pid, elapsed) : left;

		if (job.slow)
			wait = withhold(elapsed);
		if (drain(START, left <= 0 ? 0 : wait < left ? wait : left) & 1 << REPORT)
			return 0;
		if (left <= 0)
			return 1;
	}
}

void run(char **args)
{
	static struct began began;
	static struct ended ended;
	long waiter;
	int timed_out;

	read_arguments(args);
	/* The limit must hold against a command that takes all the CPU or memory. */
	sys(setpriority, 0, 0, -20, 0);
	set_oom_score("-1000");
	waiter = begin();
	receive(&began, sizeof began);
	timed_out = follow(&began);
	/* What we kill from here on is no crash. The last poll has emptied the FIFO. */
	stop_accounting();
	pipes[EXITS][0] = -1;
	if (timed_out)
		sys(kill, -began.pid, SIGKILL, 0, 0);
	receive(&ended, sizeof ended);
	sys(wait4, waiter, 0, 0, 0);
	if (job.timed) {
		end_leftovers();
		sys(kill, -began.pid, SIGKILL, 0, 0); /* in case the system does not list its processes */
	}
	/* Bounded, since something that we could not kill may write on. */
	for (int i = 0; i < 32 && drain(REPORT, 0); i++)
		;
	if (!job.timed)
		leave_reader();
	if (!equal(job.known, "-"))
		show_output(job.known);
	print(&began, &ended, timed_out);
}
