package verdict

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/record"
)

// stderrKept is how much of stderr's end a sample has as text.
const stderrKept = 2048

// otherOutput finds what differs in two sides' stdout and stderr.
func otherOutput(a, b []record.Sample) (signs []Remark) {
	x, y := excerpts(a, false), excerpts(b, false)
	size := func(s record.Sample) float64 { return float64(s.Output) }
	from, to := medianOf(a, size), medianOf(b, size)
	// A size tells only where the lines could not: they vary, and not just in their number.
	resized := max(from, to) > 1.25*min(from, to) && (math.Abs(from-to) > 16 || min(from, to) == 0) &&
		(len(x) == 0 || len(y) == 0 || !varies(x, lineCount) && !varies(y, lineCount) && x[0].Digest() != y[0].Digest())
	if sign := outputDifference(1, x, y); sign != nil {
		signs = append(signs, *sign)
	} else if resized {
		signs = append(signs, Remark{Kind: OutputSize, Figures: []float64{from, to}})
	}
	if x, y = excerpts(a, true), excerpts(b, true); !watched(a) || !watched(b) {
		x, y = stderrEnds(a), stderrEnds(b)
	}
	if sign := outputDifference(2, x, y); sign != nil {
		signs = append(signs, *sign)
	}
	return signs
}

// excerpts returns what one side printed, once for each output that was kept.
func excerpts(samples []record.Sample, stderr bool) []*record.Excerpt {
	var all []*record.Excerpt
	for _, s := range samples {
		switch {
		case s.Stdout == nil || s.TimedOut:
		case !stderr:
			all = append(all, s.Stdout)
		case s.LongStderr != nil:
			all = append(all, s.LongStderr)
		default:
			all = append(all, record.NewExcerpt(s.Stderr, false))
		}
	}
	return all
}

// stderrEnds is excerpts for samples of older releases, which have only the end of stderr.
func stderrEnds(samples []record.Sample) (all []*record.Excerpt) {
	for _, s := range samples {
		if s.Stdout == nil || s.TimedOut {
			continue
		}
		e := record.NewExcerpt(s.Stderr, false)
		if len(s.Stderr) >= stderrKept { // where that starts depends on every length after it
			last := e.Lines[max(len(e.Lines)-5, 0):]
			e = &record.Excerpt{Count: len(last), Lines: last}
		}
		all = append(all, e)
	}
	return all
}

func outputVaries(samples []record.Sample) bool {
	return varies(excerpts(samples, false), (*record.Excerpt).Digest) ||
		varies(excerpts(samples, true), (*record.Excerpt).Digest)
}

func varies[T comparable](all []*record.Excerpt, part func(*record.Excerpt) T) bool {
	return slices.ContainsFunc(all, func(e *record.Excerpt) bool { return part(e) != part(all[0]) })
}

func lineCount(e *record.Excerpt) int { return e.Count }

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

// outputDifference says where two sides' outputs differ in what is constant on each, or returns nil.
func outputDifference(stream float64, a, b []*record.Excerpt) *Remark {
	if len(a) == 0 || len(b) == 0 {
		return nil
	}
	first, last := firstOtherBlock(a, b)
	sign := otherLine(a, b)
	switch {
	case sign != nil && (sign.Kind == LineAdded && first == 0 || sign.Kind == LineChanged && sign.Figures[0] <= last):
		first, last = 0, 0
	case sign != nil:
	case first > 0 || differ(a, b, func(e *record.Excerpt) string { return e.Unordered }):
		sign = &Remark{Kind: LinesDiffer}
	case differ(a, b, func(e *record.Excerpt) string { return e.Rest }) &&
		len(varyingShapes(a))+len(varyingShapes(b)) == 0:
		sign = &Remark{Kind: LinesDiffer}
	default:
		return nil
	}
	sign.Figures = append([]float64{stream, first, last}, sign.Figures...)
	return sign
}

// differ reports whether a digest is known and constant on each side, and not the same on both.
func differ(a, b []*record.Excerpt, digest func(*record.Excerpt) string) bool {
	x, y := digest(a[0]), digest(b[0])
	return x != y && x != "" && y != "" && !varies(a, digest) && !varies(b, digest)
}

// otherLine returns the first of the lines that are kept as text to differ, or nil.
func otherLine(a, b []*record.Excerpt) *Remark {
	if a[0].Digest() == b[0].Digest() {
		return nil
	}
	ignored := varyingShapes(a)
	maps.Copy(ignored, varyingShapes(b))
	long := len(a[0].Blocks)+len(b[0].Blocks) > 0
	// Older releases kept less of a long output, so their last lines are not its end.
	sameEnd := a[0].Cut == b[0].Cut && (a[0].Growth == b[0].Growth || len(a[0].Blocks) == 0 || len(b[0].Blocks) == 0)
	constant := func(e *record.Excerpt) []string {
		lines := e.Lines
		if !sameEnd {
			lines = e.Head()
		}
		return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return ignored[shape(line)] })
	}
	x, y := constant(a[0]), constant(b[0])
	inOrder := func(e *record.Excerpt) string { return fmt.Sprintf("%q", constant(e)) }
	if varies(a, inOrder) || varies(b, inOrder) {
		slices.Sort(x)
		slices.Sort(y)
	}
	// Where a long output varies, so does which of its lines are kept.
	if long && (!a[0].Cut && (varies(a, lineCount) || varies(b, lineCount)) || len(x)+len(y) < len(ignored)) {
		return nil
	}
	for i := range max(len(x), len(y)) {
		switch {
		case i >= len(x):
			return &Remark{LineAdded, []float64{1}, y[i : i+1]}
		case i >= len(y):
			return &Remark{LineAdded, []float64{0}, x[i : i+1]}
		case x[i] != y[i]:
			number := a[0].Number(slices.Index(a[0].Lines, x[i]))
			return &Remark{LineChanged, []float64{float64(number)}, []string{x[i], y[i]}}
		}
	}
	return nil
}

// firstOtherBlock returns the first and the last line of the first block that differs, or zeros.
func firstOtherBlock(a, b []*record.Excerpt) (first, last float64) {
	if a[0].Growth != b[0].Growth {
		return 0, 0
	}
	at := func(digests []string, i int) string {
		if i < 0 || i >= len(digests) {
			return ""
		}
		return digests[i]
	}
	masked := min(len(a[0].Blocks), len(b[0].Blocks))
	for i := -1; i < max(masked, len(a[0].Whole), len(b[0].Whole)); i++ {
		digest := func(e *record.Excerpt) string { return at(e.Blocks, i) }
		// The agent's digests mask less, so they count only for lines that were not fetched.
		if i >= masked || i < 0 && masked == 0 {
			digest = func(e *record.Excerpt) string { return at(e.Whole, i+1) }
		}
		if differ(a, b, digest) {
			from, to := a[0].Block(i)
			return float64(from), float64(to)
		}
	}
	return 0, 0
}
