//go:build guests

package container

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/qemu"
	"github.com/slowsince/slowsince/internal/testkit"
)

// makeDisk formats a disk of busybox and the probe. It has a private folder of user 7's, and names
// that are not UTF-8.
const makeDisk = `
mkdir -p tree/bin tree/tmp tree/home/seven tree/gone/inside
cp "$(command -v busybox)" tree/bin/ && cp probe tree/bin/
for name in $(busybox --list); do [ -e "tree/bin/$name" ] || ln -s busybox "tree/bin/$name"; done
latin1=$(printf 'caf\351'); mkdir "tree/home/$latin1"; touch "tree/home/$latin1/$latin1"
echo mine >tree/home/seven/file
chmod 1777 tree/tmp; chmod 500 tree/home/seven; chmod 4755 tree/bin/probe; chown -R 7:8 tree/home/seven
PATH=$PATH:/usr/sbin:/sbin mke2fs -q -O none,dir_index,filetype,extent -d tree disk.raw 32M
chmod 700 tree/home/seven`

// workDir holds the disk and the cache. A child of the tests finds it in this variable.
const workDirVariable = "SLOWSINCE_TEST_CONTAINER_DIR"

var workDir = os.Getenv(workDirVariable)

func TestMain(m *testing.M) {
	if workDir != "" {
		m.Run()
		return
	}
	workDir = testkit.Must(os.MkdirTemp("", "slowsince-test-"))
	defer os.RemoveAll(workDir)
	build := exec.Command("go", "build", "-o", workDir, "./testdata/probe")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	format := exec.Command("fakeroot", "sh", "-ec", makeDisk)
	format.Dir = workDir
	for _, cmd := range []*exec.Cmd{build, format} {
		if out, err := cmd.CombinedOutput(); err != nil {
			panic(fmt.Sprintf("%v: %v: %s", cmd, err, out))
		}
	}
	m.Run()
}

// A subject is a machine under test.
type subject struct {
	*Machine
	t *testing.T
}

func unstarted(t *testing.T) subject {
	host, err := Open(t.Context(), testkit.Must(cache.Open(filepath.Join(workDir, "cache"))))
	if err != nil {
		t.Skip("this host runs no containers:", err)
	}
	t.Cleanup(host.Close)
	m := host.New(Config{Recipe: plan.Recipe{Memory: 16 << 20, Image: image.Spec{Kind: "test", Arch: "amd64"}},
		Image: &bootable.Image{ID: "1", Disk: qemu.Disk{Path: filepath.Join(workDir, "disk.raw"), Format: "raw"},
			Tree: bootable.Tree{Folders: []bootable.Folder{{OnDisk: "/", Path: "/"}}}}})
	t.Cleanup(m.Stop)
	return subject{m, t}
}

func started(t *testing.T, changes ...func(*Machine)) subject {
	s := unstarted(t)
	for _, change := range changes {
		change(s.Machine)
	}
	s.must(s.Start(t.Context()))
	return s
}

func (s subject) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s subject) output(command string) string {
	s.t.Helper()
	out, err := s.Run(s.t.Context(), command)
	s.must(err)
	return out
}

func (s subject) expect(command, want string) {
	s.t.Helper()
	if got := s.output(command); got != want {
		s.t.Errorf("%s\nprints %q, want %q", command, got, want)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for ; !holds(); time.Sleep(10 * time.Millisecond) {
		if ctx.Err() != nil {
			t.Fatal("never true:", what)
		}
	}
}

func (s subject) needUsers() {
	if advice := s.host.OnlyRoot(); advice != "" {
		s.t.Skip(advice)
	}
}

func TestFilesKeepTheirOwnersAndTheCacheCanDeleteThem(t *testing.T) {
	s := started(t)
	s.needUsers()
	s.expect("stat -c '%u:%g %a' /home/seven /home/seven/file /tmp", "7:8 500\n7:8 644\n0:0 1777")
	s.expect("touch /tmp/f; chown 60000:65534 /tmp/f; stat -c %u:%g /tmp/f", "60000:65534")
	tree := filepath.Join(s.tree, treeFolder)
	for name, want := range map[string]os.FileMode{"home/seven": os.ModeDir | 0o700, "bin/probe": 0o755} {
		if got := testkit.Must(os.Stat(filepath.Join(tree, name))).Mode(); got != want {
			t.Errorf("in the cache %s has the mode %v, want %v", name, got, want)
		}
	}
	s.output("mkdir -m 700 /tmp/d; touch /tmp/d/f; chown 9 /tmp/d")
	dir := s.scratch.dir
	s.Stop()
	s.host.Settle()
	if _, err := os.Stat(dir); !os.IsNotExist(err) {
		t.Errorf("the container's files are still there: %v", err)
	}
}

func TestDataPassesInAndOut(t *testing.T) {
	s := started(t)
	for _, text := range []string{strings.Repeat("long\x00\n", 1<<18), "short"} {
		s.must(s.Feed(t.Context(), "-c 'cat >/tmp/f'", func(w io.Writer) error {
			_, err := io.WriteString(w, text)
			return err
		}))
		var back strings.Builder
		stderr, err := s.Stream(t.Context(), "cat /tmp/f; echo done >&2", &back)
		if err != nil || stderr != "done" || back.String() != text {
			t.Errorf("%d of %d bytes came back, with %q, %v", back.Len(), len(text), stderr, err)
		}
	}
}

func TestASnapshotHoldsChangesAndDeletionsButNoServers(t *testing.T) {
	const look = "cat /tmp/f; ls /gone; ls /bin/vi 2>/dev/null || echo deleted"
	s, dir := started(t), t.TempDir()
	s.output("echo kept >/tmp/f; rm /bin/vi; rm -r /gone; mkdir /gone")
	s.must(s.Save(t.Context(), dir))
	s.expect(look, "kept\ndeleted")
	s.output("echo later >/tmp/f")

	other := unstarted(t)
	s.must(other.Restore(t.Context(), dir))
	other.expect(look, "kept\ndeleted")
	started(t).expect("ls /gone /tmp", "/gone:\ninside\n\n/tmp:")

	for command, on := range map[string]subject{"sleep 600 &": s, "touch /dev/shm/f": other} {
		on.output(command)
		if err := on.Save(t.Context(), t.TempDir()); !errors.Is(err, ErrRunning) {
			t.Errorf("after %q, saving gives %v", command, err)
		}
	}
}

func TestPausingStopsWhatASetupLeftRunning(t *testing.T) {
	s := started(t)
	state := "grep -c '^State:.T' /proc/" + s.output("setsid sleep 600 & echo $!") + "/status || :"
	s.must(s.Pause(t.Context()))
	eventually(t, "it is stopped", func() bool { return s.output(state) == "1" })
	s.must(s.Resume(t.Context()))
	s.expect(state, "0")
}

func TestAContainerHasTheCoresThatTheRecipeFixes(t *testing.T) {
	s := started(t)
	s.expect("nproc", fmt.Sprint(len(s.host.cores)))
	started(t, func(m *Machine) { m.Recipe.Cores = 1 }).expect("nproc", "1")
}
