package ui

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/edge"
	"github.com/pokea-gateway/pokea/app/limit"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/sheet"
)

var paymentExports = limit.Rule{Name: "payment exports", Count: 30, Per: time.Hour}

// exportPayments reads the list page by page, so that a slow download holds neither memory nor a database connection.
func exportPayments(r *request) error {
	list, err := readPaymentFilter(r)
	if err != nil {
		return err
	}
	if err := r.Limits.Take(r.ctx, paymentExports.For(limit.ID(r.Shop.ID))); err != nil {
		return err
	}
	name := fmt.Sprintf("%s-%s-%s.csv", r.T("payments.file"), r.mode(), r.Now().In(r.Shop.Zone()).Format(time.DateOnly))
	// The file is written after the handler has returned, by a copy of the request that cannot reach Fiber's buffers.
	reader := &request{Services: r.Services, Lang: r.Lang, Shop: r.Shop, Scope: r.Scope}
	return edge.Download(r.c, r.Log, name, sheet.ContentType, func(ctx context.Context, w io.Writer) error {
		return writePayments(ctx, reader, list, sheet.NewWriter(w, reader.Lang))
	})
}

func writePayments(ctx context.Context, r *request, list *paymentList, out *sheet.Writer) error {
	err := out.Header(r.T("payments.date")+" ("+r.Shop.TimeZone+")", r.T("payments.kind"), r.T("payments.status"), r.T("payments.amount"),
		r.T("payments.fee"), r.T("payments.currency"), r.T("payments.reference"), r.T("payments.receipt"), r.T("payments.transaction"),
		r.T("payments.phone"), r.T("payments.name"), r.T("payments.provider"), r.T("payments.connection"), r.T("payments.price"),
		r.T("payments.price_currency"), r.T("payments.reason"), r.T("payments.proof"), r.T("payments.id"))
	if err != nil {
		return err
	}
	words := map[string]sheet.Cell{} // Translating costs more than the rest of a row.
	word := func(prefix, code string) sheet.Cell {
		cell, known := words[prefix+code]
		if !known && code != "" {
			cell = sheet.Text(r.T(prefix + code))
			words[prefix+code] = cell
		}
		return cell
	}
	for paging := (database.Paging{Limit: database.MaxLimit}); ; {
		page, err := r.Ledger.Payments(ctx, r.Scope, list.filter, paging)
		if err != nil {
			return err
		}
		for i := range page.Data {
			p := &page.Data[i]
			err := out.Row(sheet.Time(p.Time().In(r.Shop.Zone())), word("payments.kind.", string(p.Kind)), word("status.", string(p.Status)),
				sheet.Money(p.Gross()), sheet.Money(p.Fee), sheet.Text(p.Gross().Currency), sheet.Text(p.OrderReference()),
				sheet.Text(p.Receipt), sheet.Text(p.TransactionID), sheet.Text(p.Payer.Phone), sheet.Text(p.Payer.Name),
				sheet.Text(r.providerName(p.Provider)), sheet.Text(list.source(r, p)), sheet.Money(p.Price()), sheet.Text(p.Price().Currency),
				sheet.Text(paymentReason(r, p.Reason)), word("payments.proof.", string(p.Proof)), sheet.Text(p.ID.String()))
			if err != nil {
				return err
			}
		}
		if paging.After = page.Next; !page.HasMore {
			return out.Flush()
		}
	}
}

// paymentReason translates the reasons that are Pokea's own. A provider's stay in its words.
func paymentReason(r *request, reason string) string {
	switch reason {
	case payment.ReasonDeadline:
		return r.T("payments.reason.deadline")
	case payment.ReasonUnderpaid:
		return r.T("payments.reason.underpaid")
	case payment.ReasonOtherCurrency:
		return r.T("payments.reason.currency")
	}
	return reason
}
