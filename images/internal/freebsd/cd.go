package freebsd

import (
	"fmt"
	"regexp"

	"github.com/slowsince/slowsince/images/internal/freebsd/distset"
	"github.com/slowsince/slowsince/images/internal/freebsd/iso9660"
	"github.com/slowsince/slowsince/images/internal/freebsd/media"
)

const cdBoot = "boot/cdboot"

// needed is what the installer cannot do without.
var needed = []string{
	cdBoot, "boot/loader", "boot/device.hints", distset.KernelPath,
	"sbin/init", "sbin/newfs", "sbin/mount", "sbin/umount", "sbin/reboot",
	"bin/sh", "bin/mv", "bin/rm", "bin/sleep", "usr/bin/tar",
	"etc/group", // newfs looks up the group operator
}

// supporting matches whatever those may use in turn, wherever a release keeps
// it: 5.0 and 5.1 have no /lib or /libexec. A file that is not read costs the
// guest no time.
var supporting = regexp.MustCompile(`^((boot|boot/defaults|boot/lua|bin|sbin|lib|libexec)/[^/]+|boot/kernel/acpi\.ko|` +
	`usr/lib/[^/]+\.so\.\d+|usr/libexec/ld-elf\.so\.1|usr/bin/gzip|etc/(s?pwd\.db|login\.conf))$`)

// installerTree returns the content of a CD that boots the release's own kernel
// and installs its sets.
func installerTree(r media.Release, system *distset.System, k keys) (iso9660.Tree, error) {
	tree := iso9660.Tree{"dev": nil, "mnt": nil, "etc/fstab": iso9660.Bytes(nil)}
	for _, name := range needed {
		if tree[name] = system.File(name); tree[name] == nil {
			return nil, fmt.Errorf("the sets have no /%s, which the installer needs", name)
		}
	}
	for _, name := range system.Names() {
		if file := system.File(name); file != nil && supporting.MatchString(name) {
			tree[name] = file
		}
	}
	for name, data := range ownFiles(r, "both", "cd") {
		tree[name] = iso9660.Bytes(data)
	}
	tree[entropyFile] = iso9660.Bytes(entropy())
	for _, set := range system.Sets {
		tree["sets/"+set.Name] = set.Archive
	}
	changes, err := settings(r, system, k)
	tree["sets/settings"] = iso9660.Bytes(changes)
	return tree, err
}
