// Package layers joins the layers of a container image into one tree of files.
//
// The names are kept in memory and the contents in one scratch file, so that no
// name from a layer is ever a path on the host. What comes out is a tar archive
// that has each name once, and none below a symbolic link.
package layers

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
)

// The limits of one image, over all its layers.
const (
	MaxBytes = 32 << 30
	MaxFiles = 500_000

	maxName  = 255
	maxPath  = 4095
	maxLinks = 40 // followed in one path, as in Linux
)

// ErrTooLarge marks an image that is past a limit.
var ErrTooLarge = errors.New("the image is too large")

// A node is a name in the tree. Hard links are nodes with the same inode.
type node struct {
	children      map[string]*node // of a folder
	offset, size  int64            // of a file's content or a link's target, in the scratch file
	modified      int64
	uid, gid      uint32
	inode, layer  int32 // layer is the last one that had this name, or one below it
	major, minor  uint32
	mode          uint16
	kind          byte // a tar type
	hasOtherNames bool
}

// A Tree is a root file system.
type Tree struct {
	root    *node
	scratch *os.File
	written int64 // to the scratch file
	files   int32
	layer   int32
	buffer  []byte
}

// New returns an empty tree, which keeps its contents in the empty file scratch.
func New(scratch *os.File) *Tree {
	return &Tree{root: &node{kind: tar.TypeDir, mode: 0o755}, scratch: scratch, buffer: make([]byte, 256<<10)}
}

// put makes n a child of dir.
func (t *Tree) put(dir *node, name string, n *node) error {
	if t.files++; t.files > MaxFiles {
		return fmt.Errorf("%w: it has more than %d files", ErrTooLarge, MaxFiles)
	}
	if len(name) > maxName {
		return fmt.Errorf("a name is longer than %d bytes", maxName)
	}
	if dir.children == nil {
		dir.children = map[string]*node{}
	}
	if n.layer = t.layer; n.inode == 0 {
		n.inode = t.files
	}
	dir.children[strings.Clone(name)] = n // or the whole path would stay in memory
	return nil
}

var errNotFolder = errors.New("it lies below something that is not a folder")

// walk returns what a path leads to, following symbolic links as if the tree were
// the root. With create it makes the folders that are missing, and counts those on
// the way as part of the current layer. Without, it returns nil if there is nothing.
func (t *Tree) walk(name string, create bool) (*node, error) {
	trail, links := []*node{t.root}, 0
	for rest := name; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		dir := trail[len(trail)-1]
		switch {
		case dir.kind != tar.TypeDir:
			return nil, errNotFolder
		case part == "" || part == ".":
			continue
		case part == "..":
			trail = trail[:max(len(trail)-1, 1)]
			continue
		case dir.children[part] == nil && !create:
			return nil, nil
		case dir.children[part] == nil:
			if err := t.put(dir, part, &node{kind: tar.TypeDir, mode: 0o755}); err != nil {
				return nil, err
			}
		}
		next := dir.children[part]
		if next.kind != tar.TypeSymlink {
			if trail = append(trail, next); create && next.kind == tar.TypeDir {
				next.layer = t.layer
			}
			continue
		}
		target, err := t.target(next)
		if links++; err == nil && links > maxLinks {
			err = errors.New("it lies below a loop of symbolic links")
		}
		if err != nil {
			return nil, err
		}
		if rest = strings.TrimSuffix(target+"/"+rest, "/"); path.IsAbs(target) {
			trail = trail[:1]
		}
	}
	return trail[len(trail)-1], nil
}

func (t *Tree) folder(name string) (*node, error) {
	dir, err := t.walk(name, true)
	if err == nil && dir.kind != tar.TypeDir {
		return nil, errNotFolder
	}
	return dir, err
}

func (t *Tree) target(link *node) (string, error) {
	text := make([]byte, link.size)
	_, err := t.scratch.ReadAt(text, link.offset)
	return string(text), err
}

// store keeps a node's content.
func (t *Tree) store(n *node, content io.Reader) (err error) {
	n.offset = t.written
	n.size, err = io.CopyBuffer(io.NewOffsetWriter(t.scratch, n.offset), content, t.buffer)
	t.written += n.size
	return err
}

// IsProgram reports whether a path leads to an executable file.
func (t *Tree) IsProgram(name string) bool {
	n, _ := t.walk(name, false) // a broken path leads to none
	return n != nil && n.kind == tar.TypeReg && n.mode&0o111 != 0
}

// Start returns up to a megabyte of the file that a path leads to, which is all of a script or a list of users.
// It returns nil if there is no such file.
func (t *Tree) Start(name string) []byte {
	n, _ := t.walk(name, false) // a broken path leads to none
	if n == nil || n.kind != tar.TypeReg {
		return nil
	}
	text := make([]byte, min(n.size, 1<<20))
	size, _ := t.scratch.ReadAt(text, n.offset) // writing the disk meets the error again
	return text[:size]
}

// EnsureFolder makes a folder with that mode, unless it is there.
func (t *Tree) EnsureFolder(name string, mode os.FileMode) error {
	old, _ := t.walk(name, false) // folder meets any error again
	dir, err := t.folder(name)
	if err != nil {
		return fmt.Errorf("cannot make the folder %.200q: %w", name, err)
	}
	if old == nil {
		dir.mode = uint16(mode)
	}
	return nil
}

// MountPoint makes name a folder, in place of a file or a link.
func (t *Tree) MountPoint(name string) error {
	return t.add(&tar.Header{Typeflag: tar.TypeDir, Name: name, Mode: 0o755}, nil)
}

// WriteFile puts a file of root's into the tree, in place of whatever has its name.
func (t *Tree) WriteFile(name string, data []byte, mode os.FileMode) error {
	return t.add(&tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: int64(mode)}, bytes.NewReader(data))
}

// Symlink puts a symbolic link into the tree.
func (t *Tree) Symlink(target, name string) error {
	return t.add(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target, Mode: 0o777}, nil)
}

// MoveInto makes the whole tree a folder of a new root.
func (t *Tree) MoveInto(name string) {
	t.root = &node{kind: tar.TypeDir, mode: 0o755, children: map[string]*node{name: t.root}}
}
