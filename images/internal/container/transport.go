package container

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	// silence is how long a registry may send nothing, and the longest wait that it may ask for.
	silence = 30 * time.Second
	// maxTries is how often in a row a download is taken up again without getting a new byte.
	maxTries = 3
)

// errCut marks a download that broke off, as against content that is wrong.
var errCut = errors.New("the connection broke")

// A persistent transport waits as long as a busy registry asks it to, and takes a download up where it broke off.
// The library repeats only a request that got no answer or a bad status.
type persistent struct {
	inner http.RoundTripper
	pause time.Duration // grows by this much with each try that brought nothing
}

func (t persistent) RoundTrip(req *http.Request) (*http.Response, error) {
	answer, err := t.inner.RoundTrip(req)
	if err != nil || req.Method != http.MethodGet {
		return answer, err
	}
	if wait, err := strconv.Atoi(answer.Header.Get("Retry-After")); err == nil && wait <= int(silence.Seconds()) &&
		answer.StatusCode == http.StatusTooManyRequests {
		answer.Body.Close()
		sleep(req.Context(), time.Duration(wait)*time.Second)
		if answer, err = t.inner.RoundTrip(req); err != nil {
			return nil, err
		}
	}
	// A digest names one content for good, while a tag or a token may have changed by the next request.
	if answer.StatusCode == http.StatusOK && isByDigest(req) {
		answer.Body = &download{ReadCloser: answer.Body, transport: t, req: req}
	}
	return answer, nil
}

// isByDigest looks at the first request, since a registry may send its clients on to a file server.
func isByDigest(req *http.Request) bool {
	for req.Response != nil && req.Response.Request != nil {
		req = req.Response.Request
	}
	return strings.Contains(req.URL.Path, "/sha256:")
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// A download is an answer's body, which may come over several connections.
type download struct {
	io.ReadCloser
	transport persistent
	req       *http.Request
	offset    int64
	tries     int // since the last byte
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.ReadCloser.Read(p)
	if n > 0 {
		d.offset, d.tries = d.offset+int64(n), 0
	}
	if err == nil || errors.Is(err, io.EOF) {
		return n, err
	}
	for ; d.tries < maxTries && d.req.Context().Err() == nil; d.tries++ {
		sleep(d.req.Context(), time.Duration(d.tries)*d.transport.pause)
		if err = d.resume(); err == nil {
			d.tries++
			return n, nil
		}
	}
	return n, fmt.Errorf("%w after %d bytes, and %d more tries brought nothing: %w", errCut, d.offset, d.tries, err)
}

func (d *download) resume() error {
	d.Close()
	req := d.req.Clone(d.req.Context())
	req.Header.Set("Range", fmt.Sprintf("bytes=%d-", d.offset))
	answer, err := d.transport.inner.RoundTrip(req)
	if err != nil {
		return err
	}
	switch answer.StatusCode {
	case http.StatusPartialContent:
	case http.StatusOK: // the server knows no ranges
		_, err = io.CopyN(io.Discard, answer.Body, d.offset)
	default:
		err = errors.New(answer.Status)
	}
	if err != nil {
		answer.Body.Close()
		return err
	}
	d.ReadCloser = answer.Body
	return nil
}

// impatient returns a transport that gives up on a silent server, also in the middle of a layer.
func impatient(limit time.Duration) http.RoundTripper {
	dialer := &net.Dialer{Timeout: limit}
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return watchedConn{conn, limit}, nil
	}
	// A range counts the bytes as they are sent, so nothing may be compressed on the way.
	return &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: dial, DisableCompression: true}
}

type watchedConn struct {
	net.Conn
	limit time.Duration
}

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(c.limit)) // a closed connection fails the read as well
	return c.Conn.Read(p)
}

// Write renews the deadline too: the read of a kept connection began before its next request.
func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.limit))
	return c.Conn.Write(p)
}
