package progress

import (
	"regexp"
	"strings"
	"testing"
)

func TestPlainLinesComeOnceAStage(t *testing.T) {
	var out strings.Builder
	b := New(&out, 0)
	for _, stage := range []string{"download 1/30", "download 2/30", "boot", "\x1b[31m", ""} {
		b.Set("5.0", stage)
	}
	b.Close()
	got := regexp.MustCompile(`(?m)^\[.*?s\] `).ReplaceAllString(out.String(), "")
	if want := "5.0: download 1/30\n5.0: boot\n5.0: \\x1b[31m\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
