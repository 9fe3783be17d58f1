package verdict

// A Change is the verdict on a pair of cells.
type Change string

// The verdicts. Of memory, Slower means more and Faster less.
const (
	Slower    Change = "slower"
	Faster    Change = "faster"
	Same      Change = "same"
	Undecided Change = "undecided"
)

// Moved reports whether the verdict is slower or faster.
func (c Change) Moved() bool { return c == Slower || c == Faster }

// A Doubt is why a verdict is undecided.
type Doubt string

// The doubts.
const (
	FewSamples   Doubt = "few-samples"
	Noise        Doubt = "noise"
	Unconfirmed  Doubt = "unconfirmed"  // it looks like a step, in too few samples or set-ups
	SetupVaries  Doubt = "setup-varies" // set-ups of one release differ from each other
	Uneven       Doubt = "uneven"       // a few costly calls make the means disagree with the medians
	FirstCall    Doubt = "first-call"   // the sides differ in work that only the first call did
	AtThreshold  Doubt = "at-threshold" // the noise floor alone reaches across the threshold
	Hardware     Doubt = "hardware"     // real processors may not agree with counted instructions
	Waited       Doubt = "waited"
	ReadDisk     Doubt = "read-disk"
	TimeLimit    Doubt = "time-limit"
	Apart        Doubt = "apart"
	OtherMachine Doubt = "other-machine"
)

// Open reports whether more samples could settle the doubt.
func (d Doubt) Open() bool {
	return d == FewSamples || d == Noise || d == Unconfirmed || d == SetupVaries || d == Uneven
}

// A Comparison is the verdict on a pair, and its evidence.
type Comparison struct {
	Change   Change      `json:"change"`
	Ratio    *float64    `json:"ratio"`    // later over earlier; nil if both timed out
	Interval *[2]float64 `json:"interval"` // nil if the samples are too few, or one side timed out
	// AtLeast marks a ratio bounded by a time-out: the true one is further from 1.
	AtLeast bool   `json:"at_least"`
	Doubt   Doubt  `json:"doubt,omitempty"`
	Detail  string `json:"detail,omitempty"` // a clause with the figures behind the doubt
}
