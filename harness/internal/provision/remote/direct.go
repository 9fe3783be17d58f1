package remote

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"time"
)

// Attach returns a connection whose commands go to the shell that "agent serve"
// gives out at address. It logs in over SSH only for SFTP, streams and terminals.
func Attach(ctx context.Context, address, token string, t Target) (*Conn, error) {
	t.Started = true // it was sshd that started the agent
	c := newConn(t)
	c.another = func(ctx context.Context) (*net.TCPConn, error) {
		ctx, cancel := context.WithTimeout(ctx, t.Watchdog/4)
		defer cancel()
		shell, admitted, err := knock(ctx, address, token)
		if err == nil && !admitted {
			shell.Close()
			return nil, errors.New("the guest's agent refuses the token")
		}
		return shell, err
	}
	direct, err := c.another(ctx)
	if err != nil {
		return nil, err
	}
	c.direct, c.commands, c.replies = direct, direct, bufio.NewReaderSize(direct, maxLine)
	c.ping = func(ctx context.Context) {
		// QEMU accepts a connection by itself, so only the guest's refusal shows life.
		if other, _, err := knock(ctx, address, "ping"); err == nil {
			other.Close()
		}
	}
	return c, nil
}

func knock(ctx context.Context, address, token string) (*net.TCPConn, bool, error) {
	dialled, err := (&net.Dialer{}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, false, err
	}
	conn := dialled.(*net.TCPConn)
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Unix(1, 0)) })()
	answer := make([]byte, 1)
	if _, err = io.WriteString(conn, token); err == nil {
		_, err = io.ReadFull(conn, answer)
	}
	if err != nil {
		conn.Close()
		return nil, false, err
	}
	return conn, answer[0] == '+', nil
}

// Over returns a connection to a shell on this host, which offers only Ask and Consume. Its end
// closes the socket, so it needs no watchdog.
func Over(shell net.Conn) *Conn {
	return &Conn{direct: shell, commands: shell, replies: bufio.NewReaderSize(shell, maxLine),
		target: Target{Watchdog: time.Hour}, ping: func(context.Context) {}}
}
