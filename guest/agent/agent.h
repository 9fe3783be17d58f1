#ifndef AGENT_H
#define AGENT_H

#include "sys.h"

/* text.c: one line of output, built up and then flushed. */
long length(const char *s);
int equal(const char *a, const char *b);
long number(const char *s);
char *decimal(char *end, unsigned long n, int min_digits);
void put(const char *s);
void put_field(const char *name, unsigned long n);
void put_seconds(const char *name, struct timespec t);
void put_hex(unsigned char byte);
void flush(int fd);
long must(long result, const char *what);

/* run.c */
struct timespec between(struct timespec from, struct timespec to);
void run(char **args);

#endif
