package table

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/xml"
	"io"
	"math"
	"path"
	"strconv"
	"strings"

	"github.com/klauspost/compress/flate"
)

// A million rows are over 500 MB of XML around less than MaxBytes of text, and pack about ten to one.
const (
	maxXML   = 1 << 30
	maxRatio = 50 // of unpacked to packed size, for a workbook that unpacks to more than MaxBytes
)

type xlsxFile struct {
	sheets []*zip.File
	shared sharedStrings
}

func openXLSX(r io.ReaderAt, size int64) (*File, error) {
	source := &rationed{ReaderAt: r, left: maxRecord}
	archive, err := zip.NewReader(source, size)
	if err != nil {
		return nil, damaged(err)
	}
	source.left = math.MaxInt64
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader)
	parts := map[string]*zip.File{}
	var unpacked uint64 // archive/zip holds each part to the size that it declares
	for _, part := range archive.File {
		parts[strings.ToLower(part.Name)] = part
		unpacked += min(part.UncompressedSize64, maxXML+1)
	}
	if unpacked > min(maxXML, max(MaxBytes, uint64(size)*maxRatio)) {
		return nil, errTooLarge
	}
	if parts["xl/workbook.xml"] == nil {
		return nil, errFormat
	}

	var book struct {
		Properties struct {
			Date1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []struct {
			ID    string `xml:"id,attr"`
			State string `xml:"state,attr"`
		} `xml:"sheets>sheet"`
	}
	var links struct {
		All []struct {
			ID     string `xml:"Id,attr"`
			Type   string `xml:"Type,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	if err := cmp.Or(unmarshal(parts["xl/workbook.xml"], &book), unmarshal(parts["xl/_rels/workbook.xml.rels"], &links)); err != nil {
		return nil, err
	}

	f := &xlsxFile{}
	sheets := map[string]*zip.File{}
	for _, link := range links.All {
		name, absolute := strings.CutPrefix(strings.ToLower(link.Target), "/")
		if !absolute {
			name = path.Join("xl", name)
		}
		switch path.Base(link.Type) {
		case "worksheet":
			sheets[link.ID] = parts[name]
		case "sharedStrings":
			if parts[name] != nil {
				err = scan(parts[name], f.readShared)
			}
		}
		if err != nil {
			return nil, err
		}
		delete(parts, name) // so that no part is unpacked twice
	}
	for _, sheet := range book.Sheets {
		if part, ok := sheets[sheet.ID]; ok && cmp.Or(sheet.State, "visible") == "visible" {
			f.sheets = append(f.sheets, part)
		}
		delete(sheets, sheet.ID)
	}
	if book.Properties.Date1904 {
		return &File{Epoch: epoch1904, rows: f.rows}, nil
	}
	return &File{Epoch: epoch1900, rows: f.rows}, nil
}

func unpack(part *zip.File, read func(io.Reader) error) error {
	if part == nil {
		return errDamaged
	}
	r, err := part.Open()
	if err != nil {
		return damaged(err)
	}
	defer r.Close()
	return read(r)
}

func unmarshal(part *zip.File, into any) error {
	return unpack(part, func(r io.Reader) error {
		return damaged(xml.NewDecoder(io.LimitReader(r, 4*maxRecord)).Decode(into))
	})
}

func scan(part *zip.File, read func(*tags) error) error {
	return unpack(part, func(r io.Reader) error { return read(newTags(r)) })
}

func (f *xlsxFile) readShared(t *tags) (err error) {
	var text []byte
	for t.next() {
		if string(t.name) != "si" {
			continue
		}
		if text, err = t.content(text[:0]); err != nil {
			return err
		}
		if err := f.shared.add(text); err != nil {
			return err
		}
	}
	return t.err()
}

func (f *xlsxFile) rows(yield func(Row) error) error {
	for i, sheet := range f.sheets {
		if err := scan(sheet, func(t *tags) error { return f.readSheet(t, Row{Sheet: i + 1}, yield) }); err != nil {
			return err
		}
	}
	return nil
}

// readSheet reads to the end of the part, where its checksum is verified.
func (f *xlsxFile) readSheet(t *tags, row Row, yield func(Row) error) (err error) {
	var text []byte
	column, whole := 0, false
	for err == nil && t.next() {
		switch string(t.name) {
		case "c":
			column = columnOf(t.attribute('r'), column)
			var kind [len("inlineStr")]byte // a copy, since reading the content moves the buffer
			length := copy(kind[:], t.attribute('t'))
			if text, err = t.content(text[:0]); err == nil && len(text) > 0 {
				err = f.place(&row, column, kind[:length], text)
			}
			column++
		case "row":
			if !t.opens {
				err = yield(row)
				continue
			}
			number, _ := strconv.Atoi(string(t.attribute('r')))
			if number = cmp.Or(number, row.Number+1); number <= row.Number {
				return errDamaged
			}
			row.Number, row.Cells, column = number, row.Cells[:0], 0
		case "sheetData":
			whole = t.closes
		}
	}
	if err = cmp.Or(err, t.err()); err == nil && !whole {
		return errDamaged
	}
	return err
}

// columnOf reads the column of a reference such as "AB12". A cell without one follows the last.
func columnOf(reference []byte, next int) int {
	column := 0
	for _, letter := range reference {
		if letter < 'A' || letter > 'Z' || column > MaxColumns {
			break
		}
		column = column*26 + int(letter-'A') + 1
	}
	return cmp.Or(column, next+1) - 1
}

func (f *xlsxFile) place(row *Row, column int, kind, text []byte) error {
	switch string(kind) {
	case "s":
		index, err := strconv.Atoi(string(text))
		if err != nil {
			return errDamaged
		}
		cell, err := f.shared.cell(index)
		return cmp.Or(err, row.put(column, cell))
	case "", "n":
		if len(text) <= 15 && !bytes.ContainsAny(text, "eE") {
			return row.put(column, Cell{Text: strings.TrimSuffix(string(text), ".0"), Number: true})
		}
		if value, err := strconv.ParseFloat(string(text), 64); err == nil {
			return row.put(column, numberCell(value))
		}
	}
	return row.put(column, Cell{Text: string(text)})
}
