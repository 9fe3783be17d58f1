/* The entry point, and all that differs between the systems. */
#include "agent.h"

/* At entry the stack holds argc, then argv. */
#if defined(__x86_64__)
__asm__(".text\n.globl _start\n_start: mov (%rsp), %edi; lea 8(%rsp), %rsi; and $-16, %rsp; call start");
#else
__asm__(".text\n.globl _start\n_start: mov (%esp), %eax; lea 4(%esp), %edx; and $-16, %esp\n"
	"sub $8, %esp; push %edx; push %eax; call start");
#endif

#if defined(ON_FREEBSD)
/* Arguments lie on the stack above one spare word. A sixth is 0. Failure sets the carry flag. */
__asm__(".text\n.globl raw_syscall\nraw_syscall: mov 4(%esp), %eax\n"
	"push $0; push 28(%esp); push 28(%esp); push 28(%esp); push 28(%esp); push 28(%esp); push %eax\n"
	"int $0x80; jnc 1f; neg %eax\n1: add $28, %esp; ret");

long sys_pipe(int fds[2])
{
	int a = SYS_pipe, d;
	char failed;

	__asm__ volatile("int $0x80; setc %2" : "+a"(a), "=d"(d), "=c"(failed) : : "cc", "memory");
	fds[0] = a;
	fds[1] = d;
	return failed ? -a : 0;
}

void clear_immutable(const char *path) { sys(chflags, path, 0, 0, 0); }
void make_fifo(const char *path) { sys(mkfifo, path, 0600, 0, 0); }
void adopt_orphans(void) {}
void set_oom_score(const char *score) { (void)score; }

/* Without this, each restore of a snapshot would replay the same random numbers. */
void reseed(const char *seed)
{
	long fd = sys(open, "/dev/urandom", O_WRONLY, 0, 0);

	sys(write, fd, seed, length(seed), 0);
	sys(close, fd, 0, 0, 0);
}

#else
long raw_syscall(long number, long a, long b, long c, long d, long e)
{
#if defined(__x86_64__)
	register long r10 __asm__("r10") = d, r8 __asm__("r8") = e;

	__asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8) : "rcx", "r11", "memory");
#else
	__asm__ volatile("int $0x80" : "+a"(number) : "b"(a), "c"(b), "d"(c), "S"(d), "D"(e) : "memory");
#endif
	return number;
}

long sys_pipe(int fds[2]) { return sys(pipe, fds, 0, 0, 0); }
void make_fifo(const char *path) { sys(mknod, path, 0010600 /* S_IFIFO */, 0, 0); }

void clear_immutable(const char *path)
{
	enum { IMMUTABLE = 0x10, APPEND_ONLY = 0x20 };
	const unsigned long get_flags = 0x80006601 | sizeof(long) << 16, set_flags = 0x40006602 | sizeof(long) << 16;
	long fd = sys(open, path, O_RDONLY, 0, 0), flags = 0;

	if (sys(ioctl, fd, get_flags, &flags, 0) == 0) {
		flags &= ~(IMMUTABLE | APPEND_ONLY);
		sys(ioctl, fd, set_flags, &flags, 0);
	}
}

void adopt_orphans(void)
{
	enum { PR_SET_CHILD_SUBREAPER = 36 };

	sys(prctl, PR_SET_CHILD_SUBREAPER, 1, 0, 0);
}

void set_oom_score(const char *score)
{
	long fd = sys(open, "/proc/self/oom_score_adj", O_WRONLY, 0, 0);

	sys(write, fd, score, length(score), 0);
	sys(close, fd, 0, 0, 0);
}

void reseed(const char *seed)
{
	enum { RNDRESEEDCRNG = 0x5207 };
	long fd = sys(open, "/dev/urandom", O_WRONLY, 0, 0);

	sys(write, fd, seed, length(seed), 0);
	sys(ioctl, fd, RNDRESEEDCRNG, 0, 0);
	sys(close, fd, 0, 0, 0);
}
#endif

_Noreturn void sys_exit(int status)
{
	for (;;)
		sys(exit, status, 0, 0, 0);
}

/* FreeBSD 5.0 has no monotonic clock. */
struct timespec now(void)
{
	struct timespec t = {0, 0};

	if (sys(clock_gettime, CLOCK_MONOTONIC, &t, 0, 0) < 0)
		sys(clock_gettime, CLOCK_REALTIME, &t, 0, 0);
	return t;
}

struct timespec between(struct timespec from, struct timespec to)
{
	struct timespec d = {to.sec - from.sec, to.nsec - from.nsec};

	if (d.nsec < 0) {
		d.nsec += 1000000000;
		d.sec--;
	}
	return d;
}

u64 nanoseconds(struct timespec t) { return (u64)t.sec * 1000000000 + (u64)t.nsec; }

int shell_status(int status) { return status & 0x7f ? 128 + (status & 0x7f) : status >> 8 & 0xff; }

void nap(long microseconds)
{
	struct timespec t = {0, microseconds * 1000};

	sys(nanosleep, &t, 0, 0, 0);
}
