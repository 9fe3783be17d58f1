package runtest

import (
	"fmt"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/image"
)

// Long is thirty releases with a step, a drift, a fix, a failure and a time-out.
func Long() *Builder {
	var names []string
	var subject, control []float64
	seconds := 0.2
	for i := range 30 {
		switch {
		case i == 8:
			seconds *= 3
		case i > 12 && i < 20:
			seconds *= 1.03
		case i == 24:
			seconds /= 2
		}
		names, subject, control = append(names, fmt.Sprint("build-", i+1)), append(subject, seconds),
			append(control, 0.05)
	}
	subject[7], control[7], subject[29] = Fails, Fails, TimeOut
	return New(names...).Subject(subject...).Control(control...)
}

// Sweep is a workload over four sizes that turns quadratic in b, and a variant that cures it.
func Sweep() *Builder {
	b := New("a", "b", "c")
	b.Plan.Workloads[0].Params = []plan.Param{{Name: "n",
		Values: []plan.Value{plan.Int(250), plan.Int(500), plan.Int(1000), plan.Int(4000)}}}
	b.Plan.Variants = []plan.Variant{{Name: "cure", Only: []string{"b"}, Layer: plan.Layer{Setup: "mend"}}}
	for _, s := range b.Plan.Series() {
		n, _ := s.Params["n"].Number()
		if s.Variant == "" {
			b.Row(s, plan.Subject, n*4e-5, n*n*3e-7, n*n*3e-7)
		} else {
			b.Row(s, plan.Subject, Absent, n*4e-5)
		}
	}
	return b
}

// Served is three releases with long names, built from commits, of a client and a
// server whose time and memory step.
func Served() *Builder {
	b := New("bullseye-backports", "bookworm-backports", "trixie-backports").Subject(0.4, 49.6, 0.4).Control(0.1, 0.1,
		0.01).Memory(6, 20, 20)
	for i := range b.Plan.Releases {
		b.Plan.Releases[i].Origin = plan.Origin{Hash: strings.Repeat(fmt.Sprint(i+1), 40), Subject: "Index the keys",
			Author: "Ann"}
	}
	return b.Each("", func(s *record.Sample) { s.User, s.Sys, s.Idle, s.ServerRSS = 0.01, 0.01, new(0.02), 2<<10 })
}

// Awkward is text that means something to HTML, XML, Markdown, spreadsheets and terminals.
const Awkward = "=1+1 <img src=/x>]]></pre> | **b** [l](u) `c` \x1b[31m\u009b\u202e\r\x00 \"q\",日本"

// Hostile has Awkward in every place that holds a user's or a guest's text.
func Hostile() *Builder {
	b := New(Awkward+"1", Awkward+"2", Awkward+"3")
	b.Tool, b.Invocations[0].Host = Awkward, record.Host{Name: Awkward, OS: Awkward, CPU: Awkward, QEMU: Awkward}
	w := &b.Plan.Workloads[0]
	w.Name, w.Run, w.Setup = Awkward, Awkward, Awkward+"\n```\n"+Awkward
	w.Params = []plan.Param{{Name: Awkward, Values: []plan.Value{{Text: Awkward + "\n# x"}}}}
	b.Plan.Variants = []plan.Variant{{Name: Awkward}}
	for _, s := range b.Plan.Series() {
		b.Row(s, plan.Subject, 1, Fails, 2)
	}
	b.Plan.Releases[2].Origin = plan.Origin{Hash: Awkward, Subject: Awkward, Author: Awkward}
	for _, rec := range b.Records {
		if rec.Failure != nil {
			*rec.Failure = record.Failure{Stage: Awkward, Message: Awkward + "\n" + Awkward, Stderr: "```\n" + Awkward,
				Console: Awkward, Log: Awkward}
		}
	}
	b.Images = []record.ImageUse{{Release: Awkward + "1", Workload: Awkward,
		Provenance: image.Provenance{Digest: Awkward,
			Media: []image.Medium{{Name: Awkward, SHA256: Awkward}}, Packages: map[string]string{Awkward: Awkward},
			Notes: []string{Awkward}}}}
	return b
}

// Nights returns a run for each list of times, a day apart.
func Nights(times ...[]float64) []*Builder {
	var runs []*Builder
	for i, seconds := range times {
		b := Line(seconds...)
		b.Started = b.Started.AddDate(0, 0, i)
		runs = append(runs, b)
	}
	return runs
}
