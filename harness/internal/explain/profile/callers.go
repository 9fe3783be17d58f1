package profile

import (
	"cmp"
	"maps"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
)

const (
	// A common caller holds at least this much of the step, and of what the best caller holds.
	ofStep, ofBest = 1.0 / 3, 0.6
	maxCallers     = 16

	// leastFrame is the share of the slower side's time under which a frame is too thin to draw.
	leastFrame = 0.004
	maxDepth   = 48
)

// callers returns the named functions under which most of the extra time lies, outermost first.
func (c comparison) callers() []evidence.Share {
	type caller struct {
		*function
		all, own tally
		height   float64 // above the sampled function, times the seconds, on the slower side
		last     int     // the sample that it was last seen in, since recursion counts once
	}
	byFunction, found, n := map[*function]*caller{}, []*caller{}, 0
	for i, p := range c.sides {
		for _, s := range p.samples {
			n++
			for height, at := range s.stack {
				f := c.functions[at]
				if byFunction[f] == nil {
					byFunction[f] = &caller{function: f}
					found = append(found, byFunction[f])
				}
				k := byFunction[f]
				if k.last == n {
					continue
				}
				k.last = n
				k.all.add(i, s.seconds)
				if height == 0 {
					k.own.add(i, s.seconds)
				} else if i == slower {
					k.height += float64(height) * s.seconds
				}
			}
		}
	}
	best := 0.0
	found = slices.DeleteFunc(found, func(k *caller) bool {
		if k.name == "" || !c.changed(&k.all) || k.own.extra() > ofBest*k.all.extra() {
			return true
		}
		best = max(best, k.all.extra())
		return false
	})
	least := max(ofBest*best, ofStep*(c.sides[slower].seconds-c.sides[faster].seconds))
	found = slices.DeleteFunc(found, func(k *caller) bool { return k.all.extra() <= least })
	slices.SortStableFunc(found, func(a, b *caller) int {
		return cmp.Compare(b.height/b.all.seconds[slower], a.height/a.all.seconds[slower])
	})
	var rows []evidence.Share
	for _, k := range found[max(len(found)-maxCallers, 0):] {
		rows = append(rows, c.fill(k.file.share(k.name), &k.all))
	}
	return rows
}

// A node is a frame of the flame graph while it grows.
type node struct {
	tally
	name  string
	calls map[string]*node
}

func (n *node) call(key, name string) *node {
	if n.calls[key] == nil {
		n.calls[key] = &node{name: name, calls: map[string]*node{}}
	}
	return n.calls[key]
}

// flame merges the stacks of both sides into one tree.
func (c comparison) flame() *evidence.Frame {
	root := &node{name: "all", calls: map[string]*node{}}
	var path []*function
	for i, p := range c.sides {
		for _, s := range p.samples {
			// Recursion is folded into its first call, or each depth would be a sliver of its own.
			path = path[:0]
			for _, at := range slices.Backward(s.stack) {
				f := c.functions[at]
				if first := slices.Index(path, f); first >= 0 && (f.name != "" || first == len(path)-1) {
					path = path[:first]
				}
				path = append(path, f)
			}
			n := root.call(c.processes[s.process], s.process)
			root.add(i, s.seconds)
			n.add(i, s.seconds)
			for _, f := range path[:min(len(path), maxDepth)] {
				n = n.call(f.name+"\x00"+f.file.path, f.label())
				n.add(i, s.seconds)
			}
		}
	}
	return c.frame(root)
}

func (c comparison) frame(n *node) *evidence.Frame {
	f := &evidence.Frame{Name: n.name, Seconds: c.ordered(&n.tally), Changed: c.changed(&n.tally)}
	for _, key := range slices.Sorted(maps.Keys(n.calls)) {
		if call := n.calls[key]; call.seconds[slower] >= leastFrame*c.sides[slower].seconds {
			f.Calls = append(f.Calls, c.frame(call))
		}
	}
	return f
}
