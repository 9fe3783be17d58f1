package symbols

import (
	"debug/elf"
	"debug/gosym"
)

// goFunctions reads the table that Go's runtime keeps even in a stripped program.
func goFunctions(f *elf.File, lines, module []byte) (entries []entry) {
	text, ok := goText(f, lines, module)
	if !ok {
		return nil
	}
	table, err := gosym.NewTable(nil, gosym.NewLineTable(lines, text))
	if err != nil {
		return nil
	}
	for _, fn := range table.Funcs {
		entries = append(entries, entry{name: fn.Name, start: fn.Entry, size: fn.End - fn.Entry, exported: true})
	}
	return entries
}

// goText returns the address from which Go's table counts. With cgo, C code can
// come first in .text, so that section's start will not do.
func goText(f *elf.File, lines, module []byte) (uint64, bool) {
	const (
		go118     = 0xfffffff0 // the magic numbers of tables that count from that address
		go120     = 0xfffffff1
		textField = 22 // in runtime.moduledata, which has a section of its own from Go 1.26 on
	)
	text := f.Section(".text")
	if text == nil || len(lines) < 8 {
		return 0, false
	} else if magic := f.ByteOrder.Uint32(lines); magic != go118 && magic != go120 {
		return text.Addr, true
	}
	for _, address := range []uint64{goWord(f, lines[8:], 2), goWord(f, module, textField)} {
		if address-text.Addr < text.Size {
			return address, true
		}
	}
	return 0, false
}

func goWord(f *elf.File, data []byte, n int) uint64 {
	if f.Class == elf.ELFCLASS32 && len(data) >= 4*n+4 {
		return uint64(f.ByteOrder.Uint32(data[4*n:]))
	} else if f.Class == elf.ELFCLASS64 && len(data) >= 8*n+8 {
		return f.ByteOrder.Uint64(data[8*n:])
	}
	return 0
}
