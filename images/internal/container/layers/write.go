package layers

import (
	"archive/tar"
	"bufio"
	"cmp"
	"io"
	"maps"
	"slices"
	"time"
)

// DiskBytes returns enough room for the tree on an ext4 disk with an inode for each 8 KiB.
func (t *Tree) DiskBytes() int64 { return t.written + t.written/8 + int64(t.files)*(8<<10) }

// WriteTar writes the tree as an archive, each folder before what it holds.
func (t *Tree) WriteTar(w io.Writer) error {
	buffered := bufio.NewWriterSize(w, 64<<10)
	a := archiver{Tree: t, out: tar.NewWriter(buffered), firstName: map[int32]string{}}
	if err := a.write(".", t.root); err != nil {
		return err
	}
	return cmp.Or(a.out.Close(), buffered.Flush())
}

type archiver struct {
	*Tree
	out       *tar.Writer
	firstName map[int32]string // of each inode that has several
}

func (a archiver) write(name string, n *node) (err error) {
	// The GNU format takes names as bytes, where PAX would have tar convert them.
	h := &tar.Header{Format: tar.FormatGNU, Name: name, Typeflag: n.kind, Mode: int64(n.mode),
		Uid: int(n.uid), Gid: int(n.gid),
		ModTime: time.Unix(n.modified, 0), Devmajor: int64(n.major), Devminor: int64(n.minor)}
	switch {
	case n.kind == tar.TypeSymlink:
		h.Linkname, err = a.target(n)
	case a.firstName[n.inode] != "":
		h.Typeflag, h.Linkname = tar.TypeLink, a.firstName[n.inode]
	case n.kind == tar.TypeReg:
		if h.Size = n.size; n.hasOtherNames {
			a.firstName[n.inode] = name
		}
	}
	if err = cmp.Or(err, a.out.WriteHeader(h)); err == nil {
		_, err = io.CopyBuffer(a.out, io.NewSectionReader(a.scratch, n.offset, h.Size), a.buffer)
	}
	for _, child := range slices.Sorted(maps.Keys(n.children)) {
		if err == nil {
			err = a.write(name+"/"+child, n.children[child])
		}
	}
	return err
}
