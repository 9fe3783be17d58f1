package trace

import (
	"io"
	"slices"
	"strconv"
	"strings"
)

// Kdump is the Parser for kdump's output from "ktrace -i -t cn". It names no
// descriptor's file, so the parser follows open, dup, close and fork itself.
func Kdump(from io.Reader, dir string, limit int64) (*Summary, error) {
	return scan(from, dir, limit, kdumpRecord)
}

var kdumpTypes = []string{"CALL", "RET", "NAMI", "PSIG", "GIO", "CSW", "USER", "STRU"}

// kdumpType finds a record's type after the command's name, which may hold
// spaces. The type is "" if there is none.
func kdumpType(record string) (kind, text string) {
	const longestName = 32
	for _, text = field(record); text != "" && len(record)-len(text) <= longestName; {
		if kind, text = field(text); slices.Contains(kdumpTypes, kind) {
			return kind, text
		}
	}
	return "", ""
}

// onDescriptor holds the calls whose first argument is a descriptor. Those that
// take a path say so themselves, with a NAMI record.
var onDescriptor = strings.Fields(`read readv pread preadv write writev pwrite pwritev lseek close fstat fstatfs
	fcntl ioctl fsync fdatasync ftruncate flock fchdir fchmod fchown fchflags futimes fpathconf
	getdirentries getdents dup dup2 sendfile sendto sendmsg recvfrom recvmsg connect accept`)

func kdumpRecord(t *tally, pid int, rest string) bool {
	kind, text := kdumpType(rest)
	if kind == "" {
		if !strings.HasSuffix(rest, " Events dropped.") {
			return false
		}
		t.Drops++
		// What follows may end another call, on a descriptor that was reopened unseen.
		p := t.enter(pid, "")
		t.tracked -= len(p.files)
		clear(p.files)
		return true
	}
	switch kind {
	case "CALL":
		return kdumpCall(t, pid, text)
	case "NAMI":
		kdumpLookUp(t, t.get(pid), strings.TrimSuffix(strings.TrimPrefix(text, `"`), `"`))
	case "RET":
		kdumpReturn(t, t.get(pid), text)
	}
	return true
}

func kdumpCall(t *tally, pid int, text string) bool {
	name, list, _ := strings.Cut(strings.TrimSuffix(text, ")"), "(")
	if !t.count(name) {
		return false
	}
	p := t.enter(pid, strings.Clone(name))
	args := strings.SplitN(list, ",", 6)
	switch {
	case name == "mmap" && len(args) == 6:
		const protExec = 4
		p.file = p.files[number(args[4])]
		if prot := number(args[2]); prot > 0 && prot&protExec != 0 || strings.Contains(args[2], "PROT_EXEC") {
			t.load(p.file)
		}
	case slices.Contains(onDescriptor, name):
		p.fd = number(args[0])
		p.file = p.files[p.fd]
	case strings.HasSuffix(name, "at"):
		p.fd = number(args[0])
	}
	t.touch(name, p.file)
	switch {
	case name == "close":
		t.open(p, p.fd, "")
	case name == "dup2" && len(args) > 1: // its result is not the new descriptor on every release
		t.open(p, number(args[1]), p.file)
	case name == "fcntl" && len(args) > 1 && (number(args[1]) == 0 || strings.HasPrefix(args[1], "F_DUPFD")):
		p.looked = []string{p.file}
	}
	return true
}

func kdumpLookUp(t *tally, p *process, name string) {
	const mostLookUps = 3 // an execve's: the script, its interpreter, the run-time linker
	if p.call == "" || len(p.looked) == mostLookUps {
		return
	}
	dir := p.cwd
	if folder, ok := p.files[p.fd]; ok {
		dir = folder
	}
	file := resolve(dir, name)
	if p.looked = append(p.looked, file); len(p.looked) == 1 && p.file == "" {
		p.file = file
		t.touch(p.call, file)
	}
}

func kdumpReturn(t *tally, p *process, text string) {
	name, rest := field(text)
	word, _, _ := strings.Cut(rest, "/")
	result, err := strconv.Atoi(word) // fails on "-1 errno 2"
	if name == p.call && (err == nil || word == "JUSTRETURN") {
		t.succeed(p, result)
		switch {
		case name == "open", name == "openat", name == "dup", name == "fcntl" && p.looked != nil:
			t.open(p, result, p.file)
		case name == "socket", name == "accept":
			t.open(p, result, "socket")
		case name == "pipe" && result > 0: // the other end is not shown
			t.open(p, result, "pipe")
		case name == "execve":
			for _, file := range p.looked {
				t.load(file)
			}
		}
	}
	p.call = ""
}

// number reads an argument such as 0x4, or returns -1.
func number(arg string) int {
	n, err := strconv.ParseInt(strings.TrimSpace(arg), 0, 32)
	if err != nil {
		return -1
	}
	return int(n)
}
