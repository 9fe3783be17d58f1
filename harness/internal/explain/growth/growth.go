// Package growth fits time = fixed + scale * size^exponent to a sweep. It is
// pure, and would rather say that the points fit nothing than name a wrong order.
package growth

import (
	"cmp"
	"math"
	"slices"
)

// A Point is the time taken at one size. Its JSON is part of the run folder's format.
type Point struct {
	Size    float64 `json:"size"`
	Seconds float64 `json:"seconds"`
	Noise   float64 `json:"noise"` // how far off Seconds may be, as a share of it
}

// A Shape is what a fit came to.
type Shape string

// The shapes. Only Power has an exponent.
const (
	Power   Shape = "power"
	Flat    Shape = "flat"    // the time does not depend on the size
	TooFew  Shape = "too-few" // under three sizes
	Unclear Shape = "unclear" // the noise leaves the exponent open
	NoFit   Shape = "no-fit"
)

// A Fit describes a sweep. Its JSON is part of the run folder's format.
type Fit struct {
	Shape    Shape      `json:"shape"`
	Exponent float64    `json:"exponent,omitempty"`
	Range    [2]float64 `json:"range,omitzero"`  // of the exponents that fit about as well
	Fixed    float64    `json:"fixed,omitempty"` // seconds at size 0
	Points   int        `json:"points"`          // how many were used: the largest ones
}

const (
	// MinPoints fix the curve's three numbers. Only more can show it to be wrong.
	MinPoints = 3

	leastExponent, mostExponent, exponentStep = 0.1, 5.0, 0.01

	leastNoise = 0.002
	// flatSpread is how far times may differ and still count as constant.
	flatSpread = 0.03
	// tolerance is the misfit that lower-order terms may cause: n + n^2 is no
	// pure power, but stays this close to one over a tenfold range.
	tolerance = 0.05
	// widestRange keeps a fit from reaching across two orders.
	widestRange = 0.8
	// mostBend is how far two slopes may differ on one line: at doubling sizes,
	// the middle point is then off by the tolerance.
	mostBend = 0.14
)

// Of fits the points, which need distinct sizes and positive times.
func Of(points []Point) Fit {
	points = slices.SortedFunc(slices.Values(points), func(a, b Point) int { return cmp.Compare(a.Size, b.Size) })
	fit := fitAll(points)
	// The smallest sizes may fit in a cache, and growth is about the large ones.
	for rest := points; fit.Shape == NoFit && len(rest) > MinPoints; {
		rest = rest[1:]
		if tail := fitAll(rest); tail.Shape == Power && (len(rest) > MinPoints || straight(rest[0], rest[1], rest[2])) {
			return tail
		}
	}
	return fit
}

// straight reports whether three points lie on a line, on logarithmic axes.
// That is a test which they can fail, as a curve with a fixed cost is not.
func straight(a, b, c Point) bool {
	slope := func(p, q Point) float64 { return math.Log(q.Seconds/p.Seconds) / math.Log(q.Size/p.Size) }
	return math.Abs(slope(a, b)-slope(b, c)) <= mostBend
}

func fitAll(points []Point) Fit {
	fit := Fit{Shape: TooFew, Points: len(points)}
	if len(points) < MinPoints {
		return fit
	}
	noise, low, high := 0.0, math.Inf(1), 0.0
	for _, p := range points {
		noise, low, high = math.Hypot(noise, p.Noise), min(low, p.Seconds), max(high, p.Seconds)
	}
	noise = max(noise/math.Sqrt(float64(len(points))), leastNoise) // a root mean square, as a misfit is
	if spread := high/low - 1; spread <= max(flatSpread, 2*noise) {
		// Over a narrow range, or in much noise, anything looks flat.
		if fit.Shape = Unclear; spread <= 0.25 && points[len(points)-1].Size >= 2*points[0].Size {
			fit.Shape = Flat
		}
		return fit
	}

	var curves []curve
	for k := leastExponent; k <= mostExponent+exponentStep/2; k += exponentStep {
		curves = append(curves, bestCurve(points, math.Round(k*100)/100))
	}
	best := slices.MinFunc(curves, func(a, b curve) int { return cmp.Compare(a.misfit, b.misfit) })
	// The tolerance is of the part that grows, or a large fixed cost would excuse any shape.
	if best.misfit > tolerance*(1-low/high)+noise || best.scale == 0 ||
		best.exponent == leastExponent || best.exponent == mostExponent {
		fit.Shape = NoFit
		return fit
	}
	curves = slices.DeleteFunc(curves, func(c curve) bool { return c.misfit > math.Hypot(best.misfit, noise) })
	lo, hi := curves[0].exponent, curves[len(curves)-1].exponent
	if hi-lo > widestRange {
		fit.Shape = Unclear
		return fit
	}
	return Fit{Shape: Power, Exponent: best.exponent, Range: [2]float64{lo, hi}, Fixed: min(best.fixed, low),
		Points: len(points)}
}

// A curve's sizes are shares of the largest, which keeps the powers finite.
type curve struct {
	exponent, fixed, scale float64
	misfit                 float64 // root mean square of the relative errors
}

// bestCurve is least squares on relative errors, with neither term negative.
func bestCurve(points []Point, exponent float64) curve {
	x := func(p Point) float64 { return math.Pow(p.Size/points[len(points)-1].Size, exponent) }
	var uu, uv, vv, su, sv float64
	for _, p := range points {
		u, v := 1/p.Seconds, x(p)/p.Seconds
		uu, uv, vv, su, sv = uu+u*u, uv+u*v, vv+v*v, su+u, sv+v
	}
	det := uu*vv - uv*uv
	c := curve{exponent: exponent, fixed: (su*vv - sv*uv) / det, scale: (sv*uu - su*uv) / det}
	if !(c.scale > 0) || !(det > 0) {
		c.fixed, c.scale = su/uu, 0
	} else if c.fixed < 0 {
		c.fixed, c.scale = 0, sv/vv
	}
	for _, p := range points {
		c.misfit = math.Hypot(c.misfit, (c.fixed+c.scale*x(p))/p.Seconds-1)
	}
	c.misfit /= math.Sqrt(float64(len(points)))
	return c
}

// Order names the growth in a word or a few, or returns "" if the fit gives none.
func (f Fit) Order() string {
	const near = 0.25 // n log n has an exponent of 1.1 to 1.2 at usual sizes
	names := []string{"constant", "linear", "quadratic", "cubic"}
	whole := math.Round(f.Exponent)
	switch {
	case f.Shape == Flat:
		return names[0]
	case f.Shape != Power:
		return ""
	case f.Exponent < 1-near:
		return "less than linear"
	case f.Exponent > 3+near:
		return "more than cubic"
	case math.Abs(f.Exponent-whole) <= near:
		return names[int(whole)]
	}
	return "between " + names[int(f.Exponent)] + " and " + names[int(f.Exponent)+1]
}
