package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slowsince/slowsince/harness/internal/plan"
)

// seriesFlags pick one row of the matrix.
type seriesFlags struct {
	workload, variant string
	params            []string
}

func (f *seriesFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.workload, "workload", "", "the workload's `NAME`")
	cmd.Flags().StringVar(&f.variant, "variant", "", "the variant's `NAME` (default: the unchanged release)")
	cmd.Flags().StringArrayVar(&f.params, "param", nil, "a point of a sweep, as `NAME=VALUE`")
}

// rows returns the rows that the flags leave open. Of a workload's sizes, the last stands for all.
func (f *seriesFlags) rows(p *plan.Plan) (rows []plan.Series, err error) {
	names := p.WorkloadNames()
	s := plan.Series{Workload: f.workload, Variant: f.variant}
	switch {
	case s.Workload == "" && len(names) == 1:
		s.Workload = names[0]
	case s.Workload == "":
		return nil, fmt.Errorf("name a workload with --workload: %s", strings.Join(names, ", "))
	case p.Workload(s.Workload) == nil:
		return nil, fmt.Errorf("there is no workload %q; the file has %s", s.Workload, strings.Join(names, ", "))
	}
	if p.Variant(s.Variant).Name != s.Variant {
		return nil, fmt.Errorf("the file has no variant %q", s.Variant)
	}
	wanted := plan.Params{}
	for _, param := range f.params {
		name, value, _ := strings.Cut(param, "=")
		wanted[name] = plan.Value{Text: value}
	}
	w := p.Workload(s.Workload)
	for _, param := range w.Params {
		if _, named := wanted[param.Name]; param.Name == w.Size && !named {
			wanted[param.Name] = param.Values[len(param.Values)-1]
		}
	}
	for _, s.Params = range w.Points() {
		if s.Params.Includes(wanted) {
			rows = append(rows, s)
		}
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("workload %q is not measured with %s", s.Workload, wanted)
	}
	return rows, nil
}
