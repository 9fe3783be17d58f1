package remote

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/pkg/sftp"
)

// withFiles runs f with the SFTP client. Its packet size stays at the default:
// old servers lose larger packets without an error.
func (c *Conn) withFiles(ctx context.Context, f func(*sftp.Client) error) error {
	return c.watch(ctx, func() (err error) {
		if c.files == nil {
			if c.files, err = sftp.NewClient(c.client); err != nil {
				return fmt.Errorf("the guest's SFTP server does not start: %w", err)
			}
		}
		return f(c.files)
	})
}

// Put writes a file as the login user, and checks that all of it arrived.
func (c *Conn) Put(ctx context.Context, path string, from io.Reader) error {
	return c.withFiles(ctx, func(files *sftp.Client) error {
		f, err := files.Create(path)
		if err != nil {
			return fmt.Errorf("creating %s: %w", path, err)
		}
		sent, err := f.ReadFromWithConcurrency(from, 8)
		if err = errors.Join(err, f.Close()); err != nil {
			return fmt.Errorf("writing %s (is the guest's disk full?): %w", path, err)
		}
		if info, err := files.Stat(path); err != nil || info.Size() != sent {
			return errors.Join(fmt.Errorf("%s did not arrive whole", path), err)
		}
		return nil
	})
}

// Get copies a file of at most limit bytes to w.
func (c *Conn) Get(ctx context.Context, path string, w io.Writer, limit int64) error {
	return c.withFiles(ctx, func(files *sftp.Client) error {
		f, err := files.Open(path)
		if err != nil {
			return fmt.Errorf("opening %s: %w", path, err)
		}
		defer f.Close()
		// A large buffer lets the client keep several requests under way.
		n, err := io.CopyBuffer(struct{ io.Writer }{w}, io.LimitReader(f, limit+1), make([]byte, 1<<20))
		if err == nil && n > limit {
			err = fmt.Errorf("%s is larger than %d bytes", path, limit)
		}
		return err
	})
}
