package media

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/slowsince/slowsince/images/internal/distset"
)

// pins are the SHA-256 digests that a remote's sets had at first use, by URL.
type pins map[string]string

// readPinned is read, for sets that must also match any published digest and
// what the mirror served before.
func (r *remote) readPinned(ctx context.Context, src distset.Source) (*distset.System, error) {
	system, err := r.read(ctx, src)
	if err != nil {
		return nil, err
	}
	if err := r.pin(system); err != nil {
		system.Close()
		return nil, err
	}
	return system, nil
}

func (r *remote) pin(system *distset.System) error {
	pinned, err := r.pinned()
	if err != nil {
		return err
	}
	for _, set := range system.Sets {
		at := r.urlOf(set)
		if want := r.Release.publishedSet(set.Name).SHA256; want != "" && want != set.SHA256 {
			return fmt.Errorf("the set %s has the SHA-256 %s, but the one published is %s (by %s). To use it all the same, download the sets yourself and give their folder as the media",
				at, set.SHA256, want, r.Release.Credit)
		}
		if pinned != nil && pinned[at] != set.SHA256 {
			return fmt.Errorf("the set %s has changed since its first download: its SHA-256 was %s and is now %s. If you trust the change, delete %s and run again",
				at, pinned[at], set.SHA256, r.pinFile())
		}
	}
	if pinned != nil {
		return nil
	}
	return saveJSON(r.pinFile(), r.pinsOf(system))
}

func (r *remote) urlOf(set distset.Set) string { return r.address + "/" + set.Dir + "/" + set.Name }

func (r *remote) pinsOf(system *distset.System) pins {
	p := pins{}
	for _, set := range system.Sets {
		p[r.urlOf(set)] = set.SHA256
	}
	return p
}

func (r *remote) pinFile() string { return filepath.Join(r.folder(pinFolder), r.name+".json") }

// pinned returns nil before the first download.
func (r *remote) pinned() (pins, error) {
	data, err := os.ReadFile(r.pinFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var p pins
	if json.Unmarshal(data, &p) != nil || len(p) == 0 {
		return nil, fmt.Errorf("the record of the first download, %s, is damaged: delete it and run again", r.pinFile())
	}
	return p, nil
}
