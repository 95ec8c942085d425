package table

import "strings"

const (
	maxShared = 10_000_000
	blockSize = 1 << 20
)

// sharedStrings is the table in which a workbook keeps its texts. They are packed into blocks, so that
// millions of them cost little more than their bytes.
type sharedStrings struct {
	blocks []*strings.Builder
	ends   []uint32 // of each text: its block times blockSize, plus its end within the block
}

func (s *sharedStrings) add(text []byte) error {
	if len(text) > MaxCell {
		return errLongCell
	}
	if len(s.blocks) == 0 || s.blocks[len(s.blocks)-1].Len()+len(text) >= blockSize {
		s.blocks = append(s.blocks, &strings.Builder{})
		s.blocks[len(s.blocks)-1].Grow(blockSize)
	}
	last := len(s.blocks) - 1
	if len(s.ends) == maxShared || last*blockSize >= MaxBytes {
		return errTooLarge
	}
	s.blocks[last].Write(text)
	s.ends = append(s.ends, uint32(last*blockSize+s.blocks[last].Len()))
	return nil
}

func (s *sharedStrings) cell(index int) (Cell, error) {
	if index < 0 || index >= len(s.ends) {
		return Cell{}, errDamaged
	}
	block, start := s.ends[index]/blockSize, uint32(0)
	if index > 0 && s.ends[index-1]/blockSize == block {
		start = s.ends[index-1] % blockSize
	}
	return Cell{Text: s.blocks[block].String()[start : s.ends[index]%blockSize]}, nil
}
