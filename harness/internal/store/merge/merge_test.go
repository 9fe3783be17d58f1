package merge

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/internal/image"
)

type builder = runtest.Builder

func part(index, count int) *builder { return runtest.Line(1, 1, 2, 2).Part(index, count) }

func built(release, digest string) func(*builder) {
	return func(b *builder) {
		b.Images = []record.ImageUse{{Release: release, Workload: "w", Provenance: image.Provenance{Digest: digest}}}
	}
}

func join(t *testing.T, shards ...*record.Run) (*record.Run, string) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "merged")
	warnings, err := Join(dir, shards)
	if err != nil {
		t.Fatal(err)
	}
	return runtest.Open(t, dir), strings.Join(warnings, "\n")
}

func TestShardsGiveTheVerdictsOfOneRun(t *testing.T) {
	for _, scene := range []func() *builder{runtest.Long, runtest.Sweep} {
		want := verdict.Judge(scene().Run(t))
		for _, count := range []int{1, 2, 7} {
			var shards []*record.Run
			for i := count; i > 0; i-- {
				shards = append(shards, scene().Part(i, count).Run(t))
			}
			merged, warnings := join(t, shards...)
			if got := verdict.Judge(merged); !reflect.DeepEqual(got, want) || warnings != "" || len(merged.Invocations) != count {
				t.Errorf("%d shards: %s\ngot  %+v\nwant %+v", count, warnings, got.Steps, want.Steps)
			}
		}
	}
}

func TestCarriesEverythingOver(t *testing.T) {
	b := part(2, 2).With(built("c", "x"))
	id := b.Records[0].CellID
	b.Records = append(b.Records, record.Record{CellID: id, Retry: &record.Failure{Stage: "boot"}}, record.Record{CellID: id, Failure: &record.Failure{Stage: "run"}})
	second := b.Run(t)
	log, err := store.OpenConsole(second.Dir, id.Unit)
	if err != nil {
		t.Fatal(err)
	}
	_, err = log.WriteString("login:")
	link := filepath.Join(store.ConsoleDir, "link.log")
	if err := errors.Join(err, log.Close(), os.Symlink(log.Name(), filepath.Join(second.Dir, link))); err != nil {
		t.Fatal(err)
	}
	merged, _ := join(t, part(1, 2).With(built("a", "x")).Run(t), second)
	want := second.Cell(id)
	if want.Manifest = &merged.Manifest; !reflect.DeepEqual(merged.Cell(id), want) || len(merged.Images) != 2 {
		t.Errorf("got %+v and %+v", merged.Cell(id), merged.Images)
	}
	if text, _ := os.ReadFile(filepath.Join(merged.Dir, store.ConsoleLog(id.Unit))); string(text) != "login:" {
		t.Errorf("the console is %q", text)
	}
	if _, err := os.Lstat(filepath.Join(merged.Dir, link)); err == nil {
		t.Error("a link was followed")
	}
	if _, err := Join(merged.Dir, []*record.Run{part(1, 1).Run(t)}); err == nil || len(runtest.Open(t, merged.Dir).Images) != 2 {
		t.Errorf("a run was overwritten: %v", err)
	}
}

func TestOtherPackagesMakeAnotherImage(t *testing.T) {
	extra := func(b *builder) { b.Plan.Releases[2].Packages = []string{"nscd"} }
	merged, _ := join(t, part(1, 2).With(extra).With(built("a", "x")).Run(t), part(2, 2).With(extra).With(built("c", "y")).Run(t))
	if len(merged.Images) != 2 {
		t.Errorf("got %+v", merged.Images)
	}
}

func TestWarnings(t *testing.T) {
	merged, warnings := join(t, part(1, 2).Run(t), part(2, 2).With(func(b *builder) { b.Invocations[0].Host.QEMU, b.Complete = "9.0", false }).Run(t))
	runtest.Says(t, warnings, "QEMU (7.2.0 -> 9.0)", "was interrupted")
	if merged.Complete {
		t.Error("an interrupted shard made a complete run")
	}
}

func TestWallClockHostsStayApart(t *testing.T) {
	merged, warnings := join(t, part(1, 2).Wall("x").Run(t), part(2, 2).Wall("y").Run(t))
	runtest.Says(t, warnings, "not measured side by side")
	if s := verdict.Judge(merged).Steps; s[0].Change != verdict.Same || s[1].Doubt != verdict.OtherMachine || s[2].Change != verdict.Same {
		t.Errorf("%+v", s)
	}
}

func TestRefusals(t *testing.T) {
	for says, builders := range map[string][]*builder{
		"missing: shard 1/3 and 3/3": {part(2, 3)},
		"shard 1/2 is given twice":   {part(1, 2), part(1, 2), part(2, 2)},
		"is one of 3":                {part(1, 2), part(2, 3)},
		"is not a shard":             {part(1, 2), runtest.Line(1)},
		"the clock differs":          {part(1, 2), part(2, 2).Wall("x")},
		`workload "w" differs`:       {part(1, 2), part(2, 2).With(func(b *builder) { b.Plan.Workloads[0].Run = "x" })},
		"different builds":           {part(1, 2).With(built("a", "x")), part(2, 2).With(built("c", "y"))},
		"not a release of shard 2/2": {part(1, 2), part(1, 2).With(func(b *builder) { b.Shard = &plan.Shard{Index: 2, Count: 2} })},
	} {
		var shards []*record.Run
		for _, b := range builders {
			shards = append(shards, b.Run(t))
		}
		dir := filepath.Join(t.TempDir(), "merged")
		if _, err := Join(dir, shards); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
		if _, err := os.Stat(dir); err == nil {
			t.Errorf("%s: a folder was left behind", says)
		}
	}
}
