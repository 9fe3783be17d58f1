package profile

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/slowsince/slowsince/harness/internal/explain/profile/symbols"
)

// A shellGuest runs scripts on the host, and counts what they send.
type shellGuest struct {
	Guest
	scripts, bytes int
}

func (g *shellGuest) Stream(ctx context.Context, script string, _ time.Duration, stdout io.Writer) error {
	out, err := exec.CommandContext(ctx, "/bin/sh", "-ec", script).Output()
	g.scripts, g.bytes = g.scripts+1, g.bytes+len(out)
	if err == nil {
		_, err = stdout.Write(out)
	}
	return err
}

func TestOnlyTheSymbolsOfAFileAreFetched(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the test's own program is an ELF file only on Linux")
	}
	self, _ := os.Executable()
	program, _ := os.ReadFile(self)
	whole, cut := filepath.Join(t.TempDir(), "it's whole"), filepath.Join(t.TempDir(), "cut")
	for path, content := range map[string][]byte{whole: program, cut: program[:70000]} {
		if err := os.WriteFile(path, content, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	g := &shellGuest{}
	files, err := describeFreeBSD(t.Context(), g, []string{cut, "no-such-program", whole})
	if err != nil {
		t.Fatal(err)
	}
	if !slices.ContainsFunc(files[whole].Symbols,
		func(s symbols.Symbol) bool { return s.Names[0] == "testing.tRunner" }) {
		t.Errorf("testing.tRunner is not among %d symbols", len(files[whole].Symbols))
	}
	if len(files[cut].Symbols) > 0 || files["no-such-program"].path != "[no-such-program]" {
		t.Errorf("a damaged file gives %+v, and a missing one %+v", files[cut], files["no-such-program"])
	}
	if g.scripts > 5 || g.bytes > len(program)/2 {
		t.Errorf("%d scripts sent %d of %d bytes", g.scripts, g.bytes, len(program))
	}
}

// debug/elf reads the start of each compressed section, and a debug file has many.
func TestAFileWithCompressedSectionsIsReadInFewRounds(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("go build makes an ELF file only on Linux")
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte("package main\nfunc main() {}"), 0o644); err != nil {
		t.Fatal(err)
	}
	build := exec.Command("go", "build", "main.go")
	build.Dir = dir
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	g, program := &shellGuest{}, filepath.Join(dir, "main")
	if files, err := describeFreeBSD(t.Context(), g, []string{program}); err != nil || !files[program].Full ||
		g.scripts > 5 {
		t.Errorf("%d scripts did not bring the symbols: %v", g.scripts, err)
	}
}
