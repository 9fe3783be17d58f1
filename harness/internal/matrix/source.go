package matrix

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"sort"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"

	"github.com/slowsince/slowsince/harness/internal/plan"
)

// readFile reads at most one byte more than the limit, so a pipe will do.
func readFile(path string) ([]byte, error) {
	if path == Stdin {
		return io.ReadAll(io.LimitReader(os.Stdin, maxFileBytes+1))
	}
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, &Error{File: path, Problem: `no such file; name one with -f, or write one with "slowsince init"`}
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, maxFileBytes+1))
}

func (r *reader) failAt(line int, key, format string, args ...any) {
	if r.err == nil {
		r.err = &Error{File: r.file, Line: line, Key: key, Problem: fmt.Sprintf(format, args...)}
	}
}

// document returns the root of the file's one YAML document.
func (r *reader) document(data []byte) value {
	if len(data) > maxFileBytes {
		r.failAt(0, "", "the file is larger than the limit of %s; push long scripts and data with \"files\"",
			plan.FormatBytes(maxFileBytes))
		return value{}
	}
	// Messages and the check for tags need the lines as yaml.v3 sees them.
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // replaces what it cannot decode
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	r.lines = strings.Split(text, "\n")
	roots, err := documents(text)
	switch {
	case err != nil:
		r.syntaxError(err)
	case len(roots) == 0:
		r.failAt(0, "", `the file is empty; it needs "releases" and "workloads" ("slowsince init" writes an example)`)
	case len(roots) > 1:
		r.failAt(roots[1].Line, "",
			`a second YAML document starts here; a matrix file holds one, so remove the "---" above`)
	default:
		r.expandedSize(roots[0], map[*yaml.Node]int{})
		return value{r: r, node: roots[0], line: roots[0].Line}
	}
	return value{}
}

// documents returns the roots of the documents that hold anything.
func documents(text string) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		if len(doc.Content) > 0 && !isNull(doc.Content[0]) {
			roots = append(roots, doc.Content[0])
		}
	}
}

var (
	yamlPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)
	keyOnLine  = regexp.MustCompile(`^[\s-]*(\w+):\s`)
)

const quoteHint = `put the value in quotes, or on the lines below a "|"`

// syntaxError finds the line itself, as the first with which the file gives this
// error: yaml.v3 names none, the one before, or the start of the enclosing block.
func (r *reader) syntaxError(err error) {
	at := sort.Search(len(r.lines)-1, func(i int) bool {
		_, early := documents(strings.Join(r.lines[:i+1], "\n") + "\n")
		return early != nil && early.Error() == err.Error()
	})
	line, problem := r.lines[at], yamlPrefix.ReplaceAllString(err.Error(), "")
	hint := "check the indentation; if a value starts with a special character, " + quoteHint
	switch {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		hint = "indent with spaces, not tabs"
	case strings.Contains(strings.Join(r.lines[:at+1], ""), "\u00a0"):
		hint = "the file has no-break spaces, as text from a web page can; type ordinary spaces in their place"
	case strings.Contains(problem, "UTF-8"), strings.Contains(problem, "control characters"):
		hint = "save the file as plain text in UTF-8"
	case strings.Contains(problem, "mapping values"):
		hint = `check the indentation; if a value holds ": ", ` + quoteHint
	case strings.Contains(problem, "end of stream"), strings.Contains(problem, "expected ','"):
		hint = "close the quote or bracket; if it is part of a command, " + quoteHint
	case strings.Contains(problem, "escape"):
		hint = "a backslash is special between double quotes; use single quotes"
	}
	key := ""
	if m := keyOnLine.FindStringSubmatch(line); m != nil {
		key = m[1]
	}
	r.failAt(at+1, key, "not valid YAML (%s); %s", clip(problem), hint)
}

// expandedSize returns how large a node is with its aliases written out.
// Parsing into a yaml.Node refuses neither alias bombs nor cycles.
func (r *reader) expandedSize(n *yaml.Node, sizes map[*yaml.Node]int) int {
	const nodeBytes, unfinished = 16, -1
	if n.Kind == yaml.AliasNode {
		if sizes[n.Alias] == unfinished {
			r.failAt(n.Line, "", "the alias *%s is part of what it stands for", clip(n.Value))
		}
		return sizes[n.Alias]
	}
	if n.Anchor != "" {
		sizes[n] = unfinished
	}
	size := nodeBytes + len(n.Value)
	for _, child := range n.Content {
		if size += r.expandedSize(child, sizes); size > maxExpandedBytes {
			r.failAt(child.Line, "", "aliases expand the file past the limit of %s", plan.FormatBytes(maxExpandedBytes))
		}
		if r.err != nil {
			return 0
		}
	}
	if n.Anchor != "" {
		sizes[n] = size
	}
	return size
}
