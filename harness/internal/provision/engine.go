package provision

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision/container"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/qemu"
)

// Unavailable says why the real processor cannot be asked, and what would help.
type Unavailable = container.Unavailable

// notFound is a shell's status for a program that is missing or cannot be loaded.
const notFound = 127

// A choice is the engine of all guests whose times are compared.
type choice struct {
	mu     sync.Mutex
	engine plan.Engine // "" until chosen
	// noContainer, if set, is why the host engine is not to be chosen.
	noContainer *Unavailable
}

// Engine returns how the guests are run, or "" until that has been chosen.
func (p *Provider) Engine() plan.Engine {
	p.choice.mu.Lock()
	defer p.choice.mu.Unlock()
	return p.choice.engine
}

// WithoutContainers returns a provider that chooses anew among the other engines, and says so if that
// leaves only the emulator. It is closed with p.
func (p Provider) WithoutContainers(why *Unavailable) *Provider {
	if !p.Clock.Repeatable() {
		p.choice = &choice{noContainer: why}
	}
	return &p
}

// Processor returns a provider whose guests run the recipes on the real processor, by the wall clock:
// in virtual machines where those work, and else in containers. It is closed with p, and p's Quiet does
// not hold it back. If there is none, the error is an *Unavailable.
func (p Provider) Processor(ctx context.Context, recipes ...plan.Recipe) (*Provider, error) {
	p.Clock, p.gate, p.allCores = plan.Wall, &gate{}, true
	engine, err := p.realEngine(ctx, recipes, nil)
	if err != nil {
		return nil, err
	}
	p.choice = &choice{engine: engine}
	return &p, nil
}

// realEngine returns the best engine that runs all the recipes on the real processor.
func (p *Provider) realEngine(ctx context.Context, recipes []plan.Recipe,
	noContainer *Unavailable) (plan.Engine, error) {
	if p.Wanted == plan.TCG {
		return "", &Unavailable{Reason: "the engine is set to tcg, which is the emulator",
			Cure: "leave the engine unset"}
	}
	var noVM *Unavailable
	if p.Wanted != plan.Host {
		engine, err := p.accelerator(ctx, recipes)
		if !errors.As(err, &noVM) || p.Wanted != "" {
			return engine, err
		}
	}
	if noContainer == nil {
		noContainer = WhyNoContainer(recipes...)
	}
	if noContainer == nil {
		if _, err := p.containers(ctx); !errors.As(err, &noContainer) {
			return plan.Host, err
		}
	}
	if noVM == nil {
		return "", noContainer
	}
	both := &Unavailable{Reason: noVM.Reason + ", and " + noContainer.Reason, Cure: noContainer.Cure}
	if both.Cure == "" {
		both.Cure = noVM.Cure
	}
	return "", both
}

// WhyNoContainer returns why containers cannot stand in for the recipes' guests, or nil.
func WhyNoContainer(recipes ...plan.Recipe) *Unavailable {
	for _, r := range recipes {
		var reason string
		switch {
		case r.Image.OS() != image.OSLinux:
			reason = "%s is not Linux, which a container needs"
		case r.Image.Disk != nil:
			reason = "%s is a disk that must boot, which a container cannot do"
		case r.Image.Arch != "amd64":
			reason = "%s is a 32-bit system, which a container does not run"
		case r.KernelOf != nil:
			reason = "%s boots another's kernel, which a container cannot do"
		case r.Reboots():
			reason = "%s asks for a reboot, which a container cannot do"
		case r.CPU != "" && r.CPU != qemu.CPUModels[0]:
			reason = "%s asks for an older processor, which a container cannot have"
		case r.Memory != recipes[0].Memory:
			reason = "%s differs in its memory, which a container would not feel"
		default:
			continue
		}
		return &Unavailable{Reason: fmt.Sprintf(reason, which(r, recipes))}
	}
	return nil
}

// which names one of several recipes. One alone gets no name, so that a reason that many share is told once.
func which(r plan.Recipe, among []plan.Recipe) string {
	if len(among) == 1 {
		return "a release"
	}
	return r.Unit.Place()
}

// WhyNoContainerAlone is WhyNoContainer for the wall clock, where no count covers the kernel.
func WhyNoContainerAlone(recipes ...plan.Recipe) *Unavailable {
	if i := slices.IndexFunc(recipes, func(r plan.Recipe) bool { return r.Image.Kernel != nil }); i >= 0 {
		return &Unavailable{Reason: recipes[i].Unit.Place() + " sets its own kernel, which a container would leave out"}
	}
	return WhyNoContainer(recipes...)
}

