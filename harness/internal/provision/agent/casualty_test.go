package agent

import (
	"fmt"
	"strings"
	"testing"
)

func TestCasualty(t *testing.T) {
	none := []Casualty{} // the kernel kept accounts, and they show nothing
	for _, c := range []struct {
		script, stderr string
		accounts       []Casualty
		want           string
	}{
		{"a | b", "", []Casualty{{132, "perl"}}, "perl was killed by SIGILL"},
		{"a 2>&1 | b && c", "", []Casualty{{143, "a"}}, "a was killed by SIGTERM"},
		{"x 2>/dev/null | b", "", []Casualty{{127, "sh"}}, "not found"},
		{"./bench.sh", "./bench.sh: 3: x: not found\n", none, "not found"},
		{"bash b", "b: line 3: x: command not found\n", none, "not found"},
		{"bash b", "b: line 3:   123 Segmentation fault      (core dumped) ./x\n", none, "killed by SIGSEGV"},
		{"sh -c 'x | y'", "Aborted (core dumped)\n", none, "killed by SIGABRT"},
		{"x | wc", "x: /lib/libc.so.6: version `GLIBC_2.34' not found (required by x)\n", none, "could not be loaded"},
		{"seq 9 | x | wc", "x: not found\n", nil, "not found"},
		{"server & work", "", []Casualty{{139, "server"}}, "server was killed by SIGSEGV"},

		{"server & work; kill $!; wait || :", "Terminated\n", []Casualty{{143, "server"}}, "<nil>"},
		{`[ -z "$(command -v x)" ] || x`, "", []Casualty{{127, "sh"}}, "<nil>"},
		{"lookup key", "key: not found\n", nil, "<nil>"},
		{"work", "Aborted by the user\n3 files not found\n", none, "<nil>"},
		{"allowed | b", "", []Casualty{{136, "allowed"}}, "<nil>"},
	} {
		got := Result{Stderr: c.stderr, Casualties: c.accounts}.Casualty(c.script, true, []int{0, 136})
		if !strings.Contains(fmt.Sprint(got), c.want) {
			t.Errorf("%q with %q: got %v, want %s", c.script, c.stderr, got, c.want)
		}
	}
	if got := (Result{Stderr: "./configure: line 9: x: command not found\n", Casualties: none}).Casualty("./configure", false, nil); got != nil {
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
