package growth

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// sweep returns the times at five doubling sizes, up to 1600.
func sweep(noise float64, seconds func(size float64) float64) []Point {
	var points []Point
	for size := 100.0; size <= 1600; size *= 2 {
		points = append(points, Point{size, seconds(size), noise})
	}
	return points
}

func TestOrders(t *testing.T) {
	for want, seconds := range map[string]func(n float64) float64{
		"constant":                     func(n float64) float64 { return 1 + n/1e6 },
		"less than linear":             math.Sqrt,
		"linear":                       func(n float64) float64 { return 50 + n*math.Log(n) },
		"between linear and quadratic": func(n float64) float64 { return n * math.Sqrt(n) },
		"quadratic":                    func(n float64) float64 { return 1e5 + 100*n + n*n },
		"cubic":                        func(n float64) float64 { return 1e7 + n*n*n },
		"more than cubic":              func(n float64) float64 { return n * n * n * n },
	} {
		if fit := Of(sweep(0.005, seconds)); fit.Order() != want {
			t.Errorf("want %s, got %q from %+v", want, fit.Order(), fit)
		}
	}
}

// A slope on logarithmic axes would call this one less than linear.
func TestAFixedCostDoesNotFlattenTheExponent(t *testing.T) {
	points := sweep(0.005, func(n float64) float64 { return 2 + n*n/1e6 })
	slices.Reverse(points)
	if fit := Of(points); fit.Exponent != 2 || math.Abs(fit.Fixed-2) > 1e-6 || fit.Points != 5 {
		t.Errorf("got %+v", fit)
	}
}

// The fixed cost is up to the growing part's at the largest size. Noise may cost
// the answer, but hardly ever gives another whole order.
func TestNoisyPowers(t *testing.T) {
	const trials = 300
	for _, c := range []struct{ noise, leastRight float64 }{{0.005, 0.99}, {0.02, 0.9}, {0.05, 0.6}} {
		random := rand.New(rand.NewPCG(1, 2))
		right, wrong := 0, 0
		for trial := range trials {
			exponent, fixed := 1+trial%3, math.Pow(10, -3*random.Float64())
			fit := Of(sweep(c.noise, func(n float64) float64 {
				return (fixed + math.Pow(n/1600, float64(exponent))) * (1 + c.noise*random.NormFloat64())
			}))
			switch named := slices.Index([]string{"constant", "linear", "quadratic", "cubic"}, fit.Order()); {
			case named == exponent:
				right++
			case named >= 0:
				wrong++
			}
			if fit.Shape == Power && (fit.Exponent < fit.Range[0] || fit.Exponent > fit.Range[1] || fit.Fixed < 0) {
				t.Fatalf("an impossible fit: %+v", fit)
			}
		}
		t.Logf("noise %g: %d of %d right, %d of another whole order", c.noise, right, trials, wrong)
		if float64(right) < c.leastRight*trials || wrong > 0 {
			t.Errorf("want %g of them right, and none of another", c.leastRight)
		}
	}
}

func TestNoiseAloneIsNoGrowth(t *testing.T) {
	const trials = 300
	random := rand.New(rand.NewPCG(3, 4))
	for range trials {
		noise := 0.1 * random.Float64()
		points := sweep(noise, func(float64) float64 { return 1 + noise*random.NormFloat64() })
		if fit := Of(points); fit.Shape == Power {
			t.Fatalf("%+v from %v", fit, points)
		}
	}
}

func TestWhatNamesNoOrder(t *testing.T) {
	times := func(noise float64, seconds ...float64) []Point {
		points := sweep(noise, math.Abs)[:len(seconds)]
		for i := range points {
			points[i].Seconds = seconds[i]
		}
		return points
	}
	for name, c := range map[string]struct {
		points []Point
		want   Shape
	}{
		"no points":      {nil, TooFew},
		"two points":     {times(0.005, 1, 4), TooFew},
		"a zigzag":       {times(0.005, 1, 5, 2, 9, 3), NoFit},
		"falling":        {times(0.005, 16, 8, 4, 2, 1), NoFit},
		"a stair":        {times(0.005, 1, 1, 1, 9, 9), NoFit},
		"a late bend":    {times(0.005, 5, 1, 2, 3, 9), NoFit},
		"exponential":    {sweep(0.005, func(n float64) float64 { return math.Exp2(n / 100) }), NoFit},
		"much noise":     {times(0.3, 1, 1.1, 1.2, 1.3, 1.5), Unclear},
		"a narrow range": {[]Point{{1000, 1, 0.005}, {1005, 1.01, 0.005}, {1010, 1.02, 0.005}}, Unclear},
	} {
		if fit := Of(c.points); fit.Shape != c.want || fit.Order() != "" {
			t.Errorf("%s: got %+v, want %s", name, fit, c.want)
		}
	}
}

func TestAnOddSmallSizeIsLeftOut(t *testing.T) {
	points := sweep(0.005, func(n float64) float64 { return n * n })
	points[0].Seconds *= 9
	if fit := Of(points); fit.Order() != "quadratic" || fit.Points != 4 {
		t.Errorf("got %+v", fit)
	}
}

// These are listings on FreeBSD 5.2.1. The small ones are served from a cache.
func TestGrowthPastACache(t *testing.T) {
	points := []Point{{62, 0.005414, 0.005}, {125, 0.04257, 0.005}, {250, 0.2078, 0.005}, {500, 0.7644, 0.005},
		{1000, 2.930, 0.005}}
	if fit := Of(points); fit.Order() != "quadratic" || fit.Points != 3 {
		t.Errorf("got %+v", fit)
	}
}
