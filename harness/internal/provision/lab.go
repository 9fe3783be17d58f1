// Package provision provides guests that are ready to be measured. It gets the image,
// boots it, applies the release, the variant and the workload in that order, and
// keeps snapshots along the way so that the next run can skip what it has done.
package provision

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/images"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/qemu"
)

// Options set a Lab up.
type Options struct {
	Plan    *plan.Plan
	Cache   *cache.Cache
	RunDir  string // takes the console logs; "" for none
	Refresh bool   // build the images again
	Cold    bool   // neither use nor keep snapshots
	// Watchdog is how long a guest may leave the host unanswered.
	Watchdog time.Duration
	// Progress is told what is being done for a release, and "" when nothing is.
	Progress func(release, stage string)
	// Warn is told of trouble that does not stop the work.
	Warn func(message string)
}

// A Lab is safe for concurrent use.
type Lab struct {
	Options

	mu     sync.Mutex
	images map[string]func() (*image.Image, error)
	opened []*image.Image

	engineMu sync.Mutex
	engine   qemu.Engine // "" until chosen
}

// New returns a Lab, which must be closed.
func New(o Options) *Lab {
	l := &Lab{Options: o, images: map[string]func() (*image.Image, error){}}
	if o.Plan.Clock == plan.Instructions {
		l.engine = qemu.ICount
	}
	return l
}

// Close lets the cache prune the images again.
func (l *Lab) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, img := range l.opened {
		_ = img.Close() // only a lock, which ends with the process anyway
	}
}

func (l *Lab) release(u plan.Unit) plan.Release {
	return l.Plan.Releases[l.Plan.ReleaseIndex(u.Release)]
}

// Spec returns the image that a unit runs on.
func (l *Lab) Spec(u plan.Unit) image.Spec {
	spec := l.release(u).Image
	spec.Packages = slices.Compact(slices.Sorted(slices.Values(l.Plan.Workload(u.Workload).Packages)))
	return spec
}

// Image returns a unit's image. Each is fetched once, and a failure is remembered.
func (l *Lab) Image(ctx context.Context, u plan.Unit) (*image.Image, error) {
	spec := l.Spec(u)
	key := plan.Digest(spec)
	l.mu.Lock()
	get := l.images[key]
	if get == nil {
		get = sync.OnceValues(func() (*image.Image, error) { return l.fetch(ctx, u.Release, spec) })
		l.images[key] = get
	}
	l.mu.Unlock()
	return get()
}

func (l *Lab) fetch(ctx context.Context, release string, spec image.Spec) (*image.Image, error) {
	defer l.Progress(release, "")
	img, err := images.Get(ctx, image.Request{Spec: spec, Cache: l.Cache, Refresh: l.Refresh,
		Progress: func(stage string) { l.Progress(release, stage) }})
	if err != nil {
		f := &Failure{record.Failure{Fault: record.ImageFault, Stage: "image", Message: err.Error()}}
		if guest, ok := errors.AsType[*qemu.GuestError](err); ok {
			f.Console = guest.Console
		}
		return nil, f
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.opened = append(l.opened, img)
	return img, nil
}

// CheckImages returns an error if an image that a run used is not what the
// cache gives today. It looks only at the releases named, or at all for none.
// An image that cannot be had is a *Failure.
func (l *Lab) CheckImages(ctx context.Context, uses []record.ImageUse, releases ...string) error {
	for _, use := range uses {
		known := l.Plan.ReleaseIndex(use.Release) >= 0 && l.Plan.Workload(use.Workload) != nil
		if !known || len(releases) > 0 && !slices.Contains(releases, use.Release) {
			continue
		}
		img, err := l.Image(ctx, plan.Series{Workload: use.Workload}.On(use.Release))
		if err != nil {
			return err
		}
		if img.Provenance.Digest != use.Digest {
			return fmt.Errorf("the image of release %q is not the one that the run used (digest %.12s, now %.12s); start a new run",
				use.Release, use.Digest, img.Provenance.Digest)
		}
	}
	return nil
}

// A Failure is an error that belongs in a cell. Any other error from this
// package is the host's, or an interrupt.
type Failure struct{ record.Failure }

func (f *Failure) Error() string {
	text := f.Stage + ": " + f.Message
	for _, more := range []string{f.Stderr, f.Console} {
		if more != "" {
			text += "\n" + more
		}
	}
	return text
}
