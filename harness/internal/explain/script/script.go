// Package script has what explain's parts share for running their scripts in a guest.
package script

import (
	"fmt"
	"io"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/provision/remote"
)

// With returns a script that starts with the given arguments.
func With(script string, args ...string) string {
	set := "set --"
	for _, arg := range args {
		set += " " + remote.Quote(arg)
	}
	return set + "\n" + script
}

// maxAnswer is ample: a line for each of 3000 packages is a quarter of it.
const maxAnswer = 4 << 20

// An Answer is a guest's text, which must be short.
type Answer struct{ text strings.Builder }

func (a *Answer) Write(p []byte) (int, error) {
	if a.text.Len()+len(p) > maxAnswer {
		return 0, tooLong(maxAnswer)
	}
	return a.text.Write(p)
}

func (a *Answer) String() string { return a.text.String() }

// Bounded returns a writer that fails once a guest has sent more than limit bytes.
func Bounded(w io.Writer, limit int64) io.Writer { return &bounded{w, limit, limit} }

type bounded struct {
	w           io.Writer
	limit, left int64
}

func (b *bounded) Write(p []byte) (int, error) {
	if b.left -= int64(len(p)); b.left < 0 {
		return 0, tooLong(b.limit)
	}
	return b.w.Write(p)
}

func tooLong(limit int64) error { return fmt.Errorf("the guest's answer is over %d MB", limit>>20) }
