package remote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/slowsince/slowsince/internal/process"
)

// Feed runs a script of ours as root, with what write writes as its stdin. A
// script that fails is a *StatusError. An error from write is returned as it is.
func (c *Conn) Feed(ctx context.Context, script string, write func(io.Writer) error) error {
	if c.another != nil {
		if shell, err := c.another(ctx); err == nil { // a setup may have closed the port, or killed the agent
			defer shell.Close()
			return c.guard(ctx, func(ctx context.Context) error {
				defer context.AfterFunc(ctx, func() { shell.Close() })()
				return c.feedDirectly(shell, script, write)
			})
		}
	}
	return c.inSession(ctx, func(session *ssh.Session) error {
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

// feedDirectly spares the guest a login and the cryptography. It takes a shell of
// its own, which ends with the script, so that no data can be read as a command.
func (c *Conn) feedDirectly(shell *net.TCPConn, script string, write func(io.Writer) error) error {
	// The shell reads ahead, so data may follow only when it has answered. It then stays,
	// since closing a socket with unread data would discard the reply.
	_, err := fmt.Fprintf(shell, "echo; %s %s 2>&1; echo \"%s$?\"; while read -r rest; do :; done; exit\n", c.shell,
		script, endMark)
	replies := bufio.NewReaderSize(shell, maxLine)
	if err == nil {
		_, err = replies.ReadSlice('\n')
	}
	if err != nil {
		return err
	}
	written := make(chan error, 1)
	go func() {
		written <- write(shell)
		_ = shell.CloseWrite() // fails only once the script has ended
	}()
	_, err = readReply(replies)
	shell.Close()
	// An error of the socket says only that the script ended first.
	if writeErr := <-written; writeErr != nil && !errors.As(writeErr, new(*net.OpError)) {
		return writeErr
	}
	return err
}
