package disk

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/image"
)

// Kind returns the rules of the user's own disks.
func Kind() bootable.Kind {
	return bootable.Kind{Name: image.OwnDisk, Title: "your own disk", Keys: []string{"disk", "arch"},
		Sections: map[string][]string{"disk": {"path", "key", "user", "os", "host_key", "bus"}},
		Memory:   bootable.LinuxMemory, FixedSize: true, Read: read, Get: get}
}

var userName = regexp.MustCompile(`^\w[\w.-]*$`)

func read(release bootable.Form) (image.Spec, string) {
	if !release.Has("disk") {
		return image.Spec{}, ""
	}
	f := release.Section("disk")
	if f == nil {
		release.Refuse("disk", `expected {path: ..., key: ...} for a disk of your own; a size goes under "machine"`)
		return image.Spec{}, ""
	}
	for _, key := range []string{"image", "media", "kernel", "append"} {
		release.Refuse(key, `a release with its own "disk" boots that disk as it is; remove one of the two keys`)
	}
	d := &image.Disk{OS: f.OneOf("os", image.OSLinux, image.OSFreeBSD), User: cmp.Or(f.Line("user"), "root"),
		HostKey: strings.TrimSpace(f.Text("host_key"))}
	buses, archs := []string{"virtio", "ide"}, []string{"amd64", "i386"}
	if d.OS == image.OSFreeBSD {
		buses, archs = []string{"ide", "virtio"}, []string{"i386", "amd64"}
	}
	d.Bus = f.OneOf("bus", buses...)
	if !userName.MatchString(d.User) {
		f.Refuse("user", "%.120q is not a user name", d.User)
	}
	if _, _, _, _, err := ssh.ParseAuthorizedKey([]byte(d.HostKey)); err != nil {
		f.Refuse("host_key", `expected the text of the guest's public host key, such as "ssh-ed25519 AAAA..."`)
	}
	spec := image.Spec{Kind: image.OwnDisk, Arch: release.OneOf("arch", archs...), Disk: d}
	f.Require("key", "key: ./id_ed25519")
	f.Require("path", "path: ./disk.qcow2")
	file := f.File("path")
	d.Key, d.Path, d.SHA256 = f.File("key").Path, file.Path, file.SHA256
	name := filepath.Base(d.Path)
	return spec, cmp.Or(strings.TrimSuffix(name, filepath.Ext(name)), name)
}
