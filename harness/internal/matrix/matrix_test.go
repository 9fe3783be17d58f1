package matrix

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/image"
)

// anyHost has every file that is not called missing or folder.
type anyHost struct{}

func (anyHost) mode(path string) (fs.FileMode, error) {
	switch filepath.Base(path) {
	case "missing":
		return 0, fs.ErrNotExist
	case "folder":
		return fs.ModeDir, nil
	}
	return 0o755, nil
}

func (h anyHost) describe(path string) (plan.File, error) {
	mode, err := h.mode(path)
	return plan.File{Host: path, Mode: 0o755, SHA256: "sum of " + filepath.Base(path), Folder: mode.IsDir()}, err
}

func read(text string) (*plan.Plan, error) {
	return parse(context.Background(), "/project/m.yaml", []byte(text), anyHost{})
}

func mustRead(t *testing.T, text string) *plan.Plan {
	t.Helper()
	p, err := read(text)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

const (
	oneRelease  = "releases: [debian/bookworm]\n"
	oneWorkload = "workloads: [{name: w, run: ls}]\n"
	least       = oneRelease + oneWorkload
)

const everyKey = `version: 1
clock: wall
threshold: 2.5%
memory_threshold: 20%
samples: {min: 6, max: 12}
machine: {memory: 1G, cpus: 2, disk: 4G}
releases:
  - {name: 5.10, image: freebsd/5.1, media: ./disc1.iso, machine: {memory: 128M}}
  - name: café
    image: debian/bookworm
    arch: i386
    media: https://mirror.example/debian
    kernel: ./bzImage
    append: mitigations=off
    files: {/usr/bin/../bin/grep: build/grep}
    packages: [zlib1g, bc]
    setup: ldconfig
    reboot: true
  - disk: {path: /disks/old.qcow2, key: ../id_rsa, os: freebsd}
workloads:
  - name: lookup
    only: [café]
    packages: [grep, bc, grep]
    files: {/data: data}
    params: {n: [1, 2.50], v: 010, s: "7", on: true}
    size: n
    setup: |
      one
      two
    prepare: p
    run: true
    control: c # a comment
    verify: "! v"
    ok_exit: [0, 1]
    timeout: 1m30s
    threshold: 10%
variants:
  - {name: tuned, only: 5.10, setup: s}
known:
  - {workload: lookup, variant: "", params: {n: 2.50}, from: 5.10, to: old, max_ratio: 1.5}
`

func TestEveryKey(t *testing.T) {
	p := mustRead(t, everyKey)
	number := func(text string) plan.Value { return plan.Value{Text: text, Literal: true} }
	equal(t, "clock", p.Clock, plan.Wall)
	equal(t, "samples", p.Samples, plan.Samples{Min: 6, Max: 12})
	equal(t, "releases", p.Releases, []plan.Release{
		{Name: "5.10", Memory: 128 << 20, CPUs: 2,
			Image: image.Spec{Kind: image.FreeBSD, Version: "5.1", Arch: "i386", Media: "/project/disc1.iso", DiskSize: 4 << 30}},
		{Name: "café", Memory: 1 << 30, CPUs: 2, Packages: []string{"bc", "zlib1g"},
			Image: image.Spec{Kind: image.Debian, Version: "bookworm", Arch: "i386", Media: "https://mirror.example/debian", DiskSize: 4 << 30,
				Kernel: &image.Kernel{Path: "/project/bzImage", SHA256: "sum of bzImage", Append: "mitigations=off"}},
			Layer: plan.Layer{Setup: "ldconfig", Reboot: true,
				Files: []plan.File{{Guest: "/usr/bin/grep", Host: "/project/build/grep", Mode: 0o755, SHA256: "sum of grep"}}}},
		{Name: "old", Memory: 1 << 30, CPUs: 2, Image: image.Spec{Kind: image.OwnDisk, Arch: "i386",
			Disk: &image.Disk{Path: "/disks/old.qcow2", SHA256: "sum of old.qcow2", OS: "freebsd", User: "root", Key: "/id_rsa", Bus: "ide"}}},
	})
	equal(t, "workloads", p.Workloads, []plan.Workload{{
		Name: "lookup", Only: []string{"café"}, Packages: []string{"bc", "grep"},
		Files: []plan.File{{Guest: "/data", Host: "/project/data", Mode: 0o755, SHA256: "sum of data"}},
		Params: []plan.Param{
			{Name: "n", Values: []plan.Value{number("1"), number("2.50")}}, {Name: "v", Values: []plan.Value{{Text: "010"}}},
			{Name: "s", Values: []plan.Value{{Text: "7"}}}, {Name: "on", Values: []plan.Value{number("true")}}},
		Size: "n", Setup: "one\ntwo\n", Prepare: "p", Run: "true", Control: "c", Verify: "! v",
		OKExit: []int{0, 1}, Timeout: 90 * time.Second, Threshold: 0.1, MemoryThreshold: 0.2,
	}})
	equal(t, "variants", p.Variants, []plan.Variant{{Name: "tuned", Only: []string{"5.10"}, Layer: plan.Layer{Setup: "s"}}})
	equal(t, "known", p.Known, []plan.Known{
		{Workload: "lookup", Variant: new(""), Params: plan.Params{"n": number("2.50")}, From: "5.10", To: "old", MaxRatio: 1.5}})
}

func TestDefaults(t *testing.T) {
	equal(t, "plan", mustRead(t, "releases: [debian/trixie, freebsd/5.0]\nvariants:\n"+oneWorkload), &plan.Plan{
		Clock: plan.Instructions, CrossCheck: true, Samples: plan.Samples{Min: 3, Max: 30},
		Releases: []plan.Release{
			{Name: "trixie", Image: image.Spec{Kind: image.Debian, Version: "trixie", Arch: "amd64"}, Memory: 1 << 30, DefaultMemory: true, CPUs: 1, CPU: "x86-64-v3"},
			{Name: "5.0", Image: image.Spec{Kind: image.FreeBSD, Version: "5.0", Arch: "i386"}, Memory: 256 << 20, DefaultMemory: true, CPUs: 1}},
		Workloads: []plan.Workload{{Name: "w", Run: "ls", OKExit: []int{0}, Timeout: time.Minute, Threshold: 0.05}},
	})
	equal(t, "a high min", mustRead(t, least+"samples: {min: 50}").Samples, plan.Samples{Min: 50, Max: 50})
	equal(t, "a low max", mustRead(t, least+"samples: {max: 2}").Samples, plan.Samples{Min: 2, Max: 2})
}

func TestBuiltIn(t *testing.T) {
	p := mustRead(t, oneRelease+`threshold: 3%
workloads:
  - use: multi-uid-ls
  - {use: multi-uid-ls, name: few, params: {users: [10, "20"]}, timeout: 5s, control: ""}`)
	stock, few := p.Workloads[0], p.Workloads[1]
	if stock.Name != "multi-uid-ls" || stock.Size != "users" || stock.Control == "" || stock.Threshold != 0.03 {
		t.Errorf("as it comes: %+v", stock)
	}
	want := stock
	want.Name, want.Timeout, want.Control = "few", 5*time.Second, ""
	want.Params = []plan.Param{{Name: "users", Values: []plan.Value{plan.Int(10), plan.Int(20)}}}
	equal(t, "overridden", few, want)
}

func TestAliasesAndMerges(t *testing.T) {
	equal(t, "plan", mustRead(t, oneRelease+"workloads:\n- &base {name: a, run: &cmd ls, timeout: 5s}\n- {<<: *base, name: b, control: *cmd}"),
		mustRead(t, oneRelease+"workloads:\n- {name: a, run: ls, timeout: 5s}\n- {name: b, run: ls, control: ls, timeout: 5s}"))
}

func TestAsPeopleSaveIt(t *testing.T) {
	wide := func(order binary.AppendByteOrder, text string) string {
		var data []byte
		for _, unit := range utf16.Encode([]rune(text)) {
			data = order.AppendUint16(data, unit)
		}
		return string(data)
	}
	crlf := strings.ReplaceAll(everyKey, "\n", "\r\n")
	for name, text := range map[string]string{
		"BOM":                 "\ufeff" + everyKey,
		"CRLF":                crlf,
		"CR":                  strings.ReplaceAll(everyKey, "\n", "\r"),
		"UTF-16LE":            wide(binary.LittleEndian, "\ufeff"+crlf),
		"UTF-16BE":            wide(binary.BigEndian, "\ufeff"+everyKey),
		"comment and markers": "# mine\n---\n" + everyKey + "---\n",
		"letter case":         strings.NewReplacer("debian/bookworm", "Debian/BookWorm", "freebsd/", "FreeBSD/", "wall", "Wall").Replace(everyKey),
		"units":               strings.NewReplacer("1G", "1024 MiB", "4G", "4gb", "10%", "10 %", "1m30s", "90 s").Replace(everyKey),
	} {
		t.Run(name, func(t *testing.T) { equal(t, "plan", mustRead(t, text), mustRead(t, everyKey)) })
	}
}

func TestLoadDigestsHostFiles(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"tool": "abc", "m.yaml": least + "variants: [{name: v, files: {/bin/tool: tool}}]"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Chmod(filepath.Join(dir, "tool"), 0o751|fs.ModeSetuid); err != nil {
		t.Fatal(err)
	}
	p, err := Load(t.Context(), filepath.Join(dir, "m.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "files", p.Variants[0].Files, []plan.File{{Guest: "/bin/tool", Host: filepath.Join(dir, "tool"), Mode: 0o4751,
		SHA256: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"}})

	for path, want := range map[string]string{filepath.Join(dir, "none.yaml"): "slowsince init", dir: "is a directory", "/dev/zero": "larger than the limit"} {
		if _, err := Load(t.Context(), path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Load(%s): %v, want %q", path, err, want)
		}
	}
}

func TestLoadFromStdin(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("m", []byte(least+"variants: [{name: v, files: {/m: m}}]"), 0o600); err != nil {
		t.Fatal(err)
	}
	defer func(old *os.File) { os.Stdin = old }(os.Stdin)
	os.Stdin, _ = os.Open("m")
	defer os.Stdin.Close()
	if p, err := Load(t.Context(), Stdin); err != nil || !filepath.IsAbs(p.Variants[0].Files[0].Host) {
		t.Fatal(p, err)
	}
	if _, err := Load(t.Context(), Stdin); err == nil || !strings.HasPrefix(err.Error(), "stdin: the file is empty") {
		t.Error(err)
	}
}

func TestStarter(t *testing.T) {
	equal(t, "warnings", Warnings(mustRead(t, Starter)), nil)
	p := mustRead(t, regexp.MustCompile(`(?m)^( *)# (- |  \w+:|  - |variants:|known:|    setup:)`).ReplaceAllString(Starter, "$1$2"))
	equal(t, "with its comments taken off", []int{len(p.Releases), len(p.Workloads), len(p.Variants), len(p.Known)}, []int{4, 2, 1, 1})
}

func TestTheProcessorIsHeldToCPUsOnlyIfTheFileNamesThem(t *testing.T) {
	for machine, want := range map[string]int{"": 0, "machine: {cpus: 1}": 1, "machine: {cpus: 2}": 2} {
		p := mustRead(t, least+machine)
		equal(t, machine, p.Recipe(p.Units()[0]).Cores, want)
	}
}

func TestWarnings(t *testing.T) {
	for text, want := range map[string]string{
		least + "variants: [{name: v, files: {/boot/k: k}}]":                "no effect without",
		least + "variants: [{name: v, files: {/boot/k: k}, reboot: true}]":  "",
		least + "variants: [{name: v}]":                                     "changes nothing",
		oneRelease + "workloads: [{name: w, run: ls, files: {/boot/k: k}}]": "only a release or a variant",
		strings.Replace(everyKey, "{n: 2.50}", "{n: 2.5}", 1):               "never has",
	} {
		if got := strings.Join(Warnings(mustRead(t, text)), "\n"); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s\nwarns %q, want %q", text, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(everyKey)
	f.Add(Starter)
	for _, c := range mistakes {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := read(text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "/project/m.yaml") {
				t.Fatalf("the error does not name the file: %v", err)
			}
			return
		}
		Warnings(p)
		// A plan must come back from a manifest as it went in, or no run of it could be resumed.
		var back plan.Plan
		if data, err := json.Marshal(p); err != nil {
			t.Fatal(err)
		} else if err := json.Unmarshal(data, &back); err != nil {
			t.Fatal(err)
		}
		if difference := plan.Difference(p, &back); difference != "" || len(p.Units()) == 0 {
			t.Fatalf("%d units; %s", len(p.Units()), difference)
		}
	})
}
