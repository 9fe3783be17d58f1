package iso9660

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/internal/testkit"
)

var le = binary.LittleEndian

var sample = func() map[string]string {
	files := map[string]string{
		"boot/cdboot": strings.Repeat("b", 1200), "boot/loader": "loader", "empty": "",
		"bin/[": "test", "usr/libexec/ld-elf.so.1": "linker",
	}
	for i := range 100 { // more than a sector of records
		files[fmt.Sprintf("many/f%d.txt", i)] = fmt.Sprint(i)
	}
	return files
}()

func sampleDisc(t *testing.T) []byte {
	tree := Tree{"dev": nil}
	for name, content := range sample {
		tree[name] = Bytes([]byte(content))
	}
	path := filepath.Join(t.TempDir(), "disc")
	if err := Write(path, tree, "boot/cdboot"); err != nil {
		t.Fatal(err)
	}
	return testkit.Must(os.ReadFile(path))
}

func read(disc []byte, path string) (string, error) {
	root, err := Open(bytes.NewReader(disc), int64(len(disc)))
	if err != nil {
		return "", err
	}
	e, err := root.Find(path)
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(e.Content())
	return string(data), err
}

func TestShortNamesReadBack(t *testing.T) {
	disc := sampleDisc(t)
	for _, name := range []string{"boot/loader", "boot/cdboot", "empty", "many/f0.txt", "many/f99.txt"} {
		if got, err := read(disc, name); err != nil || got != sample[name] {
			t.Errorf("%s holds %q (%v)", name, got, err)
		}
	}
	for _, name := range []string{"none", "dev/null", "empty/x"} {
		if _, err := read(disc, name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v, want no such file", name, err)
		}
	}
}

func TestBIOSFindsTheBootProgram(t *testing.T) {
	disc := sampleDisc(t)
	record := disc[17*2048:]
	if !bytes.HasPrefix(record, []byte("\x00CD001\x01EL TORITO SPECIFICATION\x00")) {
		t.Fatalf("sector 17 starts %q", record[:32])
	}
	catalog := disc[le.Uint32(record[0x47:])*2048:]
	var sum uint16
	for i := 0; i < 32; i += 2 {
		sum += le.Uint16(catalog[i:])
	}
	loaded := disc[le.Uint32(catalog[40:])*2048:][:512*int(le.Uint16(catalog[38:]))]
	if sum != 0 || catalog[32] != 0x88 || catalog[33] != 0 || !bytes.HasPrefix(loaded, []byte(sample["boot/cdboot"])) {
		t.Errorf("the catalogue % x does not load all of the program without emulation", catalog[:44])
	}
}

func bsdtar(t *testing.T, stdin []byte, args ...string) []byte {
	if _, err := exec.LookPath("bsdtar"); err != nil {
		t.Skip("bsdtar, the independent reader and writer, is not installed")
	}
	cmd := exec.Command("bsdtar", args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func TestLibarchiveReadsOurRockRidgeNames(t *testing.T) {
	disc := sampleDisc(t)
	for _, name := range []string{"usr/libexec/ld-elf.so.1", "many/f57.txt"} {
		if got := bsdtar(t, disc, "-xOf", "-", name); string(got) != sample[name] {
			t.Errorf("%s holds %q", name, got)
		}
	}
}

func TestWeReadLibarchivesDisc(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.Mkdir(filepath.Join(dir, "base"), 0o700),
		os.Symlink(".", filepath.Join(dir, "5.2.1-RELEASE")),
		os.WriteFile(filepath.Join(dir, "base", "base.aa"), []byte("piece"), 0o600)); err != nil {
		t.Fatal(err)
	}
	disc := bsdtar(t, nil, "--format=iso9660", "-cf", "-", "-C", dir, ".")
	if got, err := read(disc, "base/base.aa"); got != "piece" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestBadImagesAreRefused(t *testing.T) {
	disc := sampleDisc(t)
	if _, err := read(disc[:20*sectorSize], "empty"); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("half a disc: %v", err)
	}
	for _, other := range [][]byte{nil, make([]byte, 1<<16)} {
		if _, err := read(other, "empty"); !errors.Is(err, ErrNotISO) {
			t.Errorf("%d zeros: %v", len(other), err)
		}
	}
}

func TestDamageNeverReadsPastTheDisc(t *testing.T) {
	disc := sampleDisc(t)
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		at := 16*2048 + random.IntN(16)*2048 + random.IntN(400)
		was := disc[at]
		disc[at] = byte(random.Uint32())
		if got, _ := read(disc, "many/f99.txt"); len(got) > len(disc) {
			t.Fatalf("byte %d gave a file of %d bytes", at, len(got))
		}
		disc[at] = was
	}
}

func TestRockRidgeHasTheNameThatFreeBSD5Knows(t *testing.T) {
	if disc := sampleDisc(t); !bytes.Contains(disc, []byte("RRIP_1991A")) ||
		bytes.Contains(disc, []byte("IEEE_P1282")) {
		t.Error("the disc does not call its extension RRIP_1991A")
	}
}
