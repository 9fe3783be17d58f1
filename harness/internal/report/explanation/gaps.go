package explanation

import (
	"cmp"
	"fmt"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
)

// activities name what explain does in a guest for each topic.
var activities = map[evidence.Topic]string{
	evidence.OfCalls:    "the trace",
	evidence.OfSoftware: "the look-up",
	evidence.OfProfile:  "the profile",
	evidence.OfSwap:     "the experiment",
	evidence.OfMemory:   "the watch",
	evidence.OfCures:    "the timing",
}

// gapClause says what is left out, and why.
func gapClause(g evidence.Gap) string {
	switch g.Cause {
	case evidence.Failed:
		return fmt.Sprintf("%s failed on %s (%s)", cmp.Or(g.Size, activities[g.Topic]), g.Place, g.Reason)
	case evidence.TimedOut:
		if g.Size != "" {
			return fmt.Sprintf("sizes from %s up on %s, where the command times out", g.Size, g.Place)
		}
		return activities[g.Topic] + ", which needs a time on both sides. Raise timeout, or lower the size"
	case evidence.OverLimit:
		return fmt.Sprintf("sizes from %s up on %s, which would take too long", g.Size, g.Place)
	case evidence.NotAlone:
		return "the profile on " + g.Place + ", because the benchmark could not be run by itself. " +
			`Start the suite directly in "run", with its option that selects benchmarks`
	case evidence.NoSize:
		return `there is no size to vary. Name a parameter under "size", or give one a list of numbers`
	case evidence.NoSymbols:
		return fmt.Sprintf("Debian's debug symbols for %s (%s)", g.Place, g.Reason)
	case evidence.NoTrace:
		return "the programs and libraries, which are known from the traces"
	case evidence.NotMeasured:
		return g.Place + ", which the run did not measure. On the wall clock, only the times of one run compare"
	case evidence.OneSystem:
		return "FreeBSD's kernel, libraries and base programs, which are built as one system and cannot be " +
			`swapped singly. To test one, push it with "files" in a variant`
	case evidence.OtherArch:
		return "the kernel and the packages, which cannot be swapped between two architectures"
	case evidence.FixedKernel:
		return "the kernel, which can be swapped only between two Debian images"
	}
	return g.Reason
}

// skipClause says why a mixture has no figures.
func skipClause(t evidence.Trial) string {
	switch t.Skipped {
	case evidence.Failed:
		return "it does not run (" + t.Reason + ")"
	case evidence.TimedOut:
		return "it timed out"
	case evidence.OtherWork:
		return "its output or its status is like that of neither side"
	case evidence.NoFigure:
		return "it does not report the number"
	case evidence.NoStep:
		return "the two sides were equal when they were measured again"
	}
	return string(t.Skipped)
}
