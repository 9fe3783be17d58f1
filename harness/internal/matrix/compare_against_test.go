package matrix

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhatBothSidesOfAnEditGet(t *testing.T) {
	t.Chdir(filepath.Join(project(t, `mkdir -p sub/dist; cd sub; printf 'dist\n*.csv\n' > .gitignore; touch app.py; commit
		echo > app.py; touch data.csv bench.py dist/index.js; printf '\177ELF' > app; chmod +x app`), "sub"))
	for _, c := range []struct {
		Comparison
		want string
	}{
		{Comparison{Commands: []string{"cat app.py bench.py data.csv"}}, "[/root/bench.py /root/data.csv]"},
		{Comparison{Commands: []string{"./app data.csv"}, Build: "make"}, "[/root/data.csv]"},
		{Comparison{Commands: []string{"./app data.csv"}}, "app is not in HEAD, and looks like the product of a build"},
		{Comparison{Commands: []string{"cat dist/index.js app.py"}}, "looks like the product of a build"},
		{Comparison{Commands: []string{"./app app.py"}, Files: []string{"app"}}, "[/root/app]"},
		{Comparison{Commands: []string{"ls"}, Images: []string{"debian/11", "debian/12"}}, "--on only once"},
	} {
		c.Against = "HEAD"
		p, err := c.Plan(t.Context())
		got := fmt.Sprint(err)
		if err == nil {
			var guests []string
			for _, f := range p.Releases[0].Files {
				guests = append(guests, f.Guest)
			}
			got = fmt.Sprint(guests)
			if run := p.Workloads[0].Run; !strings.HasPrefix(run, "cd '/srv/checkout/sub'") || p.Releases[1].Name != "WORKTREE" {
				t.Errorf("%q on %q", run, p.ReleaseNames())
			}
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q: %s", c.Commands, got)
		}
	}
}

func TestNoEditsAreNothingToCompare(t *testing.T) {
	t.Chdir(project(t, ""))
	_, err := Comparison{Commands: []string{"cat a"}, Against: "base"}.Plan(t.Context())
	if !strings.Contains(fmt.Sprint(err), "nothing to compare") {
		t.Error(err)
	}
}
