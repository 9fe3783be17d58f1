package progress

import (
	"testing"
	"time"
)

func TestCountSaysWhatIsLeft(t *testing.T) {
	at := func(seconds int64) time.Time { return time.Unix(seconds, 0) }
	for want, got := range map[string]string{
		"0 of 4 cells measured":                           count{batch: 1, total: 4}.text(at(9)),
		"1 of 4 cells measured, about 3 min left":         count{1, 1, 4, at(0), at(60), at(0)}.text(at(70)),
		"3 of 4 further guests measured, about 10 s left": count{2, 3, 4, at(0), at(30), at(0)}.text(at(30)),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
