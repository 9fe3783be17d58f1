/* Numbers to and from text. No 64-bit division: on i386 that needs libgcc. */
#include "agent.h"

static char line[40000];
static unsigned long used;

long length(const char *s)
{
	long n = 0;

	while (s[n])
		n++;
	return n;
}

int equal(const char *a, const char *b)
{
	while (*a && *a == *b)
		a++, b++;
	return *a == *b;
}

long number(const char *s)
{
	long n = 0;

	for (const char *p = s; *p || p == s; p++) {
		if (*p < '0' || *p > '9' || n > 200000000) {
			put("agent: not a count: ");
			put(s);
			flush(2);
			sys_exit(2);
		}
		n = n * 10 + *p - '0';
	}
	return n;
}

/* Returns the next number of a text and steps past it, or returns -1. */
long next_number(const char **text)
{
	long n = -1;

	while (**text && (**text < '0' || **text > '9'))
		++*text;
	for (; **text >= '0' && **text <= '9'; ++*text)
		n = (long)((n < 0 ? 0 : (unsigned long)n * 10) + (unsigned long)(**text - '0'));
	return n;
}

/* Reads the start of a file as a string, which is empty if there is no such file. */
long read_file(const char *path, char *to, long size)
{
	long fd = sys(open, path, O_RDONLY, 0, 0), n = sys(read, fd, to, size - 1, 0);

	sys(close, fd, 0, 0, 0);
	to[n > 0 ? n : 0] = 0;
	return n;
}

/* Writes n backwards from end, and returns where it starts. */
char *decimal(char *end, unsigned long n, int min_digits)
{
	*end = 0;
	for (; n > 0 || min_digits > 0; n /= 10, min_digits--)
		*--end = (char)('0' + n % 10);
	return end;
}

void put(const char *s)
{
	while (*s && used < sizeof line - 1)
		line[used++] = *s++;
}

static void put_decimal(unsigned long n, int min_digits)
{
	char digits[24];

	put(decimal(digits + sizeof digits - 1, n, min_digits));
}

void put_field(const char *name, unsigned long n)
{
	put(" ");
	put(name);
	put("=");
	put_decimal(n, 1);
}

void put_seconds(const char *name, struct timespec t)
{
	if (t.sec < 0) { /* the host refuses it, whatever its size */
		put(" ");
		put(name);
		put("=-1");
		return;
	}
	put_field(name, (unsigned long)t.sec);
	put(".");
	put_decimal((unsigned long)t.nsec, 9);
}

static const char hex_digits[] = "0123456789abcdef";

void put_hex(unsigned char byte) { put((char[]){hex_digits[byte >> 4], hex_digits[byte & 15], 0}); }

void put_wide(const char *name, u64 n)
{
	put(" ");
	put(name);
	put("=0x");
	for (int shift = 56; shift >= 0; shift -= 8)
		put_hex((unsigned char)(n >> shift));
}

/* Megabytes pass through here, so it does not go byte by byte through put. */
void put_bytes(const char *name, const void *bytes, long count)
{
	const unsigned char *from = bytes;
	char *to;

	put(" ");
	put(name);
	put("=");
	for (to = line + used; count-- > 0 && to < line + sizeof line - 2; from++) {
		*to++ = hex_digits[*from >> 4];
		*to++ = hex_digits[*from & 15];
	}
	used = (unsigned long)(to - line);
}

/* Adds a program's name, which may hold anything, to a list. */
void put_name(const char *name)
{
	while (*name)
		put_hex((unsigned char)*name++);
	put(",");
}

/* Decodes text in place, and returns its new length. */
long from_hex(char *text)
{
	long n = length(text);

	for (long i = 0; i < n; i++) {
		int digit = text[i] <= '9' ? text[i] - '0' : text[i] - 'a' + 10;

		text[i / 2] = (char)(i % 2 ? text[i / 2] | digit : digit << 4);
	}
	return n / 2;
}

void flush(int fd)
{
	line[used++] = '\n';
	sys(write, fd, line, used, 0);
	used = 0;
}

long must(long result, const char *what)
{
	if (result >= 0)
		return result;
	put("agent: cannot ");
	put(what);
	put(":");
	put_field("errno", (unsigned long)-result);
	flush(2);
	sys_exit(1);
}
