package matrix

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/slowsince/slowsince/harness/internal/plan"
)

// text returns a scalar as it was spelled, or "" if it is absent.
func (v value) text() string {
	switch {
	case !v.present():
		return ""
	case v.node.Kind != yaml.ScalarNode && v.node.Style&yaml.FlowStyle != 0:
		v.failf("expected one value, found %s; if the brackets are part of it, %s", v.describe(), quoteHint)
	case v.node.Kind != yaml.ScalarNode:
		v.failf("expected one value, found %s", v.describe())
	case v.tagged():
		v.failf(`YAML takes a leading "!" for a tag and drops it; %s`, quoteHint)
	case isNull(v.node):
		v.failf("the value is missing; give one or remove the key")
	case strings.ContainsRune(v.node.Value, 0):
		v.failf("a value cannot hold a NUL character")
	default:
		return v.node.Value
	}
	return ""
}

// tagged looks at the source, because yaml.v3 leaves no trace of a lone "!":
// "verify: ! grep -q x" would check the opposite of what it says.
func (v value) tagged() bool {
	if v.node.Style&yaml.TaggedStyle != 0 {
		return v.node.Tag != "!!str"
	}
	if v.node.Style != 0 || v.node.Line > len(v.r.lines) {
		return false
	}
	line := v.r.lines[v.node.Line-1]
	if !strings.Contains(line, "! ") {
		return false
	}
	for range v.node.Column - 1 { // columns count characters
		_, size := utf8.DecodeRuneInString(line)
		line = line[size:]
	}
	if anchor := v.node.Anchor; anchor != "" {
		line = strings.TrimLeft(strings.TrimPrefix(line, "&"+anchor), " ")
	}
	return strings.HasPrefix(line, "! ")
}

// oneLine returns text that is neither blank nor more than a line.
func (v value) oneLine() string {
	text := v.text()
	if v.present() && (strings.TrimSpace(text) == "" || strings.ContainsFunc(text, unicode.IsControl)) {
		v.failf("expected one line of text without control characters, found %s", quote(text))
	}
	return text
}

// name returns the name of a release, workload or variant.
func (v value) name() string {
	name := v.oneLine()
	if n := utf8.RuneCountInString(name); n > maxNameLength {
		v.failf("the name has %d characters; the limit is %d", n, maxNameLength)
	}
	return name
}

// script returns shell text. One left blank is no script.
func (v value) script() string {
	if v.is(yaml.SequenceNode) && v.node.Style&yaml.FlowStyle == 0 {
		v.failf(`expected a script, found a list; write the commands one a line below a "|"`)
	}
	if !v.given() {
		return ""
	}
	text := v.text()
	if v.node.Style == 0 && v.node.LineComment != "" && endsInsideQuotes(text) {
		v.failf(`YAML takes " #" for the start of a comment, which leaves only %s; %s`, quote(text), quoteHint)
	}
	if strings.TrimSpace(text) == "" {
		return ""
	}
	return text
}

func endsInsideQuotes(script string) bool {
	var open byte
	for i := 0; i < len(script); i++ {
		switch c := script[i]; {
		case c == '\\' && open != '\'':
			i++
		case c == open:
			open = 0
		case open == 0 && (c == '\'' || c == '"'):
			open = c
		}
	}
	return open != 0
}

// oneOf returns one of the choices, in any letter case. The first is the default.
func (v value) oneOf(choices ...string) string {
	text := strings.ToLower(v.text())
	if slices.Contains(choices, text) {
		return text
	}
	if v.present() {
		v.failf("unknown value %s; %s", v.describe(), suggest(text, choices))
	}
	return choices[0]
}

func (v value) boolean() bool {
	switch text := strings.ToLower(v.text()); {
	case text == "true", text == "yes", text == "on":
		return true
	case v.present() && text != "false" && text != "no" && text != "off":
		v.failf("expected true or false, found %s", v.describe())
	}
	return false
}

// count returns a whole number. It is always decimal: yaml.v3 would read 010 as 8, and 2.7 as 2.
func (v value) count(least, most, absent int) int {
	n, err := strconv.Atoi(v.text())
	if !v.present() {
		return absent
	}
	if err != nil || n < least || n > most {
		v.failf("expected a whole number from %d to %d, found %s", least, most, v.describe())
	}
	return n
}

var quantity = regexp.MustCompile(`^(\d{1,15}(?:\.\d*)?|\.\d+) ?(\D*)$`)

// quantity splits text such as "1.5 GB". The number is NaN if there is none.
func (v value) quantity() (number float64, unit string) {
	m := quantity.FindStringSubmatch(v.text())
	if m == nil {
		return math.NaN(), ""
	}
	number, _ = strconv.ParseFloat(m[1], 64) // the pattern admits only numbers
	return number, m[2]
}

// percentage insists on the sign: a bare 0.5 could be meant either way.
func (v value) percentage(absent float64) float64 {
	n, unit := v.quantity()
	switch {
	case !v.present():
		return absent
	case unit == "" && n > 0 && n < 1:
		v.failf("expected a percentage, found %s; did you mean %.6g%%?", v.describe(), n*100)
	case unit == "" && n > 0:
		v.failf("expected a percentage, found %s; did you mean %g%%?", v.describe(), n)
	case unit != "%" || !(n > 0):
		v.failf("expected a percentage above zero, such as 5%%, found %s", v.describe())
	}
	return n / 100
}

func (v value) duration(absent time.Duration) time.Duration {
	d, err := time.ParseDuration(strings.ReplaceAll(strings.ToLower(v.text()), " ", ""))
	switch n, unit := v.quantity(); {
	case !v.present():
		return absent
	case unit == "" && n > 0:
		v.failf("%s has no unit; did you mean %gs?", v.describe(), n)
	case err != nil || d < time.Millisecond || d > maxTimeout:
		v.failf("expected a time from 1ms to %gh, such as 60s or 5m, found %s", maxTimeout.Hours(), v.describe())
	}
	return d
}

// bytes reads sizes as QEMU does: M, MB and MiB are all 2^20.
func (v value) bytes(least, most, absent int64) int64 {
	n, unit := v.quantity()
	if !v.present() {
		return absent
	}
	prefix := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(unit), "b"), "i")
	size := n * map[string]float64{"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40}[prefix]
	switch {
	case unit == "" && n > 0:
		v.failf("%s has no unit; write M or G after it, as in 512M", v.describe())
	case !(size >= float64(least) && size <= float64(most)):
		v.failf("expected a size from %s to %s, such as 512M, found %s", plan.FormatBytes(least),
			plan.FormatBytes(most), v.describe())
	default:
		return int64(math.Ceil(size/(1<<20))) << 20
	}
	return absent
}
