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

// ChooseEngine settles how the guests are run, the first time that it is called.
// Under the wall clock that is the accelerator if the image of every recipe
// boots with it, and else TCG for all, since the two cannot be compared.
func (p *Provider) ChooseEngine(ctx context.Context, recipes ...plan.Recipe) (qemu.Engine, error) {
	p.choice.mu.Lock()
	defer p.choice.mu.Unlock()
	if p.choice.engine != "" {
		return p.choice.engine, nil
	}
	var engine qemu.Engine
	for _, r := range recipes {
		if engine = qemu.Accelerator(r.Image.Arch); engine == "" {
			break
		}
		trouble, err := p.prove(ctx, r, engine)
		if err != nil {
			return "", err
		}
		if strings.Contains(trouble, "support requested feature") { // QEMU gives each a line
			trouble = fmt.Sprintf(`the host lacks features of %s, which "machine.cpu" can lower`, r.CPU)
		}
		if trouble != "" {
			p.Warn(fmt.Sprintf("%s does not boot with %s (%s), so all guests are emulated", r.Unit.Release, engine, trouble))
			engine = ""
			break
		}
	}
	if p.choice.engine = engine; engine == "" {
		p.choice.engine = qemu.TCG
	}
	return p.choice.engine, nil
}

// prove boots a recipe's image with an accelerator, once for each host, and
// returns what went wrong. Nothing less will do: under nested virtualisation
// /dev/kvm can open and the guest never print a byte.
func (p *Provider) prove(ctx context.Context, r plan.Recipe, engine qemu.Engine) (trouble string, err error) {
	img, err := p.Image(ctx, r)
	if err != nil {
		return "", context.Cause(ctx) // its cells will fail by itself
	}
	g := p.newGuest(r, img, engine, nil)
	defer g.Close()
	host, _ := os.Hostname()
	key := cache.Key{Kind: cache.Snapshots, Label: fmt.Sprintf("%s trial of %s", engine, r.Image.Name()), Inputs: []string{g.machine.Inputs(), host}}
	entry, err := p.Cache.Get(ctx, key, func(dir string) error {
		err := g.boot(ctx)
		if f, ok := errors.AsType[*record.Failure](err); ok {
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
