// Package chart computes where things go in a plot of times; package page draws
// it. Across is in percent and down in pixels, so that a plot fills any screen
// while its text keeps its size.
package chart

import (
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// MostLines is how many lines can be told apart by their markers and dashes.
const MostLines = 6

// The plotting area's edges, in pixels. Above it are the bands' labels.
const (
	top    = 36
	bottom = 216
)

// A Line is a series of points, from left to right.
type Line struct {
	Name     string
	Points   []Point
	Segments [][4]float64 // set in a Plot
}

// A Point is a time, in seconds, and its interval.
type Point struct {
	X, Y, Low, High float64
	Status          verdict.Status // a time-out lies at its limit, a failure on the axis
	Apart           bool           // it cannot be compared with the point before, so no line joins them
	Label           string
}

// At returns a cell as a point.
func At(x float64, c verdict.Cell) Point {
	p := Point{X: x, Status: c.Status, Label: phrase.Cell(c.CellID) + ": " + phrase.Time(c)}
	switch c.Status {
	case verdict.OK:
		p.Y, p.Low, p.High = *c.Median, c.Interval[0], c.Interval[1]
	case verdict.Timeout:
		p.Y, p.Low, p.High = *c.Limit, *c.Limit, *c.Limit
	}
	return p
}

// A Band marks the stretch between two positions.
type Band struct {
	From, To float64
	Label    string
	Tone     phrase.Tone

	X, Width, LabelX float64 // these are set in a Plot
	LabelY           int
}

// A Plot is a chart that has been laid out.
type Plot struct {
	Title, Caption string
	Top, Bottom    int
	Height         int
	MinWidth       int  // pixels; a narrower screen scrolls
	Slanted        bool // the labels across are too wide to stand side by side
	Across, Down   []Tick
	Bands          []Band
	Traces         []Line // in the plot's units
}

// A Tick is a label on an axis.
type Tick struct {
	At    float64
	Label string
}

// Over plots lines against names: X is an index into names.
func Over(title string, names []string, lines []Line, bands []Band) Plot {
	const slot, letter, phone = 16, 7, 270 // pixels
	x := func(i float64) float64 { return round(100 * (i + 0.5) / float64(len(names))) }
	p := layOut(title, lines, x, false)
	longest := 0
	for i, name := range names {
		name = shorten(name)
		longest = max(longest, utf8.RuneCountInString(name))
		p.Across = append(p.Across, Tick{x(float64(i)), name})
	}
	p.MinWidth = slot * len(names)
	if p.Slanted = (longest+1)*letter*len(names) > phone; p.Slanted {
		p.Height += longest * letter * 9 / 10
	}
	for i, b := range bands { // labels take turns on two levels, so that neighbours do not collide
		b.X, b.Width, b.LabelY = x(b.From), round(x(b.To)-x(b.From)), top-6-i%2*15
		b.LabelX = min(max(x((b.From+b.To)/2), 10), 82) // so that a label at either end stays in the figure
		p.Bands = append(p.Bands, b)
	}
	return p
}

// LogLog plots lines against a size on logarithmic axes, where a power of the
// size is straight. Points whose size is not positive are left out.
func LogLog(title string, lines []Line) Plot {
	var sizes []float64
	lines = slices.Clone(lines)
	for i := range lines {
		lines[i].Points = slices.DeleteFunc(slices.Clone(lines[i].Points), func(p Point) bool { return p.X <= 0 })
		for _, p := range lines[i].Points {
			sizes = append(sizes, p.X)
		}
	}
	if len(sizes) == 0 {
		sizes = []float64{1}
	}
	slices.Sort(sizes)
	low, span := math.Log(sizes[0]), max(math.Log(sizes[len(sizes)-1])-math.Log(sizes[0]), 1e-9)
	x := func(size float64) float64 { return round(6 + 88*(math.Log(size)-low)/span) }
	p := layOut(title, lines, x, true)
	for _, size := range sizes {
		if n := len(p.Across); n == 0 || x(size)-p.Across[n-1].At >= 16 {
			p.Across = append(p.Across, Tick{x(size), strconv.FormatFloat(size, 'g', 7, 64)})
		}
	}
	return p
}

func layOut(title string, lines []Line, x func(float64) float64, logarithmic bool) Plot {
	down := newScale(lines, logarithmic)
	p := Plot{Title: title, Top: top, Bottom: bottom, Height: bottom + 24, Down: down.ticks()}
	if down.log && !logarithmic {
		p.Caption = "Time is on a logarithmic axis."
	}
	for _, line := range lines {
		trace, last := Line{Name: line.Name}, -1
		for i, point := range line.Points {
			point.X = x(point.X)
			if point.Status == verdict.Failed {
				point.Y = bottom
			} else {
				point.Y, point.Low, point.High = down.at(point.Y), down.at(point.Low), down.at(point.High)
				if last >= 0 && !point.Apart {
					trace.Segments = append(trace.Segments,
						[4]float64{trace.Points[last].X, trace.Points[last].Y, point.X, point.Y})
				}
				last = i
			}
			trace.Points = append(trace.Points, point)
		}
		p.Traces = append(p.Traces, trace)
	}
	return p
}

func round(x float64) float64 { return math.Round(x*100) / 100 }

// shorten keeps both ends of a long name: names of builds differ at either.
func shorten(name string) string {
	if r := []rune(name); len(r) > 16 {
		return string(r[:7]) + "…" + string(r[len(r)-8:])
	}
	return name
}
