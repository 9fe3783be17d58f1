package qemu

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slowsince/slowsince/internal/process"
)

func TestDeadEndsAreSeenAtOnce(t *testing.T) {
	for output, want := range map[string]string{
		"ad0: attached\r\n\r\nFatal trap 12: page fault while in kernel mode\r\n": "panicked",
		"|\b/\b-\bpanic: no init\r\n":                                            "panicked",
		"[    1.250000] Kernel panic - not syncing: Attempted to kill init!\r\n": "panicked",
		"  <empty line>       Abort manual input\r\n\r\nmountroot> ":             "cannot mount",
		"Enter full pathname of shell or RETURN for /bin/sh: ":                   "single-user",
		"CPU doesn't support long mode\r\n":                                      "arch: amd64",
		"/etc/rc: WARNING: failed precmd routine for sshd\r\n":                   "sshd does not start",
		"KVM internal error. Suberror: 1\n":                                      "KVM",
		"calcru: negative time of -5 usec for pid 9 (sh)\r\n":                    "backwards",
		"Command line: quiet panic=-1\r\nsavecore: no panic: no dump\r\nlogin: ": "",
	} {
		got := ""
		c := &console{tail: process.NewTail(100), onDead: func(meaning string) { got = meaning }}
		for i := range len(output) { // a serial line gives a byte at a time
			_, _ = c.Write([]byte{output[i]})
		}
		if !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}

func TestAFloodIsBounded(t *testing.T) {
	var log bytes.Buffer
	c := &console{log: &log, tail: process.NewTail(100), onDead: func(string) {}}
	for range 2 * maxConsoleLog >> 16 {
		_, _ = c.Write(bytes.Repeat([]byte("x"), 1<<16))
	}
	if log.Len() > maxConsoleLog || len(c.lastLines(5)) > maxLine {
		t.Errorf("kept %d bytes of log and %d of tail", log.Len(), len(c.lastLines(5)))
	}
}

func TestAnSSHDThatKeepsDyingIsADeadEnd(t *testing.T) {
	for line, dead := range map[string]bool{
		"pid 412 (sshd), uid 0: exited on signal 6 (core dumped)":          true,
		"[   9.1] sshd-session[97]: segfault at 0 ip 00007f error 4":       true,
		"[   9.1] traps: sshd[97] trap invalid opcode ip:55 sp:7f error:0": true,
		"pid 412 (grep), uid 0: exited on signal 11":                       false,
		"Dec 25 05:53:41 guest sshd[602]: error: no more sessions":         false,
	} {
		got := ""
		c := &console{tail: process.NewTail(100), onDead: func(meaning string) { got = meaning }}
		if fmt.Fprintln(c, line); got != "" {
			t.Errorf("one crash gave %q", got)
		}
		if fmt.Fprint(c, strings.Repeat(line+"\r\n", sshdCrashes)); strings.Contains(got, line) != dead {
			t.Errorf("%q: got %q", line, got)
		}
	}
}

func TestAPanicsExcerptIsWhole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &console{tail: process.NewTail(8192), onDead: func(string) {}}
		fmt.Fprint(c, strings.Repeat("booting\r\n", 100)+"last words\r\npanic: ")
		go func() {
			for _, text := range append([]string{"page fault\r\n"}, slices.Repeat([]string{"a frame\r\n"}, 30)...) {
				time.Sleep(100 * time.Millisecond)
				fmt.Fprint(c, text)
			}
			fmt.Fprint(c, "Uptime: 1s")
		}()
		if got := c.excerpt(); !strings.Contains(got, "last words\npanic: page fault\n") || !strings.HasSuffix(got, "a frame\nUptime: 1s") {
			t.Errorf("got %q", got)
		}
	})
}
