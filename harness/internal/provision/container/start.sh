#!/bin/sh
# Mounts a container's files and starts its first program. The arguments are more options for the
# overlay, the size of /dev/shm, the most processes, the cores to run on, and the command.
# Descriptor 4 goes to the container, 5 holds the system call filter, and 9 is the unchanged tree.
options=$1 shm=$2 processes=$3 cores=$4
shift 4

# Only this namespace sees the mount, and /tmp is a path that its root can reach on any host.
mount -n -t overlay overlay /tmp \
	-o "noatime,nosuid,nodev,userxattr,lowerdir=/proc/self/fd/9,upperdir=upper,workdir=work$options"
exec 9<&-

# bubblewrap stays process 1 out here, where the container cannot see or signal it.
# Root in there may own files, change its user and signal its own processes, and no more.
# Runtimes size their threads and heaps by the three folders of /sys.
exec taskset -c "$cores" prlimit --nproc="$processes" --core=0 bwrap \
	--unshare-pid --unshare-net --unshare-ipc --unshare-uts --unshare-cgroup-try \
	--as-pid-1 --new-session --hostname guest --clearenv --setenv SHELL "$1" --chdir / --seccomp 5 \
	--cap-drop ALL --cap-add CAP_CHOWN --cap-add CAP_DAC_OVERRIDE --cap-add CAP_FOWNER \
	--cap-add CAP_FSETID --cap-add CAP_SETUID --cap-add CAP_SETGID --cap-add CAP_SETPCAP \
	--cap-add CAP_KILL --cap-add CAP_SYS_PTRACE --cap-add CAP_NET_BIND_SERVICE \
	--bind /tmp / \
	--proc /proc --ro-bind /proc/sys /proc/sys --ro-bind-try /proc/sysrq-trigger /proc/sysrq-trigger \
	--ro-bind /dev/null /proc/keys \
	--dev /dev --perms 1777 --size "$shm" --tmpfs /dev/shm --remount-ro /dev \
	--tmpfs /sys \
	--ro-bind-try /sys/devices/system/cpu /sys/devices/system/cpu \
	--ro-bind-try /sys/devices/system/node /sys/devices/system/node \
	--ro-bind-try /sys/kernel/mm /sys/kernel/mm \
	--remount-ro /sys \
	-- "$@"
