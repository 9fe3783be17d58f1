package agent

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/record"
)

// A shell's status is notFound for a command that it cannot find, and signalled plus
// the signal for one that a signal killed.
const notFound, signalled = 127, 128

// An Exit is how a program within a script ended. A pipeline or a substitution hides
// that from the script's own status.
type Exit struct {
	Name   string // "" if only the shell's message tells of it
	Status int
	// Abnormal is set for a command of the script itself that was not found or was killed.
	Abnormal bool
	// Reason is the kernel's, if it says why it killed the program.
	Reason string
}

// signals are those that have one number on Linux and FreeBSD, and SIGBUS and SIGSYS as on Linux.
var signals = map[int]struct {
	name, words string // words are what a shell prints
	crash       bool
}{
	1: {"SIGHUP", "Hangup", false}, 2: {"SIGINT", "", false}, 3: {"SIGQUIT", "Quit", false},
	4: {"SIGILL", "Illegal instruction", true}, 5: {"SIGTRAP", "Trace/breakpoint trap", true},
	6: {"SIGABRT", "Aborted", true}, 7: {"SIGBUS", "Bus error", true},
	8: {"SIGFPE", "Floating point exception", true}, 9: {"SIGKILL", "Killed", false},
	11: {"SIGSEGV", "Segmentation fault", true}, 14: {"SIGALRM", "Alarm clock", false},
	15: {"SIGTERM", "Terminated", false}, 24: {"SIGXCPU", "CPU time limit exceeded", true},
	25: {"SIGXFSZ", "File size limit exceeded", true}, 31: {"SIGSYS", "Bad system call", true},
}

// askedToEnd are the statuses of SIGHUP, SIGINT and SIGTERM, with which programs end their helpers.
var askedToEnd = []int{signalled + 1, signalled + 2, signalled + 15}

var (
	// A script with a background job may kill it on purpose.
	background = regexp.MustCompile(`(^|[^&<>|])&([^&>]|$)`)
	// These builtins end a subshell with 127 as their answer.
	asksForCommand = regexp.MustCompile(`\bcommand +-[vV]\b|\b(type|hash) `)

	saysNotFound = regexp.MustCompile(`^\S+: (line )?\d+: .+: (command )?not found$` +
		`|: error while loading shared libraries: |: version .+ not found \(required by ` +
		`|^Error (loading shared library|relocating) `)
	saysKilled = regexp.MustCompile(`^(?:\S+: line \d+: +\d+ )?([A-Z][A-Za-z/ ]+?)(?: *\(core dumped\).*|  .*)?$`)
	newerLibc  = regexp.MustCompile(`version .((GLIBC|GLIBCXX|CXXABI)_[\d.]+). not found`)
	noLibrary  = regexp.MustCompile(`error while loading shared libraries: (\S+):`)
)

// AbnormalExit returns a command that was not found or was killed within a script that may have
// ended well, or nil. With nested, the messages of shells that the script started count too.
// The allowed statuses do not count.
func (r Result) AbnormalExit(script string, nested bool, allowed []int) *Exit {
	all := slices.DeleteFunc(slices.Clone(r.Exits), func(e Exit) bool {
		if e.Status == notFound {
			return !e.Abnormal || asksForCommand.MatchString(script)
		}
		return !e.Abnormal || e.Reason == "" && !signals[e.Status-signalled].crash && background.MatchString(script)
	})
	for line := range strings.SplitSeq(r.Stderr, "\n") {
		if nested && saysNotFound.MatchString(line) {
			all = append(all, Exit{Status: notFound})
		}
		for number, s := range signals {
			if m := saysKilled.FindStringSubmatch(line); nested && m != nil && s.crash && s.words == m[1] {
				all = append(all, Exit{Status: signalled + number})
			}
		}
	}
	if i := slices.IndexFunc(all, func(e Exit) bool { return !slices.Contains(allowed, e.Status) }); i >= 0 {
		return &all[i]
	}
	return nil
}

// HiddenExits returns the exits to compare with another release's. Those that the script asks
// for in a condition are its own business, and so are the helpers that were told to end.
func (r Result) HiddenExits(script string) (hidden []record.Exit) {
	if len(r.Exits) == 0 {
		return nil
	}
	tested := conditions(script)
	for _, e := range r.Exits {
		if !tested[e.Name] && !slices.Contains(askedToEnd, e.Status) {
			hidden = append(hidden, record.Exit{Name: e.Name, Status: e.Status})
		}
	}
	return hidden
}

var killedOnConsole = regexp.MustCompile(
	`pid \d+ \((.{1,20})\), (?:jid \d+, )?uid -?\d+(?:: exited on signal (\d\d?)\b|, was killed: (.{1,80}))`)

// ExitOnConsole reads a line in which FreeBSD's kernel tells of a crash, or of a process
// that it has killed, as for lack of memory. It returns nil for any other line.
func ExitOnConsole(line string) *Exit {
	m := killedOnConsole.FindStringSubmatch(strings.TrimSpace(line))
	if m == nil {
		return nil
	}
	signal := 9
	if m[2] != "" {
		signal, _ = strconv.Atoi(m[2]) // the pattern admits only numbers
	}
	return &Exit{Name: m[1], Status: signalled + signal, Abnormal: true, Reason: m[3]}
}

func (e Exit) String() string {
	who := "a command of the script"
	if e.Status == notFound {
		return who + " was not found or could not be loaded"
	}
	if e.Name != "" {
		who = e.Name
	}
	if e.Reason != "" {
		return fmt.Sprintf("the kernel killed %s (%s)", who, e.Reason)
	}
	if s, known := signals[e.Status-signalled]; known {
		return fmt.Sprintf("%s was killed by %s", who, s.name)
	}
	return fmt.Sprintf("%s was killed by signal %d", who, e.Status-signalled)
}

// Hint returns a clause on the likely cause of a failure, or "".
func Hint(status int, stderr string) string {
	if m := newerLibc.FindStringSubmatch(stderr); m != nil {
		return "the program needs a newer libc or libstdc++ than this release has (" + m[1] +
			"), so link it statically or build it for the oldest release"
	}
	if m := noLibrary.FindStringSubmatch(stderr); m != nil {
		return "the guest lacks " + m[1] + `, which "packages" or "files" can add`
	}
	return map[int]string{
		signalled + 4: `it may use instructions that the guest's processor lacks, which "machine.cpu" chooses`,
		signalled + 9: `the guest may have run out of memory, which "machine.memory" sets`,
	}[status]
}
