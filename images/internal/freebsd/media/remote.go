package media

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/images/internal/freebsd/distset"
	"github.com/slowsince/slowsince/images/internal/freebsd/download"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/secret"
)

// A remote is a release on some mirrors. It is known by the first one's
// address, so that the others are held to the same content.
type remote struct {
	Finder
	roots   []*url.URL // where the sets may be
	address string     // of the first mirror, without a password
	name    string     // for its files in the cache
}

func (f Finder) remote(ctx context.Context, mirrors, layouts []string) (*Media, error) {
	r := &remote{Finder: f}
	for _, mirror := range mirrors {
		u, err := parseMirror(mirror)
		if err != nil {
			return nil, err
		}
		if r.address == "" {
			r.address = (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
		}
		if strings.HasSuffix(u.Path, "/"+f.Release.Name()) {
			r.roots = append(r.roots, u)
			continue
		}
		for _, layout := range layouts {
			r.roots = append(r.roots, u.JoinPath(layout))
		}
	}
	if f.Release.Major() >= 7 { // one address may serve two CPUs
		r.address += " (" + f.Release.Arch + ")"
	}
	r.name = fmt.Sprintf("%s-%.8x", f.Release.Name(), sha256.Sum256([]byte(r.address)))

	pinned, err := r.pinned()
	if pinned == nil && err == nil {
		var system *distset.System
		if system, err = r.load(ctx); err == nil {
			pinned = digestsOf(system)
			system.Close()
		}
	}
	if err != nil {
		return nil, err
	}
	return &Media{ID: strings.Join(slices.Sorted(maps.Values(pinned)), " "), release: f.Release, Load: r.load}, nil
}

func parseMirror(address string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimRight(address, "/"))
	switch {
	case err != nil:
		return nil, fmt.Errorf("the mirror's address is not a URL: %w", errors.Unwrap(err))
	case u.Scheme != "http" && u.Scheme != "https" || u.Host == "":
		return nil, fmt.Errorf("the mirror %s is not an http or https URL", secret.URL(u.String()))
	case strings.HasSuffix(strings.ToLower(u.Path), ".iso"):
		return nil, fmt.Errorf("%s is an ISO, not a mirror of loose sets: download it, and give its path as the media",
			secret.URL(u.String()))
	}
	return u, nil
}

// load reads the sets from the cache, downloading them first if need be.
func (r *remote) load(ctx context.Context) (*distset.System, error) {
	key := cache.Key{Kind: cache.Media, Label: "freebsd/" + r.Release.Version + " sets", Inputs: []string{r.address}}
	for {
		var system *distset.System
		entry, err := r.Cache.Get(ctx, key, func(dir string) (err error) {
			system, err = r.download(ctx, dir)
			return err
		})
		if err != nil {
			if system != nil {
				system.Close()
			}
			return nil, err
		}
		if system == nil {
			system, err = r.readPinned(ctx, r.folderSource(entry.Dir))
		}
		if _, host := errors.AsType[*fs.PathError](err); err == nil || host || ctx.Err() != nil {
			_ = entry.Close() // the system has its own copy
			return system, err
		}
		// It passed these checks when it was stored, so the copy has rotted.
		if err := errors.Join(entry.Close(), r.Cache.Remove(ctx, key)); err != nil {
			return nil, err
		}
	}
}

// download fills the empty folder dir with the sets. They gather in another, so
// that after an interrupt or a lost connection the next run goes on from there.
func (r *remote) download(ctx context.Context, dir string) (*distset.System, error) {
	m := &mirrors{client: r.Client, roots: slices.Clone(r.roots), progress: r.Progress,
		dir: filepath.Join(r.folder(string(cache.Media)), r.name+".unfinished")}
	system, err := r.readPinned(ctx, m.fetch)
	if err == nil {
		if err = errors.Join(os.Remove(dir), os.Rename(m.dir, dir)); err == nil {
			return system, nil
		}
		system.Close()
	}
	unreachable := errors.Is(err, download.ErrUnreachable)
	if interrupted := unreachable || ctx.Err() != nil; !interrupted || !m.hasPieces() {
		_ = os.RemoveAll(m.dir) // "images prune" takes what stays
	}
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case unreachable || !m.found && errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("cannot download FreeBSD %s: %w\n%s", r.Release.Version, err, r.advice())
	}
	return nil, about(fmt.Sprintf("FreeBSD %s from %s", r.Release.Version, r.address), err)
}

func (r *remote) advice() string {
	sets := "MANIFEST, base.txz and kernel.txz, and its base-dbg.txz"
	if r.Release.Major() < 9 {
		sets = "base/ (base.inf, CHECKSUM.MD5, base.aa and on), and its crypto/ or kernels/"
	}
	return fmt.Sprintf(`To go on without that server, put one of these in %s and run again:
  %s, or
  a folder %s holding the release's %s if it has one.
Or name a folder in SLOWSINCE_FREEBSD_MEDIA, or another mirror with "media:".
To see the tool at work without FreeBSD, run "make demo".`,
		r.folder(dropFolder)+string(filepath.Separator), r.Release.isoName(), r.Release.Name(), sets)
}
