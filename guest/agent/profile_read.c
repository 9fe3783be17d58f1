/*
 * Prints parts of files, so that the host gets a program's symbols, or the few
 * bytes at each sampled address, without the whole file.
 *
 *   agent profile read [/PATH [OFFSET LENGTH]...]...
 *
 * The numbers are in hex. For each path it prints the inode and the size, as 64
 * bits each and both 0 if the file does not open. For each range it prints
 * chunks, each after its length in 32 bits, and ends with an empty one.
 */
#include "agent.h"

#if !defined(ON_FREEBSD)
#include "profile.h"

static char pending[1 << 17];
static unsigned long pending_size;

static void send_pending(void)
{
	for (unsigned long at = 0; at < pending_size;)
		at += (unsigned long)must(sys(write, 1, pending + at, pending_size - at, 0), "write");
	pending_size = 0;
}

/* Returns room for at least half of the buffer. */
static char *room(void)
{
	if (pending_size > sizeof pending / 2)
		send_pending();
	return pending + pending_size;
}

static void send_number(u64 n, int size)
{
	char *to = room();

	for (int i = 0; i < size; i++, n >>= 8)
		to[i] = (char)n;
	pending_size += (unsigned long)size;
}

static u64 hex_number(const char *s)
{
	u64 n = 0;

	for (; *s; s++)
		n = n << 4 | (u64)(*s <= '9' ? *s - '0' : *s - 'a' + 10);
	return n;
}

static void send_identity(long fd)
{
	/* Where struct stat, or on i386 struct stat64, has them, in words of 32 bits. */
	enum { INODE = sizeof(long) == 8 ? 2 : 22, SIZE = sizeof(long) == 8 ? 12 : 11 };
	static u32 stat[36];
	int known = call5(CALL_fstat, fd, (long)stat, 0, 0, 0) == 0;

	send_number(known ? stat[INODE] | (u64)stat[INODE + 1] << 32 : 0, 8);
	send_number(known ? stat[SIZE] | (u64)stat[SIZE + 1] << 32 : 0, 8);
}

static void send_range(long fd, u64 offset, u64 left)
{
	enum { CHUNK = sizeof pending / 4 };

	while (left > 0) {
		/* i386 takes the offset in two halves; amd64 ignores the last argument. */
		long n = call5(CALL_pread, fd, (long)(room() + 4), left < CHUNK ? (long)left : CHUNK,
			(long)offset, (long)(offset >> 32));

		if (n <= 0)
			break;
		send_number((u64)n, 4);
		pending_size += (unsigned long)n;
		offset += (u64)n;
		left -= (u64)n;
	}
	send_number(0, 4);
}

void read_ranges(char **args)
{
	long fd = -1;

	for (; *args; args++) {
		if (**args == '/') {
			sys(close, fd, 0, 0, 0);
			fd = sys(open, *args, O_RDONLY | OPEN_NONBLOCK | OPEN_LARGE, 0, 0);
			send_identity(fd);
		} else if (args[1]) {
			send_range(fd, hex_number(args[0]), hex_number(args[1]));
			args++;
		}
	}
	send_pending();
}
#endif
