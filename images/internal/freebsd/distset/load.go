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
	// Stage, such as "base 12/30", is set for a piece. Check then proves that a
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

// The sets, in the order in which they are unpacked.
var (
	Base    = Kind{Dir: "base", Name: "base"}
	Crypto  = Kind{Dir: "crypto", Name: "crypto", gives: "usr/sbin/sshd"}
	Generic = Kind{Dir: "kernels", Name: "generic", gives: KernelPath, from: "GENERIC", to: path.Dir(KernelPath)}
	Kinds   = []Kind{Base, Crypto, Generic}
)

// Index returns the path of the set's index.
func (k Kind) Index() string { return k.Dir + "/" + k.Name + ".inf" }

// A Set is a set with its pieces joined.
type Set struct {
	Kind
	SHA256  string
	Archive *io.SectionReader // the gzipped tar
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
func Load(ctx context.Context, src Source, scratch string) (*System, error) {
	spool, err := qemu.Scratch(scratch)
	if err != nil {
		return nil, err
	}
	s := &System{files: map[string]member{}, spool: spool}
	for _, kind := range Kinds {
		if kind != Base && s.File(kind.gives) != nil {
			continue
		}
		if err := s.add(ctx, src, kind); err != nil {
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

// Close frees the system's room on the disk.
func (s *System) Close() { _ = s.spool.Close() }

func (s *System) add(ctx context.Context, src Source, kind Kind) error {
	pieces, err := readIndex(ctx, src, kind)
	if errors.Is(err, fs.ErrNotExist) && kind != Base {
		return fmt.Errorf("the base set has no /%s, so the %s set is needed too: %w", kind.gives, kind.Name, err)
	} else if err != nil {
		return err
	}
	start, digest := s.spooled, sha256.New()
	for i, p := range pieces {
		data, err := src(ctx, Request{
			Name: kind.Dir + "/" + kind.Name + "." + p.suffix, Limit: p.size, Check: p.check,
			Stage: fmt.Sprintf("%s %d/%d", kind.Name, i+1, len(pieces)),
		})
		if err != nil {
			return err
		}
		digest.Write(data)
		if _, err := s.keep(bytes.NewReader(data)); err != nil {
			return err
		}
	}
	set := Set{Kind: kind, SHA256: hex.EncodeToString(digest.Sum(nil)), Archive: io.NewSectionReader(s.spool, start, s.spooled-start)}
	s.Sets = append(s.Sets, set)
	if err := s.unpack(ctx, set); err != nil {
		return fmt.Errorf("the %s set: %w", kind.Name, err)
	}
	if kind != Base && s.File(kind.gives) == nil {
		return fmt.Errorf("neither the base set nor the %s set has /%s", kind.Name, kind.gives)
	}
	return nil
}

func readIndex(ctx context.Context, src Source, kind Kind) (pieces []piece, err error) {
	_, err = src(ctx, Request{Name: kind.Index(), Limit: maxIndexSize, Check: func(data []byte) (err error) {
		pieces, err = parseIndex(data)
		return err
	}})
	if err != nil {
		return nil, err
	}
	var sums map[string]string
	_, err = src(ctx, Request{Name: kind.Dir + "/CHECKSUM.MD5", Limit: maxIndexSize, Check: func(data []byte) (err error) {
		sums, err = parseSums(data)
		return err
	}})
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // the index alone has a checksum for every piece
		return nil, err
	}
	for i := range pieces {
		pieces[i].md5 = sums[kind.Name+"."+pieces[i].suffix]
	}
	return pieces, nil
}

// keep adds content to the spool, and returns it.
func (s *System) keep(content io.Reader) (*io.SectionReader, error) {
	n, err := io.Copy(s.spool, content)
	s.spooled += n
	return io.NewSectionReader(s.spool, s.spooled-n, n), err
}
