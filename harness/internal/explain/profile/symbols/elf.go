package symbols

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

const (
	// maxSection is above the largest symbol tables in common use, such as LLVM's.
	maxSection = 64 << 20
	// longestStub bounds a function of assembler that was given no size.
	longestStub = 4 << 10
)

// ReadELF reads the functions of a program, a library, a kernel or a debug file.
func ReadELF(r io.ReaderAt) (t *Table, err error) {
	defer func() {
		// debug/elf and debug/gosym say that they may panic on damaged files.
		if reason := recover(); reason != nil {
			t, err = nil, fmt.Errorf("the file is damaged: %v", reason)
		}
	}()
	if err := checkHeader(r); err != nil {
		return nil, err
	}
	f, err := elf.NewFile(r)
	if err != nil {
		return nil, err
	}
	t = &Table{}
	for _, p := range f.Progs {
		if p.Type == elf.PT_LOAD {
			t.Segments = append(t.Segments, Segment{p.Off, p.Vaddr, p.Filesz})
		}
	}
	static, dynamic := f.SectionByType(elf.SHT_SYMTAB), f.SectionByType(elf.SHT_DYNSYM)
	versions, buildID := f.SectionByType(elf.SHT_GNU_VERSYM), f.Section(".note.gnu.build-id")
	goTable := cmp.Or(f.Section(".gopclntab"), f.Section(".data.rel.ro.gopclntab"))
	data, err := readSections(static, namesOf(f, static), dynamic, namesOf(f, dynamic), versions, buildID, goTable,
		f.Section(".go.module"))
	if err != nil {
		return nil, err
	}
	if note := data[buildID]; len(note) > 16 && len(note) <= 16+64 { // after three words and "GNU"
		t.BuildID = hex.EncodeToString(note[16:])
	}
	entries := functions(f, data[static], string(data[namesOf(f, static)]), nil, false)
	t.Full = len(entries) > 0
	// In a stripped file, the next symbol is not the next function.
	reach := uint64(0)
	if t.Full {
		reach = longestStub
	}
	entries = slices.Concat(entries,
		functions(f, data[dynamic], string(data[namesOf(f, dynamic)]), data[versions], true), stubs(f))
	if goTable != nil {
		t.inlining = readInlining(f, goTable, data[goTable], data[f.Section(".go.module")])
	}
	if goTable != nil && !t.Full {
		inGo := goFunctions(f, data[goTable], data[f.Section(".go.module")])
		entries, t.Full = append(entries, inGo...), len(inGo) > 0
	}
	t.Symbols = merge(entries, reach)
	return t, nil
}

func readSections(sections ...*elf.Section) (map[*elf.Section][]byte, error) {
	data := map[*elf.Section][]byte{}
	total := uint64(0)
	for _, s := range sections {
		if _, done := data[s]; done || s == nil || s.Type == elf.SHT_NOBITS {
			continue
		}
		if total += s.Size; s.Size > maxSection || total > 2*maxSection {
			return nil, fmt.Errorf("its symbols take more than %d MiB", maxSection>>20)
		} else if s.ReaderAt == nil {
			return nil, errors.New("its symbols are compressed")
		}
		data[s] = make([]byte, s.Size)
		if _, err := s.ReadAt(data[s], 0); err != nil && s.Size > 0 {
			return nil, err
		}
	}
	return data, nil
}

// checkHeader refuses the section names that debug/elf would unpack, or copy, without limit.
func checkHeader(r io.ReaderAt) error {
	const maxSections, maxNames = 4096, 64 << 10
	var header, section [64]byte
	if _, err := r.ReadAt(header[:], 0); err != nil {
		return err
	}
	le := binary.LittleEndian
	wide := elf.Class(header[elf.EI_CLASS]) == elf.ELFCLASS64
	start, counts := uint64(le.Uint32(header[32:])), header[46:]
	if wide {
		start, counts = le.Uint64(header[40:]), header[58:]
	}
	size, count, names := uint64(le.Uint16(counts)), le.Uint16(counts[2:]), le.Uint16(counts[4:])
	if start == 0 && count == 0 {
		return nil
	} else if elf.Data(header[elf.EI_DATA]) != elf.ELFDATA2LSB || count > maxSections || names >= count {
		return errors.New("it is no ELF file for x86")
	}
	if _, err := r.ReadAt(section[:40], int64(start+size*uint64(names))); err != nil {
		return err
	}
	length := uint64(le.Uint32(section[20:]))
	if wide {
		length = le.Uint64(section[32:])
	}
	if length > maxNames || elf.SectionFlag(le.Uint32(section[8:]))&elf.SHF_COMPRESSED != 0 {
		return errors.New("the names of its sections are too long")
	}
	return nil
}

func namesOf(f *elf.File, table *elf.Section) *elf.Section {
	if table == nil || int(table.Link) >= len(f.Sections) {
		return nil
	}
	return f.Sections[table.Link]
}

// functions reads a symbol table. Unlike debug/elf it copies no name, since a
// file can give each of a million symbols the same megabyte.
func functions(f *elf.File, table []byte, names string, versions []byte, exported bool) (entries []entry) {
	const hidden = 0x80 // in the high byte of a version
	size := elf.Sym32Size
	if f.Class == elf.ELFCLASS64 {
		size = elf.Sym64Size
	}
	for i := range len(table) / size {
		raw, le := table[i*size:], binary.LittleEndian
		e := entry{start: uint64(le.Uint32(raw[4:])), size: uint64(le.Uint32(raw[8:]))}
		info, section := raw[12], le.Uint16(raw[14:])
		if f.Class == elf.ELFCLASS64 {
			e, info, section = entry{start: le.Uint64(raw[8:]), size: le.Uint64(raw[16:])}, raw[4], le.Uint16(raw[6:])
		}
		name := names[min(uint64(le.Uint32(raw)), uint64(len(names))):]
		e.name, _, _ = strings.Cut(name[:min(len(name), maxMangled)], "\x00")
		e.exported, e.outdated = exported, 2*i+1 < len(versions) && versions[2*i+1]&hidden != 0
		// The address of an indirect function is that of the code that chooses it.
		if elf.ST_TYPE(info) == elf.STT_FUNC && section != uint16(elf.SHN_UNDEF) && e.name != "" {
			entries = append(entries, e)
		}
	}
	return entries
}

// stubs names the code through which a file calls into libraries.
func stubs(f *elf.File) (entries []entry) {
	for _, name := range []string{".plt", ".plt.sec", ".plt.got"} {
		if s := f.Section(name); s != nil && s.Size > 0 {
			entries = append(entries, entry{name: "[PLT stubs]", start: s.Addr, size: s.Size, exported: true})
		}
	}
	return entries
}
