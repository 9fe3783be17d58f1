package container

import "testing"

func TestTheLargestRangeOfAUserIsTaken(t *testing.T) {
	const file = "# ann:1:999999\nanna:1:999999\nann:100000:1000\n1000:200000:65536\nann:nonsense\nbob:300000:70000"
	for name, want := range map[string]span{"ann": {100000, 1000}, "1000": {200000, 65536}, "bob": {300000, 70000},
		"an": {}} {
		if got := subordinate(file, []string{name}); got != want {
			t.Errorf("%s has %v, want %v", name, got, want)
		}
	}
	if got := subordinate(file, []string{"ann", "1000"}); got.count != 65536 {
		t.Errorf("by name and number, ann has %v", got)
	}
}
