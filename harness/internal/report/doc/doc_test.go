package doc

import (
	"testing"

	"github.com/slowsince/slowsince/harness/internal/store/runtest"
)

func sample(preformatted bool) Doc {
	table := Table{Columns: []Column{{Title: "call"}, {"count", true}, {Title: "on"}}, Preformatted: preformatted}
	table.Add("__open", "12", "/etc")
	table.Add("max_ratio", "3", "a|b")
	return Doc{Section{Title: "a -> b", Body: Doc{Code{"sh", "echo ```"}, List{"1. one"},
		Section{Title: "Empty", Body: Doc{Table{}, Notes{}, Aside("")}},
		Section{Title: "Calls", Body: Doc{table, Figure("<svg></svg>"), Aside("<b>")}}}}}
}

func TestLayouts(t *testing.T) {
	const table = "call        count   on\n__open         12   /etc\nmax_ratio       3   a|b\n"
	const top = "# a -> b\n\n``````sh\necho ```\n``````\n\n- 1\\. one\n\n## Calls\n\n"
	for _, c := range [][2]string{
		{sample(false).Text(Terminal{}), "a -> b\n  echo ```\n\n1. one\n\nCalls\n" + table + "\n<b>\n"},
		{sample(true).Markdown(1), top + "```\n" + table + "```\n\n&lt;b>\n"},
		{sample(false).Markdown(1), top + "| call | count | on |\n|---|--:|---|\n| \\_\\_open | 12 | /etc |\n| max_ratio | 3 | a\\|b |\n\n&lt;b>\n"},
	} {
		if c[0] != c[1] {
			t.Errorf("got:\n%s\nwant:\n%s", c[0], c[1])
		}
	}
	runtest.Says(t, string(sample(false).HTML(3)), `<h3>a <span class="arrow">-&gt;</span> b</h3>`, "<h4>Calls</h4>", "<svg></svg>", "&lt;b&gt;", "!Empty")
}
