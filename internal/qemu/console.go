package qemu

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slowsince/slowsince/internal/process"
)

const (
	maxLine       = 512
	maxConsoleLog = 4 << 20

	// An excerpt is the last lines. That of a dead end goes on after it, since a
	// panic's first line is followed by its details.
	linesBefore, linesAfter = 20, 50
	panicPause, panicLimit  = time.Second, 10 * time.Second

	// sshdCrashes is how many of them show that no login will work.
	sshdCrashes = 5
)

// deadEnds are what a guest, or QEMU, prints when no waiting will help.
var deadEnds = []struct {
	sign    *regexp.Regexp
	meaning string
}{
	{regexp.MustCompile(`^panic: |^Fatal trap \d+:|^(\[[ \d.]+\] )?Kernel panic - not syncing`),
		"the guest's kernel panicked"},
	{regexp.MustCompile(`^mountroot>`), "the guest's kernel cannot mount its root (mountroot>)"},
	{regexp.MustCompile(`^Enter (full pathname of shell|root password, or)|^Give root password for maintenance|^\(initramfs\)`), "the guest stopped at a single-user prompt"},
	{regexp.MustCompile(`^BTX halted|^can't load 'kernel'|^No /boot/loader|^grub rescue>`),
		"the guest's boot loader gave up"},
	{regexp.MustCompile(`^CPU doesn't support long mode`),
		`the disk holds an amd64 system: give the release "arch: amd64"`},
	{regexp.MustCompile(`WARNING: failed (precmd routine for|to start) sshd`), "the guest's sshd does not start"},
	{regexp.MustCompile(`^calcru: negative time`), "the guest's clock runs backwards"},
	{regexp.MustCompile(`^KVM internal error|^KVM: entry failed`), "KVM cannot run this guest"},
}

// sshdCrash is what FreeBSD's kernel, or Linux, prints when an sshd dies.
var sshdCrash = regexp.MustCompile(`\(sshd[\w-]*\), (jid \d+, )?uid \d+: exited on signal|sshd[\w-]*\[\d+\]:? (segfault|trap|general protection)`)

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

	mu      sync.Mutex
	line    []byte
	logged  int
	heard   time.Time
	crashes int
	lost    []string // the lines around the first dead end; nil until then
	closed  bool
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
			c.endLine()
		case b == '\b': // the loader's spinner
			c.line = c.line[:max(len(c.line)-1, 0)]
		case b != '\r' && b != 0 && len(c.line) < maxLine:
			c.line = append(c.line, b)
		}
	}
	c.check() // a prompt has no newline
	return len(p), nil
}

func (c *console) endLine() {
	c.check()
	if sshdCrash.Match(c.line) {
		if c.crashes++; c.crashes == sshdCrashes {
			c.giveUp(fmt.Sprintf("the guest's sshd dies at every login: %q", c.line))
		}
	}
	if c.lost != nil && len(c.lost) < linesBefore+linesAfter {
		c.lost = append(c.lost, string(c.line))
	}
	_, _ = c.tail.Write(append(c.line, '\n'))
	if c.onLine != nil {
		c.onLine(string(c.line))
	}
	c.line = c.line[:0]
}

func (c *console) check() {
	if meaning := DeadEnd(string(c.line)); meaning != "" {
		c.giveUp(meaning)
	}
}

func (c *console) giveUp(meaning string) {
	if c.lost == nil {
		c.lost = endOf(c.tail.String(), linesBefore)
	}
	c.onDead(meaning)
}

func endOf(text string, n int) []string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return lines[max(len(lines)-n, 0):]
}

// lastLines returns the end of the output.
func (c *console) lastLines(n int) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return strings.Join(endOf(c.tail.String()+string(c.line), n), "\n")
}

// excerpt returns the lines that say most about a failure. A dead end is seen at
// its first word, so this waits for the guest to finish what it is printing.
func (c *console) excerpt() string {
	for deadline := time.Now().Add(panicLimit); c.stillPrinting() && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
	c.mu.Lock()
	lost := slices.Clone(c.lost)
	if lost != nil && len(lost) < linesBefore+linesAfter {
		lost = append(lost, string(c.line))
	}
	c.mu.Unlock()
	if lost == nil {
		return c.lastLines(linesBefore)
	}
	return strings.TrimSpace(strings.Join(lost, "\n"))
}

func (c *console) stillPrinting() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lost != nil && !c.closed && len(c.lost) < linesBefore+linesAfter && time.Since(c.heard) < panicPause
}

// close says that no more will be written.
func (c *console) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
}

func (c *console) lastHeard() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.heard
}
