package agent

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/suite"
)

const (
	// mostOutputs is how many different outputs are kept from one guest: enough to show which lines vary.
	mostOutputs = 3
	// stdoutKept is how much of stdout the agent keeps, and so the most that it makes room for.
	stdoutKept = 8 << 20
)

// A Transcript follows what one command prints in one guest, so that the agent sends an output
// only when it is new. Its exported fields are kept with the guest's snapshot.
type Transcript struct {
	First *record.FirstCall
	Warm  bool // the warm-up is over, so calls are samples

	Digest         string          // of the last output that was fetched
	Size           int64           // of its stdout
	Stdout, Stderr *record.Excerpt // of the same; Stderr is nil if a sample holds all of it
	Readings       suite.Readings  // of the same
	// Whole has the digests of a stdout and a stderr that are too long to fetch. Making them would
	// add to a time, so they are from the calls of the warm-up.
	Whole [2][]string

	attached []string // the outputs that have been put on samples
}

// A Request is what the agent is to do about a command's output. The zero value asks for none of it.
type Request struct {
	Known  string // the digest of an output that it need not send
	Expect int64  // the bytes of stdout to make room for before the timing starts
	Whole  bool   // digest even what is too long to send
	// Slow takes a third of the CPU from the command. One that runs for a fixed time then gets less done.
	Slow bool
}

// Options returns the agent's options for a request.
func (r Request) Options() string {
	options := fmt.Sprint("-expect ", r.Expect)
	if r.Whole {
		options += " -whole"
	}
	if r.Slow {
		options += " -slow"
	}
	return options
}

// Request returns what to ask for in the next call.
func (t *Transcript) Request() Request {
	r := Request{Expect: min(t.Size, stdoutKept), Whole: !t.Warm, Slow: !t.Warm && t.First == nil}
	if len(t.attached) < mostOutputs || t.Readings != nil {
		r.Known = cmp.Or(t.Digest, "none")
	}
	return r
}

// readings returns the numbers in the output that the agent has sent, which may be none.
func (r Result) readings(reader suite.Reader) (suite.Readings, error) {
	out, err := r.streams[0], r.streams[1]
	readings, trouble := reader.Read(out.text, err.text)
	if len(reader.Patterns) > 0 && out.size > int64(len(out.text)) {
		return nil, fmt.Errorf("numbers are read only from an output of up to %d MB", stdoutKept>>20)
	}
	return readings, trouble
}

// Shorten returns the options that would make a call of a known suite take less time, or "".
func (r Result) Shorten() string {
	readings, _ := r.readings(suite.Reader{}) // the call is judged elsewhere
	return suite.Shorten(readings)
}

// Add takes note of a call that ended well. It is an error if one of the patterns finds no number in it.
func (t *Transcript) Add(r Result, reader suite.Reader) error {
	if out, err := r.streams[0], r.streams[1]; out.shown {
		readings, trouble := r.readings(reader)
		if trouble != nil {
			return trouble
		}
		t.Readings = readings
		t.Digest, t.Size, t.Stdout, t.Stderr = r.digest, out.size, out.excerpt(), nil
		if err.size > int64(len(r.Stderr)) {
			t.Stderr = err.excerpt()
		}
	}
	if t.First == nil && t.Stdout != nil && !t.Warm {
		t.First = &record.FirstCall{Real: r.Real, User: r.User, Output: t.Stdout.Digest(),
			Withheld: r.withheld, CPU: r.CPU(), Digest: r.Digest}
	}
	for i, s := range r.streams {
		if t.Whole[i] == nil {
			t.Whole[i] = s.blocks
		}
		for j := range t.Whole[i] {
			if s.blocks != nil && (j >= len(s.blocks) || s.blocks[j] != t.Whole[i][j]) {
				t.Whole[i][j] = ""
			}
		}
	}
	return nil
}

func (s stream) excerpt() *record.Excerpt {
	return record.NewExcerpt(s.text, s.size > int64(len(s.text)))
}

// Long reports whether an output was too long to fetch. Only a second call of the warm-up
// can then show which parts of it vary.
func (t *Transcript) Long() bool { return t.Whole[0] != nil || t.Whole[1] != nil }

// Sample returns the sample of the last call that was added. It has the output if that is new.
func (t *Transcript) Sample(r Result) record.Sample {
	s := r.Sample
	s.Readings = t.Readings
	if len(t.attached) == 0 {
		s.First = t.First
	}
	if len(t.attached) < mostOutputs && !slices.Contains(t.attached, r.digest) {
		t.attached = append(t.attached, r.digest)
		s.Stdout, s.Stderr, s.LongStderr = withWhole(t.Stdout, t.Whole[0]), r.Stderr, withWhole(t.Stderr, t.Whole[1])
	}
	return s
}

func withWhole(e *record.Excerpt, whole []string) *record.Excerpt {
	if e == nil || !e.Cut {
		return e
	}
	cut := *e
	cut.Whole = whole
	return &cut
}
