package explanation

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
)

//go:embed flame.css
var flameStyle string

// These bound the page, whatever a stored explanation holds.
const (
	maxDepth   = 50
	leastWidth = 0.003
)

type graph struct {
	strings.Builder
	names  [2]string
	slower int
	total  float64
}

// flameGraph draws a profile's tree of calls, from the processes down. A frame is as
// wide as its time on the slower side, and coloured by how that changed. It is nested
// boxes of HTML rather than an SVG, so that its text keeps its size on a narrow screen.
func flameGraph(p *evidence.Profile, names [2]string) doc.Figure {
	g := &graph{names: names, slower: p.Slower()}
	if p.Flame == nil || !(p.Flame.Seconds[g.slower] > 0) {
		return ""
	}
	g.total = p.Flame.Seconds[g.slower]
	fmt.Fprintf(g, `<style>%s</style><figure style="margin:1.2rem 0">`+
		`<figcaption>Where the time goes on %s</figcaption><div class="flame">`,
		flameStyle, doc.Escape(names[g.slower]))
	g.calls(p.Flame, 0)
	g.WriteString(`</div><div class="key"><span class="slower3">over 3x the time</span>` +
		`<span class="slower2">over 1.5x</span><span class="slower1">more</span>` +
		`<span>within the noise</span><span class="faster2">less</span></div>`)
	fmt.Fprintf(g, `<p class="aside">Processes are at the top, and each function is below its caller.`+
		` The width is the time on %s, and the colour compares it with %s.`+
		` Callers are missing where code keeps no frame pointers.</p></figure>`,
		doc.Escape(names[g.slower]), doc.Escape(names[1-g.slower]))
	return doc.Figure(g.String())
}

func (g *graph) extra(f *evidence.Frame) float64 { return f.Seconds[g.slower] - f.Seconds[1-g.slower] }

func (g *graph) calls(parent *evidence.Frame, depth int) {
	calls := slices.DeleteFunc(slices.Clone(parent.Calls), func(f *evidence.Frame) bool {
		return f == nil || f.Seconds[g.slower] < leastWidth*g.total || depth >= maxDepth
	})
	slices.SortStableFunc(calls, func(a, b *evidence.Frame) int { return cmp.Compare(g.extra(b), g.extra(a)) })
	for _, f := range calls {
		title := fmt.Sprintf("%s: %s on %s, %s on %s",
			f.Name, phrase.Seconds(f.Seconds[0]), g.names[0], phrase.Seconds(f.Seconds[1]), g.names[1])
		fmt.Fprintf(g, `<div style="width:%.2f%%"><span class="%s" title="%s">%s</span>`,
			min(100*f.Seconds[g.slower]/parent.Seconds[g.slower], 100), g.tone(f),
			doc.Escape(title), doc.Escape(phrase.Function(f.Name)))
		if len(f.Calls) > 0 {
			g.WriteString("<div>")
			g.calls(f, depth+1)
			g.WriteString("</div>")
		}
		g.WriteString("</div>")
	}
}

func (g *graph) tone(f *evidence.Frame) string {
	switch slow, fast := f.Seconds[g.slower], f.Seconds[1-g.slower]; {
	case !f.Changed:
		return "same"
	case slow < fast:
		return "faster2"
	case slow > 3*fast:
		return "slower3"
	case slow > 1.5*fast:
		return "slower2"
	}
	return "slower1"
}
