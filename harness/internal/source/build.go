package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/hostfile"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/process"
)

const (
	logFile  = "build.log"
	maxLog   = 4 << 20 // the end is kept
	endLines = 15
)

// ErrNotBuilt is a commit that is not in the cache, and whose build script is
// known only from a run folder.
var ErrNotBuilt = errors.New("its build is not in the cache, and a build script is never run from a run folder; name the matrix file with -f")

// A Build is what building a commit gave.
type Build struct {
	Files   []plan.File
	Log     string
	Failure *record.Failure // if set, there are no files
	entry   *cache.Entry
}

// key leaves out the repository, since a hash names the same source in any.
func key(c plan.Commit) cache.Key {
	inputs := []string{c.Hash, c.Source.Build, runtime.GOOS, runtime.GOARCH}
	for _, o := range c.Source.Outputs {
		inputs = append(inputs, o.Path)
	}
	return cache.Key{Kind: cache.Builds, Label: fmt.Sprintf("commit %.*s", shortHash, c.Hash), Inputs: inputs}
}

// get returns a commit's build from the cache, or makes it. A failure is not
// cached, since it may be the host's: a compiler that is missing, or a full disk.
func get(ctx context.Context, store *cache.Cache, c plan.Commit, progress func(stage string)) (b Build, err error) {
	if c.Source.GitDir == "" {
		if b.entry, err = store.Find(ctx, key(c)); b.entry == nil && err == nil {
			err = ErrNotBuilt
		}
	} else {
		log := process.NewTail(maxLog)
		b.entry, err = store.Get(ctx, key(c), func(dir string) error {
			progress("build")
			defer progress("")
			return build(ctx, c, dir, log)
		})
		if errors.As(err, &b.Failure) {
			b.Log = log.String()
			b.Failure.Stderr = lastLines(b.Log)
			return b, nil
		}
	}
	if err != nil {
		return b, err
	}
	log, err := os.ReadFile(b.entry.Path(logFile))
	b.Log = string(log)
	for i, o := range c.Source.Outputs {
		f, describeErr := hostfile.Describe(b.entry.Path(strconv.Itoa(i)))
		f.Guest, err = o.Guest, errors.Join(err, describeErr)
		b.Files = append(b.Files, f)
	}
	return b, err
}

func lastLines(log string) string {
	lines := strings.Split(strings.TrimSpace(log[max(len(log)-4096, 0):]), "\n")
	return strings.Join(lines[max(len(lines)-endLines, 0):], "\n")
}

func failure(format string, args ...any) *record.Failure {
	return &record.Failure{Fault: record.ImageFault, Stage: "build", Message: fmt.Sprintf(format, args...)}
}

// build leaves the outputs in dir, each under its number, and the log beside them.
func build(ctx context.Context, c plan.Commit, dir string, log *process.Tail) error {
	checkout := filepath.Join(dir, "checkout")
	defer removeAll(checkout)
	if err := Repo(c.Source.GitDir).checkOut(ctx, c.Hash, checkout); err != nil {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return failure("the commit cannot be checked out: %v", err)
	}
	if err := runScript(ctx, c.Source, checkout, log); err != nil {
		return err
	}
	removeAll(filepath.Join(checkout, ".git")) // the whole checkout may be an output
	for i, o := range c.Source.Outputs {
		from := filepath.Join(checkout, o.Path)
		if _, err := os.Stat(from); err != nil {
			return failure("the build ended well, but left no file %s to push to %s", o.Path, o.Guest)
		}
		if _, err := hostfile.Describe(from); err != nil {
			return failure("what the build left at %s cannot be pushed: %v", o.Path, err)
		}
		if _, err := process.Output(ctx, "cp", "-pRH", from, filepath.Join(dir, strconv.Itoa(i))); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(dir, logFile), []byte(log.String()), 0o600)
}

func runScript(ctx context.Context, s *plan.Source, checkout string, log io.Writer) error {
	limited, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	cmd := exec.Command("/bin/sh", "-ec", s.Build)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = checkout, append(environment(), "PWD="+checkout), log, log
	err := process.Run(limited, cmd)
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil && limited.Err() != nil:
		return failure("the build did not end within %v; a larger \"timeout\" under \"git\" gives it longer", s.Timeout)
	case exited && exit.Exited():
		f := failure("the build failed")
		f.Exit = new(exit.ExitCode())
		return f
	case exited:
		return failure("the build was ended by a %v", exit)
	}
	return err
}

// removeAll also removes read-only folders, which Go's and Bazel's builds leave.
func removeAll(dir string) {
	_ = filepath.WalkDir(dir, func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir) // what stays is counted, and pruned with the entry
}
