package perf

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"syscall"
)

// The types of record: the kernel's, from linux/perf_event.h, then the agent's.
const (
	recordLost   = 2
	recordComm   = 3
	recordExit   = 4
	recordFork   = 7
	recordSample = 9
	recordMmap   = 10

	noteError  = 1000
	noteName   = 1001
	noteMaps   = 1002
	notePeriod = 1003
	noteCPUs   = 1004
	noteEnd    = 1005
)

const (
	headerSize = 8
	trailer    = 16 // pid, tid and time end each of the kernel's records but a sample
	modeMask   = 7
	modeKernel = 1
	miscExec   = 1 << 13
	// In a call chain, values from contextMax on say whose addresses follow.
	contextMax    = 1<<64 - 4095
	contextKernel = 1<<64 - 128
	maxCPUs       = 64
)

// leastBody is the size of each type's fixed fields.
var leastBody = map[uint32]int{recordComm: 8 + trailer, recordExit: 24 + trailer, recordFork: 24 + trailer,
	recordSample: 24,
	recordMmap:   64 + trailer, noteError: 4, noteName: 4, noteMaps: 4, notePeriod: 4, noteCPUs: 4, noteEnd: 4}

var errCutShort = errors.New("the recording is cut short; the guest's disk may be full")

// An event is one record.
type event struct {
	kind   uint32
	misc   uint16
	body   []byte
	time   uint64 // nanoseconds
	period uint32 // the one in force, in nanoseconds
}

func (e event) word(at int) uint32 { return binary.LittleEndian.Uint32(e.body[at:]) }
func (e event) long(at int) uint64 { return binary.LittleEndian.Uint64(e.body[at:]) }

func (e event) text(at int) string {
	text, _, _ := bytes.Cut(e.body[at:], []byte{0})
	return string(text)
}

// Parse reads a recording. The command is the first program other than the
// agent, at that path, that the recorded process or its children start.
func Parse(data []byte, agent string) (*Recording, error) {
	m := newMachine(agent)
	var events []event
	var period uint32
	for ended := false; !ended; {
		e, rest, err := next(data)
		if err != nil {
			return nil, err
		}
		data = rest
		switch e.kind {
		case recordLost:
			return nil, errors.New("the guest's kernel lost samples")
		case noteError:
			return nil, refusal(syscall.Errno(e.word(0)))
		case noteName:
			m.process(e.word(0)).name = string(bytes.TrimSpace(e.body[4:]))
		case noteMaps:
			m.listed[e.word(0)] = append(m.listed[e.word(0)], e.body[4:]...)
		case notePeriod:
			period = e.word(0)
		case noteCPUs:
			m.CPUs = int(min(max(e.word(0), 1), maxCPUs))
		case noteEnd:
			m.root, ended = e.word(0), true
		case recordSample:
			e.time, e.period = e.long(16), period
			events = append(events, e)
		case recordComm, recordExit, recordFork, recordMmap:
			e.time = e.long(len(e.body) - 8)
			events = append(events, e)
		}
	}
	// Each CPU has a buffer of its own.
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(a.time, b.time) })
	return m.replay(events)
}

func next(data []byte) (e event, rest []byte, err error) {
	if len(data) < headerSize {
		return e, nil, errCutShort
	}
	e.kind, e.misc = binary.LittleEndian.Uint32(data), binary.LittleEndian.Uint16(data[4:])
	size := int(binary.LittleEndian.Uint16(data[6:]))
	if size > len(data) {
		return e, nil, errCutShort
	} else if size < headerSize+leastBody[e.kind] {
		return e, nil, fmt.Errorf("the recording has a record of type %d with only %d bytes", e.kind, size)
	}
	e.body = data[headerSize:size]
	return e, data[size:], nil
}

func refusal(errno syscall.Errno) error {
	const linuxEACCES, linuxENOSYS = 13, 38 // the host's numbers may differ
	if errno == linuxENOSYS {
		return errors.New("the guest's kernel was built without CONFIG_PERF_EVENTS")
	}
	if errno == linuxEACCES {
		return errors.New("the kernel allows no profiling in a container; kernel.perf_event_paranoid must be 2 or less")
	}
	return fmt.Errorf("the guest's kernel refuses perf_event_open (errno %d)", int(errno))
}
