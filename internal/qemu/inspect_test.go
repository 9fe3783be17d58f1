package qemu

import (
	"slices"
	"testing"
)

func TestTheMonitorsRegistersAndWordsAreRead(t *testing.T) {
	got, err := parseRegisters("ESI=00000000 EDI=00000000 EBP=bfbfe8c8 ESP=bfbfe8b0\r\nEIP=280f1a2c EFL=00000246 [---Z-P-] CPL=3 II=0 A20=1 SMM=0 HLT=0\r\n" +
		"CR0=8005003b CR2=00000000 CR3=0a3f1000 CR4=00000690\r\n")
	if want := (Registers{EIP: 0x280f1a2c, EBP: 0xbfbfe8c8, CR3: 0xa3f1000, User: true}); err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := parseRegisters("RIP=ffffffff81000000 RFL=00000246 CPL=0 HLT=0"); err == nil {
		t.Error("the registers of a 64-bit CPU were accepted")
	}
	if words := parseWords("08048ff8: 0x464c457f 0x00000001\r\n08049000: Cannot access memory\r\n"); !slices.Equal(words, []uint32{0x464c457f, 1}) {
		t.Errorf("got %x", words)
	}
}
