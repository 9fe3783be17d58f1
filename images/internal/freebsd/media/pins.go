package media

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/slowsince/slowsince/images/internal/freebsd/distset"
)

// pins record what a mirror served at first use.
type pins struct {
	Mirror string            `json:"mirror"`
	SHA256 map[string]string `json:"sha256"` // by set
}

// readPinned is read, for sets that must also match any digest of their makers and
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
		if want := r.Release.publishedSet(set.Name); want != "" && want != set.SHA256 && !r.Release.SecondHand {
			return fmt.Errorf("the %s set has the SHA-256 %s, but the one published is %s (by %s). "+
				"To use it all the same, download the sets yourself and give their folder as the media",
				set.Name, set.SHA256, want, r.Release.Credit)
		}
		if pinned != nil && pinned[set.Name] != set.SHA256 {
			return fmt.Errorf("the %s set has changed since its first download: its SHA-256 was %s and is now %s. "+
				"If you trust the change, delete %s and run again",
				set.Name, pinned[set.Name], set.SHA256, r.pinFile())
		}
	}
	if pinned != nil {
		return nil
	}
	data, _ := json.MarshalIndent(pins{r.address, digestsOf(system)}, "", "  ") // strings always encode
	if err := os.MkdirAll(r.folder(pinFolder), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(r.pinFile(), append(data, '\n'), 0o600)
}

func digestsOf(system *distset.System) map[string]string {
	digests := map[string]string{}
	for _, set := range system.Sets {
		digests[set.Name] = set.SHA256
	}
	return digests
}

func (r *remote) pinFile() string { return filepath.Join(r.folder(pinFolder), r.name+".json") }

// pinned returns the digests by set, or nil before the first download.
func (r *remote) pinned() (map[string]string, error) {
	data, err := os.ReadFile(r.pinFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var p pins
	if json.Unmarshal(data, &p) != nil || len(p.SHA256) == 0 {
		return nil, fmt.Errorf("the record of the first download, %s, is damaged: delete it and run again", r.pinFile())
	}
	return p.SHA256, nil
}
