package record

import (
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"regexp"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/internal/seq"
)

const (
	// What an Excerpt keeps as text.
	headLines, tailLines = 30, 10
	maxLineBytes         = 160
	// growth makes each block an eighth longer than all before it, so a million lines have 90. The agent
	// divides an output in the same way.
	growth = 8
	// maskedOfBinary is how much of an output that holds a NUL is searched for dates, which is slow.
	maskedOfBinary = 256 << 10
)

// An Excerpt is enough of a command's output to say where another differs from it.
// Dates, times and spacing are masked, since they change with no change in the work.
type Excerpt struct {
	Count int      `json:"count"`           // lines, without the empty ones
	Lines []string `json:"lines,omitempty"` // the first and the last
	// Blocks are digests of the lines in between. See Block.
	Blocks []string `json:"blocks,omitempty"`
	Growth int      `json:"growth,omitempty"` // 0 in older runs, whose blocks double
	// Unordered is a digest of all the lines of a long output that does not depend on their order.
	Unordered string `json:"unordered,omitempty"`

	// Cut marks the start of an output that was too long to fetch. It has no last lines.
	Cut bool `json:"cut,omitempty"`
	// Whole then has the agent's digests of all of it: of the first lines, and then of each block.
	// One that differed from call to call is "".
	Whole []string `json:"whole,omitempty"`
	// Rest, in older runs, is a digest of every 64th byte after the first 256 KB.
	Rest string `json:"rest,omitempty"`
}

var volatile = regexp.MustCompile(`(?i)` + strings.Join([]string{
	`\b\d{4}[-/]\d\d[-/]\d\d(T\d\d:\d\d(:\d\d([.,]\d+)?)?Z?)?`,
	`\b((mon|tue|wed|thu|fri|sat|sun),? )?(\d\d? )?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec) \d+\b` +
		`( \d{4}\b| \d\d:\d\d(:\d\d)?)?`,
	`\b\d+:\d\d(:\d\d)?([.,]\d+)?`,
	`\b1[6-9]\d{8}(\d{3}){0,3}(\.\d+)?\b`, // since 1970
	`\b(\d+m)?\d[\d.,]* ?(ns|µs|us|ms|msec|s|secs?|seconds?|min)\b`,
	`\b\d[\d.,]* ?\w*( per second|/s\b|/sec\b|/op\b)`,
}, "|"))

// A masker hides what changes from one call to the next by itself. It remembers where that lies in each
// shape of line, since the pattern takes a microsecond a byte and the rows of a long output are alike.
type masker map[string][][]int

var shapeOfDigits = strings.NewReplacer("2", "0", "3", "0", "4", "0", "5", "0", "7", "6", "8", "6", "9", "6")

func (m masker) mask(line string) string {
	if !strings.ContainsAny(line, "0123456789") {
		return line
	}
	shape := shapeOfDigits.Replace(line) // the pattern tells only 1, 6 to 9, and the other digits apart
	places, known := m[shape]
	if !known {
		places = volatile.FindAllStringIndex(shape, -1)
		m[shape] = places
	}
	for _, place := range slices.Backward(places) {
		line = line[:place[0]] + "<time>" + line[place[1]:]
	}
	return line
}

func digest(lines ...string) string {
	sum := fnv.New32a()
	fmt.Fprintf(sum, "%q", lines)
	return fmt.Sprintf("%08x", sum.Sum32())
}

// NewExcerpt sums up an output. With cut, text is only its start.
func NewExcerpt(text string, cut bool) *Excerpt {
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	if cut && len(lines) > 0 {
		lines = lines[:len(lines)-1] // it may be half a line
	}
	masks, toMask, unordered := masker{}, len(text), uint32(0)
	if strings.ContainsRune(text, 0) {
		toMask = maskedOfBinary
	}
	for i, line := range lines {
		if toMask >= 0 {
			toMask -= len(line)
			line = masks.mask(strings.Join(strings.Fields(strings.ToValidUTF8(line, "?")), " "))
		}
		if len(line) > maxLineBytes {
			line = strings.ToValidUTF8(line[:maxLineBytes], "") + "... " + digest(line)
		}
		lines[i], unordered = line, unordered+crc32.ChecksumIEEE([]byte(line))
	}
	e := &Excerpt{Count: len(lines), Cut: cut}
	end := e.blocksEnd()
	if end <= headLines && !cut {
		e.Lines = clones(lines)
		return e
	}
	e.Growth, e.Lines = growth, clones(slices.Concat(lines[:min(headLines, end)], lines[end:]))
	for from := headLines; from < end && (!cut || from+from/growth <= end); from += from / growth {
		e.Blocks = append(e.Blocks, digest(lines[from:min(from+from/growth, end)]...))
	}
	if !cut {
		e.Unordered = fmt.Sprintf("%08x", unordered)
	}
	return e
}

// clones keeps a few lines from holding megabytes of output in memory, and makes them fit for JSON.
func clones(lines []string) []string {
	return seq.Map(lines, func(line string) string { return strings.Clone(strings.ToValidUTF8(line, "?")) })
}

func (e *Excerpt) blocksEnd() int {
	if e.Cut {
		return e.Count
	}
	return e.Count - tailLines
}

// Head returns the first of the lines.
func (e *Excerpt) Head() []string { return e.Lines[:min(len(e.Lines), headLines)] }

// Number returns the number of Lines[i] in the output, in which empty lines do not count.
func (e *Excerpt) Number(i int) int {
	if i < headLines {
		return i + 1
	}
	return e.Count - len(e.Lines) + i + 1
}

// Block returns the numbers of the first and the last line of Blocks[i], and of Whole[i+1].
// With -1 it gives those of the first lines.
func (e *Excerpt) Block(i int) (first, last int) {
	first, last = 1, headLines
	for range i + 1 {
		first, last = last+1, last+last/max(e.Growth, 1)
	}
	if !e.Cut {
		last = min(last, e.blocksEnd())
	}
	return first, last
}

// Digest identifies the excerpt, but for Whole, which a guest's first call cannot yet know.
func (e *Excerpt) Digest() string {
	return digest(slices.Concat(e.Lines, e.Blocks, []string{e.Rest})...)
}
