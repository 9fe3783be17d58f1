package matrix

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/slowsince/slowsince/harness/internal/matrix/needs"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/process"
	"github.com/slowsince/slowsince/internal/seq"
)

// DefaultImage is what commands are compared on.
const DefaultImage = "debian/bookworm"

// A Comparison is a matrix given on the command line. What is compared, and so becomes the releases, is the first
// of these that there are several of: the images, the commands, the parameters' values.
type Comparison struct {
	Commands, Images, Packages []string
	Files                      []string // GUEST=HOST, or a path under the current folder
	Names, Prepare             []string // one for each command; one Prepare may stand for all
	Setup                      string
	Parameters                 []Parameter
	Clock, Threshold           string // "" for the default
	MinRuns, MaxRuns           int    // 0 for the default
	OutputMayDiffer            bool
	Warmup                     uint
	IgnoreFailure              bool
	Against, Build             string // a ref to compare the work tree with, and the script that builds each
	// Say, if set, is told what the guest gets that nobody asked for.
	Say func(string)
}

// These are the parts of a matrix file that a Comparison fills in.
type (
	comparedRelease struct {
		Name    string            `json:"name,omitempty"`
		Image   string            `json:"image"`
		Machine map[string]string `json:"machine,omitempty"`
		Git     *comparedGit      `json:"git,omitempty"`
		Files   map[string]string `json:"files,omitempty"`
		Setup   string            `json:"setup,omitempty"`
	}
	comparedWorkload struct {
		Name      string            `json:"name"`
		Run       string            `json:"run"`
		Setup     string            `json:"setup,omitempty"`
		Prepare   string            `json:"prepare,omitempty"`
		Threshold string            `json:"threshold,omitempty"`
		OKExit    []int             `json:"ok_exit,omitempty"`
		MayDiffer bool              `json:"output_may_differ,omitempty"`
		Packages  []string          `json:"packages,omitempty"`
		Files     map[string]string `json:"files,omitempty"`
	}
	comparedFile struct {
		Clock     string             `json:"clock,omitempty"`
		Samples   map[string]int     `json:"samples,omitempty"`
		Releases  []comparedRelease  `json:"releases"`
		Workloads []comparedWorkload `json:"workloads"`
		warmup    int                // which a matrix file has no key for
	}
)

// Plan reads the comparison as the matrix file that it stands for.
func (c Comparison) Plan(ctx context.Context) (*plan.Plan, error) {
	rows, err := c.rows()
	if err != nil {
		return nil, err
	}
	file := comparedFile{Clock: c.Clock, Samples: map[string]int{}, warmup: int(min(c.Warmup, maxSamples))}
	for key, n := range map[string]int{"min": c.MinRuns, "max": c.MaxRuns} {
		if n != 0 {
			file.Samples[key] = n
		}
	}
	w := comparedWorkload{Threshold: c.Threshold, MayDiffer: c.OutputMayDiffer}
	for status := 0; c.IgnoreFailure && status < 126; status++ { // higher ones say that it did not run, or crashed
		w.OKExit = append(w.OKExit, status)
	}
	if c.Against != "" {
		return c.planAgainst(ctx, file, w, slices.Concat(rows...))
	} else if c.Build != "" {
		return nil, errors.New("--build is for --against REF; to prepare a guest, use --setup")
	}
	supply, err := c.supply(ctx, needs.Scan(scriptsOf(slices.Concat(rows...))...))
	if err != nil {
		return nil, err
	}
	w.Packages, w.Files = supply.packages, supply.asked
	if len(c.Images) > 1 {
		file.acrossImages(supply.releases, w, slices.Concat(rows...))
	} else {
		file.acrossCommands(supply.releases[0], w, rows)
	}
	p, err := file.plan(ctx)
	if err != nil {
		return nil, flagError(err)
	}
	p.Commands = len(c.Images) <= 1
	return p, nil
}

// acrossImages makes each command a workload.
func (f *comparedFile) acrossImages(releases []comparedRelease, w comparedWorkload, all []benchmark) {
	f.Releases = releases
	for i, name := range labels(seq.Map(all, func(b benchmark) string { return b.name })) {
		w.Name, w.Run, w.Setup, w.Prepare = name, all[i].run, all[i].setup, all[i].prepare
		f.Workloads = append(f.Workloads, w)
	}
}

