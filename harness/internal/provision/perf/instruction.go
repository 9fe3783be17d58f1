package perf

import (
	"slices"

	"golang.org/x/arch/x86/x86asm"

	"github.com/slowsince/slowsince/harness/internal/record"
)

const longestInstruction = 15

// classify returns the kind of the instruction that code starts with, or "" for
// an ordinary one. bits is 32 or 64.
func classify(code []byte, bits int) record.Instruction {
	if opcode, ok := vexOpcode(code, bits); ok { // x86asm decodes few AVX instructions
		if opcode == 0x5e || opcode == 0x51 {
			return record.FloatDivide
		}
		return ""
	}
	inst, err := x86asm.Decode(code, bits)
	if err != nil {
		return ""
	}
	has := func(prefix x86asm.Prefix) bool {
		return slices.ContainsFunc(inst.Prefix[:], func(p x86asm.Prefix) bool { return p&0xff == prefix })
	}
	repeated := has(x86asm.PrefixREP) || has(x86asm.PrefixREPN)
	_, toMemory := inst.Args[0].(x86asm.Mem)
	switch inst.Op {
	case x86asm.DIV, x86asm.IDIV:
		if inst.DataSize == 64 {
			return record.Divide64
		}
		return record.Divide32
	case x86asm.DIVSS, x86asm.DIVSD, x86asm.DIVPS, x86asm.DIVPD, x86asm.SQRTSS, x86asm.SQRTSD, x86asm.SQRTPS, x86asm.SQRTPD,
		x86asm.FDIV, x86asm.FDIVP, x86asm.FDIVR, x86asm.FDIVRP, x86asm.FIDIV, x86asm.FIDIVR, x86asm.FSQRT:
		return record.FloatDivide
	case x86asm.FSIN, x86asm.FCOS, x86asm.FSINCOS, x86asm.FPTAN, x86asm.FPATAN, x86asm.FYL2X, x86asm.FYL2XP1, x86asm.F2XM1, x86asm.FPREM, x86asm.FPREM1:
		return record.Transcendent
	// Wider elements, as in the kernel's copies and its clearing of pages, take
	// about as long as the instruction that each is counted as.
	case x86asm.MOVSB:
		return only(repeated, record.CopyBytes)
	case x86asm.STOSB:
		return only(repeated, record.FillBytes)
	case x86asm.CMPSB, x86asm.CMPSW, x86asm.CMPSD, x86asm.CMPSQ, x86asm.SCASB, x86asm.SCASW, x86asm.SCASD, x86asm.SCASQ:
		return only(repeated, record.CompareString)
	case x86asm.XCHG:
		return only(toMemory, record.Locked)
	case x86asm.MFENCE:
		return record.Fence
	case x86asm.RDTSC, x86asm.RDTSCP:
		return record.Timestamp
	case x86asm.CPUID:
		return record.Identify
	}
	return only(has(x86asm.PrefixLOCK), record.Locked)
}

func only(condition bool, kind record.Instruction) record.Instruction {
	if condition {
		return kind
	}
	return ""
}

// vexOpcode reports whether code has a VEX prefix. The opcode is 0 unless it is in the map of SSE's arithmetic.
func vexOpcode(code []byte, bits int) (opcode byte, ok bool) {
	switch {
	case len(code) < 4 || bits == 32 && code[1] < 0xc0: // there the same bytes can be lds and les
		return 0, false
	case code[0] == 0xc5:
		return code[2], true
	case code[0] == 0xc4 && code[1]&0x1f == 1:
		return code[3], true
	}
	return 0, code[0] == 0xc4
}
