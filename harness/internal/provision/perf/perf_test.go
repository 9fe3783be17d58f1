package perf

import (
	"bytes"
	"context"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/guest"
	"github.com/slowsince/slowsince/internal/testkit"
)

// A tape writes a recording as the agent would.
type tape struct {
	bytes.Buffer
	time uint64
}

func (t *tape) record(kind uint32, misc uint16, text string, timed bool, fields ...uint64) {
	var body []byte
	for _, field := range fields {
		body = binary.LittleEndian.AppendUint64(body, field)
	}
	if body = append(body, text...); timed {
		t.time += 1000
		body = binary.LittleEndian.AppendUint64(append(body, make([]byte, 9)...), t.time)
	}
	t.Write(binary.LittleEndian.AppendUint64(nil, uint64(kind)|uint64(misc)<<32|uint64(headerSize+len(body))<<48))
	t.Write(body)
}

func (t *tape) note(kind, value uint32, text string) {
	t.record(kind, 0, string(binary.LittleEndian.AppendUint32(nil, value))+text, false)
}

func pair(low, high uint64) uint64 { return low | high<<32 }

func (t *tape) fork(parent, child uint64) {
	t.record(recordFork, 0, "", true, pair(child, parent), pair(child, parent), 0)
}

func (t *tape) exec(pid uint64, path string) {
	t.record(recordComm, miscExec, filepath.Base(path), true, pair(pid, pid))
	t.record(recordMmap, 0, path, true, pair(pid, pid), 0x1000, 0x1000, 0x4000, 0, 7, 0, 0)
}

func (t *tape) sample(pid uint64, chain ...uint64) {
	t.time += 1000
	t.record(recordSample, 0, "", false, append([]uint64{chain[1], pair(pid, pid), t.time, uint64(len(chain))}, chain...)...)
}

const user = 1<<64 - 512

func session() []byte {
	var t tape
	t.note(noteName, 5, "server\n")
	t.note(noteMaps, 5, "2000-3000 r-xp 00001000 fe:00 9    /opt/my ser")
	t.note(noteMaps, 5, "ver\n3000-4000 rw-p 00000000 00:00 0 \n5000-6000 rwxp 00000000 00:00 0 \n")
	t.note(notePeriod, 1000, "")
	t.fork(9, 10)
	t.exec(10, "/agent")
	t.sample(5, user, 0x2000) // before the command
	t.fork(10, 11)
	t.exec(11, "/bin/sh")
	t.sample(11, contextKernel, 0xffff0000, user, 0x1010, 0x1020, 0xbad, 0x1030)
	t.fork(5, 12)
	t.sample(12, user, 0x2004)
	t.sample(5, user, 0x5008)
	t.sample(5, user, 0x3000)
	t.sample(10, user, 0x1000)
	t.record(recordExit, 0, "", true, pair(11, 10), pair(11, 10), 0)
	t.sample(5, user, 0x2000) // after it
	t.note(noteEnd, 10, "")
	return t.Bytes()
}

func TestSamplesArePlacedInFiles(t *testing.T) {
	r, err := Parse(session(), "/agent")
	if err != nil {
		t.Fatal(err)
	}
	sh := File{"/bin/sh", 7}
	want := []Sample{
		{1e-6, "sh", []Address{{Kernel, 0xffff0000}, {sh, 0x4010}, {sh, 0x4020}}},
		{1e-6, "server", []Address{{File{"/opt/my server", 9}, 0x1004}}},
		{1e-6, "server", []Address{{Anonymous, 0x5008}}},
		{1e-6, "server", []Address{{Unmapped, 0}}},
		{Seconds: 1e-6},
	}
	if !reflect.DeepEqual(r.Samples, want) {
		t.Errorf("got  %+v\nwant %+v", r.Samples, want)
	}
}

// Gaps between samples vary, and only one that all the timers could not fill is a leap of the clock.
func TestIdleSamplesAddUpToALeap(t *testing.T) {
	for _, c := range []struct{ gap, samples uint64 }{{3000, 3}, {timers * 1000, timers}, {1e6, timers}} {
		var r tape
		r.note(notePeriod, 1000, "")
		r.fork(9, 10)
		r.exec(10, "/bin/sleep")
		r.time += c.gap - 2000
		for range c.samples {
			r.sample(0, contextKernel, 0xffff0000)
			r.time -= 1000
		}
		r.record(recordExit, 0, "", true, pair(10, 9), pair(10, 9), 0)
		r.note(noteEnd, 10, "")
		var idle float64
		for _, s := range testkit.Must(Parse(r.Bytes(), "/agent")).Samples {
			idle += s.Seconds
		}
		if got := uint64(idle*1e9 + 0.5); got != c.gap {
			t.Errorf("%d samples after a gap of %d ns stand for %d ns", c.samples, c.gap, got)
		}
	}
}

