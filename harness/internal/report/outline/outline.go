// Package outline words a plan, as "slowsince validate" prints it.
package outline

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/sanitize"
	"github.com/slowsince/slowsince/internal/seq"
)

// Text returns a plan as text for a terminal. It shows scripts as the shell
// will get them, which YAML's folding and comments can make a surprise.
func Text(p *plan.Plan) string {
	var d description
	for releases := range p.Entries() {
		d.entry(releases)
	}
	for _, v := range p.Variants {
		d.heading("variant %s", v.Name)
		d.item("only", strings.Join(v.Only, ", "))
		d.change(v.Layer)
	}
	for _, w := range p.Workloads {
		d.workload(w)
	}
	for _, k := range p.Known {
		d.known(k)
	}
	if n := p.Length(); n > len(p.Releases) {
		d.heading("%d releases for a bisection, which is too many for a run, on the %s.", n, p.Clock.Name())
		return d.String()
	}
	d.heading("%s on %s, %d to %d samples each, on the %s.", phrase.Count(len(p.Cells()), "cell"),
		phrase.Count(len(p.Releases), "release"), p.Samples.Min, p.Samples.Max, p.Clock.Name())
	return d.String()
}

type description struct{ strings.Builder }

func (d *description) heading(format string, args ...any) {
	fmt.Fprintln(d, sanitize.Line(fmt.Sprintf(format, args...)))
}

// item writes a labelled text, if there is any.
func (d *description) item(label, text string) {
	for line := range strings.Lines(sanitize.Text(text)) {
		fmt.Fprintln(d, strings.TrimRight(fmt.Sprintf("  %-9s %s", label, line), " \n"))
		label = ""
	}
}

// entry writes a release, or all the commits of one repository.
func (d *description) entry(releases []plan.Release) {
	r := releases[0]
	machine := fmt.Sprintf("%s, %s, %s", r.Image.Arch, plan.FormatBytes(r.Memory), phrase.Count(r.CPUs, "cpu"))
	if r.Image.DiskSize > 0 {
		machine += ", " + plan.FormatBytes(r.Image.DiskSize) + " disk"
	}
	if len(releases) == 1 {
		d.heading("release %s: %s, %s", r.Name, r.Image.Name(), machine)
	} else {
		d.heading("releases %s to %s: %s, %s", r.Name, releases[len(releases)-1].Name, r.Image.Name(), machine)
	}
	d.item("cpu", r.CPU)
	for _, fact := range r.Image.Facts() {
		d.item(fact.Label, fact.Text)
	}
	d.item("packages", strings.Join(r.Packages, ", "))
	if r.Generated() {
		d.commits(releases)
	}
	d.change(r.Layer)
}

func (d *description) commits(releases []plan.Release) {
	const ends = 10
	from := releases[0].Origin.Source
	var lines []string
	for i, r := range releases {
		if r.Origin.Unlisted > 0 {
			lines = append(lines, fmt.Sprintf("(%d more)", r.Origin.Unlisted))
		}
		if i < ends || i >= len(releases)-ends {
			lines = append(lines, sanitize.Line(r.Name+" "+r.Origin.Subject))
		} else if i == ends {
			lines = append(lines, fmt.Sprintf("(%d more)", len(releases)-2*ends))
		}
	}
	what, where := "commit", "the checkout"
	if from.Repo == "" {
		what, where = "version", "the build's folder"
	}
	d.item("repo", from.Repo)
	if from.Command != "" {
		d.item("command", "# on this host, to list the versions\n"+from.Command)
	}
	d.item(what+"s", strings.Join(lines, "\n"))
	if from.Build != "" {
		d.item("build", fmt.Sprintf("# on this host, for each %s that is visited, within %v\n%s",
			what, from.Timeout, from.Build))
	}
	d.item("helpers", strings.Join(slices.Sorted(maps.Keys(from.Helpers)), ", "))
	for _, o := range from.Outputs {
		d.item("file", fmt.Sprintf("%s from %s in %s", o.Guest, o.Path, where))
	}
}

func (d *description) change(c plan.Layer) {
	for _, f := range c.Files {
		d.item(map[bool]string{false: "file", true: "folder"}[f.Folder],
			fmt.Sprintf("%s from %s (mode %04o, sha256 %.12s)", f.Guest, f.Host, f.Mode, f.SHA256))
	}
	d.item("setup", c.Setup)
	if c.Reboot {
		d.item("reboot", "yes")
	}
}

func (d *description) workload(w plan.Workload) {
	statuses := seq.Map(w.OKExit, strconv.Itoa)
	d.heading("workload %s: threshold %s, timeout %gs, ok_exit %s", w.Name, phrase.Percent(w.Threshold),
		w.Timeout.Seconds(), strings.Join(statuses, " "))
	for _, m := range w.Metrics {
		d.item("metric", phrase.Pattern(m))
	}
	if w.OutputMayDiffer {
		d.item("output", "may differ")
	}
	if w.MemoryThreshold > 0 {
		d.item("memory", "threshold "+phrase.Percent(w.MemoryThreshold))
	}
	d.item("only", strings.Join(w.Only, ", "))
	d.item("packages", strings.Join(w.Packages, ", "))
	for _, param := range w.Params {
		values := seq.Map(param.Values, func(v plan.Value) string { return plan.Params{"": v}.String()[len("="):] })
		d.item("param", param.Name+" = "+strings.Join(values, ", "))
	}
	d.item("size", w.Size)
	d.change(plan.Layer{Files: w.Files, Setup: w.Setup})
	d.item("prepare", w.Prepare)
	d.item("run", w.Run)
	d.item("control", w.Control)
	d.item("verify", w.Verify)
}

func (d *description) known(k plan.Known) {
	limit := ""
	if k.Variant != nil && *k.Variant == "" {
		limit = ", without a variant"
	}
	if k.MaxRatio > 0 {
		limit += fmt.Sprintf(", up to %gx", k.MaxRatio)
	}
	d.heading("known %s: %s%s", k.Series().Label(), phrase.Bracket(k.From, k.To), limit)
}
