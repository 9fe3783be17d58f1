// Package trace reads the output of strace and of kdump as a stream, and counts
// the system calls and the files that they touch. A guest may send anything, so
// all that is kept has a bound; with every one reached, that is about 12 MB.
package trace

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	maxLine      = 16 << 10
	maxPath      = 400 // bytes; a longer one is shortened
	maxCallNames = 1000
	maxTargets   = 15_000 // pairs of a call and a file; past it, files count for their folder
	maxFolders   = 5000   // more pairs, for those folders
	maxLoaded    = 300
	// linesPerCall, with the limit on calls, ends a stream that holds none.
	linesPerCall = 8
	bytesPerCall = 1000
)

// CutMark is a line that ends a trace which the guest itself has cut short.
const CutMark = "slowsince: cut"

// A Summary is what one trace holds.
type Summary struct {
	Total   int64
	Calls   map[string]*Call
	Loaded  []string // programs run and files mapped as code, in the order of their first use
	Cut     bool     // the trace went on past the limit
	Drops   int64    // places where the tracer said that it lost records
	Skipped int64    // lines that were no record
}

// A Call is the uses of one system call.
type Call struct {
	Count int64
	Files map[string]int64
}

// Paths returns the absolute paths that any call was on, the most used first.
func (s *Summary) Paths() []string {
	uses := map[string]int64{}
	for _, call := range s.Calls {
		for file, n := range call.Files {
			if path.IsAbs(file) && file != folderOf(file) {
				uses[file] += n
			}
		}
	}
	return slices.SortedFunc(maps.Keys(uses), func(a, b string) int {
		return cmp.Or(cmp.Compare(uses[b], uses[a]), cmp.Compare(a, b))
	})
}

// A Parser sums up the trace of a command that started in the folder dir, and stops
// reading after limit calls. With an error, it still returns what it read.
type Parser func(from io.Reader, dir string, limit int64) (*Summary, error)

// A tally is the state that both parsers share.
type tally struct {
	Summary
	processes
	targets int
}

// scan passes each line to record, as the process's id that it starts with and
// the rest. record reports whether it understood it.
func scan(from io.Reader, dir string, limit int64, record func(t *tally, pid int, rest string) bool) (*Summary, error) {
	t := &tally{Summary: Summary{Calls: map[string]*Call{}}, processes: processes{startDir: dir}}
	understood := func(line string) bool {
		word, rest := field(line)
		pid, err := strconv.Atoi(word)
		return err == nil && record(t, pid, rest)
	}
	lines := bufio.NewReaderSize(from, maxLine)
	var size int64
	for n, overlong := int64(0), false; ; n++ {
		line, err := lines.ReadSlice('\n')
		size += int64(len(line))
		switch {
		case string(line) == CutMark+"\n",
			len(line) > 0 && (t.Total > limit || n/linesPerCall > limit || size/bytesPerCall > limit+maxLine):
			t.Cut = true
			return &t.Summary, nil
		case errors.Is(err, bufio.ErrBufferFull):
			overlong = true
		case errors.Is(err, io.EOF): // a last line without its newline is torn
			return &t.Summary, nil
		case err != nil:
			return &t.Summary, err
		case overlong || len(line) > 1 && !understood(string(line[:len(line)-1])):
			t.Skipped++
			overlong = false
		}
	}
}

// count adds one call. It returns false for a name that no call has.
func (t *tally) count(name string) bool {
	call := t.Calls[name]
	if call == nil {
		if len(t.Calls) == maxCallNames || !callName.MatchString(name) {
			return false
		}
		call = &Call{Files: map[string]int64{}}
		t.Calls[strings.Clone(name)] = call
	}
	call.Count++
	t.Total++
	return true
}

// callName admits kdump's "[455]", "#339" and "compat4.statfs".
var callName = regexp.MustCompile(`^[\w#\[][\w.\]]{0,39}$`)

// touch notes the file of a call that was counted.
func (t *tally) touch(name, file string) {
	if file == "" {
		return
	}
	files := t.Calls[name].Files
	if _, known := files[file]; !known && t.targets >= maxTargets {
		file = folderOf(file)
	}
	if _, known := files[file]; !known {
		if t.targets >= maxTargets+maxFolders {
			return
		}
		t.targets++
	}
	files[file]++
}

func (t *tally) load(file string) {
	if path.IsAbs(file) && len(t.Loaded) < maxLoaded && !slices.Contains(t.Loaded, file) {
		t.Loaded = append(t.Loaded, file)
	}
}

// folderOf returns what stands for many files beside this one.
func folderOf(file string) string { return path.Join(path.Dir(file), "*") }

// resolve returns a path that shares no memory with the line that it came from.
func resolve(dir, name string) string {
	if name == "" {
		return dir
	}
	if path.IsAbs(name) {
		dir = ""
	}
	if name = path.Join(dir, name); len(name) > maxPath {
		return name[:maxPath-3] + "..."
	}
	return strings.Clone(name)
}

// field splits off the first word of a line.
func field(line string) (word, rest string) {
	word, rest, _ = strings.Cut(strings.TrimLeft(line, " "), " ")
	return word, strings.TrimLeft(rest, " ")
}
