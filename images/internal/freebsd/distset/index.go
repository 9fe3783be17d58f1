// Package distset reads FreeBSD's distribution sets. Up to 8.4 a set is one gzipped
// tar, cut into the pieces base.aa, base.ab and so on, with an index in base.inf.
// From 9.0 on it is one file, such as base.txz, which MANIFEST lists.
package distset

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

// Limits on what an index may claim. Real pieces have up to 1.5 MB, and real
// sets a few hundred.
const (
	maxIndexSize = 1 << 20
	maxPieces    = 26 * 26
	maxPieceSize = 16 << 20
	maxSetSize   = 1 << 30
)

// A piece is what a set's own files say of one part of it.
type piece struct {
	suffix string
	size   int64
	crc    uint32
	md5    string // "" if the set has no CHECKSUM.MD5
}

var errHTML = errors.New("is an HTML page, such as a server or proxy sends for an error or a login")

// IsHTML reports whether data is the start of a web page.
func IsHTML(data []byte) bool {
	return strings.HasPrefix(http.DetectContentType(data), "text/html") ||
		bytes.HasPrefix(data, []byte("<?xml")) && bytes.Contains(data, []byte("<html"))
}

// Suffix returns the end of the name of a set's piece i: aa, ab, ... az, ba.
func Suffix(i int) string { return string([]byte{byte('a' + i/26), byte('a' + i%26)}) }

// parseIndex reads a .inf file: "Pieces = N", then "cksum.aa = CRC BYTES" for each.
func parseIndex(data []byte) ([]piece, error) {
	values := map[string]string{}
	for line := range strings.Lines(string(data)) {
		key, value, _ := strings.Cut(line, "=")
		values[strings.ToLower(strings.TrimSpace(key))] = strings.TrimSpace(value)
	}
	count, err := strconv.ParseInt(values["pieces"], 10, 64)
	if err != nil {
		return nil, errors.New(`is not the index of a set: it has no line "Pieces = N"`)
	}
	if count < 1 || count > maxPieces {
		return nil, fmt.Errorf("claims an absurd %d pieces; a set has 1 to %d", count, maxPieces)
	}
	pieces := make([]piece, count)
	var total int64
	for i := range pieces {
		p := &pieces[i]
		p.suffix = Suffix(i)
		if _, err := fmt.Sscanf(values["cksum."+p.suffix], "%d %d", &p.crc, &p.size); err != nil {
			return nil, fmt.Errorf("is damaged: it has no checksum and size for piece %s", p.suffix)
		}
		if p.size < 1 || p.size > maxPieceSize {
			return nil, fmt.Errorf("claims an absurd size for piece %s: %d bytes, where the limit is %d",
				p.suffix, p.size, maxPieceSize)
		}
		total += p.size
	}
	if total > maxSetSize {
		return nil, fmt.Errorf("claims an absurd size for the set: %d bytes, where the limit is %d", total, maxSetSize)
	}
	return pieces, nil
}

var md5Line = regexp.MustCompile(`(?m)^MD5 \((\S+)\) = ([0-9a-f]{32})\r?$`)

// parseSums reads a CHECKSUM.MD5 file into digests by file name.
func parseSums(data []byte) (map[string]string, error) {
	sums := map[string]string{}
	for _, m := range md5Line.FindAllSubmatch(data, -1) {
		sums[string(m[1])] = string(m[2])
	}
	if len(sums) == 0 {
		return nil, errors.New("is damaged: it lists no MD5 digest")
	}
	return sums, nil
}

// check says what is wrong with data, as the content of the piece.
func (p piece) check(data []byte) error {
	size := int64(len(data))
	if size == p.size && Cksum(data) == p.crc {
		if sum := md5.Sum(data); p.md5 != "" && hex.EncodeToString(sum[:]) != p.md5 {
			return fmt.Errorf("is damaged: its MD5 is %x, but CHECKSUM.MD5 says %s", sum, p.md5)
		}
		return nil
	}
	switch {
	case IsHTML(data):
		return errHTML
	case size < p.size:
		return fmt.Errorf("is short: it has %d of its %d bytes", size, p.size)
	case size > p.size:
		return fmt.Errorf("is longer than the %d bytes that the set's index gives it", p.size)
	}
	return fmt.Errorf("is damaged: its checksum is %d, but the set's index says %d", Cksum(data), p.crc)
}

// splitSets returns the index of sets that are cut into pieces.
func splitSets(ctx context.Context, src Source) (index, error) {
	return func(kind Kind) (requests []Request, err error) {
		pieces, err := readParsed(ctx, src, kind.Index(), parseIndex)
		if err != nil {
			return nil, err
		}
		sums, err := readParsed(ctx, src, kind.Dir+"/CHECKSUM.MD5", parseSums)
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // the index alone has a checksum for every piece
			return nil, err
		}
		for i, p := range pieces {
			name := kind.Name + "." + p.suffix
			p.md5 = sums[name]
			requests = append(requests, Request{Name: kind.Dir + "/" + name, Limit: p.size, Check: p.check,
				Stage: fmt.Sprintf("%s %d/%d", kind.Name, i+1, len(pieces))})
		}
		return requests, nil
	}, nil
}
