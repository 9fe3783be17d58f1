package agent

import (
	"fmt"
	"strings"
	"testing"
)

func TestAbnormalExit(t *testing.T) {
	ended := func(status int, name string) []Exit { return []Exit{{Name: name, Status: status, Abnormal: true}} }
	for _, c := range []struct {
		script, stderr string
		accounts       []Exit
		want           string
	}{
		{"a | b", "", ended(132, "perl"), "perl was killed by SIGILL"},
		{"a 2>&1 | b && c", "", ended(143, "a"), "a was killed by SIGTERM"},
		{"x 2>/dev/null | b", "", ended(127, "sh"), "not found"},
		{"./bench.sh", "./bench.sh: 3: x: not found\n", nil, "not found"},
		{"bash b", "b: line 3: x: command not found\n", nil, "not found"},
		{"bash b", "b: line 3:   123 Segmentation fault      (core dumped) ./x\n", nil, "killed by SIGSEGV"},
		{"sh -c 'x | y'", "Aborted (core dumped)\n", nil, "killed by SIGABRT"},
		{"x | wc", "x: /lib/libc.so.6: version `GLIBC_2.34' not found (required by x)\n", nil, "could not be loaded"},
		{"server & work", "", []Exit{*ExitOnConsole("pid 7 (work), uid 0, was killed: out of swap space\r")},
			"the kernel killed work (out of swap space)"},
		{"a | b", "", []Exit{*ExitOnConsole("pid 7 (a), jid 0, uid 0: exited on signal 6 (core dumped)")}, "SIGABRT"},
		{"server & work", "", ended(139, "server"), "server was killed by SIGSEGV"},

		{"server & work; kill $!; wait || :", "Terminated\n", ended(143, "server"), "<nil>"},
		{`[ -z "$(command -v x)" ] || x`, "", ended(127, "sh"), "<nil>"},
		{"make", "", []Exit{{Name: "conftest", Status: 139}}, "<nil>"},
		{"lookup key", "key: not found\n", nil, "<nil>"},
		{"work", "Aborted by the user\n3 files not found\n", nil, "<nil>"},
		{"allowed | b", "", ended(136, "allowed"), "<nil>"},
	} {
		got := Result{Stderr: c.stderr, Exits: c.accounts}.AbnormalExit(c.script, true, []int{0, 136})
		if !strings.Contains(fmt.Sprint(got), c.want) {
			t.Errorf("%q with %q: got %v, want %s", c.script, c.stderr, got, c.want)
		}
	}
	trying := Result{Stderr: "./configure: line 9: x: command not found\n"}
	if got := trying.AbnormalExit("./configure", false, nil); got != nil {
		t.Errorf("a program that setup runs may try commands, but got %v", got)
	}
}

func TestHint(t *testing.T) {
	for want, got := range map[string]string{
		"machine.cpu": Hint(132, ""),
		"newer libc":  Hint(1, "x: /lib/libc.so.6: version `GLIBC_2.34' not found (required by x)"),
		"libz.so.1":   Hint(127, "x: error while loading shared libraries: libz.so.1: cannot open shared object file"),
	} {
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}

func TestHiddenExits(t *testing.T) {
	r := Result{Exits: []Exit{{Name: "ready", Status: 2}, {Name: "grep", Status: 1}, {Name: "dump", Status: 1},
		{Name: "worker", Status: 143}}}
	got := r.HiddenExits("until /opt/ready; do :; done\nif ! dump | grep -q x; then :; fi")
	if fmt.Sprint(got) != "[{dump 1}]" {
		t.Errorf("got %v", got)
	}
}
