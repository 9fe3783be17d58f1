package session

import (
	"context"

	"github.com/slowsince/slowsince/harness/internal/plan"
)

// recipe is the one place where a unit becomes a recipe. An error that belongs
// in the unit's cells is a *record.Failure.
func (s *Session) recipe(_ context.Context, u plan.Unit) (plan.Recipe, error) {
	return s.plan.Recipe(u), nil
}
