//go:build guests

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/store/runtest"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// oneAndTwo are releases whose only difference is a number that scripts can see.
const oneAndTwo = `
releases: [{name: "1", image: debian/bookworm}, {name: "2", image: debian/bookworm}]
`

func TestACommandThatDiesWithinAScriptFailsItsCell(t *testing.T) {
	t.Parallel()
	r := command(t, project(t, `
samples: {min: 1, max: 1}
releases: [debian/bookworm]
workloads:
  - {name: missing, run: "seq 9 | no-such-filter | wc -l"}
  - {name: hushed, run: "echo $(no-such-command 2>/dev/null)"}
  - {name: illegal, run: "perl -e 'kill ILL => $$' | wc -l"}
  - {name: in setup, setup: "perl -e 'kill SEGV => $$' | cat > data", run: cat data}
  - {name: fine, run: "yes | head -n 1; sleep 9 & kill $!; wait || :; timeout 0.01 sleep 9 | cat"}
`), "run", "--json").expect(3).result()
	for workload, phrases := range map[string][]string{
		"missing":  {"was not found", "no-such-filter: not found"},
		"hushed":   {"was not found"},
		"illegal":  {"perl was killed by SIGILL", "machine.cpu"},
		"in setup": {"setup of", "perl was killed by SIGSEGV"},
		"fine":     {"<nil>"},
	} {
		runtest.Says(t, fmt.Sprint(subject(t, r, "bookworm", workload).Failure), phrases...)
	}
}

// Each of these workloads gets a wrong answer from three samples of the command's own time.
func TestLongOrdinaryWorkloads(t *testing.T) {
	long(t)
	t.Parallel()
	dir := project(t, oneAndTwo+`
workloads:
  - name: output
    run: |
      seq 1000 | rev | if [ $SLOWSINCE_RELEASE = 1 ]; then sort; else cat; fi
  - name: dates
    run: date; echo "process $$ is at $(cut -d' ' -f1 /proc/uptime)" >&2
  - name: first
    run: |
      [ -e out ] || awk "BEGIN { for (i = 0; i < $SLOWSINCE_RELEASE ^ 3 * 50000; i++) s += i; print \"built\" }" | tee out
      awk 'BEGIN { for (i = 0; i < 20000; i++) s += i }'
  - name: periodic
    run: |
      echo x >> log
      awk "END { n = $SLOWSINCE_RELEASE == 2 && NR % 6 == 0 ? 390000 : 30000; for (i = 0; i < n; i++) s += i }" log
  - name: fsync
    run: dd if=/dev/zero of=data bs=4k count=$SLOWSINCE_RELEASE oflag=dsync status=none
  - name: memory
    memory_threshold: 20%
    run: |
      perl -e 'for (1..8) { $k = $_ % $ENV{SLOWSINCE_RELEASE} ** 3; undef $b[$k]; vec($b[$k], 2e6, 8) = 1 } $s += $_ for 1..1e6'
`)
	r := command(t, dir, "run", "--json", "--out", "out").expect(0).result()
	for workload, phrases := range map[string][]string{
		"output":   {`the outputs differ: line 1 went from "0001" to "1"`},
		"dates":    {"same", "Warnings:[]"},
		"first":    {"Doubt:first-call", `undo it in "prepare"`},
		"periodic": {"Doubt:uneven", "on the later side"},
	} {
		runtest.Says(t, fmt.Sprintf("%+v", step(t, r, workload, "1")), phrases...)
	}
	// What the flushes cost depends on the host's disk. Either the processor says, or the report says that nobody did.
	if s := step(t, r, "fsync", "1"); s.Processor.Change == verdict.Undecided && s.Change != verdict.Undecided &&
		!strings.Contains(fmt.Sprint(s.Warnings), "waits for the disk") || s.Processor.Engine == "" || s.Processor.CPUTime {
		t.Errorf("flushes: %+v, %+v", s, s.Processor)
	}
	for _, s := range r.MemorySteps {
		if (s.Change == verdict.Slower) != (s.Workload == "memory") {
			t.Errorf("in memory: %+v", s)
		}
	}
	runtest.Says(t, command(t, dir, "check", "out").expect(1).stdout.String(), "more")
	if b := command(t, dir, "bisect", "--workload", "memory", "--metric", "memory", "--json").expect(0).result().Bracket; b.To != "2" {
		t.Errorf("a bisection by memory: %+v", b)
	}
}

func TestLongAServersWorkAndMemoryCount(t *testing.T) {
	long(t)
	t.Parallel()
	r := command(t, project(t, oneAndTwo+`
workloads:
  - name: ask
    setup: |
      mkfifo questions answers
      perl -e '$n = $ENV{SLOWSINCE_RELEASE} ** 4; vec($cache, $n * 1e6, 8) = 1;
        while (open Q, "questions") { <Q>; close Q; $s += $_ for 1 .. $n * 1e4; open A, ">answers"; print A "ok\n"; close A }' &
    run: echo > questions; read answer < answers
`), "run", "--json").expect(0).result()
	if s := step(t, r, "ask", "1"); s.Change != verdict.Slower || !strings.Contains(fmt.Sprint(s.Notes), "such as a server") {
		t.Errorf("in time: %+v", s)
	}
	if c := subject(t, r, "2", "ask"); r.MemorySteps[0].Change != verdict.Slower || c.ServerRSS < 16000 || *c.Others < 0.8**c.Median {
		t.Errorf("in memory: %+v, of %+v", r.MemorySteps, c)
	}
}

func TestLongARandomSetupIsNoStep(t *testing.T) {
	long(t)
	t.Parallel()
	// awk seeds its random numbers from the date, which is the same in every guest of one snapshot.
	dir := project(t, `
samples: {max: 8}
releases: [{name: a, image: debian/bookworm}, {name: b, image: debian/bookworm}, {name: c, image: debian/bookworm}]
workloads:
  - name: lookup
    setup: awk 'BEGIN { srand(); print int(2 ^ (4 + 4 * rand())) }' > /etc/turns
    run: |
      `+spin)
	r := command(t, dir, "run", "--json").expect(0).result()
	if slices.ContainsFunc(r.Steps, func(s verdict.Step) bool { return s.Change.Moved() }) ||
		!slices.ContainsFunc(r.Steps, func(s verdict.Step) bool { return s.Doubt == verdict.SetupVaries }) {
		t.Errorf("got %+v", r.Steps)
	}
}
