package provision

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision/vm"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/qemu"
	"github.com/slowsince/slowsince/internal/testkit"
)

// A fakeHost has an accelerator and containers as a test wants them, and starts nothing.
type fakeHost struct {
	accelerator  plan.Engine
	slow         bool
	trouble      string // of each boot
	noContainers bool

	booted []*vm.Machine
	probes int
	said   string
}

func (f *fakeHost) find(string) plan.Engine { return f.accelerator }

func (f *fakeHost) crawls(context.Context, plan.Engine) bool {
	f.probes++
	return f.slow
}

func (f *fakeHost) boot(_ context.Context, g *Guest) error {
	if f.booted = append(f.booted, g.machine.(*vm.Machine)); f.trouble != "" {
		return &record.Failure{Fault: record.GuestFault, Stage: "boot", Message: f.trouble}
	}
	return nil
}

func linux(change func(*plan.Recipe)) plan.Recipe {
	r := usual(func(in *inputs) { in.CPU = qemu.CPUModels[0] }).Recipe
	if change != nil {
		change(&r)
	}
	return r
}

func (f *fakeHost) provider(t *testing.T, clock plan.Clock, wanted plan.Engine, recipes ...plan.Recipe) *Provider {
	p := New(Options{Clock: clock, Wanted: wanted, Cache: testkit.Must(cache.Open(t.TempDir())),
		Progress: func(string, string) {}, Warn: func(message string) { f.said += message }})
	p.accelerators = f
	p.shelf.trial.Do(func() {
		if f.noContainers {
			p.shelf.hostErr = &Unavailable{Reason: "no bubblewrap", Cure: "install it"}
		}
	})
	for _, r := range recipes {
		p.shelf.images[plan.Digest(r.Image)] = func() (*bootable.Image, error) { return &bootable.Image{ID: "1"}, nil }
	}
	return p
}

func TestTheProcessorIsTheBestEngineThatWorks(t *testing.T) {
	freeBSD := func(r *plan.Recipe) { r.Image.Kind = image.FreeBSD }
	for name, c := range map[string]struct {
		host   fakeHost
		wanted plan.Engine
		change func(*plan.Recipe) // of the second recipe
		want   string             // the engine, or part of why there is none
	}{
		"KVM":                 {host: fakeHost{accelerator: plan.KVM}, want: "kvm"},
		"HVF, FreeBSD":        {host: fakeHost{accelerator: plan.HVF}, change: freeBSD, want: "hvf"},
		"no accelerator":      {want: "host"},
		"KVM that is silent":  {host: fakeHost{accelerator: plan.KVM, trouble: "silent"}, want: "host"},
		"KVM that crawls":     {host: fakeHost{accelerator: plan.KVM, slow: true}, want: "host"},
		"a container, by ask": {host: fakeHost{accelerator: plan.KVM}, wanted: plan.Host, want: "host"},
		"KVM, by ask": {host: fakeHost{accelerator: plan.KVM, trouble: "silent"}, wanted: plan.KVM,
			want: "(boot: silent)"},
		"HVF, by ask": {host: fakeHost{accelerator: plan.KVM}, wanted: plan.HVF, want: "has kvm instead"},
		"the emulator": {host: fakeHost{accelerator: plan.KVM}, wanted: plan.TCG,
			want: "leave the engine unset"},
		"neither":            {host: fakeHost{noContainers: true}, want: "and no bubblewrap; install it"},
		"FreeBSD":            {change: freeBSD, want: "is not Linux, which a container needs; use a host on which KVM"},
		"a reboot":           {change: func(r *plan.Recipe) { r.Layers[0].Reboot = true }, want: "asks for a reboot"},
		"an older processor": {change: func(r *plan.Recipe) { r.CPU = "x86-64-v2" }, want: "an older processor"},
		"other memory":       {change: func(r *plan.Recipe) { r.Memory *= 2 }, want: "differs in its memory"},
	} {
		recipes := []plan.Recipe{linux(nil), linux(c.change)}
		got, err := c.host.provider(t, plan.Instructions, c.wanted, recipes...).Processor(t.Context(), recipes...)
		if why, ok := errors.AsType[*Unavailable](err); ok && len(c.want) > len(plan.Host) {
			if !strings.Contains(why.Error(), c.want) {
				t.Errorf("%s: %q lacks %q", name, why, c.want)
			}
		} else if err != nil || string(got.Engine()) != c.want || got.Clock != plan.Wall {
			t.Errorf("%s: got %+v, %v, want %s", name, got, err, c.want)
		}
	}
}

