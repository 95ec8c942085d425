package statement

import (
	"strings"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/reconcile/statement/table"
)

// A charge is one charge row. Exports pasted together can have it twice.
type charge struct {
	receipt payment.Receipt
	minor   int64
}

// check is the first pass: it tries every row, counts, and gathers the charges and the period.
func (p pass) check() (Summary, error) {
	summary := Summary{Layout: p.header.layout.name, Skipped: map[Skip]int{}}
	var (
		covered       coverage
		transactions  int
		anyPaid       bool
		strangeStatus error
		charged       = map[charge]bool{}
	)
	err := p.walk(func(e *entry) error {
		summary.Rows++
		if e.skip != "" {
			summary.Skipped[e.skip]++
			return p.readTitle(e, &covered)
		}
		if transactions++; transactions > table.MaxRows {
			return table.ErrTooManyRows
		}
		line, skip, err := p.line(e)
		if err != nil {
			return err
		}
		covered.add(e, line.At)
		switch o := &line.Observation; {
		case skip == "":
			summary.Lines++
			anyPaid = anyPaid || o.Status == payment.Succeeded
			return nil
		case skip == SkipUnknownStatus && strangeStatus == nil:
			strangeStatus = e.fault(status, nothingPaid)
		case skip == SkipCharge && o.Status == payment.Succeeded && o.Receipt != "":
			if c := (charge{payment.Receipt(strings.Clone(string(o.Receipt))), o.Amount.Minor}); !charged[c] {
				charged[c] = true
				p.charges[c.receipt] = min(p.charges[c.receipt]+c.minor, payment.MaxMinor)
			}
		}
		summary.Skipped[skip]++
		return nil
	})
	if err == nil && !anyPaid {
		err = strangeStatus
	}
	if err != nil {
		return Summary{}, err
	}
	summary.SideAccount = covered.sideAccount
	summary.Period, err = covered.period(p.order, p.header.layout.order(), p.account.Zone)
	if advice, outside := summary.Period.Outside(p.account.Declared, p.account.Zone); outside {
		row := covered.last
		if covered.first.at.Before(p.account.Declared.From) {
			row = covered.first
		}
		err = row.entry.fault(date, lang.Text{EN: outsidePeriod.EN + " " + advice.EN, FR: outsidePeriod.FR + " " + advice.FR})
	}
	return summary, err
}

// checkAccount refuses a file that names another account, and otherwise learns the account's own number.
func (p pass) checkAccount(number string) error {
	switch {
	case number == "" || p.isOwn(number):
	case len(p.account.IDs) == 0:
		if len(p.named) < headRows {
			p.named = append(p.named, number)
		}
	default:
		return fault.Invalid("file", otherAccount.With(shown(number), strings.Join(p.account.IDs, ", ")))
	}
	return nil
}

func (p pass) isOwn(number string) bool {
	for _, numbers := range [][]string{p.account.IDs, p.named} {
		for _, own := range numbers {
			if sameAccount(own, number) {
				return true
			}
		}
	}
	return false
}
