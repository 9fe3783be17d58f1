package qemu

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Registers are those that a walk of the stack starts from, on i386 and amd64 alike.
type Registers struct {
	IP, BP, SP, CR3 uint64
	IDT             uint64 // where the table of interrupts lies
	User            bool   // it runs a program, and not the kernel
	Halted          bool
}

var registerField = regexp.MustCompile(`\b(?:[ER](IP|BP|SP)|(CR3|IDT|CPL|HLT))= *([0-9a-f]+)`)

// Registers returns the first CPU's registers. The VM must be paused.
func (vm *VM) Registers(ctx context.Context) (Registers, error) {
	text, err := vm.human(ctx, "info registers")
	if err != nil {
		return Registers{}, err
	}
	return parseRegisters(text)
}

func parseRegisters(text string) (Registers, error) {
	v := map[string]uint64{}
	for _, field := range registerField.FindAllStringSubmatch(text, -1) {
		if n, err := strconv.ParseUint(field[3], 16, 64); err == nil {
			v[field[1]+field[2]] = n
		}
	}
	if len(v) != 7 {
		return Registers{}, fmt.Errorf("QEMU shows no registers of an x86 CPU, but %.60q", text)
	}
	return Registers{v["IP"], v["BP"], v["SP"], v["CR3"], v["IDT"], v["CPL"] == 3, v["HLT"] == 1}, nil
}

// Words reads 32-bit words at a virtual address of the first CPU. It returns
// fewer than count if it meets a page that is not mapped.
func (vm *VM) Words(ctx context.Context, address uint64, count int) ([]uint32, error) {
	text, err := vm.human(ctx, fmt.Sprintf("x/%dwx %#x", count, address))
	return parseWords(text), err
}

// parseWords reads lines such as "00000000c0100000: 0x464c457f 0x09010101".
func parseWords(text string) (words []uint32) {
	for field := range strings.FieldsSeq(text) {
		if digits, ok := strings.CutPrefix(field, "0x"); ok {
			if n, err := strconv.ParseUint(digits, 16, 32); err == nil {
				words = append(words, uint32(n))
			}
		}
	}
	return words
}

// Instructions returns how many the guest has run, if its engine is ICount.
func (vm *VM) Instructions(ctx context.Context) (int64, error) {
	replay, err := query[struct{ ICount int64 }](ctx, vm.monitor, "query-replay", arguments{})
	return replay.ICount, err
}

// human runs a command of the monitor for people, which has no twin in QMP.
func (vm *VM) human(ctx context.Context, command string) (string, error) {
	return query[string](ctx, vm.monitor, "human-monitor-command", arguments{CommandLine: command})
}
