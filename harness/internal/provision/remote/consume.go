package remote

import (
	"context"
	"fmt"
	"io"
)

// Consume runs a command of ours whose stdout is binary and shows where it ends,
// and has read take all of that. Unlike Stream, it needs no SSH login. An error
// from read closes the connection.
func (c *Conn) Consume(ctx context.Context, command string, read func(io.Reader) error) error {
	return c.guard(ctx, func(context.Context) error {
		_, err := fmt.Fprintf(c.commands, "%s </dev/null 2>/dev/null; echo \"%s$?\"\n", command, endMark)
		if err != nil {
			return fmt.Errorf("the connection to the guest broke: %w", err)
		}
		start, err := c.replies.Peek(len(endMark))
		silent := string(start) == endMark
		if err == nil && !silent {
			err = read(c.replies)
		}
		if err == nil {
			_, err = c.replies.ReadSlice('\n')
		}
		if err != nil {
			c.Close()
			return err
		} else if silent {
			return &StatusError{Status: "unknown", Output: "the command printed nothing"}
		}
		return nil
	})
}
