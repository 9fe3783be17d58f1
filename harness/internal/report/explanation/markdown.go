package explanation

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/slowsince/slowsince/harness/internal/sanitize"
)

// Markdown returns the page for a bug report. Its tables are preformatted text,
// so that it reads as well on a terminal and in a tracker that renders nothing.
func (p Page) Markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "# %s\n\n", escape(p.Title))
	for _, command := range p.Commands {
		out.WriteString(fenced("sh", sanitize.Text(command)))
	}
	for _, sentence := range p.Summary {
		fmt.Fprintf(&out, "- %s\n", escape(sentence))
	}
	out.WriteString("\n")
	for _, s := range p.Sections {
		fmt.Fprintf(&out, "## %s\n\n", s.Title)
		if s.Table != nil {
			out.WriteString(fenced("", s.Table.text()))
		}
		for _, note := range s.Notes {
			out.WriteString(escape(note) + "\n")
		}
		if len(s.Notes) > 0 {
			out.WriteString("\n")
		}
	}
	return out.String() + escape(p.Footer) + "\n"
}

// markup is what could start formatting, a link or HTML in the middle of a line.
var markup = regexp.MustCompile("[\\\\`*\\[\\]<&~$|]|\\b_|_\\b")

func escape(text string) string { return markup.ReplaceAllString(sanitize.Line(text), `\$0`) }

// fenced uses a fence that nothing in the text can close.
func fenced(language, text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += fence
	}
	return fence + language + "\n" + strings.TrimRight(text, "\n") + "\n" + fence + "\n\n"
}

func (t *Table) text() string {
	var head []string
	for _, c := range t.Columns {
		head = append(head, c.Title)
	}
	rows := append([][]string{head}, t.Rows...)
	widths := make([]int, len(head))
	for _, row := range rows {
		for i, entry := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(sanitize.Line(entry)))
		}
	}
	var out strings.Builder
	for _, row := range rows {
		line := ""
		for i, entry := range row {
			format := "%-*s   "
			if t.Columns[i].Numeric {
				format = "%*s   "
			}
			line += fmt.Sprintf(format, widths[i], sanitize.Line(entry))
		}
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return out.String()
}
