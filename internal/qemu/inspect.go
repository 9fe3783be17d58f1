package qemu

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Registers are those of a 32-bit CPU that a walk of its stack starts from.
type Registers struct {
	EIP, EBP, CR3 uint32
	User          bool // it runs a program, and not the kernel
	Halted        bool
}

var registerField = regexp.MustCompile(`\b(EIP|EBP|CR3|CPL|HLT)=([0-9a-f]+)`)

// Registers returns the first CPU's registers. The VM must be paused.
func (vm *VM) Registers(ctx context.Context) (Registers, error) {
	text, err := vm.human(ctx, "info registers")
	if err != nil {
		return Registers{}, err
	}
	return parseRegisters(text)
}

func parseRegisters(text string) (Registers, error) {
	values := map[string]uint32{}
	for _, field := range registerField.FindAllStringSubmatch(text, -1) {
		if n, err := strconv.ParseUint(field[2], 16, 32); err == nil {
			values[field[1]] = uint32(n)
		}
	}
	if len(values) != 5 {
		return Registers{}, fmt.Errorf("QEMU shows no registers of a 32-bit CPU, but %.60q", text)
	}
	return Registers{values["EIP"], values["EBP"], values["CR3"], values["CPL"] == 3, values["HLT"] == 1}, nil
}

// Words reads 32-bit words at a virtual address of the first CPU. It returns
// fewer than count if it meets a page that is not mapped.
func (vm *VM) Words(ctx context.Context, address uint32, count int) ([]uint32, error) {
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
	raw, err := vm.monitor.run(ctx, "query-replay", arguments{}, nil)
	if err != nil {
		return 0, err
	}
	var replay struct{ ICount int64 }
	err = json.Unmarshal(raw, &replay)
	return replay.ICount, err
}

// human runs a command of the monitor for people, which has no twin in QMP.
func (vm *VM) human(ctx context.Context, command string) (text string, err error) {
	raw, err := vm.monitor.run(ctx, "human-monitor-command", arguments{CommandLine: command}, nil)
	if err == nil {
		err = json.Unmarshal(raw, &text)
	}
	return text, err
}
