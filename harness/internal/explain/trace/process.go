package trace

import (
	"maps"
	"slices"
)

const (
	maxOpenFiles = 256    // of one process
	maxTracked   = 10_000 // open files and processes, in all
	// processWeight is a process's own share of that, for the paths that it holds.
	processWeight = 4
)

// A process is what must be known to name the file of its next call.
type process struct {
	cwd   string
	files map[int]string // by descriptor; strace names them itself

	// The call that it is in.
	call, file string
	fd         int      // its first argument, or -1
	looked     []string // the paths that it has looked up
}

// processes follows working directories and descriptors across forks.
type processes struct {
	startDir string // of a process whose parent is not known
	byPID    map[int]*process
	forking  *process // the last to have entered a fork
	tracked  int
}

// get returns a process. A child's first call may come before its parent's fork
// has returned, so one that is new takes after the last to fork.
func (ps *processes) get(pid int) *process {
	if p := ps.byPID[pid]; p != nil {
		return p
	}
	return ps.spawn(ps.forking, pid)
}

func (ps *processes) spawn(parent *process, pid int) *process {
	p := &process{cwd: ps.startDir, files: map[int]string{}}
	if parent != nil {
		p.cwd = parent.cwd
		maps.Copy(p.files, parent.files)
	}
	if ps.byPID == nil || ps.tracked > maxTracked {
		// The counts stay right. Only the names of files that are open now are lost.
		ps.byPID, ps.tracked = map[int]*process{}, 0
	}
	ps.byPID[pid] = p
	ps.tracked += processWeight + len(p.files)
	return p
}

// enter starts a call.
func (ps *processes) enter(pid int, call string) *process {
	p := ps.get(pid)
	p.call, p.file, p.fd, p.looked = call, "", -1, nil
	switch {
	case forks(call):
		ps.forking = p
	case call == "exit", call == "exit_group":
		delete(ps.byPID, pid)
		ps.tracked -= processWeight + len(p.files)
	}
	return p
}

// succeed applies a call that returned no error.
func (ps *processes) succeed(p *process, result int) {
	switch {
	case forks(p.call) && result > 0 && ps.byPID[result] == nil:
		ps.spawn(p, result)
	case p.call == "chdir", p.call == "fchdir":
		p.cwd = p.file
	}
}

// open makes fd stand for a file, or for none that is known.
func (ps *processes) open(p *process, fd int, file string) {
	ps.tracked -= len(p.files)
	delete(p.files, fd)
	if file != "" && len(p.files) < maxOpenFiles && ps.tracked+len(p.files) <= maxTracked {
		p.files[fd] = file
	}
	ps.tracked += len(p.files)
}

func forks(call string) bool {
	return slices.Contains([]string{"fork", "vfork", "rfork", "pdfork", "clone", "clone3"}, call)
}
