package cache

import (
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func (f *fixture) labels() []string {
	items, _ := f.List()
	var labels []string
	for _, item := range items {
		labels = append(labels, item.Label)
	}
	slices.Sort(labels)
	return labels
}

// The cache is held against a list in the order of use.
func TestTheLeastRecentlyUsedGoFirst(t *testing.T) {
	const room = 4
	t.Setenv("SLOWSINCE_CACHE_SIZE", strconv.Itoa(room*len("content")))
	f, random := newFixture(t), rand.New(rand.NewPCG(1, 2))
	f.get(Key{Kind: Images, Label: "image"}).Close()
	defer f.get(Key{Kind: Builds, Label: "in use"}).Close()
	var model []string
	for step := range 60 {
		n := random.IntN(7)
		label := strconv.Itoa(n)
		e := f.get(Key{Kind: bounded[n%2], Label: label})
		used := time.Unix(int64(step), 0) // a file system's own times may be too coarse to tell the steps apart
		if err := os.Chtimes(e.Path(recordFile), used, used); err != nil {
			t.Fatal(err)
		}
		e.Close()
		model = append(slices.DeleteFunc(model, func(l string) bool { return l == label }), label)
		model = model[max(len(model)-(room-1), 0):]
		if want := append(slices.Sorted(slices.Values(model)), "image", "in use"); !slices.Equal(f.labels(), want) {
			t.Fatalf("step %d: the cache holds %q, want %q", step, f.labels(), want)
		}
	}
}

func TestTheSizeOfTheCache(t *testing.T) {
	for text, want := range map[string]int64{"": 10e9, "500M": 500e6, "1.5 GiB": 3 << 29, "0": 0, "lots": -1,
		"-1G": -1} {
		t.Setenv("SLOWSINCE_CACHE_SIZE", text)
		c, err := Open(t.TempDir())
		if want < 0 && (err == nil || !strings.Contains(err.Error(), "SLOWSINCE_CACHE_SIZE")) ||
			want >= 0 && (err != nil || c.Limit() != want) {
			t.Errorf("%q: got %+v, %v", text, c, err)
		}
	}
}

func TestPruneKeepsRecentImagesAndWhatIsInUse(t *testing.T) {
	f := newFixture(t)
	for _, kind := range Kinds {
		f.get(Key{Kind: kind, Label: string(kind)}).Close()
	}
	defer f.get(Key{Kind: Snapshots, Label: "in use"}).Close()
	for _, c := range []struct {
		age  time.Duration
		want []string
	}{{time.Hour, []string{"builds", "downloads", "images", "in use"}}, {0, []string{"in use"}}} {
		if _, inUse, err := f.Prune(c.age); err != nil || len(inUse) != 1 || !slices.Equal(f.labels(), c.want) {
			t.Errorf("age %v: %q are left, %v in use, %v", c.age, f.labels(), inUse, err)
		}
	}
}