// acrossCommands makes each row a workload, and each column a release.
func (f *comparedFile) acrossCommands(release comparedRelease, w comparedWorkload, rows [][]benchmark) {
	if len(rows[0]) == 1 { // one command, so its values are compared
		rows = [][]benchmark{slices.Concat(rows...)}
	}
	columns := labels(seq.Map(rows[0], func(b benchmark) string { return b.name }))
	names := []string{"command"}
	if len(rows) > 1 {
		columns = labels(seq.Map(rows[0], func(b benchmark) string { return b.template }))
		names = labels(seq.Map(rows, func(row []benchmark) string { return row[0].values }))
	}
	for _, release.Name = range columns {
		f.Releases = append(f.Releases, release)
	}
	for i, row := range rows {
		w.Name = names[i]
		w.Run = byRelease(columns, seq.Map(row, func(b benchmark) string { return b.run }))
		w.Setup = byRelease(columns, seq.Map(row, func(b benchmark) string { return b.setup }))
		w.Prepare = byRelease(columns, seq.Map(row, func(b benchmark) string { return b.prepare }))
		f.Workloads = append(f.Workloads, w)
	}
}

// byRelease returns one script that runs each release's own.
func byRelease(releases, scripts []string) string {
	if len(slices.Compact(slices.Clone(scripts))) == 1 {
		return scripts[0]
	}
	text := "case $SLOWSINCE_RELEASE in\n"
	for i, name := range releases { // eval keeps one command's bad syntax from the others
		text += fmt.Sprintf("%s) eval %s ;;\n", process.Quote(name), process.Quote(scripts[i]))
	}
	return text + "esac"
}

func (f comparedFile) plan(ctx context.Context) (*plan.Plan, error) {
	data, err := json.Marshal(f) // JSON is YAML
	if err != nil {
		return nil, err
	}
	p, err := parse(ctx, "compare", data, localHost{ctx, map[string]plan.File{}})
	for i := 0; err == nil && i < len(p.Workloads); i++ {
		p.Workloads[i].Warmup = f.warmup
	}
	return p, err
}

var (
	entryKey = regexp.MustCompile(`^(?:releases|workloads)\[\d+\]\.(\w+)|^(clock|samples)`)
	flagOf   = map[string]string{"git": "--against", "image": "--on", "files": "--file", "packages": "--package",
		"threshold": "--threshold", "clock": "--clock", "samples": "--runs", "setup": "--setup", "prepare": "--prepare"}
	// inFlagTerms rewords the advice that is about a matrix file.
	inFlagTerms = strings.NewReplacer(relativeHint, "",
		`limit the workload with "only", or push the program with "files"`, "push the program with --file",
		"list names in lower case and without versions, as in [grep, python3]",
		"give it in lower case, without a version")
)

// flagError words a mistake in a Comparison's matrix as one in the flag that it came from.
func flagError(err error) error {
	mistake, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	problem := inFlagTerms.Replace(mistake.Problem)
	if m := entryKey.FindStringSubmatch(mistake.Key); m != nil && flagOf[cmp.Or(m[1], m[2])] != "" {
		problem = flagOf[cmp.Or(m[1], m[2])] + ": " + problem
	}
	return errors.New(problem)
}

// maxLabel keeps a table of a few commands within a terminal.
const maxLabel = 48

// labels makes names of texts: short, on one line, and all different.
func labels(texts []string) (names []string) {
	for _, text := range texts {
		words := strings.FieldsFunc(text, func(c rune) bool { return unicode.IsSpace(c) || unicode.IsControl(c) })
		label := strings.Join(words, " ")
		if short := fmt.Sprintf("%.*s", maxLabel, label); short != label {
			label = short + "..."
		}
		name := label
		for n := 2; slices.Contains(names, name); n++ {
			name = fmt.Sprintf("%s (%d)", label, n)
		}
		names = append(names, name)
	}
	return names
}
