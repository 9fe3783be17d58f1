package provision

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/qemu"
)

// Accelerator returns the one that this host may have, or "".
func Accelerator() qemu.Engine {
	switch {
	case runtime.GOARCH != "amd64":
		return ""
	case runtime.GOOS == "darwin":
		return qemu.HVF
	}
	kvm, err := os.OpenFile("/dev/kvm", os.O_RDWR, 0)
	if err != nil {
		return ""
	}
	kvm.Close()
	return qemu.KVM
}

// ChooseEngine settles how the guests are run, the first time that it is called.
// Under the wall clock that is the accelerator if the image of every unit
// boots with it, and else TCG for all, since the two cannot be compared.
func (l *Lab) ChooseEngine(ctx context.Context, units []plan.Unit) (qemu.Engine, error) {
	l.engineMu.Lock()
	defer l.engineMu.Unlock()
	if l.engine != "" {
		return l.engine, nil
	}
	engine := Accelerator()
	for _, u := range units {
		if engine == "" {
			break
		}
		trouble, err := l.prove(ctx, u, engine)
		if err != nil {
			return "", err
		}
		if trouble != "" {
			l.Warn(fmt.Sprintf("%s does not boot with %s (%s), so all guests are emulated", u.Release, engine, trouble))
			engine = ""
		}
	}
	if l.engine = engine; engine == "" {
		l.engine = qemu.TCG
	}
	return l.engine, nil
}

// prove boots a unit's image with an accelerator, once for each host, and
// returns what went wrong. Nothing less will do: under nested virtualisation
// /dev/kvm can open and the guest never print a byte.
func (l *Lab) prove(ctx context.Context, u plan.Unit, engine qemu.Engine) (trouble string, err error) {
	img, err := l.Image(ctx, u)
	if err != nil {
		return "", context.Cause(ctx) // the unit will fail by itself
	}
	g := l.newGuest(u, img, engine)
	defer g.Close()
	host, _ := os.Hostname()
	key := cache.Key{Kind: cache.Snapshots, Label: fmt.Sprintf("%s trial of %s", engine, l.Spec(u).Name()), Inputs: []string{g.bootKey(), host}}
	entry, err := l.Cache.Get(ctx, key, func(dir string) error {
		err := g.boot(ctx)
		if f, ok := errors.AsType[*Failure](err); ok {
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
