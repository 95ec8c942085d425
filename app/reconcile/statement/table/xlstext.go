package table

import "unicode/utf16"

// continued reads texts from a record of a binary workbook and from the Continue records after it.
type continued struct {
	file  *xlsFile
	body  []byte
	next  uint32
	units []uint16
	short bool // the records ended too soon
}

func (f *xlsFile) readShared(c *continued) error {
	c.number(4)
	for count := c.number(4); count > 0 && (len(c.body) > 0 || c.more()); count-- {
		cell, err := c.cell()
		if err != nil {
			return err
		}
		if err := f.shared.add([]byte(cell.Text)); err != nil {
			return err
		}
	}
	return nil
}

func (c *continued) more() bool {
	kind, body, next, _ := c.file.record(c.next)
	if c.short = c.short || kind != recContinue; !c.short {
		c.body, c.next = body, next
	}
	return !c.short
}

// number reads an unsigned integer of so many bytes.
func (c *continued) number(size int) (value int) {
	for i := 0; i < size && !c.short; {
		if len(c.body) == 0 {
			c.more()
			continue
		}
		value |= int(c.body[0]) << (8 * i)
		c.body, i = c.body[1:], i+1
	}
	return value
}

// cell reads one text. Its characters take one byte or two, and each Continue record says which anew.
func (c *continued) cell() (Cell, error) {
	const wide, phonetic, rich = 1, 4, 8
	length, flags, trailer := c.number(2), c.number(1), 0
	if flags&rich != 0 {
		trailer += 4 * c.number(2)
	}
	if flags&phonetic != 0 {
		trailer += c.number(4)
	}
	for c.units = c.units[:0]; len(c.units) < length && !c.short; {
		if len(c.body) == 0 {
			flags = c.number(1)
		}
		c.units = append(c.units, uint16(c.number(1+flags&wide)))
	}
	for ; trailer > 0 && !c.short; trailer-- {
		c.number(1)
	}
	if c.short {
		return Cell{}, errDamaged
	}
	return Cell{Text: string(utf16.Decode(c.units))}, nil
}
