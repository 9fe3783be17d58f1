package explanation

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
)

func (e writer) swapSection() section {
	s := e.newSection("The culprit, by experiment", evidence.OfSwap)
	if e.Swap == nil || len(e.Swap.Trials) == 0 {
		if e.Swap != nil && len(s.notes) == 0 {
			s.note("The two sides differ in nothing that can be swapped.")
		}
		return s
	}
	names := e.names()
	base, donor := names[e.Swap.Base], names[1-e.Swap.Base]
	table := doc.Table{Preformatted: true,
		Columns: []doc.Column{{Title: base + " with"}, number(string(e.Stepped())), number("share of the step")}}
	table.Add("nothing of "+donor, e.figure(e.Swap.Base), "0%")
	for _, t := range e.Swap.Trials {
		label := mixtureName(t)
		if t.Skipped == "" {
			table.Add(label, e.amount(t.Value), shareOf(t))
		} else {
			table.Add(label, "skipped", "")
			s.note("The mixture with %s is skipped: %s.", label, skipClause(t))
		}
	}
	table.Add(donor+" itself", e.figure(1-e.Swap.Base), "100%")
	s.figures = doc.Doc{table}
	s.say(true, e.culpritSentence())
	s.note("Each row is %s with those parts of %s, set up and measured anew.", base, donor)
	if culprit := e.Swap.Culprit(); culprit != nil {
		if culprit.Reproduces() {
			s.note("The mixture that is named as the culprit was measured in two or more independent set-ups.")
		} else {
			s.note("With further parts it has the whole step, but what those add is within the noise.")
		}
		if needed := neededBy(*culprit); len(needed) > 0 {
			s.note("It also had %s, which cannot be left behind.", phrase.ListOf(needed, partName))
		}
	} else if len(e.Swap.Untried) > 0 {
		s.note("No mixture that ran had %s.", phrase.ListOf(e.Swap.Untried, partName))
	}
	if e.Swap.Cut {
		s.note("The search stopped at its limit, after %s.", phrase.Count(len(e.Swap.Trials), "mixture"))
	}
	return s
}

func shareOf(t evidence.Trial) string {
	return fmt.Sprintf("%s ± %.0f", percent(t.Share), math.Ceil(100*t.Margin))
}

// mixtureName names what was chosen, and the first few things that came with it.
func mixtureName(t evidence.Trial) string {
	name := phrase.ListOf(t.Leads(), func(p evidence.Part) string { return nameIn(p, 1) })
	if needed := neededBy(t); len(needed) > 2 {
		name += fmt.Sprintf(" (and %d more)", len(needed))
	} else if len(needed) > 0 {
		name += " (and " + phrase.ListOf(needed, partName) + ")"
	}
	return name
}

func neededBy(t evidence.Trial) []evidence.Part {
	return slices.DeleteFunc(slices.Clone(t.Parts), func(p evidence.Part) bool { return !p.Needed })
}

// blamed returns the parts of the culprit, of which there must be one. What a part needs shares
// the blame if it costs something by itself.
func (e writer) blamed() []evidence.Part {
	culprit := e.Swap.Culprit()
	parts := culprit.Leads()
	for _, t := range e.Swap.Trials {
		if !t.Contributes() || slices.ContainsFunc(culprit.Leads(), t.Has) {
			continue
		}
		for _, p := range t.Leads() {
			if p.Needed = true; slices.Contains(culprit.Parts, p) && !slices.Contains(parts, p) {
				parts = append(parts, p)
			}
		}
	}
	return parts
}

// culpritSentence says what the trials showed.
func (e writer) culpritSentence() string {
	culprit := e.Swap.Culprit()
	if culprit == nil {
		return e.noCulprit()
	}
	parts, share := e.blamed(), percent(culprit.Share)+" of the step"
	if culprit.Share-culprit.Margin > 1.1 {
		share = "more than the whole step (" + percent(culprit.Share) + ")"
	}
	names := phrase.ListOf(parts, e.partChange)
	if rest, ok := strings.CutPrefix(names, "the "); ok { // a package's name keeps its case
		names = "The " + rest
	}
	if len(parts) > 1 {
		return names + " together give " + share + "."
	}
	with := ""
	if needed := neededBy(*culprit); len(needed) > 0 && e.Swap.Cut {
		with = ", with " + phrase.ListOf(needed, partName) + " which it needs"
	}
	return names + " alone gives " + share + with + "."
}

func (e writer) noCulprit() string {
	var best evidence.Trial
	for _, t := range e.Swap.Trials {
		if t.Contributes() && t.Share > best.Share {
			best = t
		}
	}
	if !slices.ContainsFunc(e.Swap.Trials, func(t evidence.Trial) bool { return t.Skipped == "" }) {
		return "No culprit could be isolated by swapping parts, since every mixture had to be skipped."
	}
	none := "No culprit could be isolated by swapping parts"
	if e.Swap.Cut {
		none += " before the search reached its limit"
	}
	if best.Parts == nil {
		return none + "."
	}
	return fmt.Sprintf("%s: the most that a mixture gave is %s of the step, with %s.",
		none, percent(best.Share), phrase.ListOf(best.Leads(), e.partChange))
}

func partName(p evidence.Part) string {
	switch p.Kind {
	case evidence.KernelPart:
		return "the kernel"
	case evidence.OptionsPart:
		return "the kernel's command line"
	case evidence.MachinePart:
		return "the machine"
	case evidence.UserPart:
		return "the user"
	case evidence.VariablePart:
		return "the variable " + p.Name
	case evidence.PushedPart:
		return "the pushed " + p.Name
	case evidence.SetupPart:
		return "the " + p.Name + "'s setup"
	case evidence.FilePart:
		return "the file " + p.Name
	}
	return p.Name
}

// nameIn names a part as the base has it, with 0, or as the other side has it, with 1.
func nameIn(p evidence.Part, side int) string {
	if p.Absent[side] {
		return "the absence of " + partName(p)
	}
	return partName(p)
}

// partChange names a part with its versions, in the order of the bracket.
func (e writer) partChange(p evidence.Part) string {
	from, to := p.Versions[e.Swap.Base], p.Versions[1-e.Swap.Base]
	switch {
	case from == to:
		return nameIn(p, 1-e.Swap.Base)
	case p.Kind == evidence.OptionsPart, p.Kind == evidence.MachinePart,
		p.Kind == evidence.UserPart, p.Kind == evidence.VariablePart:
		return fmt.Sprintf("%s (%q -> %q)", partName(p), from, to)
	case from == "" || to == "":
		return partName(p) + " " + upstream(from+to)
	case upstream(from) != upstream(to):
		from, to = upstream(from), upstream(to)
	}
	return partName(p) + " " + phrase.Bracket(from, to)
}

// packaging matches what Debian adds to a version: the epoch and the revision.
var packaging = regexp.MustCompile(`^\d+:|[-+].*$`)

func upstream(version string) string { return packaging.ReplaceAllString(version, "") }
