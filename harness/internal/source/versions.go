package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/process"
	"github.com/slowsince/slowsince/internal/secret"
	"github.com/slowsince/slowsince/internal/seq"
)

// Versions is the source of the versions of anything that a script can install.
type Versions struct {
	Names   []string
	Command string        // if set, it prints the names
	Timeout time.Duration // of the command
	Dir     string        // that of the matrix file
}

// List names each release by its version.
func (v *Versions) List(ctx context.Context) (releases []Release, err error) {
	names := v.Names
	if v.Command != "" {
		if names, err = v.ask(ctx); err != nil {
			return nil, err
		}
	}
	return seq.Map(names, func(name string) Release { return Release{name, plan.Origin{Version: name, Tree: v}} }), nil
}

// ask runs the command. It drops repeats, since a package index lists a version once for each of its builds.
func (v *Versions) ask(ctx context.Context) (names []string, err error) {
	stdout, stderr := process.NewTail(maxLog), process.NewTail(maxLog)
	script := process.Script{Text: v.Command, Dir: v.Dir, Stdout: stdout, Stderr: stderr}
	if err := runScript(ctx, script, "command", v.Timeout); err != nil {
		if f, ok := errors.AsType[*failure](err); ok && f.exit != nil {
			err = fmt.Errorf("%w with status %d", err, *f.exit)
		}
		return nil, errors.Join(err, said(stderr))
	}
	for line := range strings.Lines(strings.TrimPrefix(stdout.String(), "\ufeff")) {
		switch name := strings.TrimSpace(line); {
		case len(name) > maxName || !utf8.ValidString(name) || strings.ContainsFunc(name, isNotOfVersion):
			return nil, fmt.Errorf("the command must print one version a line and nothing else, but it printed %.100q",
				secret.Mask(name))
		case name != "" && !slices.Contains(names, name):
			names = append(names, name)
		}
		if len(names) > plan.MaxReleases {
			return nil, fmt.Errorf("the command printed more than the limit of %d versions; keep fewer, as with tail",
				plan.MaxReleases)
		}
	}
	if len(names) == 0 { // as when the first program of a pipeline fails
		return nil, errors.Join(errors.New("the command printed no version"), said(stderr))
	}
	return names, nil
}

// isNotOfVersion is true of what a table or a JSON list has, which is what an index prints unless it is cut down.
func isNotOfVersion(c rune) bool {
	return unicode.IsSpace(c) || unicode.IsControl(c) || strings.ContainsRune(`"',[]{}`, c)
}

// said returns the end of what a script printed as an error, or nil.
func said(output *process.Tail) error {
	if text := lastLines(secret.Mask(output.String())); text != "" {
		return errors.New(text)
	}
	return nil
}

// CheckOut leaves the folder empty but for the helpers that the build starts.
func (v *Versions) CheckOut(_ context.Context, c plan.Origin, dir string) error {
	for name, sha256 := range c.Source.Helpers {
		to := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
			return err
		}
		if err := copyFile(to, 0o777, filepath.Join(v.Dir, name), sha256); err != nil {
			return err
		}
	}
	return nil
}

// started matches a relative path at the start of a command, or as the script of an interpreter.
var started = regexp.MustCompile(
	`(?m)(?:^|[;&|(])\s*(?:\w+=\S*\s+)*(?:(?:sh|bash|python3?|node|perl|\.)\s+(?:\./)?|\./)(\w[\w./+-]*)`)

// Started returns the relative paths of the programs that a build script starts, such as ./install.sh.
func Started(script string) (names []string) {
	for _, m := range started.FindAllStringSubmatch(script, -1) {
		if filepath.IsLocal(m[1]) {
			names = append(names, filepath.Clean(m[1]))
		}
	}
	return names
}
