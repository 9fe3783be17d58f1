package distset

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// KernelPath is where an installed system has its kernel.
const KernelPath = "boot/kernel/kernel"

// cpus has FreeBSD's names for the other machines that it was released for.
var cpus = map[elf.Machine]string{
	elf.EM_X86_64: "amd64", elf.EM_ALPHA: "alpha", elf.EM_IA_64: "ia64", elf.EM_SPARCV9: "sparc64", elf.EM_PPC: "powerpc",
}

// Expect returns an error unless the system is that release, such as
// 6.2-RELEASE, for i386. Sets say neither, so it asks the kernel.
func (s *System) Expect(release string) error {
	cpu, err := s.cpu()
	if err != nil {
		return err
	}
	if cpu != "i386" {
		return fmt.Errorf("the sets are for %s, not i386", cpu)
	}
	found, err := kernelRelease(s.File(KernelPath))
	if err != nil {
		return err
	}
	if !SameRelease(found, release) {
		return fmt.Errorf("the sets are those of FreeBSD %s, not %s", found, release)
	}
	return nil
}

// SameRelease reports whether found is release, or release with patches.
func SameRelease(found, release string) bool {
	return found == release || strings.HasPrefix(found, release+"-p")
}

func (s *System) cpu() (string, error) {
	var header [20]byte
	if _, err := s.File(KernelPath).ReadAt(header[:], 0); err != nil || string(header[:4]) != elf.ELFMAG {
		return "", errors.New("the kernel in the sets is not an ELF program")
	}
	machine := elf.Machine(binary.LittleEndian.Uint16(header[18:]))
	if elf.Data(header[elf.EI_DATA]) == elf.ELFDATA2MSB {
		machine = elf.Machine(binary.BigEndian.Uint16(header[18:]))
	}
	switch {
	case machine == elf.EM_386 && s.File("boot/boot0.5") != nil: // the same CPU, but not a PC
		return "pc98", nil
	case machine == elf.EM_386:
		return "i386", nil
	case cpus[machine] != "":
		return cpus[machine], nil
	}
	return machine.String(), nil
}

// banner is the line that a kernel prints as it starts.
var banner = regexp.MustCompile(`FreeBSD (\d[\d.]{2,8}-[A-Za-z0-9-]{1,32}) #\d`)

func kernelRelease(kernel *io.SectionReader) (string, error) {
	const step, overlap = 1 << 20, 64
	window := make([]byte, step+overlap)
	for at := int64(0); at < kernel.Size(); at += step {
		n, err := kernel.ReadAt(window, at)
		if err != nil && !errors.Is(err, io.EOF) {
			return "", err
		}
		if m := banner.FindSubmatch(window[:n]); m != nil {
			return string(m[1]), nil
		}
	}
	return "", errors.New("the kernel in the sets names no FreeBSD release")
}