func TestAnAcceleratorIsTriedOnceAndGetsTheRecipesCores(t *testing.T) {
	host, r := &fakeHost{accelerator: plan.KVM}, linux(func(r *plan.Recipe) { r.CPUs, r.Cores = 3, 3 })
	p := host.provider(t, plan.Instructions, "", r)
	for range 2 {
		testkit.Must(p.Processor(t.Context(), r))
	}
	if len(host.booted) != 1 || host.probes != 1 {
		t.Fatalf("%d boots and %d probes, want one of each", len(host.booted), host.probes)
	}
	if h := host.booted[0].Hardware(); h.CPU != qemu.HostModel || h.CPUs != 3 {
		t.Errorf("the processor has %d cores of %s", h.CPUs, h.CPU)
	}
	counting := testkit.Must(p.guest(t.Context(), r, p.Engine(), 0)).machine.(*vm.Machine)
	if h := counting.Hardware(); h.CPU == qemu.HostModel || h.CPUs != 1 {
		t.Errorf("the count has %d cores of %s", h.CPUs, h.CPU)
	}
}

func TestTheWallClockSaysWhenItTimesTheEmulator(t *testing.T) {
	ownKernel := linux(func(r *plan.Recipe) { r.Image.Kernel = &image.Kernel{Append: "mitigations=off"} })
	trixie := linux(func(r *plan.Recipe) { r.Image.Version = "trixie" })
	for name, c := range map[string]struct {
		host         fakeHost
		second       plan.Recipe
		wanted, want plan.Engine
		says         string
	}{
		"KVM":           {fakeHost{accelerator: plan.KVM}, ownKernel, "", plan.KVM, ""},
		"no runtime":    {fakeHost{noContainers: true}, trixie, "", plan.TCG, "times the emulator"},
		"an own kernel": {fakeHost{}, ownKernel, "", plan.TCG, "sets its own kernel"},
		"by ask":        {fakeHost{accelerator: plan.KVM}, trixie, plan.TCG, plan.TCG, ""},
		"one kernel":    {fakeHost{}, linux(nil), plan.Host, plan.Host, ""},
		"two kernels":   {fakeHost{}, trixie, plan.Host, plan.Host, "their own kernels are not timed"},
		"not to be had": {fakeHost{}, trixie, plan.KVM, "", "the engine kvm cannot be used"},
	} {
		recipes := []plan.Recipe{linux(nil), c.second}
		p := c.host.provider(t, plan.Wall, c.wanted, recipes...).WithoutContainers(WhyNoContainerAlone(recipes...))
		engine, err := p.ChooseEngine(t.Context(), recipes...)
		said := cmp.Or(err, errors.New(c.host.said)).Error()
		if engine != c.want || !strings.Contains(said, c.says) || c.says == "" && said != "" {
			t.Errorf("%s: got %q and %q, want %q and %q", name, engine, said, c.want, c.says)
		}
	}
}

type fakeMachine struct {
	Machine
	paused bool
}

func (m *fakeMachine) Pause(context.Context) error  { m.paused = true; return nil }
func (m *fakeMachine) Resume(context.Context) error { m.paused = false; return nil }

func TestQuietWaitsForWorkAndPausesGuests(t *testing.T) {
	p, running, parked := New(Options{}), &fakeMachine{}, &fakeMachine{}
	if err := errors.Join((&Guest{provider: p, machine: running}).Resume(t.Context()),
		(&Guest{provider: p, machine: parked}).Pause(t.Context())); err != nil {
		t.Fatal(err)
	}
	_ = p.Quiet(t.Context(), func() error {
		if !running.paused || p.gate.TryRLock() {
			t.Error("a guest runs beside the measurement, or work can start")
		}
		return nil
	})
	if running.paused || !parked.paused {
		t.Errorf("afterwards the running guest is paused: %t, and the parked one: %t", running.paused, parked.paused)
	}
	done := p.Busy()
	if p.gate.TryLock() {
		t.Error("a measurement can start beside a build")
	}
	done()
}
