// Package settest makes small stand-ins for a release's dist sets. They have the
// real ones' shape, but nothing in them runs.
package settest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/md5"
	"crypto/sha256"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ulikunitz/xz"

	"github.com/slowsince/slowsince/images/internal/freebsd/distset"
	"github.com/slowsince/slowsince/images/internal/freebsd/iso9660"
	"github.com/slowsince/slowsince/internal/testkit"
)

// PieceSize cuts a base set into a handful of pieces.
const PieceSize = 1000

// Files are the files of a release's folder, by path.
type Files map[string][]byte

// A Member is one entry of a set's tar.
type Member struct {
	tar.Header
	Content string
}

// File returns a regular file.
func File(name, content string) Member {
	return Member{tar.Header{Name: name, Mode: 0o555, Size: int64(len(content))}, content}
}

// Link returns a link of the kind tar.TypeLink or tar.TypeSymlink.
func Link(kind byte, name, target string) Member {
	return Member{Header: tar.Header{Typeflag: kind, Name: name, Linkname: target}}
}

// Kernel returns what a kernel of that release and CPU is known by.
func Kernel(release string, cpu elf.Machine) string {
	header := binary.LittleEndian.AppendUint16(fmt.Appendf(nil, "%-18s", elf.ELFMAG), uint16(cpu))
	return string(header) + "@(#)FreeBSD " + release + " #0: Sat Jan  1 00:00:00 UTC 2000\n"
}

// Userland returns a base set's files but for the kernel and sshd. Most hold their own path.
func Userland() []Member {
	noise := make([]byte, 4*PieceSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	members := []Member{
		File("./usr/share/noise", string(noise)),
		File("./etc/ttys", "# ttyv9 stays on \nttyv0\t\"/usr/libexec/getty Pc\"\tcons25\ton  secure\n"+
			"ttyp0\tnone\tnetwork\ton secure\n"),
	}
	for name := range strings.FieldsSeq(`boot/cdboot boot/loader boot/loader.4th boot/loader.rc boot/device.hints
		boot/mbr boot/boot1 boot/boot2
		sbin/init sbin/newfs sbin/mount sbin/umount sbin/reboot bin/sh bin/mv bin/rm bin/sleep etc/group etc/rc
		usr/bin/bsdtar usr/bin/gunzip usr/lib/libc.so.5 usr/libexec/ld-elf.so.1`) {
		members = append(members, File("./"+name, name))
	}
	return append(members, Link(tar.TypeSymlink, "./usr/bin/tar", "bsdtar"),
		Link(tar.TypeLink, "./usr/bin/gzip", "./usr/bin/gunzip"))
}

// Release returns the sets of a version, split as the real ones are. The extra
// members go last in base.
func Release(version string, extra ...Member) Files {
	f := Files{}
	base, sshd, kernel := Userland(), File("./usr/sbin/sshd", "sshd"), Kernel(version+"-RELEASE", elf.EM_386)
	if version < "5.3" {
		f.Put(distset.Crypto, Archive(sshd, File("./bin/ed", "ed with DES")))
	} else {
		base = append(base, sshd)
	}
	if version >= "6.1" {
		f.Put(distset.Generic, Archive(File("GENERIC/kernel", kernel)))
	} else {
		base = append(base, File("./"+distset.KernelPath, kernel))
	}
	f.Put(distset.Base, Archive(slices.Concat(base, []Member{File("./bin/ed", "ed")}, extra)...))
	return f
}

// WholeRelease returns the sets of a version from 9.0 on, for amd64, with the debug set's members if there are any.
func WholeRelease(version string, debug ...Member) Files {
	// A reproducible build's banner has no build number.
	kernel := strings.Replace(Kernel(version+"-RELEASE", elf.EM_X86_64), "#0:", "releng/"+version, 1)
	sets := map[string][]Member{
		"base.txz":     append(Userland(), File("./usr/sbin/sshd", "sshd"), File("./boot/lua/loader.lua", "lua")),
		"kernel.txz":   {File("./"+distset.KernelPath, kernel)},
		"base-dbg.txz": debug,
	}
	f := Files{}
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		var out bytes.Buffer
		pack(testkit.Must(xz.NewWriter(&out)), sets[name])
		line := fmt.Sprintf("%s\t%x\t1\tset\t\"A set\"\ton\n", name, sha256.Sum256(out.Bytes()))
		if f[distset.Manifest] = append(f[distset.Manifest], line...); sets[name] != nil {
			f[name] = out.Bytes()
		}
	}
	return f
}

// Archive returns a gzipped tar. It ends early at a member that claims more than it holds.
func Archive(members ...Member) []byte {
	var out bytes.Buffer
	pack(gzip.NewWriter(&out), members)
	return out.Bytes()
}

func pack(zipped io.WriteCloser, members []Member) {
	w := tar.NewWriter(zipped)
	for _, m := range members {
		_ = w.WriteHeader(&m.Header)
		_, _ = w.Write([]byte(m.Content))
	}
	_, _ = w.Close(), zipped.Close()
}

// Put cuts archive into a set, with its index and checksums.
func (f Files) Put(kind distset.Kind, archive []byte) {
	pieces := slices.Collect(slices.Chunk(archive, PieceSize))
	index := fmt.Appendf(nil, "Pieces =  %d\n", len(pieces))
	var sums []byte
	for i, piece := range pieces {
		name := kind.Name + "." + distset.Suffix(i)
		f[kind.Dir+"/"+name] = piece
		index = fmt.Appendf(index, "cksum.%s = %d %d\n", distset.Suffix(i), distset.Cksum(piece), len(piece))
		sums = fmt.Appendf(sums, "MD5 (%s) = %x\n", name, md5.Sum(piece))
	}
	f[kind.Index()], f[kind.Dir+"/CHECKSUM.MD5"] = index, sums
}

// Load reads the files as sets.
func (f Files) Load(t testing.TB) (*distset.System, error) {
	format := distset.Split
	if f[distset.Whole.Sign] != nil {
		format = distset.Whole
	}
	system, err := format.Load(t.Context(), func(_ context.Context, req distset.Request) ([]byte, error) {
		data, ok := f[req.Name]
		if !ok {
			return nil, fmt.Errorf("%s: %w", req.Name, fs.ErrNotExist)
		}
		return data, req.Check(data)
	}, t.TempDir())
	if err == nil {
		t.Cleanup(system.Close)
	}
	return system, err
}

// Under returns the files moved into a folder.
func (f Files) Under(dir string) Files {
	moved := Files{}
	for name, data := range f {
		moved[dir+"/"+name] = data
	}
	return moved
}

// Write puts the files in the host's folder dir, and returns that.
func (f Files) Write(t testing.TB, dir string) string {
	for name, data := range f {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// ISO returns a disc of the files that is labelled as that version.
func (f Files) ISO(t testing.TB, version string) []byte {
	all := Files{"cdrom.inf": []byte("CD_VERSION = " + version + "-RELEASE\n")}
	maps.Copy(all, f)
	tree := iso9660.Tree{}
	for name, data := range all {
		tree[name] = iso9660.Bytes(data)
	}
	path := filepath.Join(t.TempDir(), "disc")
	if err := iso9660.Write(path, tree, "cdrom.inf"); err != nil {
		t.Fatal(err)
	}
	return testkit.Must(os.ReadFile(path))
}

// WantError fails the test unless err says all of the phrases.
func WantError(t testing.TB, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Fatalf("got the error %v, want one that says %q", err, phrase)
		}
	}
}
