package swap

import (
	"fmt"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/image"
)

func TestTheUserAndEachVariableAreAPart(t *testing.T) {
	with := func(env string) *bootable.Image {
		return &bootable.Image{Env: strings.Fields(env), Provenance: image.Provenance{Config: &image.Config{}}}
	}
	parts := envParts(with("USER=root SLOWSINCE_USER=0:0 SAME=1 GONE=1 API_TOKEN=first-one"),
		with("USER=app SLOWSINCE_USER=7:7 SAME=1 NEW=2 API_TOKEN=second-one"))
	var got []string
	for _, p := range parts {
		got = append(got, fmt.Sprint(p, p.Versions))
	}
	if text := strings.Join(got, "; "); len(got) != 4 || got[0] != "user [root app]" || strings.Contains(text, "-one") {
		t.Errorf("got %s", text)
	}
	const want = "[SLOWSINCE_USER=7:7 SLOWSINCE_GROUPS HOME USER=app LOGNAME API_TOKEN=second-one GONE NEW=2]"
	if got := fmt.Sprint(mixture(plan.Recipe{}, plan.Recipe{}, parts).Env); got != want {
		t.Errorf("the mixture has %s", got)
	}
}
