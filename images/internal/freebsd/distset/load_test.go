package distset_test

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/images/internal/freebsd/distset"
	"github.com/slowsince/slowsince/images/internal/freebsd/distset/settest"
)

func load(t *testing.T, f settest.Files) *distset.System {
	t.Helper()
	system, err := f.Load(t)
	if err != nil {
		t.Fatal(err)
	}
	return system
}

func TestBaseDecidesWhichSetsFollow(t *testing.T) {
	for version, want := range map[string][]string{"5.0": {"base", "crypto"}, "5.4": {"base"},
		"6.2": {"base", "generic"}} {
		system := load(t, settest.Release(version))
		var got []string
		for _, set := range system.Sets {
			got = append(got, set.Name)
		}
		if err := system.Expect(version+"-RELEASE", "i386"); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got the sets %v (%v), want %v", version, got, err, want)
		}
	}
}

func TestFilesAreAsTheyWouldBeInstalled(t *testing.T) {
	system := load(t, settest.Release("5.1",
		settest.File("./usr/share/Mail", "upper"), settest.File("usr/share/mail", "lower"),
		settest.Link(tar.TypeSymlink, "./usr/lib/libc.so", "/usr/lib/libc.so.5"),
		settest.Link(tar.TypeSymlink, "./etc/rmt", "../bin/rm"),
		settest.Link(tar.TypeSymlink, "./loop", "loop")))
	for name, want := range map[string]string{
		"bin/ed": "ed with DES", "usr/share/Mail": "upper", "usr/share/mail": "lower", "etc/rmt": "bin/rm",
		"usr/bin/tar": "usr/bin/bsdtar", "usr/bin/gzip": "usr/bin/gunzip", "usr/lib/libc.so": "usr/lib/libc.so.5",
	} {
		if got, err := system.ReadFile(name, 100); err != nil || string(got) != want {
			t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
		}
	}
	if system.File("loop") != nil {
		t.Error("a link to itself has content")
	}
}

