package freebsd

import (
	"encoding/binary"
	"errors"
	"os"

	"github.com/slowsince/slowsince/images/internal/freebsd/distset"
)

// The disk has one slice, and in it one partition. Both tables are written here
// because the releases' own tools for that differ, and 5.0's have not been tried.
const (
	sectorSize      = 512
	trackSectors    = 63
	heads           = 255
	cylinderSectors = heads * trackSectors
	sliceStart      = trackSectors
	bootAreaSize    = 8192 // at the start of the slice, with the label in its second sector

	sliceTableOffset = 446
	sliceTypeFreeBSD = 0xa5
	labelMagic       = 0x82564557
)

// A diskLabel is struct disklabel of <sys/disklabel.h>.
type diskLabel struct {
	Magic                                  uint32
	Type, _                                uint16
	TypeName, _                            [16]byte
	SectorSize, TrackSectors, Heads        uint32
	Cylinders, CylinderSectors, AllSectors uint32
	_                                      [8]byte // spares
	RPM, Interleave                        uint16
	_                                      [56]byte // skews, flags, drive data
	Magic2                                 uint32
	Checksum, PartitionCount               uint16
	BootAreaSize, _                        uint32
	Partitions                             [8]partition
}

type partition struct {
	Sectors, Start uint32 // from the start of the disk, not of the slice
	FragmentSize   uint32
	Type           uint8
	BlockFragments uint8
	_              uint16
}

// writeDisk makes a sparse disk that lacks only its file system.
func writeDisk(path string, size int64, system *distset.System) error {
	mbr, mbrErr := system.ReadFile("boot/mbr", sectorSize)
	// /boot/boot, which joins these two, came only with 5.1.
	boot1, boot1Err := system.ReadFile("boot/boot1", sectorSize)
	boot2, boot2Err := system.ReadFile("boot/boot2", bootAreaSize-sectorSize)
	if err := errors.Join(mbrErr, boot1Err, boot2Err); err != nil {
		return err
	}
	if err := os.WriteFile(path, diskStart(size, mbr, boot1, boot2), 0o600); err != nil {
		return err
	}
	return os.Truncate(path, size-size%sectorSize)
}

// diskStart returns the sectors before the file system.
func diskStart(size int64, mbr, boot1, boot2 []byte) []byte {
	cylinders := uint32(size / sectorSize / cylinderSectors)
	disk := make([]byte, sliceStart*sectorSize+bootAreaSize)
	copy(disk, mbr)
	copy(disk[sliceTableOffset:], sliceTable(cylinders))
	bootArea := disk[sliceStart*sectorSize:]
	copy(bootArea, boot1)
	copy(bootArea[sectorSize:], boot2) // which leaves room for the label
	copy(bootArea[sectorSize:], label(cylinders))
	return disk
}

func sliceTable(cylinders uint32) []byte {
	last := min(cylinders-1, 1023)
	table := make([]byte, sectorSize-sliceTableOffset)
	copy(table, []byte{
		0x80, 1, 1, 0, // active, from head 1, sector 1, cylinder 0
		sliceTypeFreeBSD, heads - 1, trackSectors | byte(last>>8<<6), byte(last),
	})
	binary.LittleEndian.PutUint32(table[8:], sliceStart)
	binary.LittleEndian.PutUint32(table[12:], cylinders*cylinderSectors-sliceStart)
	copy(table[64:], []byte{0x55, 0xaa})
	return table
}

func label(cylinders uint32) []byte {
	const (
		typeESDI    = 5 // what sysinstall calls an IDE disk
		typeUFS     = 7
		bootSectors = bootAreaSize / sectorSize
	)
	slice := cylinders*cylinderSectors - sliceStart
	l := diskLabel{
		Magic: labelMagic, Magic2: labelMagic, Type: typeESDI, RPM: 3600, Interleave: 1,
		SectorSize: sectorSize, TrackSectors: trackSectors, Heads: heads,
		Cylinders: cylinders, CylinderSectors: cylinderSectors, AllSectors: slice,
		BootAreaSize: bootAreaSize, PartitionCount: 8,
		Partitions: [8]partition{
			0: {Sectors: slice - bootSectors, Start: sliceStart + bootSectors, Type: typeUFS,
				FragmentSize: 2048, BlockFragments: 8},
			2: {Sectors: slice, Start: sliceStart}, // c is the whole slice
		},
	}
	copy(l.TypeName[:], "ad0s1")
	encode := func() []byte {
		data, _ := binary.Append(nil, binary.LittleEndian, l) // its size is fixed
		return data
	}
	for data := encode(); len(data) > 0; data = data[2:] {
		l.Checksum ^= binary.LittleEndian.Uint16(data)
	}
	return encode()
}
