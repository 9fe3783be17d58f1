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
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"github.com/slowsince/slowsince/internal/image"
)

const redialPause = 50 * time.Millisecond

// A Conn is a logged-in connection. It is for one goroutine at a time.
type Conn struct {
	// HostKey is the key that the guest showed, in authorized_keys form.
	HostKey []byte

	client   *ssh.Client
	watchdog time.Duration
	shell    string // the command that gives a root shell
	commands io.Writer
	replies  *bufio.Reader
	files    *sftp.Client // nil until needed
}

// A refusal is an answer that trying again will not change.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// Dial logs in, trying until ctx ends. watchdog is how long the guest may
// later leave a keep-alive unanswered.
//
// QEMU's user network accepts a connection whether or not the guest listens,
// and keeps knocking at the guest for it. So one attempt is made at a time and
// none is abandoned: a stale one would start an sshd in the middle of a sample.
func Dial(ctx context.Context, address string, login image.Login, shell string, watchdog time.Duration) (*Conn, error) {
	c := &Conn{watchdog: watchdog, shell: shell}
	if login.User != "root" {
		c.shell = "sudo -n " + shell
	}
	config, err := c.config(login)
	if err != nil {
		return nil, err
	}
	for {
		if err = c.handshake(ctx, address, config); err == nil {
			break
		}
		if refused := asRefusal(err, login); refused != nil {
			return nil, refused
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(redialPause):
		}
	}
	if err := c.watch(ctx, c.startShell); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Conn) config(login image.Login) (*ssh.ClientConfig, error) {
	signer, err := ssh.ParsePrivateKey(login.Key)
	if err != nil {
		return nil, fmt.Errorf("the SSH key must be a private key without a passphrase: %w", err)
	}
	known := ssh.SupportedAlgorithms()
	config := &ssh.ClientConfig{User: login.User, Auth: []ssh.AuthMethod{ssh.PublicKeys(signer)}, HostKeyAlgorithms: known.HostKeys}
	// X25519 goes first: the post-quantum default costs an emulated guest more.
	config.KeyExchanges = append([]string{ssh.KeyExchangeCurve25519}, known.KeyExchanges...)
	if login.Legacy {
		// Group 1 and not group exchange, which would offer a group too small to accept.
		config.KeyExchanges = append(config.KeyExchanges, ssh.InsecureKeyExchangeDH1SHA1, ssh.InsecureKeyExchangeDH14SHA1)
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
			return name != pinned.Type() && (pinned.Type() != ssh.KeyAlgoRSA || name != ssh.KeyAlgoRSASHA256 && name != ssh.KeyAlgoRSASHA512)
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
			return fmt.Errorf("the guest offers only a DSA host key: add \"HostKey /etc/ssh/ssh_host_rsa_key\" to its sshd_config: %w", err)
		}
		return err
	}
	if strings.Contains(err.Error(), "unable to authenticate") { // the library has no type for it
		return fmt.Errorf("the guest refuses the key for user %s: %w", login.User, err)
	}
	return nil
}

// Close ends the connection.
func (c *Conn) Close() { _ = c.client.Close() }

// watch runs f, and closes the connection, which is the only way to stop f, if
// ctx ends or the guest stops answering. Keep-alives are rare, since the guest
// answers them in the time of a sample.
func (c *Conn) watch(ctx context.Context, f func() error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := c.watchdog
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(watchdog / 4):
			}
			silent := time.AfterFunc(watchdog, func() { cancel(fmt.Errorf("the guest has not answered for %v", watchdog)) })
			_, _, _ = c.client.SendRequest("keepalive@openssh.com", true, nil) // a refusal is an answer too
			silent.Stop()
		}
	}()
	stop := context.AfterFunc(ctx, c.Close)
	err := f()
	if !stop() {
		return context.Cause(ctx)
	}
	return err
}
