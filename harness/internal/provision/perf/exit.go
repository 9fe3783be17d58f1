package perf

import (
	"context"
	"slices"
)

// SyscallExit stands for the kernel's code on its way back from a system call.
var SyscallExit = Address{File: Kernel}

// ChargeExits puts SyscallExit on top of each sample that fell just after a system
// call. The kernel returns with interrupts off, so those samples were due within it.
func (r *Recording) ChargeExits(ctx context.Context, guest Reader) error {
	const (
		syscall, int80 = "\x0f\x05", "\xcd\x80"
		rarest         = 1000 // an address with under one in so many samples is not worth reading
	)
	counts := map[Address]int{}
	var busy []Address
	var ranges []Range
	for _, s := range r.Samples {
		if len(s.Stack) == 0 || !s.Stack[0].File.OnDisk() || s.Stack[0].Offset < 2 {
			continue
		}
		a := s.Stack[0]
		if counts[a]++; counts[a] == 1+len(r.Samples)/rarest {
			busy, ranges = append(busy, a), append(ranges, Range{a.File.Path, a.Offset - 2, 2})
		}
	}
	parts, err := guest.ReadRanges(ctx, ranges)
	if err != nil {
		return err
	}
	exits := map[Address]bool{}
	for i, a := range busy {
		code := string(parts[i].Data)
		exits[a] = parts[i].Inode == a.File.Inode && (code == syscall || code == int80)
	}
	for i, s := range r.Samples {
		if len(s.Stack) > 0 && exits[s.Stack[0]] {
			r.Samples[i].Stack = slices.Concat([]Address{SyscallExit}, s.Stack)
		}
	}
	return nil
}
