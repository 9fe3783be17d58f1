package evidence

import (
	"math"
	"slices"
)

// A Swap is an experiment in which one side was given parts of the other.
type Swap struct {
	Base   int     `json:"base"`   // the index of the side that was given them
	Trials []Trial `json:"trials"` // in the order in which they were made
	// Untried are the parts that differ and were in no mixture that ran.
	Untried []Part `json:"untried,omitempty"`
	// Cut is set if the search ran out of trials.
	Cut bool `json:"cut,omitempty"`
}

// A Trial is one mixture of the two sides.
type Trial struct {
	Parts []Part `json:"parts"`
	// Skipped is why the mixture has no figures, and Reason the error, which may quote a guest.
	Skipped Cause   `json:"skipped,omitempty"`
	Reason  string  `json:"reason,omitempty"`
	Value   float64 `json:"value,omitempty"` // in the metric's unit
	// Share is 0 at the base's value and 1 at the other side's. Margin is the noise in it.
	Share  float64 `json:"share"`
	Margin float64 `json:"margin"`
}

// A PartKind is a kind of thing in which two sides can differ.
type PartKind string

// The kinds of part.
const (
	KernelPart   PartKind = "kernel"
	OptionsPart  PartKind = "kernel-options"
	PackagePart  PartKind = "package"
	FilePart     PartKind = "file"   // of an image, and no package's
	PushedPart   PartKind = "pushed" // a file or folder
	SetupPart    PartKind = "setup"  // its Name is "release" or "variant"
	MachinePart  PartKind = "machine"
	UserPart     PartKind = "user"     // of a container image
	VariablePart PartKind = "variable" // of the same
)

// A Part is one thing that can be swapped.
type Part struct {
	Kind PartKind `json:"kind"`
	Name string   `json:"name,omitempty"`
	// Versions are the base's and the other side's, "" where a side has none.
	Versions [2]string `json:"versions,omitzero"`
	// Absent marks, in the same order, a side that has no such file or script.
	Absent [2]bool `json:"absent,omitzero"`
	// Needed marks a part that is in a mixture only because another needs it.
	Needed bool `json:"needed,omitempty"`
}

// enough is the share of a step that a culprit must have.
const enough = 0.8

// Reproduces reports whether the mixture has most of the step, and over half of it even at the margin.
// It need not have all, since between two releases many small things change beside the large one.
func (t Trial) Reproduces() bool {
	return t.Skipped == "" && t.Share >= enough && t.Share-t.Margin > 0.5
}

// MayReproduce reports whether the mixture is within two margins of having enough.
func (t Trial) MayReproduce() bool { return t.Skipped == "" && t.Share+2*t.Margin >= enough }

// Contributes reports whether the mixture has a share of the step that is worth naming.
// Under a tenth is what any new library or file layout may bring about.
func (t Trial) Contributes() bool { return t.Skipped == "" && t.Share-t.Margin >= 0.1 }

// Culprit returns the smallest mixture that reproduces the step, or nil. If some of its parts
// give as much within the noise, the others are not shown to matter, and it returns those few.
func (s *Swap) Culprit() *Trial {
	var best *Trial
	for i, t := range s.Trials {
		if t.Reproduces() && (best == nil || len(t.Parts) < len(best.Parts)) {
			best = &s.Trials[i]
		}
	}
	if best == nil {
		return nil
	}
	whole := *best
	for i, t := range s.Trials {
		within := !slices.ContainsFunc(t.Parts, func(p Part) bool { return !whole.Has(p) })
		if within && len(t.Parts) < len(best.Parts) && t.Contributes() && t.MayReproduce() &&
			whole.Share-t.Share <= 2*math.Hypot(whole.Margin, t.Margin) {
			best = &s.Trials[i]
		}
	}
	return best
}

// Leads returns the parts that were chosen, without those that they need.
func (t Trial) Leads() []Part {
	return slices.DeleteFunc(slices.Clone(t.Parts), func(p Part) bool { return p.Needed })
}

// Has reports whether a part is in the mixture, by choice or by need.
func (t Trial) Has(p Part) bool {
	return slices.ContainsFunc(t.Parts, func(own Part) bool { own.Needed = p.Needed; return own == p })
}
