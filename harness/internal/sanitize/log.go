package sanitize

import (
	"fmt"
	"io"
	"sync"
)

// A Log is an output stream that a CI system cannot take for commands. GitHub obeys a line that begins with "::",
// and it, Azure and TeamCity obey "##[", "##vso[" and "##teamcity[" anywhere. A Log spells out the last character
// of each, in a way that JSON, XML and HTML read back as that character.
type Log struct {
	w      io.Writer
	mu     sync.Mutex
	escape string // the format for one character, chosen by the stream's first
	column column
	hashes int // how many "#" came last, with only letters since if there were two
}

// A column is how far the line has come towards a leading "::".
type column int

const (
	inIndent column = iota
	afterColon
	inText
)

// NewLog returns a Log that writes to w.
func NewLog(w io.Writer) *Log { return &Log{w: w} }

// Unguarded returns the stream under w if that is a Log, and else w.
func Unguarded(w io.Writer) io.Writer {
	if log, ok := w.(*Log); ok {
		return log.w
	}
	return w
}

// Write holds nothing back, and finds a command however it is split over calls.
func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	out := make([]byte, 0, len(p))
	for _, b := range p {
		if l.escape == "" && b == '<' {
			l.escape = "&#%d;"
		} else if l.escape == "" {
			l.escape = `\u%04x`
		}
		if b == '[' && l.hashes == 2 || b == ':' && l.column == afterColon {
			out = fmt.Appendf(out, l.escape, b)
		} else {
			out = append(out, b)
		}
		l.advance(b)
	}
	if _, err := l.w.Write(out); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (l *Log) advance(b byte) {
	if b >= 0x80 { // a runner trims Unicode's spaces, and may pass over characters of no width
		return
	}
	switch {
	case b == '\n' || b == '\r':
		l.column = inIndent
	case l.column == inIndent && b == ':':
		l.column = afterColon
	case b > ' ' || l.column == afterColon:
		l.column = inText
	}
	if letter := b | 0x20; b == '#' {
		l.hashes = min(l.hashes+1, 2)
	} else if l.hashes < 2 || letter < 'a' || letter > 'z' {
		l.hashes = 0
	}
}
