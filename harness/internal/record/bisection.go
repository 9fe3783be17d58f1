package record

import "github.com/slowsince/slowsince/harness/internal/plan"

// An Outcome is how a bisection ended.
type Outcome string

// The outcomes. That of an interrupted bisection is "".
const (
	Narrowed  Outcome = "narrowed"  // to two neighbours, confirmed
	Range     Outcome = "range"     // to a range only
	Undecided Outcome = "undecided" // the ends could not be told apart, nor shown to be the same
	SameEnds  Outcome = "same"
	EndFailed Outcome = "failed"
)

// A Bisection is what a run made by bisect searched, and what it found.
type Bisection struct {
	Series  plan.Series `json:"series"`
	Metric  plan.Metric `json:"metric,omitempty"` // "" for time
	First   string      `json:"first"`            // the older end
	Last    string      `json:"last"`
	Outcome Outcome     `json:"outcome"`
	Bracket *Bracket    `json:"bracket"` // set for Narrowed and Range
	Visited []string    `json:"visited"` // in the order of the visits
	Notes   []string    `json:"notes,omitempty"`
}

// A Bracket is two releases with a change between them.
type Bracket struct {
	From    string   `json:"from"`
	To      string   `json:"to"`
	Skipped []string `json:"skipped"`
}
