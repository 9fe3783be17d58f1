package report

import (
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/internal/image"
)

func TestAnEntrypointThatWasNotRunLeavesEqualTimesUndecided(t *testing.T) {
	start := func(digest string) image.Config {
		return image.Config{Entrypoint: []string{"/start.sh"}, Scripts: map[string]string{"/start.sh": digest}}
	}
	for _, c := range []struct {
		a, b    image.Config
		run     string
		seconds float64
		want    verdict.Change
		says    string
	}{
		{start("1"), start("1"), "app", 1, verdict.Same, ""},
		{image.Config{}, start("1"), "app", 1, verdict.Undecided, `ENTRYPOINT ("" -> "/start.sh")`},
		{image.Config{}, start("1"), "app", 2, verdict.Slower, "ENTRYPOINT"},
		{image.Config{}, start("1"), "$SLOWSINCE_ENTRYPOINT app", 1, verdict.Same, "ENTRYPOINT"},
		{start("1"), start("2"), "app", 1, verdict.Undecided, "the script /start.sh"},
		{start("1"), start("2"), "/start.sh app", 1, verdict.Same, "the script /start.sh"},
		{image.Config{Cmd: []string{"sh"}}, image.Config{User: "app", Env: map[string]string{"N": "2"}}, "app", 1,
			verdict.Same, `USER ("root" -> "app"), CMD ("sh" -> "") and ENV N ("" -> "2")`},
	} {
		b := runtest.New("a", "b").Subject(1, c.seconds)
		b.Plan.Workloads[0].Run = c.run
		b.Images = []record.ImageUse{{Release: "a", Workload: "w", Provenance: image.Provenance{Config: &c.a}},
			{Release: "b", Workload: "w", Provenance: image.Provenance{Config: &c.b}}}
		run := b.Run(t)
		text := render(t, formats["text"], run)
		if got := New(run).result.Steps[0].Change; got != c.want || !strings.Contains(text, c.says) ||
			strings.Contains(text, "configurations differ") != (c.says != "") {
			t.Errorf("%+v: got %s in\n%s", c, got, text)
		}
	}
}
