package verdict

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/record"
)

// stderrKept is how much of stderr's end the agent keeps.
const stderrKept = 2048

// excerpts returns what one side printed, once for each output that was kept.
func excerpts(samples []record.Sample, stderr bool) []*record.Excerpt {
	var all []*record.Excerpt
	for _, s := range samples {
		switch {
		case s.Stdout == nil || s.TimedOut:
		case stderr:
			e := record.NewExcerpt(s.Stderr, false)
			if len(s.Stderr) >= stderrKept && len(e.Lines) > 0 {
				e.Lines = e.Lines[max(len(e.Lines)-5, 0):] // where the kept part starts depends on every length after it
				e.Count, e.Blocks = len(e.Lines), nil
			}
			all = append(all, e)
		default:
			all = append(all, s.Stdout)
		}
	}
	return all
}

func outputVaries(samples []record.Sample) bool {
	return varies(excerpts(samples, false), (*record.Excerpt).Digest) || varies(excerpts(samples, true), (*record.Excerpt).Digest)
}

func varies[T comparable](all []*record.Excerpt, part func(*record.Excerpt) T) bool {
	return slices.ContainsFunc(all, func(e *record.Excerpt) bool { return part(e) != part(all[0]) })
}

// numeral matches a word with a digit in it, such as a count, a process id or a digest.
var numeral = regexp.MustCompile(`\w*\d\w*`)

func shape(line string) string { return numeral.ReplaceAllString(line, "#") }

// varyingShapes returns the shapes of the lines that are not in every output of a side.
func varyingShapes(all []*record.Excerpt) map[string]bool {
	shapes := map[string]bool{}
	for _, e := range all {
		for _, line := range e.Lines {
			count := func(e *record.Excerpt) int {
				return len(slices.DeleteFunc(slices.Clone(e.Lines), func(l string) bool { return l != line }))
			}
			if varies(all, count) {
				shapes[shape(line)] = true
			}
		}
	}
	return shapes
}

// outputDifference says where two sides' outputs differ in what is constant on each, or returns "".
func outputDifference(a, b []*record.Excerpt) string {
	if len(a) == 0 || len(b) == 0 || a[0].Digest() == b[0].Digest() {
		return ""
	}
	ignored := varyingShapes(a)
	maps.Copy(ignored, varyingShapes(b))
	constant := func(e *record.Excerpt) []string {
		return slices.DeleteFunc(slices.Clone(e.Lines), func(line string) bool { return ignored[shape(line)] })
	}
	x, y := constant(a[0]), constant(b[0])
	inOrder := func(e *record.Excerpt) string { return fmt.Sprintf("%q", constant(e)) }
	if varies(a, inOrder) || varies(b, inOrder) {
		slices.Sort(x)
		slices.Sort(y)
	}
	// Where a long output varies, so does which of its lines are kept.
	if whole := len(a[0].Blocks)+len(b[0].Blocks) == 0; !whole && (varies(a, lineCount) || varies(b, lineCount) || len(x)+len(y) < len(ignored)) {
		return ""
	}
	for i := range max(len(x), len(y)) {
		switch {
		case i >= len(x):
			return fmt.Sprintf("only the later side prints %.100q", y[i])
		case i >= len(y):
			return fmt.Sprintf("only the earlier side prints %.100q", x[i])
		case x[i] != y[i]:
			return fmt.Sprintf("line %d went from %.100q to %.100q", a[0].Number(slices.Index(a[0].Lines, x[i])), x[i], y[i])
		}
	}
	for i := range min(len(a[0].Blocks), len(b[0].Blocks)) {
		block := func(e *record.Excerpt) string {
			return fmt.Sprint(e.Blocks[min(i, len(e.Blocks)):min(i+1, len(e.Blocks))])
		}
		if first, last := a[0].Block(i); !varies(a, block) && !varies(b, block) && block(a[0]) != block(b[0]) {
			return fmt.Sprintf("it differs between lines %d and %d", first, last)
		}
	}
	rest := func(e *record.Excerpt) string { return e.Rest }
	if len(ignored) == 0 && a[0].Rest != "" && b[0].Rest != "" && !varies(a, rest) && !varies(b, rest) && a[0].Rest != b[0].Rest {
		return fmt.Sprintf("it differs after line %d", a[0].Count)
	}
	return ""
}

func lineCount(e *record.Excerpt) int { return e.Count }