// containers returns what all containers share, after one trial.
func (p *Provider) containers(ctx context.Context) (*container.Host, error) {
	s := p.shelf
	// It takes milliseconds, and one caller's giving up must not be remembered for all.
	s.trial.Do(func() { s.host, s.hostErr = container.Open(context.WithoutCancel(ctx), p.Cache) })
	return s.host, s.hostErr
}

// ChooseEngine settles how the guests are run, the first time that it is called. Under the wall clock
// that is one engine for all, since two cannot be compared: the real processor if it runs every recipe,
// and else the emulator. If the user wants an engine that cannot be had, the error says why.
func (p *Provider) ChooseEngine(ctx context.Context, recipes ...plan.Recipe) (plan.Engine, error) {
	return p.ChooseEngineAfter(ctx, "", recipes...)
}

// ChooseEngineAfter is ChooseEngine for a run whose earlier samples were taken on an engine, or "".
func (p *Provider) ChooseEngineAfter(ctx context.Context, earlier plan.Engine,
	recipes ...plan.Recipe) (plan.Engine, error) {
	c := p.choice
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.engine != "" {
		return c.engine, nil
	}
	if earlier != "" && earlier != plan.Host && c.noContainer == nil {
		c.noContainer = &Unavailable{Reason: "this run was begun in virtual machines", Cure: "start a new one"}
	}
	engine, err := p.realEngine(ctx, recipes, c.noContainer)
	if err == nil && engine == plan.Host && p.Wanted == "" {
		err = p.proveContainers(ctx, recipes)
	}
	why, unavailable := errors.AsType[*Unavailable](err)
	switch {
	case unavailable && p.Wanted == plan.TCG:
		engine = plan.TCG
	case unavailable && p.Wanted == "":
		engine = plan.TCG
		p.Warn("The wall clock times the emulator, not the real processor: " + why.Error() + ".")
	case unavailable:
		return "", fmt.Errorf("the engine %s cannot be used: %w", p.Wanted, why)
	case err != nil:
		return "", err
	case engine == plan.Host && differInKernel(recipes):
		p.Warn("The releases run in containers on this host's kernel, so their own kernels are not timed.")
	}
	c.engine = engine
	return engine, nil
}

// differInKernel reports whether the recipes' guests would boot different kernels. All container images get the same.
func differInKernel(recipes []plan.Recipe) bool {
	return slices.ContainsFunc(recipes, func(r plan.Recipe) bool {
		return r.Image.Kind != recipes[0].Image.Kind || r.Image.Version != recipes[0].Image.Version
	})
}

// proveContainers returns an *Unavailable if a recipe works in a virtual machine but not in a container,
// as when its setup mounts something. One that has worked is not tried again.
func (p *Provider) proveContainers(ctx context.Context, recipes []plan.Recipe) error {
	for _, r := range recipes {
		g, err := p.guest(ctx, r, plan.Host, 0)
		if errors.As(err, new(*record.Failure)) {
			continue // its cells will fail by themselves
		} else if err != nil {
			return err
		}
		memo := p.Cache.Memo(cache.Key{Label: "works in a container", Inputs: g.steadyKey().Inputs})
		if _, err := os.Stat(memo); err == nil {
			g.Close()
			continue
		}
		inContainer, err := g.rehearse(ctx)
		if err != nil {
			return err
		} else if inContainer == nil {
			_ = os.WriteFile(memo, nil, 0o600) // without it, the recipe is only tried again
			continue
		} else if inContainer.Exit != nil && *inContainer.Exit == notFound {
			continue // a virtual machine has the same files
		}
		if g, err = p.guest(ctx, r, plan.TCG, 0); err != nil {
			return err
		}
		if emulated, err := g.rehearse(ctx); err != nil {
			return err
		} else if emulated == nil {
			return &Unavailable{
				Reason: fmt.Sprintf("%s fails in a container (%s: %s)", r.Unit.Label(), inContainer.Stage,
					inContainer.Message),
				Cure: "--engine host shows that failure in full"}
		}
	}
	return nil
}

// rehearse sets a guest up, warms it up and closes it, and returns what failed.
func (g *Guest) rehearse(ctx context.Context) (*record.Failure, error) {
	defer g.Close()
	err := g.prepare(ctx, true)
	for _, c := range g.recipe.Workload.Cases() {
		err = errors.Join(err, g.warmUpTrouble[c].err)
	}
	if f, ok := errors.AsType[*record.Failure](err); ok && !isHosts(err) {
		return f, nil
	}
	return nil, err
}
