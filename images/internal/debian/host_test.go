package debian

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/internal/image"
)

func TestAKeyringFromBeforeBookwormIsTooOld(t *testing.T) {
	const old = "/usr/share/keyrings/debian-archive-bullseye-automatic.gpg"
	if _, err := os.Stat(old); err != nil {
		t.Skip("needs debian-archive-keyring with bullseye's key")
	}
	if err := checkKeyring(old); err == nil || !strings.Contains(err.Error(), "too old") {
		t.Errorf("bullseye's key alone: %v", err)
	}
	if err := checkKeyring(keyring); err != nil {
		t.Error(err)
	}
}

func TestMmdebstrapIsToldItsKeyringAndItsStagesShow(t *testing.T) {
	const log = `Get:1 http://mirror.example bookworm InRelease [151 kB]
0 upgraded, 2 newly installed, 0 to remove and 0 not upgraded.
Get:1 http://mirror.example bookworm/main amd64 libc6 amd64 2.36 [2757 kB]
Get:2 http://mirror.example bookworm/main amd64 mawk amd64 1.3.4 [119 kB]
I: extracting archives...
I: running --extract-hook in shell: sh -c 'sh fetch.sh extract "$1"' exec tree`
	dir := t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\ncase \"$*\" in *--keyring=%s*) ;; *) exit 1 ;; esac\ncat <<'END'\n%s\nEND\n",
		keyring, log)
	if err := os.WriteFile(filepath.Join(dir, "mmdebstrap"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	all, _ := extractions(image.Spec{Version: "bookworm", Arch: "amd64"})
	var stages []string
	err := all[0].fetch(t.Context(), dir, source{}, func(stage string) { stages = append(stages, stage) })
	if want := []string{"download packages 1/2", "download packages 2/2", "build: unpack the packages",
		"download the kernel"}; err != nil || !slices.Equal(stages, want) {
		t.Errorf("got %q, %v", stages, err)
	}
}
