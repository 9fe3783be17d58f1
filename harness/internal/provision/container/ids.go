package container

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"strings"

	"github.com/slowsince/slowsince/internal/process"
)

// rootsRange is where a container's ids lie when slowsince is root: above all that useradd and
// systemd give out, so that the container's root is nobody on the host.
var rootsRange = span{0x7000_0000, 1 << 24}

// A span is a range of the host's ids.
type span struct{ first, count int }

// An idMap gives the host's ids, of users or of groups, for those of a container.
type idMap struct {
	root int  // for 0
	rest span // for 1 and up; empty if the user has no ids to spare
}

// ids are the two maps of a user namespace.
type ids struct{ users, groups idMap }

func findIDs() ids {
	if os.Getuid() == 0 {
		m := idMap{rootsRange.first, span{rootsRange.first + 1, rootsRange.count}}
		return ids{m, m}
	}
	own := ids{idMap{root: os.Getuid()}, idMap{root: os.Getgid()}}
	names := []string{strconv.Itoa(os.Getuid())}
	if u, err := user.Current(); err == nil {
		names = append(names, u.Username)
	}
	uids, _ := os.ReadFile("/etc/subuid") // without these files there are none
	gids, _ := os.ReadFile("/etc/subgid")
	users, groups := subordinate(string(uids), names), subordinate(string(gids), names)
	if _, err := exec.LookPath("newuidmap"); err == nil && users.count > 0 && groups.count > 0 {
		own.users.rest, own.groups.rest = users, groups
	}
	return own
}

// subordinate returns the largest range that a file like /etc/subuid gives to one of the names.
func subordinate(file string, names []string) (largest span) {
	for line := range strings.Lines(file) {
		for _, name := range names {
			var s span
			rest, ours := strings.CutPrefix(line, name+":")
			if _, err := fmt.Sscanf(rest, "%d:%d", &s.first, &s.count); ours && err == nil && s.count > largest.count {
				largest = s
			}
		}
	}
	return largest
}

// lines returns the map in the kernel's form.
func (m idMap) lines() string {
	text := fmt.Sprintf("0 %d 1\n", m.root)
	if m.rest.count > 0 {
		text += fmt.Sprintf("1 %d %d\n", m.rest.first, m.rest.count)
	}
	return text
}

// nearest returns id if a container has it, and else the highest that it has.
func (m idMap) nearest(id int) int { return min(id, m.rest.count) }

// apply gives the maps to the new namespace of a process.
func (i ids) apply(ctx context.Context, pid int) error {
	if os.Getuid() != 0 && i.users.rest.count > 0 {
		run := func(program string, m idMap) error {
			_, err := process.Output(ctx, program, strings.Fields(fmt.Sprintln(pid, m.lines()))...)
			return err
		}
		return errors.Join(run("newuidmap", i.users), run("newgidmap", i.groups))
	}
	write := func(name, text string) error {
		return os.WriteFile(fmt.Sprintf("/proc/%d/%s", pid, name), []byte(text), 0)
	}
	var err error
	if os.Getuid() != 0 { // the kernel's condition for a map that needs no privilege
		err = write("setgroups", "deny")
	}
	return errors.Join(err, write("uid_map", i.users.lines()), write("gid_map", i.groups.lines()))
}

// mkdir makes a folder that belongs to the container's root.
func (i ids) mkdir(name string) error {
	if err := os.Mkdir(name, 0o700); err != nil {
		return err
	}
	return errors.Join(os.Chmod(name, 0o755), os.Chown(name, i.users.root, i.groups.root))
}
