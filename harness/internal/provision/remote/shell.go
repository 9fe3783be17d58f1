package remote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/slowsince/slowsince/internal/process"
)

const (
	maxLine  = 64 << 10
	maxReply = 20 << 20 // what the agent keeps of a command's output takes 18 MB
	endMark  = "slowsince-end "
)

// startShell starts the shell that Ask feeds. The login shell, which on FreeBSD
// is csh, sees only its name.
func (c *Conn) startShell() error {
	session, err := c.client.NewSession()
	if err != nil {
		return err
	}
	if c.commands, err = session.StdinPipe(); err != nil {
		return err
	}
	out, err := session.StdoutPipe()
	if err != nil {
		return err
	}
	c.replies = bufio.NewReaderSize(out, maxLine)
	stderr := process.NewTail(512)
	session.Stderr = stderr
	if err = session.Start(c.shell); err == nil {
		_, err = c.ask(":") // also discards what a start-up file prints
	}
	if err != nil {
		session.Close()
		_ = session.Wait() // for the rest of stderr
		return fmt.Errorf("%q does not start: %w %s", c.shell, err, strings.TrimSpace(stderr.String()))
	}
	return nil
}

// A StatusError is a command that the guest ran and that failed.
type StatusError struct{ Status, Output string }

func (e *StatusError) Error() string { return fmt.Sprintf("status %s: %s", e.Status, e.Output) }

// Ask runs a command of ours as root and returns the little that it prints.
// Reusing one shell costs the guest far less than a session each time.
func (c *Conn) Ask(ctx context.Context, command string) (output string, err error) {
	err = c.guard(ctx, func(context.Context) (err error) {
		output, err = c.ask(command)
		return err
	})
	return output, err
}

func (c *Conn) ask(command string) (string, error) {
	if _, err := fmt.Fprintf(c.commands, "{ %s\n} </dev/null 2>&1; echo \"%s$?\"\n", command, endMark); err != nil {
		return "", fmt.Errorf("the connection to the guest broke: %w", err)
	}
	return readReply(c.replies)
}

// readReply returns what a command printed before the mark with its status.
func readReply(replies *bufio.Reader) (string, error) {
	var output strings.Builder
	for {
		line, err := replies.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) || output.Len() > maxReply {
			return "", errors.New("the guest's reply is too long")
		} else if err != nil {
			return "", fmt.Errorf("the connection to the guest broke: %w", err)
		}
		text, status, ended := strings.Cut(string(line), endMark)
		output.WriteString(text)
		if !ended {
			continue
		}
		text = strings.TrimSpace(output.String())
		if status = strings.TrimSpace(status); status != "0" {
			return "", &StatusError{Status: status, Output: text}
		}
		return text, nil
	}
}

// inSession is watch for an f that needs an SSH session of its own.
func (c *Conn) inSession(ctx context.Context, f func(*ssh.Session) error) error {
	return c.watch(ctx, func() error {
		session, err := c.client.NewSession()
		if err != nil {
			return err
		}
		defer session.Close()
		return f(session)
	})
}

// Stream runs a command as root in a session of its own, copies its stdout to
// w, and returns the end of its stderr. An error from w closes the connection.
func (c *Conn) Stream(ctx context.Context, command string, w io.Writer) (stderr string, err error) {
	tail := process.NewTail(maxLine)
	err = c.inSession(ctx, func(session *ssh.Session) error {
		session.Stdin, session.Stderr = strings.NewReader(command+"\n"), tail
		out, err := session.StdoutPipe()
		if err == nil {
			err = session.Start(c.shell)
		}
		if err != nil {
			return err
		}
		if _, err := io.Copy(w, out); err != nil {
			c.Close()
			return err
		}
		return session.Wait()
	})
	return tail.String(), err
}

// A Terminal is the user's side of an interactive session.
type Terminal struct {
	In       io.Reader
	Out, Err io.Writer
	// Type is $TERM, or "" to ask for no terminal.
	Type          string
	Columns, Rows int
	Resized       <-chan [2]int // columns and rows
}

// Interact runs a script of ours as root, attached to t, until it ends.
func (c *Conn) Interact(ctx context.Context, script string, t Terminal) error {
	return c.inSession(ctx, func(session *ssh.Session) error {
		if t.Type != "" {
			if err := session.RequestPty(t.Type, t.Rows, t.Columns, ssh.TerminalModes{}); err != nil {
				return err
			}
			go func() {
				for size := range t.Resized {
					_ = session.WindowChange(size[1], size[0]) // fails only once the session is over
				}
			}()
		}
		session.Stdin, session.Stdout, session.Stderr = t.In, t.Out, t.Err
		err := session.Run(c.shell + " " + script)
		if _, exited := errors.AsType[*ssh.ExitError](err); exited {
			return nil // the status of the user's last command
		}
		return err
	})
}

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
