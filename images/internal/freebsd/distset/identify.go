package distset

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// KernelPath is where an installed system has its kernel.
const KernelPath = "boot/kernel/kernel"

// cpus has FreeBSD's names for the machines that it was released for.
var cpus = map[elf.Machine]string{
	elf.EM_386: "i386", elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64", elf.EM_ALPHA: "alpha",
	elf.EM_IA_64: "ia64", elf.EM_SPARCV9: "sparc64", elf.EM_PPC: "powerpc",
}

// banner is the line that a kernel prints as it starts. That of a reproducible
// build has no build number, and is known by the mark that what(1) looks for.
var banner = regexp.MustCompile(`FreeBSD ` + releaseName + ` #\d|@\(#\)FreeBSD ` + releaseName + ` `)

const releaseName = `(\d[\d.]{2,8}-[A-Za-z0-9-]{1,32})`

// Expect returns an error unless the system is that release, such as
// 6.2-RELEASE, for that CPU. Sets say neither, so it asks the kernel.
func (s *System) Expect(release, arch string) error {
	kernel, err := s.ReadFile(KernelPath, maxFileSize)
	if err != nil {
		return err
	}
	const throughMachine = 20 // bytes of an ELF header
	if len(kernel) < throughMachine || !bytes.HasPrefix(kernel, []byte(elf.ELFMAG)) {
		return errors.New("the kernel in the sets is not an ELF program")
	}
	if cpu := s.cpu(kernel); cpu != arch {
		return fmt.Errorf("the sets are for %s, not %s", cpu, arch)
	}
	m := banner.FindSubmatch(kernel)
	if m == nil {
		return errors.New("the kernel in the sets names no FreeBSD release")
	}
	if found := string(m[1]) + string(m[2]); !SameRelease(found, release) {
		return fmt.Errorf("the sets are those of FreeBSD %s, not %s", found, release)
	}
	return nil
}

// SameRelease reports whether found is release, or release with patches.
func SameRelease(found, release string) bool {
	return found == release || strings.HasPrefix(found, release+"-p")
}

// cpu names the machine in the kernel's ELF header.
func (s *System) cpu(header []byte) string {
	machine := elf.Machine(binary.LittleEndian.Uint16(header[18:]))
	if elf.Data(header[elf.EI_DATA]) == elf.ELFDATA2MSB {
		machine = elf.Machine(binary.BigEndian.Uint16(header[18:]))
	}
	if machine == elf.EM_386 && s.File("boot/boot0.5") != nil { // the same CPU, but not a PC
		return "pc98"
	}
	return cmp.Or(cpus[machine], machine.String())
}
