// Package suite reads the numbers that a benchmark reports of itself: those of the formats
// that it knows, and those that a workload names with a pattern. It is pure.
package suite

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
)

// These bound what a guest can put into each sample.
const (
	mostReadings = 20000
	maxName      = 300
)

// Readings are numbers by their full names, such as "Key ns/op".
type Readings = map[plan.Metric]record.Reading

// A result is one number in an output.
type result struct {
	benchmark string // "" if the program has only one
	record.Reading
}

var colours = regexp.MustCompile("\x1b\\[[0-9;]*[A-Za-z]")

// plain returns an output as a terminal would show it.
func plain(output string) string {
	if strings.Contains(output, "\x1b") {
		output = colours.ReplaceAllString(output, "")
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(output)
}

// A Reader reads the output of one workload on one machine.
type Reader struct {
	Patterns []plan.Pattern
	// OneCPU says that the machine has no more, so that Go has put no count of them after its names.
	OneCPU bool
}

// Read returns the numbers in a command's output, or nil if it has none. It is an
// error if one of the patterns does not find its number.
func (r Reader) Read(stdout, stderr string) (Readings, error) {
	outputs, all := []string{plain(stdout), plain(stderr)}, Readings{}
	for _, f := range formats {
		for _, output := range outputs {
			if strings.Contains(output, f.marker) {
				results := f.read(output)
				if f.name == goTest && !r.OneCPU {
					dropProcessors(results)
				}
				maps.Copy(all, medians(f.name, results))
			}
		}
	}
	if len(all) > mostReadings {
		return nil, fmt.Errorf("it reports %d numbers, and the limit is %d", len(all), mostReadings)
	}
	for _, p := range r.Patterns {
		value, err := find(p, outputs)
		if err != nil {
			return nil, fmt.Errorf("the pattern of the metric %q %w", p.Name, err)
		}
		all[p.Name] = record.Reading{Value: value, Unit: p.Unit, Higher: p.Higher, Threshold: p.Threshold}
	}
	if len(all) == 0 {
		return nil, nil
	}
	return all, nil
}

// medians gives a benchmark that was repeated within one call one figure.
func medians(format string, results []result) Readings {
	all, values := Readings{}, map[plan.Metric][]float64{}
	for _, r := range results {
		name := strings.ToValidUTF8(strings.TrimSpace(r.benchmark+" "+r.Unit), "?")
		if !(r.Value >= 0) || math.IsInf(r.Value, 0) || len(name) > maxName {
			continue // a ratio of such figures would mean nothing
		}
		r.Suite = format
		all[plan.Metric(name)], values[plan.Metric(name)] = r.Reading, append(values[plan.Metric(name)], r.Value)
	}
	for name, r := range all {
		xs := slices.Sorted(slices.Values(values[name]))
		r.Value = xs[(len(xs)-1)/2]/2 + xs[len(xs)/2]/2
		all[name] = r
	}
	return all
}

// Compile checks a workload's pattern, in which ^ and $ match at each line.
func Compile(pattern string) (*regexp.Regexp, error) {
	if _, err := regexp.Compile(pattern); err != nil { // so that the message quotes what the user wrote
		return nil, err
	}
	return regexp.Compile("(?m)" + pattern)
}

// find returns the number in a pattern's last match, since a program's progress comes before its result.
func find(p plan.Pattern, outputs []string) (float64, error) {
	pattern, err := Compile(p.Pattern)
	if err != nil {
		return 0, fmt.Errorf("is wrong: %w", err)
	}
	for _, output := range outputs {
		if matches := pattern.FindAllStringSubmatch(output, -1); matches != nil {
			text := cmp.Or(matches[len(matches)-1][1:]...)
			if value, ok := number(text); ok {
				return value, nil
			}
			return 0, fmt.Errorf("finds %.40q, which is not a number of zero or more", text)
		}
	}
	text := strings.TrimSpace(cmp.Or(outputs...))
	if text == "" {
		return 0, fmt.Errorf("finds nothing, because the command prints nothing")
	}
	return 0, fmt.Errorf("finds nothing in the output, whose last line is %.100q",
		text[strings.LastIndex(text, "\n")+1:])
}

// A comma is taken only between groups of three digits, so that "1,5" is an error and not fifteen.
var decimal = regexp.MustCompile(`^\+?(([1-9]\d{0,2}(,\d{3})+|\d+)(\.\d*)?|\.\d+)([eE][-+]?\d+)?$`)

func number(text string) (float64, bool) {
	text = strings.TrimSpace(text)
	value, err := strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64)
	return value, err == nil && decimal.MatchString(text)
}

var (
	rate = regexp.MustCompile(`(?i)/ ?(s|sec|second|min)\b|per[ _-]?sec|throughput|(\b|_)([tqrf]ps|i?ops|score)\b`)
	cost = regexp.MustCompile(`(?i)latency|time|error|/op\b|(\b|_)[nuµm]s\b`)
)

// IsRate guesses whether a pattern finds an amount for each second or the like, of which more is better.
func IsRate(p plan.Pattern) bool {
	named := string(p.Name) + " " + p.Unit
	return rate.MatchString(named+" "+p.Pattern) && !cost.MatchString(named)
}
