package trace

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// A parseCase is a trace, and its summary as digest gives it.
type parseCase struct{ name, trace, want string }

var straceCases = []parseCase{
	{"paths and descriptors", `
71  openat(AT_FDCWD</srv>, "a/../b", O_RDONLY) = 3</srv/b>
71  read(3</srv/b>, ""..., 4096) = 12
71  newfstatat(3</srv/b>, "", 0x7ffd1000, AT_EMPTY_PATH) = 0
71  statx(4</var>, "log", AT_STATX_SYNC_AS_STAT, STATX_MODE, 0x7ffd1000) = 0
71  access("/none", R_OK) = -1 ENOENT (No such file or directory)
71  write(1<pipe:[4711]>, ""..., 5) = 5
71  kill(72, SIGTERM) = 0
71  brk(NULL) = 0x5000`,
		"access 1 /none:1; brk 1; kill 1; newfstatat 1 /srv/b:1; openat 1 /srv/b:1; read 1 /srv/b:1; " +
			"statx 1 /var/log:1; write 1 pipe:1"},
	{"a child starts in its parent's folder, even before the fork returns", `
71  chdir("/srv") = 0
71  chdir("/none") = -1 ENOENT (No such file or directory)
71  vfork( <unfinished ...>
72  stat("a",  <unfinished ...>
71  <... vfork resumed>) = 72
72  <... stat resumed>0x7ffd1000) = 0
72  exit_group(0) = ?
72  +++ exited with 0 +++
71  --- SIGCHLD {si_signo=SIGCHLD} ---`,
		"chdir 2 /none:1 /srv:1; exit_group 1; stat 1 /srv/a:1; vfork 1"},
	{"only code that was really loaded", `
71  execve("/sbin/ls", 0x1000, 0x2000) = -1 ENOENT (No such file or directory)
71  execve("/bin/ls", 0x1000, 0x2000 <unfinished ...>
71  <... execve resumed>) = 0
71  mmap(NULL, 90, PROT_READ, MAP_PRIVATE, 3</etc/ld.so.cache>, 0) = 0x7f00
71  mmap(NULL, 90, PROT_READ|PROT_EXEC, MAP_PRIVATE, 3</lib/libc.so.6>, 0) = 0x7f00
71  mmap(NULL, 90, PROT_READ|PROT_EXEC, MAP_ANONYMOUS, -1, 0 <unfinished ...>`,
		"execve 2 /bin/ls:1 /sbin/ls:1; mmap 3 /etc/ld.so.cache:1 /lib/libc.so.6:1; loaded /bin/ls /lib/libc.so.6"},
	{"awkward names", `
71  unlink("/a \"b\") = 0\t\303\251") = 0
71  close(3</c\76d\0741>) = 0`,
		"close 1 /c>d<1:1; unlink 1 /a \"b\") = 0\té:1"},
	{"lines that are no record", `
strace: something went wrong
71  two words(3) = 0
71  ` + strings.Repeat("x", 3*maxLine) + `(1) = 0
71  getpid() = 71`,
		"getpid 1; skipped 3"},
}

var kdumpCases = []parseCase{
	{"a descriptor is followed from open to close", `
   90 ls       CALL  open(0x2800,0,0)
   90 ls       NAMI  "/etc/a.db"
   90 ls       RET   open 12/0xc
   90 ls       CALL  lseek(0xc,0,0x2000,0,0)
   90 ls       RET   lseek 8192/0x2000
   90 ls       CALL  read(0xc,0x8000,0x1000)
   90 ls       RET   read 4096/0x1000
   90 ls       CALL  close(0xc)
   90 ls       RET   close 0
   90 ls       CALL  read(0xc,0x8000,0x1000)
   90 ls       RET   read -1 errno 9 Bad file descriptor
   90 ls       CALL  getpid`,
		"close 1 /etc/a.db:1; getpid 1; lseek 1 /etc/a.db:1; open 1 /etc/a.db:1; read 2 /etc/a.db:1"},
	{"and through dup2, fcntl and fork", `
   90 my tool  CALL  open(0x2800,0,0)
   90 my tool  NAMI  "in"
   90 my tool  RET   open 3
   90 my tool  CALL  dup2(0x3,0)
   90 my tool  RET   dup2 0
   90 my tool  CALL  fcntl(0x3,0,0xa)
   90 my tool  RET   fcntl 10/0xa
   90 my tool  CALL  fork
   91 my tool  RET   fork 0
   91 my tool  CALL  read(0,0x8000,0x10)
   90 my tool  RET   fork 91/0x5b
   90 my tool  CALL  read(0xa,0x8000,0x10)`,
		"dup2 1 /root/in:1; fcntl 1 /root/in:1; fork 1; open 1 /root/in:1; read 2 /root/in:2"},
	{"fchdir moves relative paths", `
   90 ls       CALL  open(0x2800,0,0)
   90 ls       NAMI  "/srv"
   90 ls       RET   open 3
   90 ls       CALL  fchdir(0x3)
   90 ls       RET   fchdir 0
   90 ls       CALL  lstat(0x2800,0xbf00)
   90 ls       NAMI  "a"`,
		"fchdir 1 /srv:1; lstat 1 /srv/a:1; open 1 /srv:1"},
	{"programs and libraries", `
   90 sh       CALL  execve(0xbf00,0xbf10,0xbf20)
   90 sh       NAMI  "/sbin/ls"
   90 sh       RET   execve -1 errno 2 No such file or directory
   90 sh       CALL  execve(0xbf00,0xbf10,0xbf20)
   90 sh       NAMI  "/bin/ls"
   90 sh       NAMI  "/libexec/ld-elf.so.1"
   90 ls       RET   execve 0
   90 ls       CALL  open(0x2800,0,0)
   90 ls       NAMI  "/lib/libc.so.6"
   90 ls       RET   open 3
   90 ls       CALL  mmap(0,0x9000,0x5,0x20002,0x3,0,0,0)`,
		"execve 2 /bin/ls:1 /sbin/ls:1; mmap 1 /lib/libc.so.6:1; open 1 /lib/libc.so.6:1; " +
			"loaded /bin/ls /libexec/ld-elf.so.1 /lib/libc.so.6"},
	{"lost records make open files unknown", `
   90 ls       CALL  open(0x2800,0,0)
   90 ls       NAMI  "/a"
   90 ls       RET   open 3
   90 ls       Events dropped.
   90 ls       CALL  read(0x3,0x8000,0x10)
kdump: data too short`,
		"open 1 /a:1; read 1; drops 1; skipped 1"},
}

