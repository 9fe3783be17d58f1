package container

import (
	"encoding/binary"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

const supported = true

// forbidden are the calls that reach beyond a container, or into parts of the kernel through which
// containers have been escaped. Most also need a capability that ours lacks.
var forbidden = []uint32{
	unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_PIVOT_ROOT, unix.SYS_OPEN_TREE, unix.SYS_MOVE_MOUNT, unix.SYS_FSOPEN,
	unix.SYS_FSCONFIG, unix.SYS_FSMOUNT, unix.SYS_FSPICK, unix.SYS_MOUNT_SETATTR, unix.SYS_SETNS,
	unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_QUOTACTL, unix.SYS_QUOTACTL_FD, unix.SYS_FANOTIFY_INIT,
	unix.SYS_INIT_MODULE, unix.SYS_FINIT_MODULE, unix.SYS_DELETE_MODULE, unix.SYS_KEXEC_LOAD,
	unix.SYS_KEXEC_FILE_LOAD, unix.SYS_REBOOT, unix.SYS_SWAPON, unix.SYS_SWAPOFF, unix.SYS_ACCT, unix.SYS_SYSLOG,
	unix.SYS_SETTIMEOFDAY, unix.SYS_CLOCK_SETTIME, unix.SYS_IOPL, unix.SYS_IOPERM, unix.SYS_VHANGUP,
	unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_KEYCTL, unix.SYS_BPF, unix.SYS_USERFAULTFD,
	unix.SYS_MODIFY_LDT, unix.SYS_USELIB, unix.SYS__SYSCTL, unix.SYS_LOOKUP_DCOOKIE,
}

// absent are the calls that seem not to exist, so that programs fall back to older ones. No filter
// sees the flags of clone3 or the work of a ring, and no process is charged for a file in memory.
var absent = []uint32{
	unix.SYS_CLONE3, unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER,
	unix.SYS_MEMFD_CREATE, unix.SYS_MEMFD_SECRET,
}

const (
	// newestCall is the last that the lists above were checked against. Later ones are absent, and so
	// are those of the x32 interface, whose numbers are far higher.
	newestCall = unix.SYS_MSEAL
	// largestSegment bounds System V's shared memory, for which no process is charged either.
	// PostgreSQL's segment has 56 bytes, and the kernel allows 4096 of them.
	largestSegment = 64 << 10

	newNamespace = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET |
		unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP
)

// A program is classic BPF. Each that the functions below are given must end with a verdict.
type program = []unix.SockFilter

func load(offset uint32) program {
	return program{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

func verdict(action uint32) program { return program{{Code: unix.BPF_RET, K: action}} }

func fail(errno unix.Errno) program { return verdict(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

// when runs the parts if the loaded word passes a test against k, and else goes on behind them.
func when(test uint16, k uint32, parts ...program) program {
	body := slices.Concat(parts...)
	return append(program{{Code: unix.BPF_JMP | test, K: k, Jf: uint8(len(body))}}, body...)
}

// filter returns the system call filter. With profiling it lets a process sample its own children.
func filter(profiling bool) []byte {
	const number, arch, arguments = 0, 4, 16 // offsets in the kernel's seccomp_data
	allow := verdict(unix.SECCOMP_RET_ALLOW)
	var p program
	add := func(parts ...program) { p = append(p, slices.Concat(parts...)...) }
	// A 32-bit program has other numbers, and can hide a socket's family from us.
	add(load(arch), program{{Code: unix.BPF_JMP | unix.BPF_JEQ, K: unix.AUDIT_ARCH_X86_64, Jt: 1}},
		verdict(unix.SECCOMP_RET_KILL_PROCESS))
	add(load(number), when(unix.BPF_JGT, newestCall, fail(unix.ENOSYS)))
	for _, call := range forbidden {
		add(when(unix.BPF_JEQ, call, fail(unix.EPERM)))
	}
	for _, call := range absent {
		add(when(unix.BPF_JEQ, call, fail(unix.ENOSYS)))
	}
	if !profiling {
		add(when(unix.BPF_JEQ, unix.SYS_PERF_EVENT_OPEN, fail(unix.EPERM)))
	}
	for _, call := range []uint32{unix.SYS_CLONE, unix.SYS_UNSHARE} {
		add(when(unix.BPF_JEQ, call, load(arguments), when(unix.BPF_JSET, newNamespace, fail(unix.EPERM)), allow))
	}
	// A network namespace does not hold every family: vsock leads to the host's hypervisor.
	families := load(arguments)
	for _, family := range []uint32{unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK} {
		families = append(families, when(unix.BPF_JEQ, family, allow)...)
	}
	for _, call := range []uint32{unix.SYS_SOCKET, unix.SYS_SOCKETPAIR} {
		add(when(unix.BPF_JEQ, call, families, fail(unix.EAFNOSUPPORT)))
	}
	add(when(unix.BPF_JEQ, unix.SYS_SHMGET, load(arguments+12), when(unix.BPF_JGT, 0, fail(unix.EINVAL)),
		load(arguments+8), when(unix.BPF_JGT, largestSegment, fail(unix.EINVAL)), allow))
	add(allow)
	code, _ := binary.Append(nil, binary.LittleEndian, p) // fails only for a type of no fixed size
	return code
}

// allowedCores returns those that slowsince may run on.
func allowedCores() (cores []int, err error) {
	var set unix.CPUSet
	err = unix.SchedGetaffinity(0, &set)
	for core := 0; len(cores) < set.Count(); core++ {
		if set.IsSet(core) {
			cores = append(cores, core)
		}
	}
	return cores, err
}

// kill kills the process whose folder in /proc is open.
func kill(process *os.File) error {
	return unix.PidfdSendSignal(int(process.Fd()), unix.SIGKILL, nil, 0)
}
