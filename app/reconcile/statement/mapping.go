package statement

import (
	"slices"
	"strings"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/reconcile/statement/table"
)

// A Mapping says what the columns of a file in no known layout hold. Each column is named as in
// [Preview.Columns], in any case and accenting, so that a mapping survives a change in their order.
//
// It needs TransactionID or Receipt; Date; and Gross, Net with Fee, or Credit. Money in is a payment, and money
// out (a Debit, or a negative amount) is skipped.
type Mapping struct {
	TransactionID string `json:"transaction_id,omitzero"`
	Receipt       string `json:"receipt,omitzero"`
	Date          string `json:"date,omitzero"` // with or without the time of day
	Time          string `json:"time,omitzero"` // the time of day, where it has a column of its own
	Gross         string `json:"gross,omitzero"`
	Net           string `json:"net,omitzero"`
	Credit        string `json:"credit,omitzero"` // gross
	Debit         string `json:"debit,omitzero"`
	Fee           string `json:"fee,omitzero"`
	Currency      string `json:"currency,omitzero"`
	Status        string `json:"status,omitzero"` // without it, every row is paid
	Reference     string `json:"reference,omitzero"`
	Phone         string `json:"phone,omitzero"`
	Name          string `json:"name,omitzero"`
	// Paid lists the values of Status that mean paid. If it is empty, the usual English and French words do.
	Paid []string `json:"paid,omitzero"`

	// DateOrder and DecimalMark are needed only where the file itself leaves a doubt.
	DateOrder   DateOrder   `json:"date_order,omitzero"`
	DecimalMark DecimalMark `json:"decimal_mark,omitzero"`
}

// A DateOrder says how to read 03/04/2026.
type DateOrder string

// The date orders.
const (
	DayFirst   DateOrder = "day_first"
	MonthFirst DateOrder = "month_first"
)

// A DecimalMark says how to read 1.500 and 1,500.
type DecimalMark string

// The decimal marks.
const (
	DecimalPoint DecimalMark = "."
	DecimalComma DecimalMark = ","
)

func (m *Mapping) columns() map[field]*string {
	return map[field]*string{
		transactionID: &m.TransactionID, receipt: &m.Receipt, date: &m.Date, clock: &m.Time,
		gross: &m.Gross, net: &m.Net, credit: &m.Credit, debit: &m.Debit, fee: &m.Fee, currency: &m.Currency,
		status: &m.Status, reference: &m.Reference, phone: &m.Phone, name: &m.Name,
	}
}

// Valid returns what is wrong with a mapping whatever the file. One that names no column passes.
func (m *Mapping) Valid() error {
	named := false
	for _, label := range m.columns() {
		if named = named || *label != ""; payment.CleanText(*label) != strings.TrimSpace(*label) {
			return fault.Invalid("mapping", noSuchColumn.With(shown(*label)))
		}
	}
	switch {
	case slices.ContainsFunc(m.Paid, func(value string) bool { return payment.CleanText(value) != strings.TrimSpace(value) }):
		return fault.TooLong("mapping.paid", payment.MaxText)
	case !named:
	case m.TransactionID == "" && m.Receipt == "":
		return fault.Invalid("mapping.transaction_id", mapID)
	case m.Date == "":
		return fault.Invalid("mapping.date", mapDate)
	case m.Gross == "" && m.Credit == "" && (m.Net == "" || m.Fee == ""):
		return fault.Invalid("mapping.gross", mapAmount)
	case len(m.Paid) > 0 && m.Status == "":
		return fault.Required("mapping.status")
	}
	return m.checkOverrides()
}

func (m *Mapping) checkOverrides() error {
	if !slices.Contains([]DateOrder{"", DayFirst, MonthFirst}, m.DateOrder) {
		return fault.Invalid("mapping.date_order", chooseOne.With(DayFirst, MonthFirst))
	}
	if !slices.Contains([]DecimalMark{"", DecimalPoint, DecimalComma}, m.DecimalMark) {
		return fault.Invalid("mapping.decimal_mark", chooseOne.With(DecimalPoint, DecimalComma))
	}
	return nil
}

// find returns the row that has every mapped column.
func (m *Mapping) find(head []table.Row) (*header, error) {
	l := &layout{columns: map[field][]string{}, rules: []rule{payments, withdrawals}}
	for f, label := range m.columns() {
		if *label != "" {
			l.columns[f], l.required = []string{*label}, append(l.required, f)
		}
	}
	for _, value := range m.Paid {
		l.paid = append(l.paid, words(value))
	}
	if len(l.required) == 0 {
		return nil, ErrNeedsMapping
	}
	if err := m.Valid(); err != nil {
		return nil, err
	}
	if h := findHeader(head, l); h != nil {
		return h, nil
	}
	keys := keysOf(labelsOf(head[guessHeader(head)]))
	missing := slices.DeleteFunc(l.required, func(f field) bool { return columnNamed(keys, l.columns[f]) >= 0 })
	return nil, fault.Invalid("mapping", noSuchColumn.With(shown(l.columns[slices.Min(missing)][0])))
}
