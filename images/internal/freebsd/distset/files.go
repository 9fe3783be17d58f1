package distset

import (
	"archive/tar"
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
)

// Limits on what an archive may unpack to. A real system has about 10,000 files
// and 150 MB.
const (
	maxFileSize   = 128 << 20
	maxSystemSize = 1 << 30
	maxMembers    = 100_000
	maxPath       = 1024
	maxLinks      = 8
)

// A member is a regular file or a symbolic link.
type member struct {
	content *io.SectionReader
	target  string
}

func (s *System) unpack(ctx context.Context, set Set) error {
	unzipped, err := gzip.NewReader(fresh(set.Archive))
	if err != nil {
		return unreadable(err)
	}
	archive := tar.NewReader(unzipped)
	for range maxMembers {
		h, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// gzip checks its CRC only at the very end, after tar's padding.
			_, err = io.Copy(io.Discard, io.LimitReader(unzipped, maxFileSize))
			return unreadable(err)
		} else if err != nil {
			return unreadable(err)
		}
		if err := errors.Join(context.Cause(ctx), s.admit(h)); err != nil {
			return err
		}
		name := set.installed(h.Name)
		switch h.Typeflag {
		case tar.TypeReg:
			content, err := s.keep(archive)
			if err != nil {
				return unreadable(err)
			}
			s.files[name] = member{content: content}
		case tar.TypeLink:
			s.files[name] = s.files[set.installed(h.Linkname)]
		case tar.TypeSymlink:
			s.files[name] = member{target: h.Linkname}
		}
	}
	return fmt.Errorf("it has an absurd number of files: over %d", maxMembers)
}

// unreadable blames the archive for err, unless the host's disk caused it.
func unreadable(err error) error {
	if _, host := errors.AsType[*fs.PathError](err); host || err == nil {
		return err
	}
	return fmt.Errorf("its pieces match their checksums but do not make a whole gzipped tar: %w", err)
}

// admit refuses a member that no release would have.
func (s *System) admit(h *tar.Header) error {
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
		return fmt.Errorf("it claims an absurd size for %q: %d bytes, where the limit is %d", h.Name, h.Size, maxFileSize)
	}
	if s.Size += max(h.Size, 0); s.Size > maxSystemSize {
		return fmt.Errorf("it unpacks to an absurd size: over %d bytes", maxSystemSize)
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
