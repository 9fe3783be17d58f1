package perf

import (
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"
)

// maxSearch bounds the work for an address in a process that maps code without end.
const maxSearch = 4096

// timers is how many timers take turns on each CPU, as in the agent's profile.c.
const timers = 8

// A mapping is a part of a file in a process's memory. Each points to the one
// made before it, so that a child shares its parent's at no cost.
type mapping struct {
	start, end, offset uint64
	file               File
	earlier            *mapping
}

type process struct {
	name     string
	mappings *mapping
	agent    bool // it runs the agent's code
	recorded bool // it descends from the recorded process
}

// A machine follows what the guest's processes have mapped, as events happen.
type machine struct {
	Recording
	agent     string
	root      uint32 // the process that the agent started
	processes map[uint32]*process
	listed    map[uint32][]byte // /proc/PID/maps from before the first event
}

func newMachine(agent string) *machine {
	return &machine{Recording: Recording{CPUs: 1}, agent: agent, processes: map[uint32]*process{},
		listed: map[uint32][]byte{}}
}

func (m *machine) process(pid uint32) *process {
	if m.processes[pid] == nil {
		m.processes[pid] = &process{name: Unmapped.Path}
	}
	return m.processes[pid]
}

func (m *machine) replay(events []event) (*Recording, error) {
	for pid, maps := range m.listed {
		m.mapListed(m.process(pid), string(maps))
	}
	var command uint32
	var began, sampled uint64
	for _, e := range events {
		switch pid := e.word(0); e.kind {
		case recordFork:
			if parent := e.word(4); parent != pid { // else a thread
				child := *m.process(parent)
				child.recorded = child.recorded || pid == m.root
				m.processes[pid] = &child
			}
		case recordComm:
			p := m.process(pid)
			if e.misc&miscExec != 0 {
				*p = process{name: e.text(8), recorded: p.recorded}
				if command == 0 && p.recorded && p.name != path.Base(m.agent) {
					command, began, sampled = pid, e.time, e.time
				}
			} else if p.mappings == nil { // a kernel thread; what a program calls itself may hold a number
				p.name = e.text(8)
			}
		case recordMmap:
			m.add(m.process(pid), e.long(8), e.long(8)+e.long(16), e.long(24), File{e.text(64), e.long(40)})
		case recordSample:
			if command != 0 {
				m.Samples = append(m.Samples, m.sample(e, e.time-sampled))
				sampled = e.time
			}
		case recordExit:
			if command != 0 && e.word(8) == command {
				m.Seconds = float64(e.time-began) / 1e9
				return &m.Recording, nil
			}
		}
	}
	return nil, errors.New("the recording does not hold the command from its start to its end")
}

// mapListed takes the code from lines such as "400000-401000 r-xp 00000000 fe:00 12 /bin/sh".
func (m *machine) mapListed(p *process, maps string) {
	hex := func(s string) uint64 { n, _ := strconv.ParseUint(s, 16, 64); return n }
	for line := range strings.Lines(maps) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n")+" ", " ", 6)
		if len(fields) < 6 || !strings.Contains(fields[1], "x") {
			continue
		}
		start, end, _ := strings.Cut(fields[0], "-")
		inode, _ := strconv.ParseUint(fields[4], 10, 64)
		m.add(p, hex(start), hex(end), hex(fields[2]), File{strings.TrimSpace(fields[5]), inode})
	}
}

func (m *machine) add(p *process, start, end, offset uint64, file File) {
	switch {
	case file.Path == "[vdso]":
		offset = 0
	case file.Inode == 0 || !file.OnDisk() || strings.HasPrefix(file.Path, "/memfd:"):
		file, offset = Anonymous, start
	}
	p.agent = p.agent || file.Path == m.agent
	p.mappings = &mapping{start, end, offset, file, p.mappings}
}

func (p *process) find(address uint64) (Address, bool) {
	for m, n := p.mappings, 0; m != nil && n < maxSearch; m, n = m.earlier, n+1 {
		if m.start <= address && address < m.end {
			return Address{m.file, address - m.start + m.offset}, true
		}
	}
	return Address{File: Unmapped}, false
}

func (m *machine) sample(e event, sinceLast uint64) Sample {
	pid := e.word(8)
	p, s := m.process(pid), Sample{Seconds: float64(e.period) / 1e9}
	if pid == 0 { // an idle guest's clock can leap over many periods, and each timer then fires only once
		s.Seconds += max(0, float64(sinceLast)/1e9-timers*s.Seconds)
	}
	if pid == 0 || p.agent {
		return s
	}
	s.Process = p.name
	if p.mappings == nil { // kworker/0:1-events is one of many
		s.Process, _, _ = strings.Cut(p.name, "/")
	}
	chain, inKernel := []uint64{e.long(0)}, e.misc&modeMask == modeKernel
	if len(e.body) >= 48 { // the chain's length, a context, and the sampled address again
		chain = chain[:0]
		for at := 32; at+8 <= len(e.body); at += 8 {
			chain = append(chain, e.long(at))
		}
	}
	for _, address := range chain {
		if address >= contextMax {
			inKernel = address == contextKernel
		} else if inKernel {
			s.Stack = append(s.Stack, Address{Kernel, address})
		} else if found, ok := p.find(address); ok || len(s.Stack) == 0 {
			s.Stack = append(s.Stack, found)
		} else {
			break // code without frame pointers left something else in the register
		}
	}
	s.Stack = slices.Clip(s.Stack)
	return s
}
