// Package agent reads the lines that the guest's agent prints, and judges the
// guest's clock by them. A guest can print anything, so nothing is trusted.
package agent

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/record"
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

// A Result is one run of a command.
type Result struct {
	record.Sample
	Stderr string // its end
	// Shown is the start of stdout, or nil if the agent did not print it.
	Shown *string
	// Casualties is nil if the guest's kernel keeps no accounts.
	Casualties []Casualty
}

// ParseResult reads the output of "agent time" or "agent do".
func ParseResult(output string) (Result, error) {
	l := parse(output, "sample")
	o := Result{Sample: record.Sample{
		Real: l.seconds("real", maxSeconds), User: l.seconds("user", maxSeconds), Sys: l.seconds("sys", maxSeconds),
		MaxRSS: l.count("maxrss"), MinorFault: l.count("minflt"), MajorFault: l.count("majflt"), BlocksIn: l.count("inblock"),
		Voluntary: l.count("nvcsw"), Forced: l.count("nivcsw"),
		Exit: int(l.count("exit")), TimedOut: l.count("timeout") != 0, Output: l.count("output"),
	}}
	o.Digest = fmt.Sprintf("%x", l.bytes("digest", fmt.Sprintf("%.16s", l.fields["digest"])))
	for name, figure := range map[string]*int64{"disk": &o.DiskRequests, "flushes": &o.DiskFlushes, "servers": &o.ServerRSS} {
		if l.fields[name] != "" {
			*figure = l.count(name)
		}
	}
	if l.fields["idle"] != "" {
		o.Idle = new(l.seconds("idle", maxSeconds))
	}
	if list, kept := l.fields["casualties"]; kept {
		o.Casualties = []Casualty{}
		for entry := range strings.SplitSeq(list, ",") {
			if text := l.bytes("casualties", entry); text != "" {
				o.Casualties = append(o.Casualties, Casualty{Status: int(text[0]), Name: text[1:]})
			}
		}
	}
	for line := range strings.Lines(output) {
		if text, ok := strings.CutPrefix(strings.TrimSpace(line), "stdout text="); ok {
			o.Shown = new(*cmp.Or(o.Shown, new("")) + l.bytes("stdout", text))
		}
	}
	if o.Stderr = l.bytes("stderr", l.fields["stderr"]); l.err == nil && o.Real < 1e-9 {
		l.err = fmt.Errorf("the guest's clock stands still: a command took no time")
	}
	return o, l.err
}
