package ext4

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/internal/testkit"
)

func format(t *testing.T, tree, features string) *os.File {
	disk := filepath.Join(t.TempDir(), "disk")
	mkfs := exec.Command("sh", "-c", `PATH=$PATH:/usr/sbin:/sbin; exec mke2fs -q -b 4096 -g 1024 -N 2000 "$@"`, "sh",
		"-O", features, "-d", tree, disk, "32M")
	if out, err := mkfs.CombinedOutput(); mkfs.ProcessState.ExitCode() == 127 {
		t.Skip("mke2fs is not installed")
	} else if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	f := testkit.Must(os.Open(disk))
	t.Cleanup(func() { f.Close() })
	return f
}

func TestEveryFileComesBack(t *testing.T) {
	tree, want := t.TempDir(), map[string]string{"out": "5 750"}
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	in := filepath.Join(tree, "in")
	must(os.Mkdir(in, 0o700))
	must(os.Chmod(in, 0o750))
	random := rand.New(rand.NewPCG(1, 2))
	add := func(name string, data []byte) {
		must(os.WriteFile(filepath.Join(in, name), data, 0o600))
		want["out/"+name] = fmt.Sprintf("0 600%s", data)
	}
	for i := range 600 { // enough for a folder of several blocks, and inodes in several groups
		add(fmt.Sprintf("file %d\n\xff", i), bytes.Repeat([]byte{byte(i)}, random.IntN(9000)))
	}
	// Blocks of zeros become holes, and so many extents need a tree.
	add("holes", append(bytes.Repeat(append(make([]byte, 8192), "data"...), 500), make([]byte, 9000)...))
	add("hard", []byte("one"))
	must(os.Link(filepath.Join(in, "hard"), filepath.Join(in, "hard too")))
	want["out/hard too"] = "1 600out/hard"
	for _, length := range []int{59, 60, 900} {
		name, target := fmt.Sprint("link", length), strings.Repeat("x", length)
		must(os.Symlink(target, filepath.Join(in, name)))
		want["out/"+name] = "2 777" + target
	}

	disk, got := testkit.Must(Open(format(t, tree, "none,dir_index,filetype,extent,flex_bg"))), map[string]string{}
	must(disk.Walk("/in", "out", func(h *tar.Header, content io.Reader) error {
		if got[h.Name] = fmt.Sprintf("%c %o%s", h.Typeflag, h.Mode, h.Linkname); content != nil {
			got[h.Name] += string(testkit.Must(io.ReadAll(content)))
		}
		return nil
	}))
	if !maps.Equal(got, want) {
		maps.DeleteFunc(want, func(name, text string) bool { return got[name] == text })
		t.Errorf("%d files came back, and these differ: %.40q", len(got), want)
	}
	if err := disk.Walk("/in/absent", ".", nil); err == nil {
		t.Error("a folder that is not there has been walked")
	}
}

func TestWhatItCannotReadIsRefused(t *testing.T) {
	if _, err := Open(format(t, t.TempDir(), "extent,64bit")); err == nil ||
		!strings.Contains(err.Error(), "unknown features") {
		t.Errorf("a disk with 64-bit block numbers gives %v", err)
	}
	if _, err := Open(bytes.NewReader(make([]byte, 4096))); err == nil {
		t.Error("zeros pass for a file system")
	}
}
