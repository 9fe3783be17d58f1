package debian

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/images/internal/rootfs"
	"github.com/slowsince/slowsince/internal/fileio"
	"github.com/slowsince/slowsince/internal/process"
)

// A database is dpkg's record of packages that are unpacked and not yet
// configured. Writing it on the host spares the guest unpacking them all again
// under emulation.
type database struct {
	*builder
	status   bytes.Buffer
	owners   bytes.Buffer // a script for what an unprivileged tar could not set
	preinsts bytes.Buffer // a line for each preinst to run: package, architecture, path
}

// unconfigured are packages whose scripts are not run unless the user names
// them: they only make keys and services, which we bring ourselves.
var unconfigured = []string{"openssh-server"}

// eachMember calls f for each member of one of a package's two archives:
// part is --ctrl-tarfile or --fsys-tarfile.
func eachMember(ctx context.Context, deb, part string, f func(name string, h *tar.Header, body io.Reader) error) error {
	r := process.Stream(ctx, "dpkg-deb", part, deb)
	defer r.Close()
	err := fileio.EachMember(r, func(h *tar.Header, body io.Reader) error { return f(path.Clean("/"+h.Name), h, body) })
	if err == nil {
		_, err = io.Copy(io.Discard, r)
	}
	return err
}

func controlFiles(ctx context.Context, deb string) (map[string][]byte, error) {
	files := map[string][]byte{}
	return files, eachMember(ctx, deb, "--ctrl-tarfile", func(name string, h *tar.Header, body io.Reader) (err error) {
		if h.Typeflag == tar.TypeReg {
			files[path.Base(name)], err = io.ReadAll(body)
		}
		return err
	})
}

func field(control []byte, name string) string {
	if m := regexp.MustCompile(`(?m)^` + name + `: *(.*)$`).FindSubmatch(control); m != nil {
		return string(m[1])
	}
	return ""
}

func (db *database) add(ctx context.Context, deb string) error {
	files, err := controlFiles(ctx, deb)
	if err != nil {
		return err
	}
	control := files["control"]
	delete(files, "control")
	name, arch := field(control, "Package"), field(control, "Architecture")
	db.provenance.Packages[name] = field(control, "Version")
	info := "var/lib/dpkg/info/" + name
	if field(control, "Multi-Arch") == "same" {
		info += ":" + arch
	}
	var conffiles string
	if files["list"], conffiles, err = db.scan(ctx, deb, strings.Fields(string(files["conffiles"]))); err != nil {
		return err
	}
	for suffix, data := range files {
		if err := db.tree.WriteFile(info+"."+suffix, data, 0o755); err != nil {
			return err
		}
	}
	state := "unpacked"
	if slices.Contains(unconfigured, name) && !slices.Contains(db.Spec.Packages, name) {
		state = "installed"
	} else if files["preinst"] != nil && field(control, "Essential") != "yes" && name != "libc6" {
		// Bootstrapping tools also unpack the essential packages before their preinsts.
		fmt.Fprintf(&db.preinsts, "%s %s /%s.preinst\n", name, arch, info)
	}
	fmt.Fprintf(&db.status, "%s\nStatus: install ok %s\n%s\n", bytes.TrimSpace(control), state, conffiles)
	return nil
}

// scan returns a package's list of files and its Conffiles field.
func (db *database) scan(ctx context.Context, deb string,
	conffiles []string) (list []byte, conffilesField string, err error) {
	err = eachMember(ctx, deb, "--fsys-tarfile", func(name string, h *tar.Header, body io.Reader) error {
		if name == "/" {
			name = "/."
		}
		list = append(append(list, name...), '\n')
		if h.Typeflag != tar.TypeSymlink && (h.Uid != 0 || h.Gid != 0 || h.Mode&0o7022 != 0) {
			quoted := process.Quote(name)
			fmt.Fprintf(&db.owners, "chown %d:%d %s; chmod %o %[3]s\n", h.Uid, h.Gid, quoted, h.Mode&0o7777)
		}
		if !slices.Contains(conffiles, name) {
			return nil
		}
		sum := md5.New()
		_, err := io.Copy(sum, body)
		conffilesField += fmt.Sprintf(" %s %x\n", name, sum.Sum(nil))
		return err
	})
	if conffilesField != "" {
		conffilesField = "Conffiles:\n" + conffilesField
	}
	return list, conffilesField, err
}

// register writes the database for the packages that were unpacked, and notes their versions.
func (b *builder) register(ctx context.Context) error {
	debs, err := b.packagesIn("debs")
	if err != nil {
		return err
	}
	db := &database{builder: b}
	for _, dir := range []string{"var/lib/dpkg/info", "var/lib/dpkg/updates", rootfs.ToolDir} {
		if err := b.tree.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}
	for _, deb := range debs {
		if err := db.add(ctx, deb); err != nil {
			return err
		}
	}
	return errors.Join(
		b.tree.WriteFile("var/lib/dpkg/status", db.status.Bytes(), 0o644),
		b.tree.WriteFile("var/lib/dpkg/info/format", []byte("1\n"), 0o644),
		b.tree.WriteFile(rootfs.ToolDir+"/owners.sh", db.owners.Bytes(), 0o644),
		b.tree.WriteFile(rootfs.ToolDir+"/preinsts", db.preinsts.Bytes(), 0o644))
}
