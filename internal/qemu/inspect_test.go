package qemu

import (
	"slices"
	"testing"
)

func TestTheMonitorsRegistersAndWordsAreRead(t *testing.T) {
	for text, want := range map[string]Registers{
		"EBP=bfbfe8c8 ESP=bfbfe8b0\r\nEIP=280f1a2c EFL=00000246 [---Z-P-] CPL=3 II=0 A20=1 SMM=0 HLT=0\r\n" +
			"IDT=     c0700000 000007ff\r\nCR0=8005003b CR2=00000000 CR3=0a3f1000 CR4=00000690\r\n": {
			IP: 0x280f1a2c, BP: 0xbfbfe8c8, SP: 0xbfbfe8b0, CR3: 0xa3f1000, IDT: 0xc0700000, User: true},
		"RBP=0000000000000001 RSP=0000000000000002\r\nRIP=ffffffff81000000 RFL=00000246 CPL=0 HLT=1\r\n" +
			"IDT=     ffffffff81e00000 00000fff\r\nCR3=0000000000003000": {
			IP: 0xffffffff81000000, BP: 1, SP: 2, CR3: 0x3000, IDT: 0xffffffff81e00000, Halted: true},
	} {
		if got, err := parseRegisters(text); err != nil || got != want {
			t.Errorf("got %+v, %v", got, err)
		}
	}
	if _, err := parseRegisters("PC=0000000000001000 SP=0000000000000000"); err == nil {
		t.Error("the registers of another CPU were accepted")
	}
	if words := parseWords("08048ff8: 0x464c457f 0x00000001\r\n08049000: Cannot access memory\r\n"); !slices.Equal(words, []uint32{0x464c457f, 1}) {
		t.Errorf("got %x", words)
	}
}
