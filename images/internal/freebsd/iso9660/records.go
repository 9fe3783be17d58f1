package iso9660

import (
	"encoding/binary"
	"slices"
	"strings"
)

// The structures of ECMA-119, El Torito 1.0 and Rock Ridge 1.09.

const (
	selfName   = "\x00"
	parentName = "\x01"
)

var (
	le = binary.LittleEndian
	be = binary.BigEndian
)

// both32 and both16 encode a number in each byte order in turn.
func both32(v int64) []byte  { return be.AppendUint32(le.AppendUint32(nil, uint32(v)), uint32(v)) }
func both16(v uint16) []byte { return be.AppendUint16(le.AppendUint16(nil, v), v) }

func even(b []byte) []byte { return append(b, make([]byte, len(b)%2)...) }

func descriptor(kind byte) []byte {
	d := make([]byte, sectorSize)
	d[0], d[6] = kind, 1
	copy(d[1:], standardID)
	return d
}

func primaryDescriptor(root *node, tableSize, total int64) []byte {
	d := descriptor(1)
	copy(d[8:72], strings.Repeat(" ", 64))
	copy(d[40:], "SLOWSINCE")
	copy(d[pvdSectors:], both32(total))
	copy(d[120:], slices.Concat(both16(1), both16(1), both16(sectorSize), both32(tableSize)))
	le.PutUint32(d[140:], catalogSector+1)
	be.PutUint32(d[148:], uint32(catalogSector+1+sectors(tableSize)))
	copy(d[pvdRoot:], record(root, selfName, nil))
	copy(d[190:], strings.Repeat(" ", 623))                          // no publisher and so on
	copy(d[813:], strings.Repeat(strings.Repeat("0", 16)+"\x00", 4)) // no dates
	d[881] = 1
	return d
}

func bootDescriptor() []byte {
	d := descriptor(0)
	copy(d[7:], "EL TORITO SPECIFICATION")
	le.PutUint32(d[71:], catalogSector)
	return d
}

func bootCatalog(boot *node) []byte {
	c := make([]byte, 64)
	c[0], c[30], c[31] = 1, 0x55, 0xaa
	le.PutUint16(c[28:], 0x10000-0xaa55-1) // the first 16 words sum to zero
	c[32] = 0x88                           // bootable, with no emulation
	le.PutUint16(c[38:], uint16(sectors(boot.size)*sectorSize/512))
	le.PutUint32(c[40:], uint32(boot.sector))
	return c
}

func pathTable(dirs []*node, order binary.AppendByteOrder) []byte {
	var t []byte
	for _, d := range dirs {
		t = order.AppendUint32(append(t, byte(len(d.isoName)), 0), uint32(d.sector))
		t = even(append(order.AppendUint16(t, uint16(d.parent.number)), d.isoName...))
	}
	return t
}

func record(n *node, name string, extensions []byte) []byte {
	r := make([]byte, recName)
	copy(r[recExtent:], both32(n.sector))
	copy(r[recSize:], both32(n.size))
	copy(r[recDate:], []byte{100, 1, 1}) // 2000-01-01: the same input gives the same disc
	if n.content == nil {
		r[recFlags] = flagDirectory
	}
	copy(r[recVolume:], both16(1))
	r[recNameLen] = byte(len(name))
	r = even(append(even(append(r, name...)), extensions...))
	r[0] = byte(len(r))
	return r
}

func extension(tag string, data ...byte) []byte {
	return append([]byte{tag[0], tag[1], byte(4 + len(data)), 1}, data...)
}

func posixAttributes(n *node) []byte {
	mode, links := int64(0o100555), int64(1)
	if n.content == nil {
		mode, links = 0o40555, 2
	}
	return extension("PX", slices.Concat(both32(mode), both32(links), both32(0), both32(0))...)
}

func directory(dir *node) []byte {
	self := posixAttributes(dir)
	if dir.parent == dir {
		// FreeBSD takes a disc for Rock Ridge only if it finds both of these.
		self = slices.Concat(extension("SP", 0xbe, 0xef, 0), self, extension("ER", []byte("\x0a\x00\x00\x01RRIP_1991A")...))
	}
	d := append(record(dir, selfName, self), record(dir.parent, parentName, posixAttributes(dir.parent))...)
	pad := func() { d = append(d, make([]byte, -len(d)&(sectorSize-1))...) }
	for _, child := range dir.children {
		r := record(child, child.isoName, append(posixAttributes(child), extension("NM", []byte("\x00"+child.name)...)...))
		if len(d)%sectorSize+len(r) > sectorSize {
			pad()
		}
		d = append(d, r...)
	}
	pad()
	return d
}
