package statement

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/reconcile/statement/table"
)

const previewRows = 10

// A Preview is the top of a file.
type Preview struct {
	HeaderRow int        `json:"header_row"`
	Columns   []string   `json:"columns"` // all different, for a Mapping to name
	Rows      [][]string `json:"rows"`    // up to ten after the header, each as long as Columns
	// Signature is the same for files with the same columns, in any order, case and accenting.
	Signature string `json:"signature"`
	// Layout names a known layout, such as "M-Pesa". If there is none, Guess is for the user to correct.
	Layout string   `json:"layout,omitzero"`
	Guess  *Mapping `json:"guess,omitzero"`
}

// Look previews a file. It refuses one that is too large or is no table, but does not check the rows.
func Look(r io.ReaderAt, size int64) (Preview, error) {
	file, head, err := open(r, size)
	if err != nil {
		return Preview{}, err
	}
	h := recognise(head)
	if h == nil {
		head = head[guessHeader(head):]
		h = findHeader(head, usualColumns)
	}
	preview := Preview{HeaderRow: head[h.index].Number, Signature: signature(head[h.index], h.labels), Layout: h.layout.name}
	for _, label := range h.labels {
		preview.Columns = append(preview.Columns, payment.CleanText(label))
	}
	body := head[h.index+1:]
	for _, row := range body[:min(len(body), previewRows)] {
		preview.Rows = append(preview.Rows, h.show(row, file.Epoch))
	}
	if preview.Layout == "" {
		preview.Guess = h.guess(preview.Columns, body)
	}
	return preview, nil
}

func signature(row table.Row, labels []string) string {
	var keys []string
	for i, key := range keysOf(labels) {
		if row.Cells[i].Text != "" {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	sum := sha256.Sum256([]byte(strings.Join(keys, "\n")))
	return hex.EncodeToString(sum[:16])
}

// show writes a row for a person, to whom a workbook's dates would mean nothing as numbers.
func (h *header) show(row table.Row, epoch time.Time) []string {
	texts := make([]string, len(h.labels))
	for i := range texts {
		cell := row.Cell(i)
		texts[i] = payment.CleanText(cell.Text)
		if !cell.Number {
			continue
		}
		if m, ok := parseMoment(cell.Text, epoch); ok && i == h.column[date] {
			texts[i] = strings.TrimSuffix(m.in(DayFirst, time.UTC).Format(time.DateTime), " 00:00:00")
		} else if i == h.column[clock] && m.setClock(cell.Text, epoch) {
			texts[i] = time.Time{}.Add(m.clock).Format(time.TimeOnly)
		}
	}
	return texts
}

// usualColumns are names that each field often has, the likeliest first.
var usualColumns = &layout{columns: map[field][]string{
	transactionID: {"transaction id", "id transaction", "id de transaction", "identifiant de transaction", "txn id", "trans id", "id"},
	receipt:       {"financial transaction id", "receipt", "receipt no", "receipt number", "reçu", "n° de reçu", "transfer id"},
	date: {
		"completion time", "paid at", "transaction date", "date de transaction", "date time", "date et heure", "date heure",
		"transfer date", "transfer date time", "date", "timestamp", "horodatage", "created at", "time",
	},
	clock:     {"heure", "time", "transaction time"},
	gross:     {"gross amount", "gross", "montant brut", "amount", "montant", "amount paid", "transaction amount", "transfer amount"},
	net:       {"net amount", "net", "montant net"},
	credit:    {"credit", "paid in", "money in"},
	debit:     {"debit", "withdrawn", "money out"},
	fee:       {"fee", "fees", "frais", "charge", "charges", "commission"},
	currency:  {"currency", "devise"},
	status:    {"status", "statut", "transaction status", "transfer status", "état"},
	reference: {"reference", "external id", "external transaction id", "order id", "référence client", "commande"},
	phone:     {"phone", "phone number", "msisdn", "téléphone", "mobile"},
	name:      {"name", "customer name", "payer name", "nom", "customer", "client"},
}}

// guessHeader picks the first row with the most words, among which the usual names count treble.
func guessHeader(head []table.Row) int {
	best, most := 0, 0
	for i, row := range head {
		score := 0
		for _, cell := range row.Cells {
			if strings.ContainsFunc(cell.Text, isDigit) {
				score--
			} else if strings.ContainsFunc(cell.Text, unicode.IsLetter) {
				score++
			}
		}
		for _, column := range findHeader(head[i:i+1], usualColumns).column {
			if column >= 0 {
				score += 2
			}
		}
		if score > most {
			best, most = i, score
		}
	}
	return best
}

func (h *header) guess(columns []string, body []table.Row) *Mapping {
	m := &Mapping{}
	for f, label := range m.columns() {
		if i := h.column[f]; i >= 0 && (f != clock || i != h.column[date]) {
			*label = columns[i]
		}
	}
	for _, row := range body {
		value := row.Cell(h.column[status]).Text
		if statuses[words(value)] == payment.Succeeded && !slices.Contains(m.Paid, value) {
			m.Paid = append(m.Paid, value)
		}
	}
	return m
}
