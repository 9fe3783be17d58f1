package distset

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"debug/elf"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"
)

// maxDebugFile leaves out the compiler's and the debugger's files, which would fill the host's memory.
const maxDebugFile = 128 << 20

// keepSymbols returns a debug set as a gzipped tar without the DWARF. That is
// nearly all of its size, and a profile needs only the functions' names.
func (s *System) keepSymbols(ctx context.Context, set Set) (*io.SectionReader, error) {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	err := walk(ctx, set, func(h *tar.Header, content io.Reader) error {
		if h.Typeflag != tar.TypeReg || h.Size > maxDebugFile {
			return nil
		}
		data, err := io.ReadAll(content)
		if data = withoutDWARF(data); err != nil || data == nil {
			return unreadable(err)
		}
		slim := &tar.Header{Name: h.Name, Size: int64(len(data)), Mode: 0o444, ModTime: h.ModTime}
		if err := errors.Join(s.count(slim), archive.WriteHeader(slim)); err != nil {
			return err
		}
		_, err = archive.Write(data)
		return err
	})
	if err := errors.Join(err, archive.Close(), zipped.Close()); err != nil {
		return nil, err
	}
	return s.keep(&out)
}

// withoutDWARF returns an x86 ELF file with its DWARF sections marked as having
// no content, or nil for any other file. Sections keep their numbers, which symbols refer to.
func withoutDWARF(data []byte) []byte {
	f, err := elf.NewFile(bytes.NewReader(data))
	if err != nil || f.Data != elf.ELFDATA2LSB {
		return nil
	}
	// The file is small and little-endian, so an offset's first four bytes are all of it.
	le := binary.LittleEndian
	headers, tableAt, entrySize, offsetAt := 64+56*len(f.Progs), 40, 64, 24
	if f.Class == elf.ELFCLASS32 {
		headers, tableAt, entrySize, offsetAt = 52+32*len(f.Progs), 32, 40, 16
	}
	const typeAt = 4
	start := int(le.Uint32(data[tableAt:]))
	if max(headers, start+entrySize*len(f.Sections)) > len(data) {
		return nil
	}
	out, table := slices.Clone(data[:headers]), slices.Clone(data[start:][:entrySize*len(f.Sections)])
	add := func(content, offset []byte) {
		out = append(out, make([]byte, -len(out)&7)...)
		le.PutUint32(offset, uint32(len(out)))
		out = append(out, content...)
	}
	for i, section := range f.Sections {
		switch entry := table[i*entrySize:]; {
		case strings.HasPrefix(section.Name, ".debug_"):
			le.PutUint32(entry[typeAt:], uint32(elf.SHT_NOBITS))
			entry[typeAt+5] &^= byte(elf.SHF_COMPRESSED >> 8) // the flags follow the type
		case section.Type == elf.SHT_NOBITS || section.Type == elf.SHT_NULL:
		case section.Offset+section.FileSize > uint64(len(data)) || len(out) > len(data):
			return nil
		default:
			add(data[section.Offset:][:section.FileSize], entry[offsetAt:])
		}
	}
	var offset [4]byte
	add(table, offset[:])
	copy(out[tableAt:], offset[:])
	return out
}
