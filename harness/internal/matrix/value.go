package matrix

import (
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// A value is a place in the file. Its node is nil where the file says nothing.
type value struct {
	r    *reader
	node *yaml.Node
	key  string
	line int
}

func (v value) failf(format string, args ...any) { v.r.failAt(v.line, v.key, format, args...) }

func (v value) check(err error) {
	if err != nil {
		v.failf("%v", err)
	}
}

// present is false after a mistake too, which ends the walk quickly.
func (v value) present() bool { return v.node != nil && v.r.err == nil }

// given is present, and not left blank.
func (v value) given() bool { return v.present() && !isNull(v.node) }

func (v value) is(kind yaml.Kind) bool { return v.present() && v.node.Kind == kind }

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

func (v value) child(n *yaml.Node, key string, line int) value {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	return value{r: v.r, node: n, key: key, line: line}
}

func (v value) describe() string {
	switch {
	case v.node.Kind == yaml.SequenceNode:
		return "a list"
	case v.node.Kind == yaml.MappingNode:
		return "a mapping"
	case isNull(v.node):
		return "nothing"
	}
	return quote(v.node.Value)
}

func (v value) list() []value {
	if !v.given() {
		return nil
	}
	if v.node.Kind != yaml.SequenceNode {
		v.failf(`expected a list, found %s; start each entry with "- "`, v.describe())
		return nil
	}
	items := make([]value, len(v.node.Content))
	for i, n := range v.node.Content {
		if items[i] = v.child(n, fmt.Sprintf("%s[%d]", v.key, i), n.Line); isNull(items[i].node) {
			items[i].failf("this entry is empty; fill it in or remove it")
		}
	}
	return items
}

func (v value) nonEmptyList() []value {
	items := v.list()
	if v.present() && len(items) == 0 {
		v.failf("the list is empty; it needs at least one entry")
	}
	return items
}

// oneOrMore takes a single value for a list of one.
func (v value) oneOrMore() []value {
	if v.is(yaml.ScalarNode) {
		return []value{v}
	}
	return v.nonEmptyList()
}

// An entry is a key of a mapping and its value.
type entry struct {
	name  string
	value value
}

// entries returns a mapping's own entries in order, then those merged in with "<<".
func (v value) entries() []entry {
	if !v.given() {
		return nil
	}
	if v.node.Kind != yaml.MappingNode {
		v.failf(`expected "key: value" pairs, found %s`, v.describe())
		return nil
	}
	var own, merged []entry
	lines := map[string]int{}
	for pair := range slices.Chunk(v.node.Content, 2) {
		key := v.child(pair[0], v.key, pair[0].Line)
		if key.node.Kind != yaml.ScalarNode {
			key.failf("a key cannot be %s", key.describe())
		}
		name := key.node.Value
		e := entry{name, v.child(pair[1], strings.TrimPrefix(v.key+"."+clip(name), "."), key.line)}
		if first, again := lines[name]; again {
			e.value.failf("duplicate key, first given on line %d; keep one of them", first)
		}
		lines[name] = key.line
		if key.node.ShortTag() == "!!merge" {
			merged = v.mergedEntries(e.value)
		} else {
			own = append(own, e)
		}
	}
	for _, e := range merged {
		if _, overridden := lines[e.name]; !overridden {
			own, lines[e.name] = append(own, e), e.value.line
		}
	}
	return own
}

func (v value) mergedEntries(from value) []entry {
	sources := []value{from}
	if from.is(yaml.SequenceNode) {
		sources = from.list()
	}
	var all []entry
	for _, source := range sources {
		source.key = v.key
		all = append(all, source.entries()...)
	}
	return all
}

// fields is a mapping whose keys are fixed.
type fields struct {
	value
	byName map[string]value
}

func (v value) fields(keys []string) fields {
	if v.given() && v.node.Kind != yaml.MappingNode {
		v.failf(`expected "key: value" pairs (%s), found %s`, strings.Join(keys, ", "), v.describe())
	}
	f := fields{v, map[string]value{}}
	for _, e := range v.entries() {
		if !slices.Contains(keys, e.name) {
			e.value.failf("unknown key %s; %s", quote(e.name), suggestKey(e.name, keys))
		}
		f.byName[e.name] = e.value
	}
	return f
}

func (f fields) get(name string) value {
	if v, ok := f.byName[name]; ok {
		return v
	}
	return value{r: f.r, key: f.key, line: f.line}
}

func (f fields) require(name, example string) value {
	v := f.get(name)
	if !v.present() {
		f.failf("%q is missing; add a line such as %s", name, quote(example))
	}
	return v
}

// forbid refuses a key that has no meaning here.
func (f fields) forbid(name, why string) {
	if v := f.get(name); v.present() {
		v.failf("%s", why)
	}
}
