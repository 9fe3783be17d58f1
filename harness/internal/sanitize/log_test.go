package sanitize

import (
	"encoding/json"
	"encoding/xml"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/internal/testkit"
)

var command = regexp.MustCompile(`(^|[\r\n])[\s\p{Z}]*::|##(vso|teamcity)?\[`)

func logged(pieces ...string) string {
	var out strings.Builder
	log := NewLog(&out)
	for _, piece := range pieces {
		testkit.Must(log.Write([]byte(piece)))
	}
	return out.String()
}

func TestNoTextBecomesACommandAndDataKeepsItsValue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := []string{":", "::", "#", "##", "[", "vso", "teamcity", "error", " ", "\t", "\u00a0", "\n", "\r", "<", `\`}
	for range 5000 {
		pieces := make([]string, 1+random.IntN(8))
		for i := range pieces {
			pieces[i] = parts[random.IntN(len(parts))]
		}
		text := strings.Join(pieces, "")
		asJSON, asXML := logged(string(testkit.Must(json.Marshal(text)))),
			logged(string(testkit.Must(xml.Marshal(text))))
		for _, out := range []string{logged(pieces...), asJSON, asXML} {
			if command.MatchString(out) {
				t.Fatalf("%q became %q", text, out)
			}
		}
		var a, b string
		if json.Unmarshal([]byte(asJSON), &a) != nil || xml.Unmarshal([]byte(asXML), &b) != nil || a != text ||
			b != text {
			t.Fatalf("%q reads back as %q and %q", text, a, b)
		}
	}
}

func TestOrdinaryTextIsLeftAlone(t *testing.T) {
	const text = "## Title [1]\n  std::sort #[derive] ${x##*/} [::1]:22\n: :\n"
	if got := logged(text); got != text {
		t.Errorf("got %q", got)
	}
}
