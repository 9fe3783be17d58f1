package harness

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// Each package that matches the first pattern may import none that matches the second, even indirectly.
var forbidden = [][2]string{
	{`^(plan|record|verdict.*|explain/(evidence|growth|trace))$`, `qemu|libvirt|/ssh|sftp|^(store|report|provision|measure|matrix|source)`},
	{`^(store.*|report.*)$`, `qemu|libvirt|/ssh|sftp|^(provision|measure|matrix|explain$)`},
	{`^measure$`, `qemu|/ssh|^(provision|store|report|explain)`},
	{`^(matrix|source|provision.*|explain.*)$`, `^(report|measure)`},
	{`^(matrix|source|provision.*)$`, `^explain$`},
	{`^(matrix|source|provision|measure|explain|report|store)`, `^(session|cli)`},
}

func TestImportsPointOneWay(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", "{{.ImportPath}} {{join .Deps ` `}}", "./internal/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	listing := regexp.MustCompile(`\S+/harness/internal/`).ReplaceAllString(string(out), "")
	for _, rule := range forbidden {
		from, to, checked := regexp.MustCompile(rule[0]), regexp.MustCompile(rule[1]), 0
		for line := range strings.Lines(listing) {
			if names := strings.Fields(line); from.MatchString(names[0]) {
				checked++
				for _, name := range names[1:] {
					if to.MatchString(name) {
						t.Errorf("%s imports %s", names[0], name)
					}
				}
			}
		}
		if checked == 0 {
			t.Errorf("no package matches %s", rule[0])
		}
	}
}
