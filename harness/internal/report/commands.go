package report

import (
	"fmt"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// commandsHeadline sums up a comparison of commands, in which nothing is "since" anything.
func (s *sheet) commandsHeadline() string {
	var clauses []string
	for _, step := range s.result.Steps {
		relation := map[verdict.Change]string{verdict.Same: "takes the same time as", verdict.Undecided: "could not be told from"}[step.Change]
		if step.Change.Moved() {
			relation = "is " + phrase.Short(step.Comparison) + " than"
		}
		clauses = append(clauses, fmt.Sprintf("\"%s\" %s \"%s\"", step.To, relation, step.From))
	}
	if len(clauses) == 0 {
		return "No two commands to compare"
	}
	return strings.Join(clauses, "; ")
}
