package image

import (
	"crypto"
	"encoding/json"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/crypto/ssh"

	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/qemu"
)

// Files that every built image has in its cache entry.
const (
	DiskFile       = "disk.qcow2"
	userKeyFile    = "user.key"
	hostKeyFile    = "host.pub"
	provenanceFile = "provenance.json"
)

// SaveKeys stores in dir what Load needs to log in, and returns the line for
// the guest's authorized_keys. Each image has keys of its own.
func SaveKeys(dir string, user, host crypto.Signer) (authorized []byte, err error) {
	private, err := ssh.MarshalPrivateKey(user, "")
	if err != nil {
		return nil, err
	}
	userPublic, err := ssh.NewPublicKey(user.Public())
	if err != nil {
		return nil, err
	}
	hostPublic, err := ssh.NewPublicKey(host.Public())
	if err != nil {
		return nil, err
	}
	return ssh.MarshalAuthorizedKey(userPublic), errors.Join(
		os.WriteFile(filepath.Join(dir, userKeyFile), pem.EncodeToMemory(private), 0o600),
		os.WriteFile(filepath.Join(dir, hostKeyFile), ssh.MarshalAuthorizedKey(hostPublic), 0o600))
}

// SaveProvenance stores p in dir for Load.
func SaveProvenance(dir string, p Provenance) error {
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, provenanceFile), data, 0o600)
}

// Load returns the image in a cache entry, for its kind to add the machine and
// the scripts. The image owns the entry, which is closed on an error.
func Load(e *cache.Entry) (*Image, error) {
	img := &Image{ID: e.ID, Disk: qemu.Disk{Path: e.Path(DiskFile), Format: "qcow2"}, Close: e.Close}
	key, keyErr := os.ReadFile(e.Path(userKeyFile))
	hostKey, hostErr := os.ReadFile(e.Path(hostKeyFile))
	provenance, err := os.ReadFile(e.Path(provenanceFile))
	if err = errors.Join(keyErr, hostErr, err); err == nil {
		err = json.Unmarshal(provenance, &img.Provenance)
	}
	if err != nil {
		e.Invalidate()
		return nil, errors.Join(err, e.Close())
	}
	img.Login = Login{User: "root", Key: key, HostKey: hostKey}
	return img, nil
}
