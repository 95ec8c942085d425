// Package table turns a CSV, XLSX or binary XLS file into rows of cells, within fixed limits. It goes by the
// content, never by a file's name. Whatever is wrong with a file is reported as a [fault.Error].
package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
)

// The limits on a file.
const (
	MaxBytes   = 100 << 20 // in the file, and in the text of its cells once unpacked
	MaxRows    = 1_000_000 // besides titles and headers, for which spareRows leaves room
	MaxColumns = 256
	MaxCell    = 32 << 10 // bytes

	spareRows = 48_576   // what a full sheet has beyond MaxRows
	headBytes = 64 << 10 // read to tell formats and separators apart
)

// A Cell is one value, without the spaces around it.
type Cell struct {
	Text string
	// Number says that a workbook holds a number here, so Text has a decimal point and no grouping whatever
	// the language. A date is a number too: see [File.Epoch].
	Number bool
}

// A Row has at least one cell that is not empty. Its Cells are overwritten by the next row.
type Row struct {
	Sheet  int // from 1, among the visible sheets
	Number int // from 1, as a spreadsheet or an editor shows it
	Cells  []Cell
}

// Cell returns the cell in a column, which is empty if the row has no such column.
func (r Row) Cell(column int) Cell {
	if column < 0 || column >= len(r.Cells) {
		return Cell{}
	}
	return r.Cells[column]
}

// A File can be read any number of times, also from within a reading.
type File struct {
	// Epoch is the day that a date of zero stands for.
	Epoch time.Time
	// Delimited says that separators place the cells, so that a stray one shifts the rest of its row.
	Delimited bool

	rows func(yield func(Row) error) error
}

var (
	epoch1900 = time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	epoch1904 = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
)

// Open finds the format of a file. It keeps r, which must not change.
func Open(r io.ReaderAt, size int64) (*File, error) {
	if size > MaxBytes {
		return nil, errTooLarge
	}
	head := make([]byte, min(size, headBytes))
	if _, err := io.ReadFull(io.NewSectionReader(r, 0, size), head); err != nil {
		return nil, fmt.Errorf("read the file: %w", err)
	}
	switch {
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return openXLSX(r, size)
	case bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0")):
		return openXLS(r, size)
	case bytes.HasPrefix(bytes.TrimSpace(head), []byte("%PDF-")):
		return nil, errPDF
	default:
		return openCSV(r, size, head)
	}
}

// Rows calls yield with each row that is not blank, sheet after sheet, until it returns an error.
func (f *File) Rows(yield func(Row) error) error {
	var rows, text int
	return f.rows(func(row Row) error {
		before := text
		for i := range row.Cells {
			cell := &row.Cells[i]
			if len(cell.Text) > MaxCell {
				return errLongCell
			}
			if cell.Text = strings.TrimSpace(cell.Text); cell.Text != "" && i >= MaxColumns {
				return errWide
			}
			text += len(cell.Text)
		}
		if text == before {
			return nil
		}
		if rows++; rows > MaxRows+spareRows {
			return ErrTooManyRows
		}
		if text > MaxBytes {
			return errTooLarge
		}
		row.Cells = row.Cells[:min(len(row.Cells), MaxColumns)]
		return yield(row)
	})
}

// ColumnName gives the letters of a column counted from 0, such as "AB".
func ColumnName(column int) string {
	if column < 26 {
		return string(rune('A' + column))
	}
	return ColumnName(column/26-1) + ColumnName(column%26)
}

// put places a workbook's cell, leaving empty ones before it.
func (r *Row) put(column int, cell Cell) error {
	if cell.Text == "" {
		return nil
	}
	if column >= MaxColumns {
		return errWide
	}
	for len(r.Cells) <= column {
		r.Cells = append(r.Cells, Cell{})
	}
	r.Cells[column] = cell
	return nil
}

// numberCell keeps the 15 digits that a spreadsheet shows, so that 0.1 + 0.2 is 0.3.
func numberCell(value float64) Cell {
	if value != float64(int64(value)) {
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'e', 14, 64), 64)
	}
	return Cell{Text: strconv.FormatFloat(value, 'f', -1, 64), Number: true}
}

// A rationed reader stops a library from following a huge or circular directory.
type rationed struct {
	io.ReaderAt
	left int64
}

func (r *rationed) ReadAt(p []byte, offset int64) (int, error) {
	if r.left -= int64(len(p)); r.left < 0 {
		return 0, errDamaged
	}
	return r.ReaderAt.ReadAt(p, offset)
}

// damaged words a library's error for the user, unless it is a fault already.
func damaged(err error) error {
	if _, ok := fault.As(err); ok || err == nil {
		return err
	}
	return errors.Join(errDamaged, err)
}

func invalid(english, french string) *fault.Error {
	return fault.Invalid("file", lang.T(english, french))
}

func tooLarge(english, french string) *fault.Error {
	return &fault.Error{Kind: fault.KindTooLarge, Field: "file", Message: lang.T(english, french)}
}

// ErrTooManyRows refuses a file of more than MaxRows.
var ErrTooManyRows = tooLarge(
	"The file has more than 1,000,000 rows. Export a shorter period.",
	"Le fichier compte plus de 1 000 000 de lignes. Exportez une période plus courte.")

var (
	errTooLarge = tooLarge(
		"The file holds more than 100 MB, as it is or once unpacked. Export a shorter period.",
		"Le fichier contient plus de 100 Mo, tel quel ou une fois décompressé. Exportez une période plus courte.")
	errWide = tooLarge(
		"The file has more than 256 columns. Upload the statement as the provider exports it.",
		"Le fichier compte plus de 256 colonnes. Importez le relevé tel que l’opérateur l’exporte.")
	errLongCell = tooLarge(
		"A cell holds more than 32 KB, or a row more than 1 MB. Look for a quotation mark that is never closed.",
		"Une cellule dépasse 32 Ko, ou une ligne 1 Mo. Cherchez un guillemet qui n’est jamais refermé.")
	errPDF = invalid(
		"This is a PDF. Export the statement as CSV or Excel.",
		"Ce fichier est un PDF. Exportez le relevé en CSV ou au format Excel.")
	errMarkup = invalid(
		"This is an HTML or XML page. If Excel shows the statement in it, save it as XLSX; if not, export it again.",
		"Ce fichier est une page HTML ou XML. Si Excel y affiche le relevé, enregistrez-le en XLSX ; sinon, exportez-le à nouveau.")
	errFormat = invalid(
		"This is not a CSV, XLSX or Excel 97-2003 file. Unpack it if it is an archive, or save it in one of these formats.",
		"Ce fichier n’est ni un CSV, ni un XLSX, ni un classeur Excel 97-2003. Décompressez-le si c’est une archive, ou enregistrez-le dans l’un de ces formats.")
	errEncrypted = invalid(
		"The workbook is protected by a password. Save a copy without one.",
		"Le classeur est protégé par un mot de passe. Enregistrez-en une copie sans mot de passe.")
	errDamaged = invalid(
		"The workbook is damaged or incomplete. Download it again.",
		"Le classeur est endommagé ou incomplet. Téléchargez-le à nouveau.")
)
