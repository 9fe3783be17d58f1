package media

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/images/internal/freebsd/distset"
	"github.com/slowsince/slowsince/images/internal/freebsd/iso9660"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/image"
)

// A disc is an open ISO.
type disc struct {
	*os.File
	root    iso9660.Entry
	release string // from cdrom.inf; "" if it has none
}

var cdVersion = regexp.MustCompile(`CD_VERSION\s*=\s*([\w.-]+)`)

func openDisc(path string) (*disc, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, iso9660.ErrNotISO
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	d := &disc{File: file}
	if d.root, err = iso9660.Open(file, info.Size()); err != nil {
		defer file.Close()
		if errors.Is(err, iso9660.ErrNotISO) && distset.IsHTML(head(file)) {
			err = fmt.Errorf("an HTML page, %w: the download of it must have failed", err)
		}
		return nil, err
	}
	if label, err := d.root.Find("cdrom.inf"); err == nil {
		if m := cdVersion.FindSubmatch(head(label.Content())); m != nil {
			d.release = string(m[1])
		}
	}
	return d, nil
}

// head returns as much of the start of r as can be read.
func head(r io.Reader) []byte {
	data, _ := io.ReadAll(io.LimitReader(r, 1024))
	return data
}

// sets returns the folder that holds the release's sets. That is the root up to 5.3, then a
// folder in it, and from 9.0 on one in usr. Its plain ISO name depends on what wrote the disc.
func (d *disc) sets(r Release) (iso9660.Entry, error) {
	if d.release != "" && !distset.SameRelease(d.release, r.Name()) {
		return iso9660.Entry{}, fmt.Errorf("the disc is FreeBSD %s, not %s", d.release, r.Name())
	}
	top := d.root
	if usr, err := d.root.Find("usr"); err == nil && r.Major() >= 9 {
		top = usr
	}
	folders, err := top.List()
	if err != nil {
		return iso9660.Entry{}, err
	}
	sign := r.format().Sign
	for _, folder := range append(folders, d.root) {
		if _, err := folder.Find(sign); !errors.Is(err, fs.ErrNotExist) {
			return folder, err
		}
	}
	return iso9660.Entry{}, fmt.Errorf("the disc has no dist sets (no %s); they are on %s", sign, r.isoName())
}

// withSets calls use with the folder of sets on the ISO at path.
func (f Finder) withSets(path string, use func(iso9660.Entry) error) error {
	d, err := openDisc(path)
	if err != nil {
		return about(path, err)
	}
	defer d.Close()
	folder, err := d.sets(f.Release)
	if err == nil {
		err = use(folder)
	}
	return about(path, err)
}

func (f Finder) onDisc(ctx context.Context, path string) (*Media, error) {
	var sum cache.Digest
	err := f.withSets(path, func(iso9660.Entry) (err error) {
		sum, err = f.digest(ctx, path)
		return err
	})
	if err != nil {
		return nil, err
	}
	load := func(ctx context.Context) (system *distset.System, err error) {
		err = f.withSets(path, func(folder iso9660.Entry) (err error) {
			system, err = f.read(ctx, f.localSource(func(name string) (io.ReadCloser, error) {
				file, err := folder.Find(name)
				return io.NopCloser(file.Content()), err
			}))
			return err
		})
		return system, err
	}
	// The name is not the file's, which may differ from host to host.
	iso := &image.Medium{Name: f.Release.Name() + " ISO", SHA256: sum.SHA256, Published: f.Release.isPublished(sum)}
	return &Media{ID: sum.SHA256, release: f.Release, iso: iso, Load: load}, nil
}

// amongDiscs returns the first ISO in dir that has the release's sets. An ISO
// that only claims to be the release's is an error if there is no better one.
func (f Finder) amongDiscs(ctx context.Context, dir string) (*Media, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// A disc's label does not name its CPU, so the file's name breaks the tie.
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int {
		return strings.Count(b.Name(), f.Release.Arch) - strings.Count(a.Name(), f.Release.Arch)
	})
	var failure error
	for _, e := range entries {
		if path := filepath.Join(dir, e.Name()); f.claims(path) {
			m, err := f.onDisc(ctx, path)
			if err == nil {
				return m, nil
			}
			failure = cmp.Or(failure, err)
		}
	}
	return nil, failure
}

// claims reports whether path is an ISO that is named or labelled as the release's.
func (f Finder) claims(path string) bool {
	if !strings.EqualFold(filepath.Ext(path), ".iso") {
		return false
	}
	if strings.HasPrefix(strings.TrimPrefix(filepath.Base(path), "FreeBSD-"), f.Release.Name()) {
		return true
	}
	d, err := openDisc(path)
	if err != nil {
		return false
	}
	defer d.Close()
	// From 9.0 on there is no cdrom.inf, and the volume is called 15_1_RELEASE_AMD64_DVD or the like.
	volume := strings.ToUpper(strings.NewReplacer(".", "_", "-", "_").Replace(f.Release.Name() + "-" + f.Release.Arch))
	return distset.SameRelease(d.release, f.Release.Name()) || strings.HasPrefix(d.root.Name, volume)
}
