/*
 * Keeps the start of the command's stdout and the end of its stderr. This runs
 * within the timing, so all that can wait is done afterwards.
 */
#include "agent.h"

enum { STDOUT_KEPT = 256 << 10, STDERR_KEPT = 2048, COPIED = 16 << 20, STRIDE = 64, CHUNK = 65536, SHOWN_A_LINE = 4096 };

static unsigned long long output_bytes, error_bytes;
static unsigned char kept[STDOUT_KEPT], error_tail[STDERR_KEPT], buffer[CHUNK];
static unsigned rest_digest;

static unsigned mix(unsigned digest, unsigned char byte) { return (digest ^ byte) * 16777619u; }

long take_stdout(int fd, long copy_fd)
{
	long room = output_bytes < STDOUT_KEPT ? STDOUT_KEPT - (long)output_bytes : 0;
	unsigned char *to = room ? kept + output_bytes : buffer;
	long n = sys(read, fd, to, room && room < CHUNK ? room : CHUNK, 0);

	if (n <= 0)
		return n;
	if (copy_fd >= 0 && output_bytes < COPIED)
		sys(write, copy_fd, to, n, 0);
	/* A digest of every byte would cost more than the command's writing them. */
	for (long i = room ? n : (long)(-output_bytes % STRIDE); i < n; i += STRIDE)
		rest_digest = mix(rest_digest, to[i]);
	output_bytes += (unsigned long)n;
	return n;
}

long take_stderr(int fd)
{
	long n = sys(read, fd, buffer, CHUNK, 0);

	for (long i = n > STDERR_KEPT ? n - STDERR_KEPT : 0; i < n; i++)
		error_tail[(error_bytes + (unsigned long)i) % STDERR_KEPT] = buffer[i];
	error_bytes += n > 0 ? (unsigned long)n : 0;
	return n;
}

static long kept_bytes(void) { return output_bytes < STDOUT_KEPT ? (long)output_bytes : STDOUT_KEPT; }

/* Returns the digest of what is kept, then that of the rest, as 16 digits. */
static const char *digest(void)
{
	static char text[17];
	unsigned sum = 2166136261u;

	if (text[0])
		return text;
	for (long i = 0, n = kept_bytes(); i < n; i++)
		sum = mix(sum, kept[i]);
	for (int i = 0; i < 16; i++)
		text[i] = "0123456789abcdef"[(i < 8 ? sum : rest_digest) >> (28 - i % 8 * 4) & 15];
	return text;
}

void show_stdout(const char *known_digest)
{
	if (equal(known_digest, digest()))
		return;
	for (long at = 0, left = kept_bytes(); at == 0 || left > 0; at += SHOWN_A_LINE, left -= SHOWN_A_LINE) {
		put("stdout");
		put_bytes("text", kept + at, left < SHOWN_A_LINE ? left : SHOWN_A_LINE);
		flush(1);
	}
}

void put_output(void)
{
	put(" output=0x");
	for (int shift = 56; shift >= 0; shift -= 8)
		put_hex((unsigned char)(output_bytes >> shift));
	put(" digest=");
	put(digest());
	put(" stderr=");
	for (unsigned long long i = error_bytes > STDERR_KEPT ? error_bytes - STDERR_KEPT : 0; i < error_bytes; i++)
		put_hex(error_tail[i % STDERR_KEPT]);
}
