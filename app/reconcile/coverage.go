package reconcile

import (
	"context"
	"time"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/gap"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/period"
	"github.com/pokea-gateway/pokea/app/reconcile/statement"
)

var bothEnds = lang.T("Give both the first and the last day, or neither.", "Indiquez le premier et le dernier jour, ou aucun des deux.")

// declared reads the period that an upload says its file covers. It is zero if the upload does not say.
func (u *Upload) declared(zone *time.Location, now time.Time) (period.Period, error) {
	p, err := period.Parse(u.From, u.To, zone)
	switch {
	case err != nil:
	case p.From.IsZero() && !p.To.IsZero():
		err = fault.Invalid("from", bothEnds)
	case p.To.IsZero() && !p.From.IsZero():
		err = fault.Invalid("to", bothEnds)
	case p.To.After(period.Day(now, zone).AddDate(0, 0, 1)):
		err = fault.Invalid("to", lang.T(
			"This day is still to come. Give the last day that the export covers.",
			"Ce jour est encore à venir. Indiquez le dernier jour que couvre l’export."))
	}
	return period.Period{From: p.From.UTC(), To: p.To.UTC()}, err
}

// isComplete reports whether a payment's absence from a statement means anything. It does not if a skipped row
// could be the payment, or if the payment could have gone to another of the account's numbers.
func isComplete(s statement.Summary) bool {
	return !s.SideAccount && len(s.Accounts) <= 1 && s.Skipped[statement.SkipUnknownStatus]+s.Skipped[statement.SkipUnknownType] == 0
}

// coverStatement records the time of which a statement leaves out no payment, in place of what an earlier upload of
// the same file did.
func (a *audit) coverStatement(ctx context.Context, run *Run, lastLine time.Time, forms []string) error {
	file := a.result.File
	shown := period.Period{From: file.Period.From, To: file.Period.To}
	covered := a.reach(file.Period, lastLine, run.CreatedAt)
	if !run.Declared.To.IsZero() && !file.Period.Stated && isComplete(*file) {
		var err error
		if shown, err = a.believe(ctx, run, shown, forms); err != nil {
			return err
		}
		if covered.To.IsZero() {
			covered = shown
		}
		covered = period.Period{From: earlier(covered.From, shown.From), To: later(covered.To, shown.To)}
	}
	run.Starts, run.Ends = payment.OrNull(shown.From), payment.OrNull(shown.To)
	if _, err := a.DB.Pool.Exec(ctx, `DELETE FROM books WHERE connection_id = $1 AND source = $2`, a.ID, run.ID); err != nil {
		return err
	}
	if a.result.Complete = isComplete(*file) && !shown.To.IsZero(); !a.result.Complete {
		return nil
	}
	return a.cover(ctx, gap.Source(run.ID), covered, forms)
}

// reach returns the time that a file shows itself to cover. Payments within drift of an edge are given the benefit of
// the doubt, which is needless at an edge that is only the file's first or last row, away from midnight.
func (a *audit) reach(p statement.Period, lastLine, uploaded time.Time) period.Period {
	covered := period.Period{From: p.From, To: p.To}
	switch {
	case p.To.IsZero():
	case !p.Stated:
		covered.From = later(p.From.Add(-drift), period.Day(p.From, a.Zone))
		covered.To = earlier(p.To.Add(drift), period.Day(p.To.Add(-time.Second), a.Zone).AddDate(0, 0, 1))
	case p.To.After(uploaded):
		covered.To = lastLine // It was exported before its period ended, and does not say when.
	}
	covered.To = earlier(covered.To, uploaded.Add(drift))
	return covered
}

// believe widens the time of a file's rows to its declared period, at each end where Pokea too was quiet. A payment
// there may only mean that the export was shorter than declared, so it is counted, and not called missing.
func (a *audit) believe(ctx context.Context, run *Run, rows period.Period, forms []string) (period.Period, error) {
	declared := run.Declared
	if declared.To.After(run.CreatedAt) {
		declared.To = later(period.Day(run.CreatedAt, a.Zone), rows.To) // Nothing says when it was exported today.
	}
	// A payment within drift of an end may be in the next file.
	within := period.Period{From: later(declared.From.Add(drift), a.floor), To: declared.To.Add(-drift)}
	ends := []period.Period{{From: within.From, To: rows.From}, {From: later(rows.To, a.floor), To: within.To}}
	if rows.To.IsZero() {
		ends[0] = period.Period{}
		ends[1].From = within.From
	}
	var found [2]int
	for i, end := range ends {
		err := a.eachPaid(ctx, search{Period: end}, func(payments []payment.Payment) error {
			for _, p := range payments {
				// With no id to compare, it may be the first or last row itself.
				far := p.Time().Before(rows.From.Add(-drift-payment.DefaultLifetime)) || p.Time().After(rows.To.Add(drift))
				if p.Status == payment.Succeeded && p.Gross().Currency == a.Account.Currency && (far || p.HasIDSort(forms)) {
					found[i]++
				}
			}
			return nil
		})
		if err != nil {
			return rows, err
		}
	}
	a.result.Beyond = found[0] + found[1]
	if found[0] > 0 {
		declared.From = rows.From
	}
	if found[1] > 0 {
		declared.To = rows.To
	}
	if !declared.From.Before(declared.To) {
		return period.Period{}, nil
	}
	return declared, nil
}
