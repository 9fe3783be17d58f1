package symbols

import (
	"bytes"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

func nameAt(t *Table, address uint64) string {
	if s := t.Find(address); s != nil {
		return s.Names[0]
	}
	return ""
}

const source = `
int shown(int x) { return x * 3; }
int __shown_alias(int) __attribute__((alias("shown")));
static int secret(int x) { return x * 5; }
int after(int x) { return secret(x); }
`

// build returns a file with all its symbols, and its stripped twin.
func build(t testing.TB, name, text string, command func(output, strip string) []string) (full, stripped []byte) {
	if runtime.GOOS != "linux" {
		t.Skip("the host's tools make ELF files only on Linux")
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	var files [2][]byte
	for i, strip := range []string{"-v", "-s"} {
		words := command("out", strip)
		cmd := exec.Command(words[0], words[1:]...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", words, err, out)
		}
		files[i], _ = os.ReadFile(filepath.Join(dir, "out"))
	}
	return files[0], files[1]
}

func library(t testing.TB) (full, stripped []byte) {
	if _, err := exec.LookPath("cc"); err != nil {
		t.Skip("there is no C compiler to make a library with")
	}
	return build(t, "lib.c", source, func(output, strip string) []string {
		return []string{"cc", "-shared", "-fPIC", "-nostdlib", "-Wl,--build-id", strip, "-o", output, "lib.c"}
	})
}

func read(t *testing.T, file []byte) *Table {
	table, err := ReadELF(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// addressOf asks debug/elf, to have a second opinion.
func addressOf(t *testing.T, file []byte, name string) uint64 {
	f, _ := elf.NewFile(bytes.NewReader(file))
	all, _ := f.Symbols()
	i := slices.IndexFunc(all, func(s elf.Symbol) bool { return s.Name == name })
	if i < 0 {
		t.Fatalf("there is no %s", name)
	}
	return all[i].Value
}

func TestStrippedCodeIsNotGivenToTheSymbolBeforeIt(t *testing.T) {
	full, stripped := library(t)
	table, secret := read(t, stripped), addressOf(t, full, "secret")+2
	if got := nameAt(table, addressOf(t, full, "shown")+2); got != "shown" || table.Full || len(table.BuildID) != 40 {
		t.Errorf("shown is called %q in %+v", got, table)
	}
	if got := nameAt(table, secret); got != "" {
		t.Errorf("stripped code is called %q", got)
	}
	table.Extend(read(t, full))
	if got := nameAt(table, secret); got != "secret" || !table.Full || table.Find(secret).Exported {
		t.Errorf("with the debug file, secret is called %q", got)
	}
}

func TestAStrippedGoProgramHasNames(t *testing.T) {
	full, stripped := build(t, "main.go",
		"package main\nfunc inner() { println() }\nfunc outer() { inner() }\nfunc main() { outer() }", func(output,
			strip string) []string {
			return []string{"go", "build", "-ldflags=" + strip, "-o", output, "main.go"}
		})
	table := read(t, stripped)
	for _, name := range []string{"main.main", "runtime.mallocgc"} {
		if got := nameAt(table, addressOf(t, full, name)+1); got != name {
			t.Errorf("%s is called %q", name, got)
		}
	}
	for _, table := range []*Table{table, read(t, full)} {
		main, seen := table.Find(addressOf(t, full, "main.main")), map[string]bool{}
		for address := main.Start; address < main.End; address++ {
			calls := ""
			for _, call := range table.Inlined(address) {
				calls += call.Names[0] + " "
			}
			seen[calls] = true
		}
		if delete(seen, "main.outer "); len(seen) != 2 || !seen[""] || !seen["main.inner main.outer "] {
			t.Errorf("the calls inlined in main are %v", seen)
		}
	}
}

func TestKernelSymbolsEndAtTheNext(t *testing.T) {
	table := ReadKallsyms("0000000000000000 A fixed_percpu_data\nffffffff81000000 T __do_sys_read\n" +
		"ffffffff81000000 T sys_read\n" +
		"ffffffff81000100 t last\nffffffff81000200 T _etext\nffffffffc0000000 t ext4_read\t[ext4]\n" +
		"ffffffffc0000040 d table\t[ext4]\nrubbish\n")
	for address, want := range map[uint64]string{0xffffffff810000ff: "sys_read", 0xffffffff81000100: "last",
		0xffffffff81000300: "",
		0xffffffffc0000010: "ext4_read", 0xffffffffc0000050: "", 8: ""} {
		if got := nameAt(table, address); got != want {
			t.Errorf("%#x is called %q, want %q", address, got, want)
		}
	}
}

func TestNamesAreTheSameInEveryBuild(t *testing.T) {
	for name, want := range map[string]string{
		"_ZNSt6vectorIiSaIiEE9push_backERKi":              "std::vector::push_back",
		"_ZN4core3fmt5write17h0123456789abcdefE":          "core::fmt::write",
		"_ZN4core3fmt5write17h0123456789abcdefE.llvm.123": "core::fmt::write",
		"_RNvCs15kBYyAo9fc_7mycrate7example":              "mycrate::example",
		"parse.isra.0.cold":                               "parse",
		"fopen@@GLIBC_2.2.5":                              "fopen",
		"main.run.func1.2":                                "main.run.func1.2",
	} {
		if got := Readable(name); got != want {
			t.Errorf("%s reads %q, want %q", name, got, want)
		}
	}
}

func FuzzReadELF(f *testing.F) {
	full, stripped := library(f)
	f.Add(full)
	f.Add(stripped)
	f.Add(full[:len(full)-100])
	f.Fuzz(func(t *testing.T, file []byte) {
		table, err := ReadELF(bytes.NewReader(file))
		if err != nil {
			return
		}
		for i, s := range table.Symbols {
			if table.Find(s.Start) != &table.Symbols[i] || len(Readable(s.Names[0])) > maxName {
				t.Errorf("%+v is not found at its address, or its name is too long", s)
			}
		}
	})
}
