// Package media finds the dist sets of a FreeBSD release: on an ISO, in a
// folder or on a mirror. It tells what they are without the network, and
// without reading them again, once they have been seen.
package media

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/slowsince/slowsince/images/internal/freebsd/distset"
	"github.com/slowsince/slowsince/images/internal/freebsd/download"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/image"
)

// Folders in the cache that pruning leaves alone.
const (
	dropFolder = "media" // the user's own ISOs and sets
	pinFolder  = "pins"  // what each mirror served at first use
)

// A Finder finds one release's media.
type Finder struct {
	Release  Release
	Cache    *cache.Cache
	Archive  []string // mirrors, the first choice first, for when no media are given
	Client   *download.Client
	Progress func(stage string)
}

// Media are the sets of a release, found but not yet read.
type Media struct {
	ID string // changes with their content
	// Load reads and checks the sets. The caller closes them.
	Load func(context.Context) (*distset.System, error)

	release Release
	iso     *image.Medium // nil for loose sets
}

// Find returns the media at where, a URL or a host path. With "" they are those
// in the cache's media folder, or else the archive's.
func (f Finder) Find(ctx context.Context, where string) (*Media, error) {
	if strings.Contains(where, "://") {
		return f.remote(ctx, []string{where}, mirrorLayouts(f.Release))
	}
	if where == "" {
		named := f.Release.Name()
		m, err := f.inFolder(ctx, f.folder(dropFolder), []string{f.Release.Arch + "/" + named, named})
		if m != nil || err != nil {
			return m, err
		}
		return f.remote(ctx, f.Archive, []string{named, f.Release.Arch + "/" + named})
	}
	info, err := os.Stat(where)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the media %s do not exist", where)
	} else if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return f.onDisc(ctx, where)
	}
	m, err := f.inFolder(ctx, where, mirrorLayouts(f.Release))
	if m == nil && err == nil {
		err = fmt.Errorf("the folder %s holds no %s, no folder %s and no ISO of that release",
			where, f.Release.format().Sign, f.Release.Name())
	}
	return m, err
}

// mirrorLayouts returns the places below a user's folder or URL where the sets may be.
// One that names the CPU comes first, since the others may be for another.
func mirrorLayouts(r Release) []string { return []string{r.Arch + "/" + r.Name(), r.Name(), "."} }

func (f Finder) folder(name string) string { return filepath.Join(f.Cache.Dir(), name) }

func (f Finder) digest(ctx context.Context, paths ...string) (cache.Digest, error) {
	return f.Cache.Digest(ctx, func() { f.Progress("hash the media") }, paths...)
}

// read loads the sets from src and makes sure that they are the release's.
func (f Finder) read(ctx context.Context, src distset.Source) (*distset.System, error) {
	system, err := f.Release.format().Load(ctx, src, f.Cache.Dir())
	if err != nil {
		return nil, err
	}
	if err := system.Expect(f.Release.Name(), f.Release.Arch); err != nil {
		system.Close()
		return nil, err
	}
	return system, nil
}

// Provenance lists what system, the result of Load, was read from. It leaves
// the digest to the installer.
func (m *Media) Provenance(system *distset.System) image.Provenance {
	var p image.Provenance
	var unvouched, differing []string
	if m.iso != nil {
		p.Media = append(p.Media, *m.iso)
	}
	for _, set := range system.Sets {
		want := m.release.publishedSet(set.Name)
		published := m.iso != nil && m.iso.Published || want == set.SHA256
		p.Media = append(p.Media, image.Medium{Name: set.Name, SHA256: set.SHA256, Published: published})
		switch {
		case want != "" && want != set.SHA256:
			differing = append(differing, set.Name)
		case !published:
			unvouched = append(unvouched, set.Name)
		}
	}
	note := func(format string, sets []string) {
		if len(sets) > 0 {
			p.Notes = append(p.Notes, fmt.Sprintf(format, m.release.Version, strings.Join(sets, ", ")))
		}
	}
	if m.iso != nil {
		note("The ISO matches no published digest of FreeBSD %s, so these sets may not be the official ones: %s.",
			unvouched)
	} else {
		note("No published digest vouches for these sets of FreeBSD %s: %s. They match their own checksums.", unvouched)
	}
	note("These sets of FreeBSD %s differ from the digests published by "+m.release.Credit+": %s.", differing)
	return p
}
