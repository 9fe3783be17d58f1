package provision

import (
	"context"
	"strconv"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/seq"
)

// snapshotVersion goes up when this package changes what it does to a guest.
const snapshotVersion = "4"

// A stage is one step from an image to a prepared guest.
type stage struct {
	label  string
	inputs string // all that shapes this step
	reuse  reuse
	apply  func(*Guest, context.Context) error
	script bool // it runs a setup of the user's
}

// A reuse is how likely a stage's snapshot is to be wanted again.
type reuse int

const (
	never    reuse = iota
	unlikely       // kept only if it took long to make
	likely         // kept unless making it again is about as quick as restoring it
	always
	copied // a container's, kept if it took longer to make than its files take to copy
)

// stages lists the steps of a recipe. Files are a stage of their own, so that
// they are pushed once for all the sizes and set-ups above them.
func stages(boot string, r plan.Recipe, setup int, warm bool) []stage {
	all := []stage{{label: r.Image.Name() + " booted", inputs: snapshotVersion + boot, reuse: always,
		apply: (*Guest).boot}}
	if r.KernelOf != nil {
		all[0].label += " with the kernel of " + r.KernelOf.Name()
	}
	addFiles := func(owner string, files []plan.File) {
		if len(files) > 0 {
			all = append(all, stage{label: r.Unit.Release + " with the files of " + owner, reuse: likely,
				inputs: plan.Digest(plan.Layer{Files: files}.Portable()),
				apply:  func(g *Guest, ctx context.Context) error { return g.push(ctx, owner, files) }})
		}
	}
	env := strings.Join(r.Env, "\x00") + r.Image.User // what scripts see beside the disk
	for _, l := range r.Layers {
		addFiles(l.Name, l.Files)
		if l.Setup == "" && !l.Reboot {
			continue
		}
		s := stage{label: r.Unit.Release + " after " + l.Name, reuse: unlikely, script: l.Setup != "",
			inputs: plan.Digest([]string{r.Unit.Release, l.Setup, strconv.FormatBool(l.Reboot)}),
			apply:  func(g *Guest, ctx context.Context) error { return g.setUp(ctx, l.Name, l.Layer, g.releaseEnv()) }}
		if l.Setup != "" {
			s.inputs += strconv.Itoa(setup) + env
		}
		if l.Shared || l.Reboot && (setup == 0 || l.Setup == "") {
			s.reuse = likely
		}
		all = append(all, s)
	}

	w := r.Workload
	addFiles("workload "+w.Name, w.Files)
	// None of these shapes the last stage.
	w.Files, w.Only, w.Params, w.Size, w.Threshold, w.MemoryThreshold = nil, nil, nil, "", 0, 0
	w.OutputMayDiffer = false
	top := stage{label: r.Unit.Label(), reuse: always, script: w.Setup != "",
		inputs: plan.Digest([]string{plan.Digest(w), r.Unit.Release, r.Unit.Params.String(), strconv.Itoa(setup)}),
		apply: func(g *Guest, ctx context.Context) error {
			if err := g.setUpWorkload(ctx); err != nil || !warm {
				return err
			}
			return g.warmUp(ctx)
		}}
	top.inputs += env
	if !warm {
		top.reuse = never
	} else if setup > 0 {
		top.reuse = unlikely
	}
	return append(all, top)
}

// snapshotKey names the snapshot of the last stage, by its inputs and those of all below it.
func snapshotKey(stages []stage) cache.Key {
	return cache.Key{Kind: cache.Snapshots, Label: stages[len(stages)-1].label,
		Inputs: seq.Map(stages, func(s stage) string { return s.inputs })}
}
