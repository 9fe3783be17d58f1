// Package agent reads the lines that the guest's agent prints, and judges the
// guest's clock by them. A guest can print anything, so nothing is trusted.
package agent

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
)

// maxSeconds is far above any time limit, and below what overflows.
const maxSeconds = 1e9

// A line is a kind and then NAME=VALUE fields. The first error sticks.
type line struct {
	fields map[string]string
	err    error
}

// parse reads the last line of output.
func parse(output, kind string) *line {
	output = strings.TrimSpace(output)
	words := strings.Fields(output[strings.LastIndexByte(output, '\n')+1:])
	l := &line{fields: map[string]string{}}
	if len(words) == 0 || words[0] != kind {
		l.err = fmt.Errorf("the agent printed no %s line but %.200q", kind, output)
		return l
	}
	for _, word := range words[1:] {
		name, value, _ := strings.Cut(word, "=")
		l.fields[name] = value
	}
	return l
}

func (l *line) refuse(name string) {
	if l.err != nil {
		return
	}
	l.err = fmt.Errorf("the agent printed %s=%.40q", name, l.fields[name])
	if l.fields[name] == "-1" {
		l.err = fmt.Errorf("the guest's clock runs backwards (%s is negative)", name)
	}
}

func (l *line) count(name string) int64 {
	n, err := strconv.ParseInt(l.fields[name], 0, 64)
	if err != nil || n < 0 {
		l.refuse(name)
	}
	return n
}

func (l *line) seconds(name string, limit float64) float64 {
	s, err := strconv.ParseFloat(l.fields[name], 64)
	if err != nil || !(s >= 0 && s <= limit) {
		l.refuse(name)
	}
	return s
}

func (l *line) bytes(name, digits string) string {
	data, err := hex.DecodeString(digits)
	if err != nil {
		l.refuse(name)
	}
	return string(data)
}

// list reads a field of hexadecimal entries, each of which ends with a comma.
func (l *line) list(name string) (entries []string) {
	for entry := range strings.SplitSeq(l.fields[name], ",") {
		if text := l.bytes(name, entry); text != "" {
			entries = append(entries, text)
		}
	}
	return entries
}

// nanoseconds reads a count of them, as seconds.
func (l *line) nanoseconds(name string) float64 { return float64(l.count(name)) / 1e9 }

func (l *line) has(name string) bool {
	_, present := l.fields[name]
	return present
}

// Where our files are in a guest. FreeBSD and Debian may empty /tmp at boot.
const (
	Dir  = "/var/tmp/slowsince"
	Path = Dir + "/agent"
)
