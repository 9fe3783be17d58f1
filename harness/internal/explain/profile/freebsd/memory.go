package freebsd

import "context"

const (
	// A question to QEMU costs as much as a few hundred words of its answer.
	blockWords = 128
	blockSize  = 4 * blockWords
	maxString  = 256
)

// memory reads a paused guest, a block at a time. What is not mapped reads as
// zero, which ends every list and string. The first error sticks.
type memory struct {
	ctx    context.Context
	cpu    CPU
	size   uint64 // of a pointer
	blocks map[uint64][]uint32
	err    error
}

func (m *memory) word(address uint64) uint32 {
	start := address &^ (blockSize - 1)
	block, ok := m.blocks[start]
	if !ok && m.err == nil && start != 0 {
		block, m.err = m.cpu.Words(m.ctx, start, blockWords)
		m.blocks[start] = block
	}
	if i := int(address-start) / 4; i < len(block) {
		return block[i]
	}
	return 0
}

// pointer reads the nth pointer from an address on.
func (m *memory) pointer(address, n uint64) uint64 {
	address += n * m.size
	if m.size == 4 {
		return uint64(m.word(address))
	}
	return uint64(m.word(address)) | uint64(m.word(address+4))<<32
}

func (m *memory) text(address uint64) string {
	var text []byte
	for ; len(text) < maxString; address++ {
		c := byte(m.word(address&^3) >> (8 * (address & 3)))
		if c == 0 {
			break
		}
		text = append(text, c)
	}
	return string(text)
}
