// Package script has what explain's parts share for running their scripts in a guest.
package script

import (
	"fmt"
	"io"

	"github.com/dustin/go-humanize"

	"github.com/slowsince/slowsince/internal/process"
)

// With returns a script that starts with the given arguments.
func With(script string, args ...string) string {
	return "set -- " + process.Quote(args...) + "\n" + script
}

// MaxAnswer bounds a guest's text. It is ample: a line for each of 3000 packages is a quarter of it.
const MaxAnswer = 4 << 20

// Bounded returns a writer that fails once a guest has sent more than limit bytes.
func Bounded(w io.Writer, limit int64) io.Writer { return &bounded{w, limit, limit} }

type bounded struct {
	w           io.Writer
	limit, left int64
}

func (b *bounded) Write(p []byte) (int, error) {
	if b.left -= int64(len(p)); b.left < 0 {
		return 0, fmt.Errorf("the guest's answer is over %s", humanize.IBytes(uint64(b.limit)))
	}
	return b.w.Write(p)
}
