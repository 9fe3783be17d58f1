package agent

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slowsince/slowsince/harness/internal/record"
)

const (
	sampleLine = "sample real=0.301460192 user=0.001213000 sys=0.250000000 maxrss=1456 minflt=73 majflt=1 inblock=8 nvcsw=3 nivcsw=2 exit=137 timeout=1 output=0x0000000100000002 errors=0x03 stderr=68690a"
	clockLine  = "clock instructions=2000000 spin=0.002001000 asked=0.010000000 slept=0.010092279 now=1887.975501344"
)

func TestParseResult(t *testing.T) {
	want := record.Sample{Real: 0.301460192, User: 0.001213, Sys: 0.25, MaxRSS: 1456, MinorFault: 73,
		MajorFault: 1, BlocksIn: 8, Voluntary: 3, Forced: 2, Exit: 137, TimedOut: true, Output: 1<<32 + 2,
		Work: &record.Work{ExitsUnknown: true}}
	got, err := ParseResult("noise from the shell\n" + sampleLine + "\n")
	if err != nil || got.Stderr != "hi\n" || !reflect.DeepEqual(got.Sample, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for real, complaint := range map[string]string{"-1": "backwards", "0.0": "stands still", "NaN": "real=", "1e300": "real="} {
		if _, err := ParseResult(strings.Replace(sampleLine, "0.301460192", real, 1)); err == nil || !strings.Contains(err.Error(), complaint) {
			t.Errorf("real=%s: got %v", real, err)
		}
	}
}

func TestParseResultOfTheWholeGuest(t *testing.T) {
	got, err := ParseResult("stdout text=61\nstdout text=620a\n" + sampleLine + " digest=0123456789abcdef0000" +
		" exits=8b016c73, together=5000 disk=3 flushes=2 servers=900 orphans=2000 idle=0x1dcd6500" +
		" unwaited=1000000 late=2000000 busy=1 left=6464,")
	work := record.Work{Late: 0.002, Busy: true, Left: []string{"dd"}}
	if err != nil || got.streams[0].text != "ab\n" || got.Digest != "0123456789abcdef" || got.DiskRequests != 3 ||
		got.DiskFlushes != 2 || *got.Idle != 0.5 || got.ServerRSS != 900 || got.ServerCPU != 0.001 ||
		got.MaxRSS != 5000 || got.LargestRSS != 2000 || !reflect.DeepEqual(*got.Work, work) ||
		!slices.Equal(got.Exits, []Exit{{Name: "ls", Status: 139, Abnormal: true}}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestInstructionClock(t *testing.T) {
	for spin, complaint := range map[string]string{"0.002001": "", "0.000465": "miscalibrated", "0.0022": "miscalibrated", "0": "stands still", "-1": "backwards"} {
		r, err := ParseReading(strings.Replace(clockLine, "0.002001000", spin, 1))
		if err == nil {
			err = r.CheckInstructions()
		}
		if (err == nil) != (complaint == "") || err != nil && !strings.Contains(err.Error(), complaint) {
			t.Errorf("spin=%s: got %v", spin, err)
		}
	}
}

func TestWallClock(t *testing.T) {
	at := func(guest float64, sent, received time.Duration) Reading {
		return Reading{Now: guest, Sent: time.Unix(0, 0).Add(sent), Received: time.Unix(0, 0).Add(received)}
	}
	first := at(100, 0, 50*time.Millisecond)
	for counted, right := range map[float64]bool{1.05: true, 0.55: false, 2: false, 0: false, -1: false} {
		if err := CheckWall(first, at(100+counted, 1050*time.Millisecond, 1100*time.Millisecond)); (err == nil) != right {
			t.Errorf("%g s: got %v", counted, err)
		}
	}
}

func FuzzAgentLines(f *testing.F) {
	f.Add(sampleLine)
	f.Add(clockLine)
	f.Fuzz(func(t *testing.T, line string) {
		if o, err := ParseResult(line); err == nil {
			if _, err := json.Marshal(o.Sample); err != nil || o.Real <= 0 {
				t.Errorf("accepted %+v, which cannot be stored: %v", o, err)
			}
		}
		if r, err := ParseReading(line); err == nil && r.CheckInstructions() == nil && r.Instructions == 0 {
			t.Errorf("accepted %+v", r)
		}
	})
}
