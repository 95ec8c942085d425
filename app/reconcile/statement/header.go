package statement

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pokea-gateway/pokea/app/reconcile/statement/table"
)

// headRows is how far down a file its header is looked for.
const headRows = 200

// errEnough ends a reading that has found what it was for.
var errEnough = errors.New("enough read")

// open returns a file and its first rows.
func open(r io.ReaderAt, size int64) (*table.File, []table.Row, error) {
	file, err := table.Open(r, size)
	if err != nil {
		return nil, nil, err
	}
	var head []table.Row
	err = file.Rows(func(row table.Row) error {
		row.Cells = slices.Clone(row.Cells)
		if head = append(head, row); len(head) == headRows {
			return errEnough
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		return nil, nil, err
	}
	if len(head) == 0 {
		return nil, nil, errEmpty
	}
	return file, head, nil
}

// A header is a row of column names, and where a layout's fields are in it.
type header struct {
	layout  *layout
	index   int // among the rows in which it was found
	labels  []string
	column  [fieldCount]int // -1 for a field that the file lacks
	account string          // the number in a label such as Orange's "Compte: 690000009"
}

// labelsOf gives each column a name of its own: a second "Wallet" is "Wallet #2", and a blank is "(D)".
func labelsOf(row table.Row) []string {
	labels, seen := make([]string, len(row.Cells)), map[string]int{}
	for i, cell := range row.Cells {
		key := columnKey(cell.Text)
		switch seen[key]++; {
		case key == "":
			labels[i] = "(" + table.ColumnName(i) + ")"
		case seen[key] > 1:
			labels[i] = fmt.Sprintf("%s #%d", cell.Text, seen[key])
		default:
			labels[i] = cell.Text
		}
	}
	return labels
}

// columnKey is what is left of a column's name without case, accents, spacing and a currency in brackets.
func columnKey(label string) string {
	if unit := unitIn(label); unit != "" && !strings.HasPrefix(label, "(") {
		label = strings.Replace(label, "("+unit+")", "", 1)
	}
	return strings.ReplaceAll(words(label), " ", "")
}

// bind returns nil unless the labels include every column that the layout requires.
func (l *layout) bind(index int, labels, keys []string) *header {
	h := &header{layout: l, index: index, labels: labels}
	for _, f := range l.required {
		if columnNamed(keys, l.columns[f]) < 0 {
			return nil
		}
	}
	for f := range fieldCount {
		h.column[f] = columnNamed(keys, l.columns[f])
	}
	for _, label := range labels {
		if word, number, _ := strings.Cut(words(label), " "); l.name != "" && word == "compte" && allDigits(number) {
			h.account = number
		}
	}
	return h
}

// columnNamed finds the column with the first of the names that there is.
func columnNamed(keys, names []string) int {
	for _, label := range names {
		if i := slices.Index(keys, columnKey(label)); i >= 0 {
			return i
		}
	}
	return -1
}

func keysOf(labels []string) []string {
	keys := make([]string, len(labels))
	for i, label := range labels {
		keys[i] = columnKey(label)
	}
	return keys
}

// findHeader returns the first of the rows that is a header of one of the layouts, or nil.
func findHeader(rows []table.Row, among ...*layout) *header {
	for i, row := range rows {
		labels := labelsOf(row)
		keys := keysOf(labels)
		for _, l := range among {
			if h := l.bind(i, labels, keys); h != nil {
				return h
			}
		}
	}
	return nil
}

func recognise(head []table.Row) *header { return findHeader(head, layouts...) }
