package verdict

import (
	"fmt"
	"math"

	"github.com/slowsince/slowsince/harness/internal/record"
)

// OtherWork warns where two sides may not have done the same thing: a command
// that gives up early looks like a speed-up.
func OtherWork(a, b []record.Sample) []string {
	const caveat = ", so the two may not have done the same work"
	var warnings []string
	exit := func(s record.Sample) float64 { return float64(s.Exit) }
	if x, y := medianOf(a, exit), medianOf(b, exit); x != y {
		warnings = append(warnings, fmt.Sprintf("the exit status went from %.0f to %.0f%s", x, y, caveat))
	}
	size := func(s record.Sample) float64 { return float64(s.Output) }
	x, y := medianOf(a, size), medianOf(b, size)
	resized := max(x, y) > 1.25*min(x, y) && (math.Abs(x-y) > 16 || min(x, y) == 0)
	if kept := [2][]*record.Excerpt{excerpts(a, false), excerpts(b, false)}; len(kept[0]) > 0 && len(kept[1]) > 0 {
		if where := outputDifference(kept[0], kept[1]); where != "" {
			warnings = append(warnings, "the outputs differ: "+where+caveat)
		}
		// Its size tells only where the lines could not: they vary, and not just in their number.
		resized = resized && len(warnings) == 0 && !varies(kept[0], lineCount) && !varies(kept[1], lineCount) && kept[0][0].Digest() != kept[1][0].Digest()
	}
	if resized {
		warnings = append(warnings, fmt.Sprintf("the output went from %.0f to %.0f bytes%s", x, y, caveat))
	}
	if where := outputDifference(excerpts(a, true), excerpts(b, true)); where != "" {
		warnings = append(warnings, "the end of stderr differs: "+where+caveat)
	}
	return warnings
}
