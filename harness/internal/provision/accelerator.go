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

// An accelerators is what a host offers for virtual machines. Tests have one of their own.
type accelerators interface {
	// find returns the accelerator for an architecture, or "".
	find(ctx context.Context, arch string) plan.Engine
	// boot starts a guest, which is not used further.
	boot(context.Context, *Guest) error
}

type hostsAccelerators struct{}

func (hostsAccelerators) find(_ context.Context, arch string) plan.Engine {
	return plan.Engine(qemu.Accelerator(arch))
}

func (hostsAccelerators) boot(ctx context.Context, g *Guest) error { return g.boot(ctx) }

// accelerator returns KVM or HVF if the image of every recipe boots with it, and else an *Unavailable.
func (p *Provider) accelerator(ctx context.Context, recipes []plan.Recipe) (engine plan.Engine, err error) {
	const cure = "use a host on which KVM or HVF works"
	for _, r := range recipes {
		if engine = p.accelerators.find(ctx, r.Image.Arch); engine == "" {
			return "", &Unavailable{Reason: "this host has no KVM or HVF for " + r.Image.Arch + " guests", Cure: cure}
		} else if p.Wanted != "" && p.Wanted != engine {
			return "", &Unavailable{Reason: fmt.Sprintf("this host has %s instead", engine), Cure: "leave the engine unset"}
		}
		trouble, err := p.prove(ctx, r, engine)
		if err != nil {
			return "", err
		}
		if strings.Contains(trouble, "support requested feature") { // QEMU gives each a line
			return "", &Unavailable{Reason: "this host's processor lacks features of " + r.CPU, Cure: `lower "machine.cpu"`}
		} else if trouble != "" {
			return "", &Unavailable{Cure: cure,
				Reason: fmt.Sprintf("%s does not boot with %s (%s)", r.Unit.Release, strings.ToUpper(string(engine)), trouble)}
		}
	}
	return engine, nil
}

// prove boots a recipe's image with an accelerator, once for each host, and
// returns what went wrong. Nothing less will do: under nested virtualisation
// /dev/kvm can open and the guest never print a byte.
func (p *Provider) prove(ctx context.Context, r plan.Recipe, engine plan.Engine) (trouble string, err error) {
	g, err := p.guest(ctx, r, engine, 0)
	if err != nil {
		return "", context.Cause(ctx) // its cells will fail by themselves
	}
	defer g.Close()
	host, _ := os.Hostname()
	key := cache.Key{Kind: cache.Snapshots, Label: fmt.Sprintf("%s trial of %s", engine, r.Image.Name()),
		Inputs: []string{g.machine.Inputs(), host}}
	entry, err := p.Cache.Get(ctx, key, func(dir string) error {
		err := p.accelerators.boot(ctx, g)
		if f, ok := errors.AsType[*record.Failure](err); ok && !isHosts(err) {
			trouble, err = f.Stage+": "+f.Message, nil
		}
		return errors.Join(err, os.WriteFile(filepath.Join(dir, "trouble"), []byte(trouble), 0o600))
	})
	if err != nil {
		return "", err
	}
	defer entry.Close()
	text, err := os.ReadFile(entry.Path("trouble"))
	return string(text), err
}
