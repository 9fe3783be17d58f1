package perf

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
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

// ReadArguments returns the agent's arguments for reading the ranges.
func ReadArguments(ranges []Range) []string {
	args := []string{"profile", "read"}
	for i, r := range ranges {
		if i == 0 || r.Path != ranges[i-1].Path {
			args = append(args, r.Path)
		}
		args = append(args, fmt.Sprintf("%x", r.Offset), fmt.Sprintf("%x", r.Length))
	}
	return args
}

// ReadParts reads what the agent prints for the ranges, and not a byte more.
func ReadParts(reply io.Reader, ranges []Range) ([]Part, error) {
	parts := make([]Part, len(ranges))
	var file struct{ Inode, Size uint64 }
	for i, r := range ranges {
		if i == 0 || r.Path != ranges[i-1].Path {
			if err := binary.Read(reply, binary.LittleEndian, &file); err != nil {
				return nil, err
			}
		}
		var data bytes.Buffer
		for n := uint32(1); n > 0; {
			if err := binary.Read(reply, binary.LittleEndian, &n); err != nil {
				return nil, err
			} else if uint64(data.Len())+uint64(n) > r.Length {
				return nil, errors.New("the agent sent more of a file than it was asked for")
			} else if _, err := io.CopyN(&data, reply, int64(n)); err != nil {
				return nil, err
			}
		}
		parts[i] = Part{data.Bytes(), file.Inode, file.Size}
	}
	return parts, nil
}
