package report

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
)

// BenchmarkLargeRun opens a run of 100,000 samples and saves its page, which is
// the costliest format. The samples lie in few cells, or in very many.
func BenchmarkLargeRun(b *testing.B) {
	for _, shape := range []struct{ releases, sizes int }{{5, 2}, {25, 50}, {25, 200}} {
		b.Run(fmt.Sprint("cells=", 2*shape.releases*shape.sizes), func(b *testing.B) {
			dir := largeRun(b, shape.releases, shape.sizes)
			peak := watchMemory()
			for b.Loop() {
				if err := Save(runtest.Open(b, dir)); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(peak()/1e6, "peak-MB")
		})
	}
}

func largeRun(b *testing.B, releases, sizes int) string {
	var names []string
	for i := range releases {
		names = append(names, fmt.Sprint("r", i))
	}
	run, random := runtest.New(names...), rand.New(rand.NewPCG(1, 2))
	n := plan.Param{Name: "n"}
	for i := range sizes {
		n.Values = append(n.Values, plan.Int(int64(i+1)))
	}
	w := &run.Plan.Workloads[0]
	w.Params, w.Control = []plan.Param{n}, "rest"
	units := run.Plan.Units()
	for i := range 100_000 {
		id := units[i/2%len(units)].Cell(w.Cases()[i%2])
		seconds := 1 + random.Float64()/1000
		if id.Case == plan.Subject && run.Plan.ReleaseIndex(id.Release) > releases/2 {
			seconds *= 2
		}
		run.Records = append(run.Records, record.Record{CellID: id,
			Sample: &record.Sample{Real: seconds, User: seconds, MaxRSS: 3000, Output: 100, Engine: "icount", Invocation: run.Invocations[0].ID}})
	}
	return run.Write(b)
}

// watchMemory samples what the process holds of the system's memory, until the
// function that it returns is called for the peak in bytes.
func watchMemory() func() float64 {
	runtime.GC()
	debug.FreeOSMemory()
	stop, result := make(chan bool), make(chan float64)
	go func() {
		read := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		for peak := uint64(0); ; {
			metrics.Read(read)
			peak = max(peak, read[0].Value.Uint64()-read[1].Value.Uint64())
			select {
			case <-stop:
				result <- float64(peak)
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	}()
	return func() float64 { close(stop); return <-result }
}
