package session

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/matrix"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/harness/internal/store/merge"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/internal/testkit"
)

const twoVersions = `releases:
  - {image: debian/12, versions: {list: [a, b], build: echo $SLOWSINCE_VERSION $FLAGS > out}, files: {/out: out}}
workloads: [{name: w, run: cat /out}]`

// sitting does to the run in dir what one process does, with real builds and five made-up samples for each cell.
func sitting(t *testing.T, dir, flags string, shard *plan.Shard) *record.Run {
	t.Helper()
	t.Setenv("FLAGS", flags)
	file := filepath.Join(t.TempDir(), "m.yaml")
	if err := os.WriteFile(file, []byte(twoVersions), 0o600); err != nil {
		t.Fatal(err)
	}
	p := testkit.Must(matrix.Load(t.Context(), file))
	s := testkit.Must(Open(p, Options{Out: dir, Resume: true, Stderr: io.Discard}))
	defer s.Close()
	m := record.Manifest{Plan: *p, Rule: record.Rule, Shard: shard, Invocations: []record.Invocation{{ID: dir}}}
	s.out = testkit.Must(s.openFolder(t.Context(), m))
	if err := s.settleBuilds(t.Context(), m); err != nil {
		t.Fatal(err)
	}
	for _, u := range p.Units() {
		if shard != nil && !shard.Holds(p, u.Release) {
			continue
		}
		testkit.Must(s.recipe(t.Context(), u))
		for range 5 {
			sample := &record.Sample{Real: 1, User: 1, Steady: true, Engine: "icount", Invocation: dir}
			if err := s.out.Append(record.Record{CellID: u.Cell(plan.Subject), Sample: sample}); err != nil {
				t.Fatal(err)
			}
		}
	}
	return testkit.Must(store.Open(dir))
}

func subject(run *record.Run, release string) record.Cell {
	return run.Cell(run.Plan.Series()[0].On(release).Cell(plan.Subject))
}

func TestAResumeKeepsOnlyTheSamplesOfTodaysBuilds(t *testing.T) {
	t.Setenv("SLOWSINCE_CACHE", t.TempDir())
	dir := t.TempDir()
	for _, c := range []struct {
		flags   string
		samples int
	}{{"-O2", 5}, {"-O2", 10}, {"-O0", 5}, {"-O0", 10}} {
		run := sitting(t, dir, c.flags, nil)
		if a, b := len(subject(run, "a").Samples), len(subject(run, "b").Samples); a != c.samples || b != c.samples {
			t.Errorf("%+v: %d and %d samples", c, a, b)
		}
	}
}

func TestShardsThatBuiltDifferentlyAreNotCompared(t *testing.T) {
	t.Setenv("SLOWSINCE_CACHE", t.TempDir())
	for flags, want := range map[string]verdict.Doubt{"-O2": "", "-O0": verdict.BuiltApart} {
		dir := t.TempDir()
		testkit.Must(merge.Join(dir, []*record.Run{
			sitting(t, t.TempDir(), "-O2", &plan.Shard{Index: 1, Count: 2}),
			sitting(t, t.TempDir(), flags, &plan.Shard{Index: 2, Count: 2}),
		}))
		run := testkit.Must(store.Open(dir))
		a, b := subject(run, "a"), subject(run, "b")
		if got := verdict.Compare(a, b, verdict.Time(a)); got.Doubt != want || (got.Change == verdict.Same) != (want == "") {
			t.Errorf("%s: %+v", flags, got)
		}
	}
}

func TestACommitAgainstItselfIsUndecided(t *testing.T) {
	t.Setenv("SLOWSINCE_CACHE", t.TempDir())
	run := sitting(t, t.TempDir(), "", nil)
	for i := range run.Plan.Releases {
		run.Plan.Releases[i].Origin.Hash, run.Plan.Releases[i].Origin.Version = "1111", ""
	}
	expect := func(what string, want verdict.Doubt) {
		t.Helper()
		a, b := subject(run, "a"), subject(run, "b")
		if got := verdict.Compare(a, b, verdict.Time(a)).Doubt; got != want {
			t.Errorf("%s: the doubt is %q", what, got)
		}
	}
	expect("alone", verdict.SameCommit)
	run.Plan.Releases = append(run.Plan.Releases, plan.Release{Name: "c", Origin: plan.Origin{Hash: "2222"}})
	expect("as two tags among others", "")
	run.Plan.Releases[1].Origin.LeftOut = 1
	expect("with edits left out", verdict.SameCommit)
	run.Plan.Releases[1].Setup = "tune"
	expect("set up differently", "")
}
