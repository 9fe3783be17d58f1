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
	"text/template"
	"time"

	"github.com/slowsince/slowsince/images/internal/freebsd/distset"
	"github.com/slowsince/slowsince/images/internal/freebsd/media"
	"github.com/slowsince/slowsince/internal/bootable"
)

// files holds our own files for the CD, for the installed disk, and for both.
//
//go:embed files
var files embed.FS

// ownFiles returns the files below the given folders by their path in the
// guest. Each is a template that is given the release. Files of the same path are joined.
func ownFiles(r media.Release, folders ...string) map[string][]byte {
	found := map[string][]byte{}
	for _, folder := range folders {
		root := "files/" + folder
		// Embedded files cannot fail to be read, and the tests expand each of them.
		_ = fs.WalkDir(files, root, func(path string, d fs.DirEntry, _ error) error {
			if !d.IsDir() {
				name := strings.TrimPrefix(path, root+"/")
				text := bytes.NewBuffer(found[name])
				_ = template.Must(template.ParseFS(files, path)).Execute(text, r)
				found[name] = text.Bytes()
			}
			return nil
		})
	}
	return found
}

// keys are the guest's half of an image's SSH keys.
type keys struct {
	kind             string // as in the name of the host key's file
	host, authorized []byte
}

// newKeys makes an image's keys, and saves the host's half in dir. They are Ed25519
// from 11.0 on, and before that RSA, the only kind that today's client shares with them all.
func newKeys(dir string, r media.Release) (keys, error) {
	if r.Major() >= 11 {
		host, authorized, err := bootable.NewKeys(dir)
		return keys{"ed25519", host, authorized}, err
	}
	user, userErr := rsa.GenerateKey(rand.Reader, 2048)
	host, hostErr := rsa.GenerateKey(rand.Reader, 2048)
	if err := errors.Join(userErr, hostErr); err != nil {
		return keys{}, err
	}
	authorized, err := bootable.SaveKeys(dir, user, host)
	block := &pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(host)}
	return keys{"rsa", pem.EncodeToMemory(block), authorized}, err
}

// entropyFile seeds the kernel's random generator. Since 11.0, newfs and sshd block until it is seeded.
const entropyFile = "boot/entropy"

func entropy() []byte {
	seed := make([]byte, 4096) // as much as the system itself saves
	rand.Read(seed)
	return seed
}

// The machine has no screen, so init would start a getty on these again and again.
var screenGetty = regexp.MustCompile(`(?m)^(ttyv\w+\s.*\s)(?:on|onifexists)(\s)`)

// settings returns every change that we make to the installed system, as one
// more set to unpack. docs/freebsd.md lists them.
func settings(r media.Release, system *distset.System, k keys) ([]byte, error) {
	ttys, err := system.ReadFile("etc/ttys", 1<<20)
	if err != nil {
		return nil, err
	}
	changed := ownFiles(r, "both", "disk")
	changed["etc/ttys"] = screenGetty.ReplaceAll(ttys, []byte("${1}off$2"))
	// rc.d/sshd makes each kind of key that has no file, which takes long on the instruction clock.
	for _, kind := range []string{"", "dsa_", "ecdsa_", "ed25519_", "rsa_"} {
		changed["etc/ssh/ssh_host_"+kind+"key"] = nil
	}
	changed["etc/ssh/ssh_host_"+k.kind+"_key"] = k.host
	changed[entropyFile] = entropy()
	changed["root/.ssh/"] = nil
	changed["root/.ssh/authorized_keys"] = k.authorized

	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		h := &tar.Header{Name: name, Size: int64(len(changed[name])), Mode: 0o644,
			ModTime: time.Unix(1e9, 0), Format: tar.FormatUSTAR}
		if strings.HasSuffix(name, "/") {
			h.Mode = 0o700
		} else if strings.HasSuffix(name, "_key") || name == entropyFile {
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
