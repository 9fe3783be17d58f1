package media

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/slowsince/slowsince/images/internal/freebsd/distset"
)

// inFolder returns the sets in one of the given places below dir, or else on an
// ISO in dir. It returns nil if nothing there is meant for the release.
func (f Finder) inFolder(ctx context.Context, dir string, layouts []string) (*Media, error) {
	for _, layout := range layouts {
		if root := filepath.Join(dir, layout); exists(filepath.Join(root, f.Release.format().Sign)) {
			return f.looseSets(ctx, root)
		}
	}
	m, err := f.amongDiscs(ctx, dir)
	if root := filepath.Join(dir, f.Release.Name()); m == nil && err == nil && exists(root) {
		err = fmt.Errorf("the folder %s has no %s", root, f.Release.format().Sign)
	}
	return m, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (f Finder) looseSets(ctx context.Context, root string) (*Media, error) {
	var paths []string
	if manifest := filepath.Join(root, distset.Manifest); exists(manifest) {
		paths = append(paths, manifest)
	}
	for _, kind := range f.Release.format().Kinds {
		entries, err := os.ReadDir(filepath.Join(root, kind.Dir))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, e := range entries {
			if strings.HasPrefix(e.Name(), kind.Name+".") {
				paths = append(paths, filepath.Join(root, kind.Dir, e.Name()))
			}
		}
	}
	sum, err := f.digest(ctx, paths...)
	if err != nil {
		return nil, err
	}
	return &Media{ID: sum.SHA256, release: f.Release, Load: func(ctx context.Context) (*distset.System, error) {
		system, err := f.read(ctx, f.folderSource(root))
		return system, about(root, err)
	}}, nil
}

func (f Finder) folderSource(root string) distset.Source {
	return f.localSource(func(name string) (io.ReadCloser, error) { return os.Open(filepath.Join(root, name)) })
}

func (f Finder) localSource(open func(name string) (io.ReadCloser, error)) distset.Source {
	return func(_ context.Context, req distset.Request) ([]byte, error) {
		if req.Stage != "" {
			f.Progress("read " + req.Stage)
		}
		file, err := open(req.Name)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s: %w", req.Name, fs.ErrNotExist)
		} else if err != nil {
			return nil, err
		}
		defer file.Close()
		data, err := io.ReadAll(io.LimitReader(file, req.Limit+1))
		if err != nil {
			return nil, err
		}
		if err := req.Check(data); err != nil {
			return nil, fmt.Errorf("%s %w", req.Name, err)
		}
		return data, nil
	}
}

// about names the media that an error, if any, is about.
func about(where string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", where, err)
}
