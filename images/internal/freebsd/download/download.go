// Package download fetches files over HTTP, and goes on where a transfer broke off.
package download

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/slowsince/slowsince/internal/secret"
)

const (
	userAgent = "slowsince (+https://github.com/slowsince/slowsince)"
	attempts  = 4 // for each request
	// retryHostAfter is how long a host that was given up on is not asked again, so that
	// several releases do not each wait for it.
	retryHostAfter = 5 * time.Minute
)

// ErrUnreachable means that the server, or the way to it, is at fault.
var ErrUnreachable = errors.New("cannot reach")

var errSilent = errors.New("the server does not answer")

// A Client downloads files. It is safe for concurrent use.
type Client struct {
	http  *retryablehttp.Client
	stall time.Duration
	down  sync.Map // the error of each host that was given up on
}

// New returns a client that takes its proxy from the environment. It waits patience for
// an answer and three times that within a transfer. Its pauses start at a twentieth of it.
func New(patience time.Duration) *Client {
	return &Client{stall: 3 * patience, http: &retryablehttp.Client{
		HTTPClient: &http.Client{Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: patience}).DialContext,
			TLSHandshakeTimeout: patience, ResponseHeaderTimeout: patience, IdleConnTimeout: time.Minute,
			// Servers label a file by its suffix, so a piece named .gz or .br must not be decoded.
			DisableCompression: true,
		}},
		RetryMax: attempts - 1, RetryWaitMin: patience / 20, RetryWaitMax: 3 * patience,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
		CheckRetry: func(ctx context.Context, resp *http.Response, err error) (bool, error) {
			if os.IsTimeout(err) { // the next mirror is a better bet
				return false, errSilent
			}
			return retryablehttp.DefaultRetryPolicy(ctx, resp, err)
		},
		Backoff: func(least, most time.Duration, attempt int, resp *http.Response) time.Duration {
			return min(most, retryablehttp.DefaultBackoff(least, most, attempt, resp)) // Retry-After may be hours
		},
	}}
}

// Fetch makes the file at path a copy of the one at u, going on from what it
// already holds. It stops one byte past limit. The error matches ErrUnreachable,
// or fs.ErrNotExist if the server has no such file, or else is the host's own.
func (c *Client) Fetch(ctx context.Context, u *url.URL, path string, limit int64) (err error) {
	if cause, down := c.down.Load(u.Host); down {
		return fmt.Errorf("%w %s: %s", ErrUnreachable, secret.URL(u.String()), cause)
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	for most := int64(-1); ; {
		size, seekErr := f.Seek(0, io.SeekEnd)
		if seekErr != nil {
			return seekErr
		}
		if size <= most { // a transfer is taken up again only while it gains
			break
		}
		most, err = size, c.transfer(ctx, u, f, size, limit)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if _, host := errors.AsType[*fs.PathError](err); err == nil || host || errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if !errors.As(err, new(refusal)) {
		c.down.Store(u.Host, err)
		time.AfterFunc(retryHostAfter, func() { c.down.Delete(u.Host) })
	}
	return fmt.Errorf("%w %s: %w", ErrUnreachable, secret.URL(u.String()), err)
}

// transfer adds to f, which has size bytes, what one answer brings.
func (c *Client) transfer(ctx context.Context, u *url.URL, f *os.File, size, limit int64) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	req, err := retryablehttp.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return err
	}
	req.Header.Set("User-Agent", userAgent)
	if size > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", size))
	}
	resp, err := c.http.Do(req)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err // the wrapper only repeats the URL
	} else if err != nil {
		return err
	}
	defer resp.Body.Close()
	code := resp.StatusCode
	status := strings.TrimSpace(fmt.Sprint(code, " ", http.StatusText(code)))
	switch resumed := strings.HasPrefix(resp.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", size)); {
	case code == http.StatusPartialContent && resumed:
	case code == http.StatusOK: // the whole file, whatever was asked for
		size = 0
	case size > 0 && (code == http.StatusPartialContent || code == http.StatusRequestedRangeNotSatisfiable):
		return c.transfer(ctx, u, f, 0, limit)
	case code == http.StatusNotFound || code == http.StatusGone:
		return missingError{secret.URL(u.String()), status}
	case code == http.StatusForbidden || code == http.StatusUnauthorized:
		return refusal{errors.New("the server answers " + status)}
	default:
		return errors.New("the server answers " + status)
	}
	if err := f.Truncate(size); err != nil {
		return err
	}
	watchdog := time.AfterFunc(c.stall, func() { abort(errSilent) })
	defer watchdog.Stop()
	n, err := io.Copy(f, io.LimitReader(watched{resp.Body, func() { watchdog.Reset(c.stall) }}, limit+1-size))
	if err != nil {
		return fmt.Errorf("the transfer broke off after %d bytes: %w", size+n, err)
	}
	return nil
}

// A watched reader tells a watchdog of each read.
type watched struct {
	io.Reader
	alive func()
}

func (w watched) Read(p []byte) (int, error) {
	w.alive()
	return w.Reader.Read(p)
}

// A refusal is about one file, not its host. Object stores answer so for a file that they lack.
type refusal struct{ error }

// A missingError is the server's word that it has no such file.
type missingError struct{ url, status string }

func (e missingError) Error() string { return fmt.Sprintf("%s is missing (%s)", e.url, e.status) }
func (missingError) Unwrap() error   { return fs.ErrNotExist }
