package store_test

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/testkit"
)

func TestARunFolderHoldsNoSecret(t *testing.T) {
	const token = "swordfish"
	t.Setenv("DEPLOY_TOKEN", token)
	t.Setenv("DB_PASSWORD", "postgres") // which is also the workload's name
	dir, cell := t.TempDir(), plan.Series{Workload: "postgres"}.On("a").Cell(plan.Subject)
	mirror := image.Spec{Media: "https://me:^" + token + "@mirror.example/debian?key=" + token}
	w := testkit.Must(store.Create(dir, record.Manifest{Plan: plan.Plan{Clock: plan.Instructions,
		Samples: plan.Samples{Min: 1, Max: 1}, Releases: []plan.Release{{Name: "a", Image: mirror}},
		Workloads: []plan.Workload{{Name: "postgres"}}}}))
	if err := errors.Join(
		w.Append(record.Record{CellID: cell, Sample: &record.Sample{Real: 1, Stderr: token}}),
		w.Append(record.Record{CellID: cell, Failure: &record.Failure{Message: "refused " + token}}),
		store.AppendConsole(dir, cell.Unit, token[:4]), store.AppendConsole(dir, cell.Unit, token[4:]),
		store.WriteExplanations(dir, &evidence.File{Explanations: []evidence.Explanation{{Tool: token}}}),
		w.Close(),
	); err != nil {
		t.Fatal(err)
	}
	folder := os.DirFS(dir)
	names := append(testkit.Must(fs.Glob(folder, "*.json*")), testkit.Must(fs.Glob(folder, "*/*"))...)
	for _, name := range names {
		if strings.Contains(string(testkit.Must(fs.ReadFile(folder, name))), token) {
			t.Errorf("%s holds the token", name)
		}
	}
	run := testkit.Must(store.Open(dir))
	if f := run.Cell(cell).Failure; len(names) != 4 || f == nil || f.Message != "refused ***" ||
		run.Plan.Releases[0].Image.Media != "https://mirror.example/debian" {
		t.Errorf("%q hold %+v and %+v", names, f, run.Plan.Releases)
	}
}
