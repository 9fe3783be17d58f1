package seq

import (
	"reflect"
	"slices"
	"strconv"
	"testing"
)

func TestOperationsLeaveTheirArgumentAlone(t *testing.T) {
	items, even := []int{3, 4, 3, 2}, func(n int) bool { return n%2 == 0 }
	for name, c := range map[string][2]any{
		"Map":          {Map(items, strconv.Itoa), []string{"3", "4", "3", "2"}},
		"Map of none":  {Map([]int{}, strconv.Itoa), []string(nil)},
		"Filter":       {Filter(items, even), []int{4, 2}},
		"Find":         {Find(items, even), 4},
		"Find of none": {Find(items[:1], even), 0},
		"Sum":          {Sum(items, func(n int) float64 { return float64(n) / 2 }), 6.0},
		"Distinct":     {Distinct(items), []int{2, 3, 4}},
		"Keys":         {Keys(map[string]int{"c": 0, "b": 0}, map[string]int{"b": 0, "a": 0}), []string{"a", "b", "c"}},
	} {
		if !reflect.DeepEqual(c[0], c[1]) {
			t.Errorf("%s gives %#v, want %#v", name, c[0], c[1])
		}
	}
	if !slices.Equal(items, []int{3, 4, 3, 2}) {
		t.Errorf("the list has become %v", items)
	}
}
