package doc

import (
	"fmt"
	"html"
	"html/template"
	"io"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/sanitize"
)

// HTML lays the document out as part of a page, in the classes of the pages' style
// sheet. Depth is the level of its outermost headings.
func (d Doc) HTML(depth int) template.HTML {
	return template.HTML(d.join(func(w io.Writer, b Block) {
		switch b := b.(type) {
		case Section:
			if b.Folded {
				fmt.Fprintf(w, "<details><summary>%s</summary>\n%s</details>", Prose(b.Title), b.Body.HTML(depth+1))
				return
			}
			element(w, fmt.Sprint("h", min(depth, 6)), "", b.Title)
			fmt.Fprint(w, "\n", b.Body.HTML(depth+1))
		case Paragraph:
			element(w, "p", "", string(b))
		case Aside:
			element(w, "p", ` class="aside"`, string(b))
		case List:
			fmt.Fprint(w, "<ul>")
			for _, item := range b {
				element(w, "li", "", item)
			}
			fmt.Fprint(w, "</ul>")
		case Notes:
			b.html(w)
		case Code:
			b.html(w)
		case Figure:
			fmt.Fprint(w, b)
		case Table:
			b.html(w)
		}
	}))
}

// Escape escapes a line of text for a page.
func Escape(text string) string { return html.EscapeString(sanitize.Line(text)) }

// Prose is Escape for running text, in which a browser would break an arrow after its hyphen.
func Prose(text string) template.HTML {
	return template.HTML(strings.ReplaceAll(Escape(text), "-&gt;", `<span class="arrow">-&gt;</span>`))
}

// Sign returns the symbol that stands for a tone's colour.
func Sign(t phrase.Tone) string {
	return map[phrase.Tone]string{phrase.Slower: "▲", phrase.Faster: "▼", phrase.Same: "=",
		phrase.Undecided: "?", phrase.Failed: "×", phrase.Warning: "!"}[t]
}

// element writes text in a tag, unless it is empty.
func element(w io.Writer, tag, attributes, text string) {
	if text != "" {
		fmt.Fprintf(w, "<%s%s>%s</%[1]s>", tag, attributes, Prose(text))
	}
}

func (notes Notes) html(w io.Writer) {
	fmt.Fprintln(w, `<ul class="notes">`)
	for _, n := range notes {
		fmt.Fprintf(w, `<li class="%s"><span class="sign" aria-hidden="true">%s</span><div>`,
			html.EscapeString(string(n.Tone)), Sign(n.Tone))
		element(w, "p", ` class="lead"`, n.Text)
		element(w, "p", "", strings.Join(n.Details, " "))
		for _, q := range n.Quotes {
			element(w, "p", "", q.Title+":")
			Code{Text: q.Text}.html(w)
		}
		fmt.Fprintln(w, "</div></li>")
	}
	fmt.Fprint(w, "</ul>")
}

func (c Code) html(w io.Writer) {
	fmt.Fprintf(w, "<pre>%s</pre>", html.EscapeString(sanitize.Text(c.Text)))
}

func (t Table) html(w io.Writer) {
	class := func(c Column) string {
		if c.Numeric {
			return "number"
		}
		return "words"
	}
	kind := "figures"
	if len(t.Columns) > 3 {
		kind += " cards"
	}
	fmt.Fprintf(w, `<div class="scroll" tabindex="0"><table class="%s"><thead><tr>`, kind)
	for _, c := range t.Columns {
		fmt.Fprintf(w, `<th scope="col" class="%s">%s</th>`, class(c), Prose(c.Title))
	}
	fmt.Fprintln(w, "</tr></thead>")
	for _, row := range t.Rows {
		fmt.Fprint(w, "<tr>")
		for i, c := range row {
			// A phone shows each row as a card, in which every figure names its column.
			fmt.Fprintf(w, `<td class="%s %s" data-column="%s">%s</td>`, class(t.Columns[i]),
				html.EscapeString(string(c.Tone)),
				Escape(t.Columns[i].Title), Prose(c.Text))
		}
		fmt.Fprintln(w, "</tr>")
	}
	fmt.Fprint(w, "</table></div>")
}
