package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/slowsince/slowsince/harness/internal/hostfile"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/process"
	"github.com/slowsince/slowsince/internal/secret"
)

const (
	// A build's entry in the cache holds its log, and a folder with each output under its number.
	logFile   = "build.log"
	outputDir = "files"

	maxLog   = 4 << 20 // the end is kept
	endLines = 15      // of a log, for a message
)

// ErrNotBuilt is a release that is not in the cache, and whose build script is known only from a run folder.
var ErrNotBuilt = errors.New(
	"its build is not in the cache, and a build script is never run from a run folder; name the matrix file with -f")

// A Build is what building a release gave.
type Build struct {
	Files   []plan.File
	Digest  string // of the files' contents and modes
	Log     string
	Failure *record.Failure // if set, there are no files
	entry   *cache.Entry
}

func (b Build) close() {
	if b.entry != nil {
		b.entry.Close()
	}
}

// key names a build by what it made, so that builds from different surroundings never replace each other.
func key(c plan.Origin, digest string) cache.Key {
	return cache.Key{Kind: cache.Builds, Label: c.Label(), Inputs: []string{c.ID(), digest}}
}

// find returns a build from the cache, or one without an entry.
func find(ctx context.Context, store *cache.Cache, c plan.Origin, digest string) (Build, error) {
	entry, err := store.Find(ctx, key(c, digest))
	if entry == nil {
		return Build{}, err
	}
	b, err := describe(entry.Path(outputDir), len(c.Source.Outputs))
	log, logErr := os.ReadFile(entry.Path(logFile))
	if err != nil || logErr != nil || b.Digest != digest {
		entry.Invalidate()
		return Build{}, entry.Close()
	}
	b.Log, b.entry = string(log), entry
	return b, nil
}

func describe(dir string, outputs int) (b Build, err error) {
	var contents []plan.File
	for i := range outputs {
		f, err := hostfile.Describe(filepath.Join(dir, strconv.Itoa(i)))
		if err != nil {
			return Build{}, err
		}
		b.Files, contents = append(b.Files, f), append(contents, plan.File{Mode: f.Mode, SHA256: f.SHA256})
	}
	b.Digest = plan.Digest(contents)
	return b, nil
}

// A failure is the fault of a user's script or commit. Any other error is the host's.
type failure struct {
	message string
	exit    *int
}

func (f *failure) Error() string { return f.message }

func failf(format string, args ...any) *failure {
	return &failure{message: fmt.Sprintf(format, args...)}
}

// build builds a release and puts it into the cache. A failure is not cached, since it may be the host's after all:
// a compiler that is missing, or a full disk.
func build(ctx context.Context, store *cache.Cache, c plan.Origin) (b Build, err error) {
	// The path must not depend on where the repository lies, or two shards would build different bytes.
	scratch := cache.Key{Kind: cache.Builds, Label: "build", Inputs: []string{c.ID(), c.Source.Build}}
	err = store.Scratch(ctx, scratch, func(dir string) error {
		tail, outputs := process.NewTail(maxLog), filepath.Join(dir, outputDir)
		err := makeOutputs(ctx, c, filepath.Join(dir, "checkout"), outputs, tail)
		log := secret.Mask(tail.String())
		if f, failed := errors.AsType[*failure](err); failed {
			b = Build{Log: log, Failure: &record.Failure{Fault: record.ImageFault, Stage: "build",
				Message: f.message, Exit: f.exit, Stderr: lastLines(log)}}
			return nil
		} else if err != nil {
			return err
		}
		b, err = keep(ctx, store, c, outputs, log)
		return err
	})
	return b, err
}

// keep moves the outputs into the cache. If the same bytes are there already they stay, and so do their times,
// which snapshots and --reuse depend on.
func keep(ctx context.Context, store *cache.Cache, c plan.Origin, outputs, log string) (Build, error) {
	made, err := describe(outputs, len(c.Source.Outputs))
	if err != nil {
		return Build{}, err
	}
	if b, err := find(ctx, store, c, made.Digest); b.entry != nil || err != nil {
		return b, err
	}
	made.entry, err = store.Get(ctx, key(c, made.Digest), func(dir string) error {
		return errors.Join(os.Rename(outputs, filepath.Join(dir, outputDir)),
			os.WriteFile(filepath.Join(dir, logFile), []byte(log), 0o600))
	})
	if err != nil {
		return Build{}, err
	}
	for i := range made.Files {
		made.Files[i].Host = filepath.Join(made.entry.Path(outputDir), strconv.Itoa(i))
	}
	made.Log = log
	return made, nil
}

func lastLines(log string) string {
	const endBytes = 4096
	lines := strings.Split(strings.TrimSpace(log[max(len(log)-endBytes, 0):]), "\n")
	return strings.Join(lines[max(len(lines)-endLines, 0):], "\n")
}

func makeOutputs(ctx context.Context, c plan.Origin, checkout, outputs string, log *process.Tail) error {
	if err := errors.Join(os.Mkdir(checkout, 0o777), os.Mkdir(outputs, 0o700)); err != nil {
		return err
	}
	if err := c.Tree.CheckOut(ctx, c, checkout); ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return failf("%s cannot be checked out: %v", c.Label(), err)
	}
	script := process.Script{Text: c.Source.Build, Dir: checkout, Stdout: log, Stderr: log,
		Env: []string{"SLOWSINCE_MATRIX_DIR=" + c.Source.Dir}}
	if c.Version != "" {
		script.Env = append(script.Env, "SLOWSINCE_VERSION="+c.Version)
	}
	if err := runScript(ctx, script, "build", c.Source.Timeout); err != nil {
		return err
	}
	if err := dropRepositories(checkout); err != nil {
		return err
	}
	for i, o := range c.Source.Outputs {
		from := filepath.Join(checkout, o.Path)
		if outside, err := leaves(checkout, from); err != nil {
			return failf("the build ended well, but left no file %s to push to %s", o.Path, o.Guest)
		} else if outside {
			return failf("%s is behind a link that leads out of the checkout; if that is meant, end the build with "+
				`a copy, as "cp -RL" makes, and push that`, o.Path)
		}
		if _, err := hostfile.Describe(from); err != nil {
			return failf("what the build left at %s cannot be pushed: %v", o.Path, err)
		}
		if _, err := process.Output(ctx, "cp", "-pRH", from, filepath.Join(outputs, strconv.Itoa(i))); err != nil {
			return err
		}
	}
	return nil
}

// dropRepositories removes the .git of the checkout and of its submodules, since all of it may be an output.
// They are told by their borrowed objects, and their configuration may hold a login.
func dropRepositories(checkout string) error {
	return filepath.WalkDir(checkout, func(name string, d fs.DirEntry, _ error) error {
		if d == nil || d.Name() != ".git" || !d.IsDir() {
			return nil
		}
		if _, err := os.Lstat(filepath.Join(name, "objects", "info", "alternates")); err == nil {
			if err := cache.RemoveAll(name); err != nil {
				return err
			}
		}
		return fs.SkipDir
	})
}

// runScript runs the script of the matrix file's key, with its Env added to the user's.
func runScript(ctx context.Context, s process.Script, key string, timeout time.Duration) error {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	s.Env = append(append(environment(), "PWD="+s.Dir), s.Env...)
	err := s.Run(limited)
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil && limited.Err() != nil:
		return failf(`the %s did not end within %v; a larger "timeout" beside it gives it longer`, key, timeout)
	case exited:
		return &failure{"the " + key + " failed", new(exit.ExitCode())}
	}
	return err
}
