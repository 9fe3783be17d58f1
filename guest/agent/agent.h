#ifndef AGENT_H
#define AGENT_H

#include "sys.h"

/* text.c: one line of output, built up and then flushed. */
long length(const char *s);
int equal(const char *a, const char *b);
long number(const char *s);
long next_number(const char **text);
char *decimal(char *end, unsigned long n, int min_digits);
long read_file(const char *path, char *to, long size);
void put(const char *s);
void put_field(const char *name, unsigned long n);
void put_wide(const char *name, u64 n);
void put_seconds(const char *name, struct timespec t);
void put_hex(unsigned char byte);
void put_bytes(const char *name, const void *bytes, long count);
void put_name(const char *name);
long from_hex(char *text);
void flush(int fd);
long must(long result, const char *what);

/* output.c: what the command prints. */
enum { OUT, ERR, STREAMS };
void expect_output(long bytes, int whole);
long take_output(int stream, int fd, long copy_fd);
u64 digesting_time(void);
void show_output(const char *known_digest);
void put_output(void);

/* exits.c: how the programs within a script end. */
enum { NAME_SIZE = 16 };
long watch_exits(const char *fifo);
void take_exits(long fifo_fd);
void stop_accounting(void);
void put_exits(long shell);

/* linux.c and freebsd.c: what the kernel says of processes. Times are nanoseconds. */
struct process {
	long pid, parent;
	u64 cpu;     /* with that of the children that it has waited for */
	long blocks; /* read and written, on FreeBSD */
	char running, server; /* a server is what one of the user's scripts has left running */
	char name[NAME_SIZE];
};
enum { MOST_PROCESSES = 1024 };
/* So much of each process is left out of a sum, or the small tools of a pipeline would add to it by chance. */
enum { SMALL_PROCESS_KB = 384 };
long list_processes(struct process *list);
u64 cpu_time(long pid);
long memory_in_use(long shell);
void reset_peak(long pid);
long peak_memory(long pid);
void count_disk(long counts[2]);
void make_idle_class(long pid);

/* guest.c: the rest of the guest during a command, and what the command leaves in it. */
void spin(void);
void start_spinner(void);
u64 idle_time(void);
void watch_guest(int has_disk);
void end_leftovers(void);
void put_guest(u64 idle, const struct rusage *usage);

/* memory.c: the peak of all the command's processes together. */
long watch_memory(long shell, long elapsed_ms);
void put_memory(void);

/* serve.c */
void serve(long port, const char *token, char **shell);

/* run.c */
void run(char **args);

/* user.c */
void run_as(char **args);

/* profile.c */
void profile(char **args);

#endif
