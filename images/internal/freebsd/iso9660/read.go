// Package iso9660 reads files from a CD image and writes a bootable one.
//
// The reader uses the plain ISO 9660 names, which every disc has whatever its
// extensions. That of go-diskfs fails on the Rock Ridge records of makefs and libarchive.
package iso9660

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
)

const (
	sectorSize      = 2048
	firstDescriptor = 16
	standardID      = "CD001"
	maxDirectory    = 4 << 20

	// Offsets in the primary volume descriptor.
	pvdVolume  = 40
	pvdSectors = 80
	pvdRoot    = 156

	// Offsets in a directory record.
	recExtent  = 2
	recSize    = 10
	recFlags   = 25
	recNameLen = 32
	recName    = 33

	flagDirectory = 2

	selfName   = "\x00"
	parentName = "\x01"
)

// ErrNotISO is returned for a file that is no CD image at all.
var ErrNotISO = errors.New("not an ISO 9660 image")

// An Entry is a file or folder on a disc.
type Entry struct {
	Name  string // in upper case, without the version; the root has the volume's
	IsDir bool

	disc         *io.SectionReader
	offset, size int64
}

// Open returns the root folder of the image in r.
func Open(r io.ReaderAt, size int64) (Entry, error) {
	disc := io.NewSectionReader(r, 0, size)
	pvd := make([]byte, sectorSize)
	for sector := int64(firstDescriptor); pvd[0] != 1; sector++ {
		_, err := disc.ReadAt(pvd, sector*sectorSize)
		if err != nil && !errors.Is(err, io.EOF) {
			return Entry{}, err
		}
		if err != nil || string(pvd[1:6]) != standardID {
			return Entry{}, ErrNotISO
		}
	}
	if want := int64(binary.LittleEndian.Uint32(pvd[pvdSectors:])) * sectorSize; size < want {
		return Entry{}, fmt.Errorf("the image is cut short: it has %d of its %d bytes", size, want)
	}
	root, err := parseRecord(disc, pvd[pvdRoot:pvdRoot+recName+1])
	root.Name = strings.TrimSpace(string(pvd[pvdVolume : pvdSectors-8]))
	return root, err
}

var errDamaged = errors.New("the image has a damaged directory")

func parseRecord(disc *io.SectionReader, rec []byte) (Entry, error) {
	if len(rec) <= recName || len(rec) < recName+int(rec[recNameLen]) {
		return Entry{}, errDamaged
	}
	name, _, _ := strings.Cut(string(rec[recName:recName+int(rec[recNameLen])]), ";")
	e := Entry{
		Name:   strings.ToUpper(strings.TrimSuffix(name, ".")),
		IsDir:  rec[recFlags]&flagDirectory != 0,
		disc:   disc,
		offset: (int64(binary.LittleEndian.Uint32(rec[recExtent:])) + int64(rec[1])) * sectorSize,
		size:   int64(binary.LittleEndian.Uint32(rec[recSize:])),
	}
	// An empty file may point anywhere.
	if e.size > 0 && e.offset+e.size > disc.Size() || e.IsDir && e.size > maxDirectory {
		return Entry{}, errDamaged
	}
	return e, nil
}

// Content returns the bytes of a file.
func (e Entry) Content() *io.SectionReader { return io.NewSectionReader(e.disc, e.offset, e.size) }

// List returns what a folder holds. A file holds nothing.
func (e Entry) List() ([]Entry, error) {
	if !e.IsDir {
		return nil, nil
	}
	data, err := io.ReadAll(e.Content())
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for at := 0; at < len(data); {
		n := int(data[at])
		if n == 0 { // records do not cross sectors
			at += sectorSize - at%sectorSize
			continue
		}
		child, err := parseRecord(e.disc, data[at:min(at+n, len(data))])
		if err != nil {
			return nil, err
		}
		if child.Name != selfName && child.Name != parentName {
			entries = append(entries, child)
		}
		at += n
	}
	return entries, nil
}

// Find returns the entry at a path below e, whatever its case. Plain names have _ for -.
func (e Entry) Find(path string) (Entry, error) {
	first, rest, deeper := strings.Cut(path, "/")
	entries, err := e.List()
	if err != nil {
		return Entry{}, err
	}
	for _, child := range entries {
		if !strings.EqualFold(strings.ReplaceAll(child.Name, "-", "_"), strings.ReplaceAll(first, "-", "_")) {
			continue
		}
		if deeper {
			return child.Find(rest)
		}
		return child, nil
	}
	return Entry{}, fs.ErrNotExist
}
