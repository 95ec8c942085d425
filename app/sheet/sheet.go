// Package sheet writes CSV files that a spreadsheet opens with a double click, without running or altering a cell.
package sheet

import (
	"encoding/csv"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
)

// ContentType is the media type of what a Writer writes.
const ContentType = "text/csv; charset=utf-8"

// A Cell is one value. The zero Cell is empty.
type Cell struct {
	text    string
	decimal bool
}

const formulaSigns = "-=+@－＝＋＠"

var (
	// A file opened in the other language is split at the other separator, so a formula can also start there.
	formula = regexp.MustCompile(`(^|[,;\t\r\n])([\s\pZ"]*[` + formulaSigns + `])`)
	// convertible is text that would be read as a number, a date or a time: 0712, 12E45, 3/4, SEPT-12.
	convertible = regexp.MustCompile(`(?i)^(\PL|e|[ap]m|(jan|f[eé][bv]|mar|a[pv]r|ma[iy]|ju[inl]|aug|ao[uû]|sep|oct|nov|d[eé]c)\pL*)+$`)
	// From 12 digits Excel shows an exponent, and from 16 it drops digits.
	shortNumber = regexp.MustCompile(`^[1-9][0-9]{0,10}$`)
)

// Text is anything that is not to be counted: a name, an id, a phone number. Where a spreadsheet would run it or
// convert it, it gets an apostrophe in front.
func Text[S ~string](value S) Cell {
	text := string(value)
	if strings.ContainsAny(text, "0123456789") && convertible.MatchString(text) && !shortNumber.MatchString(text) {
		text = "'" + text
	}
	if strings.ContainsAny(text, formulaSigns) && formula.MatchString(text) {
		text = formula.ReplaceAllString(text, "$1'$2")
	}
	return Cell{text: text}
}

// Money is an amount in major units, without its currency, or empty if it is unknown.
func Money(m payment.Money) Cell { return Cell{text: m.Decimal(), decimal: true} }

// Count is a whole number.
func Count[N ~int | ~int64](n N) Cell { return Cell{text: strconv.FormatInt(int64(n), 10)} }

// Time is a time on the clock of its own zone, or empty if it is zero.
func Time(t time.Time) Cell { return moment(t, time.DateTime) }

// Day is [Time] for a date alone.
func Day(t time.Time) Cell { return moment(t, time.DateOnly) }

func moment(t time.Time, layout string) Cell {
	if t.IsZero() {
		return Cell{}
	}
	return Cell{text: t.Format(layout)}
}

// A Writer writes rows as Excel expects them in one language: French has semicolons and a decimal comma.
type Writer struct {
	out     io.Writer
	csv     *csv.Writer
	point   string
	record  []string
	started bool
}

// NewWriter returns a Writer. It buffers, so call [Writer.Flush] at the end.
func NewWriter(out io.Writer, language lang.Language) *Writer {
	w := &Writer{out: out, csv: csv.NewWriter(out), point: "."}
	w.csv.UseCRLF = true
	if language == lang.French {
		w.csv.Comma, w.point = ';', ","
	}
	return w
}

// Header writes a row of titles.
func (w *Writer) Header(titles ...string) error {
	cells := make([]Cell, len(titles))
	for i, title := range titles {
		cells[i] = Text(title)
	}
	return w.Row(cells...)
}

// Row writes a row.
func (w *Writer) Row(cells ...Cell) error {
	if !w.started {
		w.started = true
		// Without a byte order mark Excel does not read UTF-8.
		if _, err := io.WriteString(w.out, "\ufeff"); err != nil {
			return err
		}
	}
	w.record = w.record[:0]
	for _, cell := range cells {
		if cell.decimal {
			cell.text = strings.Replace(cell.text, ".", w.point, 1)
		}
		w.record = append(w.record, cell.text)
	}
	return w.csv.Write(w.record)
}

// Flush writes what is buffered.
func (w *Writer) Flush() error {
	w.csv.Flush()
	return w.csv.Error()
}
