//go:build linux

// Bench measures slowsince against what a careful person would script instead,
// on the same images. docs/figures.md has the method and the results.
//
//	bench BINARY CACHE MATRIX-FILE
//	bench BINARY CACHE --scale
package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/aclements/go-moremath/stats"

	"github.com/slowsince/slowsince/harness/internal/matrix"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/qemu"
	"github.com/slowsince/slowsince/internal/seq"
)

// A trial is one way of measuring the matrix, timed.
type trial struct {
	took    time.Duration
	stages  map[string]time.Duration
	samples [][]float64 // of each subject cell
	harness usage
}

// spread returns the standard deviation as a share of the mean, averaged over the cells.
func (t trial) spread() float64 {
	return stats.Mean(seq.Map(t.samples, func(xs []float64) float64 { return stats.StdDev(xs) / stats.Mean(xs) }))
}

func (t trial) byStage() string {
	var parts []string
	for _, stage := range slices.Sorted(maps.Keys(t.stages)) {
		parts = append(parts, fmt.Sprintf("%s %.1f s", stage, t.stages[stage].Seconds()))
	}
	return strings.Join(parts, ", ")
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	switch {
	case len(os.Args) != 4:
		err = errors.New("usage: bench BINARY CACHE MATRIX-FILE|--scale")
	case os.Args[3] == "--scale":
		err = scale(ctx, tool{binary: os.Args[1], cache: os.Args[2]})
	default:
		err = compare(ctx, tool{binary: os.Args[1], cache: os.Args[2], file: os.Args[3]})
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func compare(ctx context.Context, tl tool) error {
	p, err := matrix.Load(context.Background(), tl.file)
	if err != nil {
		return err
	}
	cacheDir, err := filepath.Abs(tl.cache)
	if err != nil {
		return err
	}
	c, err := cache.Open(cacheDir)
	if err != nil {
		return err
	}
	// Both sides get the images ready made, and the baseline an accelerator if one works.
	fmt.Fprintln(os.Stderr, "building the images, untimed")
	recipes := seq.Map(p.Units(), p.Recipe)
	l := provision.New(provision.Options{Clock: plan.Wall, Cache: c, Watchdog: time.Minute,
		Progress: func(string, string) {},
		Warn:     func(message string) { fmt.Fprintln(os.Stderr, message) }})
	defer l.Close()
	engine, err := l.WithoutContainers(&provision.Unavailable{Reason: "the baseline is QEMU"}).ChooseEngine(ctx,
		recipes...)
	if err != nil {
		return err
	}
	baseline, err := byHand(ctx, l, recipes, qemu.Engine(engine))
	if err != nil {
		return err
	}

	const warmRuns = 3
	var runs []trial
	for _, r := range slices.Concat([]setting{{cold: true, serial: true}, {serial: true}, {cold: true}},
		make([]setting, warmRuns)) {
		t, err := tl.run(ctx, r)
		if err != nil {
			return err
		}
		runs = append(runs, t)
	}
	report(string(engine), baseline, runs[0], runs[1], runs[2], runs[3:])
	return nil
}

func report(engine string, baseline, firstSerial, warmSerial, first trial, warmRuns []trial) {
	slices.SortFunc(warmRuns, func(a, b trial) int { return int(a.took - b.took) })
	warm := warmRuns[len(warmRuns)/2]
	fmt.Printf("%-34s %8s %9s\n", "", "time", "spread")
	row := func(name string, t trial) {
		fmt.Printf("%-34s %6.1f s %8.3f%%\n", name, t.took.Seconds(), 100*t.spread())
	}
	row("by hand ("+engine+", ssh, hyperfine)", baseline)
	row("slowsince, first run", first)
	row(fmt.Sprintf("slowsince, warm (median of %d)", len(warmRuns)), warm)

	fmt.Println("\nTime by stage, one guest after another:")
	fmt.Println("  by hand:  ", baseline.byStage())
	fmt.Println("  first run:", firstSerial.byStage())
	fmt.Println("  warm:     ", warmSerial.byStage())

	outside := (warmSerial.took - warmSerial.stages["sample"]).Seconds() / float64(len(warmSerial.samples))
	fmt.Printf("\noutside samples: %.2f s a restore\n", outside)
	fmt.Printf("harness memory: %d MB at its peak\n", max(first.harness.megabytes, warm.harness.megabytes))
	fmt.Printf("spread: %.0f times less\n", baseline.spread()/warm.spread())
	fmt.Printf("speedup: %.1f\n", baseline.took.Seconds()/warm.took.Seconds())
}
