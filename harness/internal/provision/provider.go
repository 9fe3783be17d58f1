// Package provision turns a recipe into a running guest that is ready to be
// measured. It keeps snapshots along the way, so that the next guest can skip
// what has been done.
//
// An error that belongs in a cell is a *record.Failure. Any other is the
// host's, or an interrupt.
package provision

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/images"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/process"
	"github.com/slowsince/slowsince/internal/qemu"
	"github.com/slowsince/slowsince/internal/slot"
)

// maxInstallLog is how much of a failed install's console is kept.
const maxInstallLog = 1 << 20

// Options set a Provider up.
type Options struct {
	Clock   plan.Clock
	Cache   *cache.Cache
	RunDir  string // takes the console logs; "" for none
	Refresh bool   // build the images again
	Cold    bool   // neither use nor keep snapshots
	// Once says that most guests will not be wanted again, as in a bisection. One that
	// has several set-ups is being confirmed, and they share its lower stages.
	Once bool
	// Watchdog is how long a guest may leave the host unanswered.
	Watchdog time.Duration
	// Progress is told what is being done for a release, and "" when nothing is.
	Progress func(release, stage string)
	// Warn is told of trouble that does not stop the work.
	Warn func(message string)
}

// A Provider opens guests. It is safe for concurrent use.
type Provider struct {
	Options

	mu      sync.Mutex
	images  map[string]func() (*bootable.Image, error)
	fetched map[string]bool
	opened  []*bootable.Image

	engineMu sync.Mutex
	engine   qemu.Engine // "" until chosen
}

// New returns a Provider, which must be closed.
func New(o Options) *Provider {
	p := &Provider{Options: o, images: map[string]func() (*bootable.Image, error){}, fetched: map[string]bool{}}
	if o.Clock.Repeatable() {
		p.engine = qemu.ICount
	}
	return p
}

// Close lets the cache prune the images again.
func (p *Provider) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, img := range p.opened {
		_ = img.Close() // only a lock, which ends with the process anyway
	}
}

// Image returns a recipe's image. Each is fetched once, and a failure is remembered.
func (p *Provider) Image(ctx context.Context, r plan.Recipe) (*bootable.Image, error) {
	return p.UsedImage(ctx, r, image.Provenance{})
}

// UsedImage is Image for a run that has recorded what it ran on, in case a tag has moved since.
func (p *Provider) UsedImage(ctx context.Context, r plan.Recipe, used image.Provenance) (*bootable.Image, error) {
	key := plan.Digest(r.Image)
	p.mu.Lock()
	get := p.images[key]
	waits := get != nil && !p.fetched[key]
	if get == nil {
		get = sync.OnceValues(func() (*bootable.Image, error) {
			defer func() {
				p.mu.Lock()
				defer p.mu.Unlock()
				p.fetched[key] = true
			}()
			return p.fetch(ctx, r, used)
		})
		p.images[key] = get
	}
	p.mu.Unlock()
	if waits {
		defer slot.Yield(ctx)()
	}
	return get()
}

func (p *Provider) fetch(ctx context.Context, r plan.Recipe, used image.Provenance) (*bootable.Image, error) {
	defer p.Progress(r.Unit.Release, "")
	console := process.NewTail(maxInstallLog)
	img, err := images.Get(ctx, bootable.Request{Spec: r.Image, Cache: p.Cache, Refresh: p.Refresh, Console: console, Used: used,
		Progress: func(stage string) { p.Progress(r.Unit.Release, stage) }})
	if isHosts(err) {
		return nil, err
	} else if err != nil {
		f := &record.Failure{Fault: record.ImageFault, Stage: "image", Message: err.Error()}
		if guest, ok := errors.AsType[*qemu.GuestError](err); ok {
			f.Console = guest.Console
		}
		if text := console.String(); text != "" && p.RunDir != "" {
			f.Log, err = store.ConsoleLog(r.Unit), store.AppendConsole(p.RunDir, r.Unit, text)
			if err != nil {
				return nil, err
			}
		}
		return nil, f
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.opened = append(p.opened, img)
	return img, nil
}

// bootImage returns a recipe's image, with another's kernel if the recipe asks for that.
func (p *Provider) bootImage(ctx context.Context, r plan.Recipe) (*bootable.Image, error) {
	img, err := p.Image(ctx, r)
	if err != nil || r.KernelOf == nil {
		return img, err
	}
	other, err := p.Image(ctx, plan.Recipe{Unit: r.Unit, Image: *r.KernelOf})
	if err != nil {
		return nil, err
	}
	return img.WithKernelOf(other), nil
}

// Open returns a guest with a recipe's workload set up and warmed up. Guests
// with different numbers for setup have each run the setup scripts by themselves.
func (p *Provider) Open(ctx context.Context, r plan.Recipe, setup int) (*Guest, error) {
	return p.open(ctx, r, setup, true)
}

// OpenUnused returns a guest with the workload set up and never run.
func (p *Provider) OpenUnused(ctx context.Context, r plan.Recipe) (*Guest, error) {
	return p.open(ctx, r, 0, false)
}

func (p *Provider) open(ctx context.Context, r plan.Recipe, setup int, warm bool) (*Guest, error) {
	img, err := p.bootImage(ctx, r)
	if err != nil {
		return nil, err
	}
	engine, err := p.ChooseEngine(ctx, r)
	if err != nil {
		return nil, err
	}
	g := p.newGuest(r, img, engine)
	g.setup, g.steady = setup, g.isSteady(ctx)
	if p.RunDir != "" {
		if g.log, err = store.OpenConsole(p.RunDir, r.Unit); err != nil {
			return nil, err
		}
	}
	all := stages(g.bootInputs(), r, setup, warm)
	for i := 1; p.Once && setup == 0 && i < len(all); i++ {
		all[i].reuse = min(all[i].reuse, unlikely)
	}
	restored, err := g.reach(ctx, all)
	if err == nil && restored && warm && !p.Clock.Repeatable() {
		err = g.warmUp(ctx) // in real time QEMU's own caches count too
	}
	if err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}
