package store

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
)

var (
	manifest = record.Manifest{Plan: plan.Plan{Clock: plan.Instructions, Samples: plan.Samples{Min: 1, Max: 1},
		Releases: []plan.Release{{Name: "a"}}, Workloads: []plan.Workload{{Name: "w"}}}}
	cell = plan.Series{Workload: "w", Params: plan.Params{"v": {Text: "5.10", Literal: true}}}.On("a").Cell(plan.Subject)
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func twoSamples(t *testing.T) string {
	dir := t.TempDir()
	w, err := Create(dir, manifest)
	check(t, err)
	if _, err := Reopen(dir); err == nil {
		t.Error("a second writer got in")
	}
	for range 2 {
		check(t, w.Append(record.Record{CellID: cell, Sample: &record.Sample{Real: 1}}))
	}
	check(t, w.Close())
	return dir
}

func TestACrashCostsOnlyTheLastLine(t *testing.T) {
	dir := twoSamples(t)
	file := filepath.Join(dir, RecordsFile)
	whole, err := os.ReadFile(file)
	check(t, err)
	for size := len(whole) / 2; size <= len(whole); size += 7 {
		check(t, os.WriteFile(file, whole[:len(whole)-(size-len(whole)/2)], 0o666))
		run, err := Open(dir)
		check(t, err)
		kept := len(run.Cell(cell).Samples)
		w, err := Reopen(dir)
		check(t, err)
		check(t, w.Append(record.Record{CellID: cell, Sample: &record.Sample{Real: 2}}))
		check(t, w.Close())
		run, err = Open(dir)
		check(t, err)
		if kept < 1 || len(run.Cell(cell).Samples) != kept+1 || run.Damage != nil {
			t.Fatalf("%d samples, then %+v", kept, run.Cell(cell))
		}
	}
}

func TestBadFoldersAreNamed(t *testing.T) {
	for _, c := range []struct{ file, content, want string }{
		{ManifestFile, `{"format": 2, "plan": 7}`, "newer release"},
		{ManifestFile, `{"name": "something else"}`, "not the manifest"},
		{ManifestFile, `{"format": 1}`, "damaged"},
		{RecordsFile, "{\n{}\n", "line 1"},
	} {
		dir := twoSamples(t)
		check(t, os.WriteFile(filepath.Join(dir, c.file), []byte(c.content), 0o666))
		if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.content, err, c.want)
		}
	}
	if _, err := Create(twoSamples(t), manifest); err == nil {
		t.Error("a run was overwritten")
	}
}

func TestConsoleLogsStayInTheFolder(t *testing.T) {
	a, b := ConsoleLog(cell.On("../../x")), ConsoleLog(cell.On("../../../x"))
	if filepath.Dir(a) != ConsoleDir || a == b {
		t.Errorf("got %q and %q", a, b)
	}
}
