package doc

import (
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/sanitize"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// Markdown lays the document out for GitHub and GitLab. Depth is the level of its outermost headings.
func (d Doc) Markdown(depth int) string {
	return d.join(func(w io.Writer, b Block) {
		switch b := b.(type) {
		case Section:
			fmt.Fprintf(w, "%s %s\n\n%s", strings.Repeat("#", min(depth, 6)), inline(b.Title), b.Body.Markdown(depth+1))
		case Paragraph:
			fmt.Fprintln(w, leading(string(b)))
		case Aside:
			fmt.Fprintln(w, leading(string(b)))
		case List:
			for _, item := range b {
				fmt.Fprintln(w, "-", leading(item))
			}
		case Notes:
			b.markdown(w)
		case Code:
			b.markdown(w)
		case Table:
			b.markdown(w)
		}
	})
}

// markup disarms what Markdown acts on within a line.
var markup = strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`,
	"#", `\#`, "$", `\$`, "<", "&lt;", "&", "&amp;", "://", `\://`, "www.", `www\.`,
	"@", "@&#8288;") // a word joiner, since a backslash does not stop a mention

var (
	emphasis = regexp.MustCompile(`\b_+|_+\b`) // within a word, as in max_ratio, it does nothing
	opener   = regexp.MustCompile(`^(\d*)([>+=.)-])`)
)

func inline(text string) string {
	return emphasis.ReplaceAllStringFunc(markup.Replace(sanitize.Line(text)), func(run string) string {
		return strings.Repeat(`\_`, len(run))
	})
}

// leading is inline for the start of a line, where a name must not open a list or a quote.
func leading(text string) string {
	return opener.ReplaceAllString(strings.TrimSpace(inline(text)), `$1\$2`)
}

func strong(text string, wanted bool) string {
	if wanted && text != "" {
		return "**" + text + "**"
	}
	return text
}

func (notes Notes) markdown(w io.Writer) {
	for _, n := range notes {
		lead := strong(leading(n.Text), verdict.Change(n.Tone).Moved() || n.Tone == phrase.Failed)
		fmt.Fprintln(w, "-", strings.TrimSpace(lead+" "+inline(strings.Join(n.Details, " "))))
		for _, q := range n.Quotes {
			fmt.Fprintf(w, "\n  %s:\n\n", leading(q.Title))
			indent(w, "      ", q.Text) // an indented block has no fence that the text could close
		}
	}
}

func (c Code) markdown(w io.Writer) {
	fence := "```"
	for strings.Contains(c.Text, fence) {
		fence += fence
	}
	fmt.Fprintf(w, "%s%s\n%s\n%s\n", fence, c.Language, strings.TrimRight(sanitize.Text(c.Text), "\n"), fence)
}

func (t Table) markdown(w io.Writer) {
	if t.Preformatted {
		Code{Text: Doc{t}.Text(Terminal{Width: math.MaxInt})}.markdown(w)
		return
	}
	head, rule := "|", "|"
	for _, c := range t.Columns {
		head += " " + inline(c.Title) + " |"
		if c.Numeric {
			rule += "--:|"
		} else {
			rule += "---|"
		}
	}
	fmt.Fprintf(w, "%s\n%s\n", head, rule)
	for _, row := range t.Rows {
		for _, c := range row {
			fmt.Fprintf(w, "| %s ", strong(inline(c.Text), verdict.Change(c.Tone).Moved()))
		}
		fmt.Fprintln(w, "|")
	}
}
