// Package ext4 reads the files of a disk that slowsince has formatted, with their owners and hard
// links. It knows only the few features that such a disk has, and refuses any other.
package ext4

import (
	"archive/tar"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"
)

const (
	superblockAt = 1024
	magic        = 0xef53
	// knownFeatures are filetype, extent and flex_bg, of those that a reader must understand.
	knownFeatures  = 0x2 | 0x40 | 0x200
	descriptorSize = 32
	rootInode      = 2
	// inlineSize is the room in an inode for the root of its extents, or for a short link's target.
	inlineSize = 60
)

var (
	u16, u32   = binary.LittleEndian.Uint16, binary.LittleEndian.Uint32
	errDamaged = errors.New("the file system is damaged")
)

// A Disk is an open file system.
type Disk struct {
	r                                    io.ReaderAt
	blockSize, inodeSize, inodesPerGroup int64
	descriptorsAt                        int64
}

// Open reads the superblock.
func Open(r io.ReaderAt) (*Disk, error) {
	d := &Disk{r: r}
	super, err := d.read(superblockAt, 1024)
	if err != nil {
		return nil, err
	}
	d.blockSize = 1024 << u32(super[0x18:])
	d.inodeSize, d.inodesPerGroup = int64(u16(super[0x58:])), int64(u32(super[0x28:]))
	d.descriptorsAt = int64(u32(super[0x14:])+1) * d.blockSize
	if u16(super[0x38:]) != magic || d.inodesPerGroup == 0 {
		return nil, errors.New("the disk holds no ext4 file system")
	} else if unknown := u32(super[0x60:]) &^ knownFeatures; unknown != 0 {
		return nil, fmt.Errorf("the file system has unknown features (%#x)", unknown)
	}
	return d, nil
}

func (d *Disk) read(at, size int64) ([]byte, error) {
	data := make([]byte, size)
	_, err := d.r.ReadAt(data, at)
	return data, err
}

// An inode is the 128 bytes that every version of the format has.
type inode []byte

func (n inode) size() int64    { return int64(u32(n[0x6c:]))<<32 | int64(u32(n[0x4:])) }
func (n inode) inline() []byte { return n[0x28 : 0x28+inlineSize] }

// header has no Typeflag for a device or a socket.
func (n inode) header(name string) *tar.Header {
	kinds := map[uint16]byte{0x1: tar.TypeFifo, 0x4: tar.TypeDir, 0x8: tar.TypeReg, 0xa: tar.TypeSymlink}
	return &tar.Header{Format: tar.FormatGNU, Name: name, Typeflag: kinds[u16(n)>>12], Mode: int64(u16(n) & 0o7777),
		Uid: int(u16(n[0x78:]))<<16 | int(u16(n[0x2:])), Gid: int(u16(n[0x7a:]))<<16 | int(u16(n[0x18:])),
		ModTime: time.Unix(int64(u32(n[0x10:])), 0)}
}

func (d *Disk) inode(number uint32) (inode, error) {
	group, index := int64(number-1)/d.inodesPerGroup, int64(number-1)%d.inodesPerGroup
	descriptor, err := d.read(d.descriptorsAt+group*descriptorSize, descriptorSize)
	if err != nil {
		return nil, err
	}
	return d.read(int64(u32(descriptor[0x8:]))*d.blockSize+index*d.inodeSize, 128)
}

// An extent is a stretch of a file that lies in one piece on the disk. All are in bytes.
type extent struct{ inFile, onDisk, size int64 }

