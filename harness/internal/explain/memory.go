package explain

import (
	"cmp"
	"context"
	_ "embed" // for the script
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
)

//go:embed scripts/memory.sh
var memoryScript string

const (
	// wantedLooks are spread over a call, but leastPause apart: a look takes a few milliseconds itself.
	wantedLooks    = 100
	leastPause     = 0.002
	maxProcesses   = 1000 // names
	shownProcesses = 8
)

// watchMemory finds each process's peak memory during one call on each side.
func (x *Explainer) watchMemory(ctx context.Context, sides [2]*side, e *evidence.Explanation) error {
	var peaks [2]map[evidence.Process]int64
	err := x.both(sides, func(i int, s *side) error {
		pause := fmt.Sprintf("%.3f", max(s.usage.Real/wantedLooks, leastPause))
		answer, err := s.ask(ctx, "watch the memory of", s.asSample(memoryScript, pause), s.workload.Timeout+traceTime)
		if err != nil && !s.endedWell(err) {
			return s.tolerate(err, evidence.Gap{Topic: evidence.OfMemory})
		}
		peaks[i] = parsePeaks(answer)
		return nil
	})
	if peaks[0] != nil && peaks[1] != nil {
		e.Processes = comparePeaks(peaks)
	}
	return err
}

// comparePeaks returns the processes that differ most.
func comparePeaks(peaks [2]map[evidence.Process]int64) (rows []evidence.Process) {
	all := maps.Clone(peaks[0])
	maps.Copy(all, peaks[1])
	for p := range all {
		p.Peaks = [2]int64{peaks[0][p], peaks[1][p]}
		rows = append(rows, p)
	}
	slices.SortFunc(rows, func(a, b evidence.Process) int {
		return cmp.Or(cmp.Compare(evidence.Distance(b.Peaks), evidence.Distance(a.Peaks)), cmp.Compare(a.Name, b.Name))
	})
	return rows[:min(len(rows), shownProcesses)]
}

var (
	procLine = regexp.MustCompile(`^/proc/(\d+)/\w+:(?:(500)|Name:\s(.{1,64})|VmHWM:\s*(\d{1,12}) kB)$`)
	psLine   = regexp.MustCompile(`^ *(\d+) +(\d{1,12}) (.{1,64}?) *$`)
)

// parsePeaks returns KiB by name. The command's processes count with
// their largest, since they may share their pages, and servers with their sum. On FreeBSD nothing tells a server
// from the system's own processes and the kernel's threads, so samples count none, and neither does this.
func parsePeaks(text string) map[evidence.Process]int64 {
	peaks, servers := map[evidence.Process]int64{}, map[string]bool{}
	for i, look := range strings.Split("\n"+text, "\nlook\n")[1:] {
		names, sizes, users := map[string]string{}, map[string]string{}, map[string]bool{}
		fromPS := false
		for line := range strings.SplitSeq(look, "\n") {
			if m := psLine.FindStringSubmatch(line); m != nil {
				users[m[1]], sizes[m[1]], names[m[1]], fromPS = true, m[2], m[3], true
			} else if m := procLine.FindStringSubmatch(line); m != nil {
				pid := m[1]
				users[pid] = users[pid] || m[2] != ""
				names[pid], sizes[pid] = cmp.Or(m[3], names[pid]), cmp.Or(m[4], sizes[pid])
			}
		}
		now := map[evidence.Process]int64{}
		for pid, size := range sizes {
			kib, err := strconv.ParseInt(size, 10, 64)
			if err != nil || !users[pid] {
				continue
			}
			if servers[pid] = servers[pid] || i == 0; servers[pid] && fromPS {
				continue
			}
			if p := (evidence.Process{Name: names[pid], Server: servers[pid]}); p.Server {
				now[p] += kib
			} else {
				now[p] = max(now[p], kib)
			}
		}
		for p, kib := range now {
			if _, known := peaks[p]; known || len(peaks) < maxProcesses {
				peaks[p] = max(peaks[p], kib)
			}
		}
	}
	return peaks
}
