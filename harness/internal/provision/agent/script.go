package agent

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// reportExit opens a group that tells its status to a FIFO as its subshell ends. Opening the FIFO for
// reading too never blocks. 141 is SIGPIPE, and the last exit keeps the shell from replacing itself.
const (
	reportExit = `{ trap 's=$?; case $s in 0|141) ;; *) echo $s %s 1<>%s;; esac; exit $s' 0; `
	reported   = `; exit; }`
)

// Watch returns a script that does the same, but also writes to a FIFO the statuses that its pipelines and
// substitutions throw away. It is for kernels that do not tell how processes end, and costs one fork for each.
// Lines keep their numbers. A script that is not POSIX shell is returned as it is.
func Watch(script, fifo string) string {
	type insertion struct {
		at   uint
		text string
	}
	var insertions []insertion
	for _, s := range hiddenStatements(script) {
		from, to := s.Cmd.Pos().Offset(), s.Cmd.End().Offset()
		for _, r := range s.Redirs { // which may come first, and whose here-documents come later
			from, to = min(from, r.Pos().Offset()), max(to, r.Word.End().Offset())
		}
		insertions = append(insertions, insertion{from, fmt.Sprintf(reportExit, program(s), fifo)},
			insertion{to, reported})
	}
	slices.SortStableFunc(insertions, func(a, b insertion) int { return cmp.Compare(b.at, a.at) })
	watched := script
	for _, i := range insertions {
		watched = watched[:i.at] + i.text + watched[i.at:]
	}
	if parseScript(watched) == nil {
		return script
	}
	return watched
}

func parseScript(script string) *syntax.File {
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(script), "")
	if err != nil {
		return nil // the guest's shell has the last word on it
	}
	return file
}

func walk(script string, visit func(syntax.Node) bool) {
	if file := parseScript(script); file != nil {
		syntax.Walk(file, visit)
	}
}

// hiddenStatements returns each stage of a pipeline but the last, and the last statement of each substitution.
func hiddenStatements(script string) (hidden []*syntax.Stmt) {
	assigned := map[syntax.WordPart]bool{} // a mere assignment passes its substitution's status on
	add := func(s *syntax.Stmt) {
		if s = last(s); s.Cmd != nil && !s.Background && !s.Negated {
			hidden = append(hidden, s)
		}
	}
	walk(script, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.CallExpr:
			if len(n.Args) == 0 && len(n.Assigns) == 1 && n.Assigns[0].Value != nil &&
				len(n.Assigns[0].Value.Parts) == 1 {
				assigned[n.Assigns[0].Value.Parts[0]] = true
			}
		case *syntax.BinaryCmd:
			if n.Op == syntax.Pipe {
				add(n.X)
			}
		case *syntax.CmdSubst:
			if n.Backquotes && strings.Contains(script[n.Left.Offset():n.Right.Offset()], `\`) {
				return false // its text is not what the shell will read
			}
			if len(n.Stmts) > 0 && !assigned[n] && !n.Stmts[len(n.Stmts)-1].Background {
				add(n.Stmts[len(n.Stmts)-1])
			}
		}
		return true
	})
	return hidden
}

// last returns the statement that ends a pipeline or a list.
func last(s *syntax.Stmt) *syntax.Stmt {
	if list, ok := s.Cmd.(*syntax.BinaryCmd); ok {
		return last(list.Y)
	}
	return s
}

var plainName = regexp.MustCompile(`^[\w.+][\w.+-]{0,14}`) // a kernel keeps 15 characters

// program returns the name of what a statement runs, or "sh" if that is not plain to see.
func program(s *syntax.Stmt) string {
	if call, ok := s.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() != "" {
		return cmp.Or(plainName.FindString(path.Base(call.Args[0].Lit())), "sh")
	}
	return "sh"
}

// conditions returns the programs whose statuses an if, while or until tests.
func conditions(script string) map[string]bool {
	tested := map[string]bool{}
	var add func(...*syntax.Stmt)
	add = func(statements ...*syntax.Stmt) {
		for _, s := range statements {
			list, ok := s.Cmd.(*syntax.BinaryCmd)
			switch {
			case ok && list.Op == syntax.Pipe:
				add(list.Y)
			case ok:
				add(list.X, list.Y)
			case program(s) != "sh":
				tested[program(s)] = true
			}
		}
	}
	walk(script, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.IfClause:
			add(n.Cond...)
		case *syntax.WhileClause:
			add(n.Cond...)
		}
		return true
	})
	return tested
}
