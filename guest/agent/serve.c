/*
 * A way into a restored guest that needs no SSH handshake, for which QEMU would
 * have to translate all of sshd and its cryptography again. The host sends the
 * token over SSH, and reaches the port only through its own loopback address.
 */
#include "agent.h"

enum { AF_INET = 2, SOCK_STREAM = 1, IPPROTO_TCP = 6, TCP_NODELAY = 1, TOKEN_WAIT_MS = 2000 };

static int knows(long connection, const char *token)
{
	struct pollfd ready = {(int)connection, POLLIN, 0};
	char said[64];
	long n = sys(poll, &ready, 1, TOKEN_WAIT_MS, 0) == 1 ? sys(read, connection, said, sizeof said - 1, 0) : 0;

	said[n > 0 ? n : 0] = 0;
	return equal(said, token);
}

static _Noreturn void be_shell(long listener, long connection, char **shell)
{
	int yes = 1;

	sys5(setsockopt, connection, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
	sys(setpriority, 0, 0, 0, 0);
	for (int fd = 0; fd <= 2; fd++)
		sys(dup2, connection, fd, 0, 0);
	sys(close, connection, 0, 0, 0);
	sys(close, listener, 0, 0, 0);
	sys(write, 1, "+", 1, 0);
	sys(execve, shell[0], shell, shell + 2 /* our environment follows the arguments */, 0);
	sys_exit(1);
}

void serve(long port, const char *token, char **shell)
{
#if defined(ON_FREEBSD)
	unsigned char address[16] = {sizeof address, AF_INET, (unsigned char)(port >> 8), (unsigned char)port};
#else
	unsigned char address[16] = {AF_INET, 0, (unsigned char)(port >> 8), (unsigned char)port};
#endif
	long listener = must(sys(socket, AF_INET, SOCK_STREAM, 0, 0), "make a socket");

	must(sys(bind, listener, address, sizeof address, 0), "bind the port");
	must(sys(listen, listener, 8, 0, 0), "listen");
	if (must(sys(fork, 0, 0, 0, 0), "fork") != 0)
		return;
	sys(setsid, 0, 0, 0, 0);
	/* It must answer the host's watchdog beside a command that takes all the CPU or memory. */
	sys(setpriority, 0, 0, -20, 0);
	set_oom_score("-1000");
	for (int fd = 0; fd <= 2; fd++) {
		sys(close, fd, 0, 0, 0);
		sys(open, "/dev/null", O_WRONLY, 0, 0);
	}
	for (;;) {
		long connection = must(sys(accept, listener, 0, 0, 0), "accept");

		if (!knows(connection, token))
			sys(write, connection, "-", 1, 0);
		else if (sys(fork, 0, 0, 0, 0) == 0)
			be_shell(listener, connection, shell);
		sys(close, connection, 0, 0, 0);
		while (sys(wait4, -1, 0, WNOHANG, 0) > 0)
			;
	}
}
