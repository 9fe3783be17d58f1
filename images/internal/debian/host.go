package debian

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/slowsince/slowsince/internal/bootable"
)

const (
	keyring      = "/usr/share/keyrings/debian-archive-keyring.gpg"
	newerKeyring = "install debian-archive-keyring 2023.3 or later; Debian's own package also installs on Ubuntu"
	// signer is part of the name of the key that signs every release in the catalogue.
	signer = "Automatic Signing Key (12/bookworm)"
)

// Needs returns what a host must have to make a disk from Debian's packages.
func Needs() []bootable.Need {
	return []bootable.Need{
		{Name: "mmdebstrap", Package: "mmdebstrap"},
		{Name: "apt-get", Package: "apt"},
		{Name: "gpgv", Package: "gpgv", Or: "sqv"}, // apt 3 checks signatures with the latter
		{Name: "dpkg-deb", Package: "dpkg"},
		{Name: "tar", Package: "tar"},
		{Name: "fakeroot", Package: "fakeroot"},
		{Name: "mke2fs", Package: "e2fsprogs"},
		{Name: keyring, Package: "debian-archive-keyring", Check: func() error { return checkKeyring(keyring) }},
	}
}

// checkKeyring needs no gpg, since a binary keyring holds its keys' names as plain text.
func checkKeyring(path string) error {
	keys, err := os.ReadFile(path)
	if err == nil && !bytes.Contains(keys, []byte(signer)) {
		return fmt.Errorf("%s is too old for bookworm and trixie: %s", path, newerKeyring)
	}
	return err
}

func checkHost() error {
	if runtime.GOOS != "linux" {
		return errors.New("building a guest from Debian's packages or a container image needs a Linux host")
	}
	return nil
}
