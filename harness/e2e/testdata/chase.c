/*
 * chase STRIDE follows a ring through a table. The instructions are the same for any odd
 * stride, but a large one misses the processor's caches at every step.
 */
#include <stdio.h>
#include <stdlib.h>

enum { SLOTS = 1 << 21, STEPS = 1 << 21 };

int main(int argc, char **argv)
{
	static unsigned next[SLOTS];
	unsigned at = 0, stride = argc > 1 ? (unsigned)atoi(argv[1]) : 1;

	for (unsigned i = 0; i < SLOTS; i++)
		next[i] = (i + stride) % SLOTS;
	for (int i = 0; i < STEPS; i++)
		at = next[at];
	return printf("%u\n", at) < 0;
}
