package remote

import (
	"context"
	"errors"
	"io"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/slowsince/slowsince/internal/process"
)

// Feed runs a script of ours as root, with what write writes as its stdin. A
// script that fails is a *StatusError. An error from write is returned as it is.
func (c *Conn) Feed(ctx context.Context, script string, write func(io.Writer) error) error {
	return c.watch(ctx, func() error {
		session, err := c.client.NewSession()
		if err != nil {
			return err
		}
		defer session.Close()
		output := process.NewTail(2048)
		session.Stdout, session.Stderr = output, output
		stdin, err := session.StdinPipe()
		if err == nil {
			err = session.Start(c.shell + " " + script)
		}
		if err != nil {
			return err
		}
		writeErr := write(stdin)
		stdin.Close()
		err = session.Wait()
		if writeErr != nil && !errors.Is(writeErr, io.EOF) { // which says only that the script ended first
			return writeErr
		}
		if exit, ok := errors.AsType[*ssh.ExitError](err); ok {
			return &StatusError{Status: strconv.Itoa(exit.ExitStatus()), Output: strings.TrimSpace(output.String())}
		}
		return err
	})
}
