package statement

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/period"
	"github.com/pokea-gateway/pokea/app/reconcile/statement/table"
)

// labelled yields each label of a title row, as [words] spells it, with the value that follows it.
func labelled(row table.Row) iter.Seq2[string, string] {
	return func(yield func(label, value string) bool) {
		label := ""
		for _, cell := range row.Cells {
			if cell.Text == "" {
				continue
			}
			if label != "" && !strings.HasSuffix(cell.Text, ":") && !yield(label, cell.Text) {
				return
			}
			label = words(cell.Text)
		}
	}
}

// readTitle holds a row that is no transaction to the connection, and notes what it says of the period.
func (p pass) readTitle(e *entry, c *coverage) error {
	switch e.skip {
	case SkipHeader:
		for _, f := range amountFields {
			if column := e.header.column[f]; column >= 0 && !p.isOurs(unitIn(e.header.labels[column])) {
				return e.fault(f, otherCurrency.With(p.account.Currency))
			}
		}
		return p.checkAccount(e.header.account)
	case SkipTotal:
		return nil
	}
	for i, cell := range e.Cells {
		if columnKey(cell.Text) == "montant" && !p.isOurs(unitIn(cell.Text)) { // above Orange's header
			return faultAt(e.Row, i, table.ColumnName(i), otherCurrency.With(p.account.Currency))
		}
	}
	for label, value := range labelled(e.Row) {
		m, isDate := parseMoment(value, p.file.Epoch)
		switch {
		case label == "short code":
			if err := p.checkAccount(value); err != nil {
				return err
			}
		case label == "account":
			c.sideAccount = c.sideAccount || hasPhrase(words(value), e.header.layout.sideAccounts)
		case !isDate:
		case label == "from" || label == "debut de periode":
			c.stated = append(c.stated, statedPeriod{from: m})
		case len(c.stated) == 0:
		case label == "to" || label == "fin de periode":
			c.stated[len(c.stated)-1].to = m
		case label == "date of report" || label == "genere le":
			c.stated[len(c.stated)-1].issued = m
		}
		if len(c.stated) > maxPeriods {
			return fault.Invalid("file", tooManyPeriods.With(maxPeriods))
		}
	}
	return nil
}

// maxPeriods bounds the exports that can be pasted into one file.
const maxPeriods = 1000

type statedPeriod struct{ from, to, issued moment }

// coverage gathers what a file says of the time that it covers.
type coverage struct {
	stated      []statedPeriod
	first, last datedRow
	sideAccount bool
}

type datedRow struct {
	at    time.Time
	entry entry
}

func (c *coverage) add(e *entry, at time.Time) {
	if c.first.at.IsZero() || at.Before(c.first.at) {
		c.first.set(e, at)
	}
	if at.After(c.last.at) {
		c.last.set(e, at)
	}
}

func (d *datedRow) set(e *entry, at time.Time) {
	cells := d.entry.Cells[:0]
	cells = append(cells, e.Cells...)
	d.at, d.entry = at, *e
	d.entry.Cells = cells
}

// period errs on the short side: a payment within it that the file lacks is reported as missing.
func (c *coverage) period(order, usual DateOrder, zone *time.Location) (Period, error) {
	if c.sideAccount {
		return Period{}, nil
	}
	stated, whole := c.statedRun(order, usual, zone)
	if c.first.at.IsZero() || stated.Stated && (!whole || stated.Covers(c.first.at) && stated.Covers(c.last.at)) {
		return stated, nil
	}
	for _, row := range []datedRow{c.first, c.last} {
		local := row.at.In(zone)
		swapped := time.Date(local.Year(), time.Month(local.Day()), int(local.Month()), local.Hour(), local.Minute(), 0, 0, zone)
		if local.Day() <= 12 && !stated.Covers(row.at) && stated.Covers(swapped) {
			return Period{}, row.entry.fault(date, swappedDate)
		}
	}
	return Period{From: c.first.at, To: c.last.at.Add(c.last.entry.moment.precision)}, nil
}

// Outside reports whether a file that states no period has rows outside the one that its upload gave, and if so says
// which days they span.
func (p Period) Outside(declared period.Period, zone *time.Location) (advice lang.Text, outside bool) {
	if p.Stated || p.To.IsZero() || declared.To.IsZero() || !p.From.Before(declared.From) && !p.To.After(declared.To) {
		return advice, false
	}
	in := func(l lang.Language) string {
		return fmt.Sprintf(rowsSpan.In(l), l.Date(p.From.In(zone)), l.Date(p.To.Add(-time.Microsecond).In(zone)))
	}
	return lang.Text{EN: in(lang.English), FR: in(lang.French)}, true
}

// statedRun joins the stated periods up to the first break between them, and reports whether that is all.
func (c *coverage) statedRun(order, usual DateOrder, zone *time.Location) (run Period, whole bool) {
	var periods []Period
	for _, s := range c.stated {
		order := cmp.Or(order, s.from.order(), s.to.order(), s.issued.order(), usual)
		if s.to.year == 0 || order == "" && (s.from.ambiguous() || s.to.ambiguous()) {
			continue
		}
		p := Period{From: s.from.in(order, zone), To: s.to.in(order, zone).Add(s.to.precision), Stated: true}
		// Today's export says that it runs to midnight, but knows nothing after it was made.
		if issued := s.issued.in(order, zone); s.issued.year != 0 && issued.Before(p.To) {
			p.To = issued
		}
		if p.From.Before(p.To) {
			periods = append(periods, p)
		}
	}
	slices.SortFunc(periods, func(a, b Period) int { return a.From.Compare(b.From) })
	for i, p := range periods {
		switch {
		case i == 0:
			run = p
		case p.From.After(run.To):
			return run, false
		case p.To.After(run.To):
			run.To = p.To
		}
	}
	return run, true
}
