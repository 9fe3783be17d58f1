package perf

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
)

// A Range is a part of a file in the guest.
type Range struct {
	Path           string // absolute
	Offset, Length uint64
}

// A Part is what a Range holds, and what file it came from.
type Part struct {
	Data        []byte // short at the end of the file
	Inode, Size uint64 // both 0 if the file does not open
}

// A Reader returns one Part for each Range. Asking costs far more than a byte
// does, so callers ask for many at once.
type Reader interface {
	ReadRanges(context.Context, []Range) ([]Part, error)
}

// ReadArguments returns the agent's arguments for reading the ranges, and the
// most bytes that it may print for them.
func ReadArguments(ranges []Range) (args []string, limit int64) {
	args = []string{"profile", "read"}
	for i, r := range ranges {
		if i == 0 || r.Path != ranges[i-1].Path {
			args = append(args, r.Path)
		}
		args = append(args, fmt.Sprintf("%x", r.Offset), fmt.Sprintf("%x", r.Length))
		limit += int64(r.Length+r.Length/8) + 64 // with the lengths of its chunks
	}
	return args, limit
}

// ParseParts reads what the agent printed for the ranges.
func ParseParts(reply []byte, ranges []Range) ([]Part, error) {
	malformed := errors.New("the agent did not print the parts of files that it was asked for")
	parts := make([]Part, len(ranges))
	var file Part
	for i, r := range ranges {
		if i == 0 || r.Path != ranges[i-1].Path {
			if len(reply) < 16 {
				return nil, malformed
			}
			file = Part{Inode: binary.LittleEndian.Uint64(reply), Size: binary.LittleEndian.Uint64(reply[8:])}
			reply = reply[16:]
		}
		parts[i] = file
		for n := uint64(1); n > 0; {
			if len(reply) < 4 {
				return nil, malformed
			}
			n, reply = uint64(binary.LittleEndian.Uint32(reply)), reply[4:]
			if n > uint64(len(reply)) || uint64(len(parts[i].Data))+n > r.Length {
				return nil, malformed
			}
			parts[i].Data, reply = append(parts[i].Data, reply[:n]...), reply[n:]
		}
	}
	return parts, nil
}
