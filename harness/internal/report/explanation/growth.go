package explanation

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/explain/growth"
	"github.com/slowsince/slowsince/harness/internal/report/chart"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/page"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/internal/seq"
)

// otherOrder is how far two exponents lie apart when they round to different orders, such as linear and quadratic.
const otherOrder = 0.5

func (e writer) growthSection() section {
	s, g, names := e.newSection("Growth", evidence.OfGrowth), e.Growth, e.names()
	if g == nil {
		return s
	}
	times := map[float64][2]string{}
	for i, points := range g.Points {
		for _, p := range points {
			row := times[p.Size]
			row[i] = phrase.Seconds(p.Seconds)
			times[p.Size] = row
		}
	}
	table := e.newTable(g.Param, true)
	for _, size := range slices.Sorted(maps.Keys(times)) {
		table.Add(strconv.FormatFloat(size, 'f', -1, 64), times[size][0], times[size][1])
	}
	s.figures = doc.Doc{table, page.Plots(e.growthPlots())}

	reshaped := g.Fits[0].Shape == growth.Power && g.Fits[1].Shape == growth.Power &&
		math.Abs(g.Fits[1].Exponent-g.Fits[0].Exponent) > otherOrder
	s.say(reshaped, fmt.Sprintf("Growth with %s: %s, %s.", g.Param, order(g, 0, names[0]), order(g, 1, names[1])))
	for i, fit := range g.Fits {
		if fit.Shape != growth.Power {
			continue
		}
		exponents := fmt.Sprintf("exponents from %.2f to %.2f fit", fit.Range[0], fit.Range[1])
		fixed := ", with no fixed cost"
		if fit.Range[0] == fit.Range[1] {
			exponents = fmt.Sprintf("the exponent %.2f fits", fit.Exponent)
		}
		if slices.ContainsFunc(g.Points[i], func(p growth.Point) bool { return p.Seconds <= fit.Fixed }) {
			fixed = "" // a term of the curve, but no cost that every call pays
		} else if fit.Fixed > 0 {
			fixed = ", with a fixed cost of " + phrase.Seconds(fit.Fixed)
		}
		s.note("On %s, %s%s.", names[i], exponents, fixed)
	}
	return s
}

func order(g *evidence.Growth, i int, side string) string {
	fit := g.Fits[i]
	switch fit.Shape {
	case growth.Power:
		doubt := ""
		if fit.Points < len(g.Points[i]) {
			doubt = fmt.Sprintf(", at the %d largest sizes", fit.Points)
		} else if fit.Points == growth.MinPoints {
			doubt = ", from only three sizes"
		}
		return fmt.Sprintf("%s on %s (exponent %.2f%s)", fit.Order(), side, fit.Exponent, doubt)
	case growth.Flat:
		return fit.Order() + " on " + side
	case growth.TooFew:
		return fmt.Sprintf("too few points on %s (%d, and a fit needs %d)", side, fit.Points, growth.MinPoints)
	case growth.Unclear:
		return "unclear on " + side + " (the noise leaves the exponent open)"
	}
	return "no power of the size fits on " + side
}

func (e writer) growthPlots() []chart.Plot {
	if len(e.Growth.Points[0])+len(e.Growth.Points[1]) == 0 {
		return nil
	}
	var lines []chart.Line
	for i, name := range e.names() {
		lines = append(lines,
			chart.Line{Name: name, Points: seq.Map(e.Growth.Points[i], func(p growth.Point) chart.Point {
				return chart.Point{X: p.Size, Y: p.Seconds, Low: p.Seconds, High: p.Seconds,
					Status: verdict.OK, Label: name + ": " + phrase.Seconds(p.Seconds)}
			})})
	}
	return []chart.Plot{chart.LogLog("Time against "+e.Growth.Param+", on logarithmic axes", lines)}
}
