package download

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
)

const userAgent = "slowsince (+https://github.com/slowsince/slowsince)"

// A fault is a failed attempt that the host is not to blame for.
type fault struct {
	error
	final      bool // asking again would not help
	retryAfter time.Duration
}

var errSilent = errors.New("the server does not answer")

// attempt makes one request, and returns the size that the file then has.
func (c *Client) attempt(ctx context.Context, u *url.URL, path string, limit int64, stallLimit time.Duration) (size int64, err error) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	defer func() {
		if closeErr := f.Close(); err == nil {
			err = closeErr
		}
	}()
	if size, err = f.Seek(0, io.SeekEnd); err != nil {
		return 0, err
	}

	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	watchdog := time.AfterFunc(stallLimit, func() { abort(errSilent) })
	defer watchdog.Stop()
	resp, err := c.get(ctx, u, size)
	if err != nil {
		return size, err
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusOK { // the whole file, whatever was asked for
		if size, err = 0, f.Truncate(0); err != nil {
			return 0, err
		}
	}
	body := watched{resp.Body, func() { watchdog.Reset(c.Stall) }}
	n, err := io.Copy(f, io.LimitReader(body, limit+1-size))
	if _, host := errors.AsType[*fs.PathError](err); err != nil && !host {
		err = &fault{error: fmt.Errorf("the transfer broke off after %d bytes: %w", size+n, err)}
	}
	return size + n, err
}

// get returns a response that holds the file from offset on, or all of it.
func (c *Client) get(ctx context.Context, u *url.URL, offset int64) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", userAgent)
	if offset > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, &fault{error: errors.Unwrap(err)} // the wrapper only repeats the URL
	}
	code := resp.StatusCode
	status := strings.TrimSpace(fmt.Sprintf("%d %s", code, http.StatusText(code)))
	resumed := code == http.StatusPartialContent && strings.HasPrefix(resp.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", offset))
	if code == http.StatusOK || resumed {
		c.learn(u, host{answered: true})
		return resp, nil
	}
	resp.Body.Close()
	switch {
	case offset > 0 && (code == http.StatusPartialContent || code == http.StatusRequestedRangeNotSatisfiable):
		return c.get(ctx, u, 0)
	case code == http.StatusNotFound || code == http.StatusGone:
		return nil, missingError{u.Redacted(), status}
	}
	passing := code >= 500 || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout
	return nil, &fault{error: errors.New("the server answers " + status), final: !passing, retryAfter: retryAfter(resp.Header)}
}

func retryAfter(h http.Header) time.Duration {
	value := h.Get("Retry-After")
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	seconds, _ := strconv.ParseUint(value, 10, 31) // 0 if there is none
	return time.Duration(seconds) * time.Second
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
