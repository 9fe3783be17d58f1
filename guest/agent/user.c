/* Runs a program as a container image's user. Those images are all for Linux on amd64. */
#include "agent.h"

#if defined(__x86_64__) && !defined(ON_FREEBSD)
enum { SYS_setuid = 105, SYS_setgid = 106, SYS_setgroups = 116, MOST_GROUPS = 256 };

/* args: UID:GID[,GROUP...] PROGRAM [ARGUMENT...] */
void run_as(char **args)
{
	static unsigned groups[MOST_GROUPS];
	const char *ids = args[0];
	long uid = next_number(&ids), gid = next_number(&ids), count = 0, group;
	char **env = args;

	while (*env++)
		; /* the environment follows the arguments */
	while (count < MOST_GROUPS && (group = next_number(&ids)) >= 0)
		groups[count++] = (unsigned)group;
	if (uid != 0 || gid != 0) {
		/* Only a pipe's owner can open it again as /dev/stdout. */
		sys(fchown, 1, uid, gid, 0);
		sys(fchown, 2, uid, gid, 0);
		must(sys(setgroups, count, groups, 0, 0), "take the groups of the image's user");
		must(sys(setgid, gid, 0, 0, 0), "take the group of the image's user");
		must(sys(setuid, uid, 0, 0, 0), "become the image's user");
	}
	must(sys(execve, args[1], args + 1, env, 0), "start the command");
}
#else
void run_as(char **args)
{
	(void)args;
	must(-1, "change the user on this system");
}
#endif
