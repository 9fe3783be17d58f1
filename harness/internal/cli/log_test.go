package cli

import (
	"strings"
	"testing"
)

func TestBothStreamsAreGuardedFromCI(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, args := range [][]string{{"init", "-f", "##[error]a"}, {"report", "##[error]b"}} {
		var out strings.Builder
		Main(args, &out, &out)
		if !strings.Contains(out.String(), `##\u005berror]`) || strings.Contains(out.String(), "##[") {
			t.Errorf("%q printed %q", args, out.String())
		}
	}
}
