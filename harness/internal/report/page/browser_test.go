package page_test

import (
	"bytes"
	"context"
	"flag"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/history"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
)

var keep = flag.String("keep", "", "also write the pages to this folder, to look at")

func pages(t *testing.T) map[string][]byte {
	pages := map[string][]byte{}
	for name, run := range map[string]*record.Run{
		"long": runtest.Long().Run(t), "sweep": runtest.Sweep().Run(t), "hostile": runtest.Hostile().Run(t),
		"served": runtest.Served().Run(t),
		"real":   runtest.Open(t, filepath.Join("..", "testdata", "format-1")),
	} {
		var out bytes.Buffer
		var err error
		r := report.New(run)
		if name == "served" {
			err = r.Compare(runtest.Served().Each("", func(s *record.Sample) { s.Real /= 2 }).Run(t))
		}
		if err == nil {
			err = r.Write(&out, "html", doc.Terminal{})
		}
		if err != nil {
			t.Fatal(err)
		}
		pages[name+".html"] = out.Bytes()
	}
	var runs []string
	for _, b := range runtest.Nights([]float64{1, 2}, []float64{1, 2}, []float64{1, runtest.Fails}, []float64{1, 3}, []float64{0.5, 3}) {
		runs = append(runs, b.Write(t))
	}
	var out bytes.Buffer
	h, err := history.Read(runs)
	if err == nil {
		err = h.HTML(&out)
	}
	if err != nil {
		t.Fatal(err)
	}
	pages["history.html"] = out.Bytes()
	return pages
}

func TestInChromium(t *testing.T) {
	browser, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("no chromium on PATH to show the pages in")
	}
	pages, query := pages(t), url.Values{}
	for name, page := range pages {
		query.Add("page", name)
		if *keep != "" {
			if err := os.WriteFile(filepath.Join(*keep, name), page, 0o666); err != nil {
				t.Fatal(err)
			}
		}
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch page := pages[r.URL.Path[1:]]; {
		case page != nil:
			_, _ = w.Write(page) // a page that does not arrive is not counted below
		case r.URL.Path == "/":
			http.ServeFile(w, r, filepath.Join("testdata", "inspect.html"))
		case r.URL.Path != "/favicon.ico":
			t.Errorf("a page fetched %s", r.URL)
		}
	}))
	defer server.Close()

	args := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), "--dump-dom", server.URL + "/?" + query.Encode()}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it will not start as root otherwise
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, browser, args...).Output()
	if err != nil {
		t.Fatal(err)
	}
	_, faults, _ := strings.Cut(string(dom), `<pre id="faults">`)
	faults, _, _ = strings.Cut(faults, "</pre>")
	if strings.Count(faults, ": fine\n") != 4*len(pages) {
		t.Errorf("want %d views that are fine:\n%s", 4*len(pages), faults)
	}
}
