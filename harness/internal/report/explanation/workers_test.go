package explanation

import (
	"testing"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

func TestMemoryThatLiesInMoreWorkers(t *testing.T) {
	e := evidence.Explanation{Metric: plan.Memory,
		Comparison: verdict.Comparison{Change: verdict.Slower, Ratio: new(6.)},
		Usage:      [2]evidence.Usage{{MaxRSS: 20 << 10}, {MaxRSS: 120 << 10, LargestRSS: 20 << 10}},
		Processes:  []evidence.Process{{Name: "perl", Peaks: [2]int64{20 << 10, 20 << 10}}}}
	e.Cells[0].Release, e.Cells[1].Release = "a", "b"
	runtest.Says(t, doc.Doc{Page(&e)}.Markdown(1), "the command as a whole",
		"several processes that run at once on b, of which the largest needs 20.00 MiB")
}
