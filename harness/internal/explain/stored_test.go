package explain

import (
	"encoding/json"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/testkit"
)

func TestAStoredExplanationServesUntilItsBasisChanges(t *testing.T) {
	hangs := &record.Failure{Fault: record.GuestFault, Stage: "boot", Message: "it hangs"}
	for name, c := range map[string]struct {
		opening     error
		tool        string
		resumed     bool
		found, left int
	}{
		"nothing has changed":     {found: 1},
		"another version":         {tool: "v2", left: 1},
		"the run has gone on":     {resumed: true, left: 1},
		"a guest did not come up": {opening: hangs, found: 1, left: 1},
	} {
		x := modelExplainer(t, func(*model) error { return c.opening })
		pairs := testkit.Must(Pairs(x.Run, Query{}))
		var written, read evidence.File
		written.Put(testkit.Must(x.Explain(t.Context(), pairs[0])))
		if err := json.Unmarshal(testkit.Must(written.JSON()), &read); err != nil {
			t.Fatal(err)
		}
		if c.resumed {
			x.Run.Add(record.Record{CellID: pairs[0].Cells[1], Sample: &record.Sample{Real: 1}})
		}
		if found, left := Stored(x.Run, c.tool, pairs, &read); len(found) != c.found || len(left) != c.left {
			t.Errorf("%s: %d found and %d left", name, len(found), len(left))
		}
	}
}
