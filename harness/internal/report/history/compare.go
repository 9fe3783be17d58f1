package history

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// Whole refuses an unmerged shard.
func Whole(run *record.Run) error {
	if s := run.Shard; s != nil {
		return fmt.Errorf("%s is shard %d of %d, not a whole run: join the shards with \"slowsince merge\" first", run.Dir, s.Index, s.Count)
	}
	return nil
}

// Comparable refuses two runs whose times do not mean the same.
func Comparable(a, b *record.Run) error {
	for _, run := range []*record.Run{a, b} {
		if err := Whole(run); err != nil {
			return err
		}
	}
	if a.Plan.Clock != b.Plan.Clock {
		return fmt.Errorf("%s used the %s and %s the %s: times on different clocks cannot be compared",
			a.Dir, phrase.Clock(a.Plan.Clock), b.Dir, phrase.Clock(b.Plan.Clock))
	}
	return nil
}

// SameWork reports whether two workloads time the same thing. Where they run
// and how they are judged may differ.
func SameWork(a, b plan.Workload) bool {
	work := func(w plan.Workload) string {
		w.Only, w.Size, w.Threshold, w.Timeout = nil, "", 0, 0
		return plan.Digest(w.Portable())
	}
	return work(a) == work(b)
}

// Rule returns the rule for so many comparisons of a run with earlier ones. Their
// samples are all taken, so it does not pay for repeated looks.
func Rule(run *record.Run, workload string, comparisons int) verdict.Rule {
	rule := verdict.NewRule(&run.Plan, workload, comparisons)
	rule.Alpha *= float64(len(verdict.Looks(run.Plan.Samples)))
	return rule
}

// QEMUs returns the versions of QEMU that a run used.
func QEMUs(run *record.Run) []string {
	var versions []string
	for _, s := range run.Invocations {
		versions = append(versions, s.Host.QEMU)
	}
	slices.Sort(versions)
	return slices.Compact(versions)
}

// OtherQEMU names both runs' versions of QEMU if they differ, or returns "".
func OtherQEMU(a, b *record.Run) string {
	x, y := QEMUs(a), QEMUs(b)
	if slices.Equal(x, y) || len(x) == 0 || len(y) == 0 {
		return ""
	}
	return phrase.Bracket(phrase.List(x), phrase.List(y))
}

// Changes says, in sentences, what a unit ran on in one run that it did not in
// an earlier one: the first suspects when it has moved.
func Changes(before, after *record.Run, u plan.Unit) []string {
	i, j := before.Plan.ReleaseIndex(u.Release), after.Plan.ReleaseIndex(u.Release)
	if i < 0 || j < 0 {
		return nil
	}
	was, now := before.Plan.Releases[i].Portable(), after.Plan.Releases[j].Portable()
	var changes []string
	add := func(differs bool, sentence string) {
		if differs {
			changes = append(changes, sentence)
		}
	}
	oldImage, _ := before.Image(u.Release, u.Workload)
	newImage, _ := after.Image(u.Release, u.Workload)
	if oldImage.Digest != newImage.Digest || plan.Digest(was.Image) != plan.Digest(now.Image) {
		packages := changed(oldImage.Packages, newImage.Packages, func(name, was, now string) string { return name + " " + phrase.Bracket(was, now) })
		changes = append(changes, strings.TrimSuffix("Its image changed: "+phrase.List(packages), ": ")+".")
	}
	files := changed(digests(was.Files), digests(now.Files), func(name, _, _ string) string { return name })
	add(len(files) > 0, "Its files changed: "+phrase.List(files)+".")
	add(was.Setup != now.Setup || was.Reboot != now.Reboot, "Its setup changed.")
	add(was.Memory != now.Memory || was.CPUs != now.CPUs, "Its machine changed.")
	add(plan.Digest(before.Plan.Variant(u.Variant).Portable()) != plan.Digest(after.Plan.Variant(u.Variant).Portable()), "The variant changed.")
	qemu := OtherQEMU(before, after)
	add(qemu != "", "QEMU changed: "+qemu+".")
	return changes
}

func digests(files []plan.File) map[string]string {
	sums := map[string]string{}
	for _, f := range files {
		sums[f.Guest] = f.SHA256
	}
	return sums
}

// changed describes each name whose value differs.
func changed(was, now map[string]string, describe func(name, was, now string) string) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(now))
	slices.Sort(names)
	var all []string
	for _, name := range slices.Compact(names) {
		if was[name] != now[name] {
			all = append(all, describe(name, cmp.Or(was[name], "none"), cmp.Or(now[name], "none")))
		}
	}
	return all
}
