package tieout

import (
	"cmp"
	"io"
	"iter"
	"math"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/sheet"
)

// A Format is a kind of file, and its extension.
type Format string

// The formats.
const (
	CSV  Format = "csv"
	XLSX Format = "xlsx"
)

// ContentType is the format's media type.
func (f Format) ContentType() string {
	if f == XLSX {
		return "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
	}
	return sheet.ContentType
}

// Label says a coverage in words.
func (c Coverage) Label() lang.Text {
	return map[Coverage]lang.Text{
		None: lang.T("Not reconciled", "Non rapproché"), Partial: lang.T("Partly reconciled", "Rapproché en partie"), Whole: lang.T("Reconciled", "Rapproché"),
	}[c]
}

var (
	textTitles = []lang.Text{lang.T("Day", "Jour"), lang.T("Connection", "Connexion"), lang.T("Currency", "Devise"), lang.T("State", "État")}
	columns    = []struct {
		title lang.Text
		money bool
		value func(*Figures) *int64
	}{
		{lang.T("Payments", "Paiements"), false, func(f *Figures) *int64 { return f.Payments }},
		{lang.T("Gross", "Brut"), true, func(f *Figures) *int64 { return f.Gross }},
		{lang.T("Fees", "Frais"), true, func(f *Figures) *int64 { return f.Fees }},
		{lang.T("Refunds", "Remboursements"), true, func(f *Figures) *int64 { return f.Refunds }},
		{lang.T("Net", "Net"), true, func(f *Figures) *int64 { return f.Net }},
		{lang.T("Collected in Pokea", "Encaissé dans Pokea"), true, func(f *Figures) *int64 { return &f.Collected }},
		{lang.T("Open gaps", "Écarts ouverts"), false, func(f *Figures) *int64 { return &f.Gaps }},
		{lang.T("Amount of gaps", "Montant des écarts"), true, func(f *Figures) *int64 { return &f.GapAmount }},
	}
)

func titles(l lang.Language) (all []string) {
	for _, title := range textTitles {
		all = append(all, title.In(l))
	}
	for _, c := range columns {
		all = append(all, c.title.In(l))
	}
	return all
}

// A line is a row of a file: a day or, with no date, an account's total.
type line struct {
	*Account
	*Figures
	date time.Time
}

const total = "Total" // in both languages

func (t TieOut) lines() iter.Seq[line] {
	return func(yield func(line) bool) {
		for _, a := range t.Accounts {
			for _, row := range a.Days {
				if !yield(line{&a, &row.Figures, row.Day.Start(time.UTC)}) {
					return
				}
			}
			if !yield(line{Account: &a, Figures: &a.Total}) {
				return
			}
		}
	}
}

// Write writes the tie-out as a file, in which each account's days end with their total.
func (t TieOut) Write(out io.Writer, format Format, l lang.Language) error {
	if format == XLSX {
		return t.writeXLSX(out, l)
	}
	w := sheet.NewWriter(out, l)
	err := w.Header(titles(l)...)
	for line := range t.lines() {
		cells := []sheet.Cell{sheet.Text(total), sheet.Text(line.Name), sheet.Text(line.Currency), sheet.Text(line.Reconciled.Label().In(l))}
		if !line.date.IsZero() {
			cells[0] = sheet.Day(line.date)
		}
		for _, c := range columns {
			switch value := c.value(line.Figures); {
			case value == nil:
				cells = append(cells, sheet.Cell{})
			case c.money:
				cells = append(cells, sheet.Money(payment.Money{Minor: *value, Currency: line.Currency}))
			default:
				cells = append(cells, sheet.Count(*value))
			}
		}
		err = cmp.Or(err, w.Row(cells...))
	}
	return cmp.Or(err, w.Flush())
}

func (t TieOut) writeXLSX(out io.Writer, l lang.Language) error {
	book := excelize.NewFile()
	defer func() { _ = book.Close() }() // It only removes scratch files.
	name := lang.T("Tie-out", "Rapprochement").In(l)
	if err := book.SetSheetName(book.GetSheetName(0), name); err != nil {
		return err
	}
	w, err := book.NewStreamWriter(name)
	if err != nil {
		return err
	}
	type look struct {
		format string
		bold   bool
	}
	styles := map[look]int{}
	cell := func(value any, format string, bold bool) excelize.Cell {
		if _, made := styles[look{format, bold}]; !made && err == nil {
			styles[look{format, bold}], err = book.NewStyle(&excelize.Style{CustomNumFmt: &format, Font: &excelize.Font{Bold: bold}})
		}
		return excelize.Cell{Value: value, StyleID: styles[look{format, bold}]}
	}
	rows := 0
	add := func(cells []any) {
		rows++
		start, _ := excelize.CoordinatesToCellName(1, rows) // Both are positive.
		err = cmp.Or(err, w.SetRow(start, cells))
	}

	var header []any
	for _, title := range titles(l) {
		header = append(header, cell(title, "@", true))
	}
	err = cmp.Or(err, w.SetColWidth(1, len(header), 20),
		w.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}))
	add(header)
	for line := range t.lines() {
		bold := line.date.IsZero()
		cells := []any{cell(total, "@", bold), cell(line.Name, "@", bold), cell(string(line.Currency), "@", bold), cell(line.Reconciled.Label().In(l), "@", bold)}
		if !bold {
			cells[0] = cell(line.date, "yyyy-mm-dd", false)
		}
		for _, c := range columns {
			value, digits := c.value(line.Figures), 0
			if c.money {
				digits = line.Currency.Digits()
			}
			if value == nil {
				cells = append(cells, nil)
				continue
			}
			// A workbook holds every number as a float.
			cells = append(cells, cell(float64(*value)/math.Pow10(digits), strings.TrimSuffix("#,##0."+strings.Repeat("0", digits), "."), bold))
		}
		add(cells)
	}
	if err := cmp.Or(err, w.Flush()); err != nil {
		return err
	}
	return book.Write(out)
}
