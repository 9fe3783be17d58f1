// Package hostfile digests the files and folders that are pushed into a guest,
// and packs them into a tar stream. One walk does both, so what is sent is
// checked against what was planned.
package hostfile

import (
	"archive/tar"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"github.com/slowsince/slowsince/harness/internal/plan"
)

// Describe returns the regular file or the folder at host as a plan holds it.
func Describe(host string) (plan.File, error) {
	return walk(host, func(*tar.Header) (io.Writer, error) { return io.Discard, nil })
}

// A ChangedError is a file or folder whose content is not that of the plan.
type ChangedError struct{ Host, Was, Now string }

func (e *ChangedError) Error() string {
	return fmt.Sprintf("%s has changed since the plan was made (sha256 %.12s, now %.12s)", e.Host, e.Was, e.Now)
}

// Pack adds f to an archive under its guest path, less the leading slash, with
// root as its owner. Without top, a folder's own mode and time are left out.
func Pack(archive *tar.Writer, f plan.File, top bool) error {
	return walkPlanned(f, func(h *tar.Header) (io.Writer, error) {
		if h.Name == "." && f.Folder && !top {
			return io.Discard, nil
		}
		if h.Name == "." {
			h.Mode = int64(f.Mode)
		}
		h.Name = path.Join(f.Guest, h.Name)[1:]
		return archive, archive.WriteHeader(h)
	})
}

// Copy writes the content of a regular file to w.
func Copy(w io.Writer, f plan.File) error {
	return walkPlanned(f, func(*tar.Header) (io.Writer, error) { return w, nil })
}

// walkPlanned is walk for what must still be as the plan has it.
func walkPlanned(f plan.File, begin func(*tar.Header) (io.Writer, error)) error {
	now, err := walk(f.Host, begin)
	if err == nil && now.SHA256 != f.SHA256 {
		err = &ChangedError{f.Host, f.SHA256, now.SHA256}
	}
	return err
}

// Size returns about how many bytes the files take in an archive.
func Size(files []plan.File) (size int64) {
	const header = 512
	for _, f := range files {
		root, _ := filepath.EvalSymlinks(f.Host)
		_ = filepath.Walk(root, func(_ string, info fs.FileInfo, err error) error { // Pack reports what cannot be read
			if size += header; err == nil && info.Mode().IsRegular() {
				size += (info.Size() + header - 1) / header * header
			}
			return nil
		})
	}
	return size
}

// walk digests host, and copies each entry to the writer that begin returns for it.
func walk(host string, begin func(*tar.Header) (io.Writer, error)) (plan.File, error) {
	f := plan.File{Host: host}
	root, err := filepath.EvalSymlinks(host)
	if err != nil {
		return f, err
	}
	content, times, buffer := sha256.New(), sha256.New(), make([]byte, 256<<10)
	err = filepath.Walk(root, func(name string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		h, err := header(root, name, info)
		if err != nil {
			return err
		}
		if name == root {
			f.Mode, f.Folder = uint32(h.Mode), info.IsDir()
		} else {
			fmt.Fprintf(content, "%q %c %o %d %q\n", h.Name, h.Typeflag, h.Mode, h.Size, h.Linkname)
			fmt.Fprintln(times, h.ModTime.Unix())
		}
		w, err := begin(h)
		if err != nil || h.Typeflag != tar.TypeReg {
			return err
		}
		return copyFile(io.MultiWriter(content, w), name, h.Size, buffer)
	})
	if f.SHA256 = hex(content); f.Folder {
		f.Times = hex(times)
	}
	return f, err
}

func hex(h hash.Hash) string { return fmt.Sprintf("%x", h.Sum(nil)) }

// header is in GNU's format, the only one with long names that FreeBSD 5's tar reads.
func header(root, name string, info fs.FileInfo) (h *tar.Header, err error) {
	mode := info.Sys().(*syscall.Stat_t).Mode & 0o7777 // fs.FileMode has other bits for setuid, setgid and sticky
	h = &tar.Header{Format: tar.FormatGNU, Mode: int64(mode), ModTime: info.ModTime()}
	if h.Name, err = filepath.Rel(root, name); err != nil {
		return nil, err
	}
	switch info.Mode().Type() {
	case 0:
		h.Typeflag, h.Size = tar.TypeReg, info.Size()
	case fs.ModeDir:
		h.Typeflag = tar.TypeDir
	case fs.ModeSymlink:
		h.Typeflag, h.Mode = tar.TypeSymlink, 0o777
		h.Linkname, err = os.Readlink(name)
	default: // reading a pipe or a device might never end
		err = fmt.Errorf("%s is not a regular file, a folder or a symbolic link", name)
	}
	return h, err
}

func copyFile(w io.Writer, name string, size int64, buffer []byte) error {
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	n, err := io.CopyBuffer(w, io.LimitReader(f, size), buffer)
	if err == nil && n < size {
		err = fmt.Errorf("%s became shorter while it was read", name)
	}
	return err
}
