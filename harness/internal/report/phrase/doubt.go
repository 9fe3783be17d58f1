package phrase

import "github.com/slowsince/slowsince/harness/internal/verdict"

var advice = map[verdict.Doubt]string{
	verdict.FewSamples: "there are too few samples; raise samples.max",
	verdict.Noise: "the noise reaches across the threshold; raise samples.max or threshold, " +
		"or make the workload longer",
	verdict.Unconfirmed: "it looks like a step, but has not been seen in enough samples and set-ups to be reported",
	verdict.SetupVaries: "what setup does differs from time to time, and the cost depends on it; " +
		"give setup a fixed seed or fixed data",
	verdict.Uneven: "a few calls cost far more than the rest, which the medians hide; " +
		"repeat the command within run, so that every sample holds such calls",
	verdict.UnequalWork: "only equal work shows that the later side is no slower; " +
		"if the difference is as it should be, " +
		`give the workload "output_may_differ: true", or compare --output-may-differ`,
	verdict.FixedTime: "the command runs for a fixed time, so its time cannot tell; have it print how much it got " +
		`done, and add a line such as "metrics: {ops: {pattern: '([0-9.]+) ops', better: higher}}" to the workload`,
	verdict.SameCommit: `both releases are the same commit; name two in "refs", or add WORKTREE for uncommitted edits`,
	verdict.BuiltApart: "the two were built by shards that make different bytes of one release; " +
		"give the shards the same compiler and environment, or measure without --shard",
	verdict.FirstCall: "the two differ in work that only the first call did; to time that work, undo it in prepare",
	verdict.Entrypoint: "the images' entry points differ and could change the work, but were not run; " +
		`begin the command with $SLOWSINCE_ENTRYPOINT, or give both releases "entrypoint: ignore"`,
	verdict.Hardware: "real processors may not agree with the count of instructions; measure it again",
	verdict.AtThreshold: "the ratio is within the noise floor of the threshold; change threshold, " +
		"or make the workload longer",
	verdict.Waited:   "the command mostly waited, which the instruction clock does not measure; use --clock wall",
	verdict.ReadDisk: "the command read the disk, which the instruction clock does not measure; use --clock wall",
	verdict.Disputed: "the processor's times rule the count's verdict out, but prove no other; " +
		"measure again on a quieter host, or change threshold",
	verdict.BusyHost: "only one of the two has work for several CPUs at once, and the host had none to spare; " +
		"measure again while it is idle",
	verdict.TimeLimit:    "the time limit hides the difference; raise timeout",
	verdict.Apart:        "the wall-clock samples were not taken side by side; measure both in one run",
	verdict.OtherMachine: "the wall-clock samples come from different hosts or engines; measure both in one run",
}

// Advice says what a doubt is and what to do about it.
func Advice(d verdict.Doubt) string { return advice[d] }

// Doubts says why a comparison is undecided, and what to do about it.
func Doubts(c verdict.Comparison) (sentences []string) {
	Describe(&c)
	for _, clause := range []string{c.Detail, adviceOn(c)} {
		if clause != "" {
			sentences = append(sentences, Sentence(clause))
		}
	}
	return sentences
}
