package provision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision/agent"
	"github.com/slowsince/slowsince/harness/internal/provision/container"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/fileio"
	"github.com/slowsince/slowsince/internal/qemu"
)

// errNotKept ends the filling of a cache entry without a snapshot.
var errNotKept = errors.New("not worth a snapshot")

// An ascent takes a guest through its stages.
type ascent struct {
	*Guest
	snapshots snapshotter   // nil to neither use nor keep any
	unsaved   time.Duration // the host's time spent on what no snapshot holds
}

// reach brings the guest to the last stage, from the highest snapshot there is,
// and reports whether that was the last stage's own.
func (a *ascent) reach(ctx context.Context, stages []stage) (restored bool, err error) {
	top := stages[len(stages)-1]
	build := func() error {
		if len(stages) > 1 {
			if _, err := a.reach(ctx, stages[:len(stages)-1]); err != nil {
				return err
			}
		}
		defer func(start time.Time) { a.unsaved += time.Since(start) }(time.Now())
		return top.apply(a.Guest, ctx)
	}
	if top.reuse == never || a.snapshots == nil {
		return false, build()
	}
	key := snapshotKey(stages)
	key.Waiting = func() { a.progress("wait for another guest to make the snapshot " + strconv.Quote(top.label)) }
	for range 2 {
		var built bool
		var buildErr error
		entry, err := a.provider.Cache.Get(ctx, key, func(dir string) error {
			built = true
			if buildErr = build(); buildErr != nil || !a.worthSaving(top.reuse) {
				return errNotKept
			}
			return a.save(ctx, dir)
		})
		switch {
		case buildErr != nil:
			return false, buildErr
		case errors.Is(err, errNotKept), errors.Is(err, container.ErrRunning):
			return false, nil
		case err != nil && built && ctx.Err() == nil && !errors.As(err, new(*record.Failure)):
			a.provider.Warn(fmt.Sprintf("no snapshot of %s was kept: %v", a.recipe.Unit.Release, err))
			return false, nil // which costs only time
		case err != nil:
			return false, err
		case built:
			return false, entry.Close()
		}
		if err = a.restore(ctx, entry.Dir); err == nil || ctx.Err() != nil || isHosts(err) {
			return true, errors.Join(err, entry.Close())
		}
		a.provider.Warn(fmt.Sprintf("the snapshot %q is of no use and is made again: %v", top.label, err))
		entry.Invalidate()
		entry.Close()
		a.machine.Stop()
	}
	return false, build()
}

// isHosts reports whether an error comes from the host's lack of memory or disk,
// which says nothing against an image or a snapshot.
func isHosts(err error) bool {
	return errors.Is(err, qemu.ErrHostMemory) || errors.Is(err, syscall.ENOMEM) ||
		errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// worthSaving weighs a snapshot, which takes a second or two and about 45 MB,
// against the work done since the last one. A guest whose warm-up went wrong is not kept.
func (a *ascent) worthSaving(r reuse) bool {
	least := map[reuse]time.Duration{unlikely: 30 * time.Second, likely: 3 * time.Second, copied: time.Second}
	return len(a.warmUpTrouble) == 0 && a.unsaved >= least[r]
}

const notesFile = "notes.json"

// notes are what the host knows of a saved guest.
type notes struct {
	NoSpinner bool `json:"Idles"` // as cached snapshots have it
	Cases     map[plan.Case]*agent.Transcript
}

func (a *ascent) save(ctx context.Context, dir string) error {
	a.progress("snapshot")
	a.unsaved = 0
	return cmp.Or(a.at("snapshot", a.snapshots.Save(ctx, dir)),
		fileio.WriteJSON(filepath.Join(dir, notesFile), notes{a.noSpinner, a.cases}))
}

func (a *ascent) restore(ctx context.Context, dir string) error {
	a.progress("restore")
	var known notes
	err := fileio.ReadJSON(filepath.Join(dir, notesFile), &known)
	if err == nil {
		err = a.snapshots.Restore(ctx, dir)
	}
	if err == nil {
		a.noSpinner, a.cases = known.NoSpinner, known.Cases
	}
	return a.at("restore", err)
}
