package guest

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestAgentsAreBuiltFromThisSource(t *testing.T) {
	sum := sha256.New()
	for _, pattern := range []string{"agent/*.c", "agent/*.h", "agent/build.sh"} {
		files, _ := filepath.Glob(pattern)
		for _, file := range files {
			data, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			sum.Write(data)
		}
	}
	for _, c := range []struct {
		system, arch string
		machine      elf.Machine
		abi          elf.OSABI
	}{
		{"linux", "amd64", elf.EM_X86_64, elf.ELFOSABI_NONE},
		{"linux", "i386", elf.EM_386, elf.ELFOSABI_NONE},
		{"freebsd", "i386", elf.EM_386, elf.ELFOSABI_FREEBSD},
	} {
		program, err := Agent(c.system, c.arch)
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.Contains(program, fmt.Appendf(nil, "(source %x)", sum.Sum(nil))) {
			t.Errorf("the agent for %s/%s is out of date: run \"make agents\"", c.system, c.arch)
		}
		if f, err := elf.NewFile(bytes.NewReader(program)); err != nil || f.Type != elf.ET_EXEC || f.Machine != c.machine || f.OSABI != c.abi {
			t.Errorf("%s/%s would not run this agent: %+v, %v", c.system, c.arch, f, err)
		}
	}
}
