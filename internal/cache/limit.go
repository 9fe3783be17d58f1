package cache

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/slowsince/slowsince/internal/seq"
)

// bounded are the kinds that every run adds to, and that are cheap to make again.
var bounded = []Kind{Builds, Snapshots}

func sizeLimit() (int64, error) {
	text := cmp.Or(os.Getenv("SLOWSINCE_CACHE_SIZE"), "10G")
	limit, err := humanize.ParseBytes(text)
	if err != nil {
		return 0, fmt.Errorf("SLOWSINCE_CACHE_SIZE is %.40q; expected a size such as 500M or 10G", text)
	}
	return int64(min(limit, math.MaxInt64)), nil
}

// Limit returns the most bytes that snapshots and builds may take while nobody uses them.
func (c *Cache) Limit() int64 { return c.limit }

// Trim deletes snapshots and builds, the least recently used first, until they are
// within the limit. One in use stays. What cannot be deleted is left for the next time.
func (c *Cache) Trim() {
	items, _ := c.list(bounded, false)
	total := Size(items)
	slices.SortStableFunc(items, func(a, b Item) int { return a.LastUsed.Compare(b.LastUsed) })
	for _, item := range items {
		if total <= c.limit {
			return
		}
		if dropped, err := c.Drop(item); dropped && err == nil {
			total -= item.Bytes
		}
	}
}

// Size returns the bytes that items take.
func Size(items []Item) int64 { return seq.Sum(items, func(item Item) int64 { return item.Bytes }) }
