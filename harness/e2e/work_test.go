//go:build guests

package e2e

import (
	"fmt"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/store/runtest"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// By its time alone, each of these workloads is faster or the same on release 2.
func TestLongWorkThatATimeHides(t *testing.T) {
	long(t)
	t.Parallel()
	const deadline = `|
      timeout 0.15 perl -e '$SIG{TERM} = sub { print "$n ops\n"; exit };
        for (;; $n++) { $s += $_ for 1 .. 100 * $ENV{SLOWSINCE_RELEASE} }' || :`
	r := command(t, project(t, oneAndTwo+`
samples: {min: 3, max: 3}
cross_check: false
workloads:
  - name: pipeline
    run: |
      seq 9 | grep x | wc -l
      awk "BEGIN { if ($SLOWSINCE_RELEASE == 2) exit 1; for (i = 0; i < 9000; i++) print i }" | gzip > dump.gz
  - name: background
    run: perl -e 'exit if $ENV{SLOWSINCE_RELEASE} == 2 && fork; $s += $_ for 1 .. 4e5'
  - name: deadline
    run: `+deadline+`
  - name: counted
    metrics: {ops: '(\d+) ops'}
    run: `+deadline+`
`), "run", "--json").expect(0).result()
	for workload, phrases := range map[string][]string{
		"pipeline":   {"Doubt:other-work", `"awk" ends with status 1 on the later side only`, "!grep"},
		"background": {"Doubt:other-work", `the later side leaves "perl" at work`},
		"deadline":   {"Doubt:fixed-time"},
	} {
		runtest.Says(t, fmt.Sprintf("%+v", step(t, r, workload, "1")), phrases...)
	}
	if len(r.Steps) != 3 || len(r.MetricSteps) != 1 || r.MetricSteps[0].Change != verdict.Slower {
		t.Errorf("the count does not stand for the time: %+v", r.AllSteps())
	}
}
