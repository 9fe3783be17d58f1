package source

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/internal/testkit"
)

// inShell runs a script in a new folder, which it returns, with a git that knows nothing of the user's settings.
func inShell(t *testing.T, script string) string {
	t.Helper()
	dir := testkit.Must(filepath.EvalSymlinks(t.TempDir()))
	config := filepath.Join(t.TempDir(), "config")
	t.Setenv("GIT_CONFIG_GLOBAL", config)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("SLOWSINCE_CACHE", t.TempDir())
	shell(t, dir, `for pair in "user.name Ada" "user.email ada@example.org" "init.defaultBranch main" \
		"protocol.file.allow always" "uploadpack.allowFilter true"; do git config --global $pair; done
		`+script)
	return dir
}

func shell(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("/bin/sh", "-ec", `commit() { git add -A; git commit -qm "$1"; }`+"\n"+script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

// outcome returns the file out of a build, or why there is none.
func outcome(t *testing.T, location, ref, script string) string {
	t.Helper()
	repo := testkit.Must(Open(t.Context(), location))
	build := testkit.Must(newBuilder(t).Get(t.Context(), release(t, repo, ref, script, "out")))
	if build.Failure != nil {
		return build.Failure.Error()
	}
	return strings.TrimSpace(string(testkit.Must(os.ReadFile(build.Files[0].Host))))
}

func TestAPartialOrSparseCloneGivesAWholeCheckoutOrNone(t *testing.T) {
	dir := inShell(t, `git init -q up; cd up; mkdir d; for n in 1 2 3; do echo $n > d/n; commit $n; done; cd ..
		git clone -q --filter=blob:none --sparse "file://$PWD/up" part`)
	const script = "cat d/* > out || true"
	if got := outcome(t, dir+"/part", "HEAD~1", script); got != "2" {
		t.Errorf("with the remote: %s", got)
	}
	shell(t, dir, "mv up gone")
	if got := outcome(t, dir+"/part", "HEAD~2", script); !strings.Contains(got, "cannot be checked out") {
		t.Errorf("without the remote: %s", got)
	}
}

func TestLFSFilesAreNeverPointers(t *testing.T) {
	if _, err := exec.LookPath("git-lfs"); err != nil {
		t.Skip("git-lfs is not installed")
	}
	dir := inShell(t, `git init -q; git lfs install --local; git lfs track big; echo content > big; commit one
		git lfs install --local --skip-smudge`)
	t.Setenv("GIT_LFS_SKIP_SMUDGE", "1")
	for _, location := range []string{dir, "file://" + dir} {
		if got := outcome(t, location, "HEAD", "git diff --quiet; cp big out"); got != "content" {
			t.Errorf("%s: %s", location, got)
		}
	}
	shell(t, dir, "rm -r .git/lfs/objects")
	if got := outcome(t, dir, "HEAD", "cp big out"); !strings.Contains(got, "cannot be checked out") {
		t.Errorf("without the content: %s", got)
	}
}

// A git from before 2.45 ignores the choice of reftable, and so tests less.
func TestAnyFormatOfRepositoryUnderAnyDefault(t *testing.T) {
	for _, formats := range [][2]string{{"sha1", "sha256"}, {"sha256", "sha1"}} {
		t.Setenv("GIT_DEFAULT_REF_FORMAT", "reftable")
		t.Setenv("GIT_DEFAULT_HASH", formats[1])
		dir := inShell(t, `git config --global safe.bareRepository explicit
			git init -q --object-format=`+formats[0]+`; touch f; commit one; git tag -am v1 v1`)
		for _, location := range []string{dir, "file://" + dir} {
			if got := outcome(t, location, "HEAD", "git describe --dirty > out"); got != "v1" {
				t.Errorf("%s at %s: %s", formats[0], location, got)
			}
		}
	}
}

const withSubmodule = `git init -q lib; cd lib; echo one > n; commit one; cd ..
	git init -q app; cd app; git submodule -q add ../lib lib; commit one
	`

func TestSubmodulesThatTheUserHasAreCheckedOut(t *testing.T) {
	dir := inShell(t, withSubmodule+`cd ../lib; echo two > n; commit two; two=$(git rev-parse HEAD)
		cd ../app; git update-index --cacheinfo 160000,$two,lib; git commit -qm two`)
	for ref, want := range map[string]string{"HEAD~1": "one", "HEAD": "two"} {
		if got := outcome(t, dir+"/app", ref, "cp lib/n out; git submodule update --init"); got != want {
			t.Errorf("%s: %s", ref, got)
		}
	}
}

func TestAnSSHUserReachesRelativeSubmodules(t *testing.T) {
	dir := inShell(t, withSubmodule+`printf '#!/bin/sh\ntest "$1" = git@host && eval "$2"\n' > ../ssh; chmod +x ../ssh`)
	t.Setenv("GIT_SSH_COMMAND", dir+"/ssh")
	t.Setenv("GIT_SSH_VARIANT", "simple")
	if got := outcome(t, "ssh://git@host"+dir+"/app", "HEAD", "git submodule update --init; cp lib/n out"); got != "one" {
		t.Error(got)
	}
}

func TestALoginIsUsedAndNotKept(t *testing.T) {
	const password = "s^cr{t|é"
	dir := inShell(t, withSubmodule)
	backend := &cgi.Handler{Path: testkit.Must(exec.LookPath("git")), Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, given, _ := r.BasicAuth(); given != password {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer server.Close()
	t.Setenv("no_proxy", "*")
	address := func(password string) string {
		return strings.Replace(server.URL, "//", "//me:"+password+"@", 1) + "/app"
	}
	got := outcome(t, address(password), "HEAD", "git submodule -q update --init; cat lib/n; git remote -v; false")
	if !strings.Contains(got, "one\norigin") || strings.Contains(got, "s^cr") {
		t.Error(got)
	}
	for _, wrong := range []string{"s^cr%t", "s^cr t"} {
		if _, err := Open(t.Context(), address(wrong)); err == nil || strings.Contains(err.Error(), "s^cr") {
			t.Error(err)
		}
	}
	kept := os.DirFS(os.Getenv("SLOWSINCE_CACHE"))
	if err := fs.WalkDir(kept, ".", func(name string, _ fs.DirEntry, err error) error {
		if text, _ := fs.ReadFile(kept, name); strings.Contains(name, "s-cr") || strings.Contains(string(text), "s^cr") {
			t.Errorf("the password is in %s", name)
		}
		return err
	}); err != nil {
		t.Error(err)
	}
}

func TestOnlyTrackedLinksThatLeaveAreRefused(t *testing.T) {
	dir := inShell(t, `echo x > private; git init -q app; cd app; touch data; ln -s data inside
		ln -s ../private file; ln -s .. folder; ln -s .git/config config; commit one; ln -s ../private own`)
	for name, refused := range map[string]bool{
		"data": false, "inside": false, "own": false, "file": true, "folder/private": true, "config": true,
	} {
		if err := CheckLinks(t.Context(), dir+"/app/"+name); strings.Contains(fmt.Sprint(err), "leads out") != refused {
			t.Errorf("%s: %v", name, err)
		}
	}
}
