package matrix

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/hostfile"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/source"
	"github.com/slowsince/slowsince/internal/seq"
)

// A host is the files and repositories that a matrix file may name.
type host interface {
	mode(path string) (fs.FileMode, error)
	describe(path string) (plan.File, error)
	repository(location string) (source.Repo, error)
	list(source.Source) ([]source.Release, error)
}

// localHost is this machine. It remembers digests, as several releases may share a large disk.
type localHost struct {
	ctx   context.Context
	files map[string]plan.File
}

func (localHost) mode(path string) (fs.FileMode, error) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	return info.Mode(), nil
}

func (h localHost) describe(path string) (f plan.File, err error) {
	f, known := h.files[path]
	if !known {
		if err := source.CheckLinks(h.ctx, path); err != nil {
			return f, err
		}
		f, err = hostfile.Describe(path)
		h.files[path] = f
	}
	return f, err
}

func (h localHost) repository(location string) (source.Repo, error) {
	return source.Open(h.ctx, location)
}

func (h localHost) list(s source.Source) ([]source.Release, error) { return s.List(h.ctx) }

const relativeHint = "; paths are relative to the matrix file"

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
		v.failf("the host file %s does not exist (looked for %s)%s", v.describe(), name, relativeHint)
	}
	v.check(err)
	return name, mode
}

// hostFile returns a regular file with its digest. Reading a pipe or a device might never end.
func (v value) hostFile() plan.File {
	if _, mode := v.hostPath(); !mode.IsRegular() {
		v.failf("%s is not a regular file", v.describe())
	}
	return v.fileOrFolder()
}

func (v value) fileOrFolder() plan.File {
	name, _ := v.hostPath()
	if !v.present() {
		return plan.File{}
	}
	f, err := v.r.host.describe(name)
	v.check(err)
	return f
}

// files reads a mapping from guest paths to host paths.
func (v value) files() []plan.File { return seq.Map(v.guestPaths(), entry.file) }

func (e entry) file() plan.File {
	f := e.value.fileOrFolder()
	if f.Guest = path.Clean(e.name); strings.HasSuffix(e.name, "/") && !f.Folder {
		e.value.failf("the guest path %s is a folder; add the file's name", quote(e.name))
	}
	return f
}

func (v value) guestPaths() []entry {
	entries, lines := v.entries(), map[string]int{}
	for _, e := range entries {
		guest := path.Clean(e.name)
		switch first, again := lines[guest]; {
		case !path.IsAbs(guest):
			e.value.failf("the guest path %s is not absolute; entries read \"/guest/path: host/path\"", quote(e.name))
		case guest == "/":
			e.value.failf("the guest's root folder cannot be replaced; name the folders within it")
		case strings.ContainsAny(guest, "\x00\n"):
			e.value.failf("the guest path %s holds a control character", quote(e.name))
		case again:
			e.value.failf("duplicate guest path %s, first given on line %d", quote(guest), first)
		}
		lines[guest] = e.value.line
	}
	return entries
}
