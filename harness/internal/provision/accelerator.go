package provision

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/qemu"
)

// accelerators are what a host offers for virtual machines. Tests have their own.
type accelerators interface {
	// find returns the accelerator for an architecture, or "".
	find(arch string) plan.Engine
	// crawls is a quick test, which spares most hosts on which it does not work the trial boots.
	crawls(context.Context, plan.Engine) bool
	// boot starts a guest, which is not used further.
	boot(context.Context, *Guest) error
}

type hostsAccelerators struct{}

func (hostsAccelerators) find(arch string) plan.Engine {
	return plan.Engine(qemu.Accelerator(arch))
}

func (hostsAccelerators) crawls(ctx context.Context, engine plan.Engine) bool {
	return qemu.Crawls(ctx, qemu.Engine(engine))
}

func (hostsAccelerators) boot(ctx context.Context, g *Guest) error { return g.boot(ctx) }

// accelerator returns KVM or HVF if the image of every recipe boots with it, and else an *Unavailable.
func (p *Provider) accelerator(ctx context.Context, recipes []plan.Recipe) (engine plan.Engine, err error) {
	const cure = "use a host on which KVM or HVF works"
	for _, r := range recipes {
		if engine = p.accelerators.find(r.Image.Arch); engine == "" {
			return "", &Unavailable{Reason: "this host has no KVM or HVF for " + r.Image.Arch + " guests", Cure: cure}
		} else if p.Wanted != "" && p.Wanted != engine {
			return "", &Unavailable{Reason: fmt.Sprintf("this host has %s instead", engine),
				Cure: "leave the engine unset"}
		}
		trouble, err := p.prove(ctx, r, engine)
		if err != nil {
			return "", err
		}
		if strings.Contains(trouble, "support requested feature") { // QEMU gives each a line
			return "", &Unavailable{Reason: "this host's processor lacks features of " + r.CPU,
				Cure: `lower "machine.cpu"`}
		} else if trouble != "" {
			return "", &Unavailable{Cure: cure,
				Reason: fmt.Sprintf("%s does not boot with %s (%s)", which(r, recipes), strings.ToUpper(string(engine)),
					trouble)}
		}
	}
	return engine, nil
}

// prove boots a recipe's image with an accelerator, and returns what went wrong. Nothing less will do: under
// nested virtualisation /dev/kvm can open and the guest never print a byte.
func (p *Provider) prove(ctx context.Context, r plan.Recipe, engine plan.Engine) (trouble string, err error) {
	if p.Wanted == "" {
		trouble, err = p.trial(ctx, string(engine)+" trial", qemu.HostCPU(), func() (string, error) {
			if p.accelerators.crawls(ctx, engine) {
				return "it is slower than the emulator here", nil
			}
			return "", context.Cause(ctx)
		})
	}
	if trouble != "" || err != nil {
		return trouble, err
	}
	g, err := p.guest(ctx, r, engine, 0)
	if err != nil {
		return "", context.Cause(ctx) // its cells will fail by themselves
	}
	defer g.Close()
	return p.trial(ctx, fmt.Sprintf("%s trial of %s", engine, r.Image.Name()), g.machine.Inputs(),
		func() (string, error) {
			err := p.accelerators.boot(ctx, g)
			if f, ok := errors.AsType[*record.Failure](err); ok && !isHosts(err) {
				return f.Stage + ": " + f.Message, nil
			}
			return "", err
		})
}

// trial returns the trouble that try finds. It tries once for each host and inputs.
func (p *Provider) trial(ctx context.Context, label, inputs string, try func() (string, error)) (string, error) {
	host, _ := os.Hostname()
	key := cache.Key{Kind: cache.Snapshots, Label: label, Inputs: []string{inputs, host}, Rebuild: p.Refresh}
	entry, err := p.Cache.Get(ctx, key, func(dir string) error {
		trouble, err := try()
		return errors.Join(err, os.WriteFile(filepath.Join(dir, "trouble"), []byte(trouble), 0o600))
	})
	if err != nil {
		return "", err
	}
	defer entry.Close()
	text, err := os.ReadFile(entry.Path("trouble"))
	return string(text), err
}