// extents lists those below a node of a file's tree, in order.
func (d *Disk) extents(node []byte) (all []extent, err error) {
	const nodeMagic, entrySize, longestWritten = 0xf30a, 12, 1 << 15
	count, isLeaf := int(u16(node[2:])), u16(node[6:]) == 0
	if u16(node) != nodeMagic || (count+1)*entrySize > len(node) {
		return nil, errDamaged
	}
	for e := range slices.Chunk(node[entrySize:(count+1)*entrySize], entrySize) {
		if blocks := int64(u16(e[4:])); isLeaf && blocks <= longestWritten { // a longer one reads as zeros
			all = append(all, extent{int64(u32(e)) * d.blockSize, int64(u32(e[8:])) * d.blockSize,
				blocks * d.blockSize})
		} else if !isLeaf {
			child, err := d.read(int64(u32(e[4:]))*d.blockSize, d.blockSize)
			if err != nil {
				return nil, err
			}
			more, err := d.extents(child)
			if err != nil {
				return nil, err
			}
			all = append(all, more...)
		}
	}
	return all, nil
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func (d *Disk) content(n inode) (io.Reader, error) {
	if n.header("").Typeflag == tar.TypeSymlink && n.size() < inlineSize {
		return bytes.NewReader(n.inline()[:n.size()]), nil
	}
	extents, err := d.extents(n.inline())
	var parts []io.Reader
	var at int64
	for _, e := range extents {
		parts = append(parts, io.LimitReader(zeros{}, e.inFile-at), io.NewSectionReader(d.r, e.onDisk, e.size))
		at = e.inFile + e.size
	}
	return io.LimitReader(io.MultiReader(append(parts, zeros{})...), n.size()), err
}

func (d *Disk) readAll(n inode) ([]byte, error) {
	content, err := d.content(n)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(content)
}

type entry struct {
	name   string
	number uint32
}

// list returns a folder's entries by name. Its hash index, if it has one, looks like unused entries.
func (d *Disk) list(folder inode) (all []entry, err error) {
	const nameAt = 8
	data, err := d.readAll(folder)
	for len(data) >= nameAt {
		number, size, nameEnd := u32(data), int(u16(data[4:])), nameAt+int(data[6])
		if size < nameEnd || size > len(data) {
			return nil, errDamaged
		}
		if name := string(data[nameAt:nameEnd]); number != 0 && name != "." && name != ".." {
			all = append(all, entry{name, number})
		}
		data = data[size:]
	}
	slices.SortFunc(all, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	return all, err
}

func (d *Disk) find(name string) (uint32, error) {
	number := uint32(rootInode)
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '/' }) {
		folder, err := d.inode(number)
		if err != nil {
			return 0, err
		}
		entries, err := d.list(folder)
		i := slices.IndexFunc(entries, func(e entry) bool { return e.name == part })
		if i < 0 {
			return 0, errors.Join(fmt.Errorf("the disk has no %s", name), err)
		}
		number = entries[i].number
	}
	return number, nil
}

// A Visitor is given a file as the member of an archive. The content is nil unless the file is regular.
type Visitor func(h *tar.Header, content io.Reader) error

// Walk visits a folder of the disk under a new name, and all below it but devices and sockets. A
// folder comes before what it holds, and a file's further names are hard links.
func (d *Disk) Walk(folder, as string, visit Visitor) error {
	number, err := d.find(folder)
	if err != nil {
		return err
	}
	return d.walk(entry{as, number}, map[uint32]string{}, visit)
}

func (d *Disk) walk(e entry, seen map[uint32]string, visit Visitor) error {
	n, err := d.inode(e.number)
	if err != nil {
		return err
	}
	h := n.header(e.name)
	if h.Typeflag == 0 {
		return nil
	} else if first, ok := seen[e.number]; ok {
		h.Typeflag, h.Linkname = tar.TypeLink, first
		return visit(h, nil)
	}
	seen[e.number] = e.name
	var content io.Reader
	var children []entry
	switch h.Typeflag {
	case tar.TypeReg:
		h.Size = n.size()
		content, err = d.content(n)
	case tar.TypeSymlink:
		var target []byte
		target, err = d.readAll(n)
		h.Linkname = string(target)
	case tar.TypeDir:
		children, err = d.list(n)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", e.name, err)
	}
	if err := visit(h, content); err != nil {
		return err
	}
	for _, child := range children {
		if err := d.walk(entry{path.Join(e.name, child.name), child.number}, seen, visit); err != nil {
			return err
		}
	}
	return nil
}
