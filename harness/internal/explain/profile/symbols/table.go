// Package symbols names the code at an address. A wrong name is worse than none,
// so an address gets a symbol only if that symbol is known to cover it.
package symbols

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// The longest names, in a file and for people; C++ templates run to many kilobytes.
const maxMangled, maxName = 2048, 300

// A Symbol is one function.
type Symbol struct {
	Start, End uint64
	Names      []string // its aliases as they are in the file, the best first
	Exported   bool     // stripping the file would leave its name
}

// A Segment is a part of a file that is loaded at an address.
type Segment struct{ Offset, Address, Size uint64 }

// A Table is the functions of one file.
type Table struct {
	BuildID  string // in hex; may be empty
	Full     bool   // it has the functions that are not exported too
	Segments []Segment
	Symbols  []Symbol // by Start

	inlining *inlining // nil unless it is a Go program
}

// Address returns where the file's byte at offset is loaded.
func (t *Table) Address(offset uint64) (uint64, bool) {
	for _, s := range t.Segments {
		if offset-s.Offset < s.Size {
			return offset - s.Offset + s.Address, true
		}
	}
	return 0, false
}

// Offset undoes Address.
func (t *Table) Offset(address uint64) (uint64, bool) {
	for _, s := range t.Segments {
		if address-s.Address < s.Size {
			return address - s.Address + s.Offset, true
		}
	}
	return 0, false
}

// Find returns the function that covers an address, or nil.
func (t *Table) Find(address uint64) *Symbol {
	i, exact := slices.BinarySearchFunc(t.Symbols, address, func(s Symbol, address uint64) int {
		return cmp.Compare(s.Start, address)
	})
	if !exact {
		i--
	}
	if i < 0 || address >= t.Symbols[i].End {
		return nil
	}
	return &t.Symbols[i]
}

// An entry is one name in a file's table.
type entry struct {
	name        string
	start, size uint64
	exported    bool
	outdated    bool // kept for old programs alone, as cfree is
}

// merge makes one symbol of the entries at each address. One without a size
// reaches to the next, but no further than reach.
func merge(entries []entry, reach uint64) []Symbol {
	rank := func(bad bool) int {
		if bad {
			return 1
		}
		return 0
	}
	underscores := func(e entry) int { return len(e.name) - len(strings.TrimLeft(e.name, "_")) }
	// The order among aliases is that of perf, so that people meet the names they know.
	slices.SortFunc(entries, func(a, b entry) int {
		if a.start != b.start {
			return cmp.Compare(a.start, b.start)
		}
		return cmp.Or(rank(!a.exported)-rank(!b.exported), rank(a.outdated)-rank(b.outdated),
			underscores(a)-underscores(b), len(b.name)-len(a.name), strings.Compare(a.name, b.name))
	})
	const maxAliases = 16
	var symbols []Symbol
	for _, e := range entries {
		if len(symbols) == 0 || symbols[len(symbols)-1].Start != e.start {
			symbols = append(symbols, Symbol{Start: e.start, End: e.start, Exported: e.exported})
		}
		s := &symbols[len(symbols)-1]
		s.End = max(s.End, e.start+e.size)
		if len(s.Names) < maxAliases && !slices.Contains(s.Names, e.name) {
			s.Names = append(s.Names, e.name)
		}
	}
	for i := range len(symbols) - 1 {
		if s, next := &symbols[i], symbols[i+1].Start; s.End == s.Start && next-s.Start <= reach {
			s.End = next
		}
	}
	return slices.DeleteFunc(symbols, func(s Symbol) bool { return s.End <= s.Start })
}

// copies are what compilers add to the name of a function's specialised copy, or its cold part.
var copies = regexp.MustCompile(
	`(\.(isra|part|constprop|llvm|lto_priv|__uniq)\.[0-9]+|\.cold(\.[0-9]+)?|\.localalias|\.abi0)+$`)

// Readable returns a symbol's name as its source has it, without what changes
// from build to build: versions, Rust's hashes, and the numbers of copies.
func Readable(name string) string {
	name, _, _ = strings.Cut(name, "@")
	name = copies.ReplaceAllString(name, "")
	name = demangle.Filter(name, demangle.NoParams, demangle.NoTemplateParams, demangle.MaxLength(10))
	return strings.ToValidUTF8(name[:min(len(name), maxName)], "")
}

// SameBuild reports whether a debug file was made from the file. Where there are no build
// ids, the addresses of the segments tell, since they follow from the size of the code.
func (t *Table) SameBuild(debug *Table) bool {
	return t.BuildID == debug.BuildID && (t.BuildID != "" ||
		slices.EqualFunc(t.Segments, debug.Segments, func(a, b Segment) bool { return a.Address == b.Address }))
}

// Extend adds the functions of the file's debug file. Those that the file
// exports keep the names by which programs call them.
func (t *Table) Extend(debug *Table) {
	hidden := slices.DeleteFunc(slices.Clone(debug.Symbols), func(s Symbol) bool { return t.Find(s.Start) != nil })
	t.Symbols, t.Full = append(t.Symbols, hidden...), debug.Full
	slices.SortFunc(t.Symbols, func(a, b Symbol) int { return cmp.Compare(a.Start, b.Start) })
}
