package freebsd

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"embed"
	"encoding/pem"
	"errors"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/slowsince/slowsince/images/internal/freebsd/distset"
	"github.com/slowsince/slowsince/internal/bootable"
)

// files holds our own files for the CD, for the installed disk, and for both.
//
//go:embed files
var files embed.FS

// ownFiles returns the files below the given folders by their path in the
// guest. Files of the same path are joined.
func ownFiles(folders ...string) map[string][]byte {
	found := map[string][]byte{}
	for _, folder := range folders {
		root := "files/" + folder
		// Embedded files cannot fail to be read.
		_ = fs.WalkDir(files, root, func(path string, d fs.DirEntry, _ error) error {
			if !d.IsDir() {
				name := strings.TrimPrefix(path, root+"/")
				data, _ := files.ReadFile(path)
				found[name] = append(found[name], data...)
			}
			return nil
		})
	}
	return found
}

// keys are the guest's half of an image's SSH keys.
type keys struct{ host, authorized []byte }

// newKeys makes RSA keys, the only kind that both these servers and today's
// client know, and saves the host's half in dir.
func newKeys(dir string) (keys, error) {
	user, userErr := rsa.GenerateKey(rand.Reader, 2048)
	host, hostErr := rsa.GenerateKey(rand.Reader, 2048)
	if err := errors.Join(userErr, hostErr); err != nil {
		return keys{}, err
	}
	authorized, err := bootable.SaveKeys(dir, user, host)
	return keys{pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(host)}), authorized}, err
}

// The machine has no screen, so init would start a getty on these again and again.
var screenGetty = regexp.MustCompile(`(?m)^(ttyv\w+\s.*\s)on(\s)`)

// settings returns every change that we make to the installed system, as one
// more set to unpack. docs/freebsd.md lists them.
func settings(system *distset.System, k keys) ([]byte, error) {
	ttys, err := system.ReadFile("etc/ttys", 1<<20)
	if err != nil {
		return nil, err
	}
	changed := ownFiles("both", "disk")
	changed["etc/ttys"] = screenGetty.ReplaceAll(ttys, []byte("${1}off$2"))
	changed["etc/ssh/ssh_host_rsa_key"] = k.host
	changed["root/.ssh/"] = nil
	changed["root/.ssh/authorized_keys"] = k.authorized

	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		h := &tar.Header{Name: name, Size: int64(len(changed[name])), Mode: 0o644, ModTime: time.Unix(1e9, 0), Format: tar.FormatUSTAR}
		if strings.HasSuffix(name, "/") {
			h.Mode = 0o700
		} else if strings.HasSuffix(name, "_key") {
			h.Mode = 0o600
		}
		if err := archive.WriteHeader(h); err != nil {
			return nil, err
		}
		if _, err := archive.Write(changed[name]); err != nil {
			return nil, err
		}
	}
	err = errors.Join(archive.Close(), zipped.Close())
	return out.Bytes(), err
}
