package matrix

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/seq"
	"github.com/slowsince/slowsince/internal/testkit"
)

func TestEachCommandIsARelease(t *testing.T) {
	long := ": " + strings.Repeat("é😀", 60) + "; echo "
	commands := []string{`echo "it's" $((1+1)) # *) ;;`, "echo a\necho\tb", long + "1", long + "2", "echo ok",
		"echo ok", "if", "*"}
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
	for images, want := range map[string]string{"debian/11 debian/12": "[bullseye bookworm]",
		"debian/12 debian/12": "[debian/12 debian/12 (2)]"} {
		p, err := Comparison{Commands: []string{"a", "b"}, Images: strings.Fields(images),
			Files: []string{"/x=compare.go"}}.Plan(t.Context())
		if err != nil || fmt.Sprint(p.ReleaseNames()) != want || p.Workloads[1].Run != "b" ||
			len(p.Workloads[1].Files) != 1 {
			t.Errorf("%s: %+v, %v", images, p, err)
		}
	}
}

func TestWrongComparisons(t *testing.T) {
	two := []string{"a", "b"}
	for want, c := range map[string]Comparison{
		"one of the commands":                {Commands: []string{"a", " "}},
		"--file ./app: there is no":          {Commands: two, Files: []string{"./app"}},
		"--file old=./old: the guest's path": {Commands: two, Files: []string{"old=./old"}},
		"--file: the host file":              {Commands: two, Files: []string{"/app=none"}},
		"--on: unknown image":                {Commands: two, Images: []string{"debian/bokworm"}},
		"--threshold: expected a percentage": {Commands: two, Threshold: "5"},
		"--package: packages are for Debian": {Commands: two, Images: []string{"freebsd/5.0"},
			Packages: []string{"bc"}},
		"--runs: 5 is more":                   {Commands: two, MinRuns: 5, MaxRuns: 4},
		"--prepare is given 3 times":          {Commands: two, Prepare: []string{"a", "b", "c"}},
		`-L or -P gives the parameter "n", b`: {Commands: two, Parameters: []Parameter{ParameterList("n", "1,2")}},
	} {
		_, err := c.Plan(t.Context())
		if err == nil || !strings.HasPrefix(err.Error(), want) ||
			regexp.MustCompile(`matrix file|"files"`).MatchString(err.Error()) {
			t.Errorf("%v, want %q", err, want)
		}
	}
}

func TestParametersMakeColumnsOrRows(t *testing.T) {
	scan := testkit.Must(ParameterScan("n", "0.5", "1", "0.25"))
	list := ParameterList("s", `a\,b,c`)
	for want, c := range map[string]Comparison{
		`["echo 1"] command: 1`: {Commands: []string{"echo 1"}},
		`["echo 0.50" "echo 0.75" "echo 1.00"] command: 0.50 0.75 1.00`: {
			Commands: []string{"echo {n}"}, Parameters: []Parameter{scan}},
		`["echo {s}" "two"] s=a,b: a,b xa,b s=c: c xc`: {
			Commands: []string{"echo {s}", "echo x{s}"}, Names: []string{"echo {s}", "two"},
			Parameters: []Parameter{list}},
		`["s=a,b: :" "s=c: :"] command: a,b c`: {
			Commands: []string{":"}, Prepare: []string{"echo {s}"}, Parameters: []Parameter{list}},
	} {
		p := testkit.Must(c.Plan(t.Context()))
		got := fmt.Sprintf("%q", p.ReleaseNames())
		for _, w := range p.Workloads {
			got += " " + w.Name + ":"
			for _, r := range p.Releases {
				sh := exec.Command("sh", "-ec", w.Prepare+"\n"+w.Run)
				sh.Env = []string{"SLOWSINCE_RELEASE=" + r.Name}
				got += " " + strings.TrimSpace(string(testkit.Must(sh.Output())))
			}
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestCommandsGetWhatTheyName(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"a.py", "b.py", "data", "other"} {
		if err := os.WriteFile(name, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	var said []string
	c := Comparison{Commands: []string{"python3 a.py data", "python3 b.py | jq ."},
		Say:   func(s string) { said = append(said, s) },
		Files: []string{"/root/data=other", "/usr/bin/jq=other"}, Warmup: 3}
	p := testkit.Must(c.Plan(t.Context()))
	equal(t, "warm-up", p.Workloads[0].Warmup, 3)
	equal(t, "files", seq.Map(p.Releases[1].Files, func(f plan.File) string { return f.Guest }),
		[]string{"/root/a.py", "/root/b.py"})
	equal(t, "packages", p.Workloads[0].Packages, []string{"python3"})
	equal(t, "said", said, []string{"Pushing a.py, b.py.", "Installing Debian's python3 for the command python3."})

	p = testkit.Must(Comparison{Commands: []string{"python3 a.py"},
		Images: []string{"docker://a", "docker://b"}}.Plan(t.Context()))
	if r := p.Releases[0]; r.Files[0].Guest != shelf+"/a.py" || r.Setup == "" || p.Workloads[0].Packages != nil {
		t.Errorf("in a container image: %+v, %+v", r, p.Workloads[0])
	}
}
