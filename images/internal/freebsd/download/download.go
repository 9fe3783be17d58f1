// Package download fetches files over HTTP, politely: one request at a time
// for each caller, under its own name, and with growing pauses after a failure.
package download

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"sync"
	"time"
)

const (
	attempts = 4 // in a row that bring no new byte
	// retryHostAfter is how long a host that was given up on is not asked again, so that
	// several releases do not each wait for it.
	retryHostAfter = 5 * time.Minute
)

// A Client downloads files. It is safe for concurrent use.
type Client struct {
	Contact time.Duration // for a host's first answer, retries included
	Stall   time.Duration // for each later answer or byte; also the longest pause
	Backoff time.Duration // the first pause; each next one is twice as long

	http  *http.Client
	mu    sync.Mutex
	hosts map[string]host
}

// A host is what has been learnt of one server.
type host struct {
	answered bool
	failure  error
	failedAt time.Time
}

// New returns a client that takes its proxy from the environment, and gives up
// on two silent hosts well within half a minute.
func New() *Client {
	return &Client{
		Contact: 10 * time.Second, Stall: 30 * time.Second, Backoff: 500 * time.Millisecond,
		// Servers label a file by its suffix, so a piece named .gz or .br must not be decoded.
		http:  &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableCompression: true, IdleConnTimeout: time.Minute}},
		hosts: map[string]host{},
	}
}

// ErrUnreachable means that the server, or the way to it, is at fault.
var ErrUnreachable = errors.New("cannot reach")

// Fetch makes the file at path a copy of the one at u, going on from what it
// already holds. It stops one byte past limit. The error matches ErrUnreachable,
// or fs.ErrNotExist if the server has no such file, or else is the host's own.
func (c *Client) Fetch(ctx context.Context, u *url.URL, path string, limit int64) error {
	unreachable := func(cause error) error { return fmt.Errorf("%w %s: %w", ErrUnreachable, u.Redacted(), cause) }
	if h := c.recall(u); h.failure != nil && time.Since(h.failedAt) < retryHostAfter {
		return unreachable(h.failure)
	}
	contactBy := time.Now().Add(c.Contact)
	stallLimit := func() time.Duration {
		if c.recall(u).answered {
			return c.Stall
		}
		return time.Until(contactBy)
	}
	var most int64
	for failures := 0; ; {
		size, err := c.attempt(ctx, u, path, limit, stallLimit())
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		fault, remote := errors.AsType[*fault](err)
		if !remote {
			return err
		}
		if fault.final {
			return unreachable(fault)
		}
		if size > most {
			most, failures = size, 0
		}
		pause := max(c.Backoff<<failures, fault.retryAfter)
		if failures++; failures == attempts || pause >= stallLimit() {
			c.learn(u, host{failure: fault, failedAt: time.Now()})
			return unreachable(fault)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

func (c *Client) recall(u *url.URL) host {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.hosts[u.Host]
}

func (c *Client) learn(u *url.URL, h host) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hosts[u.Host] = h
}

// A missingError is the server's word that it has no such file.
type missingError struct{ url, status string }

func (e missingError) Error() string { return fmt.Sprintf("%s is missing (%s)", e.url, e.status) }
func (missingError) Unwrap() error   { return fs.ErrNotExist }
