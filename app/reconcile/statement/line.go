package statement

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/reconcile/statement/table"
)

// line reads a row that is meant as a transaction, all but its phone number and its charges. A row that is
// skipped still has its time.
func (p pass) line(e *entry) (line Line, skip Skip, err error) {
	if width := len(e.header.labels); p.file.Delimited {
		for i := width; i < len(e.Cells); i++ {
			if e.Cells[i].Text != "" {
				return line, "", faultAt(e.Row, i, table.ColumnName(i), extraCell)
			}
		}
	}
	line.Sheet, line.Row = e.Sheet, e.Number
	o := &line.Observation
	o.Source, o.Status = payment.FromStatement, e.status()
	if line.At, err = p.time(e); err != nil {
		return line, "", err
	}
	way, err := p.amounts(e, o)
	if err != nil {
		return line, "", err
	}
	failed := o.Status == payment.Failed || o.Status == payment.Expired
	if failed && e.header.layout.failuresAreIncoming {
		way = moneyIn
	}
	r := e.header.layout.ruleFor(e, way)
	if skip = p.skip(e, r, o.Status); skip != "" && skip != SkipCharge {
		return line, skip, nil
	}
	if err := e.readIDs(o, r); err != nil || skip != "" {
		return line, skip, err
	}

	o.Kind, o.Payer.Name = r.kind, e.name()
	switch {
	case r.reverses && o.Receipt == "":
		return line, SkipUnlinkedReversal, nil
	case r.reverses:
		o.Status, o.Fee = payment.Reversed, payment.Money{}
	case failed:
		o.Reason, o.Fee = e.text(status), payment.Money{}
	case r.kind == payment.KindRefund: // whether its fee is paid or given back is not known
		o.PaidAt, o.Fee, o.RefundOf, o.TransactionID = line.At, payment.Money{}, o.TransactionID, ""
	default:
		o.PaidAt = line.At
	}
	switch err := o.Clean(); {
	case err != nil && failed:
		return line, SkipNoID, nil
	case err != nil && e.header.column[receipt] >= 0:
		return line, "", e.fault(receipt, noID)
	case err != nil:
		return line, "", e.fault(transactionID, noID)
	}
	return line, "", nil
}

func (p pass) skip(e *entry, r rule, s payment.Status) Skip {
	number, _ := e.party()
	switch {
	case r.skip != "" && r.skip != SkipWithdrawal:
		return r.skip
	case !r.reverses && number != "" && p.isOwn(number):
		return SkipTransfer
	case r.skip != "":
		return r.skip
	case s == payment.Unknown:
		return SkipUnknownStatus
	case s == payment.Pending, r.reverses && s != payment.Succeeded:
		return SkipPending
	}
	return ""
}

func (e *entry) status() payment.Status {
	word, paid := words(e.text(status)), e.header.layout.paid
	switch usual := statuses[word]; {
	case e.header.column[status] < 0 || slices.Contains(paid, word):
		return payment.Succeeded
	case usual == payment.Succeeded && len(paid) > 0:
		return payment.Unknown
	default:
		return cmp.Or(usual, payment.Unknown)
	}
}

func (e *entry) readIDs(o *payment.Observation, r rule) error {
	own := receipt
	if r.reverses && e.header.layout.columns[linked] != nil {
		own = linked
	}
	for _, f := range []field{transactionID, own, reference} {
		if err := e.checkID(f); err != nil {
			return err
		}
	}
	id, number := unformat(e.text(transactionID)), unformat(e.text(own))
	if e.header.layout.name != "" && !strings.Contains(number, "-") {
		// These providers write receipts in capitals, and Wave its ids with a hyphen in small letters.
		id, number = strings.ToLower(id), strings.ToUpper(number)
	}
	o.TransactionID, o.Receipt, o.Reference = payment.TransactionID(id), payment.Receipt(number), e.text(reference)
	return nil
}

// unformat undoes a number format on a long id or phone number, as in 2,250,100,000,001.00.
func unformat(text string) string {
	const shortest = 7
	if !strings.ContainsAny(text, ".,") || !isDigit(rune(text[0])) {
		return text
	}
	if n, ok := parseNumeral(text); ok && n.unit == "" && !n.negative {
		if whole, decimals, _ := strings.Cut(n.plain(), "."); len(whole) >= shortest && strings.Trim(decimals, "0") == "" {
			return whole
		}
	}
	return text
}

var scientific = regexp.MustCompile(`^\d([.,]\d+)?[eE]\+\d+$`)

// checkID refuses an id that a spreadsheet has rounded, as it does any number of more than 15 digits.
func (e *entry) checkID(f field) error {
	text := e.text(f)
	switch {
	case e.cell(f).Number && len(text) > 15, strings.Contains(text, "+") && scientific.MatchString(text):
		return e.fault(f, ruinedID)
	case payment.CleanText(text) != text && f != reference, len(text) > payment.MaxText, strings.ContainsRune(text, 0):
		return e.fault(f, badID.With(payment.MaxText))
	}
	return nil
}

// party returns the other side's number and name. Orange has the same label over both sides' numbers.
func (e *entry) party() (number, who string) {
	if e.header.column[phone] >= 0 && (e.header.account == "" || !sameAccount(e.text(phone), e.header.account)) {
		return e.text(phone), ""
	}
	number, who, _ = strings.Cut(e.text(party), " - ")
	return number, who
}

func (e *entry) name() string {
	_, who := e.party()
	return strings.ReplaceAll(cmp.Or(e.text(name), who), "\u00a0", " ")
}

// phone leaves out shortcodes and till numbers, which could pass for short phone numbers.
func (e *entry) phone() string {
	const shortest = 8
	if number, _ := e.party(); len(number) >= shortest {
		return unformat(number)
	}
	return ""
}