func TestDigestIsThatOfTheJoinedPieces(t *testing.T) {
	archive := settest.Archive(settest.Userland()...)
	f := settest.Release("5.0")
	f.Put(distset.Base, archive)
	f.Put(distset.Generic, settest.Archive(settest.File("./GENERIC/kernel", "kernel")))
	delete(f, "base/CHECKSUM.MD5") // which a set can do without
	if got, want := load(t, f).Sets[0].SHA256, fmt.Sprintf("%x", sha256.Sum256(archive)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestBadSetsAreRefused(t *testing.T) {
	const page = "<!DOCTYPE html><title>Log in</title>"
	put := func(name, content string) func(settest.Files) {
		return func(f settest.Files) { f[name] = []byte(content) }
	}
	base := func(archive []byte) func(settest.Files) {
		return func(f settest.Files) { f.Put(distset.Base, archive) }
	}
	whole := settest.Archive(settest.Userland()...)
	bigIndex := "Pieces = 100\n"
	for i := range 100 {
		bigIndex += "cksum." + distset.Suffix(i) + " = 1 16000000\n"
	}
	for name, c := range map[string]struct {
		spoil func(settest.Files)
		want  string
	}{
		"short piece":   {put("base/base.ab", "abc"), "is short: it has 3 of its 1000 bytes"},
		"long piece":    {put("base/base.ab", strings.Repeat("x", 1001)), "is longer than"},
		"damaged piece": {func(f settest.Files) { f["base/base.ab"][5] ^= 1 }, "is damaged: its checksum"},
		"missing piece": {func(f settest.Files) { delete(f, "base/base.ab") }, "base/base.ab: file does not exist"},
		"other MD5":     {put("base/CHECKSUM.MD5", "MD5 (base.aa) = "+strings.Repeat("0", 32)), "CHECKSUM.MD5 says"},
		"empty sums":    {put("base/CHECKSUM.MD5", ""), "lists no MD5"},
		"HTML piece":    {put("base/base.aa", page), "HTML page"},
		"HTML index":    {put("base/base.inf", page), "HTML page"},
		"XHTML sums":    {put("base/CHECKSUM.MD5", `<?xml version="1.0"?><html>`), "HTML page"},
		"no count":      {put("base/base.inf", "hello"), "not the index"},
		"cut index":     {put("base/base.inf", "Pieces = 2\ncksum.aa = 1 1\n"), "no checksum and size for piece ab"},
		"many pieces":   {put("base/base.inf", "Pieces = 99999999999"), "absurd 99999999999 pieces"},
		"huge piece":    {put("base/base.inf", "Pieces = 1\ncksum.aa = 1 99999999999"), "absurd size for piece aa"},
		"huge set":      {put("base/base.inf", bigIndex), "absurd size for the set"},
		"no crypto": {func(f settest.Files) { delete(f, "crypto/crypto.inf") },
			"no /usr/sbin/sshd, so the crypto set is needed"},
		"no sshd": {func(f settest.Files) { f.Put(distset.Crypto, settest.Archive()) },
			"nor the crypto set has /usr/sbin/sshd"},
		"no gzip":     {base([]byte("just some text")), "not a whole compressed tar"},
		"cut archive": {base(whole[:len(whole)/2]), "not a whole compressed tar"},
		"cut trailer": {base(whole[:len(whole)-4]), "not a whole compressed tar"},
		"dot-dot":     {base(settest.Archive(settest.File("./bin/../../x", ""))), `"./bin/../../x", which leads out`},
		"absolute":    {base(settest.Archive(settest.File("/x", ""))), "leads out"},
		"link out":    {base(settest.Archive(settest.Link(tar.TypeLink, "x", "../y"))), "leads out"},
		"long path":   {base(settest.Archive(settest.File(strings.Repeat("x", 2000), ""))), "absurdly long path"},
		"huge file": {base(settest.Archive(settest.Member{Header: tar.Header{Name: "x", Size: 1 << 40}})),
			`absurd size for "x"`},
	} {
		t.Run(name, func(t *testing.T) {
			f := settest.Release("5.2.1")
			c.spoil(f)
			_, err := f.Load(t)
			settest.WantError(t, err, c.want)
		})
	}
}

func TestKernelTellsReleaseAndCPU(t *testing.T) {
	kernel := func(content string) settest.Member { return settest.File(distset.KernelPath, content) }
	sparc := []byte(settest.Kernel("5.4-RELEASE", elf.EM_SPARCV9<<8))
	sparc[elf.EI_DATA] = byte(elf.ELFDATA2MSB)
	for want, member := range map[string]settest.Member{
		"for amd64, not i386":                   kernel(settest.Kernel("5.4-RELEASE", elf.EM_X86_64)),
		"for sparc64, not i386":                 kernel(string(sparc)),
		"for pc98, not i386":                    settest.File("boot/boot0.5", "x"),
		"those of FreeBSD 5.3-RELEASE, not 5.4": kernel(settest.Kernel("5.3-RELEASE", elf.EM_386)),
		"those of FreeBSD 5.4-STABLE":           kernel(settest.Kernel("5.4-STABLE", elf.EM_386)),
		"names no FreeBSD release":              kernel(settest.Kernel("", elf.EM_386)),
		"not an ELF program":                    kernel("text"),
	} {
		settest.WantError(t, load(t, settest.Release("5.4", member)).Expect("5.4-RELEASE", "i386"), want)
	}

	// The banner may lie far into the kernel.
	header, banner, _ := strings.Cut(settest.Kernel("5.4-RELEASE-p3", elf.EM_386), "@")
	big := kernel(header + string(bytes.Repeat([]byte{0}, 1<<20-30)) + banner)
	if err := load(t, settest.Release("5.4", big)).Expect("5.4-RELEASE", "i386"); err != nil {
		t.Error(err)
	}
}
