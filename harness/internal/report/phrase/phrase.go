// Package phrase words figures and verdicts, so that every report, the gate and
// the history say a thing the same way. It escapes nothing: each format does that.
package phrase

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/internal/seq"
)

// Seconds gives a time to four digits, in the unit that suits it.
func Seconds(s float64) string {
	scale, unit := Unit(s)
	return digits(s*scale, 4) + " " + unit
}

// Unit returns the unit that suits a time, and how many of it make a second.
func Unit(s float64) (scale float64, name string) {
	switch {
	case s >= 0.99995:
		return 1, "s"
	case s >= 0.99995e-3 || s == 0:
		return 1e3, "ms"
	}
	return 1e6, "µs"
}

func digits(x float64, n int) string {
	if x <= 0 || math.IsInf(x, 0) || math.IsNaN(x) {
		return strconv.FormatFloat(x, 'g', n, 64)
	}
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', n-1, 64), 64) // 99.999 has the digits of 100
	return strconv.FormatFloat(x, 'f', max(0, n-1-int(math.Floor(math.Log10(x)+1e-9))), 64)
}

// Percent gives 0.05 as 5%.
func Percent(share float64) string { return strconv.FormatFloat(share*100, 'g', 4, 64) + "%" }

// Number gives 1234567 as 1,234,567.
func Number(n int64) string { return humanize.Comma(n) }

// Size gives an amount of memory in the unit that suits it.
func Size(kib int64) string {
	switch {
	case kib < 1<<10:
		return fmt.Sprint(kib, " KiB")
	case kib < 1<<20:
		return digits(float64(kib)/(1<<10), 4) + " MiB"
	}
	return digits(float64(kib)/(1<<20), 4) + " GiB"
}

// Count gives "1 cell" or "2 cells".
func Count(n int, noun string) string { return english.Plural(n, noun, noun+"s") }

// List gives "a, b and c". Of a long list it gives the start and a count.
func List(items []string) string {
	const most = 8
	if n := len(items); n > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most-1], ", "), n-most+1)
	}
	return english.WordSeries(items, "and")
}

// ListOf is List for the names of items.
func ListOf[T any](items []T, name func(T) string) string { return List(seq.Map(items, name)) }

// Sentence makes a sentence of a clause that starts with a word of our own.
func Sentence(clause string) string {
	if clause == "" {
		return ""
	}
	_, size := utf8.DecodeRuneInString(clause)
	return strings.ToUpper(clause[:size]) + clause[size:] + "."
}

// Role names a case.
func Role(c plan.Case) string {
	if c == plan.Control {
		return "control"
	}
	return "subject"
}

// Row names a series and, if it is not the subject, the case.
func Row(id plan.CellID) string {
	if id.Case == plan.Control {
		return id.Series.Label() + " (control)"
	}
	return id.Series.Label()
}

// Cell names a cell.
func Cell(id plan.CellID) string { return Row(id) + " on " + id.Release }

// Time gives a cell as a table shows it: the median, ">= " and the limit, or "failed".
func Time(c verdict.Cell) string {
	switch c.Status {
	case verdict.OK:
		return Seconds(*c.Median)
	case verdict.Timeout:
		return ">= " + Seconds(*c.Limit)
	}
	return string(c.Status)
}

// Bracket names a pair of releases.
func Bracket(from, to string) string { return from + " -> " + to }

// Hash shortens a commit's hash.
func Hash(hash string) string { return fmt.Sprintf("%.12s", hash) }

// Commit names a commit with its subject and author.
func Commit(c plan.Origin) string {
	text := Hash(c.Hash)
	if c.Subject != "" {
		text += `, "` + c.Subject + `"`
	}
	if c.Author != "" {
		text += ", by " + c.Author
	}
	return text
}

var importPath = regexp.MustCompile(`^([\w.~%-]+/)+`)

// Function shortens a function's name: Go's lose the folders of their package.
func Function(name string) string { return importPath.ReplaceAllString(name, "") }
