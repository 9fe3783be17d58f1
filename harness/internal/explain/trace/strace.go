package trace

import (
	"io"
	"regexp"
	"strconv"
	"strings"
)

// Strace is the Parser for "strace -f -y -s 0 -o FILE". With those options every
// line starts with a process's id, a descriptor reads 3</etc/passwd>, and the only
// strings that are not empty are paths.
func Strace(from io.Reader, dir string, limit int64) (*Summary, error) {
	return scan(from, dir, limit, straceRecord)
}

func straceRecord(t *tally, pid int, rest string) bool {
	if strings.HasPrefix(rest, "+++ ") || strings.HasPrefix(rest, "--- ") || strings.HasPrefix(rest, "[ ") {
		return true // an exit, a signal, or a change between 32 and 64 bits
	}
	if resumed, ok := strings.CutPrefix(rest, "<... "); ok {
		if name, _ := field(resumed); t.byPID[pid] != nil && t.byPID[pid].call == name {
			straceReturn(t, t.byPID[pid], resumed)
		}
		return true
	}
	name, args, found := strings.Cut(rest, "(")
	if !found || !t.count(name) {
		return false
	}
	p := t.enter(pid, strings.Clone(name))
	if strings.HasPrefix(name, "mmap") {
		if _, mapped, ok := strings.Cut(args, "<"); ok {
			p.file = descriptorPath(mapped)
		}
		if flags, _, _ := strings.Cut(args, "<"); strings.Contains(flags, "PROT_EXEC") {
			t.load(p.file)
		}
	} else {
		p.file = straceTarget(p.cwd, args)
	}
	t.touch(name, p.file)
	if !strings.HasSuffix(args, "...>") { // unfinished, or detached
		straceReturn(t, p, args)
	}
	return true
}

func straceReturn(t *tally, p *process, text string) {
	at := strings.LastIndex(text, " = ")
	if at < 0 {
		return
	}
	word, _ := field(text[at+len(" = "):])
	if result, err := strconv.Atoi(word); err == nil && result >= 0 {
		t.succeed(p, result)
		if strings.HasPrefix(p.call, "execve") {
			t.load(p.file)
		}
	}
}

// straceTarget reads the file from the first arguments: a path, a descriptor,
// or a folder's descriptor and a path within it.
func straceTarget(cwd, args string) string {
	dir, isFile := cwd, false
	rest := strings.TrimLeft(strings.TrimPrefix(args, "AT_FDCWD"), "0123456789")
	if note, ok := strings.CutPrefix(rest, "<"); ok && len(rest) < len(args) {
		dir, isFile = descriptorPath(note), true
		_, rest, _ = strings.Cut(note, ">")
	} else if len(rest) < len(args) && !strings.HasPrefix(args, "AT_FDCWD") {
		return "" // a number
	}
	if name := quoted(strings.TrimPrefix(rest, ", ")); name != "" {
		return resolve(dir, name)
	}
	if isFile {
		return dir
	}
	return ""
}

// descriptorPath reads what follows the "<" after a descriptor.
func descriptorPath(text string) string {
	name, _, closed := strings.Cut(text, ">")
	if !closed || name == "unfinished ..." {
		return ""
	}
	if !strings.HasPrefix(name, "/") {
		name, _, _ = strings.Cut(name, ":[") // the number in pipe:[123] differs each time
	}
	return resolve("", unescape(name))
}

// quoted returns the string that text starts with, or "".
func quoted(text string) string {
	if !strings.HasPrefix(text, `"`) {
		return ""
	}
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return unescape(text[1:i])
		}
	}
	return ""
}

var escape = regexp.MustCompile(`\\([0-7]{1,3}|.)`)

// unescape undoes C's escapes. strconv.Unquote would refuse octal of under three digits.
func unescape(text string) string {
	return escape.ReplaceAllStringFunc(text, func(escaped string) string {
		if octal, err := strconv.ParseUint(escaped[1:], 8, 16); err == nil {
			return string([]byte{byte(octal)})
		}
		if named := strings.Index("fnrtv", escaped[1:]); named >= 0 {
			return string("\f\n\r\t\v"[named])
		}
		return escaped[1:]
	})
}
