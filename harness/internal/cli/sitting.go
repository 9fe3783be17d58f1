package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/slowsince/slowsince/harness/internal/measure"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report"
	"github.com/slowsince/slowsince/harness/internal/sanitize"
	"github.com/slowsince/slowsince/harness/internal/session/host"
	"github.com/slowsince/slowsince/harness/internal/store"
)

// A sitting is what run and bisect share: measuring into a run folder, and
// reporting what it holds however that ends.
type sitting struct {
	planFlags
	out                         string
	json, refresh, cold, resume bool
	jobs                        int
}

func (s *sitting) add(cmd *cobra.Command) {
	s.planFlags.add(cmd)
	cmd.Flags().StringVar(&s.out, "out", "", "the run's folder `DIR` (default: a new one in results/)")
	cmd.Flags().BoolVar(&s.json, "json", false, "print the result as JSON")
	cmd.Flags().IntVar(&s.jobs, "jobs", 0, "work on up to `N` guests at once (default: by cores and memory)")
	cmd.Flags().BoolVar(&s.refresh, "refresh", false, "build the images again, with today's packages")
	cmd.Flags().BoolVar(&s.cold, "no-snapshots", false, "boot every guest, and keep no snapshot")
}

// measure runs work in the folder that m describes, and returns the run as saved.
func (s *sitting) measure(cmd *cobra.Command, m record.Manifest, work func(context.Context, *measure.Bench) error) (*record.Run, error) {
	if cmd.Flags().Changed("jobs") && s.jobs < 1 {
		return nil, fmt.Errorf("--jobs is at least 1, not %d", s.jobs)
	}
	l, closeLab, err := openLab(cmd, provision.Options{Plan: &m.Plan, Refresh: s.refresh, Cold: s.cold})
	if err != nil {
		return nil, err
	}
	defer closeLab()
	here, err := host.Describe()
	if err != nil {
		return nil, failed(err)
	}
	this := record.Invocation{ID: rand.Text()[:12], Started: time.Now().UTC().Truncate(time.Second), Host: here}
	m.Tool, m.Started, m.Invocations, m.Images = toolVersion(), this.Started, []record.Invocation{this}, []record.ImageUse{}
	out, err := s.open(cmd.Context(), l, m)
	if err != nil {
		return nil, err
	}
	l.RunDir = out.Dir()

	jobs, alive := s.capacity(&m.Plan)
	bench := measure.New(l, out, this.ID, jobs, alive)
	err = work(cmd.Context(), bench)
	bench.Close()
	closeLab()
	if err == nil {
		err = out.Update(func(m *record.Manifest) { m.Complete = true })
	}
	var run *record.Run
	out.View(func(r *record.Run) { run = r })
	return run, failed(errors.Join(err, s.report(cmd, run), out.Close()))
}

func (s *sitting) capacity(p *plan.Plan) (jobs, alive int) {
	var largest int64
	for _, r := range p.Releases {
		largest = max(largest, r.Memory)
	}
	jobs, alive = host.Capacity(largest)
	if s.jobs > 0 {
		jobs = s.jobs
	}
	return jobs, alive
}

func (s *sitting) open(ctx context.Context, l *provision.Lab, m record.Manifest) (*store.Writer, error) {
	if s.out == "" {
		var err error
		if s.out, err = newRunDir(); err != nil {
			return nil, err
		}
	}
	// A CI job can always pass --resume: with nothing to resume, it starts.
	if _, err := os.Stat(filepath.Join(s.out, store.ManifestFile)); !s.resume || errors.Is(err, fs.ErrNotExist) {
		return store.Create(s.out, m)
	}
	out, err := store.Reopen(s.out)
	if err != nil {
		return nil, err
	}
	var old record.Manifest
	out.View(func(run *record.Run) { old = run.Manifest })
	if err = checkResume(ctx, l, &old, &m); err == nil {
		err = failed(out.Update(func(old *record.Manifest) {
			old.Complete, old.Plan, old.Invocations = false, m.Plan, append(old.Invocations, m.Invocations...)
		}))
	}
	if err != nil {
		out.Close()
		return nil, err
	}
	return out, nil
}

func checkResume(ctx context.Context, l *provision.Lab, old, now *record.Manifest) error {
	switch difference := plan.Difference(&old.Plan, &now.Plan); {
	case old.Bisection != nil:
		return errors.New("cannot resume: the folder holds a bisection")
	case difference != "":
		return fmt.Errorf("cannot resume, since the matrix has changed: %s", difference)
	case plan.Digest(old.Shard) != plan.Digest(now.Shard):
		return errors.New("cannot resume: --shard differs from that of the run")
	}
	err := l.CheckImages(ctx, old.Images)
	if _, unavailable := errors.AsType[*provision.Failure](err); unavailable {
		return failed(err)
	} else if err != nil {
		return fmt.Errorf("cannot resume: %w", err)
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

func (s *sitting) report(cmd *cobra.Command, run *record.Run) (err error) {
	saveErr := report.Save(run)
	if stdout := cmd.OutOrStdout(); s.json {
		err = report.JSON(stdout, run)
	} else {
		err = report.Text(stdout, run, report.TextOptions{Colour: useColour(stdout), Width: terminalWidth(stdout)})
	}
	if saveErr == nil {
		fmt.Fprintln(cmd.ErrOrStderr(), "Saved:", sanitize.Line(filepath.Join(run.Dir, store.ReportFile)))
	}
	return errors.Join(saveErr, err)
}
