package profile

import (
	"fmt"
	"io"
	"math"
	"strings"

	pprof "github.com/google/pprof/profile"

	"github.com/slowsince/slowsince/harness/internal/explain/profile/symbols"
)

// Write stores the profile in pprof's format, with every name resolved, so that
// "go tool pprof" needs none of the guest's files. Each sample has its process
// as a label.
func (p *Profile) Write(w io.Writer) error {
	out := &pprof.Profile{
		SampleType:    []*pprof.ValueType{{Type: "cpu", Unit: "nanoseconds"}},
		DurationNanos: int64(p.seconds * 1e9),
		Comments:      []string{fmt.Sprintf("One call of the command, from %d samples.", p.count)},
	}
	mappings, functions := map[*file]*pprof.Mapping{}, map[string]*pprof.Function{}
	locations := map[*place]*pprof.Location{}
	locate := func(at *place) *pprof.Location {
		if mappings[at.file] == nil {
			mappings[at.file] = &pprof.Mapping{ID: uint64(len(mappings) + 1), Limit: math.MaxUint64, File: at.file.path,
				BuildID: at.file.BuildID, HasFunctions: true}
			out.Mapping = append(out.Mapping, mappings[at.file])
		}
		// pprof pairs functions by name, so code without one gets its file's, less the version.
		name := "[" + strings.Trim(stem(at.file.path), "[]") + "]"
		if at.symbol != nil {
			name = symbols.Readable(at.symbol.Names[0])
		}
		if functions[name] == nil {
			functions[name] = &pprof.Function{ID: uint64(len(functions) + 1), Name: name}
			out.Function = append(out.Function, functions[name])
		}
		l := &pprof.Location{ID: uint64(len(locations) + 1), Mapping: mappings[at.file], Address: at.offset,
			Line: []pprof.Line{{Function: functions[name]}}}
		out.Location = append(out.Location, l)
		return l
	}
	for _, s := range p.samples {
		stored := &pprof.Sample{Value: []int64{int64(math.Round(s.seconds * 1e9))},
			Label: map[string][]string{"process": {s.process}}}
		for _, at := range s.stack {
			if locations[at] == nil {
				locations[at] = locate(at)
			}
			stored.Location = append(stored.Location, locations[at])
		}
		out.Sample = append(out.Sample, stored)
	}
	return out.Compact().Write(w)
}
