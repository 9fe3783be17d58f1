package matrix

import (
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/seq"
)

var knownKeys = []string{"workload", "variant", "params", "metric", "from", "to", "max_ratio"}

func (r *reader) known(v value) plan.Known {
	f, p := v.fields(knownKeys), &r.plan
	if r.err != nil {
		return plan.Known{}
	}
	workloads, releases := p.WorkloadNames(), p.ReleaseNames()
	known := plan.Known{Workload: f.require("workload", "workload: "+workloads[0]).reference("workload", workloads)}
	known.From, known.Pin.From = r.knownEnd(f.require("from", "from: "+releases[0]))
	known.To, known.Pin.To = r.knownEnd(f.require("to", "to: "+releases[len(releases)-1]))
	if to := p.ReleaseIndex(known.To); to >= 0 && p.ReleaseIndex(known.From) >= to && known.Pin == (plan.Pin{}) {
		f.get("to").failf("%q does not come after %q in the releases; \"from\" is the older one", known.To, known.From)
	}
	if metric := f.get("metric"); metric.present() {
		known.Metric = plan.Metric(metric.text())
	}
	if variant := f.get("variant"); variant.present() {
		variants := seq.Map(p.Variants, func(each plan.Variant) string { return each.Name })
		if known.Variant = new(variant.text()); *known.Variant != "" {
			variant.reference("variant", variants)
		}
	}
	for _, e := range f.get("params").entries() {
		findParam(p.Workload(known.Workload), e.name, e.value)
		known.Params = known.Params.With(e.name, e.value.param())
	}
	if limit := f.get("max_ratio"); limit.present() {
		var unit string
		if known.MaxRatio, unit = limit.quantity(); unit != "" && unit != "x" || !(known.MaxRatio >= 1) {
			limit.failf("expected a ratio of at least 1, such as 1.5 for half as slow again, found %s",
				limit.describe())
		}
	}
	if r.err == nil {
		known.Pin = r.pin(v, known)
	}
	return known
}
