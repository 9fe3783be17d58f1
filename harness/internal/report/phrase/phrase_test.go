package phrase

import (
	"strings"
	"testing"
)

func TestWording(t *testing.T) {
	for _, c := range [][2]string{
		{Seconds(0), "0 ms"}, {Seconds(0.0000123), "12.30 µs"}, {Seconds(0.001), "1.000 ms"}, {Seconds(0.099999), "100.0 ms"},
		{Seconds(0.99999), "1.000 s"}, {Seconds(12.434), "12.43 s"},
		{Ratio(1.0204), "1.020x"}, {Ratio(0.9999), "1.000x"}, {Ratio(0.98), "0.980x"}, {Ratio(1.284), "1.28x"}, {Ratio(155.4), "155x"},
		{Percent(0.05), "5%"}, {Percent(0.007), "0.7%"}, {Count(1, "cell"), "1 cell"}, {Count(0, "cell"), "0 cells"},
		{List(nil), ""}, {List([]string{"a", "b"}), "a and b"}, {List(strings.Fields("a b c d e f g h i")), "a, b, c, d, e, f, g and 2 more"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
