package media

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
)

// settled is how old a file's last change must be before its times can be
// trusted to show the next one. Some file systems count in steps of 2 s.
const settled = 3 * time.Second

// digest returns the digests of the files' joined content. It reads them only
// if one has changed since the last call.
func (f Finder) digest(ctx context.Context, paths ...string) (Digest, error) {
	stamp, changed, err := stampOf(paths)
	if err != nil {
		return Digest{}, err
	}
	var sum Digest
	memo := filepath.Join(f.folder(stampFolder), stamp)
	if data, err := os.ReadFile(memo); err == nil && json.Unmarshal(data, &sum) == nil && sum.SHA256 != "" && sum.MD5 != "" {
		return sum, nil
	}
	trusted := time.Since(changed) > settled
	f.Progress("hash the media")
	weak, strong := md5.New(), sha256.New()
	for _, path := range paths {
		if err := copyFile(ctx, io.MultiWriter(weak, strong), path); err != nil {
			return Digest{}, err
		}
	}
	sum = Digest{MD5: hex.EncodeToString(weak.Sum(nil)), SHA256: hex.EncodeToString(strong.Sum(nil))}
	if trusted {
		_ = saveJSON(memo, sum) // without it they are only read again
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
			return "", changed, about(path, err)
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

func saveJSON[T Digest | pins](path string, value T) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, append(data, '\n'), 0o600)
}
