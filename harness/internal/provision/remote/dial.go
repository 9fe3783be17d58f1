// Package remote talks to a guest's sshd: commands through one long-lived
// /bin/sh, files through SFTP. Nothing that a guest sends is held without a
// bound, and no call outlasts a guest that has stopped answering.
package remote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"github.com/slowsince/slowsince/internal/image"
)

const redialPause = 50 * time.Millisecond

// A Target is a guest's sshd.
type Target struct {
	Address string
	Login   image.Login
	Shell   string
	// Watchdog is how long the guest may leave a keep-alive unanswered.
	Watchdog time.Duration
	// Started says that the guest has started its sshd, so that a login too must
	// succeed within Watchdog. Otherwise the guest may still be booting.
	Started bool
}

// A Conn is a connection to a guest. It is for one goroutine at a time.
type Conn struct {
	// HostKey is the key that the guest showed, in authorized_keys form.
	HostKey []byte

	target   Target
	shell    string // the command that gives a root shell
	commands io.Writer
	replies  *bufio.Reader
	ping     func(context.Context) // returns when the guest has answered
	// another returns one more of the agent's shells. It is nil unless attached.
	another func(context.Context) (*net.TCPConn, error)

	mu     sync.Mutex   // Close may be called while client is being set
	direct net.Conn     // nil unless attached
	client *ssh.Client  // nil until needed, if attached
	files  *sftp.Client // nil until needed
}

func newConn(t Target) *Conn {
	c := &Conn{target: t, shell: t.Shell}
	if t.Login.User != "root" {
		c.shell = "sudo -n " + t.Shell
	}
	return c
}

// A refusal is an answer that trying again will not change.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// Dial logs in, trying until ctx ends or a started sshd has had its time.
func Dial(ctx context.Context, t Target) (*Conn, error) {
	c := newConn(t)
	// A refusal is an answer too.
	c.ping = func(context.Context) { _, _, _ = c.client.SendRequest("keepalive@openssh.com", true, nil) }
	if err := c.logIn(ctx); err != nil {
		return nil, err
	}
	if err := c.watch(ctx, c.startShell); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// logIn makes one attempt at a time and abandons none. QEMU's user network accepts
// a connection whether or not the guest listens, and keeps knocking at the guest
// for it, so a stale one would start an sshd in the middle of a sample.
func (c *Conn) logIn(ctx context.Context) error {
	config, err := c.config(c.target.Login)
	if err != nil {
		return err
	}
	if limit := c.target.Watchdog; c.target.Started {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit,
			fmt.Errorf("the guest started its sshd, but no login succeeded in %v", limit))
		defer cancel()
	}
	for last := errors.New("no answer"); ; {
		if err = c.handshake(ctx, c.target.Address, config); err == nil {
			return nil
		}
		if refused := asRefusal(err, c.target.Login); refused != nil {
			return refused
		}
		// Otherwise we cut the attempt short ourselves. The dialler can see a deadline pass before ctx does.
		if dial, ok := errors.AsType[*net.OpError](err); ctx.Err() == nil && (!ok || !dial.Timeout()) {
			last = err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w (last attempt: %w)", context.Cause(ctx), last)
		case <-time.After(redialPause):
		}
	}
}

