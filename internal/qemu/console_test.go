package qemu

import (
	"bytes"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/internal/process"
)

func TestDeadEndsAreSeenAtOnce(t *testing.T) {
	for output, want := range map[string]string{
		"ad0: attached\r\n\r\nFatal trap 12: page fault while in kernel mode\r\n": "panicked",
		"|\b/\b-\bpanic: no init\r\n":                                            "panicked",
		"[    1.250000] Kernel panic - not syncing: Attempted to kill init!\r\n": "panicked",
		"  <empty line>       Abort manual input\r\n\r\nmountroot> ":             "cannot mount",
		"Enter full pathname of shell or RETURN for /bin/sh: ":                   "single-user",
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
