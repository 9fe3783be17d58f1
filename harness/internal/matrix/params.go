package matrix

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/seq"
)

const maxParams = 100

var (
	identifier  = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	jsonLiteral = regexp.MustCompile(`^(true|false|-?(0|[1-9]\d{0,30})(\.\d+)?([eE][-+]?\d\d?)?)$`)
)

func params(v value) []plan.Param {
	var all []plan.Param
	for i, e := range v.entries() {
		switch {
		case i == maxParams:
			v.failf("more than the limit of %d parameters", maxParams)
		case !identifier.MatchString(e.name):
			e.value.failf("a parameter becomes a shell variable, so its name is letters, digits and \"_\", " +
				"and starts with no digit")
		case strings.HasPrefix(e.name, "SLOWSINCE_"):
			e.value.failf("names that start with SLOWSINCE_ are the tool's own; choose another")
		}
		all = append(all, plan.Param{Name: e.name, Values: sweep(e.value, value.param)})
	}
	return all
}

func sweep(v value, read func(value) plan.Value) []plan.Value {
	var values []plan.Value
	seen := map[string]bool{}
	for _, item := range v.oneOrMore() {
		point := read(item)
		if seen[point.Text] {
			item.failf("duplicate value %s in the sweep; keep one of them", quote(point.Text))
		}
		seen[point.Text] = true
		values = append(values, point)
	}
	return values
}

// param keeps the spelling. What JSON would not write so, such as 010, is text.
func (v value) param() plan.Value {
	text := v.text()
	return plan.Value{Text: text, Literal: v.present() && v.node.Style == 0 && jsonLiteral.MatchString(text)}
}

// paramLike reads a value of the same type as a built-in workload's default.
func (v value) paramLike(model plan.Value) plan.Value {
	_, isNumber := model.Number()
	_, notWhole := strconv.Atoi(model.Text)
	switch {
	case !model.Literal:
		return plan.Value{Text: v.text()}
	case !isNumber:
		return plan.Value{Text: strconv.FormatBool(v.boolean()), Literal: true}
	case notWhole == nil:
		return plan.Int(int64(v.count(1, math.MaxInt32, 1)))
	}
	given := v.param()
	if _, ok := given.Number(); !ok {
		v.failf("expected a number, such as %s, found %s", model.Text, quote(given.Text))
	}
	return given
}

// findParam finds one of a workload's parameters, or blames at and returns nil.
func findParam(w *plan.Workload, name string, at value) *plan.Param {
	names := seq.Map(w.Params, func(param plan.Param) string { return param.Name })
	if i := slices.Index(names, name); i >= 0 {
		return &w.Params[i]
	}
	at.failf("unknown parameter %s; %s", quote(name), suggest(name, names))
	return nil
}

func overrideParams(v value, w *plan.Workload) {
	for _, e := range v.entries() {
		if param := findParam(w, e.name, e.value); param != nil {
			model := param.Values[0]
			param.Values = sweep(e.value, func(item value) plan.Value { return item.paramLike(model) })
		}
	}
}

func sizeParam(v value, w *plan.Workload) string {
	param := findParam(w, v.text(), v)
	if param == nil {
		return ""
	}
	for _, point := range param.Values {
		if n, ok := point.Number(); !ok || n < 0 {
			v.failf("a size must be a number, and %q has the value %s; put any unit in the command, as in ${%[1]s}M",
				param.Name, quote(point.Text))
		}
	}
	return param.Name
}
