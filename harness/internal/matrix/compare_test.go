package matrix

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

func TestEachCommandIsARelease(t *testing.T) {
	long := ": " + strings.Repeat("é😀", 60) + "; echo "
	commands := []string{`echo "it's" $((1+1)) # *) ;;`, "echo a\necho\tb", long + "1", long + "2", "echo ok", "echo ok", "if", "*"}
	p, err := Comparison{Commands: commands}.Plan(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"it's 2\n", "a\nb\n", "1\n", "2\n", "ok\n", "ok\n", "", ""} {
		sh := exec.Command("sh", "-ec", p.Workloads[0].Run)
		sh.Dir, sh.Env = t.TempDir(), []string{"SLOWSINCE_RELEASE=" + p.Releases[i].Name}
		if out, err := sh.Output(); string(out) != want || (err != nil) != (want == "") {
			t.Errorf("%s: %q, %v", p.Releases[i].Name, out, err)
		}
	}
}

func TestEachImageIsARelease(t *testing.T) {
	for images, want := range map[string]string{"debian/11 debian/12": "[bullseye bookworm]", "debian/12 debian/12": "[debian/12 debian/12 (2)]"} {
		p, err := Comparison{Commands: []string{"a", "b"}, Images: strings.Fields(images), Files: []string{"/x=compare.go"}}.Plan(t.Context())
		if err != nil || fmt.Sprint(p.ReleaseNames()) != want || p.Workloads[1].Run != "b" || len(p.Workloads[1].Files) != 1 {
			t.Errorf("%s: %+v, %v", images, p, err)
		}
	}
}

func TestWrongComparisons(t *testing.T) {
	two := []string{"a", "b"}
	for want, c := range map[string]Comparison{
		"there is nothing to compare": {Commands: two[:1]},
		"one of the commands":         {Commands: []string{"a", " "}},
		"--file is GUEST=HOST":        {Commands: two, Files: []string{"./app"}},
		"the host file":               {Commands: two, Files: []string{"/app=none"}},
		"unknown image":               {Commands: two, Images: []string{"debian/bokworm"}},
		"expected a percentage":       {Commands: two, Threshold: "5"},
	} {
		if _, err := c.Plan(t.Context()); err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "matrix file") {
			t.Errorf("%v, want %q", err, want)
		}
	}
}
