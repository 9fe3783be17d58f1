package distset

import (
	"strings"
	"testing"
)

func TestCksumIsThatOfPOSIX(t *testing.T) {
	for input, want := range map[string]uint32{"": 4294967295, "123456789": 930766865,
		strings.Repeat("x", 300): 3786917833} {
		if got := Cksum([]byte(input)); got != want {
			t.Errorf("Cksum(%.10q) = %d, want %d", input, got, want)
		}
	}
}

func TestSuffixesRunAsSplitNamesThem(t *testing.T) {
	for i, want := range map[int]string{0: "aa", 25: "az", 26: "ba", 178: "gw", maxPieces - 1: "zz"} {
		if got := Suffix(i); got != want {
			t.Errorf("Suffix(%d) = %s, want %s", i, got, want)
		}
	}
}

func FuzzIndex(f *testing.F) {
	f.Add("Pieces =  2\ncksum.aa = 4294967295 240640\ncksum.ab = 7 17010\n")
	f.Add("Pieces = 1\r\ncksum.aa = 1 -5\r\n")
	f.Add("Pieces = 99999999999\n")
	f.Add("<html>Pieces = 1")
	f.Fuzz(func(t *testing.T, text string) {
		pieces, err := parseIndex([]byte(text))
		if (err == nil) == (len(pieces) == 0) || len(pieces) > maxPieces {
			t.Fatalf("got %d pieces and the error %v", len(pieces), err)
		}
		var total int64
		for i, p := range pieces {
			if total += p.size; p.suffix != Suffix(i) || p.size < 1 || p.size > maxPieceSize || total > maxSetSize {
				t.Fatalf("accepted piece %d: %+v", i, p)
			}
		}
	})
}
