package explanation

import (
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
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
		"libc6 2.31 -> 2.36 alone gives 98% of the step.": {gives(0, tool),
			gives(1, libc, tool), gives(0.98, libc)},
		"The kernel 6.1.0-9 -> 6.1.0-10 alone gives more than the whole step (300%).": {gives(3, kernel)},
		"The pushed /bin/tool and libc6 2.31 -> 2.36 together give 100% of the step.": {gives(1, tool, needed(libc)),
			gives(0.5, libc)},
		"The pushed /bin/tool alone gives 100% of the step.": {gives(1, tool, needed(libc)),
			gives(0.01, libc)},
		"No culprit could be isolated by swapping parts.": {noisy,
			{Parts: []evidence.Part{tool}, Share: 1, Skipped: "it does not run"}},
		"since every mixture had to be skipped.": {{Parts: []evidence.Part{tool}, Skipped: "it does not run"}},
		"the most that a mixture gave is 40% of the step, with the pushed /bin/tool.": {gives(0.4, tool),
			gives(0.2, libc)},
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

func TestThePageOpensWithTheAnswerAndSaysEachThingOnce(t *testing.T) {
	e := scan()
	e.Swap = &evidence.Swap{Trials: []evidence.Trial{gives(1, libc)}}
	answer := []string{
		"w n=800: a -> b is 5.00x slower, from 500.0 ms to 2.500 s, counting instructions.",
		"libc6 2.31 -> 2.36 alone gives 100% of the step.",
		"The difference of 2.000 s is mostly system time (90%).",
		"Growth with n: linear on a (exponent 1.00), quadratic on b (exponent 2.00).",
		"The extra calls on b are read (901,000 against 1,000), mostly on /db.",
		"The variant index removes the difference from a, where it was not measured: b+index is 5.00x faster.",
	}
	page, details := markdown(&e), doc.Doc{Details(&e)}
	runtest.Says(t, page, "# w n=800: a -> b\n\n"+strings.Join(answer, " ")+"\n")
	for _, sentence := range answer {
		if strings.Count(page, sentence) != 1 || strings.Contains(details.Markdown(1), sentence) {
			t.Errorf("%q is said again", sentence)
		}
	}
	runtest.Says(t, string(details.HTML(2)), "<details><summary>System calls</summary>", "!<h3>")

	e.Usage[1].User, e.Usage[1].Sys, e.Cures = 2.35, 0.15, nil
	runtest.Says(t, strings.Join(Cause(&e), " "), "mostly user time", "!extra calls", "to the maintainers of libc6")
	e.OtherWork = true
	runtest.Says(t, writer{&e}.verdict(), "may not have done the same work")
	e.Comparison = compared(verdict.Same, 1)
	if cause := Cause(&e); len(cause) > 0 {
		t.Errorf("with no step: %q", cause)
	}
	runtest.Says(t, doc.Doc{Details(&e)}.Markdown(1), "a -> b is the same", "quadratic on b")
}

func TestGapsAreWordedFromTheirCauseOrShownAsStored(t *testing.T) {
	e := scan()
	e.Gaps = []evidence.Gap{{Topic: evidence.OfGrowth, Reason: "what an early release wrote"},
		{Topic: evidence.OfGrowth, Cause: evidence.TimedOut, Place: "b", Size: "n=9"}}
	e.Swap = &evidence.Swap{Trials: []evidence.Trial{{Parts: []evidence.Part{tool}, Skipped: "it was stored so"},
		{Parts: []evidence.Part{libc}, Skipped: evidence.Failed, Reason: "exit status 127"}}}
	runtest.Says(t, markdown(&e), "Left out: what an early release wrote.", "Left out: sizes from n=9 up on b",
		"is skipped: it was stored so.", "is skipped: it does not run (exit status 127).")
}

func TestAStepInMemoryNamesTheProcess(t *testing.T) {
	e := scan()
	e.Metric, e.Usage[0].MaxRSS, e.Usage[1].MaxRSS = plan.Memory, 4096, 4096
	e.Usage[0].ServerRSS, e.Usage[1].ServerRSS = 2048, 26624
	e.Processes = []evidence.Process{{Name: "db", Server: true, Peaks: [2]int64{2048, 26624}}}
	runtest.Says(t, markdown(&e), "needs 5.00x more memory", "The process that grew is db (a server)", "!Growth")
	e.Processes[0].Peaks[1] = 4000
	runtest.Says(t, markdown(&e), "No process was seen", "!that grew")
}

func TestAProcessThatOneSideMissedHasNoDifference(t *testing.T) {
	e := scan()
	e.Metric, e.Usage[0].MaxRSS, e.Usage[1].MaxRSS = plan.Memory, 31<<10, 61<<10
	e.Processes = []evidence.Process{{Name: "brief", Peaks: [2]int64{0, 61 << 10}}}
	runtest.Says(t, markdown(&e), "+30.00 MiB", "not seen", "!+61")
}

func TestTheFunctionThatACureSavesLeadsTheAnswer(t *testing.T) {
	e := profiled()
	e.Cures[0].Setup = "make index\n"
	e.Profile.Functions.Rows = []evidence.Share{share("lockmgr", evidence.KernelFile, 0, 2)}
	e.Saving = &evidence.Saving{Cells: [2]plan.CellID{e.Cells[1], e.Cells[1]}, Profile: evidence.Profile{
		Seconds: [2]float64{0.5, 2.5}, Callers: []evidence.Share{share("getpwuid", "/lib/libc.so.5", 0, 2)}}}
	e.Saving.Cells[0].Variant = "index"
	runtest.Says(t, Cause(&e)[0], "The time that the variant index saves is under getpwuid.")
	runtest.Says(t, strings.Join(Cause(&e), " "), "!lockmgr", `To apply index, run "make index".`)
	e.Saving.Cells[0].Release, e.Saving.Cells[1].Release = "c", "c"
	runtest.Says(t, markdown(&e), "index saves on c is under getpwuid.", "so c stands in", "led by lockmgr")
}

func TestAStepMayComeFromWhatTheLaterSideLacks(t *testing.T) {
	e := scan()
	setup := evidence.Part{Kind: evidence.SetupPart, Name: "variant", Absent: [2]bool{false, true}}
	for base, want := range []string{"The absence of the variant's setup alone", "The variant's setup alone"} {
		e.Swap = &evidence.Swap{Base: base, Trials: []evidence.Trial{gives(1, setup)}}
		runtest.Says(t, markdown(&e), want, "\nthe absence of the variant's setup ")
	}
}

// These trials are from a busy host, on which only perl-base had changed the work.
func TestPartsThatAddOnlyNoiseAreNotBlamed(t *testing.T) {
	perl := evidence.Part{Kind: evidence.PackagePart, Name: "perl-base"}
	crypt := evidence.Part{Kind: evidence.PackagePart, Name: "libcrypt1"}
	e := scan()
	e.Swap = &evidence.Swap{Trials: []evidence.Trial{gives(0.63, perl, needed(libc)), gives(-0.02, libc),
		gives(1, perl, libc, tool, crypt), gives(0.93, perl, crypt, needed(libc))}}
	runtest.Says(t, writer{&e}.culpritSentence(), "perl-base and libcrypt1 together give 93%")
	for i := range e.Swap.Trials {
		e.Swap.Trials[i].Margin = 0.15
	}
	runtest.Says(t, writer{&e}.culpritSentence(), "perl-base alone gives 63%")
}
