package matrix

import (
	"strings"
	"testing"
)

func TestTooLittleMemoryForHugePagesIsSaid(t *testing.T) {
	for release, want := range map[string]bool{
		"debian/bookworm": false, "docker://alpine": false, "freebsd/5.0": false,
		"{image: debian/bookworm, machine: {memory: 512M}}": true,
	} {
		said := strings.Join(Warnings(mustRead(t, "releases: ["+release+"]\n"+oneWorkload)), "\n")
		if strings.Contains(said, "huge pages") != want {
			t.Errorf("%s: got %q", release, said)
		}
	}
}
