package matrix

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
)

// workload puts lines into a workload; the first is line 4 of the file.
func workload(lines ...string) string {
	return oneRelease + "workloads:\n- name: w\n  " + strings.Join(lines, "\n  ") + "\n"
}

// release makes line 2 of the file that release.
func release(entry string) string { return oneWorkload + "releases: [" + entry + "]\n" }

// commits makes line 2 of the file an entry with those keys under "git".
func commits(keys string) string {
	return release("{image: debian/trixie, files: {/a: a}, git: {" + keys + "}}")
}

// known makes line 3 of the file that entry.
func known(entry string) string {
	return release("debian/bookworm, debian/trixie") + "known: [" + entry + "]\n"
}

// mistakes are wrong files. Those marked shape are also wrong by the JSON Schema.
var mistakes = []struct {
	text       string
	line       int
	key, words string
	shape      bool
}{
	{"", 0, "", "is empty", false},
	{"\ufeff# nothing\n---\n", 0, "", "is empty", false},
	{"- a\n", 1, "", "found a list", true},
	{least + "---\n" + least, 4, "", "second YAML document", false},
	{least + "# caf\xe9\n", 3, "", "in UTF-8", false},
	{"v\x00e\x00r\x00", 1, "", "in UTF-8", false}, // UTF-16 without a mark
	{least + "\x1b\n", 3, "", "control character", false},
	{"```yaml\n" + least + "```\n", 1, "", "not valid YAML", false},
	{"version:\u00a01\n" + least, 2, "releases", "not valid YAML", false},
	{"releases:\n\t- debian/bookworm\n", 2, "", "not tabs", false},
	{"version:\u00a01\nclock: wall\n", 2, "clock", "no-break spaces", false},
	{workload("run: echo a: b"), 4, "run", "in quotes", false},
	{workload("run: 'ls", "control: ls"), 4, "run", "close the quote", false},
	{workload("run: ls", "size: n") + " setup: x\n", 6, "setup", "indentation", false},
	{workload("run: *.c"), 4, "run", "special character", false},
	{oneRelease + "workloads: &a [*a]", 2, "", "part of what it stands for", false},

	{oneWorkload, 1, "", `"releases" is missing`, true},
	{oneRelease + "workloads: []", 2, "workloads", "at least one", true},
	{least + "clock: wall\nclock: wall", 4, "clock", "first given on line 3", false},
	{"novelty: 1\nversion: 2\n" + least, 2, "version", "reads version 1", true},
	{least + "treshold: 5%", 3, "treshold", `did you mean "threshold"?`, true},
	{least + "Clock: wall", 3, "Clock", `did you mean "clock"?`, true},
	{least + "memory: 1G", 3, "memory", `under "machine"`, true},
	{least + "machine: {ram: 1G}", 3, "machine.ram", `did you mean "memory"?`, true},
	{least + "machine: {memory: 512}", 3, "machine.memory", "no unit", true},
	{least + "machine: {memory: 1K}", 3, "machine.memory", "from 32M", false},
	{least + "machine: {cpus: 0}", 3, "machine.cpus", "from 1 to 64", true},
	{least + "clock: real", 3, "clock", `did you mean "wall"?`, true},
	{least + "clock:", 3, "clock", "value is missing", true},
	{least + "threshold: 0.05", 3, "threshold", "did you mean 5%?", true},
	{least + "threshold: .nan", 3, "threshold", "such as 5%", false},
	{least + "threshold: 0%", 3, "threshold", "above zero", false},
	{least + "samples: {min: 2.7}", 3, "samples.min", "whole number", true},
	{least + "samples: {min:3}", 3, "samples.min:3", "space after the colon", true},
	{least + "samples: {max: 1001}", 3, "samples.max", "to 1000", true},
	{least + "samples: {min: 9, max: 4}", 3, "samples.min", "more than max", false},

	{release("debian/bokworm"), 2, "releases[0]", `did you mean "debian/bookworm"?`, false},
	{release("5.0"), 2, "releases[0]", `did you mean "freebsd/5.0"?`, true},
	{release("freebsd/5.10"), 2, "releases[0]", `unknown image "freebsd/5.10"`, false},
	{release("debian/trixie, ~"), 2, "releases[1]", "entry is empty", true},
	{release("debian/trixie, {image: debian/trixie, arch: i386}"), 2, "releases[1]", `duplicate release name "trixie"`, false},
	{release("{name: a}"), 2, "releases[0]", `"image" is missing`, true},
	{release(`{name: "a\nb", image: debian/trixie}`), 2, "releases[0].name", "one line", false},
	{release("{image: debian/trixie, arch: x86_64}"), 2, "releases[0].arch", `did you mean "amd64"?`, true},
	{release("{image: freebsd/6.2, arch: amd64}"), 2, "releases[0].arch", "i386", false},
	{release("{image: freebsd/6.2, packages: [bc]}"), 2, "releases[0].packages", "for Debian images", false},
	{release("{image: freebsd/6.2, kernel: k}"), 2, "releases[0].kernel", "only a Debian image", false},
	{release("{image: freebsd/6.2, media: missing}"), 2, "releases[0].media", "/project/missing", false},
	{release("{image: debian/trixie, media: ./x.iso}"), 2, "releases[0].media", "Debian mirror", false},
	{release("{image: debian/trixie, reboot: maybe}"), 2, "releases[0].reboot", "true or false", true},
	{release("{image: debian/trixie, files: {/a: missing}}"), 2, "releases[0].files./a", "does not exist", false},
	{release("{image: debian/trixie, files: {/a/: x}}"), 2, "releases[0].files./a/", "is a folder", false},
	{release("{image: debian/trixie, files: {/: folder}}"), 2, "releases[0].files./", "root folder", true},
	{release("{image: debian/trixie, kernel: folder}"), 2, "releases[0].kernel", "not a regular file", false},
	{release("{image: debian/trixie, build: make}"), 2, "releases[0].build", `under "git"`, true},
	{commits("build: make"), 2, "releases[0].git", "exactly one", true},
	{commits("range: a..b, tags: v*"), 2, "releases[0].git", "exactly one", true},
	{commits("range: v1"), 2, "releases[0].git.range", "two dots", true},
	{commits("range: a...b"), 2, "releases[0].git.range", "two dots", false},
	{commits("refs: [main, main]"), 2, "releases[0]", "duplicate release name", false},
	{commits("refs: [main, missing]"), 2, "releases[0].git.refs[1]", "no such ref", false},
	{commits("refs: [main], repo: missing"), 2, "releases[0].git.repo", "does not exist", false},
	{release("{image: debian/trixie, git: {refs: [main]}}"), 2, "releases[0]", "would be the same", false},
	{release("{image: debian/trixie, git: {refs: [main]}, files: {/a: ../a}}"), 2, "releases[0].files./a", "leaves it", false},
	{release("{image: debian/trixie, files: {./a: /b}}"), 2, "releases[0].files../a", "not absolute", true},
	{release("{image: debian/trixie, files: {/a: x, //a: y}}"), 2, "releases[0].files.//a", "duplicate guest path", false},
	{release("{image: debian/trixie, disk: 4G}"), 2, "releases[0].disk", `under "machine"`, true},
	{release("{image: debian/trixie, disk: {path: d, key: k}}"), 2, "releases[0].image", "remove one", true},
	{release("{disk: {path: d}}"), 2, "releases[0].disk", `"key" is missing`, true},
	{release("{disk: {path: d, key: k, host_key: ./k.pub}}"), 2, "releases[0].disk.host_key", "ssh-ed25519", false},

	{workload("comand: ls"), 4, "workloads[0].comand", `unknown key "comand"`, true},
	{workload("setup: ls"), 3, "workloads[0]", `"run" is missing`, true},
	{workload("run: ' '"), 4, "workloads[0].run", "command is empty", false},
	{workload("run: [ -f x ]"), 4, "workloads[0].run", "in quotes", true},
	{workload("run: {{n}}"), 4, "workloads[0].run", "in quotes", false},
	{workload("run:", "- ls"), 4, "workloads[0].run", `below a "|"`, true},
	{workload("run: grep ' #' f"), 4, "workloads[0].run", "start of a comment", false},
	{workload("run: ls", "verify: ! grep -q x f"), 5, "workloads[0].verify", `leading "!"`, false},
	{workload("run: ls", "timeout: 30"), 5, "workloads[0].timeout", "did you mean 30s?", true},
	{workload("run: ls", "timeout: -1s"), 5, "workloads[0].timeout", "from 1ms", true},
	{workload("run: ls", "ok_exit: [256]"), 5, "workloads[0].ok_exit[0]", "0 to 255", true},
	{workload("run: ls", "only: [bookwrom]"), 5, "workloads[0].only[0]", `did you mean "bookworm"?`, false},
	{workload("run: ls", "only: []"), 5, "workloads[0].only", "at least one", true},
	{workload("run: ls", "packages: [--force]"), 5, "workloads[0].packages[0]", "not a Debian package name", true},
	{workload("run: ls", "params: {a-b: 1}"), 5, "workloads[0].params.a-b", "shell variable", true},
	{workload("run: ls", "params: {SLOWSINCE_OS: x}"), 5, "workloads[0].params.SLOWSINCE_OS", "tool's own", true},
	{workload("run: ls", "params: {n: [1, 1]}"), 5, "workloads[0].params.n[1]", "duplicate value", false},
	{workload("run: ls", `params: {n: "\0"}`), 5, "workloads[0].params.n", "NUL", false},
	{workload("run: ls", "params: {n: 1}", "size: m"), 6, "workloads[0].size", `did you mean "n"?`, false},
	{workload("run: ls", "params: {n: 1M}", "size: n"), 6, "workloads[0].size", "${n}M", false},
	{workload("run: ls") + "- {name: w, run: ls}", 5, "workloads[1].name", "first used on line 3", false},
	{workload("use: multi-uid"), 4, "workloads[0].use", "multi-uid-ls", true},
	{workload("use: multi-uid-ls", "params: {user: 5}"), 5, "workloads[0].params.user", `did you mean "users"?`, false},
	{workload("use: multi-uid-ls", "params: {users: 2.7}"), 5, "workloads[0].params.users", "whole number", false},
	{workload("use: multi-uid-ls", "params: {users: [5, 0]}"), 5, "workloads[0].params.users[1]", "from 1", false},
	{"releases: [freebsd/6.2]\nworkloads: [{name: w, run: ls, packages: [grep]}]", 2, "workloads[0].packages", `"6.2" is FreeBSD`, false},
	{"releases: [disk: {path: d, key: k}]\nworkloads: [{name: w, run: ls, packages: bc}]", 2, "workloads[0].packages", "your own disk", false},

	{least + "variants: [{name: v, run: ls}]", 3, "variants[0].run", "in a workload", true},
	{least + "variants: [{name: v}, {name: v}]", 3, "variants[1].name", "duplicate variant", false},
	{known("{workload: x, from: bookworm, to: trixie}"), 3, "known[0].workload", "unknown workload", false},
	{known("{workload: w, from: trixie, to: bookworm}"), 3, "known[0].to", "does not come after", false},
	{known("{workload: w, from: bookworm}"), 3, "known[0]", `"to" is missing`, true},
	{known("{workload: w, from: bookworm, to: trixie, variant: v}"), 3, "known[0].variant", "there are none", false},
	{known("{workload: w, from: bookworm, to: trixie, max_ratio: 0.5}"), 3, "known[0].max_ratio", "at least 1", true},
}

func TestMistakes(t *testing.T) {
	for _, c := range mistakes {
		_, err := read(c.text)
		var got *Error
		if !errors.As(err, &got) || got.Line != c.line || got.Key != c.key || !strings.Contains(got.Problem, c.words) {
			t.Errorf("%s\n got %v\nwant line %d, key %q, %q", c.text, err, c.line, c.key, c.words)
		}
	}
}

func TestLimits(t *testing.T) {
	bomb, sweeps, line := "a0: &a0 [x, x]\n", "", ""
	for i := range 80 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
		sweeps += fmt.Sprintf("p%d: [1, 2, 3], ", i)
	}
	for i := range plan.MaxReleases + 1 {
		line += fmt.Sprintf("{name: r%d, image: debian/trixie}, ", i)
	}
	for text, want := range map[string]string{
		least + strings.Repeat("#", maxFileBytes): "limit of 1M",
		bomb: "aliases expand",
		workload("run: ls", "params: {"+sweeps+"}"): "limit is 100000",
		release(line):               "limit of 1000 releases",
		strings.Repeat("[", 50_000): "max depth",
	} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: %v, want %q", text, err, want)
		}
	}
}
