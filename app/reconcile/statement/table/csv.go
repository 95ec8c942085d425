package table

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
)

const maxRecord = 1 << 20 // bytes in a CSV row or an XML element

type csvFile struct {
	content   *io.SectionReader
	fallback  encoding.Encoding // for a file with no byte-order mark
	bareCR    bool              // rows end as Excel for Mac ends them
	separator rune
}

func openCSV(r io.ReaderAt, size int64, head []byte) (*File, error) {
	f := &csvFile{content: io.NewSectionReader(r, 0, size), fallback: encoding.Nop}
	var lines lineCount
	_, err := io.Copy(&lines, transform.NewReader(f.content, encoding.UTF8Validator))
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		f.fallback = charmap.Windows1252
	} else if err != nil {
		return nil, fmt.Errorf("read the file: %w", err)
	}

	head, err = io.ReadAll(f.decode(bytes.NewReader(head)))
	switch {
	case err != nil || bytes.IndexByte(head, 0) >= 0:
		return nil, errFormat
	case bytes.HasPrefix(bytes.TrimSpace(head), []byte("<")):
		return nil, errMarkup
	}
	if f.bareCR = bytes.Count(head, []byte("\r")) > 2*bytes.Count(head, []byte("\n")); f.bareCR {
		head = bytes.ReplaceAll(head, []byte("\r"), []byte("\n"))
	}
	f.separator = findSeparator(head)
	return &File{Epoch: epoch1900, Delimited: true, rows: f.rows}, nil
}

// A lineCount refuses too many rows before any is parsed. It counts the lines that start with a letter or a
// digit, which blank rows do not.
type lineCount int

func (c *lineCount) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p[bytes.IndexByte(p, '\n')+1:]) {
		if line[0] >= '0' && line[0] != ';' && line[0] != '|' {
			*c++
		}
	}
	if *c > MaxRows+spareRows {
		return 0, ErrTooManyRows
	}
	return len(p), nil
}

func (f *csvFile) decode(r io.Reader) io.Reader {
	r = transform.NewReader(r, unicode.BOMOverride(f.fallback.NewDecoder()))
	if !f.bareCR {
		return r
	}
	return transform.NewReader(r, runes.Map(func(c rune) rune {
		if c == '\r' {
			return '\n'
		}
		return c
	}))
}

// findSeparator picks the one that cuts the most cells out of rows of one width.
func findSeparator(head []byte) rune {
	best, most := ',', 0
	for _, separator := range ";\t,|" {
		cuts := map[int]int{}
		reader := newCSVReader(bytes.NewReader(head), separator)
		for record, err := reader.Read(); err == nil; record, err = reader.Read() {
			if cuts[len(record)] += len(record) - 1; cuts[len(record)] > most {
				best, most = separator, cuts[len(record)]
			}
		}
	}
	return best
}

func newCSVReader(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(bufio.NewReaderSize(r, headBytes))
	reader.Comma, reader.TrimLeadingSpace = separator, separator != '\t'
	reader.FieldsPerRecord, reader.LazyQuotes, reader.ReuseRecord = -1, true, true
	return reader
}

func (f *csvFile) rows(yield func(Row) error) error {
	text := &recordLimit{Reader: f.decode(io.NewSectionReader(f.content, 0, f.content.Size()))}
	reader := newCSVReader(text, f.separator)
	row := Row{Sheet: 1}
	for {
		text.read = 0
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("read the file: %w", err)
		}
		row.Number, _ = reader.FieldPos(0)
		width := len(row.Cells)
		row.Cells = row.Cells[:0]
		for _, field := range record {
			// Payers type stray quotation marks, so they are allowed; but one that opens a cell must not
			// swallow the rows below it unnoticed.
			if strings.IndexByte(field, '\n') >= 0 && strings.Count(field, string(f.separator)) >= max(2, width-1) {
				return fault.Invalid("file", unclosedQuote.With(row.Number, ColumnName(len(row.Cells))))
			}
			row.Cells = append(row.Cells, Cell{Text: unguard(field)})
		}
		if err := yield(row); err != nil {
			return err
		}
	}
}

var unclosedQuote = lang.T(
	"Row %d, column %s: a quotation mark is never closed. Remove it, or export the statement again.",
	"Ligne %d, colonne %s : un guillemet n’est jamais refermé. Retirez-le, ou exportez à nouveau le relevé.")

// unguard removes the ="…" with which exports keep a spreadsheet from rounding an id.
func unguard(field string) string {
	if len(field) >= len(`=""`) && strings.HasPrefix(field, `="`) && strings.HasSuffix(field, `"`) {
		return field[2 : len(field)-1]
	}
	return field
}

// A recordLimit keeps encoding/csv from holding an endless row in memory.
type recordLimit struct {
	io.Reader
	read int
}

func (r *recordLimit) Read(p []byte) (int, error) {
	if r.read > maxRecord {
		return 0, errLongCell
	}
	n, err := r.Reader.Read(p)
	r.read += n
	return n, err
}
