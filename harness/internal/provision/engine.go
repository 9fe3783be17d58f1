package provision

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/qemu"
)

// ChooseEngine settles how the guests are run, the first time that it is called.
// Under the wall clock that is the accelerator if the image of every recipe
// boots with it, and else TCG for all, since the two cannot be compared.
func (p *Provider) ChooseEngine(ctx context.Context, recipes ...plan.Recipe) (qemu.Engine, error) {
	p.engineMu.Lock()
	defer p.engineMu.Unlock()
	if p.engine != "" {
		return p.engine, nil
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
	if p.engine = engine; engine == "" {
		p.engine = qemu.TCG
	}
	return p.engine, nil
}

// prove boots a recipe's image with an accelerator, once for each host, and
// returns what went wrong. Nothing less will do: under nested virtualisation
// /dev/kvm can open and the guest never print a byte.
func (p *Provider) prove(ctx context.Context, r plan.Recipe, engine qemu.Engine) (trouble string, err error) {
	img, err := p.Image(ctx, r)
	if err != nil {
		return "", context.Cause(ctx) // its cells will fail by itself
	}
	g := p.newGuest(r, img, engine)
	defer g.Close()
	host, _ := os.Hostname()
	key := cache.Key{Kind: cache.Snapshots, Label: fmt.Sprintf("%s trial of %s", engine, r.Image.Name()), Inputs: []string{g.bootInputs(), host}}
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

// checkAccelerated gives up on a boot much sooner than emulation would allow.
func (g *Guest) checkAccelerated(waited time.Duration) error {
	const firstWord, login = 10 * time.Second, 2 * time.Minute
	if waited > login || waited > firstWord && g.image.Ready != "" && g.vm.Console() == "" {
		return fmt.Errorf("no sign of life after %v", waited.Round(time.Second))
	}
	return nil
}
