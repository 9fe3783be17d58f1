package source

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/slowsince/slowsince/harness/internal/hostfile"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/testkit"
)

// first returns the first release of a source, with a build that makes the file out.
func first(t *testing.T, s Source, script string) plan.Release {
	t.Helper()
	r := testkit.Must(s.List(t.Context()))[0]
	r.Source = &plan.Source{Build: script, Timeout: time.Minute, Outputs: []plan.Output{{Guest: "/out", Path: "out"}}}
	return plan.Release{Name: r.Name, Origin: r.Origin}
}

func TestTheWorkTreeIsBuiltAsItIs(t *testing.T) {
	// It lists all but what git ignores, what is git's or slowsince's own, and itself.
	const list = `find . -name .git -prune -o -name results -prune -o ! -type d ! -name '*.o' ! -name out -print | sort |
		while read -r f; do test -f "$f" -a -x "$f" && x=x || x=-; echo "$f $x $(readlink "$f" || cat "$f")"; done`
	dir := inShell(t, withSubmodule+`echo '*.o' > .gitignore; mkdir folder linked ../elsewhere
		for f in edited staged gone 'a b' mode hidden file folder/f linked/f; do echo old > "$f"; done
		echo private > ../elsewhere/f; ln -s ../elsewhere link; commit two
		for f in edited staged 'a b' hidden added untracked ignored.o lib/n lib/new; do echo new > "$f"; done
		git add staged added; git update-index --assume-unchanged hidden; chmod +x mode
		rm -r gone file folder linked link; mkdir file link; echo new > file/f; echo new > link/f; echo new > folder
		ln -s ../elsewhere linked; mkdir -p results/a; touch results/a/manifest.json results/a/samples.jsonl
		{ `+list+`; } > ../want`)
	repo := testkit.Must(Open(t.Context(), dir+"/app/file"))
	before := testkit.Must(hostfile.Describe(dir))
	r := first(t, WorkTree{repo},
		"git submodule update --init; test ! -e ignored.o; test ! -e results; { "+list+"; } > out")
	if after := testkit.Must(hostfile.Describe(dir)); after.SHA256 != before.SHA256 {
		t.Error("listing has changed the repository")
	}
	shell(t, dir, "echo later > app/edited")
	before = testkit.Must(hostfile.Describe(dir))
	if got, want := content(t, newBuilder(t), r), string(testkit.Must(os.ReadFile(dir+"/want"))); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if after := testkit.Must(hostfile.Describe(dir)); after.SHA256 != before.SHA256 {
		t.Error("building has changed the repository")
	}
	if later := first(t, WorkTree{repo}, ""); later.Origin.ID() == r.Origin.ID() || r.Origin.Hash != "" {
		t.Errorf("%+v is taken for %+v", later.Origin, r.Origin)
	}
}

func TestWhatAnEarlierBuildLeftIsOlderThanTheSources(t *testing.T) {
	dir := inShell(t, `git init -q; echo old > app.c; commit one; echo stale > out; echo new > app.c
		touch -t 200101010000 app.c; touch -t 200201010000 out`)
	r := first(t, WorkTree{testkit.Must(Open(t.Context(), dir))}, `test -z "$(find app.c -newer out)" || cp app.c out`)
	if got := content(t, newBuilder(t), r); got != "new\n" {
		t.Error(got)
	}
}

func TestAWorkTreeWithoutEditsIsHEAD(t *testing.T) {
	dir := inShell(t, `git init -q; echo '*.o' > .gitignore; commit one; touch a.o`)
	repo := testkit.Must(Open(t.Context(), dir))
	head := testkit.Must(repo.Resolve(t.Context(), "HEAD"))
	if r := first(t, WorkTree{repo}, ""); r.Origin.Hash != head || r.Name != WorkTreeRef ||
		repo.Edited(t.Context(), head) != 0 {
		t.Errorf("%+v", r.Origin)
	}
	shell(t, dir, "echo >> .gitignore; touch untracked")
	if n := repo.Edited(t.Context(), head); n != 1 {
		t.Errorf("%d files are edited", n)
	}
	if _, err := (WorkTree{testkit.Must(Open(t.Context(), "file://"+dir))}).List(t.Context()); err == nil ||
		!strings.Contains(err.Error(), "needs a repository with a work tree") {
		t.Error(err)
	}
}
