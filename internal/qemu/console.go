package qemu

import (
	"io"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/slowsince/slowsince/internal/process"
)

const (
	maxLine       = 512
	maxConsoleLog = 4 << 20
)

// deadEnds are what a guest, or QEMU, prints when no waiting will help.
var deadEnds = []struct {
	sign    *regexp.Regexp
	meaning string
}{
	{regexp.MustCompile(`^panic: |^Fatal trap \d+:|^(\[[ \d.]+\] )?Kernel panic - not syncing`), "the guest's kernel panicked"},
	{regexp.MustCompile(`^mountroot>`), "the guest's kernel cannot mount its root (mountroot>)"},
	{regexp.MustCompile(`^Enter (full pathname of shell|root password, or)|^Give root password for maintenance|^\(initramfs\)`), "the guest stopped at a single-user prompt"},
	{regexp.MustCompile(`^BTX halted|^can't load 'kernel'|^No /boot/loader|^grub rescue>`), "the guest's boot loader gave up"},
	{regexp.MustCompile(`^calcru: negative time`), "the guest's clock runs backwards"},
	{regexp.MustCompile(`^KVM internal error|^KVM: entry failed`), "KVM cannot run this guest"},
}

// DeadEnd returns what a console line means if it shows that the guest is
// lost, and "" otherwise.
func DeadEnd(line string) string {
	for _, d := range deadEnds {
		if d.sign.MatchString(line) {
			return d.meaning
		}
	}
	return ""
}

// A console takes one stream of a VM's output. It logs it, up to a limit, and
// watches for dead ends.
type console struct {
	log    io.Writer
	tail   *process.Tail
	onLine func(string)
	onDead func(meaning string)

	mu     sync.Mutex
	line   []byte
	logged int
	heard  time.Time
}

func (c *console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.heard = time.Now()
	if c.log != nil && c.logged < maxConsoleLog {
		c.logged += len(p)
		_, _ = c.log.Write(p) // a log that cannot be written must not stall the guest
	}
	for _, b := range p {
		switch {
		case b == '\n':
			c.check()
			_, _ = c.tail.Write(append(c.line, '\n'))
			if c.onLine != nil {
				c.onLine(string(c.line))
			}
			c.line = c.line[:0]
		case b == '\b': // the loader's spinner
			c.line = c.line[:max(len(c.line)-1, 0)]
		case b != '\r' && b != 0 && len(c.line) < maxLine:
			c.line = append(c.line, b)
		}
	}
	c.check() // a prompt has no newline
	return len(p), nil
}

func (c *console) check() {
	if meaning := DeadEnd(string(c.line)); meaning != "" {
		c.onDead(meaning)
	}
}

// lastLines returns the end of the output.
func (c *console) lastLines(n int) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	lines := strings.Split(strings.TrimSpace(c.tail.String()+string(c.line)), "\n")
	return strings.Join(lines[max(len(lines)-n, 0):], "\n")
}

func (c *console) lastHeard() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.heard
}
