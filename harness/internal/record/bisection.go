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
	All     bool        `json:"all,omitempty"`    // every step was looked for
	First   string      `json:"first"`            // the older end
	Last    string      `json:"last"`
	Outcome Outcome     `json:"outcome"`
	Bracket *Bracket    `json:"bracket"` // set for Narrowed and Range: the largest
	// Brackets is set with All, oldest first.
	Brackets []Bracket `json:"brackets,omitzero"`
	// Releases counts those from First to Last, and the merged commits that were searched. It is 0 in older runs.
	Releases int `json:"releases,omitempty"`
	// Unseen is the longest stretch from First to Last in which no release was measured.
	Unseen  int      `json:"unseen,omitempty"`
	Visited []string `json:"visited"` // in the order of the visits
	Notes   []string `json:"notes,omitempty"`
}

// A Bracket is two releases with a change between them.
type Bracket struct {
	From    string   `json:"from"`
	To      string   `json:"to"`
	Skipped []string `json:"skipped"`
	// Change and Ratio are the confirmed verdict, which older runs lack.
	Change  string   `json:"change,omitempty"`
	Ratio   *float64 `json:"ratio,omitempty"`
	AtLeast bool     `json:"at_least,omitempty"` // the ratio is bounded by a time-out
	// The rest is set if To is a commit.
	Commit  string `json:"commit,omitempty"` // its full hash
	Subject string `json:"subject,omitempty"`
	Author  string `json:"author,omitempty"`
	// Commits counts those that only one of From and To has. If it is 1, To made the change.
	Commits int    `json:"commits,omitempty"`
	Merge   string `json:"merge,omitempty"` // the release that merged To's branch
}

// Found returns the brackets of a bisection, oldest first.
func (b *Bisection) Found() []Bracket {
	if len(b.Brackets) == 0 && b.Bracket != nil {
		return []Bracket{*b.Bracket}
	}
	return b.Brackets
}

// SameSearch reports whether two bisections search the same line for the same metric.
func (b *Bisection) SameSearch(other *Bisection) bool {
	return b.Series.Key() == other.Series.Key() && b.Metric == other.Metric && b.First == other.First &&
		b.Last == other.Last
}
