package hostfile

import (
	"archive/tar"
	"bytes"
	"errors"
	"os/exec"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
)

func sh(t *testing.T, dir, script string) {
	t.Helper()
	if out, err := exec.Command("sh", "-ec", "cd \"$0\"; "+script, dir).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func describe(t *testing.T, path string) plan.File {
	t.Helper()
	f, err := Describe(path)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func folder(t *testing.T) string {
	dir := t.TempDir()
	sh(t, dir, "mkdir -p d/empty; printf ab > d/x; printf c > d/y; ln -s /nowhere link; chmod 4751 d/x; echo long > "+strings.Repeat("é", 100)+"; touch -t 200102030405 d/* d")
	return dir
}

func TestEveryChangeIsNoticed(t *testing.T) {
	for script, content := range map[string]bool{
		"printf ax > d/x; chmod 4751 d/x": true, "printf a > d/x; printf bc > d/y": true, "chmod 700 d/empty": true, "mv d/y d/z": true,
		"rm link; ln -s /else link": true, "rmdir d/empty": true, ": > new": true, "touch d/y": false,
	} {
		dir := folder(t)
		before := describe(t, dir)
		sh(t, dir, script)
		err := Pack(tar.NewWriter(&bytes.Buffer{}), plan.File{Guest: "/g", Host: dir, SHA256: before.SHA256, Folder: true}, true)
		if after := describe(t, dir); after == before || errors.As(err, new(*ChangedError)) != content {
			t.Errorf("%s: %+v, %v", script, after, err)
		}
	}
}

func TestTarUnpacksTheSameFolder(t *testing.T) {
	f := describe(t, folder(t))
	f.Guest = "/opt/a b"
	var stream bytes.Buffer
	archive := tar.NewWriter(&stream)
	if err := errors.Join(Pack(archive, f, true), archive.Close()); err != nil {
		t.Fatal(err)
	}
	if size := Size([]plan.File{f}); size > int64(stream.Len()) || size < int64(stream.Len()/2) {
		t.Errorf("%d bytes were expected of %d", size, stream.Len())
	}
	cmd := exec.Command("tar", "-xpf", "-")
	cmd.Dir, cmd.Stdin = t.TempDir(), &stream
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	got := describe(t, cmd.Dir+f.Guest)
	if got.Host, got.Guest = f.Host, f.Guest; got != f {
		t.Errorf("got %+v\nwant %+v", got, f)
	}
}

func TestAPipeIsRefused(t *testing.T) {
	dir := folder(t)
	sh(t, dir, "mkfifo d/pipe")
	if _, err := Describe(dir); err == nil || !strings.Contains(err.Error(), "d/pipe is not a regular file") {
		t.Error(err)
	}
}
