package explanation

import (
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

var (
	libc   = evidence.Part{Kind: evidence.PackagePart, Name: "libc6", Versions: [2]string{"2.31-13", "2.36-9"}}
	tool   = evidence.Part{Kind: evidence.PushedPart, Name: "/bin/tool"}
	kernel = evidence.Part{Kind: evidence.KernelPart, Versions: [2]string{"6.1.0-9", "6.1.0-10"}}
)

func gives(share float64, parts ...evidence.Part) evidence.Trial {
	return evidence.Trial{Parts: parts, Value: 0.5 + 2*share, Share: share, Margin: 0.02}
}

func needed(p evidence.Part) evidence.Part {
	p.Needed = true
	return p
}

func TestTheCulpritFollowsFromTheTrials(t *testing.T) {
	noisy := gives(0.9, libc)
	noisy.Margin = 0.85
	for want, trials := range map[string][]evidence.Trial{
		"libc6 2.31 -> 2.36 alone gives 98% of the step.":                             {gives(0, tool), gives(1, libc, tool), gives(0.98, libc)},
		"The kernel 6.1.0-9 -> 6.1.0-10 alone gives more than the whole step (300%).": {gives(3, kernel)},
		"The pushed /bin/tool and libc6 2.31 -> 2.36 together give 100% of the step.": {gives(1, tool, needed(libc)), gives(0.5, libc)},
		"The pushed /bin/tool alone gives 100% of the step.":                          {gives(1, tool, needed(libc)), gives(0.01, libc)},
		"No culprit could be isolated by swapping parts.":                             {noisy, {Parts: []evidence.Part{tool}, Share: 1, Skipped: "it does not run"}},
		"since every mixture had to be skipped.":                                      {{Parts: []evidence.Part{tool}, Skipped: "it does not run"}},
		"the most that a mixture gave is 40% of the step, with the pushed /bin/tool.": {gives(0.4, tool), gives(0.2, libc)},
	} {
		e := scan()
		e.Swap = &evidence.Swap{Trials: trials}
		if got := (writer{&e}).culpritSentence(); !strings.HasSuffix(got, want) {
			t.Errorf(" got %s\nwant %s", got, want)
		}
	}
}

func TestAnAnswerSaysThatTheSearchReachedItsLimit(t *testing.T) {
	e := scan()
	e.Swap = &evidence.Swap{Trials: []evidence.Trial{gives(0, tool)}, Cut: true}
	runtest.Says(t, writer{&e}.culpritSentence(), "by swapping parts before the search reached its limit.")
}

func TestAnAnswerHasAtMostThreeSentences(t *testing.T) {
	e := scan()
	e.Swap = &evidence.Swap{Trials: []evidence.Trial{gives(1, libc)}}
	answer := writer{&e}.answer()
	if len(answer) != 3 || answer[0] != "w n=800: a -> b is 5.00x slower, from 500.0 ms to 2.500 s, counting instructions." {
		t.Errorf("got %q", answer)
	}
	runtest.Says(t, markdown(&e), "# w n=800: a -> b\n\n"+strings.Join(answer, " ")+"\n", "of the step; the difference of 2.000 s is mostly system time")
	runtest.Says(t, answer[1], "; b makes more calls of read, mostly on /db.")
	e.Usage[1].User, e.Usage[1].Sys = 2.35, 0.15
	runtest.Says(t, writer{&e}.whereSentence(), "mostly user time", "!calls of read")
	e.OtherWork = true
	runtest.Says(t, writer{&e}.since(), "may not have done the same work")
	e.Comparison = compared(verdict.Same, 1)
	if answer = (writer{&e}).answer(); len(answer) != 1 {
		t.Errorf("with no step: %q", answer)
	}
}

func TestTheLargestSlowdownIsLast(t *testing.T) {
	large, small, gain := scan(), scan(), scan()
	small.Usage[1].Real, small.Comparison = 1, compared(verdict.Slower, 2)
	gain.Usage[1].Real, gain.Comparison = 0.125, compared(verdict.Faster, 0.25)
	notes := Answers([]evidence.Explanation{large, gain, small})
	for i, want := range []string{"is 4.00x faster", "is 2.00x slower", "is 5.00x slower"} {
		runtest.Says(t, notes[i].Text, want)
	}
}

func TestAStepInMemoryNamesTheProcess(t *testing.T) {
	e := scan()
	e.Metric, e.Usage[0].MaxRSS, e.Usage[1].MaxRSS, e.Usage[0].ServerRSS, e.Usage[1].ServerRSS = plan.Memory, 4096, 4096, 2048, 26624
	e.Processes = []evidence.Process{{Name: "db", Server: true, Peaks: [2]int64{2048, 26624}}}
	runtest.Says(t, markdown(&e), "needs 5.00x more memory", "The process that grew is db (a server)", "!Growth")
	e.Processes[0].Peaks[1] = 4000
	runtest.Says(t, markdown(&e), "No process was seen", "!that grew")
}
