package symbols

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"sort"
)

// An inlining is what Go's runtime keeps of inlined calls, which debug/gosym
// does not read. The layout is that of runtime/symtab.go from Go 1.26 on, where
// all of it lies in one section.
type inlining struct {
	data                             []byte
	text                             uint64
	count                            int
	names, values, functions, extras uint64 // where each table starts in data
}

func readInlining(f *elf.File, section *elf.Section, data, module []byte) *inlining {
	const gofuncField = 40 // in runtime.moduledata
	text, ok := goText(f, data, module)
	extras := goWord(f, module, gofuncField) - section.Addr
	if !ok || extras >= uint64(len(data)) {
		return nil
	}
	header := func(n int) uint64 { return goWord(f, data[8:], n) }
	return &inlining{data, text, int(min(header(0), uint64(len(data)))), header(3), header(6), header(7), extras}
}

func (t *inlining) from(offset uint64) []byte { return t.data[min(offset, uint64(len(t.data))):] }

func (t *inlining) word(offset uint64) uint64 {
	if rest := t.from(offset); len(rest) >= 4 {
		return uint64(binary.LittleEndian.Uint32(rest))
	}
	return 0
}

// value decodes a table of values by instruction, which is -1 outside inlined code.
func (t *inlining) value(table, pc uint64) int64 {
	rest, value := t.from(t.values+table), int64(-1)
	for at := uint64(0); ; {
		change, n := binary.Varint(rest)
		length, m := binary.Uvarint(rest[max(n, 0):])
		if n <= 0 || m <= 0 || change == 0 && at > 0 {
			return -1
		}
		if rest, value, at = rest[n+m:], value+change, at+length; pc < at {
			return value
		}
	}
}

// Inlined returns the Go functions that are inlined at an address, the innermost first.
func (t *Table) Inlined(address uint64) (calls []*Symbol) {
	const (
		fixedSize, valueCount, extraCount = 44, 28, 40 // in runtime._func
		treeIndex, tree, none             = 2, 3, 1<<32 - 1
		callSize, maxDepth                = 16, 16
	)
	in := t.inlining
	if in == nil {
		return nil
	}
	i := sort.Search(in.count+1, func(i int) bool { return in.word(in.functions+8*uint64(i)) > address-in.text }) - 1
	if i < 0 || i >= in.count {
		return nil
	}
	fn := in.functions + in.word(in.functions+8*uint64(i)+4)
	values, table := in.word(fn+valueCount), in.word(fn+fixedSize+4*treeIndex)
	start := in.word(fn + fixedSize + 4*(values+tree))
	if values <= treeIndex || in.word(fn+extraCount)>>24 <= tree || table == 0 || start == none {
		return nil
	}
	for index := in.value(table, address-in.text-in.word(fn)); index >= 0 && len(calls) < maxDepth; {
		call := in.extras + start + callSize*uint64(index)
		name := in.from(in.names + in.word(call+4))
		name, _, _ = bytes.Cut(name[:min(len(name), maxMangled)], []byte{0})
		calls = append(calls, &Symbol{Names: []string{string(name)}, Exported: true})
		index = in.value(table, in.word(call+8))
	}
	return calls
}
