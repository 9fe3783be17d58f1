package explanation

import (
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

func share(name, file string, fast, slow float64) evidence.Share {
	return evidence.Share{Name: name, File: file, Seconds: [2]float64{fast, slow}, Extra: slow - fast}
}

func profiled() evidence.Explanation {
	e := scan()
	unnamed := share("", "/lib/libc.so.6", 0.1, 0.6)
	unnamed.Offset = 0x4bc12
	e.Profile = &evidence.Profile{Seconds: [2]float64{0.5, 2.5}, Samples: [2]int{20000, 20000}, Margin: 0.04,
		Functions: evidence.Breakdown{Rest: share("", "", 0.3, 0.3),
			Rows: []evidence.Share{share("example.com/app/parser.(*scope).copy", "/bin/app", 0, 1.5), unnamed,
				share("slight", "/bin/app", 0, 0.1), share("gone", "/bin/app", 0.1, 0)}},
		Flame: &evidence.Frame{Seconds: [2]float64{0.5, 2.5},
			Calls: []*evidence.Frame{{Name: `"><script>`, Seconds: [2]float64{0.5, 2.5}, Changed: true}, nil}}}
	return e
}

func TestTheSentenceOnFunctions(t *testing.T) {
	under := func(e *evidence.Explanation, frames ...string) {
		for _, frame := range frames {
			file, name, _ := strings.Cut(frame, ":")
			e.Profile.Callers = append(e.Profile.Callers, share(name, file, 0, 2))
		}
		e.Profile.Functions.Rows = e.Profile.Functions.Rows[2:]
	}
	for want, change := range map[string]func(*evidence.Explanation){
		"The extra time is led by parser.(*scope).copy (+1.500 s) " +
			"and unnamed code of libc.so.6 (+500.0 ms).": func(*evidence.Explanation) {},
		"The extra time is under lookup > dispatch > scan.": func(e *evidence.Explanation) {
			under(e, "/c.so:start", "/app:main", "/c.so:lookup", "/c.so:dispatch", "/c.so:scan", "/c.so:fetch",
				"kernel:read")
		},
		"The extra time is under parse > child > copy.": func(e *evidence.Explanation) {
			under(e, "/app:main", "/app:parse", "/app:child", "/app:copy")
		},
		"The extra time is under main.": func(e *evidence.Explanation) {
			// stops at the host's times say little of a function's own
			e.Profile.Sampling[1], e.Profile.Callers = evidence.Outside, []evidence.Share{share("main", "/app", 0, 2)}
		},
		"The extra time is led by lock (+2.000 s).": func(e *evidence.Explanation) {
			// a static program has become a dynamic one
			gone, come, lock := share("", "/bin/app", 3, 0), share("lookup", "/c.so", 0, 3), share("lock", "kernel", 0,
				2)
			rows := []evidence.Share{come, lock, gone}
			e.Profile.Files.Rows, e.Profile.Functions.Rows, e.Profile.Callers = rows, rows, rows[:1]
		},
		"The extra time is led by parser.(*scope).copy (+1.500 s) and unnamed code of libc.so.6 (+500.0 ms), " +
			"and 40% of it is under load.": func(e *evidence.Explanation) {
			e.Profile.Callers = []evidence.Share{share("load", "/app", 0, 0.8)}
		},
		"Of the extra time, 40% is under load.": func(e *evidence.Explanation) {
			under(e)
			e.Profile.Callers = []evidence.Share{share("load", "/app", 0, 0.8)}
		},
		"": func(e *evidence.Explanation) { under(e) }, // a twentieth of the step explains nothing
	} {
		e := profiled()
		change(&e)
		if got := (writer{&e}).functionSentence(); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
	e := profiled()
	e.Comparison = compared(verdict.Same, 1)
	if got := (writer{&e}).functionSentence(); got != "" {
		t.Errorf("with no step: %q", got)
	}
}

func TestTheProfilesSection(t *testing.T) {
	e := profiled()
	s := writer{&e}.profileSection()
	text := s.figures.Markdown(1)
	for _, want := range []string{"unnamed code in libc.so.6 (most at +0x4bc12)", "-100.0 ms", "+2000.0 ms"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
	if page := string(s.figures.HTML(1)); strings.Contains(page, "<script>") ||
		!strings.Contains(page, `class="slower3" title="&#34;&gt;&lt;script&gt;`) {
		t.Errorf("the flame graph does not show the guest's text as text:\n%s", page)
	}
}
