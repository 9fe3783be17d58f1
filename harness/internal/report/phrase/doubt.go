package phrase

import "github.com/slowsince/slowsince/harness/internal/verdict"

// Advice says what the doubt is and what to do about it.
func Advice(d verdict.Doubt) string {
	return map[verdict.Doubt]string{
		verdict.FewSamples:   "there are too few samples; raise samples.max",
		verdict.Noise:        "the noise reaches across the threshold; raise samples.max or threshold, or make the workload longer",
		verdict.AtThreshold:  "the ratio is within the noise floor of the threshold; change threshold, or make the workload longer",
		verdict.Waited:       "the command mostly waited, which the instruction clock does not measure; use --clock wall",
		verdict.ReadDisk:     "the command read the disk, which the instruction clock does not measure; use --clock wall",
		verdict.TimeLimit:    "the time limit hides the difference; raise timeout",
		verdict.Apart:        "the wall-clock samples were not taken side by side; measure both in one run",
		verdict.OtherMachine: "the wall-clock samples come from different hosts or accelerators; measure both in one run",
	}[d]
}
