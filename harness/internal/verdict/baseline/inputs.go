package baseline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/seq"
)

// Comparable refuses two runs whose times do not mean the same.
func Comparable(a, b *record.Run) error {
	if err := cmp.Or(a.Whole(), b.Whole()); err != nil || a.Plan.Clock == b.Plan.Clock {
		return err
	}
	return fmt.Errorf("%s used the %s and %s the %s: times on different clocks cannot be compared",
		a.Dir, a.Plan.Clock.Name(), b.Dir, b.Plan.Clock.Name())
}

// SameWork reports whether two workloads time the same thing. Where they run
// and how they are judged may differ.
func SameWork(a, b plan.Workload) bool {
	work := func(w plan.Workload) string {
		w.Only, w.Size, w.Threshold, w.MemoryThreshold, w.Timeout = nil, "", 0, 0, 0
		w.OutputMayDiffer = false
		return plan.Digest(w.Portable())
	}
	return work(a) == work(b)
}

// A Change is something that has one value in an earlier run and another in a
// later one. A value is "" where the run does not have the thing.
type Change struct {
	Name string `json:"name,omitempty"`
	From string `json:"from"`
	To   string `json:"to"`
}

// Changes are what a unit ran on in one run that it did not in an earlier one.
// They are the first suspects when it has moved.
type Changes struct {
	Commit   *Change  `json:"commit,omitempty"`
	Build    bool     `json:"build,omitempty"` // the same commit or version was built to other bytes
	Image    bool     `json:"image,omitempty"`
	Packages []Change `json:"packages,omitempty"`
	Files    []Change `json:"files,omitempty"`
	Setup    bool     `json:"setup,omitempty"`
	Machine  bool     `json:"machine,omitempty"`
	Variant  bool     `json:"variant,omitempty"`
	QEMU     *Change  `json:"qemu,omitempty"`
}

// Changed compares the inputs of a unit that both runs have.
func Changed(before, after *record.Manifest, u plan.Unit) Changes {
	was, now := before.Plan.Release(u.Release).Portable(), after.Plan.Release(u.Release).Portable()
	oldImage, _ := before.Image(u.Release, u.Workload)
	newImage, _ := after.Image(u.Release, u.Workload)
	oldBuild, newBuild := before.Builds[u.Release].Digest, after.Builds[u.Release].Digest
	return Changes{
		Build:  was.Origin.ID() == now.Origin.ID() && oldBuild != "" && newBuild != "" && oldBuild != newBuild,
		Commit: change(was.Origin.Hash, now.Origin.Hash),
		Image: oldImage.Digest != newImage.Digest || plan.Digest(was.Image) != plan.Digest(now.Image) ||
			!slices.Equal(was.Packages, now.Packages),
		Packages: differing(oldImage.Packages, newImage.Packages),
		Files:    differing(digests(was.Files), digests(now.Files)),
		Setup:    was.Setup != now.Setup || was.Reboot != now.Reboot,
		Machine:  was.Memory != now.Memory || was.CPUs != now.CPUs,
		Variant: plan.Digest(before.Plan.Variant(u.Variant).Portable()) !=
			plan.Digest(after.Plan.Variant(u.Variant).Portable()),
		QEMU: otherQEMU(before, after),
	}
}

// OtherCPUModel names the models if a unit had different ones in two runs. Libraries
// pick their code by the model, so its times in the two say nothing of each other.
func OtherCPUModel(before, after *record.Manifest, u plan.Unit) *Change {
	return change(cpuModel(before.Plan.Release(u.Release)), cpuModel(after.Plan.Release(u.Release)))
}

func cpuModel(r plan.Release) string {
	if r.Image.Arch == "amd64" {
		return cmp.Or(r.CPU, "x86-64-v1") // all that there was before runs recorded it
	}
	return cmp.Or(r.CPU, r.Image.Arch)
}

func change(from, to string) *Change {
	if from == to {
		return nil
	}
	return &Change{From: from, To: to}
}

func otherQEMU(a, b *record.Manifest) *Change {
	x, y := a.QEMUs(), b.QEMUs()
	if len(x) == 0 || len(y) == 0 {
		return nil
	}
	return change(strings.Join(x, ", "), strings.Join(y, ", "))
}

func digests(files []plan.File) map[string]string {
	sums := map[string]string{}
	for _, f := range files {
		sums[f.Guest] = f.SHA256
	}
	return sums
}

func differing(was, now map[string]string) (changes []Change) {
	for _, name := range seq.Keys(was, now) {
		if was[name] != now[name] {
			changes = append(changes, Change{name, was[name], now[name]})
		}
	}
	return changes
}
