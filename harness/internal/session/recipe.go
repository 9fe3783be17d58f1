package session

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/store"
)

// recipe is the one place where a unit becomes a recipe, and so where a commit
// is built. An error that belongs in the unit's cells is a *record.Failure.
func (s *Session) recipe(ctx context.Context, u plan.Unit) (plan.Recipe, error) {
	release := s.plan.Release(u.Release)
	if release.Commit == nil {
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
	release.Files = slices.Concat(build.Files, release.Files)
	return s.plan.RecipeOn(release, u), nil
}

// keepLog saves what a build printed, and returns its path within the run folder, or "".
func (s *Session) keepLog(r plan.Release, log string) (string, error) {
	if s.out == nil || log == "" {
		return "", nil
	}
	name := fmt.Sprintf("%s/build-%.12s-%.8s.log", store.ConsoleDir, filepath.Base(r.Commit.Hash), plan.Digest(r.Name))
	if err := os.MkdirAll(filepath.Join(s.out.Dir(), store.ConsoleDir), 0o777); err != nil {
		return "", err
	}
	return name, store.WriteFile(s.out.Dir(), name, []byte(log))
}
