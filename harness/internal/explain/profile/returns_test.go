package profile

import (
	"context"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/provision/perf"
)

// code is a guest whose every file has inode 1 and this content.
type code string

func (c code) ReadRanges(_ context.Context, ranges []perf.Range) (parts []perf.Part, _ error) {
	for _, r := range ranges {
		parts = append(parts, perf.Part{Inode: 1, Data: []byte(c[r.Offset : r.Offset+r.Length])})
	}
	return parts, nil
}

func TestACallerMustHaveMadeACall(t *testing.T) {
	const (
		start    = "\x90\x90\x90\x90\x90\x90\x90"
		direct   = start + "\xe8\x10\x00\x00\x00"
		register = direct + "\x41\xff\xd4"
		table    = register + "\xff\x14\xc5\x00\x10\x40\x00"
		padding  = table + "\xc3\x0f\x1f\x80\x00\x00\x00\x00" // and then a function starts
	)
	at := func(before string) perf.Address {
		return perf.Address{File: perf.File{Path: "/app", Inode: 1}, Offset: uint64(len(before))}
	}
	kernel, replaced := perf.Address{File: perf.Kernel, Offset: 1}, at(padding)
	replaced.File.Inode = 2
	for name, c := range map[string]struct {
		stack []perf.Address
		want  int
	}{
		"every kind of call":        {[]perf.Address{at(padding), at(direct), at(register), at(table)}, 4},
		"a pointer to a function":   {[]perf.Address{at(start), at(direct), at(padding), at(direct)}, 2},
		"the entry into the kernel": {[]perf.Address{kernel, kernel, at(padding), at(direct), at(padding)}, 4},
		"a file that is gone":       {[]perf.Address{at(start), replaced}, 2},
	} {
		samples := []perf.Sample{{Stack: c.stack}}
		if err := dropFalseCallers(t.Context(), code(padding), samples); err != nil || len(samples[0].Stack) != c.want {
			t.Errorf("%s: %d frames are left, want %d; %v", name, len(samples[0].Stack), c.want, err)
		}
	}
}
