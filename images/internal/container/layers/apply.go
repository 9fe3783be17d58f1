package layers

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"strings"

	"github.com/slowsince/slowsince/internal/fileio"
)

// A whiteout removes a name of the layers below, and an opaque marker all those in its folder.
const (
	whiteout = ".wh."
	opaque   = ".wh..wh..opq"
)

// Apply lays an uncompressed layer over the tree.
func (t *Tree) Apply(layer io.Reader) error {
	t.layer++
	return fileio.EachMember(layer, func(h *tar.Header, content io.Reader) error {
		if err := t.add(h, content); err != nil {
			return fmt.Errorf("%.200q: %w", h.Name, err)
		}
		return nil
	})
}

func (t *Tree) add(h *tar.Header, content io.Reader) error {
	name := path.Clean(strings.TrimLeft(h.Name, "/"))
	switch {
	case name == ".." || strings.HasPrefix(name, "../"):
		return errors.New("it leads out of the image")
	case len(name) > maxPath || len(h.Linkname) > maxPath:
		return fmt.Errorf("a path is longer than %d bytes", maxPath)
	case h.Size > MaxBytes-t.written:
		return fmt.Errorf("%w: its layers hold more than %d GiB", ErrTooLarge, MaxBytes>>30)
	case h.Uid < 0 || h.Gid < 0 || h.Uid >= math.MaxUint32 || h.Gid >= math.MaxUint32:
		return fmt.Errorf("Linux has no such owner as %d:%d", h.Uid, h.Gid) //nolint:staticcheck // a proper name
	case name == "." || h.Typeflag == tar.TypeXGlobalHeader: // sshd insists on a root that only root can write to
		return nil
	}
	parent, base := path.Split(name)
	dir, err := t.folder(parent)
	if hidden, ok := strings.CutPrefix(base, whiteout); ok {
		if err == nil {
			t.hide(dir, hidden, base == opaque)
		} else if !errors.Is(err, errNotFolder) { // some builders hide what was in a folder that is now a file
			return err
		}
		return nil
	}
	if err != nil {
		return err
	}
	n, err := t.newNode(h, content)
	if err != nil {
		return err
	}
	if old := dir.children[base]; old != nil && n.kind == tar.TypeDir {
		n.children = old.children
	}
	return t.put(dir, base, n)
}

// hide removes what the layers below put at one name in dir, or at all of them.
// What the current layer has put there stays, whether it came before or after.
func (t *Tree) hide(dir *node, name string, all bool) {
	if all {
		for each := range dir.children {
			t.hide(dir, each, false)
		}
	} else if n := dir.children[name]; n != nil && n.layer < t.layer {
		delete(dir.children, name)
	} else if n != nil {
		t.hide(n, "", true)
	}
}

func (t *Tree) newNode(h *tar.Header, content io.Reader) (*node, error) {
	n := &node{kind: h.Typeflag, mode: uint16(h.Mode & 0o7777), uid: uint32(h.Uid), gid: uint32(h.Gid),
		modified: max(h.ModTime.Unix(), 0), major: uint32(h.Devmajor), minor: uint32(h.Devminor)}
	switch h.Typeflag {
	case tar.TypeDir, tar.TypeFifo, tar.TypeChar, tar.TypeBlock:
		return n, nil
	case tar.TypeReg, tar.TypeGNUSparse, tar.TypeCont:
		n.kind = tar.TypeReg
		return n, t.store(n, content)
	case tar.TypeSymlink:
		if h.Linkname == "" {
			return nil, errors.New("it is a symbolic link to nothing")
		}
		return n, t.store(n, strings.NewReader(h.Linkname))
	case tar.TypeLink:
		parent, base := path.Split(path.Clean("/" + h.Linkname))
		dir, _ := t.walk(parent, false) // a broken path leads to no file
		if dir == nil || dir.children[base] == nil || dir.children[base].kind == tar.TypeDir {
			return nil, fmt.Errorf("it is a hard link to %.200q, which is no file of the image", h.Linkname)
		}
		dir.children[base].hasOtherNames = true
		return new(*dir.children[base]), nil
	}
	return nil, fmt.Errorf("it has the unknown type %q", h.Typeflag)
}
