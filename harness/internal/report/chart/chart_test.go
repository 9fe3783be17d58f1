package chart

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/verdict"
)

func point(x, y float64) Point { return Point{X: x, Y: y, Low: y, High: y, Status: verdict.OK} }

func TestEveryPointLiesInTheArea(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		a := math.Pow(10, 8*random.Float64()-6)
		b := a * math.Pow(10, 6*math.Pow(random.Float64(), 3))
		lines := []Line{{Points: []Point{point(1, a), point(2, b)}}}
		for _, plot := range []Plot{Over("", []string{"a", "b", "c"}, lines, nil), LogLog("", lines)} {
			p := plot.Traces[0].Points
			if !(top <= p[1].Y && p[1].Y <= p[0].Y && p[0].Y <= bottom && 0 < p[0].X && p[0].X < p[1].X && p[1].X < 100) || len(plot.Down) > 10 {
				t.Fatalf("%g and %g: %+v", a, b, plot)
			}
		}
	}
}

func TestAPowerIsStraightOnLogAxes(t *testing.T) {
	p := LogLog("", []Line{{Points: []Point{point(0, 1), point(1, 1), point(3, 9), point(100, 1e4)}}}).Traces[0].Points
	slope := func(a, b Point) float64 { return (b.Y - a.Y) / (b.X - a.X) }
	if len(p) != 3 || math.Abs(slope(p[0], p[1])-slope(p[1], p[2])) > 0.01 {
		t.Errorf("%+v", p)
	}
}

func TestLinesBridgeFailuresButNotMachines(t *testing.T) {
	points := []Point{point(0, 1), {X: 1, Status: verdict.Failed}, point(2, 1), point(3, 1)}
	points[3].Apart = true
	segments := Over("", make([]string, 4), []Line{{Points: points}}, nil).Traces[0].Segments
	if len(segments) != 1 || segments[0][0] != 12.5 || segments[0][2] != 62.5 {
		t.Errorf("%v", segments)
	}
}
