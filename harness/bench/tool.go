//go:build linux

package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/seq"
)

// A tool is the built command, run as its user would.
type tool struct{ binary, file, cache string }

type setting struct {
	cold   bool // the images are built, but there is no snapshot
	serial bool // one guest at a time, so that each progress line ends the stage before it
}

var (
	progressLine = regexp.MustCompile(`^\[.*?\] .*?: (set up|warm up|\w+)`)
	highWater    = regexp.MustCompile(`VmHWM:\s*(\d+)`)
	cpuTicks     = regexp.MustCompile(`\) (?:\S+ ){11}(\d+) (\d+) `) // utime and stime
)

func (tl tool) run(ctx context.Context, s setting) (trial, error) {
	fmt.Fprintf(os.Stderr, "slowsince run: %+v\n", s)
	t := trial{stages: map[string]time.Duration{}}
	if s.cold {
		if err := os.RemoveAll(filepath.Join(tl.cache, string(cache.Snapshots))); err != nil {
			return t, err
		}
	}
	out, err := os.MkdirTemp("", "slowsince-bench-")
	if err != nil {
		return t, err
	}
	defer os.RemoveAll(out)
	cmd := exec.CommandContext(ctx, tl.binary, "run", "-f", tl.file, "--out", out)
	if s.serial {
		cmd.Args = append(cmd.Args, "--jobs", "1")
	}
	cmd.Env = append(os.Environ(), "SLOWSINCE_CACHE="+tl.cache)
	if err := t.follow(cmd); err != nil {
		return t, err
	}
	run, err := store.Open(out)
	if err != nil {
		return t, err
	}
	for _, u := range run.Plan.Units() {
		samples := run.Cell(u.Cell(plan.Subject)).Samples
		t.samples = append(t.samples, seq.Map(samples, func(s record.Sample) float64 { return s.Real }))
	}
	return t, nil
}

// follow runs cmd and times the stages that it announces.
func (t *trial) follow(cmd *exec.Cmd) error {
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return err
	}
	started := time.Now()
	if err := cmd.Start(); err != nil {
		return err
	}
	used := make(chan usage, 1)
	go func() { used <- watch(cmd.Process.Pid) }()

	var log strings.Builder
	stage, since := "start", started
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		fmt.Fprintln(&log, lines.Text())
		t.stages[stage] += time.Since(since)
		since = time.Now()
		if m := progressLine.FindStringSubmatch(lines.Text()); m != nil {
			stage = m[1]
		}
	}
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("slowsince: %w\n%s", err, log.String())
	}
	t.took, t.harness = time.Since(started), <-used
	return nil
}

// A usage is what the harness itself took.
type usage struct {
	megabytes int64 // at its peak
	cpu       time.Duration
}

// watch follows a process until it ends. Its rusage would not do, since that
// includes its QEMUs.
func watch(pid int) (u usage) {
	for ; ; time.Sleep(50 * time.Millisecond) {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		times, peak := cpuTicks.FindSubmatch(stat), highWater.FindSubmatch(status)
		if times == nil || peak == nil {
			return u
		}
		u = usage{number(peak[1]) * 1024 / 1e6,
			time.Duration(number(times[1])+number(times[2])) * 10 * time.Millisecond}
	}
}

func number(digits []byte) int64 {
	n, _ := strconv.ParseInt(string(digits), 10, 64)
	return n
}
