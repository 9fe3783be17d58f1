package session

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/hostfile"
	"github.com/slowsince/slowsince/harness/internal/matrix/needs"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/internal/image"
)

// recipe is the one place where a unit becomes a recipe, and so where a commit
// is built. An error that belongs in the unit's cells is a *record.Failure.
func (s *Session) recipe(ctx context.Context, u plan.Unit) (plan.Recipe, error) {
	release := s.plan.Release(u.Release)
	if !release.Generated() {
		return s.plan.Recipe(u), nil
	}
	build, err := s.builder.Get(ctx, release)
	if err != nil {
		return plan.Recipe{}, err
	}
	log, err := s.keepLog(release, build.Log)
	if err != nil {
		return plan.Recipe{}, err
	}
	if build.Failure != nil {
		failure := *build.Failure
		failure.Log = log
		return plan.Recipe{}, &failure
	}
	if s.out != nil {
		if err := s.noteBuild(release.Name, build.Digest); err != nil {
			return plan.Recipe{}, err
		}
	}
	var libraries []plan.File
	if release.Origin.Source.WithLibraries && release.Image.OS() == image.OSLinux {
		if libraries, err = hostLibraries(build.Files); err != nil {
			return plan.Recipe{}, err
		}
	}
	release.Files = slices.Concat(build.Files, libraries, release.Files)
	return s.plan.RecipeOn(release, u), nil
}

var unsafeInName = regexp.MustCompile(`[^\w.]+`)

// keepLog saves what a build printed, and returns its path within the run folder, or "".
func (s *Session) keepLog(r plan.Release, log string) (string, error) {
	if s.out == nil || log == "" {
		return "", nil
	}
	what := unsafeInName.ReplaceAllString(r.Origin.ID(), "-")
	name := fmt.Sprintf("%s/build-%.12s-%.8s.log", store.ConsoleDir, what, plan.Digest(r.Name))
	if err := os.MkdirAll(filepath.Join(s.out.Dir(), store.ConsoleDir), 0o777); err != nil {
		return "", err
	}
	return name, store.WriteFile(s.out.Dir(), name, []byte(log))
}

// hostLibraries returns the host's shared libraries that the programs among a build's files are linked with.
func hostLibraries(built []plan.File) (files []plan.File, err error) {
	libraries := needs.Libraries{Files: map[string]string{}}
	for _, f := range built {
		err := filepath.Walk(f.Host, func(name string, info fs.FileInfo, err error) error {
			if err != nil || !info.Mode().IsRegular() || info.Mode()&0o100 == 0 {
				return err
			}
			return libraries.Add(name, path.Join(f.Guest, strings.TrimPrefix(name, f.Host)))
		})
		if err != nil {
			return nil, err
		}
	}
	for _, guest := range slices.Sorted(maps.Keys(libraries.Files)) {
		if slices.ContainsFunc(built, func(f plan.File) bool { return needs.Within(guest, f.Guest) }) {
			continue
		}
		f, err := hostfile.Describe(libraries.Files[guest])
		if err != nil {
			return nil, err
		}
		f.Guest = guest
		files = append(files, f)
	}
	return files, nil
}
