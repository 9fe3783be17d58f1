// Package provision turns a recipe into a running guest that is ready to be
// measured. It keeps snapshots along the way, so that the next guest can skip
// what has been done.
//
// An error that belongs in a cell is a *record.Failure. Any other is the
// host's, or an interrupt.
package provision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision/agent"
	"github.com/slowsince/slowsince/harness/internal/provision/container"
	"github.com/slowsince/slowsince/harness/internal/provision/vm"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/images"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/process"
	"github.com/slowsince/slowsince/internal/qemu"
)

// maxInstallLog is how much of a failed install's console is kept.
const maxInstallLog = 1 << 20

// Options set a Provider up.
type Options struct {
	Clock plan.Clock
	// Wanted is the engine that the user has named for the wall clock and the processor, or "".
	Wanted plan.Engine
	// CrossCheck lets a counting guest ask the real processor whether a command ends at all.
	CrossCheck bool
	Cache      *cache.Cache
	Refresh    bool // build the images again
	Cold       bool // neither use nor keep snapshots
	// Watchdog is how long a guest may leave the host unanswered.
	Watchdog time.Duration
	// Progress is told what is being done for a release, and "" when nothing is.
	Progress func(release, stage string)
	// Warn is told of trouble that does not stop the work.
	Warn func(message string)
}

// A Use is what a provider's guests are for.
type Use struct {
	RunDir string // takes the console logs; "" for none
	// Once says that most guests will not be wanted again, as in a bisection. One that
	// has several set-ups is being confirmed, and they share its lower stages.
	Once bool
	// Profile lets the processes in a container sample themselves with the kernel's profiler.
	Profile bool
}

// A Provider opens guests. It is safe for concurrent use.
type Provider struct {
	Options
	use          Use
	shelf        *shelf
	choice       *choice
	gate         *gate
	accelerators accelerators
	// allCores gives a virtual machine the host's cores, as a container has, unless the recipe fixes them.
	allCores bool
}

// A shelf holds the images that have been asked for, and what containers share.
type shelf struct {
	mu     sync.Mutex
	images map[string]func() (*bootable.Image, error)
	opened []*bootable.Image

	trial   sync.Once
	warned  sync.Map // the workloads whose suites the user has been told to shorten
	host    *container.Host
	hostErr error
}

// New returns a Provider, which must be closed.
func New(o Options) *Provider {
	p := &Provider{Options: o, shelf: &shelf{images: map[string]func() (*bootable.Image, error){}},
		choice: &choice{}, gate: &gate{}, accelerators: hostsAccelerators{}}
	if o.Clock.Repeatable() {
		p.choice.engine = plan.ICount
	}
	return p
}

// For returns a provider for one use. It shares p's images and engine, and is closed with p.
func (p Provider) For(use Use) *Provider {
	p.use = use
	return &p
}

// Close lets the cache prune the images again.
func (p *Provider) Close() {
	if p.shelf.host != nil {
		p.shelf.host.Close()
	}
	p.shelf.mu.Lock()
	defer p.shelf.mu.Unlock()
	for _, img := range p.shelf.opened {
		_ = img.Close() // only a lock, which ends with the process anyway
	}
}

// Image returns a recipe's image. Each is fetched once, and a failure is remembered.
func (p *Provider) Image(ctx context.Context, r plan.Recipe) (*bootable.Image, error) {
	return p.UsedImage(ctx, r, image.Provenance{})
}

// UsedImage is Image for a run that has recorded what it ran on, in case a tag has moved since.
func (p *Provider) UsedImage(ctx context.Context, r plan.Recipe, used image.Provenance) (*bootable.Image, error) {
	defer p.Busy()()
	key := plan.Digest(r.Image)
	p.shelf.mu.Lock()
	get := p.shelf.images[key]
	if get == nil {
		get = sync.OnceValues(func() (*bootable.Image, error) { return p.fetch(ctx, r, used) })
		p.shelf.images[key] = get
	}
	p.shelf.mu.Unlock()
	return get()
}

