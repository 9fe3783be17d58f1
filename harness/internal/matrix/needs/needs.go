// Package needs works out what shell commands, as typed on the host, need in a guest: the files under the current
// folder that they name, the libraries of local programs, and the packages of other programs. It runs nothing.
package needs

import (
	"bufio"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/slowsince/slowsince/internal/seq"
)

// Named is what some scripts name.
type Named struct {
	// Paths exist on the host under the current folder. They are clean, and relative unless they were typed in full.
	Paths []string
	// Programs are the commands that a shell will look for on its PATH, and the interpreters of local scripts.
	Programs []string
}

// unknown stands for the value of a variable or a substitution. No file has it in its name.
const unknown = "\x01"

// maxScript bounds what is read of a local shell script. Longer ones are mostly an archive behind a header.
const maxScript = 256 << 10

var (
	shells = []string{"sh", "bash", "dash", "ash", "eval", ".", "source"}
	// wrappers run the command that follows their own options.
	wrappers = []string{"env", "exec", "command", "time", "nice", "nohup", "timeout", "xargs", "stdbuf", "taskset"}
	// dotIsText lists the programs for which a lone "." is an expression, and not the current folder.
	dotIsText = []string{"jq", "jaq", "gojq", "yq", "tr", "cut", "sort", "awk", "sed", "echo", "printf"}
	// system holds the folders whose files, named in full, are the guest's own, wherever the current folder is.
	system = []string{"/bin", "/boot", "/dev", "/etc", "/lib", "/lib64", "/proc", "/sbin", "/sys", "/usr/bin",
		"/usr/lib", "/usr/sbin", "/usr/share"}
)

// Scan returns what the scripts name, and what the local shell scripts among those files name in their turn.
func Scan(scripts ...string) Named {
	s := &scanner{read: map[string]bool{}}
	s.here, _ = os.Getwd() // without one, no path in full lies under it
	for _, script := range scripts {
		s.script(script)
	}
	return Named{seq.Distinct(s.Paths), seq.Distinct(s.Programs)}
}

type scanner struct {
	Named
	here string
	read map[string]bool // the scripts so far, since one may name itself
}

func (s *scanner) script(text string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil || s.read[text] { // the guest's shell will report bad syntax
		return
	}
	s.read[text] = true
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.CallExpr:
			s.call(fields(n.Args...))
		case *syntax.Assign:
			s.list(strings.Join(fields(n.Value), " "))
		case *syntax.WordIter:
			s.arguments(fields(n.Items...))
		case *syntax.Redirect:
			if n.Op == syntax.RdrIn {
				s.arguments(fields(n.Word))
			}
		}
		return true
	})
}

// fields expands words as a shell in the current folder would, patterns included.
func fields(words ...*syntax.Word) (all []string) {
	config := &expand.Config{ReadDir2: os.ReadDir,
		Env: expand.FuncEnviron(func(name string) string {
			if value, known := map[string]string{"PWD": ".", "IFS": ""}[name]; known {
				return value
			}
			return unknown
		}),
		CmdSubst:  func(w io.Writer, _ *syntax.CmdSubst) error { _, err := io.WriteString(w, unknown); return err },
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return unknown, nil },
	}
	for _, word := range words {
		if word != nil {
			some, _ := expand.Fields(config, word) // what cannot be expanded names nothing
			all = append(all, some...)
		}
	}
	return all
}

func (s *scanner) call(words []string) {
	if len(words) == 0 {
		return
	}
	program, args := words[0], words[1:]
	if !strings.Contains(program, "/") {
		s.Programs = append(s.Programs, program)
	} else if s.path(program) {
		s.localScript(program, false)
	}
	switch name := path.Base(program); {
	case slices.Contains(wrappers, name):
		i := slices.IndexFunc(args, func(word string) bool {
			return word != "" && !strings.ContainsAny(word[:1], "-{0123456789") && !strings.Contains(word, "=")
		})
		if i >= 0 {
			s.call(args[i:])
			args = args[:i]
		}
	case slices.Contains(shells, name):
		for _, arg := range args {
			if s.path(arg) {
				s.localScript(arg, true)
			} else if !strings.HasPrefix(arg, "-") {
				s.script(arg)
			}
		}
	case slices.Contains(dotIsText, name):
		args = slices.DeleteFunc(slices.Clone(args), func(word string) bool { return word == "." })
	}
	s.arguments(args)
}

// arguments also finds the paths in --input=FILE, in PATH=a:b and in @FILE.
func (s *scanner) arguments(words []string) {
	for _, word := range words {
		if s.path(word) || s.path(strings.TrimPrefix(word, "@")) {
			continue
		}
		if _, value, ok := strings.Cut(word, "="); ok {
			s.list(value)
		}
	}
}

func (s *scanner) list(value string) {
	if !s.path(value) {
		for part := range strings.SplitSeq(value, ":") {
			s.path(part)
		}
	}
}

// path notes a word that names a file or a folder under the current one, and reports whether it does.
func (s *scanner) path(word string) bool {
	name := filepath.Clean(word)
	if filepath.IsAbs(name) {
		if s.here == "/" || s.here == "" || !Within(name, s.here) || name == "/tmp" ||
			slices.ContainsFunc(system, func(folder string) bool { return Within(name, folder) }) {
			return false
		}
	} else if !filepath.IsLocal(word) {
		return false
	}
	info, err := os.Stat(word)
	if err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		return false
	}
	s.Paths = append(s.Paths, name)
	return true
}

// Within reports whether a clean path is folder itself, or lies under it.
func Within(name, folder string) bool {
	return name == folder || strings.HasPrefix(name, folder+"/") || folder == "." && !filepath.IsAbs(name)
}

// localScript notes the interpreter of a file that is run, and scans it if a shell will read it.
func (s *scanner) localScript(name string, byShell bool) {
	f, err := os.Open(name)
	if err != nil {
		return // pushing it will say why
	}
	defer f.Close()
	text := bufio.NewReader(io.LimitReader(f, maxScript))
	first, _ := text.ReadString('\n')
	if line, ok := strings.CutPrefix(first, "#!"); ok && !byShell {
		for _, word := range strings.Fields(line) {
			if name := path.Base(word); name != "env" && name[0] != '-' {
				s.Programs, byShell = append(s.Programs, name), slices.Contains(shells, name)
				break
			}
		}
	}
	if byShell {
		rest, _ := io.ReadAll(text)
		s.script(first + string(rest))
	}
}
