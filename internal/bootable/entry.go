package bootable

import (
	"context"
	"crypto"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"syscall"

	"golang.org/x/crypto/ssh"

	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/fileio"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/qemu"
)

// Files that every built image has in its cache entry.
const (
	DiskFile       = "disk.qcow2"
	userKeyFile    = "user.key"
	hostKeyFile    = "host.pub"
	provenanceFile = "provenance.json"
)

// NewKeys is SaveKeys for new Ed25519 keys. It also returns the guest's private host key.
func NewKeys(dir string) (hostKey, authorized []byte, err error) {
	_, user, userErr := ed25519.GenerateKey(nil)
	_, host, hostErr := ed25519.GenerateKey(nil)
	block, err := ssh.MarshalPrivateKey(host, "")
	if err := errors.Join(userErr, hostErr, err); err != nil {
		return nil, nil, err
	}
	authorized, err = SaveKeys(dir, user, host)
	return pem.EncodeToMemory(block), authorized, err
}

// SaveKeys stores in dir what it takes to log in, and returns the line for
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

// SaveProvenance stores p in dir.
func SaveProvenance(dir string, p image.Provenance) error {
	return fileio.WriteJSON(filepath.Join(dir, provenanceFile), p)
}

// Cached returns the image that inputs stand for, for its kind to add the machine
// and the scripts. If the cache lacks it, build fills a folder with DiskFile, the
// keys and the provenance.
func (r Request) Cached(ctx context.Context, label string, inputs []string, build func(dir string) error) (*Image,
	error) {
	e, err := r.Entry(ctx, label, inputs, build)
	if err != nil {
		return nil, err
	}
	img := &Image{ID: e.ID, Disk: qemu.Disk{Path: e.Path(DiskFile), Format: "qcow2"}, Close: e.Close}
	key, keyErr := os.ReadFile(e.Path(userKeyFile))
	hostKey, hostErr := os.ReadFile(e.Path(hostKeyFile))
	if err := errors.Join(keyErr, hostErr, fileio.ReadJSON(e.Path(provenanceFile), &img.Provenance)); err != nil {
		e.Invalidate()
		return nil, errors.Join(err, e.Close())
	}
	img.Login = image.Login{User: "root", Key: key, HostKey: hostKey}
	return img, nil
}

// Entry returns the cache entry of an image, or of a part that images share. If
// the build fails on a full disk, the error is syscall.ENOSPC.
func (r Request) Entry(ctx context.Context, label string, inputs []string, build func(dir string) error) (*cache.Entry,
	error) {
	key := cache.Key{Kind: cache.Images, Label: label, Inputs: inputs, Rebuild: r.Refresh,
		Waiting: func() { r.Progress("wait for another build of " + label) }}
	return r.Cache.Get(ctx, key, func(dir string) error {
		err := build(dir)
		if err != nil && ctx.Err() == nil && !errors.Is(err, syscall.ENOSPC) && diskIsFull(dir, err) {
			return fmt.Errorf("%w: %w", syscall.ENOSPC, err)
		}
		return err
	})
}

// diskIsFull also looks at the disk, because not every program says so: mke2fs
// speaks of a short write. A guest's own full disk shows only on its console.
func diskIsFull(dir string, err error) bool {
	const nearlyNothing = 4 << 20
	var disk syscall.Statfs_t
	if syscall.Statfs(dir, &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < nearlyNothing {
		return true
	}
	return noRoom.MatchString(err.Error())
}

var noRoom = regexp.MustCompile(`(?i)no space left on device|disk quota exceeded|enough free space`)
