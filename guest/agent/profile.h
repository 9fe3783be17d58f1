/* What the two files of the profiler share. All of it is for Linux alone. */
#ifndef PROFILE_H
#define PROFILE_H

#include "agent.h"

typedef unsigned short u16;
typedef unsigned int u32;

#if defined(__x86_64__)
enum { CALL_fstat = 5, CALL_mmap = 9, CALL_ioctl = 16, CALL_pread = 17, CALL_perf_event_open = 298 };
enum { CALL_sched_getaffinity = 204, CALL_prlimit = 302 };
#else
enum { CALL_fstat = 197, CALL_mmap = 90, CALL_ioctl = 54, CALL_pread = 180, CALL_perf_event_open = 336 };
enum { CALL_sched_getaffinity = 242, CALL_prlimit = 340 };
#endif
enum { OPEN_NONBLOCK = 04000, OPEN_LARGE = 0100000, OPEN_CLOEXEC = 02000000 };

/* A system call with five arguments. On amd64 a sixth, the offset of mmap, is 0. */
static inline long call5(long call, long a, long b, long c, long d, long e)
{
#if defined(__x86_64__)
	register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = 0;

	__asm__ volatile("syscall" : "+a"(call) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9) : "rcx", "r11", "memory");
#else
	__asm__ volatile("int $0x80" : "+a"(call) : "b"(a), "c"(b), "d"(c), "S"(d), "D"(e) : "memory");
#endif
	return call;
}

/* profile_read.c */
void read_ranges(char **args);

#endif
