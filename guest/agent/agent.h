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
void put_bytes(const char *name, const void *bytes, long count);
long from_hex(char *text);
void flush(int fd);
long must(long result, const char *what);

/* output.c: what the command prints. */
long take_stdout(int fd, long copy_fd);
long take_stderr(int fd);
void show_stdout(const char *known_digest);
void put_output(void);

/* guest.c: what the rest of the guest does meanwhile. Only Linux tells. */
void watch_guest(int timed, int spin);
struct timespec idle_time(void);
void stop_watching(void);
void put_guest(long shell, struct timespec idle);

/* serve.c */
void serve(long port, const char *token, char **shell);

/* run.c */
struct timespec between(struct timespec from, struct timespec to);
void run(char **args);

/* profile.c */
void profile(char **args);

#endif
