/*
 * The system calls that the agent makes, for Linux/amd64, Linux/i386 and
 * FreeBSD/i386. There is no libc: one would tie the agent to a release.
 * Every call returns a negative errno on failure.
 */
#ifndef SYS_H
#define SYS_H

typedef unsigned long long u64;

#if defined(ON_FREEBSD)
/* These numbers hold from 4.11 on. An unknown one would raise SIGSYS. */
enum {
	SYS_exit = 1, SYS_fork = 2, SYS_read = 3, SYS_write = 4, SYS_open = 5, SYS_close = 6,
	SYS_wait4 = 7, SYS_chdir = 12, SYS_chflags = 34, SYS_kill = 37, SYS_pipe = 42, SYS_execve = 59,
	SYS_dup2 = 90, SYS_setpriority = 96, SYS_fchown = 123, SYS_mkdir = 136, SYS_setsid = 147, SYS_poll = 209,
	SYS_accept = 30, SYS_socket = 97, SYS_bind = 104, SYS_setsockopt = 105, SYS_listen = 106, SYS_settimeofday = 122,
	SYS_clock_gettime = 232, SYS_nanosleep = 240, SYS_getpid = 20, SYS_fchmod = 124, SYS_mkfifo = 132,
	SYS_rtprio = 166, SYS_sysctl = 202, SYS_sched_yield = 331,
	O_CREAT = 0x200, O_TRUNC = 0x400, CLOCK_MONOTONIC = 4,
};
#elif defined(__x86_64__)
enum {
	SYS_read = 0, SYS_write = 1, SYS_open = 2, SYS_close = 3, SYS_poll = 7, SYS_ioctl = 16,
	SYS_pipe = 22, SYS_dup2 = 33, SYS_nanosleep = 35, SYS_fork = 57, SYS_execve = 59, SYS_exit = 60,
	SYS_wait4 = 61, SYS_kill = 62, SYS_chdir = 80, SYS_mkdir = 83, SYS_fchown = 93, SYS_setsid = 112,
	SYS_sched_yield = 24, SYS_socket = 41, SYS_accept = 43, SYS_bind = 49, SYS_listen = 50, SYS_setsockopt = 54,
	SYS_sched_setscheduler = 144, SYS_acct = 163, SYS_settimeofday = 164,
	SYS_setpriority = 141, SYS_prctl = 157, SYS_clock_gettime = 228,
	SYS_lseek = 8, SYS_getpid = 39, SYS_fchmod = 91, SYS_getsid = 124, SYS_mknod = 133, SYS_getdents = 217,
	O_CREAT = 0x40, O_TRUNC = 0x200, CLOCK_MONOTONIC = 1,
};
#else
enum {
	SYS_exit = 1, SYS_fork = 2, SYS_read = 3, SYS_write = 4, SYS_open = 5, SYS_close = 6,
	SYS_execve = 11, SYS_chdir = 12, SYS_kill = 37, SYS_mkdir = 39, SYS_pipe = 42, SYS_ioctl = 54,
	SYS_dup2 = 63, SYS_setsid = 66, SYS_setpriority = 97, SYS_wait4 = 114, SYS_nanosleep = 162,
	SYS_acct = 51, SYS_settimeofday = 79, SYS_sched_setscheduler = 156, SYS_sched_yield = 158,
	SYS_socket = 359, SYS_bind = 361, SYS_listen = 363, SYS_accept = 364, SYS_setsockopt = 366,
	SYS_poll = 168, SYS_prctl = 172, SYS_fchown = 207 /* the one for 32-bit ids */, SYS_clock_gettime = 265,
	SYS_mknod = 14, SYS_lseek = 19, SYS_getpid = 20, SYS_fchmod = 94, SYS_getsid = 147, SYS_getdents = 220,
	O_CREAT = 0x40, O_TRUNC = 0x200, CLOCK_MONOTONIC = 1,
};
#endif

enum { O_RDONLY = 0, O_WRONLY = 1, O_RDWR = 2, CLOCK_REALTIME = 0, POLLIN = 1, SIGKILL = 9, WNOHANG = 1, EEXIST = 17 };

struct timespec { long sec, nsec; };
struct timeval { long sec, usec; };
struct pollfd { int fd; short events, revents; };
struct rusage {
	struct timeval utime, stime;
	long maxrss, ixrss, idrss, isrss, minflt, majflt, nswap, inblock, oublock;
	long msgsnd, msgrcv, nsignals, nvcsw, nivcsw;
};

long raw_syscall(long number, long a, long b, long c, long d, long e);
#define sys5(name, a, b, c, d, e) raw_syscall(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e))
#define sys(name, a, b, c, d) sys5(name, a, b, c, d, 0)

long sys_pipe(int fds[2]);
_Noreturn void sys_exit(int status);
void make_fifo(const char *path);
struct timespec now(void);
struct timespec between(struct timespec from, struct timespec to);
u64 nanoseconds(struct timespec t);
void nap(long microseconds); /* less than a second */
int shell_status(int wait_status); /* the exit code, or 128 plus the signal */
void clear_immutable(const char *path);
void reseed(const char *seed);

/* What only Linux can do. On FreeBSD these do nothing. */
void adopt_orphans(void);
void set_oom_score(const char *score);

#endif
