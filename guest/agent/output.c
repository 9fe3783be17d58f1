/*
 * Keeps what the command prints. Within the timing it is only read into memory.
 * All that can wait is done afterwards.
 */
#include "agent.h"

enum {
	STDOUT_KEPT = 8 << 20, STDERR_KEPT = 1 << 20,
	RING = 64 << 10, /* what is not kept passes through so many bytes, which a pipe holds */
	STDERR_TAIL = 2048, COPIED = 16 << 20, STRIDE = 64, SHOWN_A_LINE = 16 << 10, PAGE = 4096,
	/* The first block of lines, and the share by which each later one grows. Package record has the same. */
	HEAD_LINES = 30, GROWTH = 8, MOST_BLOCKS = 160,
};

/* The digests of an output's blocks of lines, as far as it has been read. */
struct blocks {
	unsigned digests[MOST_BLOCKS], count, lines, last_line;
	unsigned line, line_without_digits; /* the digests of the line in progress */
	unsigned char previous, has_text, after_separator, has_date;
};

static struct stream {
	unsigned char *data;
	long room;
	u64 size;
	unsigned rest_digest; /* of every STRIDE-th byte that is not kept: enough to tell most outputs apart */
	struct blocks blocks;
} streams[STREAMS];

static int digest_whole;
static u64 digesting;

static inline __attribute__((always_inline)) unsigned mix(unsigned digest, unsigned value)
{
	return (digest ^ value) * 16777619u;
}

static long kept(const struct stream *s) { return s->size < (u64)s->room ? (long)s->size : s->room; }

static long offset(const struct stream *s, u64 byte)
{
	return byte < (u64)s->room ? (long)byte : s->room + (long)(byte % RING);
}

/* Call it after forking, or the command would be charged with the pages that it touches. */
void expect_output(long bytes, int whole)
{
	static unsigned char out[STDOUT_KEPT + RING], err[STDERR_KEPT + RING];

	streams[OUT].data = out, streams[OUT].room = STDOUT_KEPT;
	streams[ERR].data = err, streams[ERR].room = STDERR_KEPT;
	for (long at = 0; at < bytes && at < (long)sizeof out; at += PAGE)
		*(volatile unsigned char *)&out[at] = 0;
	digest_whole = whole;
}

static void end_line(struct blocks *b)
{
	unsigned *digest;

	if (b->count == 0 || (b->lines == b->last_line && b->count < MOST_BLOCKS))
		b->last_line = b->count++ == 0 ? HEAD_LINES : b->last_line + b->last_line / GROWTH;
	digest = &b->digests[b->count - 1];
	*digest = mix(*digest ^ *digest >> 15, b->has_date ? b->line_without_digits : b->line) + 1;
	b->lines++;
	b->line = b->line_without_digits = b->has_text = b->has_date = 0;
}

static inline __attribute__((always_inline)) int is_digit(unsigned char c) { return c >= '0' && c <= '9'; }

/* Spacing does not count, nor do the digits of a line with something like 1:2, 1-2 or 1/2 in it. */
static void digest_lines(struct blocks *b, const unsigned char *text, long count)
{
	for (const unsigned char *end = text + count; text < end; b->previous = *text++) {
		unsigned char c = *text;

		b->has_date |= b->after_separator && is_digit(c);
		b->after_separator = is_digit(b->previous) && (c == ':' || c == '-' || c == '/');
		if (c == '\n' || c == '\r') {
			if (b->has_text)
				end_line(b);
			continue;
		}
		b->has_text = 1;
		if (c == ' ' || c == '\t')
			continue;
		b->line = mix(b->line, c) + 1;
		if (!is_digit(c))
			b->line_without_digits = mix(b->line_without_digits, c) + 1;
	}
}

static void digest_overflow(struct stream *s, const unsigned char *text, long count)
{
	struct timespec start;

	for (long i = (long)(-s->size % STRIDE); i < count; i += STRIDE)
		s->rest_digest = mix(s->rest_digest, text[i]);
	if (!digest_whole)
		return;
	start = now();
	if (s->size == (u64)s->room)
		digest_lines(&s->blocks, s->data, s->room);
	digest_lines(&s->blocks, text, count);
	digesting += nanoseconds(between(start, now()));
}

u64 digesting_time(void) { return digesting; }

long take_output(int stream, int fd, long copy_fd)
{
	struct stream *s = &streams[stream];
	long at = offset(s, s->size), n = sys(read, fd, s->data + at, s->room + (at < s->room ? 0 : RING) - at, 0);

	if (n <= 0)
		return n;
	if (copy_fd >= 0 && s->size < COPIED)
		sys(write, copy_fd, s->data + at, n, 0);
	if (at >= s->room)
		digest_overflow(s, s->data + at, n);
	s->size += (unsigned long)n;
	return n;
}

/* Returns the digest of stdout and then that of stderr, as 16 digits each. */
static const char *digest(void)
{
	static char text[16 * STREAMS + 1];

	for (int stream = 0; stream < STREAMS && !text[16 * stream]; stream++) {
		const struct stream *s = &streams[stream];
		unsigned sum = 2166136261u;

		for (long i = 0, n = kept(s); i < n; i++)
			sum = mix(sum, s->data[i]);
		for (int i = 0; i < 16; i++)
			text[16 * stream + i] = "0123456789abcdef"[(i < 8 ? sum : s->rest_digest) >> (28 - i % 8 * 4) & 15];
	}
	return text;
}

void show_output(const char *known_digest)
{
	for (int stream = 0; stream < STREAMS; stream++) {
		struct stream *s = &streams[stream];
		const char *kind = stream == OUT ? "stdout" : "stderr";

		if (s->blocks.has_text)
			end_line(&s->blocks);
		if (s->blocks.count > 0) {
			put(kind);
			put_bytes("blocks", s->blocks.digests, (long)(s->blocks.count * sizeof *s->blocks.digests));
			flush(1);
		}
		if (equal(known_digest, digest()))
			continue;
		for (long at = 0, left = kept(s); at == 0 || left > 0; at += SHOWN_A_LINE, left -= SHOWN_A_LINE) {
			put(kind);
			put_bytes("text", s->data + at, left < SHOWN_A_LINE ? left : SHOWN_A_LINE);
			flush(1);
		}
	}
}

void put_output(void)
{
	const struct stream *err = &streams[ERR];

	put_wide("output", streams[OUT].size);
	put_wide("errors", err->size);
	put(" digest=");
	put(digest());
	put(" stderr=");
	for (u64 i = err->size > STDERR_TAIL ? err->size - STDERR_TAIL : 0; i < err->size; i++)
		put_hex(err->data[offset(err, i)]);
}
