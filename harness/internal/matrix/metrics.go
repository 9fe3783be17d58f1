package matrix

import (
	"fmt"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/suite"
)

const maxPatterns = 100

var (
	metricKeys = []string{"pattern", "better", "unit", "threshold"}
	metricName = regexp.MustCompile(fmt.Sprintf(`^[^\pC\s]\PC{0,%d}$`, maxNameLength-1))
)

// patterns reads a workload's metrics. Each is a pattern alone, or a mapping that has one.
func patterns(v value) (all []plan.Pattern) {
	for i, e := range v.entries() {
		p := plan.Pattern{Name: plan.Metric(e.name)}
		switch {
		case i == maxPatterns:
			v.failf("more than the limit of %d metrics", maxPatterns)
		case p.Name == plan.Time || p.Name == plan.Memory:
			e.value.failf("every workload has the metric %s already; choose another name", quote(e.name))
		case !metricName.MatchString(e.name):
			e.value.failf("a metric's name is one line of up to %d characters", maxNameLength)
		}
		pattern, better := e.value, value{r: v.r}
		if !e.value.is(yaml.ScalarNode) {
			f := e.value.fields(metricKeys)
			pattern, better = f.require("pattern", `pattern: 'tps = ([0-9.]+)'`), f.get("better")
			if unit := f.get("unit"); unit.present() {
				p.Unit = unit.name()
			}
			p.Threshold = f.get("threshold").percentage(0)
		}
		p.Pattern = pattern.pattern()
		if p.Higher = suite.IsRate(p); better.present() {
			p.Higher = better.oneOf("lower", "higher") == "higher"
		}
		all = append(all, p)
	}
	return all
}

func (v value) pattern() string {
	text := strings.TrimSuffix(v.text(), "\n")
	if compiled, err := suite.Compile(text); err != nil {
		v.check(err)
	} else if compiled.NumSubexp() != 1 {
		v.failf("a pattern needs one pair of brackets, around the number, as in 'tps = ([0-9.]+)'; " +
			"write any others as (?:...)")
	}
	return text
}
