package phrase

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/verdict"
)

var sides = []string{"the earlier side", "the later side", "each side"}

// otherWork words a sign that two sides did not do the same thing. It returns "" for any other remark.
func otherWork(r verdict.Remark) string {
	const caveat = ", so the two may not have done the same work"
	const untimed = ", and that work is not timed"
	x := r.Figures
	switch r.Kind {
	case verdict.StatusChanged:
		return fmt.Sprintf("the exit status went from %.0f to %.0f", x[0], x[1]) + caveat
	case verdict.HiddenStatus:
		return fmt.Sprintf("within the command, %q ends with status %.0f on %s only", r.Texts[0], x[1],
			sides[int(x[0])]) +
			caveat
	case verdict.LeftAtWork:
		return fmt.Sprintf("%s leaves %q at work in the background", sides[int(x[0])], r.Texts[0]) + untimed
	case verdict.LateWork:
		return fmt.Sprintf("the work after the command's end went from %.0f ms to %.0f ms", 1e3*x[0], 1e3*x[1]) +
			untimed
	case verdict.LeftAsleep:
		return fmt.Sprintf("only %s leaves %q in the background", sides[int(x[0])], r.Texts[0]) + caveat
	case verdict.OutputSize:
		return fmt.Sprintf("the output went from %.0f to %.0f bytes", x[0], x[1]) + caveat
	case verdict.LineChanged, verdict.LineAdded, verdict.LinesDiffer:
		return otherOutput(r) + caveat
	}
	return ""
}

// adviceOn is Advice, but for the kinds of other work that "output_may_differ" alone does not allow.
func adviceOn(c verdict.Comparison) string {
	if c.Doubt == verdict.UnequalWork && c.Evidence != nil {
		switch c.Evidence.Kind {
		case verdict.LeftAtWork, verdict.LateWork:
			return `end the script with "wait" or keep the program in the foreground; if that work does not count, kill it`
		case verdict.HiddenStatus:
			return `if that is as it should be, add the status to "ok_exit" and give the workload "output_may_differ: true"`
		}
	}
	return Advice(c.Doubt)
}

func otherOutput(r verdict.Remark) string {
	x, clause := r.Figures, "the outputs differ"
	if x[0] == 2 {
		clause = "stderr differs"
	}
	if x[1] > 0 {
		clause += fmt.Sprintf(", first between lines %.0f and %.0f", x[1], x[2])
	}
	if slices.ContainsFunc(r.Texts, func(line string) bool { return strings.ContainsFunc(line, isBinary) }) {
		return clause + " in bytes that are not text"
	}
	switch r.Kind {
	case verdict.LineChanged:
		clause += fmt.Sprintf(": line %.0f went from %.100q to %.100q", x[3], r.Texts[0], r.Texts[1])
	case verdict.LineAdded:
		clause += fmt.Sprintf(": only %s prints %.100q", sides[int(x[3])], r.Texts[0])
	}
	return clause
}

// isBinary allows the escape that starts a colour.
func isBinary(r rune) bool { return r < ' ' && r != '\x1b' }
