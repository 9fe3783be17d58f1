package process

import (
	"os"

	"golang.org/x/sys/unix"
)

func executable() (string, error) { return os.Executable() }

// adoptOrphans has nothing to call on macOS, so there a process that starts a session of its own gets away.
func adoptOrphans() error { return nil }

// wards returns the other processes of the reaper's session.
func wards() (pids []int) {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for _, p := range all {
		pid := int(p.Proc.P_pid)
		if session, err := unix.Getsid(pid); err == nil && pid > 0 && session == os.Getpid() && pid != session {
			pids = append(pids, pid)
		}
	}
	return pids
}
