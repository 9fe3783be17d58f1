package report

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/sanitize"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// markup disarms what GitHub's and GitLab's Markdown act on within a line. What
// acts only at a line's start never gets there: each starts with our own text.
var markup = strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`,
	"#", `\#`, "$", `\$`, "<", "&lt;", "&", "&amp;", "://", `\://`, "www.", `www\.`,
	"@", "@&#8288;") // a word joiner, since a backslash does not stop a mention

func markdownText(text string) string { return markup.Replace(sanitize.Line(text)) }

// Markdown writes the report for a job summary or a bug report. Releases go
// down its tables, which cannot wrap.
func Markdown(w io.Writer, run *record.Run) error {
	s, out := newSheet(run), bufio.NewWriter(w)
	fmt.Fprintf(out, "## %s\n\n", markdownText(s.headline()))
	markdownNotes(out, s.summary())
	fmt.Fprintln(out, markdownText(strings.Join(s.key(), " ")))
	for _, r := range s.rows {
		fmt.Fprintf(out, "\n### %s\n\n", markdownText(r.Label()))
		r.markdownTable(out)
	}
	if failures := s.failures(); len(failures) > 0 {
		fmt.Fprint(out, "\n### Failures\n\n")
		markdownNotes(out, failures)
	}
	fmt.Fprint(out, "\n### Where it ran\n\n")
	var notes []phrase.Note
	for _, f := range slices.Concat(s.setting(), s.imageFacts()) {
		notes = append(notes, phrase.Note{Text: f.Name + ": " + f.Value})
	}
	markdownNotes(out, append(notes, s.remarks()...))
	return out.Flush()
}

func markdownNotes(w io.Writer, notes []phrase.Note) {
	for _, note := range notes {
		text := markdownText(note.Text)
		// A note can start with a name, which must not start a list or a quote.
		if i := strings.IndexFunc(text, func(r rune) bool { return r < '0' || r > '9' }); i >= 0 && strings.ContainsRune(">+-.)", rune(text[i])) {
			text = text[:i] + `\` + text[i:]
		}
		if text = strings.TrimSpace(text); verdict.Change(note.Tone).Moved() || note.Tone == phrase.Failed {
			text = "**" + text + "**"
		}
		fmt.Fprintln(w, "-", strings.TrimSpace(text+" "+markdownText(strings.Join(note.Details, " "))))
		for _, q := range note.Quotes {
			fmt.Fprintf(w, "\n  %s:\n\n", markdownText(q.Title))
			// An indented block has no fence that the text could close.
			for line := range strings.Lines(sanitize.Text(q.Text)) {
				fmt.Fprintln(w, "     ", strings.TrimSuffix(line, "\n"))
			}
		}
	}
	fmt.Fprintln(w)
}

func (r *row) markdownTable(w io.Writer) {
	lines := r.table()
	fmt.Fprint(w, "| release |")
	for _, l := range lines {
		if l.figure == "real" {
			l.figure = l.role
		}
		fmt.Fprintf(w, " %s |", l.figure)
	}
	fmt.Fprintf(w, "\n|---|%s\n", strings.Repeat("--:|", len(lines)))
	for i, c := range r.columns {
		fmt.Fprintf(w, "| %s |", markdownText(c.release))
		for _, l := range lines {
			text := markdownText(l.entries[i].text)
			if verdict.Change(l.entries[i].tone).Moved() {
				text = "**" + text + "**"
			}
			fmt.Fprintf(w, " %s |", text)
		}
		fmt.Fprintln(w)
	}
}
