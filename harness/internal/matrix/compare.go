package matrix

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/process"
)

// DefaultImage is what commands are compared on.
const DefaultImage = "debian/bookworm"

// A Comparison is a matrix given on the command line. With several images, each
// image is a release and each command a workload. With one, each command is a release.
type Comparison struct {
	Commands, Images, Packages []string
	Files                      []string // GUEST=HOST
	Setup, Prepare             string
	Clock, Threshold           string // "" for the default
}

// These are the parts of a matrix file that a Comparison fills in.
type (
	comparedRelease struct {
		Name  string `json:"name,omitempty"`
		Image string `json:"image"`
	}
	comparedWorkload struct {
		Name      string            `json:"name"`
		Run       string            `json:"run"`
		Setup     string            `json:"setup,omitempty"`
		Prepare   string            `json:"prepare,omitempty"`
		Threshold string            `json:"threshold,omitempty"`
		Packages  []string          `json:"packages,omitempty"`
		Files     map[string]string `json:"files,omitempty"`
	}
	comparedFile struct {
		Clock     string             `json:"clock,omitempty"`
		Releases  []comparedRelease  `json:"releases"`
		Workloads []comparedWorkload `json:"workloads"`
	}
)

// Plan reads the comparison as the matrix file that it stands for.
func (c Comparison) Plan(ctx context.Context) (*plan.Plan, error) {
	if len(c.Commands) < 2 && len(c.Images) < 2 {
		return nil, errors.New("there is nothing to compare; give two commands, or one command and two images with --on")
	}
	if slices.ContainsFunc(c.Commands, func(command string) bool { return strings.TrimSpace(command) == "" }) {
		return nil, errors.New("one of the commands is empty")
	}
	w := comparedWorkload{Name: "command", Setup: c.Setup, Prepare: c.Prepare, Threshold: c.Threshold, Packages: c.Packages, Files: map[string]string{}}
	for _, file := range c.Files {
		guest, host, ok := strings.Cut(file, "=")
		if !ok || w.Files[guest] != "" {
			return nil, fmt.Errorf("--file is GUEST=HOST with a guest path of its own, such as /usr/local/bin/app=./app, not %q", file)
		}
		w.Files[guest] = host
	}
	if len(c.Images) > 1 {
		return c.onImages(ctx, w)
	}
	file := comparedFile{Clock: c.Clock}
	w.Run = "case $SLOWSINCE_RELEASE in\n"
	for i, name := range labels(c.Commands) {
		file.Releases = append(file.Releases, comparedRelease{name, append(c.Images, DefaultImage)[0]})
		w.Run += fmt.Sprintf("%s) eval %s ;;\n", process.Quote(name), process.Quote(c.Commands[i])) // eval keeps one command's bad syntax from the others
	}
	w.Run += "esac"
	file.Workloads = []comparedWorkload{w}
	p, err := file.plan(ctx)
	if err == nil {
		p.Commands = true
	}
	return p, err
}

func (c Comparison) onImages(ctx context.Context, w comparedWorkload) (*plan.Plan, error) {
	file := comparedFile{Clock: c.Clock}
	for i, name := range labels(c.Commands) {
		w.Name, w.Run = name, c.Commands[i]
		file.Workloads = append(file.Workloads, w)
	}
	for _, image := range c.Images {
		file.Releases = append(file.Releases, comparedRelease{Image: image})
	}
	if p, err := file.plan(ctx); err == nil {
		return p, nil
	}
	// Two images may have one default name, such as "latest".
	for i, name := range labels(c.Images) {
		file.Releases[i].Name = name
	}
	return file.plan(ctx)
}

func (f comparedFile) plan(ctx context.Context) (*plan.Plan, error) {
	data, err := json.Marshal(f) // JSON is YAML
	if err != nil {
		return nil, err
	}
	p, err := parseHere(ctx, "compare", data)
	if mistake, ok := errors.AsType[*Error](err); ok {
		return nil, errors.New(strings.TrimSuffix(mistake.Problem, relativeHint))
	}
	return p, err
}

// labels makes names of texts: short, on one line, and all different.
func labels(texts []string) (names []string) {
	const most = 48
	for _, text := range texts {
		label := strings.Join(strings.FieldsFunc(text, func(c rune) bool { return unicode.IsSpace(c) || unicode.IsControl(c) }), " ")
		if short := fmt.Sprintf("%.*s", most, label); short != label {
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
