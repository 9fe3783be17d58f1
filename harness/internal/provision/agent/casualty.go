package agent

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// NotFound is a shell's status for a command that it cannot find. That for one
// that a signal killed is 128 plus the signal.
const NotFound = 127

// A Casualty is a command within a script that was not found or was killed. A
// pipeline or a substitution hides that from the script's own status.
type Casualty struct {
	Status int
	Name   string // "" if only the shell's message tells of it
}

// signals are those that have one number on Linux and FreeBSD, and SIGBUS and SIGSYS as on Linux.
var signals = map[int]struct {
	name, words string // words are what a shell prints
	crash       bool
}{
	1: {"SIGHUP", "Hangup", false}, 2: {"SIGINT", "", false}, 3: {"SIGQUIT", "Quit", false},
	4: {"SIGILL", "Illegal instruction", true}, 5: {"SIGTRAP", "Trace/breakpoint trap", true}, 6: {"SIGABRT", "Aborted", true},
	7: {"SIGBUS", "Bus error", true}, 8: {"SIGFPE", "Floating point exception", true}, 9: {"SIGKILL", "Killed", false},
	11: {"SIGSEGV", "Segmentation fault", true}, 14: {"SIGALRM", "Alarm clock", false}, 15: {"SIGTERM", "Terminated", false},
	24: {"SIGXCPU", "CPU time limit exceeded", true}, 25: {"SIGXFSZ", "File size limit exceeded", true}, 31: {"SIGSYS", "Bad system call", true},
}

var (
	// A script with a background job may kill it on purpose.
	background = regexp.MustCompile(`(^|[^&<>|])&([^&>]|$)`)
	// These builtins end a subshell with 127 as their answer.
	asksForCommand = regexp.MustCompile(`\bcommand +-[vV]\b|\b(type|hash) `)

	notFound = regexp.MustCompile(`^\S+: (line )?\d+: .+: (command )?not found$` +
		`|: error while loading shared libraries: |: version .+ not found \(required by |^Error (loading shared library|relocating) `)
	// FreeBSD's shell names no line, so its message counts only for a word of the script.
	tersely   = regexp.MustCompile(`^(?:\S+: )?(\S+): not found$`)
	shellSays = regexp.MustCompile(`^(?:\S+: line \d+: +\d+ )?([A-Z][A-Za-z/ ]+?)(?: *\(core dumped\).*|  .*)?$`)
	newerLibc = regexp.MustCompile(`version .((GLIBC|GLIBCXX|CXXABI)_[\d.]+). not found`)
	noLibrary = regexp.MustCompile(`error while loading shared libraries: (\S+):`)
)

// Casualty returns what went wrong within a script that may have ended well, or
// nil. With nested, the messages of shells that the script started count too.
// Statuses in allowed are no casualty.
func (r Result) Casualty(script string, nested bool, allowed []int) *Casualty {
	all := slices.DeleteFunc(slices.Clone(r.Casualties), func(c Casualty) bool {
		if c.Status == NotFound {
			return asksForCommand.MatchString(script)
		}
		return !signals[c.Status-128].crash && background.MatchString(script)
	})
	for line := range strings.SplitSeq(r.Stderr, "\n") {
		if m := tersely.FindStringSubmatch(line); nested && notFound.MatchString(line) || m != nil && r.Casualties == nil && isCommandOf(script, m[1]) {
			all = append(all, Casualty{Status: NotFound})
		}
		for number, s := range signals {
			if m := shellSays.FindStringSubmatch(line); nested && m != nil && s.crash && s.words == m[1] {
				all = append(all, Casualty{Status: 128 + number})
			}
		}
	}
	if i := slices.IndexFunc(all, func(c Casualty) bool { return !slices.Contains(allowed, c.Status) }); i >= 0 {
		return &all[i]
	}
	return nil
}

var exitedOnSignal = regexp.MustCompile(`^pid \d+ \((.{1,20})\), uid \d+: exited on signal (\d\d?)\b`)

// CasualtyOnConsole reads the line in which FreeBSD's kernel tells of a crash, or returns nil.
func CasualtyOnConsole(line string) *Casualty {
	m := exitedOnSignal.FindStringSubmatch(line)
	if m == nil {
		return nil
	}
	signal, _ := strconv.Atoi(m[2]) // the pattern admits only numbers
	return &Casualty{Status: 128 + signal, Name: m[1]}
}

func isCommandOf(script, word string) bool {
	return regexp.MustCompile("(?m)(^|[|;&(`])\\s*" + regexp.QuoteMeta(strings.ToValidUTF8(word, "")) + "($|[\\s|;&)`])").MatchString(script)
}

func (c Casualty) String() string {
	who := "a command of the script"
	if c.Status == NotFound {
		return who + " was not found or could not be loaded"
	}
	if c.Name != "" {
		who = c.Name
	}
	if s, known := signals[c.Status-128]; known {
		return fmt.Sprintf("%s was killed by %s", who, s.name)
	}
	return fmt.Sprintf("%s was killed by signal %d", who, c.Status-128)
}

// Hint returns a clause on the likely cause of a failure, or "".
func Hint(status int, stderr string) string {
	if m := newerLibc.FindStringSubmatch(stderr); m != nil {
		return "the program needs a newer libc or libstdc++ than this release has (" + m[1] + "), so link it statically or build it for the oldest release"
	}
	if m := noLibrary.FindStringSubmatch(stderr); m != nil {
		return "the guest lacks " + m[1] + `, which "packages" or "files" can add`
	}
	return map[int]string{
		128 + 4: `it may use instructions that the guest's processor lacks, which "machine.cpu" chooses`,
		128 + 9: `the guest may have run out of memory, which "machine.memory" sets`,
	}[status]
}
