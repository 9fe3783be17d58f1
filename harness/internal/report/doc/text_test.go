package doc

import (
	"strings"
	"testing"
)

func TestTableWrapsAndAlignsWideCharacters(t *testing.T) {
	var out strings.Builder
	Terminal{Width: 16}.table(&out, Table{
		Columns: []Column{{}, {"日本", true}, {"b", true}, {"wider than the terminal", true}},
		Rows:    [][]Cell{{{Text: "x"}, {Text: "1"}, {Text: "\a"}, {Text: "3"}}},
	})
	want := "    日本    b\nx      1   \\a\n\n    wider than the terminal\nx                         3\n"
	if out.String() != want {
		t.Errorf("got:\n%s\nwant:\n%s", &out, want)
	}
}

func TestParagraphWrapsOnlyOnATerminal(t *testing.T) {
	for width, want := range map[int]string{0: "  one two three\n", 10: "  one two\n  three\n"} {
		var out strings.Builder
		if (Terminal{Width: width}).paragraph(&out, "  ", "one two three"); out.String() != want {
			t.Errorf("at %d: %q", width, &out)
		}
	}
}
