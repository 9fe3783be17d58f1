/*
 * Runs one command and prints what it cost.
 *
 * Three processes take part, so that no signal handler is needed: the agent
 * drains the command's output and keeps the time limit, while its child, the
 * waiter, sits in wait4 for the command and reports through a pipe.
 */
#include "agent.h"

enum { SETTLE_MS = 5 };
enum { OUT, ERR, REPORT, PIPES };

struct began { long pid; struct timespec at, idle; };
struct ended { int status; struct timespec at, idle; struct rusage usage; };

static int pipes[PIPES][2];
static long copy_fd = -1;

struct timespec between(struct timespec from, struct timespec to)
{
	struct timespec d = {to.sec - from.sec, to.nsec - from.nsec};

	if (d.nsec < 0) {
		d.nsec += 1000000000;
		d.sec--;
	}
	return d;
}

static long milliseconds_since(struct timespec start)
{
	struct timespec d = between(start, now());

	return d.sec * 1000 + d.nsec / 1000000;
}

static _Noreturn void be_command(char **argv, char **env, int pass_output)
{
	struct began began;

	began.pid = must(sys(setsid, 0, 0, 0, 0), "start a session");
	sys(setpriority, 0, 0, 0, 0);
	set_oom_score("500");
	sys(dup2, pass_output ? 3 : pipes[OUT][1], 1, 0, 0);
	sys(dup2, pipes[ERR][1], 2, 0, 0);
	for (int fd = 3; fd < pipes[REPORT][1]; fd++)
		sys(close, fd, 0, 0, 0);
	began.idle = idle_time();
	began.at = now();
	sys(write, pipes[REPORT][1], &began, sizeof began, 0);
	sys(close, pipes[REPORT][1], 0, 0, 0);
	must(sys(execve, argv[0], argv, env, 0), "start the command");
	sys_exit(1);
}

static _Noreturn void be_waiter(char **argv, char **env, int pass_output)
{
	static struct ended ended;
	long pid = must(sys(fork, 0, 0, 0, 0), "fork");

	if (pid == 0)
		be_command(argv, env, pass_output);
	must(sys(wait4, pid, &ended.status, 0, &ended.usage), "wait");
	ended.at = now();
	ended.idle = idle_time();
	sys(write, pipes[REPORT][1], &ended, sizeof ended, 0);
	sys_exit(0);
}

static void take(int which)
{
	if ((which == OUT ? take_stdout(pipes[OUT][0], copy_fd) : take_stderr(pipes[ERR][0])) <= 0) {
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
	for (int fd = 0; fd <= 3; fd++)
		if (fd != pipes[OUT][0])
			sys(close, fd, 0, 0, 0);
	copy_fd = -1;
	while (pipes[OUT][0] >= 0 || pipes[ERR][0] >= 0)
		drain(REPORT, -1);
	sys_exit(0);
}

static void receive(void *message, long size)
{
	if (sys(read, pipes[REPORT][0], message, size, 0) != size)
		must(-1, "hear from the waiter");
}

static void print(const struct began *began, const struct ended *ended, int timed_out)
{
	const struct rusage *u = &ended->usage;
	int signal = ended->status & 0x7f;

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
	put_field("exit", (unsigned long)(signal ? 128 + signal : ended->status >> 8 & 0xff));
	put_field("timeout", (unsigned long)timed_out);
	put_output();
	put_guest(began->pid, between(began->idle, ended->idle));
	flush(1);
}

/* args: time|do LIMIT_MS OUTPUT SHOWN SPIN [NAME=VALUE...] -- PROGRAM [ARGUMENT...] */
void run(char **args)
{
	static struct began began;
	static struct ended ended;
	int timed = equal(args[0], "time"), pass_output = equal(args[2], "3"), timed_out = 0;
	long limit = number(args[1]), waiter;
	char **env = args + 5, **argv = env;

	while (*argv && !equal(*argv, "--"))
		argv++;
	if (!argv[0] || !argv[1])
		must(-1, "find the command");
	*argv++ = 0;

	/* The limit must hold against a command that takes all the CPU or memory. */
	sys(setpriority, 0, 0, -20, 0);
	set_oom_score("-1000");
	if (!pass_output && !equal(args[2], "-"))
		copy_fd = must(sys(open, args[2], O_WRONLY | O_CREAT | O_TRUNC, 0600, 0), "create the output file");
	watch_guest(timed, equal(args[4], "1"));
	for (int i = 0; i < PIPES; i++)
		must(sys_pipe(pipes[i]), "make a pipe");
	if (timed) {
		adopt_orphans();
		nap(SETTLE_MS * 1000); /* the network finishes with the request that started us */
	}
	waiter = must(sys(fork, 0, 0, 0, 0), "fork");
	if (waiter == 0)
		be_waiter(argv, env, pass_output);
	for (int i = 0; i < PIPES; i++)
		sys(close, pipes[i][1], 0, 0, 0);

	receive(&began, sizeof began);
	for (;;) {
		long left = limit - milliseconds_since(began.at);

		if (drain(PIPES, left > 0 ? left : 0) & 1 << REPORT)
			break;
		if (left <= 0) {
			timed_out = 1;
			break;
		}
	}
	stop_watching(); /* what we kill from here on is no crash */
	if (timed || timed_out)
		sys(kill, -began.pid, SIGKILL, 0, 0);
	receive(&ended, sizeof ended);
	sys(wait4, waiter, 0, 0, 0);
	if (timed)
		kill_orphans();
	/* Bounded, since something that we could not kill may write on. */
	for (int i = 0; i < 32 && drain(REPORT, 0); i++)
		;
	if (!timed)
		leave_reader();
	if (!equal(args[3], "-"))
		show_stdout(args[3]);
	print(&began, &ended, timed_out);
}
