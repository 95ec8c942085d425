package table

import (
	"cmp"
	"encoding/binary"
	"io"
	"math"
	"slices"

	"github.com/richardlehane/mscfb"
)

// The records of an Excel 97-2003 workbook that matter here, named as in Microsoft's [MS-XLS].
const (
	recFormula    = 0x0006
	recEOF        = 0x000A
	recDate1904   = 0x0022
	recFilePass   = 0x002F
	recContinue   = 0x003C
	recBoundSheet = 0x0085
	recMulRK      = 0x00BD
	recSST        = 0x00FC
	recLabelSST   = 0x00FD
	recNumber     = 0x0203
	recLabel      = 0x0204
	recString     = 0x0207
	recRK         = 0x027E
	recBOF        = 0x0809

	biff8 = 0x0600
)

var le = binary.LittleEndian

type xlsFile struct {
	stream []byte
	sheets [][]uint32 // where each sheet's cell records start, in the order of their rows
	shared sharedStrings
}

func openXLS(r io.ReaderAt, size int64) (*File, error) {
	stream, err := workbookStream(r, size)
	if err != nil {
		return nil, damaged(err)
	}
	f := &xlsFile{stream: stream}
	file := &File{Epoch: epoch1900, rows: f.rows}
	var starts []uint32
	at := uint32(0)
	for done := false; !done; {
		kind, body, next, ok := f.record(at)
		switch {
		case !ok:
			return nil, errDamaged
		case at == 0 && (kind != recBOF || len(body) < 2 || le.Uint16(body) != biff8):
			return nil, errFormat
		case kind == recFilePass:
			return nil, errEncrypted
		case kind == recDate1904 && len(body) > 0 && body[0] == 1:
			file.Epoch = epoch1904
		case kind == recBoundSheet && len(body) >= 6 && body[4]&3 == 0 && body[5] == 0: // a visible worksheet
			starts = append(starts, le.Uint32(body))
		case kind == recSST:
			if err := f.readShared(&continued{file: f, body: body, next: next}); err != nil {
				return nil, err
			}
		}
		at, done = next, kind == recEOF
	}
	slices.Sort(starts)
	for _, start := range starts {
		if start < at {
			return nil, errDamaged
		}
		if at, err = f.indexSheet(start); err != nil {
			return nil, err
		}
	}
	return file, nil
}

// workbookStream takes the workbook out of the compound file that wraps it.
func workbookStream(r io.ReaderAt, size int64) (stream []byte, err error) {
	defer func() {
		if recover() != nil { // mscfb trusts some of the offsets that it reads
			stream, err = nil, errDamaged
		}
	}()
	source := &rationed{ReaderAt: r, left: maxRecord / 4}
	compound, err := mscfb.New(source)
	if err != nil {
		return nil, err
	}
	source.left = 2 * size
	for _, entry := range compound.File {
		switch {
		case entry.Name == "EncryptedPackage":
			return nil, errEncrypted
		case entry.Name != "Workbook" && entry.Name != "WORKBOOK" || len(entry.Path) > 0:
		case entry.Size > size:
			return nil, errDamaged
		default:
			stream = make([]byte, entry.Size)
			_, err := io.ReadFull(entry, stream)
			return stream, err
		}
	}
	return nil, errFormat
}

func (f *xlsFile) record(at uint32) (kind uint16, body []byte, next uint32, ok bool) {
	if int64(at)+4 > int64(len(f.stream)) {
		return 0, nil, 0, false
	}
	next = at + 4 + uint32(le.Uint16(f.stream[at+2:]))
	if int(next) > len(f.stream) {
		return 0, nil, 0, false
	}
	return le.Uint16(f.stream[at:]), f.stream[at+4 : next], next, true
}

// cellSizes has the least length of each record that holds a value.
var cellSizes = map[uint16]int{recLabelSST: 10, recRK: 10, recMulRK: 12, recNumber: 14, recLabel: 9, recFormula: 14}

// indexSheet notes the cells of the sheet that starts at an offset, and returns where it ends.
func (f *xlsFile) indexSheet(at uint32) (uint32, error) {
	var cells []uint32
	for depth := 0; ; { // a chart nests within its sheet
		kind, body, next, ok := f.record(at)
		least, isCell := cellSizes[kind]
		switch {
		case !ok || len(body) < least || depth == 0 && kind != recBOF:
			return 0, errDamaged
		case kind == recBOF:
			depth++
		case kind == recEOF:
			depth--
		case isCell && depth == 1:
			cells = append(cells, at)
		}
		if at = next; depth == 0 {
			break
		}
	}
	slices.SortFunc(cells, func(a, b uint32) int { return cmp.Or(f.rowAt(a)-f.rowAt(b), cmp.Compare(a, b)) })
	f.sheets = append(f.sheets, cells)
	return at, nil
}

func (f *xlsFile) rowAt(cell uint32) int { return int(le.Uint16(f.stream[cell+4:])) + 1 }

func (f *xlsFile) rows(yield func(Row) error) error {
	for sheet, cells := range f.sheets {
		row := Row{Sheet: sheet + 1}
		for i, at := range cells {
			row.Number = f.rowAt(at)
			if err := f.place(&row, at); err != nil {
				return err
			}
			if i+1 < len(cells) && f.rowAt(cells[i+1]) == row.Number {
				continue
			}
			if err := yield(row); err != nil {
				return err
			}
			row.Cells = row.Cells[:0]
		}
	}
	return nil
}

func (f *xlsFile) place(row *Row, at uint32) (err error) {
	kind, body, next, _ := f.record(at)
	column, value := int(le.Uint16(body[2:])), body[6:]
	var cell Cell
	switch {
	case kind == recRK || kind == recMulRK:
		for ; len(value) >= 4 && err == nil; column, value = column+1, value[min(6, len(value)):] {
			err = row.put(column, numberCell(unpackRK(le.Uint32(value))))
		}
		return err
	case kind == recLabelSST:
		cell, err = f.shared.cell(int(le.Uint32(value)))
	case kind == recLabel:
		cell, err = (&continued{file: f, body: value, next: next}).cell()
	case kind == recNumber || le.Uint16(value[6:]) != 0xFFFF:
		cell = numberCell(math.Float64frombits(le.Uint64(value)))
	case value[0] == 0:
		cell, err = f.formulaText(next)
	case value[0] == 2:
		cell.Text = "#ERROR"
	}
	return cmp.Or(err, row.put(column, cell))
}

// formulaText finds a formula's text, which follows it at once or after the formula that it shares.
func (f *xlsFile) formulaText(at uint32) (Cell, error) {
	for range 2 {
		kind, body, next, _ := f.record(at)
		if kind == recString {
			return (&continued{file: f, body: body, next: next}).cell()
		}
		at = next
	}
	return Cell{}, errDamaged
}

// unpackRK reads a number packed into 30 bits: a signed integer or the top of a float, perhaps times 100.
func unpackRK(rk uint32) float64 {
	value := math.Float64frombits(uint64(rk&^3) << 32)
	if rk&2 != 0 {
		value = float64(int32(rk) >> 2)
	}
	if rk&1 != 0 {
		return value / 100
	}
	return value
}
