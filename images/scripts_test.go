package images

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// linuxOnly are the names of the scripts that no FreeBSD guest runs. A script may
// also say "Linux only" in a comment.
var linuxOnly = []string{"strace.sh"}

var (
	comment    = regexp.MustCompile(`(?m)^\s*#.*$`)
	arithmetic = regexp.MustCompile(`\$\(\((.*?)\)\)`)
	expansion  = regexp.MustCompile(`\$\w+|\$\{[^}]*\}|\$\([^)]*\)?|\b0x[0-9a-fA-F]+`)
	bareName   = regexp.MustCompile(`[A-Za-z_]`)
	commandV   = regexp.MustCompile(`\bcommand\s+-\w*[vV]`)
)

// tooNew returns the forms in a script that the sh of FreeBSD 5.0 and 5.1 rejects.
func tooNew(script string) []string {
	script = comment.ReplaceAllString(script, "")
	found := commandV.FindAllString(script, -1)
	for _, m := range arithmetic.FindAllStringSubmatch(script, -1) {
		if bareName.MatchString(expansion.ReplaceAllString(m[1], "")) {
			found = append(found, m[0])
		}
	}
	return found
}

func TestWhatIsTooNew(t *testing.T) {
	for script, want := range map[string]int{
		"i=$((i + 1))":                               1,
		"i=$(($i * (n + 1)))":                        1,
		"command -v ldd >/dev/null; n=$((1 + n))":    2,
		"i=$(($i + ${n:-1} + 0x1f + $(wc -l <f)))":   0,
		"# not $((i + 1))\ncommand ls; type ls; a=b": 0,
	} {
		if got := tooNew(script); len(got) != want {
			t.Errorf("%q: found %q, want %d", script, got, want)
		}
	}
}

func TestScriptsSuitTheOldestFreeBSD(t *testing.T) {
	for root, pattern := range map[string]string{
		"internal/freebsd/files": "*", "../guest/workloads": "*", "../harness/internal/provision": "*.sh", "../harness/internal/explain": "*.sh",
	} {
		seen := 0
		err := filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if wanted, _ := filepath.Match(pattern, d.Name()); !wanted || d.IsDir() || slices.Contains(linuxOnly, d.Name()) {
				return nil
			}
			seen++
			data, err := os.ReadFile(path)
			comments := strings.Join(comment.FindAllString(string(data), -1), "\n")
			if found := tooNew(string(data)); len(found) > 0 && !strings.Contains(comments, "Linux only") {
				t.Errorf("%s has %q, which the sh of FreeBSD 5.0 rejects", path, found)
			}
			return err
		})
		if err != nil || seen == 0 {
			t.Errorf("%s: %d scripts, %v", root, seen, err)
		}
	}
}
