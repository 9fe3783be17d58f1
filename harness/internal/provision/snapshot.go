package provision

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/s2"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/qemu"
)

// A snapshot's files. The first two are S2 streams, which are quick to unpack
// and have a checksum on every block, so that damage cannot go unseen.
const (
	stateFile   = "state.s2"
	overlayFile = "overlay.s2"
	notesFile   = "notes.json"
	s2Block     = 256 << 10
)

// notes are what the host knows of a saved guest.
type notes struct {
	HostKey []byte
	Idles   bool
	Cases   map[plan.Case]*caseState
}

func writePacked(path string, fill func(io.Writer) error) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	w := s2.NewWriter(f, s2.WriterConcurrency(1), s2.WriterBlockSize(s2Block))
	return errors.Join(fill(w), w.Close(), f.Close())
}

func readPacked(path string, use func(io.Reader) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return use(s2.NewReader(f, s2.ReaderMaxBlockSize(s2Block)))
}

// save stores the guest in dir and leaves it paused. The connection is
// closed first, since its other end would not be there after a restore.
func (g *Guest) save(ctx context.Context, dir string) error {
	g.progress("snapshot")
	g.hangUp()
	g.unsaved = 0
	ctx, cancel := g.vm.While(ctx)
	defer cancel()
	if err := writePacked(filepath.Join(dir, stateFile), func(w io.Writer) error { return g.vm.Save(ctx, w) }); err != nil {
		return err
	}
	known, err := json.Marshal(notes{g.login.HostKey, g.idles, g.cases})
	return errors.Join(err, os.WriteFile(filepath.Join(dir, notesFile), known, 0o600),
		writePacked(filepath.Join(dir, overlayFile), func(w io.Writer) error {
			_, err := io.Copy(w, io.NewSectionReader(g.overlay, 0, math.MaxInt64))
			return err
		}))
}

// carryOn wakes the guest after save. A snapshot that could not be kept costs
// only time.
func (g *Guest) carryOn(ctx context.Context, entry *cache.Entry, saveErr error) error {
	if saveErr == nil {
		entry.Close()
	}
	if err := g.Resume(ctx); err != nil {
		return err
	}
	if saveErr != nil {
		g.provider.Warn(fmt.Sprintf("no snapshot of %s was kept: %v", g.recipe.Unit.Release, saveErr))
	}
	g.hangUp()
	return g.reconnect(ctx)
}

func (g *Guest) restore(ctx context.Context, entry *cache.Entry) (err error) {
	g.progress("restore")
	var known notes
	data, err := os.ReadFile(entry.Path(notesFile))
	if err = cmp.Or(err, json.Unmarshal(data, &known)); err != nil {
		return err
	}
	g.login.HostKey, g.idles = known.HostKey, known.Idles
	defer func() {
		if err != nil {
			g.login = g.image.Login
		} else {
			maps.Copy(g.cases, known.Cases)
		}
	}()
	if g.overlay, err = qemu.Scratch(g.provider.Cache.Dir()); err != nil {
		return err
	}
	err = readPacked(entry.Path(overlayFile), func(r io.Reader) error {
		_, err := io.Copy(g.overlay, r)
		return err
	})
	if err != nil {
		return g.provider.Cache.Explain(err)
	}
	err = readPacked(entry.Path(stateFile), func(r io.Reader) error { return g.start(ctx, qemu.Config{Machine: g.machine, State: r}) })
	if err != nil {
		return err
	}
	return g.checkClock(ctx)
}
