package cache

import (
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"github.com/slowsince/slowsince/internal/fileio"
)

const digestFolder = "digests"

// settled is how old a file's last change must be before its times can be
// trusted to show the next one. Some file systems count in steps of 2 s.
const settled = 3 * time.Second

// A Digest is the hashes of some content, in hexadecimal.
type Digest struct{ MD5, SHA256 string }

// Digest returns the digest of host files' joined content. It reads them only if
// one has changed since the last call, and then calls reading first.
func (c *Cache) Digest(ctx context.Context, reading func(), paths ...string) (Digest, error) {
	stamp, changed, err := stampOf(paths)
	if err != nil {
		return Digest{}, err
	}
	var sum Digest
	memo := filepath.Join(c.dir, digestFolder, stamp)
	if fileio.ReadJSON(memo, &sum) == nil && sum.SHA256 != "" && sum.MD5 != "" {
		return sum, nil
	}
	trusted := time.Since(changed) > settled
	reading()
	weak, strong := md5.New(), sha256.New()
	for _, path := range paths {
		if err := copyFile(ctx, io.MultiWriter(weak, strong), path); err != nil {
			return Digest{}, err
		}
	}
	sum = Digest{MD5: hex.EncodeToString(weak.Sum(nil)), SHA256: hex.EncodeToString(strong.Sum(nil))}
	if trusted {
		data, _ := json.Marshal(sum)
		_ = renameio.WriteFile(memo, data, 0o600) // without it they are only read again
	}
	return sum, nil
}

// stampOf sums up what the file system says of the files. That includes the
// inode's time of change, which no program can set back.
func stampOf(paths []string) (stamp string, changed time.Time, err error) {
	sum := sha256.New()
	for _, path := range paths {
		var st unix.Stat_t
		if err := unix.Stat(path, &st); err != nil {
			return "", changed, fmt.Errorf("%s: %w", path, err)
		}
		if st.Mode&unix.S_IFMT != unix.S_IFREG {
			return "", changed, fmt.Errorf("%s is not a regular file", path)
		}
		fmt.Fprintf(sum, "%q %d %d %d %d\n", path, st.Ino, st.Size, st.Mtim.Nano(), st.Ctim.Nano())
		if t := time.Unix(st.Ctim.Unix()); t.After(changed) {
			changed = t
		}
	}
	return hex.EncodeToString(sum.Sum(nil)[:16]), changed, nil
}

func copyFile(ctx context.Context, w io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })()
	if _, err = io.Copy(w, file); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