func (c *Conn) config(login image.Login) (*ssh.ClientConfig, error) {
	signer, err := ssh.ParsePrivateKey(login.Key)
	if err != nil {
		return nil, fmt.Errorf("the SSH key must be a private key without a passphrase: %w", err)
	}
	known := ssh.SupportedAlgorithms()
	config := &ssh.ClientConfig{User: login.User, Auth: []ssh.AuthMethod{ssh.PublicKeys(signer)},
		HostKeyAlgorithms: known.HostKeys}
	// X25519 goes first: the post-quantum default costs an emulated guest more.
	config.KeyExchanges = append([]string{ssh.KeyExchangeCurve25519}, known.KeyExchanges...)
	if login.Legacy {
		// Group 1 and not group exchange, which would offer a group too small to accept.
		config.KeyExchanges = append(config.KeyExchanges, ssh.InsecureKeyExchangeDH1SHA1,
			ssh.InsecureKeyExchangeDH14SHA1)
		config.Ciphers = append(known.Ciphers, ssh.InsecureCipherAES128CBC)
		config.MACs = append(known.MACs, ssh.HMACSHA1)
		config.HostKeyAlgorithms = append(config.HostKeyAlgorithms, ssh.KeyAlgoRSA)
	}
	var pinned ssh.PublicKey
	if len(login.HostKey) > 0 {
		if pinned, _, _, _, err = ssh.ParseAuthorizedKey(login.HostKey); err != nil {
			return nil, fmt.Errorf("the host key: %w", err)
		}
		// A guest with several keys must show this one.
		config.HostKeyAlgorithms = slices.DeleteFunc(config.HostKeyAlgorithms, func(name string) bool {
			return name != pinned.Type() &&
				(pinned.Type() != ssh.KeyAlgoRSA || name != ssh.KeyAlgoRSASHA256 && name != ssh.KeyAlgoRSASHA512)
		})
	}
	config.HostKeyCallback = func(host string, addr net.Addr, key ssh.PublicKey) error {
		if pinned == nil {
			pinned = key
		}
		if err := ssh.FixedHostKey(pinned)(host, addr, key); err != nil {
			return refusal{fmt.Errorf("the guest's host key %s is not the pinned one", ssh.FingerprintSHA256(key))}
		}
		c.HostKey = ssh.MarshalAuthorizedKey(key)
		return nil
	}
	return config, nil
}

func (c *Conn) handshake(ctx context.Context, address string, config *ssh.ClientConfig) error {
	tcp, err := (&net.Dialer{}).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { tcp.Close() })() // ClientConfig.Timeout covers only the connect
	conn, channels, requests, err := ssh.NewClientConn(tcp, address, config)
	if err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.client = ssh.NewClient(conn, channels, requests)
	}
	return err
}

func asRefusal(err error, login image.Login) error {
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused
	}
	if mismatch, ok := errors.AsType[*ssh.AlgorithmNegotiationError](err); ok {
		if slices.Equal(mismatch.RequestedAlgorithms, []string{"ssh-dss"}) {
			return fmt.Errorf("the guest offers only a DSA host key: "+
				"add \"HostKey /etc/ssh/ssh_host_rsa_key\" to its sshd_config: %w", err)
		}
		return err
	}
	if strings.Contains(err.Error(), "unable to authenticate") { // the library has no type for it
		return fmt.Errorf("the guest refuses the key for user %s: %w", login.User, err)
	}
	return nil
}

// Close ends the connection.
func (c *Conn) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.direct != nil {
		c.direct.Close()
	}
	if c.client != nil {
		c.client.Close()
	}
}

// watch is guard for an f that needs SSH.
func (c *Conn) watch(ctx context.Context, f func() error) error {
	if c.client == nil {
		if err := c.logIn(ctx); err != nil {
			return err
		}
	}
	return c.guard(ctx, func(context.Context) error { return f() })
}

// guard runs f, and closes the connection, which is the only way to stop f, if
// ctx ends or the guest stops answering. Keep-alives are rare, since the guest
// answers them in the time of a sample.
func (c *Conn) guard(ctx context.Context, f func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := c.target.Watchdog
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(watchdog / 4):
			}
			silent := time.AfterFunc(watchdog,
				func() { cancel(fmt.Errorf("the guest has not answered for %v", watchdog)) })
			c.ping(ctx)
			silent.Stop()
		}
	}()
	stop := context.AfterFunc(ctx, c.Close)
	err := f(ctx)
	if !stop() {
		return context.Cause(ctx)
	}
	return err
}
