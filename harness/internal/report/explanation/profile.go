package explanation

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

const (
	// profileRows is the most rows of a breakdown that the page lists.
	profileRows = 12
	// A sentence names at most namedFunctions, each with a fifth of the first one's extra time.
	namedFunctions, ofFirst = 6, 0.2
	// namedCallers is the most callers that a sentence names.
	namedCallers = 3
	// ofStep is the share of the step that the functions in a sentence must have between them.
	ofStep = 0.2
	// nearlyAll is the share of a time that may be spoken of as all of it.
	nearlyAll = 0.8
)

func (e writer) profileSection() section {
	s, p := e.newSection("Which code takes longer", evidence.OfProfile), e.Profile
	if p == nil {
		return s
	}
	s.say(e.Saving == nil, e.functionSentence())
	s.figures = doc.Doc{e.breakdownTable("function", p.Functions, functionLabel), e.callersTable(),
		flameGraph(p, e.names()), e.breakdownTable("file", p.Files, fileLabel),
		e.breakdownTable("process", p.Processes, func(row evidence.Share) string { return row.Name })}
	if len(p.Functions.Grown()) == 0 {
		s.conclude("No function takes longer by more than the noise of the profile.")
	}
	if p.MovedUnnamed() {
		s.conclude("Code without names has moved from one file to another, " +
			"so outside the kernel the rows do not show what takes longer.")
	}
	s.note("The profiles have %s and %s samples. "+
		"Chance moves a difference by at most %s, and one within its own noise is counted among the others.",
		phrase.Number(int64(p.Samples[0])), phrase.Number(int64(p.Samples[1])), phrase.Seconds(p.Margin))
	if p.Operations > 0 {
		s.note("The benchmark was profiled by itself, and the times are those of %s.", operations(p))
	}
	if userCodeOnly(p) {
		s.note("A container cannot sample the kernel, so only the programs and libraries have rows.")
	}
	if atHostTimes(p) {
		s.note("FreeBSD was sampled by stopping QEMU at random times. Such stops favour the kernel's entry points, " +
			"so a function's own time can be far off, and the time under a caller is rough.")
	}
	stripped := slices.ContainsFunc(p.Functions.Rows, func(row evidence.Share) bool {
		return row.Name == "" && path.IsAbs(row.File)
	})
	if stripped && p.Sampling[p.Slower()] == evidence.Inside {
		s.note("Unnamed code is in a stripped file; a debug file under /usr/lib/debug/.build-id " +
			"in the guest would name it.")
	}
	if p.Stored[0] != "" {
		s.note("In the run folder, \"go tool pprof -diff_base %s %s\" opens both profiles.",
			p.Stored[1-p.Slower()], p.Stored[p.Slower()])
	}
	return s
}

// savingSection shows where the variant that cures the step saves its time.
func (e writer) savingSection() section {
	if e.Saving == nil {
		return section{}
	}
	cells, p := e.Saving.Cells, &e.Saving.Profile
	s := writer{&evidence.Explanation{Cells: cells, Profile: p}}.profileSection()
	time := "time that the variant " + cells[0].Variant + " saves"
	if _, slow := e.Sides(); cells[1].Release != e.Cells[slow].Release {
		time += " on " + cells[1].Release
		s.note("The profile of %s names no function of the command, so %s stands in, which the variant cures too.",
			e.Cells[slow].Release, cells[1].Release)
	}
	s.title, s.findings = "Where the variant saves time", nil
	s.say(true, placeSentence(p, time))
	return s
}

func operations(p *evidence.Profile) string {
	if p.Operations == 1 {
		return "one operation"
	}
	return phrase.Number(p.Operations) + " operations"
}

func userCodeOnly(p *evidence.Profile) bool { return p.Sampling[0] == evidence.UserCode }

// atHostTimes reports whether the samples are stops at the host's times, which are biased towards the kernel.
func atHostTimes(p *evidence.Profile) bool {
	return slices.Contains(p.Sampling[:], evidence.Outside) && !p.Ticked
}

// breakdownTable lists the largest differences, and then what makes them add up to the step.
func (e writer) breakdownTable(title string, b evidence.Breakdown, label func(evidence.Share) string) doc.Table {
	p, table, rest := e.Profile, e.newTable(title, true, number("difference")), b.Rest
	sizes := []float64{0}
	for _, row := range b.Rows {
		sizes = append(sizes, math.Abs(row.Extra))
	}
	slices.Sort(sizes)
	least := sizes[max(len(sizes)-profileRows, 0)]
	for _, row := range b.Rows {
		if math.Abs(row.Extra) >= least {
			e.addShare(&table, label(row), row.Seconds)
		} else {
			rest.Seconds = [2]float64{rest.Seconds[0] + row.Seconds[0], rest.Seconds[1] + row.Seconds[1]}
		}
	}
	e.addShare(&table, "(all others)", rest.Seconds)
	unseen := "(waiting, or measuring)"
	if userCodeOnly(p) {
		unseen = "(the kernel, or waiting)"
	}
	e.addShare(&table, unseen, p.Waiting.Seconds)
	e.addShare(&table, "total", p.Seconds)
	return table
}

