package source

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"

	"github.com/google/renameio/v2"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/fileio"
)

// A ledger says which cached builds of one recipe may be compared with each other, and with those of today.
//
// What a build makes depends on its surroundings: the compiler, the environment, and any file that it reads. Those
// cannot be listed, so they are tested. The ledger's file names only builds that came from the same surroundings.
// Before a run uses any of them it builds one again, the witness, which must give the same bytes.
type ledger struct {
	path    string
	earlier map[string]string // the file as it was found: digests, by the ID of what was built

	mu        sync.Mutex
	witness   *plan.Release
	fresh     map[string]string // built by this process
	confirmed bool              // the witness came out as before
	stale     bool              // something did not
}

// recipe identifies how a source's releases are built.
func recipe(s *plan.Source) string {
	inputs := []string{cmp.Or(s.Repo, s.Dir), s.Build, plan.Digest(s.Helpers), runtime.GOOS, runtime.GOARCH}
	for _, o := range s.Outputs {
		inputs = append(inputs, o.Path)
	}
	return plan.Digest(inputs)
}

func (b *Builder) ledger(name string) *ledger {
	b.mu.Lock()
	defer b.mu.Unlock()
	if l := b.ledgers[name]; l != nil {
		return l
	}
	l := &ledger{path: b.Cache.Memo(cache.Key{Label: "builds", Inputs: []string{name}}), fresh: map[string]string{}}
	if b.Refresh || fileio.ReadJSON(l.path, &l.earlier) != nil {
		l.earlier = nil
	}
	// The newest is the likeliest to depend on all that the others do, and is next to what is new.
	for _, r := range slices.Backward(b.Listed) {
		if r.Generated() && recipe(r.Origin.Source) == name && l.earlier[r.Origin.ID()] != "" {
			l.witness = &r
			break
		}
	}
	if b.ledgers == nil {
		b.ledgers = map[string]*ledger{}
	}
	b.ledgers[name] = l
	return l
}

// obtain takes a release's build from the cache if the witness vouches for it, and otherwise makes it.
func (b *Builder) obtain(ctx context.Context, r plan.Release) (Build, error) {
	c := r.Origin
	if c.Tree == nil {
		return Build{}, ErrNotBuilt
	}
	l := b.ledger(recipe(c.Source))
	if digest := l.earlier[c.ID()]; digest != "" {
		if witness := l.witnessOr(r); id(witness) != id(r) {
			if _, err := b.Get(ctx, witness); err != nil {
				return Build{}, err
			}
		}
		if l.trusted() {
			if cached, err := find(ctx, b.Cache, c, digest); cached.entry != nil || err != nil {
				return cached, err
			}
		}
	}
	b.Progress(r.Name, "build")
	defer b.Progress(r.Name, "")
	made, err := build(ctx, b.Cache, c)
	if made.Digest != "" && l.note(c.ID(), made.Digest) {
		b.Warn(fmt.Sprintf("%s builds to other bytes than last time, so earlier builds are not used", r.Name))
	}
	return made, err
}

// witnessOr returns the witness, which r becomes if there is none yet.
func (l *ledger) witnessOr(r plan.Release) plan.Release {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.witness == nil {
		l.witness = &r
	}
	return *l.witness
}

func (l *ledger) trusted() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.confirmed && !l.stale
}

// note enters a fresh build, and reports whether it is the first to show that the earlier ones are stale.
func (l *ledger) note(id, digest string) (news bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if old := l.earlier[id]; old == digest {
		l.confirmed = true
	} else if old != "" {
		news, l.stale = !l.stale, true
	}
	l.fresh[id] = digest
	alike := maps.Clone(l.fresh)
	if l.confirmed && !l.stale {
		maps.Copy(alike, l.earlier)
	}
	data, _ := json.Marshal(alike)              // strings always have a JSON form
	_ = renameio.WriteFile(l.path, data, 0o600) // without it they are only built again
	return news
}
