package perf

import (
	"bytes"
	"cmp"
	"context"
	"debug/elf"
	"maps"
	"math"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/record"
)

// kernelMemory is the running kernel's memory, as an ELF core file.
const kernelMemory = "/proc/kcore"

// Mix reads the instruction at each sample, and returns the share of each kind,
// or nil if there are no samples. bits is 32 or 64. Code that cannot be read,
// such as what a JIT compiler made, counts as ordinary.
func (r *Recording) Mix(ctx context.Context, guest Reader, bits int) (*record.Mix, error) {
	seconds := map[Address]float64{}
	var total, squares float64
	for _, s := range r.Samples {
		total, squares = total+s.Seconds, squares+s.Seconds*s.Seconds
		if len(s.Stack) > 0 {
			seconds[s.Stack[0]] += s.Seconds
		}
	}
	if total == 0 {
		return nil, nil
	}
	header, err := guest.ReadRanges(ctx, []Range{{kernelMemory, 0, 4096}})
	if err != nil {
		return nil, err
	}
	var segments []*elf.Prog
	if core, err := elf.NewFile(bytes.NewReader(header[0].Data)); err == nil {
		segments = core.Progs
	}
	var addresses []Address
	var ranges []Range
	for _, a := range slices.SortedFunc(maps.Keys(seconds), byPlace) {
		if a.File.OnDisk() {
			addresses, ranges = append(addresses, a), append(ranges, Range{a.File.Path, a.Offset, longestInstruction})
		} else if offset, ok := coreOffset(segments, a.Offset); ok && a.File == Kernel {
			addresses, ranges = append(addresses, a), append(ranges, Range{kernelMemory, offset, longestInstruction})
		}
	}
	parts, err := guest.ReadRanges(ctx, ranges)
	if err != nil {
		return nil, err
	}
	mix := &record.Mix{Samples: int(math.Round(total * total / squares)), Shares: map[record.Instruction]float64{}}
	for i, a := range addresses {
		if kind := classify(parts[i].Data, bits); kind != "" && (a.File == Kernel || a.File.Inode == parts[i].Inode) {
			mix.Shares[kind] += seconds[a] / total
		}
	}
	for kind, share := range mix.Shares {
		mix.Shares[kind] = math.Round(share*1e5) / 1e5 // to keep the records short
	}
	return mix, nil
}

func byPlace(a, b Address) int {
	return cmp.Or(cmp.Compare(a.File.Path, b.File.Path), cmp.Compare(a.Offset, b.Offset))
}

// coreOffset finds an address in the segments of a core file.
func coreOffset(segments []*elf.Prog, address uint64) (uint64, bool) {
	for _, s := range segments {
		if s.Type == elf.PT_LOAD && address-s.Vaddr < s.Filesz {
			return s.Off + address - s.Vaddr, true
		}
	}
	return 0, false
}
