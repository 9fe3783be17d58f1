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
	blocks map[uint32][]uint32
	err    error
}

func (m *memory) word(address uint32) uint32 {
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

func (m *memory) text(address uint32) string {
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
