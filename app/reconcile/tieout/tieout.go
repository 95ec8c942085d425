// Package tieout sets the providers' books beside Pokea's for an accountant, by connection, currency and day.
package tieout

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/pokea-gateway/pokea/app"
	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/reconcile"
	"github.com/pokea-gateway/pokea/app/report"
	"github.com/pokea-gateway/pokea/tenants"
)

// MaxDays is the longest period of a tie-out.
const MaxDays = 400

// A Coverage says how much of a time the provider's books cover.
type Coverage string

// The coverages.
const (
	None    Coverage = "none"
	Partial Coverage = "partial"
	Whole   Coverage = "whole"
)

// Figures are those of one day, or of all. The provider's are nil where its books do not give them.
type Figures struct {
	Reconciled Coverage `json:"reconciled" enum:"none,partial,whole"`
	Payments   *int64   `json:"payments"`
	Gross      *int64   `json:"gross"`
	Fees       *int64   `json:"fees"`
	Refunds    *int64   `json:"refunds" doc:"Reversals too."`
	Net        *int64   `json:"net" doc:"Gross less refunds and the fees that are known."`
	Collected  int64    `json:"collected" doc:"Pokea's succeeded payments."`
	Gaps       int64    `json:"gaps" doc:"The open ones, undelivered aside."`
	GapAmount  int64    `json:"gap_amount"`
}

// A Row is one day.
type Row struct {
	Day report.Day `json:"-"`
	// Date is Day, for JSON.
	Date string `json:"day"`
	Figures
}

// An Account is one connection in one currency.
type Account struct {
	Connection payment.ConnectionID `json:"connection"`
	Name       string               `json:"name"`
	Currency   payment.Currency     `json:"currency"`
	Total      Figures              `json:"total"`
	Days       []Row                `json:"days" nullable:"false"`
}

// A TieOut is every account that was in use on some days. Amounts are in minor units.
type TieOut struct {
	Accounts []Account `json:"accounts" nullable:"false"`
}

// Read makes the tie-out of a tenant in one mode. The connection may be zero. Days to come are left out, and so
// are the empty days from before a connection's start or after its deletion.
func Read(ctx context.Context, s *app.Services, shop tenants.Tenant, live bool, only payment.ConnectionID, days report.Days) (TieOut, error) {
	out, zone, scope := TieOut{Accounts: []Account{}}, shop.Zone(), payment.Scope{Tenant: shop.ID, Live: live}
	if days.Last = min(days.Last, report.DayOf(s.Now(), zone)); days.Len() > MaxDays {
		return out, fault.Invalid("from", lang.T("Choose at most %d days.", "Choisissez au plus %d jours.").With(MaxDays))
	}
	booked, err := s.Reconcile.Days(ctx, []payment.TenantID{shop.ID}, live, days.First.Start(zone), days.Last.Start(zone))
	if err != nil {
		return out, err
	}
	figures, err := s.Reports.Read(ctx, scope, report.Filter{Days: days, Connection: only})
	if err != nil {
		return out, err
	}
	current, err := s.Connections.List(ctx, scope)
	if err != nil {
		return out, err
	}

	sheets := sheets{}
	for _, c := range current {
		sheets.of(c.ID, c.Account.Currency)
	}
	for _, d := range booked {
		sheets.of(d.Connection, d.Currency)[report.DayOf(d.Date, time.UTC)] = figuresOf(d)
	}
	for id, ofConnection := range figures.ByConnection() {
		for day, ofDay := range ofConnection.ByDay() {
			for currency, amount := range ofDay.Summary().Collected.Amounts {
				sheet := sheets.of(id, currency)
				f := sheet[day]
				f.Collected = amount
				sheet[day] = f
			}
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(sheets), account.compare) {
		if !only.IsZero() && key.connection != only {
			continue
		}
		c, err := s.Connections.ByID(ctx, key.connection)
		if err != nil {
			return out, err
		}
		if a := lay(c, key.currency, sheets[key], days); len(a.Days) > 0 {
			out.Accounts = append(out.Accounts, a)
		}
	}
	return out, nil
}

type account struct {
	connection payment.ConnectionID
	currency   payment.Currency
}

func (a account) compare(b account) int {
	return cmp.Or(slices.Compare(a.connection[:], b.connection[:]), cmp.Compare(a.currency, b.currency))
}

type sheets map[account]map[report.Day]Figures

func (s sheets) of(c payment.ConnectionID, currency payment.Currency) map[report.Day]Figures {
	key := account{c, currency}
	if s[key] == nil {
		s[key] = map[report.Day]Figures{}
	}
	return s[key]
}

func figuresOf(d reconcile.Day) Figures {
	f := Figures{Gaps: d.Gaps, GapAmount: d.GapAmount}
	if !d.Reconciled {
		return f
	}
	f.Payments, f.Gross, f.Fees, f.Refunds, f.Net = &d.Payments, &d.Collected, d.Fees, &d.Refunds, new(d.Collected-d.Refunds)
	if d.Fees != nil {
		*f.Net -= *d.Fees
	}
	if f.Reconciled = Partial; d.Whole {
		f.Reconciled = Whole
	}
	return f
}

func lay(c *connection.Connection, currency payment.Currency, sheet map[report.Day]Figures, days report.Days) Account {
	a := Account{Connection: c.ID, Name: c.Title(), Currency: currency}
	for day := days.First; day <= days.Last; day++ {
		f, known := sheet[day]
		if !known && (c.Deleted || currency != c.Account.Currency || day < report.DayOf(c.StartsAt, c.Zone)) {
			continue
		}
		f.Reconciled = cmp.Or(f.Reconciled, None)
		a.Days = append(a.Days, Row{Day: day, Date: day.String(), Figures: f})
		a.Total.add(f)
	}
	if a.Total.Fees != nil && *a.Total.Fees == 0 && slices.ContainsFunc(a.Days, func(r Row) bool { return r.Gross != nil && r.Fees == nil }) {
		a.Total.Fees = nil // Only the days with no payment had known fees.
	}
	return a
}

func (f *Figures) add(day Figures) {
	if f.Reconciled = cmp.Or(f.Reconciled, day.Reconciled); f.Reconciled != day.Reconciled {
		f.Reconciled = Partial
	}
	for sum, part := range map[**int64]*int64{&f.Payments: day.Payments, &f.Gross: day.Gross, &f.Fees: day.Fees, &f.Refunds: day.Refunds, &f.Net: day.Net} {
		if part != nil {
			*sum = new(*cmp.Or(*sum, new(int64)) + *part)
		}
	}
	f.Collected, f.Gaps, f.GapAmount = f.Collected+day.Collected, f.Gaps+day.Gaps, f.GapAmount+day.GapAmount
}
