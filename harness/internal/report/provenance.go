package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/internal/seq"
)

// A fact is one thing that is needed to repeat a run.
type fact struct{ Name, Value string }

// A factSheet is the facts on one part of the plan.
type factSheet struct {
	Title string
	Facts []fact
}

func (f *factSheet) add(name, value string) {
	if value != "" {
		f.Facts = append(f.Facts, fact{name, strings.TrimRight(value, "\n")})
	}
}

func started(run *record.Run) string { return run.Started.UTC().Format("2006-01-02 15:04 UTC") }

// setting returns the tool, the clock and the hosts.
func setting(run *record.Run) []fact {
	p := &run.Plan
	facts := []fact{{"Run", fmt.Sprintf("%s, by slowsince %s", started(run), run.Tool)},
		{"Clock", fmt.Sprintf("%s, %d to %d samples a cell", p.Clock, p.Samples.Min, p.Samples.Max)}}
	for _, invocation := range run.Invocations {
		h := invocation.Host
		host := fact{"Host", fmt.Sprintf("%s: %s, %s, %s; QEMU %s", h.Name, h.OS, h.CPU, phrase.Count(h.Cores, "core"),
			h.QEMU)}
		if !slices.Contains(facts, host) {
			facts = append(facts, host)
		}
	}
	return facts
}

// imageUses returns what the releases ran on, in the plan's order. The manifest
// lists images as they became ready, which differs from run to run.
func imageUses(run *record.Run) (uses []record.ImageUse) {
	for _, release := range run.Plan.Releases {
		ofRelease := func(use record.ImageUse) bool { return use.Release == release.Name }
		uses = append(uses, seq.Filter(run.Images, ofRelease)...)
	}
	return uses
}

// images describes each distinct image in one fact, and again in full.
func images(run *record.Run) (brief []fact, full []factSheet) {
	var releases groups[string, string]
	firstUse := map[string]record.ImageUse{}
	for _, use := range imageUses(run) {
		if releases.values[use.Digest] == nil {
			firstUse[use.Digest] = use
		}
		releases.addOnce(use.Digest, use.Release)
	}
	for digest, users := range releases.all() {
		f, use := factSheet{Title: "Image of " + phrase.List(users)}, firstUse[digest]
		f.add("digest", digest)
		for _, medium := range use.Media {
			if medium.Published {
				medium.SHA256 += " (matches a published digest)"
			}
			f.add(medium.Name, medium.SHA256)
		}
		names := slices.Sorted(maps.Keys(use.Packages))
		packages := seq.Map(names, func(name string) string { return name + " " + use.Packages[name] })
		f.add("packages", strings.Join(packages, ", "))
		spec := run.Plan.Release(use.Release).Image
		brief = append(brief, fact{f.Title, fmt.Sprintf("%s, %s, digest %s", spec.Name(), spec.Arch, digest)})
		full = append(full, f)
	}
	return brief, full
}

// planSheets returns the matrix file's content. It leaves out the host's paths
// and a mirror's password, since the page is made to be sent on.
func planSheets(run *record.Run, releases []string) []factSheet {
	var sheets []factSheet
	for _, w := range run.Plan.Workloads {
		f := factSheet{Title: "Workload " + w.Name}
		f.add("packages", strings.Join(w.Packages, ", "))
		f.addChange(plan.Layer{Files: w.Files, Setup: w.Setup})
		f.add("prepare", w.Prepare)
		f.add("run", w.Run)
		f.add("control", w.Control)
		f.add("verify", w.Verify)
		f.add("timeout", w.Timeout.String())
		f.add("threshold", phrase.Percent(w.Threshold))
		for _, m := range w.Metrics {
			f.add("metric", phrase.Pattern(m))
		}
		if w.OutputMayDiffer {
			f.add("output_may_differ", "true")
		}
		if w.MemoryThreshold > 0 {
			f.add("memory_threshold", phrase.Percent(w.MemoryThreshold))
		}
		sheets = append(sheets, f)
	}
	for _, v := range run.Plan.Variants {
		f := factSheet{Title: "Variant " + v.Name}
		f.addChange(v.Layer)
		sheets = append(sheets, f)
	}
	for _, name := range releases {
		r := run.Plan.Release(name)
		f := factSheet{Title: "Release " + r.Name}
		f.add("commit", strings.TrimSpace(r.Origin.Hash+" "+r.Origin.Subject))
		f.add("version", r.Origin.Version)
		f.add("image", r.Image.Name()+", "+r.Image.Arch)
		for _, fact := range r.Image.PublicFacts() {
			f.add(fact.Label, fact.Text)
		}
		f.add("packages", strings.Join(r.Packages, ", "))
		f.add("machine",
			strings.TrimSpace(fmt.Sprintf("%d MiB, %s %s", r.Memory>>20, phrase.Count(r.CPUs, "CPU"), r.CPU)))
		f.addChange(r.Layer)
		sheets = append(sheets, f)
	}
	return sheets
}

func (f *factSheet) addChange(c plan.Layer) {
	for _, file := range c.Files {
		f.add("file", file.Guest+" "+file.SHA256)
	}
	f.add("setup", c.Setup)
	if c.Reboot {
		f.add("reboot", "yes")
	}
}
