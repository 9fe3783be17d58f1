package swap

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/image"
)

var seconds = verdict.Metric{Floor: plan.Floor{Share: 0.01},
	Of: func(s record.Sample) (float64, bool) { return s.Real, true }}

func recipe(release, setup string, files ...plan.File) plan.Recipe {
	return plan.Recipe{Unit: plan.Unit{Release: release}, Workload: plan.Workload{Timeout: time.Minute},
		Layers: []plan.NamedLayer{{Name: "release " + release, Layer: plan.Layer{Setup: setup, Files: files}}}}
}

func TestExperiment(t *testing.T) {
	slowLibrary := plan.File{Guest: "/lib/x.so", SHA256: "slow"}
	donor := recipe("b", "other", plan.File{Guest: "/etc/note"}, slowLibrary)
	base := recipe("a", "one", plan.File{Guest: "/lib/x.so", SHA256: "fast"})
	for name, c := range map[string]struct {
		mixture func(setup int) (record.Sample, error) // with the slow library
		want    string
	}{
		"a slower library": {func(int) (record.Sample, error) { return record.Sample{Real: 2, Output: 500}, nil },
			"/lib/x.so"},
		"it does not run": {func(int) (record.Sample, error) {
			return record.Sample{},
				&record.Failure{Message: "exit status 127"}
		}, ""},
		"it prints other text": {func(int) (record.Sample, error) { return record.Sample{Real: 2, Output: 30}, nil },
			""},
		"it hangs": {func(int) (record.Sample,
			error) {
			return record.Sample{Real: 30, Output: 500, TimedOut: true}, nil
		}, ""},
		"one unlucky set-up": {func(setup int) (record.Sample, error) {
			return record.Sample{Real: float64(3 - setup), Output: 500}, nil
		}, ""},
	} {
		x := Experiment{Metric: seconds, MaxTrials: 10,
			Base:     Side{Recipe: base, Image: &bootable.Image{}, Samples: []record.Sample{{Real: 1, Output: 500}}},
			Donor:    Side{Recipe: donor, Image: &bootable.Image{}, Samples: []record.Sample{{Real: 2, Output: 500}}},
			Suspects: []evidence.Share{{File: "/usr/lib/x.so", Extra: 1}},
			Measure: func(_ context.Context, r plan.Recipe, setup int) (Measurement, error) {
				if !slices.Contains(r.Layers[0].Files, slowLibrary) {
					return Measurement{Samples: []record.Sample{{Real: 1, Output: 500}}}, nil
				}
				sample, err := c.mixture(setup)
				return Measurement{Samples: []record.Sample{sample}}, err
			}}
		result, err := x.Run(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		if culprit := result.Culprit(); culprit != nil {
			got = names(culprit.Parts)
		}
		if got != c.want || names(result.Trials[0].Parts) != "/lib/x.so" {
			t.Errorf("%s: got %+v", name, result)
		}
	}
}

func TestTheHostsLoadIsNoCulprit(t *testing.T) {
	times := func(seconds float64) []record.Sample { return []record.Sample{{Real: seconds}} }
	x := Experiment{Metric: seconds, Base: Side{Samples: times(1)}, Donor: Side{Samples: times(2)}}
	if trial := x.judge(Measurement{times(2), times(2)}); trial.Share != 0 {
		t.Errorf("a mixture that is slow while the base is slow too: %+v", trial)
	}
	if trial := x.judge(Measurement{times(6), times(3)}); !trial.Reproduces() || trial.Value != 2 {
		t.Errorf("one that takes twice as long as the base beside it: %+v", trial)
	}
}

func TestAMixtureThatFallsShortWithinItsNoiseIsMeasuredAgain(t *testing.T) {
	noisy := []record.Sample{{Real: 1.8}, {Real: 2}, {Real: 2.2}}
	x := Experiment{Metric: seconds, Base: Side{Samples: []record.Sample{{Real: 1}}}, Donor: Side{Samples: noisy},
		Measure: func(_ context.Context, _ plan.Recipe, setup int) (Measurement, error) {
			return Measurement{Samples: []record.Sample{{Real: []float64{1.65, 2, 1.95, 2.05}[setup-1]}}}, nil
		}}
	if trial, err := x.try(t.Context(), t.TempDir(), nil); err != nil || !trial.Reproduces() {
		t.Errorf("got %+v, %v", trial, err)
	}
}

func TestASideMayLackAPart(t *testing.T) {
	parts := recipeParts(recipe("a", "cure"), recipe("b", "", plan.File{Guest: "/new", SHA256: "aa"}))
	if len(parts) != 2 || parts[0].Absent != [2]bool{true, false} || parts[1].Absent != [2]bool{false, true} {
		t.Errorf("got %+v and %+v", parts[0].Part, parts[1].Part)
	}
}

func TestAllPartsMakeTheDonor(t *testing.T) {
	base := recipe("a", "one", plan.File{Guest: "/gone"}, plan.File{Guest: "/same", Host: "/x"})
	donor := recipe("b", "other", plan.File{Guest: "/new"}, plan.File{Guest: "/same", Host: "/y"})
	donor.Memory, donor.Image.Kernel, donor.Layers[0].Reboot = 1<<30, &image.Kernel{Append: "nosmt"}, true
	donor.Layers = append(donor.Layers, plan.NamedLayer{Name: "variant v", Layer: plan.Layer{Setup: "v"}})
	before, parts := plan.Digest(base), recipeParts(base, donor)
	r := mixture(base, donor, parts)
	if len(parts) != 6 || len(recipeParts(r, donor)) != 0 || plan.Digest(base) != before {
		t.Errorf("the parts %v give %+v", parts, r)
	}
}

func TestAKernelIsBootedDirectlyAndOutlastsAReboot(t *testing.T) {
	kernel := &part{Part: evidence.Part{Kind: evidence.KernelPart},
		copies: []fileCopy{{"/boot/vmlinuz", "/boot/vmlinuz"}}}
	for reboots, wantLayers := range map[bool]int{false: 1, true: 2} {
		base, donor := recipe("a", "one"), recipe("b", "one")
		base.Layers[0].Reboot, donor.Image.Version = reboots, "bookworm"
		var got plan.Recipe
		fetched := false
		x := Experiment{Metric: seconds,
			Base:  Side{Recipe: base, Image: &bootable.Image{}, Samples: []record.Sample{{Real: 1}}},
			Donor: Side{Recipe: donor, Samples: []record.Sample{{Real: 2}}},
			Ask: func(_ context.Context, _ plan.Recipe, script string, _ io.Writer) error {
				fetched = strings.Contains(script, "/boot/vmlinuz")
				return nil
			},
			Measure: func(_ context.Context, r plan.Recipe, _ int) (Measurement, error) {
				got = r
				return Measurement{Samples: []record.Sample{{Real: 2}}}, nil
			}}
		if _, err := x.try(t.Context(), t.TempDir(), []*part{kernel}); err != nil {
			t.Fatal(err)
		}
		if got.KernelOf == nil || got.KernelOf.Version != "bookworm" || fetched != reboots ||
			len(got.Layers) != wantLayers || got.Layers[0].Reboot {
			t.Errorf("with a reboot: %t; the kernel's copy was fetched: %t; the mixture is %+v", reboots, fetched, got)
		}
	}
}

// listing returns inventory.sh's lines for packages given as name|version|provides|depends.
func listing(lines ...string) inventory {
	return parseInventory("installed " + strings.ReplaceAll(strings.Join(lines, "\ninstalled "), "|",
		"\t") + "\nfile /usr/bin/python3.11\n")
}

func TestAPackageComesWithWhatAnUpgradeWouldBring(t *testing.T) {
	base := listing("libc6|2.31-13||", "libc-bin|2.31-13||libc6 (>> 2.31), libc6 (<< 2.32)", "ls|8||libc6 (>= 2.28)",
		"zlib|1:1.2||libc6",
		"libssl3|3.0||", "mawk|1|awk|", "app|1||libssl3", "python3|3.9||python3.9", "python3.9|3.9||")
	donor := listing("libc6|2.36-9||", "libc-bin|2.36-9||libc6 (>> 2.36), libc6 (<< 2.37)",
		"ls|9||libc6 (>= 2.34), awk", "zlib|1:1.10||libc6 (>= 2.14)",
		"libssl3t64|3.5|libssl3 (= 3.5)|", "mawk|2|awk|", "app|2||libssl3 (>= 3.2), zlib (>= 1:1.3)",
		"python3|3.11||python3.11", "python3.11|3.11||")
	needs := func(p *part) string {
		var all []evidence.Part
		for _, p := range closure([]*part{p}) {
			all = append(all, p.Part)
		}
		return names(all)
	}
	parts := packageParts(base.packages, donor.packages)
	for name, want := range map[string]string{"libc6": "libc-bin libc6", "ls": "libc-bin libc6 ls", "zlib": "zlib",
		"app": "app libssl3t64 zlib"} {
		if got := needs(parts[name]); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	x := Experiment{Donor: Side{Loaded: []evidence.Binary{{Path: "/usr/bin/python3.11", MD5: "x", Package: "python3.11",
		LinkPackage: "python3"}}}}
	if leads := x.softwareParts(base, donor); len(leads) != 1 || needs(leads[0]) != "python3 python3.11" {
		t.Errorf("a program that is run through a link: %v", leads)
	}
}

func TestScriptsAndDataThatDifferAreParts(t *testing.T) {
	base := parseInventory("aa  /app/main.py\nbb  /etc/same\ncc  /usr/share/zone\ninstalled tzdata\t1\t\t\n")
	donor := parseInventory("a2  /app/main.py\nbb  /etc/same\nc2  /usr/share/zone\ndd  /proc/stat\n" +
		"owner tzdata: /usr/share/zone\ninstalled tzdata\t2\t\t\n")
	x := Experiment{Donor: Side{Used: []string{"/proc/stat", "/app/main.py", "/etc/same", "/missing",
		"/usr/share/zone"}}}
	if got := fmt.Sprint(x.softwareParts(base, donor)); got != "[file  /app/main.py package  tzdata]" {
		t.Errorf("got %s", got)
	}
}

func TestFilesTakeThePlaceOfTheirRole(t *testing.T) {
	parts := fileParts([]evidence.Binary{{Path: "/lib/libz.so.1.2"}, {Path: "/lib/libc-2.31.so"},
		{Path: "/lib/ld-2.31.so"}},
		[]evidence.Binary{{Path: "/usr/lib/libz.so.1.3"}, {Path: "/lib/libc.so.6"}, {Path: "/lib/ld-linux.so.2"},
			{Path: "/lib/libnew.so.1"}})
	if got := fmt.Sprint(parts[0].copies, parts[0].needs,
		parts[1].needs); got != "[{/usr/lib/libz.so.1.3 /lib/libz.so.1.2}] [file  /lib/libnew.so.1] "+
		"[file  /lib/ld-linux.so.2]" {
		t.Errorf("got %s", got)
	}
}

func TestFreeBSDSaysWhatCannotBeSwapped(t *testing.T) {
	said, spec := evidence.Cause(""), image.Spec{Kind: image.FreeBSD}
	x := Experiment{Base: Side{Recipe: plan.Recipe{Image: spec}, Image: &bootable.Image{ID: "a"}},
		Donor: Side{Recipe: plan.Recipe{Image: spec},
			Image: &bootable.Image{ID: "b"}}, Gap: func(g evidence.Gap) { said = g.Cause }}
	if result, err := x.Run(t.Context()); err != nil || len(result.Trials) != 0 || said != evidence.OneSystem {
		t.Errorf("got %+v, %q, %v", result, said, err)
	}
}

func TestAContainerImageSaysThatItsKernelCannotBeSwapped(t *testing.T) {
	var said evidence.Cause
	x := Experiment{
		Base: Side{Recipe: plan.Recipe{Image: image.Spec{Kind: image.Debian}},
			Image: &bootable.Image{ID: "a", GuestKernel: "/boot/vmlinuz"}},
		Donor: Side{Recipe: plan.Recipe{Image: image.Spec{Kind: image.Container}}, Image: &bootable.Image{ID: "b"}},
		Gap:   func(g evidence.Gap) { said = g.Cause },
		Ask: func(_ context.Context, r plan.Recipe, _ string, stdout io.Writer) error {
			_, err := fmt.Fprintln(stdout, "kernel", r.Image.Kind)
			return err
		}}
	if parts, err := x.imageParts(t.Context()); err != nil || len(parts) != 0 || said != evidence.FixedKernel {
		t.Errorf("got %v, %q, %v", parts, said, err)
	}
}

func TestADamagedArchiveIsTheGuestsFailure(t *testing.T) {
	if err := repack(io.Discard, strings.NewReader(strings.Repeat("x", 2000)), nil); !errors.As(err,
		new(*record.Failure)) {
		t.Errorf("got %v", err)
	}
}
