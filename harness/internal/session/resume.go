package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/store"
)

// openFolder starts the run that m describes, or takes it up again.
func (s *Session) openFolder(ctx context.Context, m record.Manifest) (out *store.Writer, err error) {
	if s.Out == "" {
		if s.Out, err = newRunDir(); err != nil {
			return nil, err
		}
	}
	// A CI job can always pass --resume: with nothing to resume, it starts.
	if _, err := os.Stat(filepath.Join(s.Out, store.ManifestFile)); !s.Resume || errors.Is(err, fs.ErrNotExist) {
		return store.Create(s.Out, m)
	}
	if out, err = store.Reopen(s.Out); err != nil {
		return nil, err
	}
	var old record.Manifest
	out.View(func(run *record.Run) { old = run.Manifest })
	keepMachines(s.plan, &old.Plan)
	if err = checkResume(&old, &m); err == nil {
		err = s.checkImages(ctx, old.Images)
	}
	if err != nil {
		out.Close()
		return nil, fmt.Errorf("cannot resume: %w", err)
	}
	return out, Failed(out.Update(func(old *record.Manifest) {
		old.Complete, old.Plan, old.Invocations = false, m.Plan, append(old.Invocations, m.Invocations...)
	}))
}

// keepMachines lets a run go on with the machines that it had, though the defaults have changed since.
func keepMachines(now, old *plan.Plan) {
	for i, r := range now.Releases {
		j := old.ReleaseIndex(r.Name)
		if j >= 0 && old.Releases[j].CPU == "" {
			now.Releases[i].CPU = ""
		}
		if j >= 0 && r.DefaultMemory {
			now.Releases[i].Memory = old.Releases[j].Memory
		}
	}
}

// checkResume refuses to add samples of one thing to those of another.
func checkResume(old, now *record.Manifest) error {
	switch difference := plan.Difference(&old.Plan, &now.Plan); {
	case old.Bisection != nil && now.Bisection == nil:
		return errors.New("the folder holds a bisection")
	case old.Bisection == nil && now.Bisection != nil:
		return errors.New("the folder holds a run, and no bisection")
	case difference == "" && old.Bisection != nil && !old.Bisection.SameSearch(now.Bisection):
		return fmt.Errorf("the folder holds another search: that of %s from %s to %s, by %s",
			old.Bisection.Series.Label(), old.Bisection.First, old.Bisection.Last,
			cmp.Or(old.Bisection.Metric, plan.Time))
	case difference != "":
		return fmt.Errorf("the matrix has changed: %s", difference)
	case plan.Digest(old.Shard) != plan.Digest(now.Shard):
		return errors.New("--shard differs from that of the run")
	}
	return nil
}

// checkImages returns an error if an image that a run used is not what the cache gives today.
func (s *Session) checkImages(ctx context.Context, uses []record.ImageUse) error {
	for _, use := range uses {
		if s.plan.ReleaseIndex(use.Release) < 0 || s.plan.Workload(use.Workload) == nil {
			continue
		}
		img, err := s.provider.UsedImage(ctx, s.plan.Recipe(plan.Series{Workload: use.Workload}.On(use.Release)),
			use.Provenance)
		if err != nil {
			return Failed(err)
		}
		if img.Provenance.Digest != use.Digest {
			return fmt.Errorf("the image of release %q is not the one that the run used (digest %.12s, now %.12s); "+
				"start a new run",
				use.Release, use.Digest, img.Provenance.Digest)
		}
	}
	return nil
}

func newRunDir() (string, error) {
	if err := os.MkdirAll("results", 0o777); err != nil {
		return "", err
	}
	base := filepath.Join("results", time.Now().Format("2006-01-02-150405"))
	for dir, n := base, 2; ; dir, n = fmt.Sprintf("%s-%d", base, n), n+1 {
		if err := os.Mkdir(dir, 0o777); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}
