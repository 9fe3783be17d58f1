package matrix

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
)

// A host is the files that a matrix file may name.
type host interface {
	mode(path string) (fs.FileMode, error)
	digest(path string) (string, error)
}

// localHost is this machine. It remembers digests, as several releases may share a large disk.
type localHost map[string]string

func (localHost) mode(path string) (fs.FileMode, error) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	return info.Mode(), nil
}

func (h localHost) digest(path string) (string, error) {
	if sum, ok := h[path]; ok {
		return sum, nil
	}
	sum, err := DigestFile(path)
	if err == nil {
		h[path] = sum
	}
	return sum, err
}

// DigestFile returns a host file's digest, as a plan holds it.
func DigestFile(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a regular file", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// hostPath returns the absolute path and the mode of something that exists.
func (v value) hostPath() (string, fs.FileMode) {
	name := v.oneLine()
	if !v.present() {
		return "", 0
	}
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(name, "~/") {
		name = filepath.Join(home, name[2:])
	} else if !filepath.IsAbs(name) {
		name = filepath.Join(v.r.dir, name)
	}
	mode, err := v.r.host.mode(name)
	if errors.Is(err, fs.ErrNotExist) {
		v.failf("the host file %s does not exist (looked for %s); paths are relative to the matrix file", v.describe(), name)
	} else if err != nil {
		v.failf("%v", err)
	}
	return name, mode
}

// regularFile is hostPath for what must be a file. Reading a pipe or a device might never end.
func (v value) regularFile() (string, fs.FileMode) {
	name, mode := v.hostPath()
	if mode.IsDir() {
		v.failf("%s is a folder; name a file, such as an archive of it that \"setup\" unpacks", v.describe())
	} else if !mode.IsRegular() {
		v.failf("%s is not a regular file", v.describe())
	}
	return name, mode
}

// hostFile returns a regular file with its digest.
func (v value) hostFile() plan.File {
	name, mode := v.regularFile()
	if !v.present() {
		return plan.File{}
	}
	sum, err := v.r.host.digest(name)
	if err != nil {
		v.failf("%v", err)
	}
	bits := uint32(mode.Perm())
	for flag, bit := range map[fs.FileMode]uint32{fs.ModeSetuid: 0o4000, fs.ModeSetgid: 0o2000, fs.ModeSticky: 0o1000} {
		if mode&flag != 0 {
			bits |= bit
		}
	}
	return plan.File{Host: name, Mode: bits, SHA256: sum}
}

// files reads a mapping from guest paths to host paths.
func (v value) files() []plan.File {
	var files []plan.File
	lines := map[string]int{}
	for _, e := range v.entries() {
		guest := path.Clean(e.name)
		switch first, again := lines[guest]; {
		case !path.IsAbs(guest):
			e.value.failf("the guest path %s is not absolute; entries read \"/guest/path: host/path\"", quote(e.name))
		case strings.HasSuffix(e.name, "/") || guest == "/":
			e.value.failf("the guest path %s is a folder; add the file's name", quote(e.name))
		case strings.ContainsAny(guest, "\x00\n"):
			e.value.failf("the guest path %s holds a control character", quote(e.name))
		case again:
			e.value.failf("duplicate guest path %s, first given on line %d", quote(guest), first)
		}
		lines[guest] = e.value.line
		file := e.value.hostFile()
		file.Guest = guest
		files = append(files, file)
	}
	return files
}
