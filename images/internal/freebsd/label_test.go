package freebsd

import (
	"bytes"
	"encoding/binary"
	"testing"
)

// The offsets here are those of the on-disk formats, not taken from the code.
func TestDiskStart(t *testing.T) {
	u32 := func(b []byte, at int) int64 { return int64(binary.LittleEndian.Uint32(b[at:])) }
	mbr, boot1, boot2 := bytes.Repeat([]byte{1}, 512), bytes.Repeat([]byte{2}, 512), bytes.Repeat([]byte{3}, 7680)
	for size, lastCHS := range map[int64]string{
		100<<20 + 1: "\xfe\x3f\x0b", defaultDiskSize: "\xfe\x7f\x04", maxDiskSize: "\xfe\xff\xff",
	} {
		disk := diskStart(size, mbr, boot1, boot2)
		slices := disk[446:512]
		sectors := u32(slices, 12)
		if want := "\x80\x01\x01\x00\xa5" + lastCHS + "\x3f\x00\x00\x00"; string(slices[:12]) != want ||
			string(slices[16:]) != string(make([]byte, 48))+"\x55\xaa" {
			t.Errorf("%d: the slice table is % x", size, slices)
		}
		if spare := size - (63+sectors)*512; spare < 0 || spare >= 255*63*512 {
			t.Errorf("%d: the slice leaves %d bytes", size, spare)
		}

		slice := disk[63*512:]
		if !bytes.Equal(disk[:446], mbr[:446]) || !bytes.Equal(slice[:512], boot1) ||
			!bytes.Equal(slice[512+276:], boot2[276:]) {
			t.Errorf("%d: boot code was lost", size)
		}
		label := slice[512:][:276]
		var xor uint16
		for i := 0; i < len(label); i += 2 {
			xor ^= binary.LittleEndian.Uint16(label[i:])
		}
		if xor != 0 || label[138] != 8 || label[148+12] != 7 {
			t.Errorf("%d: bad checksum, partition count or type in % x", size, label)
		}
		for at, want := range map[int]int64{
			0: 0x82564557, 132: 0x82564557, 40: 512, 60: sectors, 140: 8192,
			148: sectors - 16, 152: 63 + 16, // a
			180: sectors, 184: 63, // c
		} {
			if got := u32(label, at); got != want {
				t.Errorf("%d: the label has %d at %d, want %d", size, got, at, want)
			}
		}
	}
}
