package plan

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A Value is a parameter's value. Text is what a command sees.
type Value struct {
	Text    string
	Literal bool // Text is a JSON number, true or false, and is written without quotes
}

// Int returns n as a Value.
func Int(n int64) Value { return Value{Text: strconv.FormatInt(n, 10), Literal: true} }

// Number returns the value as a number, if it is one.
func (v Value) Number() (float64, bool) {
	n, err := strconv.ParseFloat(v.Text, 64)
	return n, v.Literal && err == nil
}

// MarshalJSON keeps a number's spelling: 5.10 stays 5.10.
func (v Value) MarshalJSON() ([]byte, error) {
	if v.Literal {
		return []byte(v.Text), nil
	}
	return json.Marshal(v.Text)
}

// UnmarshalJSON undoes MarshalJSON.
func (v *Value) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		v.Literal = false
		return json.Unmarshal(data, &v.Text)
	case '[', '{', 'n':
		return fmt.Errorf("a parameter cannot be %.20s", data)
	}
	*v = Value{Text: string(data), Literal: true}
	return nil
}

// A Param is a parameter and the values that it takes. Several make a sweep.
type Param struct {
	Name   string  `json:"name"`
	Values []Value `json:"values"`
}

// Params is one point of a sweep.
type Params map[string]Value

// String returns the parameters as "a=1 b=2", in the order of their names.
// Different values give different strings.
func (p Params) String() string {
	parts := make([]string, 0, len(p))
	for _, name := range slices.Sorted(maps.Keys(p)) {
		text := p[name].Text
		if text == "" || strings.ContainsAny(text, " =\"\n\t") {
			text = strconv.Quote(text)
		}
		parts = append(parts, name+"="+text)
	}
	return strings.Join(parts, " ")
}

// Includes reports whether p has every value that subset names.
func (p Params) Includes(subset Params) bool {
	for name, want := range subset {
		if got, ok := p[name]; !ok || got.Text != want.Text {
			return false
		}
	}
	return true
}

// With returns a copy of p with one value changed.
func (p Params) With(name string, v Value) Params {
	q := Params{}
	maps.Copy(q, p)
	q[name] = v
	return q
}

// Points returns every combination of the workload's parameters, the last one
// varying fastest. A workload without any has one empty point.
func (w *Workload) Points() []Params {
	points := []Params{{}}
	for _, param := range w.Params {
		var next []Params
		for _, point := range points {
			for _, v := range param.Values {
				next = append(next, point.With(param.Name, v))
			}
		}
		points = next
	}
	return points
}

// FormatBytes writes a whole number of megabytes as a matrix file would.
func FormatBytes(n int64) string {
	if n%(1<<30) == 0 {
		return fmt.Sprintf("%dG", n>>30)
	}
	return fmt.Sprintf("%dM", n>>20)
}
