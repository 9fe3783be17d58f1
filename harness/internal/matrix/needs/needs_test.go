package needs

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/internal/testkit"
)

func inFolderWith(t *testing.T, files map[string]string) string {
	dir := testkit.Must(filepath.EvalSymlinks(t.TempDir()))
	t.Chdir(dir)
	for name, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755),
			os.WriteFile(name, []byte(text), 0o755)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestWhatCommandsName(t *testing.T) {
	dir := inFolderWith(t, map[string]string{"a.txt": "", "b c.txt": "", "sort": "", "out": "", "sub/x": "",
		"tool.py": "#!/usr/bin/env -S python3 -u\r\n", "run.sh": "#!/bin/sh\njq . a.txt; ./run.sh"})
	for script, want := range map[string]string{
		`sort a.txt >out`:                      `["a.txt"] ["sort"]`,
		`wc <"b c.txt" | xz`:                   `["b c.txt"] ["wc" "xz"]`,
		`cat *.txt`:                            `["a.txt" "b c.txt"] ["cat"]`,
		`dd if=./a.txt --from=sub/ @out`:       `["a.txt" "out" "sub"] ["dd"]`,
		`LIBS=sub:none ./tool.py`:              `["sub" "tool.py"] ["python3"]`,
		`timeout 5 env A=1 node "$PWD/a.txt"`:  `["a.txt"] ["env" "node" "timeout"]`,
		`sh -c 'bc a.txt'`:                     `["a.txt"] ["bc" "sh"]`,
		`./run.sh`:                             `["a.txt" "run.sh"] ["jq" "sh"]`,
		`for f in sub/*; do cat "./$f"; done`:  `["sub/x"] ["cat"]`,
		`test $(cat a.txt) = ''`:               `["a.txt"] ["cat" "test"]`,
		`grep -r x .`:                          `["."] ["grep"]`,
		`cat /etc/passwd .. sub/../../x ~/out`: `[] ["cat"]`,
		`cat ` + dir + `/a.txt`:                `["` + dir + `/a.txt"] ["cat"]`,
		`if a.txt`:                             `[] []`,
	} {
		if got := Scan(script); fmt.Sprintf("%q %q", got.Paths, got.Programs) != want {
			t.Errorf("%s: got %q, want %s", script, got, want)
		}
	}
	t.Chdir("/")
	if got := Scan("ls /usr /opt /var"); got.Paths != nil {
		t.Errorf("the host's system would be pushed: %q", got.Paths)
	}
}

func TestEachProgramGetsItsOwnLibraries(t *testing.T) {
	if _, err := exec.LookPath("gcc"); err != nil || runtime.GOOS+runtime.GOARCH != "linuxamd64" {
		t.Skip("needs a gcc for linux/amd64")
	}
	dir := inFolderWith(t, map[string]string{"f.c": "int f(void) { return 0; }",
		"main.c": "int f(void); int main() { return f(); }"})
	t.Setenv("LD_LIBRARY_PATH", dir+"/system")
	build := exec.Command("sh", "-ec", `mkdir old new system; gcc -shared -o system/libdeep.so f.c
		gcc -shared -o old/libf.so f.c -Wl,--no-as-needed -Lsystem -ldeep; cp system/libdeep.so new/libf.so
		gcc -o old/app main.c -Lold -lf '-Wl,-rpath,$ORIGIN'; cp old/app new
		gcc -o fixed main.c -Lnew -lf "-Wl,-rpath,$PWD/new"`)
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	l := Libraries{Files: map[string]string{}}
	err := errors.Join(l.Add("old/app", "old/app"), l.Add("new/app", "/opt/app"), l.Add("fixed", "fixed"),
		l.Add("f.c", "f.c"))
	want := map[string]string{"old/libf.so": dir + "/old/libf.so", "/opt/libf.so": dir + "/new/libf.so",
		dir + "/new/libf.so": dir + "/new/libf.so", "/usr/lib/libdeep.so": dir + "/system/libdeep.so"}
	if err != nil || !maps.Equal(l.Files, want) {
		t.Errorf("got %v, %v", l.Files, err)
	}
	if err := l.Add("old/app", "/opt/other"); err == nil ||
		!strings.Contains(err.Error(), "would both be /opt/libf.so") {
		t.Errorf("two libraries in one place: got %v", err)
	}
}

func TestSymbolsThatBookwormLacks(t *testing.T) {
	for version, want := range map[string]bool{"GLIBC_2.2.5": false, "GLIBC_2.36": false, "GLIBC_2.38": true,
		"GLIBCXX_3.4.30": false, "GLIBCXX_3.4.32": true, "": false} {
		if tooNew(version) != want {
			t.Errorf("%s: want %v", version, want)
		}
	}
}
