package record

import (
	"fmt"
	"hash/fnv"
	"regexp"
	"slices"
	"strings"
)

// What an Excerpt keeps as text.
const (
	headLines, tailLines = 30, 10
	maxLineBytes         = 160
)

// An Excerpt is enough of a command's output to say where another differs from it.
// Dates, times and spacing are masked, since they change with no change in the work.
type Excerpt struct {
	Count int      `json:"count"`           // lines
	Lines []string `json:"lines,omitempty"` // the first and the last
	// Blocks are digests of the lines in between. Each block ends at twice the line number of the one before.
	Blocks []string `json:"blocks,omitempty"`
	// Rest is a digest of what the agent did not keep, or "" if that may hold dates too.
	Rest string `json:"rest,omitempty"`
}

var volatile = regexp.MustCompile(`(?i)` + strings.Join([]string{
	`\b\d{4}[-/]\d\d[-/]\d\d(T\d\d:\d\d(:\d\d([.,]\d+)?)?Z?)?`,
	`\b((mon|tue|wed|thu|fri|sat|sun),? )?(\d\d? )?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec) \d+\b( \d{4}\b| \d\d:\d\d(:\d\d)?)?`,
	`\b\d+:\d\d(:\d\d)?([.,]\d+)?`,
	`\b1[6-9]\d{8}(\d{3}){0,3}(\.\d+)?\b`, // since 1970
	`\b(\d+m)?\d[\d.,]* ?(ns|µs|us|ms|msec|s|secs?|seconds?|min)\b`,
	`\b\d[\d.,]* ?\w*( per second|/s\b|/sec\b|/op\b)`,
}, "|"))

// Mask returns a line without what changes from one call to the next by itself.
func Mask(line string) string {
	line = strings.Join(strings.Fields(strings.ToValidUTF8(line, "?")), " ")
	return volatile.ReplaceAllString(line, "<time>")
}

func digest(lines ...string) string {
	sum := fnv.New32a()
	fmt.Fprintf(sum, "%q", lines)
	return fmt.Sprintf("%08x", sum.Sum32())
}

// NewExcerpt sums up text, which is the start of an output whose rest has that digest.
func NewExcerpt(text, rest string) *Excerpt {
	var lines []string
	for _, line := range strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		masked := Mask(line)
		if strings.Contains(masked, "<time>") {
			rest = ""
		}
		if len(masked) > maxLineBytes {
			masked = strings.ToValidUTF8(masked[:maxLineBytes], "") + "... " + digest(masked)
		}
		lines = append(lines, masked)
	}
	e := &Excerpt{Count: len(lines), Lines: lines, Rest: rest}
	if end := len(lines) - tailLines; end > headLines {
		e.Lines = slices.Concat(lines[:headLines], lines[end:])
		for from := headLines; from < end; from *= 2 {
			e.Blocks = append(e.Blocks, digest(lines[from:min(2*from, end)]...))
		}
	}
	return e
}

// Number returns the number of Lines[i] in the output, in which empty lines do not count.
func (e *Excerpt) Number(i int) int {
	if i < headLines {
		return i + 1
	}
	return e.Count - len(e.Lines) + i + 1
}

// Block returns the numbers of the first and the last line of Blocks[i].
func (e *Excerpt) Block(i int) (first, last int) {
	return headLines<<i + 1, min(headLines<<(i+1), e.Count-tailLines)
}

// Digest identifies the excerpt.
func (e *Excerpt) Digest() string {
	return digest(slices.Concat(e.Lines, e.Blocks, []string{e.Rest})...)
}
