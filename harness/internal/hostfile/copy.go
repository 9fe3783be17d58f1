package hostfile

import (
	"archive/tar"
	"io"

	"github.com/slowsince/slowsince/harness/internal/plan"
)

// Copy writes the content of a regular file to w, and checks it against the plan.
func Copy(w io.Writer, f plan.File) error {
	now, err := walk(f.Host, func(*tar.Header) (io.Writer, error) { return w, nil })
	if err == nil && now.SHA256 != f.SHA256 {
		err = &ChangedError{f.Host, f.SHA256, now.SHA256}
	}
	return err
}