func (p *Provider) fetch(ctx context.Context, r plan.Recipe, used image.Provenance) (*bootable.Image, error) {
	defer p.Progress(r.Unit.Release, "")
	console := process.NewTail(maxInstallLog)
	img, err := images.Get(ctx, bootable.Request{Spec: r.Image, Cache: p.Cache, Refresh: p.Refresh,
		Console: console, Used: used, Progress: func(stage string) { p.Progress(r.Unit.Release, stage) }})
	if isHosts(err) {
		return nil, err
	} else if err != nil {
		f := &record.Failure{Fault: record.ImageFault, Stage: "image", Message: err.Error()}
		if guest, ok := errors.AsType[*qemu.GuestError](err); ok {
			f.Console = guest.Console
		}
		if text := console.String(); text != "" && p.use.RunDir != "" {
			f.Log, err = store.ConsoleLog(r.Unit), store.AppendConsole(p.use.RunDir, r.Unit, text)
			if err != nil {
				return nil, err
			}
		}
		return nil, f
	}
	p.shelf.mu.Lock()
	defer p.shelf.mu.Unlock()
	p.shelf.opened = append(p.shelf.opened, img)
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

// OpenForShell returns a virtual machine with the workload set up and never run.
func (p *Provider) OpenForShell(ctx context.Context, r plan.Recipe) (*Guest, error) {
	p = p.WithoutContainers(&Unavailable{Reason: "a container has no terminal"})
	if p.Wanted == plan.Host {
		p.Wanted = ""
	}
	return p.open(ctx, r, 0, false)
}

func (p *Provider) open(ctx context.Context, r plan.Recipe, setup int, warm bool) (*Guest, error) {
	engine, err := p.ChooseEngine(ctx, r)
	if err != nil {
		return nil, err
	}
	g, err := p.guest(ctx, r, engine, setup)
	if err != nil {
		return nil, err
	}
	if err := g.prepare(ctx, warm); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

// guest returns one that has not been started, and must be closed.
func (p *Provider) guest(ctx context.Context, r plan.Recipe, engine plan.Engine, setup int) (*Guest, error) {
	img, err := p.bootImage(ctx, r)
	if err != nil {
		return nil, err
	}
	g := &Guest{provider: p, recipe: r, image: img, engine: engine, setup: setup, noSpinner: true,
		cases:         map[plan.Case]*agent.Transcript{plan.Subject: {}, plan.Control: {}},
		warmUpTrouble: map[plan.Case]attempt{}}
	if engine == plan.Host {
		host, err := p.containers(ctx)
		if why := WhyNoContainer(r); why != nil || err != nil {
			return nil, cmp.Or[error](err, g.failure("start", fmt.Sprint(why)))
		}
		g.oneCPU = r.Cores == 1 || runtime.NumCPU() == 1
		g.machine = host.New(container.Config{Recipe: r, Image: img, Profiling: p.use.Profile})
		return g, nil
	}
	if p.allCores && r.Cores == 0 && r.Image.Arch == "amd64" { // the old systems' kernels know one CPU
		r.CPUs = runtime.GOMAXPROCS(0)
	}
	g.oneCPU = engine == plan.ICount || r.CPUs == 1
	c := vm.Config{Recipe: r, Image: img, Engine: qemu.Engine(engine), Cache: p.Cache, Watchdog: p.Watchdog,
		OnLine: g.hear}
	if p.use.RunDir != "" {
		if g.log, err = store.OpenConsole(p.use.RunDir, r.Unit); err != nil {
			return nil, err
		}
		c.Log = g.log
	}
	g.machine = vm.New(c)
	return g, nil
}

// prepare starts the guest and sets its workload up, and with warm also warms that up.
func (g *Guest) prepare(ctx context.Context, warm bool) error {
	defer g.busy()()
	p := g.provider
	g.agreed = g.hasAgreed(ctx)
	// A container's snapshot holds only files, so it is taken before the warm-up.
	all := stages(g.machine.Inputs(), g.recipe, g.setup, warm && g.engine != plan.Host)
	for i := range all {
		if g.engine == plan.Host && all[i].script {
			all[i].reuse = copied
		} else if g.engine == plan.Host {
			all[i].reuse = never // making it again is no more than a copy
		} else if i > 0 && p.use.Once && g.setup == 0 {
			all[i].reuse = min(all[i].reuse, unlikely)
		}
	}
	a := ascent{Guest: g}
	if !p.Cold {
		a.snapshots, _ = g.machine.(snapshotter)
	}
	restored, err := a.reach(ctx, all)
	// In real time QEMU's own caches count too, and no snapshot holds those.
	if err == nil && warm && (g.engine == plan.Host || restored && g.engine != plan.ICount) {
		err = g.warmUp(ctx)
	}
	if f, ok := errors.AsType[*record.Failure](err); ok && g.engine == plan.Host && p.shelf.host.OnlyRoot() != "" {
		f.Message += "; " + p.shelf.host.OnlyRoot()
	} else if err == nil {
		p.gate.running.Store(g, nil)
	}
	return err
}
