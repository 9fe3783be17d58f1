package distset

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ulikunitz/xz"
)

// Limits on what an archive may unpack to. The largest real system has about
// 31,000 files.
const (
	maxFileSize   = 2 << 30
	maxSystemSize = 8 << 30
	maxMembers    = 100_000
	maxPath       = 1024
	maxLinks      = 8
)

// A member is a regular file or a symbolic link.
type member struct {
	content *io.SectionReader
	target  string
}

// walk calls visit for each member of a set.
func walk(ctx context.Context, set Set, visit func(*tar.Header, io.Reader) error) (err error) {
	var unpacked io.Reader
	if packed := bufio.NewReader(fresh(set.Archive)); set.Dir == "" {
		unpacked, err = xz.NewReader(packed)
	} else {
		unpacked, err = gzip.NewReader(packed)
	}
	if err != nil {
		return unreadable(err)
	}
	archive := tar.NewReader(unpacked)
	for range maxMembers {
		h, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// The CRC is checked only at the very end, after tar's padding.
			_, err = io.Copy(io.Discard, io.LimitReader(unpacked, maxFileSize))
			return unreadable(err)
		} else if err != nil {
			return unreadable(err)
		}
		if err := errors.Join(context.Cause(ctx), admit(h)); err != nil {
			return err
		}
		if err := visit(h, archive); err != nil {
			return err
		}
	}
	return fmt.Errorf("it has an absurd number of files: over %d", maxMembers)
}

func (s *System) unpack(ctx context.Context, set Set) error {
	return walk(ctx, set, func(h *tar.Header, data io.Reader) error {
		if err := s.count(h); err != nil {
			return err
		}
		name := set.installed(h.Name)
		switch h.Typeflag {
		case tar.TypeReg:
			content, err := s.keep(data)
			s.files[name] = member{content: content}
			return unreadable(err)
		case tar.TypeLink:
			s.files[name] = s.files[set.installed(h.Linkname)]
		case tar.TypeSymlink:
			s.files[name] = member{target: h.Linkname}
		}
		return nil
	})
}

// unreadable blames the archive for err, unless the host's disk caused it.
func unreadable(err error) error {
	if _, host := errors.AsType[*fs.PathError](err); host || err == nil {
		return err
	}
	return fmt.Errorf("it matches its checksums but is not a whole compressed tar: %w", err)
}

// admit refuses a member that no release would have.
func admit(h *tar.Header) error {
	if len(h.Name) > maxPath || len(h.Linkname) > maxPath {
		return fmt.Errorf("it has an absurdly long path, which starts %.60q", h.Name)
	}
	names := []string{h.Name}
	if h.Typeflag == tar.TypeLink {
		names = append(names, h.Linkname)
	}
	for _, name := range names {
		if path.IsAbs(name) || slices.Contains(strings.Split(name, "/"), "..") {
			return fmt.Errorf("it has the path %q, which leads out of the system", name)
		}
	}
	if h.Size > maxFileSize {
		return fmt.Errorf("it claims an absurd size for %q: %d bytes, where the limit is %d",
			h.Name, h.Size, int64(maxFileSize))
	}
	return nil
}

// count adds a member to the system's size.
func (s *System) count(h *tar.Header) error {
	if s.Size += max(h.Size, 0); s.Size > maxSystemSize {
		return fmt.Errorf("it unpacks to an absurd size: over %d bytes", int64(maxSystemSize))
	}
	return nil
}

// installed returns where a member of the set ends up.
func (k Kind) installed(name string) string {
	name = path.Clean(name)
	if rest, moved := strings.CutPrefix(name, k.from+"/"); moved {
		return k.to + "/" + rest
	}
	return name
}

func fresh(r *io.SectionReader) *io.SectionReader { return io.NewSectionReader(r, 0, r.Size()) }

// Names returns the paths of the system's files and links, such as bin/sh, sorted.
func (s *System) Names() []string { return slices.Sorted(maps.Keys(s.files)) }

// File returns the content of a file, following links to it, or nil if there is none.
func (s *System) File(name string) *io.SectionReader {
	for range maxLinks {
		m := s.files[name]
		switch {
		case m.content != nil:
			return fresh(m.content)
		case m.target == "":
			return nil
		case path.IsAbs(m.target):
			name = path.Clean(m.target)[1:]
		default:
			name = path.Join(path.Dir(name), m.target)
		}
	}
	return nil
}

// ReadFile returns the content of a file that must exist and have at most limit bytes.
func (s *System) ReadFile(name string, limit int64) ([]byte, error) {
	f := s.File(name)
	if f == nil {
		return nil, fmt.Errorf("the sets have no /%s", name)
	}
	if f.Size() > limit {
		return nil, fmt.Errorf("/%s in the sets has %d bytes, where the limit is %d", name, f.Size(), limit)
	}
	return io.ReadAll(f)
}
