package provision

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/qemu"
)

// snapshotVersion goes up when this package changes what it does to a guest.
const snapshotVersion = "1"

// A layer is one step from an image to a prepared guest.
type layer struct {
	label  string
	inputs string // all that shapes this step; a snapshot's key has those of the layers below too
	keep   bool   // worth a snapshot
	apply  func(context.Context) error
}

// Open returns a guest with a unit's workload set up and warmed up. The unit's
// parameters need not be the plan's.
func (l *Lab) Open(ctx context.Context, u plan.Unit) (*Guest, error) {
	return l.open(ctx, u, true)
}

// OpenUnused returns a guest with the workload set up and never run.
func (l *Lab) OpenUnused(ctx context.Context, u plan.Unit) (*Guest, error) {
	return l.open(ctx, u, false)
}

func (l *Lab) open(ctx context.Context, u plan.Unit, warm bool) (*Guest, error) {
	img, err := l.Image(ctx, u)
	if err != nil {
		return nil, err
	}
	engine, err := l.ChooseEngine(ctx, []plan.Unit{u})
	if err != nil {
		return nil, err
	}
	g := l.newGuest(u, img, engine)
	if l.RunDir != "" {
		if g.log, err = store.OpenConsole(l.RunDir, u); err != nil {
			return nil, err
		}
	}
	restored, err := g.reach(ctx, g.layers(warm))
	if err == nil && restored && warm && engine != qemu.ICount {
		err = g.warmUpAll(ctx) // in real time QEMU's own caches count too
	}
	if err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

func (g *Guest) bootKey() string {
	version, _ := qemu.Version() // without QEMU no snapshot gets made
	program, _ := g.agent()
	m := g.machine
	m.Kernel, m.Initrd = "", "" // they come with the image, wherever the cache lies
	args := qemu.Args(qemu.Config{Machine: m, Engine: g.engine})
	return plan.Digest([]string{snapshotVersion, version, g.image.ID, g.machine.Arch, g.machine.Append, g.login.User,
		string(g.image.Login.HostKey), g.image.WallSetup, fmt.Sprintf("%q %x", args, sha256.Sum256(program))})
}

func (g *Guest) layers(warm bool) []layer {
	p, release := g.lab.Plan, g.lab.release(g.unit)
	layers := []layer{{label: release.Image.Name() + " booted", inputs: g.bootKey(), keep: true, apply: g.boot}}
	add := func(owner string, c plan.Layer, shared bool) {
		if len(c.Files) == 0 && c.Setup == "" && !c.Reboot {
			return
		}
		layers = append(layers, layer{label: release.Name + " after " + owner, inputs: release.Name + plan.Digest(c.Portable()),
			keep:  c.Reboot || c.Setup != "" && shared,
			apply: func(ctx context.Context) error { return g.apply(ctx, owner, c, g.releaseEnv()) }})
	}
	points := len(p.Workloads) > 1 || len(g.workload.Points()) > 1
	add("release "+release.Name, release.Layer, points || len(p.Variants) > 0)
	add("variant "+g.unit.Variant, p.Variant(g.unit.Variant).Layer, points)

	w := g.workload.Portable()
	w.Only, w.Params, w.Size, w.Threshold = nil, nil, "", 0 // none of these reaches the guest
	last := layer{label: g.unit.Label(), inputs: plan.Digest(w) + plan.Digest(g.workloadEnv()), keep: warm, apply: g.setUpWorkload}
	if warm {
		last.apply = func(ctx context.Context) error {
			if err := g.setUpWorkload(ctx); err != nil {
				return err
			}
			return g.warmUpAll(ctx)
		}
	}
	return append(layers, last)
}

// errNotKept stops a snapshot of a guest whose warm-up went wrong.
var errNotKept = errors.New("not worth a snapshot")

// reach brings the guest to the top layer, from the highest snapshot there is,
// and reports whether that was the top layer's own.
func (g *Guest) reach(ctx context.Context, layers []layer) (restored bool, err error) {
	top := layers[len(layers)-1]
	build := func() error {
		if len(layers) > 1 {
			if _, err := g.reach(ctx, layers[:len(layers)-1]); err != nil {
				return err
			}
		}
		return top.apply(ctx)
	}
	if !top.keep || g.lab.Cold {
		return false, build()
	}
	key := cache.Key{Kind: cache.Snapshots, Label: top.label}
	for _, l := range layers {
		key.Inputs = append(key.Inputs, l.inputs)
	}
	for range 2 {
		var built bool
		var buildErr error
		entry, err := g.lab.Cache.Get(ctx, key, func(dir string) error {
			built = true
			if buildErr = build(); buildErr != nil || len(g.warmUp) > 0 {
				return errNotKept
			}
			return g.save(ctx, dir)
		})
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
		if err = g.restore(ctx, entry); err == nil || ctx.Err() != nil {
			return true, errors.Join(err, entry.Close())
		}
		g.lab.Warn(fmt.Sprintf("the snapshot %q is of no use and is made again: %v", top.label, err))
		entry.Invalidate()
		entry.Close()
		g.stop()
	}
	return false, build()
}
