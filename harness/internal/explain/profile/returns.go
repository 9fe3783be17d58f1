package profile

import (
	"context"

	"golang.org/x/arch/x86/x86asm"

	"github.com/slowsince/slowsince/harness/internal/provision/perf"
)

// longestCall is the length of an indirect call through a scaled index and a 32-bit offset, without its prefixes.
const longestCall = 7

// isReturn reports whether a frame is meant as a return address. The
// sampled instruction is none, nor is the place where user code entered the kernel.
func isReturn(stack []perf.Address, i int) bool {
	return i > 0 && (stack[i].File == perf.Kernel || stack[i-1].File != perf.Kernel)
}

// dropFalseCallers ends each stack before its first return address that follows no call. Code that keeps no
// frame pointer uses that register for anything, and the kernel's walk takes whatever lies there for a caller.
// In a static C program it often points to the list of constructors.
func dropFalseCallers(ctx context.Context, guest perf.Reader, samples []perf.Sample) error {
	index := map[perf.Address]int{}
	var ranges []perf.Range
	for _, s := range samples {
		for i, a := range s.Stack {
			if _, seen := index[a]; !seen && isReturn(s.Stack, i) && a.File.OnDisk() && a.Offset >= longestCall {
				index[a] = len(ranges)
				ranges = append(ranges,
					perf.Range{Path: a.File.Path, Offset: a.Offset - longestCall, Length: longestCall})
			}
		}
	}
	parts, err := guest.ReadRanges(ctx, ranges)
	if err != nil {
		return err
	}
	wrong := map[perf.Address]bool{}
	for a, i := range index { // a file that has been replaced cannot tell, and gets no names either
		wrong[a] = parts[i].Inode == a.File.Inode && !endsWithCall(parts[i].Data)
	}
	for n, s := range samples {
		for i, a := range s.Stack {
			if wrong[a] && isReturn(s.Stack, i) {
				samples[n].Stack = s.Stack[:i]
				break
			}
		}
	}
	return nil
}

// endsWithCall decodes as amd64 does, since a call has the same length on i386.
func endsWithCall(code []byte) bool {
	for ; len(code) > 0; code = code[1:] {
		if inst, err := x86asm.Decode(code, 64); err == nil && inst.Op == x86asm.CALL && inst.Len == len(code) {
			return true
		}
	}
	return false
}
