// Bisect times "slowsince bisect" against "git bisect run" with hyperfine, on a
// generated history in which one commit makes a program slower. docs/figures.md
// has the method and the results.
//
//	bisect [-step PERCENT] [-busy] [-trials N] BINARY CACHE
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/slowsince/slowsince/internal/process"
)

var (
	step      = flag.Float64("step", 50, "how much slower the culprit makes the program, in percent")
	busy      = flag.Bool("busy", false, "keep every core busy meanwhile")
	trials    = flag.Int("trials", 1, "the number of histories to search")
	commits   = flag.Int("commits", 256, "the length of each history")
	buildTime = flag.Duration("build", 2*time.Second, "about how long a commit is to take to build")
)

// A searcher returns the hash of the commit that it blames, or "" if it blames none.
type searcher struct {
	name   string
	search func(ctx context.Context, dir string) (string, error)
	took   time.Duration
	right  int
}

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := bench(ctx)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func bench(ctx context.Context) error {
	if flag.NArg() != 2 || *commits < 2 || *trials < 1 {
		return errors.New("usage: bisect [-step PERCENT] [-busy] [-trials N] BINARY CACHE")
	}
	binary, binaryErr := filepath.Abs(flag.Arg(0))
	cache, cacheErr := filepath.Abs(flag.Arg(1))
	scratch, err := os.MkdirTemp("", "slowsince-bench-")
	if err = errors.Join(err, binaryErr, cacheErr, os.Setenv("SLOWSINCE_CACHE", cache)); err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	fmt.Fprintln(os.Stderr, "building and booting the image, untimed")
	if _, err := output(ctx, scratch, binary, "compare", "true", ":"); err != nil {
		return err
	}
	functions, took, err := calibrate(ctx, scratch)
	if err != nil {
		return err
	}
	fmt.Printf("%d commits that take %.1f s to build, a step of %g%%, busy cores: %t\n", *commits, took.Seconds(),
		*step, *busy)
	for i := 0; *busy && i < runtime.NumCPU(); i++ {
		p, err := process.Start(exec.Command("sh", "-c", "while :; do :; done"))
		if err != nil {
			return err
		}
		defer p.Kill()
	}

	sides := []*searcher{{name: "git bisect run", search: byHand},
		{name: "slowsince bisect",
			search: func(ctx context.Context, dir string) (string, error) { return byTool(ctx, dir, binary) }}}
	for trial := range *trials {
		dir := filepath.Join(scratch, fmt.Sprint("trial", trial))
		culprit, err := generate(ctx, dir, functions, 1+rand.IntN(*commits-1))
		if err != nil {
			return err
		}
		for _, side := range sides {
			if err := side.try(ctx, dir, culprit); err != nil {
				return fmt.Errorf("%s: %w", side.name, err)
			}
		}
	}
	for _, side := range sides {
		fmt.Printf("%-17s %6.1f s a search, right %d of %d times\n", side.name, side.took.Seconds()/float64(*trials),
			side.right, *trials)
	}
	if sides[1].right < *trials {
		return errors.New("slowsince missed a culprit, so its speed does not count")
	}
	fmt.Printf("speedup: %.2f\n", sides[0].took.Seconds()/sides[1].took.Seconds())
	return nil
}

func (s *searcher) try(ctx context.Context, dir, culprit string) error {
	started := time.Now()
	blamed, err := s.search(ctx, dir)
	took := time.Since(started)
	if s.took += took; blamed == culprit {
		s.right++
	}
	fmt.Fprintf(os.Stderr, "%s blamed %.12q in %.1f s; the culprit is %.12s\n", s.name, blamed, took.Seconds(), culprit)
	return err
}

func output(ctx context.Context, dir, name string, args ...string) (string, error) {
	cmd := exec.Command(name, args...)
	cmd.Dir = dir
	out, err := process.Capture(ctx, cmd)
	return strings.TrimSpace(out), err
}
