package distset

import (
	"bytes"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/slowsince/slowsince/internal/testkit"
)

func TestSymbolsOutliveTheDWARF(t *testing.T) {
	dir := t.TempDir()
	source, program := filepath.Join(dir, "a.c"), filepath.Join(dir, "a")
	const code = "static int hidden(void) { return 1; } int f(void) { return hidden(); }"
	if err := os.WriteFile(source, []byte(code), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, bits := range []string{"-m64", "-m32"} {
		compile := exec.Command("cc", bits, "-g3", "-gz", "-nostdlib", "-shared", "-o", program, source)
		if out, err := compile.CombinedOutput(); err != nil {
			t.Skipf("no C compiler for x86 ELF files: %v %s", err, out)
		}
		whole := testkit.Must(os.ReadFile(program))
		before := testkit.Must(elf.NewFile(bytes.NewReader(whole)))
		after := testkit.Must(elf.NewFile(bytes.NewReader(withoutDWARF(whole))))
		symbols := testkit.Must(after.Symbols())
		if !slices.Equal(symbols, testkit.Must(before.Symbols())) ||
			after.Section(".debug_info").Type != elf.SHT_NOBITS ||
			!slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return s.Name == "hidden" }) {
			t.Errorf("%s: the symbols are %v, and the DWARF is %v", bits, symbols, after.Section(".debug_info").Type)
		}
		for n := 0; n < len(whole); n += 97 {
			if withoutDWARF(whole[:n]) != nil {
				t.Errorf("%s: the first %d bytes pass for a whole file", bits, n)
			}
		}
	}
}
