package vm

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/s2"

	"github.com/slowsince/slowsince/internal/fileio"
	"github.com/slowsince/slowsince/internal/qemu"
)

// A snapshot's files. The first two are S2 streams, which are quick to unpack
// and have a checksum on every block, so that damage cannot go unseen.
const (
	stateFile   = "state.s2"
	overlayFile = "overlay.s2"
	hostKeyFile = "host-key"
	s2Block     = 256 << 10
)

func writePacked(path string, fill func(io.Writer) error) error {
	return fileio.Write(path, 0, 0o600, func(f io.Writer) error {
		w := s2.NewWriter(f, s2.WriterConcurrency(1), s2.WriterBlockSize(s2Block))
		return errors.Join(fill(w), w.Close())
	})
}

func readPacked(path string, use func(io.Reader) error) error {
	return fileio.Read(path, func(f io.Reader) error { return use(s2.NewReader(f, s2.ReaderMaxBlockSize(s2Block))) })
}

// Save stores the guest in dir. The connection is made anew, since its other end would not be
// there after a restore.
func (m *Machine) Save(ctx context.Context, dir string) error {
	m.hangUp()
	alive, cancel := m.vm.While(ctx)
	defer cancel()
	err := errors.Join(os.WriteFile(filepath.Join(dir, hostKeyFile), m.login.HostKey, 0o600),
		writePacked(filepath.Join(dir, stateFile), func(w io.Writer) error { return m.vm.Save(alive, w) }),
		writePacked(filepath.Join(dir, overlayFile), fileio.From(io.NewSectionReader(m.overlay, 0, math.MaxInt64))))
	if err := m.Resume(ctx); err != nil {
		return err
	}
	return cmp.Or(m.reconnect(ctx), err)
}

// Restore starts the guest from what Save stored, and checks its clock.
func (m *Machine) Restore(ctx context.Context, dir string) (err error) {
	if m.login.HostKey, err = os.ReadFile(filepath.Join(dir, hostKeyFile)); err != nil {
		return err
	}
	if m.overlay, err = qemu.Scratch(m.Cache.Dir()); err != nil {
		return err
	}
	err = readPacked(filepath.Join(dir, overlayFile), func(r io.Reader) error {
		_, err := io.Copy(m.overlay, r)
		return err
	})
	if err != nil {
		return m.Cache.Explain(err)
	}
	err = readPacked(filepath.Join(dir, stateFile), func(r io.Reader) error {
		return m.powerOn(ctx, qemu.Config{State: r})
	})
	if err != nil {
		return err
	}
	return m.checkClock(ctx)
}
