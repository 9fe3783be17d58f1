package profile

import (
	"context"
	"io"
	"maps"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/explain/profile/symbols"
	"github.com/slowsince/slowsince/harness/internal/provision/perf"
)

const (
	blockSize = 16 << 10
	// maxFetched bounds the bytes of symbols that one profile takes from a guest.
	maxFetched = 256 << 20
	// maxRounds is twice what a sound file needs: its start, its section headers, their names, the tables.
	maxRounds = 8
)

// A remoteFile is the blocks of a guest's file that have been fetched. Any other
// reads as zeros, so that the reader goes on, and is noted as wanted. So only the
// symbols cross the slow link, and each question to the guest serves all files.
type remoteFile struct {
	path        string
	inode, size uint64
	blocks      map[uint64][]byte
	wanted      map[uint64]bool
	table       *symbols.Table // nil if the file is missing or damaged
}

func (f *remoteFile) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < 0 || uint64(offset)+uint64(len(p)) > f.size {
		return 0, io.ErrUnexpectedEOF
	}
	for n < len(p) {
		at := uint64(offset) + uint64(n)
		part := p[n:min(len(p), n+int(blockSize-at%blockSize))]
		if block, ok := f.blocks[at/blockSize]; !ok {
			f.wanted[at/blockSize] = true
			clear(part)
		} else if uint64(len(block)) < at%blockSize+uint64(len(part)) {
			return 0, io.ErrUnexpectedEOF
		} else {
			copy(part, block[at%blockSize:])
		}
		n += len(part)
	}
	return n, nil
}

// readTables reads the symbols of ELF files in a guest.
func readTables(ctx context.Context, guest perf.Reader, paths []string) ([]*remoteFile, error) {
	files := make([]*remoteFile, len(paths))
	for i, path := range paths {
		files[i] = &remoteFile{path: path, blocks: map[uint64][]byte{}, wanted: map[uint64]bool{}}
		if path != "" {
			files[i].wanted[0] = true
		}
	}
	left := maxFetched / blockSize
	for range maxRounds {
		var ranges []perf.Range
		var owners []*remoteFile
		for _, f := range files {
			if len(f.wanted) <= left {
				left -= len(f.wanted)
				for _, block := range slices.Sorted(maps.Keys(f.wanted)) {
					ranges = append(ranges, perf.Range{Path: f.path, Offset: block * blockSize, Length: blockSize})
					owners = append(owners, f)
				}
			}
			clear(f.wanted)
		}
		if len(ranges) == 0 {
			break
		}
		parts, err := guest.ReadRanges(ctx, ranges)
		if err != nil {
			return nil, err
		}
		for i, f := range owners {
			f.inode, f.size, f.blocks[ranges[i].Offset/blockSize] = parts[i].Inode, parts[i].Size, parts[i].Data
		}
		for _, f := range slices.Compact(owners) {
			// An error that leaves nothing wanted is final, and the file's code stays unnamed.
			if table, err := symbols.ReadELF(f); err == nil && len(f.wanted) == 0 {
				f.table = table
			}
		}
	}
	return files, nil
}
