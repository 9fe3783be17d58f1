package profile

import (
	"cmp"
	"maps"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/internal/seq"
)

const (
	// A common caller holds at least this much of the step, and of what the best caller holds.
	ofStep, ofBest = 1.0 / 3, 0.6
	maxCallers     = 16

	// leastFrame is the share of the slower side's time under which a frame is too thin to draw.
	leastFrame = 0.004
	maxDepth   = 48
)

// A caller is a function with the samples that have it on their stack.
type caller struct {
	*function
	all, own tally
	last     int                 // the sample that it was last seen in, since recursion counts once
	above    map[*caller]float64 // the slower side's seconds in which it has called another
}

// callers returns the named functions under which much of the extra time lies, outermost first.
func (c comparison) callers() []evidence.Share {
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
				if k.all.add(i, s.seconds); height == 0 {
					k.own.add(i, s.seconds)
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
	found = c.chain(slices.DeleteFunc(found, func(k *caller) bool { return k.all.extra() <= least }))
	found = found[max(len(found)-maxCallers, 0):]
	return seq.Map(found, func(k *caller) evidence.Share { return c.fill(k.file.share(k.name), &k.all) })
}

// chain puts callers in the order in which they call each other. Of two that
// are seldom on one stack, it keeps the one with more of the extra time.
func (c comparison) chain(callers []*caller) (chain []*caller) {
	byFunction := map[*function]*caller{}
	for _, k := range callers {
		byFunction[k.function], k.above = k, map[*caller]float64{}
	}
	for _, s := range c.sides[slower].samples {
		var below []*caller
		for _, at := range s.stack {
			if k := byFunction[c.functions[at]]; k != nil && !slices.Contains(below, k) {
				for _, inner := range below {
					k.above[inner] += s.seconds
				}
				below = append(below, k)
			}
		}
	}
	slices.SortStableFunc(callers, func(a, b *caller) int { return cmp.Compare(b.all.extra(), a.all.extra()) })
	for _, k := range callers {
		if slices.ContainsFunc(chain, func(j *caller) bool {
			return j.above[k]+k.above[j] < min(j.all.seconds[slower], k.all.seconds[slower])/2
		}) {
			continue
		}
		at := slices.IndexFunc(chain, func(j *caller) bool { return k.above[j] > j.above[k] })
		if at < 0 {
			at = len(chain)
		}
		chain = slices.Insert(chain, at, k)
	}
	return chain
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
