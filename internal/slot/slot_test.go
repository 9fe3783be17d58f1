package slot

import (
	"context"
	"slices"
	"testing"
)

func TestAJobThatWaitsLetsTheNextWork(t *testing.T) {
	var order []string
	built := make(chan struct{})
	err := Each(t.Context(), 1, []string{"waits", "builds"}, func(ctx context.Context, name string) error {
		if name == "waits" {
			resume := Yield(ctx)
			<-built
			resume()
		} else {
			close(built)
		}
		order = append(order, name) // the one slot guards this
		return nil
	})
	if err != nil || !slices.Equal(order, []string{"builds", "waits"}) {
		t.Errorf("got %v, %v", order, err)
	}
}
