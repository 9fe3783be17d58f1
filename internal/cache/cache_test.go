package cache

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

var key = Key{Kind: Images, Label: "../an image", Inputs: []string{"a"}}

type fixture struct {
	*Cache
	t      *testing.T
	builds atomic.Int32
}

func newFixture(t *testing.T) *fixture {
	c, err := Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return &fixture{Cache: c, t: t}
}

func (f *fixture) get(k Key) *Entry {
	e, err := f.Get(f.t.Context(), k, func(dir string) error {
		f.builds.Add(1)
		return os.WriteFile(filepath.Join(dir, "disk"), []byte("content"), 0o600)
	})
	if err != nil {
		f.t.Error(err)
	}
	return e
}

func TestManyWantOneBuilds(t *testing.T) {
	f := newFixture(t)
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() { f.get(key).Close() })
	}
	wg.Wait()
	f.get(Key{Kind: Images, Label: key.Label, Inputs: []string{"b"}}).Close()
	if n := f.builds.Load(); n != 2 {
		t.Errorf("%d builds for two keys", n)
	}
}

func TestAFailedBuildLeavesNothing(t *testing.T) {
	f := newFixture(t)
	_, err := f.Get(t.Context(), key, func(dir string) error {
		return errors.Join(os.WriteFile(filepath.Join(dir, "half"), nil, 0o600), syscall.ENOSPC)
	})
	if items, _ := f.List(); err == nil || !strings.Contains(err.Error(), "is full") || len(items) > 0 {
		t.Errorf("got %v, and %v is left", err, items)
	}
}

func TestADamagedEntryIsBuiltAgain(t *testing.T) {
	f := newFixture(t)
	for _, damage := range []func(*Entry){(*Entry).Invalidate, func(e *Entry) { _ = os.Truncate(e.Path("disk"), 1) }} {
		old := f.get(key)
		damage(old)
		old.Close()
		again := f.get(key)
		if again.Close(); again.ID == old.ID {
			t.Error("the damaged entry was handed out")
		}
	}
}

func TestPruningSparesWhatIsInUse(t *testing.T) {
	f := newFixture(t)
	e := f.get(key)
	if err := os.Mkdir(filepath.Join(f.dir, string(Images), "killed"+partialSuffix), 0o700); err != nil {
		t.Fatal(err)
	}
	f.Sweep()
	items, _ := f.List()
	if len(items) != 1 || items[0].Label != key.Label {
		t.Fatalf("after a sweep: %v", items)
	}
	if dropped, err := f.Drop(items[0]); dropped || err != nil {
		t.Errorf("in use: dropped %v, %v", dropped, err)
	}
	e.Close()
	if dropped, err := f.Drop(items[0]); !dropped || err != nil {
		t.Errorf("free: dropped %v, %v", dropped, err)
	}
}

// Two releases that differ only in their kernel's arguments share an image.
func TestASharedEntryIsRebuiltOnce(t *testing.T) {
	earlier := newFixture(t)
	old := earlier.get(key)
	old.Close()
	f, again := &fixture{Cache: &Cache{dir: earlier.dir}, t: t}, key
	again.Rebuild, again.Waiting = true, func() { t.Fatal("it waits for an entry that its own run holds") }
	first := f.get(again)
	defer first.Close()
	second := f.get(again)
	defer second.Close()
	if first.ID == old.ID || second.ID != first.ID {
		t.Errorf("the builds are %s, %s and %s", old.ID, first.ID, second.ID)
	}
}

func TestACallerIsToldThatItWaits(t *testing.T) {
	f, waiter, told := newFixture(t), key, make(chan struct{})
	waiter.Waiting = func() { close(told) }
	var wg sync.WaitGroup
	e, err := f.Get(t.Context(), key, func(string) error {
		wg.Go(func() { f.get(waiter).Close() })
		<-told
		return nil
	})
	if wg.Wait(); err != nil || f.builds.Load() != 0 {
		t.Errorf("the waiter built it %d times; %v", f.builds.Load(), err)
	}
	e.Close()
}
