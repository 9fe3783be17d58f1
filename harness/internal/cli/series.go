package cli

import (
	"fmt"
	"slices"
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
	cmd.Flags().StringArrayVar(&f.params, "param", nil, "a point of a sweep, as `NAME=VALUE` (default: the last)")
}

func (f *seriesFlags) pick(p *plan.Plan) (plan.Series, error) {
	names := p.WorkloadNames()
	s := plan.Series{Workload: f.workload, Variant: f.variant}
	switch {
	case s.Workload == "" && len(names) == 1:
		s.Workload = names[0]
	case s.Workload == "":
		return s, fmt.Errorf("name a workload with --workload: %s", strings.Join(names, ", "))
	case p.Workload(s.Workload) == nil:
		return s, fmt.Errorf("there is no workload %q; the file has %s", s.Workload, strings.Join(names, ", "))
	}
	if p.Variant(s.Variant).Name != s.Variant {
		return s, fmt.Errorf("the file has no variant %q", s.Variant)
	}
	wanted := plan.Params{}
	for _, param := range f.params {
		name, value, _ := strings.Cut(param, "=")
		wanted[name] = plan.Value{Text: value}
	}
	for _, point := range slices.Backward(p.Workload(s.Workload).Points()) {
		if point.Includes(wanted) {
			s.Params = point
			return s, nil
		}
	}
	return s, fmt.Errorf("workload %q is not measured with %s", s.Workload, wanted)
}
