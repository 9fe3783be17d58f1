package agent

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/guest"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/suite"
	"github.com/slowsince/slowsince/internal/testkit"
)

// realAgent returns a function that has the agent itself time a script as it would in a container.
// It gets a namespace of its own, or it would take the host's new processes for the script's.
func realAgent(t *testing.T) func(script string, r Request) Result {
	alone := []string{"--map-root-user", "--pid", "--fork", "--mount-proc"}
	if runtime.GOARCH != "amd64" || exec.Command("unshare", append(alone, "true")...).Run() != nil {
		t.Skip("the agent needs amd64, and a namespace that this user cannot make")
	}
	dir := t.TempDir()
	program, fifo := filepath.Join(dir, "agent"), filepath.Join(dir, "exits")
	if err := os.WriteFile(program, testkit.Must(guest.Agent("linux", "amd64")), 0o755); err != nil {
		t.Fatal(err)
	}
	return func(script string, r Request) Result {
		args := slices.Concat(alone, []string{program, "time", "60000", "-", "none", "-"}, strings.Fields(r.Options()),
			[]string{"-exits", fifo, "PATH=" + os.Getenv("PATH"), "--", "/bin/sh", "-ec", Watch(script, fifo)})
		return testkit.Must(ParseResult(string(testkit.Must(exec.Command("unshare", args...).Output()))))
	}
}

func TestTheAgentSeesWhatAScriptHides(t *testing.T) {
	run := realAgent(t)
	const script = "echo a | grep b | wc -l; yes | head -n 1; setsid sleep 99 &"
	got := run(script, Request{})
	if hidden := fmt.Sprint(got.HiddenExits(script)); hidden != "[{grep 1}]" || len(got.Work.Left) != 1 {
		t.Errorf("got %s and %+v", hidden, got.Work)
	}
	if got := run("setsid sh -c 'while :; do :; done' &", Request{}); !got.Work.Busy {
		t.Errorf("a busy child: %+v", got.Work)
	}
}

func TestTheAgentSumsWorkersButNotWhatTheyShare(t *testing.T) {
	run := realAgent(t)
	const fill, size = "x=$(head -c 4000000 /dev/zero | tr '\\0' x)", 4000 // in kilobytes
	// The workers stay until all have their memory, and then for several looks.
	shared := run(fill+"; for i in 1 2 3 4 5 6; do { sleep 2; :; } & done; wait", Request{})
	own := run(`d=$(mktemp -d); for i in 1 2 3 4 5 6; do { `+fill+`; : >$d/$i; until [ -e $d/end ]; do sleep 0.2; done; } & done
		for i in 1 2 3 4 5 6; do until [ -e $d/$i ]; do sleep 0.1; done; done; sleep 2; : >$d/end; wait; rm -r $d`, Request{})
	if own.MaxRSS < 5*size || own.LargestRSS == 0 || shared.LargestRSS != 0 && shared.MaxRSS > 2*shared.LargestRSS {
		t.Errorf("six workers need %d KB, and six that share %d KB", own.MaxRSS, shared.MaxRSS)
	}
}

func TestTheAgentDigestsAnOutputThatIsTooLongToFetch(t *testing.T) {
	run := realAgent(t)
	excerpt := func(title, edit string) *record.Excerpt {
		var transcript Transcript
		r := run(fmt.Sprintf("echo %s; seq 150000 | sed 's/^/row of a long report: /; %s' >&2; echo %[1]s >&2", title, edit),
			transcript.Request())
		if err := transcript.Add(r, suite.Reader{}); err != nil || !transcript.Long() {
			t.Fatalf("got %+v, %v", transcript, err)
		}
		return transcript.Sample(r).LongStderr
	}
	const dated = "1s/$/ at 9:%s/"
	a, later := excerpt("9:59", fmt.Sprintf(dated, "59")), excerpt("10:00", fmt.Sprintf(dated, "00:01"))
	wrong := excerpt("9:59", fmt.Sprintf(dated, "59")+"; s/ 140000/ 140001/")
	if !slices.Equal(a.Whole[1:], later.Whole[1:]) {
		t.Errorf("the time counts:\n%v\n%v", a.Whole, later.Whole)
	}
	for i := range a.Whole {
		if first, last := a.Block(i - 1); (a.Whole[i] != wrong.Whole[i]) != (first <= 140000 && 140000 <= last) {
			t.Errorf("lines %d to %d: %s and %s", first, last, a.Whole[i], wrong.Whole[i])
		}
	}
}
