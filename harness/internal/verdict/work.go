package verdict

import (
	"math"
	"reflect"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/seq"
)

// The ways in which two sides' work can differ. Pairs are of the earlier side and the later one.
// A side is 0 for the earlier, and 1 for the later.
const (
	StatusChanged RemarkKind = iota + 100 // the two statuses
	HiddenStatus                          // the side and the status; the text is the program
	LeftAtWork                            // the side, or 2 for both; the text is a program
	LateWork                              // each side's CPU seconds after the command's end
	LeftAsleep                            // the side; the text is a program
	OutputSize                            // the two sizes

	// These are of stdout if their first figure is 1, and of stderr if it is 2. The second and third are the
	// lines between which the first difference lies, or 0 if that is the line that is quoted.
	LineChanged // then the line's number; the texts are the two lines
	LineAdded   // then the side; the text is the line
	LinesDiffer // no line can be quoted, and with 0 for the lines it is not known where they differ
)

// Work after the end of a command counts from this share of its time, plus what it takes a process to end.
const lateShare, lateSeconds = 0.02, 0.002

// OtherWork returns the signs that two sides did not do the same thing, the gravest first.
// A command that gives up early, or does not wait for its work, looks like a speed-up.
func OtherWork(a, b []record.Sample) []Remark {
	if a, b = ended(a), ended(b); len(a) == 0 || len(b) == 0 {
		return nil
	}
	var signs []Remark
	exit := func(s record.Sample) float64 { return float64(s.Exit) }
	if x, y := medianOf(a, exit), medianOf(b, exit); x != y {
		signs = append(signs, Remark{Kind: StatusChanged, Figures: []float64{x, y}})
	}
	if watched(a) && watched(b) {
		signs = slices.Concat(signs, hiddenStatuses(0, a, b), hiddenStatuses(1, b, a), background(a, b))
	}
	if len(a[0].Readings)+len(b[0].Readings) > 0 {
		return signs // such output is about the time that the work took, and differs with it
	}
	return append(signs, otherOutput(a, b)...)
}

// unequalWork finds work that differs, which makes "same" and "faster" no evidence. "Slower" stands,
// because whole releases often print a little differently. Samples of older releases get only the warning.
func (p *pair) unequalWork() *Remark {
	if p.best() == Slower || p.aOut || p.bOut || !watched(p.a) || !watched(p.b) {
		return nil
	}
	for _, sign := range OtherWork(p.cells[0].Samples, p.cells[1].Samples) {
		if !allowed(sign, p.cells[1].Definition()) {
			return &sign
		}
	}
	return nil
}

// WorkWarnings returns the signs of other work that the workload does not
// allow, and that a comparison does not already give as its doubt.
func WorkWarnings(c Comparison, a, b record.Cell) []Remark {
	return slices.DeleteFunc(OtherWork(a.Samples, b.Samples), func(sign Remark) bool {
		return allowed(sign, b.Definition()) || c.Doubt == UnequalWork && reflect.DeepEqual(&sign, c.Evidence)
	})
}

// allowed reports whether a workload has said that such a difference is as it should be.
func allowed(sign Remark, w *plan.Workload) bool {
	switch sign.Kind {
	case LeftAtWork, LateWork:
		return false
	case HiddenStatus:
		return w.OutputMayDiffer && slices.Contains(w.OKExit, int(sign.Figures[1]))
	}
	return w.OutputMayDiffer
}

func ended(samples []record.Sample) []record.Sample {
	return slices.DeleteFunc(slices.Clone(samples), func(s record.Sample) bool { return s.TimedOut })
}

func watched(samples []record.Sample) bool {
	return !slices.ContainsFunc(samples, func(s record.Sample) bool { return s.Work == nil })
}

// mostly reports whether something holds for over half of the samples, and so for the median.
func mostly(samples []record.Sample, holds func(*record.Work) bool) bool {
	return 2*len(where(samples, holds)) > len(samples)
}

func where(samples []record.Sample, holds func(*record.Work) bool) []*record.Work {
	return seq.Filter(seq.Map(samples, func(s record.Sample) *record.Work { return s.Work }), holds)
}

// hiddenStatuses finds the statuses that more programs end with in most samples of one side than in
// any of the other. It counts programs and does not match their names, which may hold a version.
func hiddenStatuses(side float64, samples, other []record.Sample) (signs []Remark) {
	unknown := func(w *record.Work) bool { return w.ExitsUnknown }
	if len(where(samples, unknown))+len(where(other, unknown)) > 0 {
		return nil
	}
	seen := map[int]bool{}
	for _, s := range samples {
		for _, e := range s.Work.Exits {
			if seen[e.Status] ||
				len(where(other, func(w *record.Work) bool { return slices.Contains(w.Exits, e) })) > 0 {
				continue
			}
			seen[e.Status] = true
			most := 0
			for _, t := range other {
				most = max(most, endingWith(e.Status, t.Work))
			}
			if mostly(samples, func(w *record.Work) bool { return endingWith(e.Status, w) > most }) {
				signs = append(signs, Remark{HiddenStatus, []float64{side, float64(e.Status)}, []string{e.Name}})
			}
		}
	}
	return signs
}

func endingWith(status int, w *record.Work) int {
	return len(seq.Filter(w.Exits, func(e record.Exit) bool { return e.Status == status }))
}

// background finds work that a command left running, and that its time therefore leaves out.
// That is so even if both sides leave some, since nothing says how much it would have been.
func background(a, b []record.Sample) []Remark {
	busy := func(w *record.Work) bool { return w.Busy && len(w.Left) > 0 }
	left := func(w *record.Work) bool { return len(w.Left) > 0 }
	late := func(s record.Sample) float64 { return s.Work.Late }
	about := func(kind RemarkKind, side float64, samples []record.Sample) []Remark {
		return []Remark{{kind, []float64{side}, where(samples, left)[0].Left[:1]}}
	}
	switch x, y := medianOf(a, late), medianOf(b, late); {
	case mostly(a, busy) && mostly(b, busy):
		return about(LeftAtWork, 2, b)
	case mostly(a, busy):
		return about(LeftAtWork, 0, a)
	case mostly(b, busy):
		return about(LeftAtWork, 1, b)
	case math.Abs(y-x) > lateSeconds+lateShare*medianOf(a, seconds):
		return []Remark{{Kind: LateWork, Figures: []float64{x, y}}}
	case mostly(a, left) && len(where(b, left)) == 0:
		return about(LeftAsleep, 0, a)
	case mostly(b, left) && len(where(a, left)) == 0:
		return about(LeftAsleep, 1, b)
	}
	return nil
}