func (c parseCase) text() string { return c.trace[1:] + "\n" }

func digest(s *Summary) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(s.Calls)) {
		call := s.Calls[name]
		part := fmt.Sprint(name, " ", call.Count)
		for _, file := range slices.Sorted(maps.Keys(call.Files)) {
			part += fmt.Sprintf(" %s:%d", file, call.Files[file])
		}
		parts = append(parts, part)
	}
	if len(s.Loaded) > 0 {
		parts = append(parts, "loaded "+strings.Join(s.Loaded, " "))
	}
	if s.Drops > 0 {
		parts = append(parts, fmt.Sprint("drops ", s.Drops))
	}
	if s.Skipped > 0 {
		parts = append(parts, fmt.Sprint("skipped ", s.Skipped))
	}
	return strings.Join(parts, "; ")
}

func checkCases(t *testing.T, parse Parser, cases []parseCase) {
	for _, c := range cases {
		s, err := parse(iotest.OneByteReader(strings.NewReader(c.text())), "/root", 100)
		if got := digest(s); err != nil || s.Cut || got != c.want {
			t.Errorf("%s: error %v, cut %t\n got %s\nwant %s", c.name, err, s.Cut, got, c.want)
		}
	}
}

func TestStrace(t *testing.T) { checkCases(t, Strace, straceCases) }
func TestKdump(t *testing.T)  { checkCases(t, Kdump, kdumpCases) }

func TestHowATraceEnds(t *testing.T) {
	const call = "1 getpid() = 1\n"
	for name, c := range map[string]struct {
		trace string
		total int64
		cut   bool
	}{
		"at the limit":       {strings.Repeat(call, 10), 10, false},
		"past the limit":     {strings.Repeat(call, 99), 11, true},
		"cut by the guest":   {call + CutMark + "\n", 1, true},
		"a torn line":        {call + "1 read(3</et", 1, false},
		"lines but no calls": {strings.Repeat("\n", 1000) + call, 0, true},
	} {
		if s, err := Strace(strings.NewReader(c.trace), "/root", 10); err != nil || s.Total != c.total ||
			s.Cut != c.cut {
			t.Errorf("%s: %+v, %v", name, s, err)
		}
	}
	broken := errors.New("broken")
	if s, err := Strace(io.MultiReader(strings.NewReader(call), iotest.ErrReader(broken)), "/root", 10); !errors.Is(err,
		broken) || s.Total != 1 {
		t.Errorf("a read error gave %+v, %v", s, err)
	}
}

func fuzzParser(f *testing.F, parse Parser, seeds []parseCase) {
	for _, c := range seeds {
		f.Add(c.text()[:min(len(c.text()), 2000)])
	}
	f.Fuzz(func(t *testing.T, text string) {
		const limit = 50
		s, err := parse(strings.NewReader(text), "/root", limit)
		if err != nil || s.Total > limit+1 {
			t.Fatalf("%d calls, %v", s.Total, err)
		}
		var total int64
		for name, call := range s.Calls {
			var onFiles int64
			for file, n := range call.Files {
				if onFiles += n; file == "" || len(file) > maxPath {
					t.Errorf("%s touches %q", name, file)
				}
			}
			if total += call.Count; onFiles > call.Count {
				t.Errorf("%d calls of %s, of which %d on files", call.Count, name, onFiles)
			}
		}
		if total != s.Total {
			t.Errorf("the calls add up to %d, not %d", total, s.Total)
		}
		if rows := Compare([2]*Summary{s, s}, 1); len(rows) > 0 {
			t.Errorf("the trace differs from itself: %+v", rows)
		}
		if rows := Compare([2]*Summary{{}, s}, 1); (len(rows) > 0) != (total > 0) {
			t.Errorf("%d calls against none give %+v", total, rows)
		}
	})
}

func FuzzStrace(f *testing.F) { fuzzParser(f, Strace, straceCases) }
func FuzzKdump(f *testing.F)  { fuzzParser(f, Kdump, kdumpCases) }
