package provision

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"syscall"
	"time"

	"github.com/slowsince/slowsince/internal/qemu"
	"github.com/slowsince/slowsince/internal/slot"
)

// errNotKept ends the filling of a cache entry without a snapshot.
var errNotKept = errors.New("not worth a snapshot")

// reach brings the guest to the last stage, from the highest snapshot there is,
// and reports whether that was the last stage's own.
func (g *Guest) reach(ctx context.Context, stages []stage) (restored bool, err error) {
	top := stages[len(stages)-1]
	build := func() error {
		if len(stages) > 1 {
			if _, err := g.reach(ctx, stages[:len(stages)-1]); err != nil {
				return err
			}
		}
		defer func(start time.Time) { g.unsaved += time.Since(start) }(time.Now())
		return top.apply(g, ctx)
	}
	if top.reuse == never || g.provider.Cold {
		return false, build()
	}
	for range 2 {
		var built bool
		var buildErr error
		key, resume := snapshotKey(stages), func() {}
		key.Waiting = func() {
			g.progress("wait for another guest to make the snapshot " + strconv.Quote(top.label))
			resume = slot.Yield(ctx)
		}
		entry, err := g.provider.Cache.Get(ctx, key, func(dir string) error {
			resume()
			built = true
			if buildErr = build(); buildErr != nil || !g.worthSaving(top.reuse) {
				return errNotKept
			}
			return g.save(ctx, dir)
		})
		resume()
		switch {
		case buildErr != nil:
			return false, buildErr
		case errors.Is(err, errNotKept):
			return false, nil
		case built:
			return false, g.carryOn(ctx, entry, err)
		case err != nil:
			return false, err
		}
		if err = g.restore(ctx, entry); err == nil || ctx.Err() != nil || isHosts(err) {
			return true, errors.Join(err, entry.Close())
		}
		g.provider.Warn(fmt.Sprintf("the snapshot %q is of no use and is made again: %v", top.label, err))
		entry.Invalidate()
		entry.Close()
		g.stop()
	}
	return false, build()
}

// isHosts reports whether an error comes from the host's lack of memory or disk,
// which says nothing against an image or a snapshot.
func isHosts(err error) bool {
	return errors.Is(err, qemu.ErrHostMemory) || errors.Is(err, syscall.ENOMEM) || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// worthSaving weighs a snapshot, which takes a second or two and about 45 MB,
// against the work done since the last one. A guest whose warm-up went wrong is not kept.
func (g *Guest) worthSaving(r reuse) bool {
	least := map[reuse]time.Duration{unlikely: 30 * time.Second, likely: 3 * time.Second}
	return len(g.warmUpTrouble) == 0 && g.unsaved >= least[r]
}
