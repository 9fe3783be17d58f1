package rootfs

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestFakerootGetsAModestLimitOfOpenFiles(t *testing.T) {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil || limit.Cur <= 1024 {
		t.Skip("the host's own limit is already modest")
	}
	// Once the limit has been set, Go passes the raised one on to its children.
	if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "fakeroot"),
		[]byte("#!/bin/sh\necho \"limit $(ulimit -n).\" >&2; exit 1\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	if _, err := Format(t.Context(), dir, 1<<20, nil); err == nil || !strings.Contains(err.Error(), "limit 1024.") {
		t.Errorf("got %v", err)
	}
}
