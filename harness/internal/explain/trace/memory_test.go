package trace

import (
	"bytes"
	"io"
	"runtime"
	"strconv"
	"strings"
	"testing"
)

const million = 1_000_000

// A flood makes a trace up as it is read, and watches the reader's live heap.
type flood struct {
	cycle   []string // records, in which "%" stands for the number of the cycle
	written int
	pending bytes.Buffer
	peak    uint64
}

func (f *flood) Read(p []byte) (int, error) {
	for f.pending.Len() < len(p) && f.written < million {
		n := f.written / len(f.cycle)
		record := strings.ReplaceAll(f.cycle[f.written%len(f.cycle)], "%", strconv.Itoa(n))
		if n < 2*maxTargets { // by then every bound is reached, and long names only take time
			record = strings.ReplaceAll(record, "NAME", longName)
		}
		f.pending.WriteString(record)
		f.pending.WriteByte('\n')
		if f.written++; f.written%(million/40) == 0 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			f.peak = max(f.peak, stats.HeapAlloc)
		}
	}
	if f.pending.Len() == 0 {
		return 0, io.EOF
	}
	return f.pending.Read(p)
}

// floods are the worst that a guest can send: every call is a new process's, on
// a new file in a new folder, with the longest path that is kept.
var floods = []struct {
	name  string
	parse Parser
	cycle []string
	calls int64
}{
	{"strace", Strace, []string{`% stat("/%/NAME/%", 0x7f00) = 0`}, million},
	{"kdump", Kdump, []string{`% ls CALL  open(0x2800,0,0)`, `% ls NAMI  "/%/NAME/%"`, `% ls RET   open 3`,
		`% ls CALL  read(0x3,0x8000,0x10)`}, million / 2},
}

var longName = strings.Repeat("x", maxPath-20)

// The collector lets the heap grow to twice what is live, and the runtime needs some too.
func TestAMillionRecordsTakeUnder50MB(t *testing.T) {
	for _, c := range floods {
		from := &flood{cycle: c.cycle}
		s, err := c.parse(from, "/root", million)
		if err != nil || s.Total != c.calls || s.Cut || s.Skipped > 0 {
			t.Fatalf("%s: %d calls, cut %t, %d skipped, %v", c.name, s.Total, s.Cut, s.Skipped, err)
		}
		t.Logf("%s: %.1f MB live", c.name, float64(from.peak)/1e6)
		if 3*from.peak >= 50e6 {
			t.Error("want under a third of 50 MB")
		}
	}
}

func BenchmarkAMillionRecords(b *testing.B) {
	for _, c := range floods {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				from := &flood{cycle: c.cycle}
				if _, err := c.parse(from, "/root", million); err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(float64(from.peak)/1e6, "live-MB")
			}
		})
	}
}