func TestAPartOfARecordingIsRefused(t *testing.T) {
	whole := session()
	for n := range whole {
		if _, err := Parse(whole[:n], "/agent"); err == nil {
			t.Fatalf("%d of %d bytes were accepted", n, len(whole))
		}
	}
	var refused tape
	refused.note(noteError, 38, "")
	if _, err := Parse(refused.Bytes(), "/agent"); err == nil || !strings.Contains(err.Error(), "CONFIG_PERF_EVENTS") {
		t.Errorf("a kernel without perf events gives %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(session())
	f.Fuzz(func(t *testing.T, data []byte) {
		if r, err := Parse(data, "/agent"); err == nil && (r.CPUs < 1 || r.Seconds < 0) {
			t.Errorf("%d CPUs for %g s", r.CPUs, r.Seconds)
		}
	})
}

// hostAgent runs the real agent on the host.
type hostAgent string

func newHostAgent(t *testing.T, arch string) hostAgent {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the agent runs on Linux on x86")
	}
	program, _ := guest.Agent("linux", arch)
	path := filepath.Join(t.TempDir(), "agent")
	if err := os.WriteFile(path, program, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := exec.Command(path, "profile", "read").Run(); err != nil && arch == "i386" {
		t.Skipf("this kernel runs no 32-bit programs: %v", err)
	}
	return hostAgent(path)
}

func (a hostAgent) ReadRanges(ctx context.Context, ranges []Range) ([]Part, error) {
	out, err := exec.CommandContext(ctx, string(a), ReadArguments(ranges)...).Output()
	if err != nil {
		return nil, err
	}
	return ReadParts(bytes.NewReader(out), ranges)
}

func TestTheAgentReadsCodeAndPassesOnTheStatus(t *testing.T) {
	for _, arch := range []string{"amd64", "i386"} {
		t.Run(arch, func(t *testing.T) {
			agent, path := newHostAgent(t, arch), filepath.Join(t.TempDir(), "code")
			content := append(bytes.Repeat([]byte{0x90}, 200000), 0x48, 0xf7, 0xf1)
			if err := os.WriteFile(path, content, 0o644); err != nil {
				t.Fatal(err)
			}
			parts, err := agent.ReadRanges(t.Context(), []Range{{"/no/such file", 0, 9}, {path, 1, 1 << 20}})
			if err != nil || parts[0].Inode != 0 || parts[1].Size != uint64(len(content)) || !bytes.Equal(parts[1].Data, content[1:]) {
				t.Fatalf("the parts are wrong: %v", err)
			}

			// This holds whether or not the host lets us sample it.
			args := append(Options{Budget: 100}.Wrapper(path), "/bin/sh", "-c", "echo $GREETING; exit 3")
			wrapped := exec.Command(string(agent), args...)
			wrapped.Env = []string{"GREETING=hello"}
			if out, _ := wrapped.Output(); string(out) != "hello\n" || wrapped.ProcessState.ExitCode() != 3 {
				t.Errorf("the wrapped command printed %q and ended with %v", out, wrapped.ProcessState)
			}
		})
	}
}

func TestTheWayBackFromASystemCallIsTheKernels(t *testing.T) {
	agent, path := newHostAgent(t, "amd64"), filepath.Join(t.TempDir(), "code")
	if err := os.WriteFile(path, []byte("\x0f\x05\x90\xcd\x80\x90"), 0o644); err != nil {
		t.Fatal(err)
	}
	inode := testkit.Must(agent.ReadRanges(t.Context(), []Range{{path, 0, 1}}))[0].Inode
	for at, afterCall := range map[Address]bool{
		{File{path, inode}, 2}: true, {File{path, inode}, 5}: true,
		{File{path, inode}, 0}: false, {File{path, inode}, 3}: false, {File{path, inode + 1}, 2}: false, {Kernel, 2}: false,
	} {
		r, want := Recording{Samples: []Sample{{Stack: []Address{at}}, {}}}, []Address{at}
		if afterCall {
			want = []Address{SyscallExit, at}
		}
		if err := r.ChargeExits(t.Context(), agent); err != nil || !reflect.DeepEqual(r.Samples[0].Stack, want) {
			t.Errorf("got %v, %v; want %v", r.Samples[0].Stack, err, want)
		}
	}
}
