package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/internal/seq"
)

// mostListed is how many of a command's numbers of one kind get lines of their own. A suite may have thousands.
const mostListed = 6

func isReported(m plan.Metric) bool { return m != plan.Time && m != plan.Memory }

// reported returns the numbers that the row's command reports.
func (r *row) reported() []verdict.Metric {
	return seq.Filter(r.metrics, func(m verdict.Metric) bool { return isReported(m.Name) })
}

func gravity(c verdict.Change) int {
	return slices.Index([]verdict.Change{verdict.Same, verdict.Undecided, verdict.Faster, verdict.Slower}, c)
}

// worst returns the gravest verdict that a metric has in the row, or "" if it has none, and its factor.
func (r *row) worst(m plan.Metric) (change verdict.Change, factor float64) {
	see := func(c verdict.Comparison) {
		if cmp.Or(gravity(c.Change)-gravity(change), cmp.Compare(c.Factor(), factor)) > 0 {
			change, factor = c.Change, c.Factor()
		}
	}
	for _, step := range slices.Concat(r.steps(m), r.driftsIn(m)) {
		see(step.Comparison)
	}
	for _, c := range r.columns {
		if b := c.baseline(plan.Subject, m); b != nil {
			see(b.Comparison)
		}
	}
	return change, factor
}

// byOutcome groups the reported numbers by their worst verdicts, with the largest changes first.
func (r *row) byOutcome() map[verdict.Change][]verdict.Metric {
	all, factors := map[verdict.Change][]verdict.Metric{}, map[plan.Metric]float64{}
	for _, m := range r.reported() {
		var change verdict.Change
		change, factors[m.Name] = r.worst(m.Name)
		all[change] = append(all[change], m)
	}
	for _, metrics := range all {
		slices.SortStableFunc(metrics, func(a, b verdict.Metric) int {
			return cmp.Compare(factors[b.Name], factors[a.Name])
		})
	}
	return all
}

// unfolded returns the metrics that the row's table has. Of a large suite, those are what changed most.
func (r *row) unfolded() []verdict.Metric {
	if len(r.reported()) <= mostListed {
		return r.metrics
	}
	shown, all := seq.Filter(r.metrics, func(m verdict.Metric) bool { return !isReported(m.Name) }), r.byOutcome()
	for _, change := range []verdict.Change{verdict.Slower, verdict.Faster, verdict.Undecided} {
		shown = append(shown, all[change][:min(len(all[change]), mostListed)]...)
	}
	return shown
}

// allNumbers returns a folded table of every number of a large suite.
func (r *row) allNumbers() doc.Section {
	table := doc.Table{Columns: []doc.Column{{Title: "metric"}}}
	for i, c := range r.columns {
		if table.Columns = append(table.Columns, doc.Column{Title: c.release, Numeric: true}); i > 0 {
			table.Columns = append(table.Columns, doc.Column{Title: "ratio", Numeric: true})
		}
	}
	for _, m := range r.reported() {
		line := []doc.Cell{{Text: string(m.Name)}}
		for i, c := range r.columns {
			if line = append(line, c.figureEntry(m.Name)); i > 0 {
				line = append(line, c.stepEntry(m.Name))
			}
		}
		table.Rows = append(table.Rows, line)
	}
	if len(table.Rows) <= mostListed {
		return doc.Section{}
	}
	return doc.Section{Title: fmt.Sprintf("All %d numbers of %s", len(table.Rows), r.Label()), Folded: true,
		Body: doc.Doc{table}}
}

// metricFindings returns the findings on one metric of a row.
func (r *row) metricFindings(m verdict.Metric) []finding {
	return append(r.stepFindings(m), seq.Map(r.driftsIn(m.Name), r.driftFinding)...)
}

// suiteFindings gives the largest changes in a command's numbers, and sums up the others.
func (r *row) suiteFindings() (all []finding) {
	outcomes := r.byOutcome()
	names := func(m verdict.Metric) string { return string(m.Name) }
	for _, change := range []verdict.Change{verdict.Slower, verdict.Faster, verdict.Undecided, verdict.Same} {
		metrics, listed := outcomes[change], mostListed
		if change == verdict.Same && len(metrics) > 1 || change == verdict.Undecided && r.run.Bisection != nil {
			listed = 0
		}
		for _, m := range metrics[:min(len(metrics), listed)] {
			all = append(all, r.metricFindings(m)...)
		}
		if len(metrics) <= listed {
			continue
		}
		rest, word := metrics[listed:], phrase.Word(metrics[0].Name, change)
		count := phrase.Count(len(rest), "number")
		if listed > 0 {
			count = phrase.Count(len(rest), "more number")
		}
		f := finding{Note: phrase.Note{Tone: phrase.Tone(change)}}
		switch {
		case change == verdict.Same:
			f.Text = fmt.Sprintf("%s: %d of the %d numbers that it reports are the same.",
				r.Label(), len(rest), len(r.reported()))
		case r.run.Bisection != nil && change == verdict.Undecided:
			f.Tone, f.Text = phrase.Neutral, fmt.Sprintf("%s: the search needed no verdict on %s.", r.Label(), count)
		default:
			f.Text = fmt.Sprintf("%s: %s came out %s: %s.", r.Label(), count, word, phrase.ListOf(rest, names))
		}
		all = append(all, f)
	}
	return append(all, unranked(r.unmatchedNotes())...)
}

// unmatchedNotes names the numbers that have appeared or vanished, between neighbours or since the baseline.
func (r *row) unmatchedNotes() (notes []phrase.Note) {
	note := func(has, lacks record.Cell, hasName, lacksName string) {
		if !verdict.Measured(has) || !verdict.Measured(lacks) || verdict.TimedOut(lacks.Samples) {
			return
		}
		if names := verdict.Unmatched(has, lacks); len(names) > 0 {
			notes = append(notes,
				phrase.Warn(fmt.Sprintf("%s: %s reports %s and %s does not, so there is no verdict on that.",
					r.Label(), hasName, phrase.ListOf(names, func(m plan.Metric) string { return string(m) }),
					lacksName)))
		}
	}
	var previous record.Cell
	for _, c := range seq.Filter(r.columns, (*column).measured) {
		cell := r.run.Cell(c.subject.CellID)
		note(previous, cell, previous.Release, c.release)
		note(cell, previous, c.release, previous.Release)
		if previous = cell; r.earlier != nil {
			was := r.earlier.Cell(cell.CellID)
			note(was, cell, "the baseline", c.release)
			note(cell, was, c.release, "the baseline")
		}
	}
	return notes
}

// judgedByNumbers reports whether the row has verdicts on the numbers that it reports.
func (r *row) judgedByNumbers() bool {
	return slices.ContainsFunc(r.reported(), func(m verdict.Metric) bool { return len(r.steps(m.Name)) > 0 })
}
