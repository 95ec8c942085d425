package demo

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"time"

	"github.com/pokea-gateway/pokea/app"
	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/reconcile"
	"github.com/pokea-gateway/pokea/app/reconcile/statement"
)

// A mishap plans an order that leaves a gap.
type mishap func(p *plan, shop *shop, at time.Time)

// underpaid is paid below its price: amount_differs.
func underpaid(p *plan, shop *shop, at time.Time) {
	o := p.draft(shop, shop.tills[0], at)
	o.sale.Amount.Minor /= 2
	p.add(at, o.register, o.book, o.notify)
}

// unbooked is notified as paid, and is not in the provider's books: missing_at_provider.
func unbooked(p *plan, shop *shop, at time.Time) {
	p.add(at, p.draft(shop, shop.tills[0], at).notify)
}

// unheard is known only to the provider's statement: missing_here.
func unheard(p *plan, shop *shop, at time.Time) { p.draft(shop, shop.tills[1], at) }

// reconcileMorning makes the runs that are due, as the worker does.
func reconcileMorning(ctx context.Context, s *app.Services) error {
	if err := s.Reconcile.Schedule(ctx); err != nil {
		return err
	}
	return s.Reconcile.List(ctx)
}

var statementColumns = statement.Mapping{TransactionID: "Transaction", Date: "Date", Gross: "Amount"}

// uploadStatement has the owner import, for a provider with no listing, a file of all that was paid before a time.
func (p *plan) uploadStatement(ctx context.Context, s *app.Services, till *connection.Connection, before time.Time) error {
	rows := [][]string{{statementColumns.TransactionID, statementColumns.Date, statementColumns.Gross}}
	for _, o := range p.unlisted {
		if o.till == till && o.sale.Status == payment.Succeeded && o.sale.At.Before(before) {
			rows = append(rows, []string{string(o.sale.TransactionID), o.sale.At.In(till.Zone).Format(time.DateTime), o.sale.Amount.Decimal()})
		}
	}
	var file bytes.Buffer
	if err := csv.NewWriter(&file).WriteAll(rows); err != nil {
		return err
	}
	run, err := s.Reconcile.Upload(ctx, till, &reconcile.Upload{Name: string(till.Spec().ID) + ".csv", Person: Email, Content: &file})
	if err != nil {
		return err
	}
	// The first import fails for want of a mapping, as it does for a person.
	if err := s.Reconcile.Import(ctx); err != nil {
		return err
	}
	if _, err := s.Reconcile.Map(ctx, till.Scope, run.ID, statementColumns); err != nil {
		return fmt.Errorf("map a statement: %w", err)
	}
	return s.Reconcile.Import(ctx)
}
