package provision

import (
	"fmt"
	"testing"
	"time"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision/vm"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/qemu"
)

type inputs struct {
	plan.Recipe
	image  bootable.Image
	engine qemu.Engine
	setup  int
}

func (in inputs) stages() []stage {
	return stages(vm.New(vm.Config{Recipe: in.Recipe, Image: &in.image, Engine: in.engine}).Inputs(), in.Recipe, in.setup, true)
}

func usual(change func(*inputs)) inputs {
	file := func() []plan.File { return []plan.File{{Guest: "/g", Host: "/h", Mode: 0o644, SHA256: "1"}} }
	in := inputs{engine: qemu.ICount, image: bootable.Image{ID: "1", Machine: qemu.Machine{Arch: "amd64", CPU: "qemu64"}}, Recipe: plan.Recipe{
		Unit:  plan.Series{Workload: "w", Params: plan.Params{"n": plan.Int(1)}}.On("a"),
		Image: image.Spec{Kind: "debian", Version: "bookworm", Arch: "amd64"}, Memory: 1 << 29, CPUs: 1,
		Layers:   []plan.NamedLayer{{Name: "release a", Layer: plan.Layer{Files: file(), Setup: "s"}}},
		Workload: plan.Workload{Name: "w", Run: "r", Files: file(), OKExit: []int{0}, Timeout: time.Minute}}}
	change(&in)
	return in
}

func TestWhatChangesASnapshotsKey(t *testing.T) {
	key := func(change func(*inputs)) string { return fmt.Sprint(snapshotKey(usual(change).stages())) }
	for changes, table := range map[bool]map[string]func(*inputs){
		true: {
			"image":              func(in *inputs) { in.image.ID = "2" },
			"another's kernel":   func(in *inputs) { in.image = *in.image.WithKernelOf(&bootable.Image{ID: "2"}) },
			"kernel's arguments": func(in *inputs) { in.image.Machine.Append = "x" },
			"engine":             func(in *inputs) { in.engine = qemu.TCG },
			"memory":             func(in *inputs) { in.Memory *= 2 },
			"CPU model":          func(in *inputs) { in.CPU = "x86-64-v3" },
			"release's name":     func(in *inputs) { in.Unit.Release = "b" },
			"parameter":          func(in *inputs) { in.Unit.Params["n"] = plan.Int(2) },
			"set-up's number":    func(in *inputs) { in.setup++ },
			"file's content":     func(in *inputs) { in.Layers[0].Files[0].SHA256 = "2" },
			"file's mode":        func(in *inputs) { in.Layers[0].Files[0].Mode = 0o755 },
			"file's place":       func(in *inputs) { in.Layers[0].Files[0].Guest = "/x" },
			"layer's setup":      func(in *inputs) { in.Layers[0].Setup = "x" },
			"reboot":             func(in *inputs) { in.Layers[0].Reboot = true },
			"another layer":      func(in *inputs) { in.Layers = append(in.Layers, in.Layers[0]) },
			"workload's file":    func(in *inputs) { in.Workload.Files[0].SHA256 = "2" },
			"setup":              func(in *inputs) { in.Workload.Setup = "x" },
			"prepare":            func(in *inputs) { in.Workload.Prepare = "x" },
			"run":                func(in *inputs) { in.Workload.Run = "x" },
			"control":            func(in *inputs) { in.Workload.Control = "x" },
			"verify":             func(in *inputs) { in.Workload.Verify = "x" },
			"ok_exit":            func(in *inputs) { in.Workload.OKExit = []int{1} },
			"timeout":            func(in *inputs) { in.Workload.Timeout *= 2 },
		},
		false: {
			"CPUs of a count": func(in *inputs) { in.CPUs++ },
			"host path":       func(in *inputs) { in.Layers[0].Files[0].Host, in.Workload.Files[0].Host = "/x", "/y" },
			"thresholds":      func(in *inputs) { in.Workload.Threshold, in.Workload.MemoryThreshold = 1, 1 },
			"only":            func(in *inputs) { in.Workload.Only = []string{"a"} },
		},
	} {
		for name, change := range table {
			if got := key(change) != key(func(*inputs) {}); got != changes {
				t.Errorf("%s: changes the key: %t, want %t", name, got, changes)
			}
		}
	}
}

func TestFilesAreSharedAndSetupsAreNot(t *testing.T) {
	first := usual(func(*inputs) {}).stages()
	for name, c := range map[string]struct {
		change func(*inputs)
		shared int // of boot, files, setup, the workload's files, and the rest
	}{
		"another size":   {func(in *inputs) { in.Unit.Params["n"] = plan.Int(2) }, 4},
		"another set-up": {func(in *inputs) { in.setup++ }, 2},
	} {
		other, shared := usual(c.change).stages(), 0
		for shared < len(first) && first[shared].inputs == other[shared].inputs {
			shared++
		}
		if shared != c.shared {
			t.Errorf("%s shares %d stages, want %d", name, shared, c.shared)
		}
	}
}
