package media

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/slowsince/slowsince/images/internal/freebsd/distset"
	"github.com/slowsince/slowsince/images/internal/freebsd/download"
	"github.com/slowsince/slowsince/internal/secret"
)

// mirrors is a distset.Source that copies each file into a folder, from the
// first place that has it whole.
type mirrors struct {
	client   *download.Client
	roots    []*url.URL // the one that last served a file comes first
	dir      string
	progress func(stage string)
	found    bool // some file has been served
}

// A contentError is a file that arrived but is not what it should be.
type contentError struct{ error }

func (m *mirrors) fetch(ctx context.Context, req distset.Request) ([]byte, error) {
	path := filepath.Join(m.dir, req.Name)
	if req.Stage == "" {
		m.progress("download " + req.Name)
		if err := os.RemoveAll(path); err != nil { // nothing could prove an earlier copy right
			return nil, err
		}
	} else {
		m.progress("download " + req.Stage)
		if data, err := os.ReadFile(path); err == nil && req.Check(data) == nil {
			return data, nil
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	var faults, absences []error
	var down []string
	for i, root := range m.roots {
		data, err := m.fetchFrom(ctx, root.JoinPath(req.Name), path, req)
		switch {
		case err == nil:
			m.roots[0], m.roots[i], m.found = root, m.roots[0], true
			return data, nil
		case errors.Is(err, download.ErrUnreachable):
			if !slices.Contains(down, root.Host) {
				faults, down = append(faults, err), append(down, root.Host)
			}
		case errors.As(err, new(contentError)):
			faults = append(faults, err)
		case errors.Is(err, fs.ErrNotExist):
			absences = append(absences, err)
		default:
			return nil, err
		}
	}
	// The file counts as missing only if no mirror had other trouble with it.
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	if m.found {
		absences = absences[:1] // the other places were only guesses
	}
	return nil, errors.Join(absences...)
}

func (m *mirrors) fetchFrom(ctx context.Context, u *url.URL, path string, req distset.Request) ([]byte, error) {
	info, err := os.Stat(path)
	resumed := err == nil && info.Size() > 0
	if err := m.client.Fetch(ctx, u, path, req.Limit); err != nil {
		if info, statErr := os.Stat(path); statErr == nil && (info.Size() == 0 || req.Stage == "") {
			_ = os.Remove(path) // only the start of a piece is worth keeping
		}
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	flaw := req.Check(data)
	if flaw == nil {
		return data, nil
	}
	if err := os.Remove(path); err != nil {
		return nil, err
	}
	if resumed { // the flaw may be in the part that was kept
		return m.fetchFrom(ctx, u, path, req)
	}
	return nil, contentError{fmt.Errorf("%s %w", secret.URL(u.String()), flaw)}
}

// hasPieces reports whether the folder holds anything to go on from.
func (m *mirrors) hasPieces() bool {
	return exists(filepath.Join(m.dir, distset.Base.Dir, distset.Base.Name+"."+distset.Suffix(0))) ||
		exists(filepath.Join(m.dir, distset.Whole.Sign))
}
