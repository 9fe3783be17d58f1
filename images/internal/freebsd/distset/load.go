package distset

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"

	"github.com/slowsince/slowsince/internal/qemu"
)

// A Request asks a Source for one file.
type Request struct {
	Name  string // such as base/base.aa
	Limit int64  // read at most this much, and one byte to show that there is more
	// Check says what is wrong with the content, in words that follow the file's name.
	Check func([]byte) error
	// Stage, such as "base 12/30", is set for a set or a piece of one. Check then proves that a
	// copy kept from earlier is still right.
	Stage string
}

// A Source returns the content of a file of a release, once it passes the
// request's check. For a missing file the error matches fs.ErrNotExist.
type Source func(context.Context, Request) ([]byte, error)

// A Kind is one of the sets that an install may need.
type Kind struct {
	Dir, Name string
	gives     string // base lacks this file exactly in the releases that need the set
	from, to  string // the set's folder that becomes another when it is installed
}

// The sets that an install may use. Whole ones are in no folder.
var (
	Base    = Kind{Dir: "base", Name: "base"}
	Crypto  = Kind{Dir: "crypto", Name: "crypto", gives: "usr/sbin/sshd"}
	Generic = Kind{Dir: "kernels", Name: "generic", gives: KernelPath, from: "GENERIC", to: path.Dir(KernelPath)}
	Kernel  = Kind{Name: "kernel", gives: KernelPath}
	Debug   = Kind{Name: "base-dbg"} // the only one that may be missing
)

// A Format is one of the two shapes in which releases were shipped.
type Format struct {
	Kinds []Kind // in the order in which they are unpacked
	Sign  string // the file by which a folder of such sets is known
	open  func(context.Context, Source) (index, error)
}

// An index returns the files of a set, in the order in which they are joined.
type index func(Kind) ([]Request, error)

// Split is the format up to 8.4, and Whole that from 9.0 on.
var (
	Split = Format{[]Kind{Base, Crypto, Generic}, Base.Index(), splitSets}
	Whole = Format{[]Kind{{Name: Base.Name}, Kernel, Debug}, "base.txz", wholeSets}
)

// Index returns the path of a split set's index.
func (k Kind) Index() string { return k.Dir + "/" + k.Name + ".inf" }

// A Set is a set with its pieces joined.
type Set struct {
	Kind
	SHA256  string
	Archive *io.SectionReader // the compressed tar; of Debug, only the symbols
}

// A System is the sets of one release, and the files that they install.
type System struct {
	Sets []Set
	Size int64 // of all the files

	files map[string]member
	// spool holds the archives and their members one after another. Unpacking
	// them would lose names that differ only in case, on a Mac.
	spool   *os.File
	spooled int64 // bytes
}

// Load reads the base set from src, and then each set that base turns out to
// need. It keeps them in a nameless file in the folder scratch.
func (f Format) Load(ctx context.Context, src Source, scratch string) (*System, error) {
	filesOf, err := f.open(ctx, src)
	if err != nil {
		return nil, err
	}
	spool, err := qemu.Scratch(scratch)
	if err != nil {
		return nil, err
	}
	s := &System{files: map[string]member{}, spool: spool}
	for _, kind := range f.Kinds {
		if s.File(kind.gives) != nil {
			continue
		}
		if err := s.add(ctx, src, filesOf, kind); err != nil && (kind != Debug || !errors.Is(err, fs.ErrNotExist)) {
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

// Close frees the system's room on the disk.
func (s *System) Close() { _ = s.spool.Close() }

func (s *System) add(ctx context.Context, src Source, filesOf index, kind Kind) error {
	requests, err := filesOf(kind)
	if errors.Is(err, fs.ErrNotExist) && kind.gives != "" {
		return fmt.Errorf("the base set has no /%s, so the %s set is needed too: %w", kind.gives, kind.Name, err)
	} else if err != nil {
		return err
	}
	start, digest := s.spooled, sha256.New()
	for _, req := range requests {
		data, err := src(ctx, req)
		if err != nil {
			return err
		}
		digest.Write(data)
		if _, err := s.keep(bytes.NewReader(data)); err != nil {
			return err
		}
	}
	set := Set{kind, hex.EncodeToString(digest.Sum(nil)), io.NewSectionReader(s.spool, start, s.spooled-start)}
	if kind == Debug {
		set.Archive, err = s.keepSymbols(ctx, set)
	} else {
		err = s.unpack(ctx, set)
	}
	if err != nil {
		return fmt.Errorf("the %s set: %w", kind.Name, err)
	}
	if kind.gives != "" && s.File(kind.gives) == nil {
		return fmt.Errorf("neither the base set nor the %s set has /%s", kind.Name, kind.gives)
	}
	s.Sets = append(s.Sets, set)
	return nil
}

// readParsed reads a small file, which passes the source's check if it can be parsed.
func readParsed[T any](ctx context.Context, src Source, name string, parse func([]byte) (T, error)) (v T, err error) {
	_, err = src(ctx, Request{Name: name, Limit: maxIndexSize, Check: func(data []byte) (err error) {
		if IsHTML(data) {
			return errHTML
		}
		v, err = parse(data)
		return err
	}})
	return v, err
}

// keep adds content to the spool, and returns it.
func (s *System) keep(content io.Reader) (*io.SectionReader, error) {
	n, err := io.Copy(s.spool, content)
	s.spooled += n
	return io.NewSectionReader(s.spool, s.spooled-n, n), err
}
