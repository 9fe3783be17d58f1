package agent

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAWatchedScriptDoesTheSameAndTellsItsStatuses(t *testing.T) {
	for script, want := range map[string]string{
		"false | cat": "1 false",
		"true | sh -c 'exit 3' | /bin/false | cat":     "1 false, 3 sh",
		"yes | head -n 1":                              "",
		"! false | false; echo $?":                     "1 false",
		"true | false; echo not reached":               "",
		"echo \"a $(echo b; false) `sh -c 'exit 4'`\"": "1 false, 4 sh",
		"x=$(false | wc -l); echo $x":                  "1 false",
		"x=$(false); echo not reached":                 "",
		"grep x <<EOF | wc -l\ny $(echo z)\nEOF":       "1 grep",
		"</dev/null A=b grep x 2>&1 | wc -l # a|b":     "1 grep",
		"{ false; echo not reached; } | cat":           "1 sh",
		"for i in 1 2; do echo $i; done | tac":         "",
		"f() { return 5; }; f |\n cat":                 "5 f",
		"sh -c 'kill -9 $$' 2>/dev/null | cat":         "137 sh",
		"no-such-thing 2>/dev/null | cat":              "127 no-such-thing",
		"echo $(echo a | tr a b\n) $(true &) $((1|2))": "",
		"echo `echo \\`echo a\\`` é | cat":             "",
		"case a in a|b) echo 'x | y';; esac":           "",
		"echo a; fi (":                                 "",
	} {
		notes := filepath.Join(t.TempDir(), "notes")
		run := func(text string) string {
			output, err := exec.Command("sh", "-ec", text).Output()
			return fmt.Sprint(string(output), err)
		}
		watched := Watch(script, notes)
		// A file stands in for the FIFO, so it must be appended to.
		if plain, got := run(script), run(strings.ReplaceAll(watched, "1<>", ">>")); got != plain {
			t.Errorf("%s\ngives %q, not %q", watched, got, plain)
		}
		told, _ := os.ReadFile(notes) // there is none if nothing failed
		lines := slices.Sorted(strings.SplitSeq(strings.TrimSpace(string(told)), "\n"))
		if got := strings.Join(lines, ", "); got != want || strings.Count(watched, "\n") != strings.Count(script, "\n") {
			t.Errorf("%s\ntells %q, not %q", watched, got, want)
		}
	}
}

func FuzzWatch(f *testing.F) {
	f.Add("a <<E | b `c` \"$(d | e)\"\n$(f)\nE\n")
	f.Fuzz(func(t *testing.T, script string) {
		if watched := Watch(script, "fifo"); strings.Count(watched, "\n") != strings.Count(script, "\n") {
			t.Errorf("%q became %q", script, watched)
		}
	})
}
