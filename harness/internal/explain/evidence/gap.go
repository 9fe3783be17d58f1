package evidence

import (
	"fmt"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/record"
)

// A Topic is a section of the page.
type Topic string

// The topics that can have gaps.
const (
	OfGrowth   Topic = "growth"
	OfCalls    Topic = "calls"
	OfSoftware Topic = "software"
	OfProfile  Topic = "profile"
	OfSwap     Topic = "swap"
	OfMemory   Topic = "memory"
	OfCures    Topic = "cures"
)

// A Cause is why evidence is missing. Early releases stored a whole clause where this one stores a Cause.
type Cause string

// The causes.
const (
	Failed      Cause = "failed"       // a guest or a script did
	TimedOut    Cause = "timed-out"    // the command did
	OverLimit   Cause = "over-limit"   // one of explain's own limits was reached
	OtherWork   Cause = "other-work"   // a mixture's output is like that of neither side
	NoStep      Cause = "no-step"      // the two sides were equal when they were measured again
	NoFigure    Cause = "no-figure"    // a mixture does not report the metric
	NotAlone    Cause = "not-alone"    // a suite could not be made to run only one benchmark
	NoSize      Cause = "no-size"      // the workload has no parameter to vary
	NoSymbols   Cause = "no-symbols"   // Debian's debug files could not be had
	NoTrace     Cause = "no-trace"     // it would have come from a trace
	NotMeasured Cause = "not-measured" // by the run, with whose times no new ones compare
	OneSystem   Cause = "one-system"   // FreeBSD has no packages for its base
	OtherArch   Cause = "other-arch"   // the two images differ in architecture
	FixedKernel Cause = "fixed-kernel" // an image cannot be booted with another's kernel
)

// A Gap is a section, or a part of one, that is missing.
type Gap struct {
	Topic  Topic  `json:"topic"`
	Cause  Cause  `json:"cause,omitempty"`
	Place  string `json:"place,omitempty"`  // the release and its variant
	Size   string `json:"size,omitempty"`   // such as "n=40", in a sweep
	Reason string `json:"reason,omitempty"` // an error, which may quote a guest; without a Cause, the whole clause
}

// Reason puts a failure on one line, with the last line of its stderr.
func Reason(f *record.Failure) string {
	reason := f.Stage + ": " + f.Message
	if stderr := strings.TrimSpace(f.Stderr); stderr != "" {
		reason += ": " + stderr[strings.LastIndexByte(stderr, '\n')+1:]
	}
	return fmt.Sprintf("%.300s", reason)
}