func (e writer) callersTable() doc.Table {
	table := e.newTable("common caller, outermost first", true, number("difference"))
	for _, row := range e.Profile.Callers {
		e.addShare(&table, functionLabel(row), row.Seconds)
	}
	return table
}

// addShare gives every row the same unit and decimals, so that a reader can add them up.
func (e writer) addShare(table *doc.Table, label string, seconds [2]float64) {
	longest := max(e.Profile.Seconds[0], e.Profile.Seconds[1])
	decimals := 2
	if longest >= 10 {
		decimals = 0
	} else if longest >= 0.1 {
		decimals = 1
	}
	milliseconds := func(format string, seconds float64) string {
		if math.Abs(seconds) < 0.0005/math.Pow10(decimals) {
			format, seconds = "%.*f ms", 0 // not "-0.0 ms"
		}
		return fmt.Sprintf(format, decimals, 1000*seconds)
	}
	table.Add(label, milliseconds("%.*f ms", seconds[0]), milliseconds("%.*f ms", seconds[1]),
		milliseconds("%+.*f ms", seconds[1]-seconds[0]))
}

func functionLabel(row evidence.Share) string {
	switch file := path.Base(row.File); {
	case row.Name != "":
		return fmt.Sprintf("%s (%s)", phrase.Function(row.Name), file)
	case row.Offset != 0:
		return fmt.Sprintf("unnamed code in %s (most at +%#x)", file, row.Offset)
	default:
		return "unnamed code in " + file
	}
}

func fileLabel(row evidence.Share) string {
	if row.Package == "" {
		return row.File
	}
	return fmt.Sprintf("%s (%s)", path.Base(row.File), row.Package)
}

// functionSentence names the code that the extra time is in, or is "" if none stands out.
func (e writer) functionSentence() string {
	p := e.Profile
	if p == nil || e.Comparison.Change == verdict.Same {
		return ""
	}
	time := [2]string{"time that was saved", "extra time"}[p.Slower()]
	if p.Operations > 0 {
		time += " in " + operations(p)
	}
	return placeSentence(p, time)
}

// placeSentence says under and in which functions a profile's difference lies. Time is what to call that.
func placeSentence(p *evidence.Profile, time string) string {
	var functions []string
	grown, sum := p.Paired(p.Functions.Grown()), 0.0
	for _, row := range grown[:min(len(grown), namedFunctions)] {
		if row.Extra < ofFirst*grown[0].Extra || atHostTimes(p) {
			break
		}
		name := phrase.Function(row.Name)
		if row.Name == "" {
			name = "unnamed code of " + path.Base(row.File)
		}
		functions = append(functions,
			fmt.Sprintf("%s (%s)", name, signed(row.Seconds[1]-row.Seconds[0], phrase.Seconds)))
		sum += row.Extra
	}
	led := len(functions) > 0 && sum >= ofStep*p.Step()
	switch under, share := callerChain(p); {
	case led && share >= nearlyAll:
		return fmt.Sprintf("The %s is under %s, led by %s.", time, under, phrase.List(functions))
	case led && under != "": // the functions need not be among those that it calls
		return fmt.Sprintf("The %s is led by %s, and %s of it is under %s.",
			time, phrase.List(functions), percent(share), under)
	case led:
		return fmt.Sprintf("The %s is led by %s.", time, phrase.List(functions))
	case share >= nearlyAll:
		return fmt.Sprintf("The %s is under %s.", time, under)
	case under != "":
		return fmt.Sprintf("Of the %s, %s is under %s.", time, percent(share), under)
	}
	return ""
}

// callerChain names the callers that tell most, and gives the share of the step under
// them. In a library they are those through which it is entered; in a program, the
// last before the time spreads out.
func callerChain(p *evidence.Profile) (chain string, share float64) {
	// One that is above nearly everything on the faster side too, as main is, tells nothing.
	faster := 1 - p.Slower()
	callers := slices.DeleteFunc(p.Paired(p.Callers), func(row evidence.Share) bool {
		return row.Seconds[faster] > nearlyAll*(p.Seconds[faster]-p.Waiting.Seconds[faster])
	})
	// The kernel and Go's runtime only do what they are asked.
	serves := func(row evidence.Share) bool {
		return row.File == evidence.KernelFile || strings.HasPrefix(row.Name, "runtime.")
	}
	if users := slices.DeleteFunc(slices.Clone(callers), serves); len(users) > 0 {
		callers = users
	}
	if len(callers) == 0 {
		return "", 0
	}
	first := max(len(callers)-namedCallers, 0)
	if last := callers[len(callers)-1].File; strings.Contains(path.Base(last), ".so") {
		for first = len(callers) - 1; first > 0 && callers[first-1].File == last; {
			first--
		}
	}
	var names []string
	for _, row := range callers[first:min(first+namedCallers, len(callers))] {
		names, share = append(names, phrase.Function(row.Name)), max(share, row.Extra/p.Step())
	}
	return strings.Join(names, " > "), share
}
