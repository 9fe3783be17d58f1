package phrase

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/internal/seq"
)

// Remark words a remark as a clause.
func Remark(r verdict.Remark) string {
	x := r.Figures
	switch r.Kind {
	case verdict.SetupSpread:
		return fmt.Sprintf("set-ups of one release differ from each other by a factor of up to %.3g", x[0])
	case verdict.CostlyCalls:
		side := "later"
		if x[3] < 1 {
			side = "earlier"
		}
		return fmt.Sprintf("%.0f of %.0f calls on the %s side took up to %.3g times its median, "+
			"so on average that side takes %.3g times as long as the other", x[0], x[1], side, x[2], Factor(x[3]))
	case verdict.FirstCallTimes:
		return fmt.Sprintf("the samples agree, but the first calls took %.0f ms and %.0f ms of user time", 1e3*x[0],
			1e3*x[1])
	case verdict.CostlyMix:
		pace := "slowly"
		if x[2] < 1 {
			pace = "quickly"
		}
		return fmt.Sprintf("%s goes from %.1f%% to %.1f%% of the instructions, "+
			"and real processors run it far more %s than others",
			r.Texts[0], 100*x[0], 100*x[1], pace)
	case verdict.FirstCallOnly:
		return `the first call did work that the samples do not repeat; to time that work, undo it in "prepare"`
	case verdict.DiskWait:
		return "the command waits for the disk, and counted instructions do not show what that costs; use --clock wall"
	case verdict.OffCPU:
		return "most of the difference is time in which the command was not running: " +
			"it waited, or something else in the guest took the CPU"
	case verdict.InOthers:
		return fmt.Sprintf("%.0f%% of the difference is the work of other processes in the guest, such as a server",
			100*x[0])
	case verdict.SeveralCosts:
		return "the calls vary on both sides, as a garbage collector makes them, so this compares their means"
	case verdict.OtherConfig:
		return configChanges(r.Texts)
	case verdict.InSleep:
		return fmt.Sprintf("%.0f%% of the difference is sleep, in which nothing in the guest ran", 100*x[0])
	case verdict.NotAskedFailure:
		message, _, _ := strings.Cut(r.Texts[1], "\n")
		if r.Texts[0] == record.EngineStage {
			return message
		}
		return fmt.Sprintf("%s failed there at stage %q: %s", r.Texts[2], r.Texts[0], message)
	}
	if why, ok := notAsked[r.Kind]; ok {
		return why
	}
	return otherWork(r)
}

var notAsked = map[verdict.RemarkKind]string{
	verdict.NotAskedOff:     "the run was made without the cross-check",
	verdict.NotAskedApart:   "the two were not timed side by side; measure both in one run, and in one shard",
	verdict.NotAskedTimeOut: "the command timed out",
	verdict.NotAskedKernel: "the step may lie in the releases' own kernels, and a container runs on the host's; " +
		"a host with KVM can check it",
	verdict.NotAskedMemory:    "the two differ in the size of their memory, which a container does not feel",
	verdict.NotAskedOtherWork: "the command's output or status in a container is not what it is in the guest",
}

// Describe fills in the words that the JSON gives beside a comparison's figures.
func Describe(c *verdict.Comparison) {
	if c.Evidence != nil {
		c.Detail = Remark(*c.Evidence)
	}
	if x := c.Processor; x != nil && x.Why != nil {
		x.Skipped = Remark(*x.Why)
	}
}

// DescribeStep is Describe for a step.
func DescribeStep(s *verdict.Step) {
	Describe(&s.Comparison)
	s.Warnings, s.Notes = seq.Map(s.Cautions, Remark), seq.Map(s.Whereabouts, Remark)
}

// configChanges words triples of a setting and its two values. Images often differ in
// checksums and long paths, so only the first few are named, and only short values.
func configChanges(texts []string) string {
	const most, longest = 6, 40
	var items []string
	for change := range slices.Chunk(texts, 3) {
		item, from, to := change[0], change[1], change[2]
		if from != to && max(len(from), len(to)) <= longest {
			item += fmt.Sprintf(" (%q -> %q)", from, to)
		}
		items = append(items, item)
	}
	if len(items) > most {
		items = append(items[:most-1], Count(len(items)-most+1, "other setting"))
	}
	return "the images' configurations differ in " + List(items)
}
