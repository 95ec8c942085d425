package report_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/report"
	"github.com/pokea-gateway/pokea/app/server"
)

// Observations of a few M-Pesa payments around midnight, in any order, make rows that merge, link and part, change
// status and currency, and move from one day to another.
func TestFiguresEqualARecountOfThePayments(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	var merged, parted, moved int
	g.Stop()
	g.Start(server.Web) // With no worker, only readers fold.
	g.Ledger.Followers = append(g.Ledger.Followers, follower(func(c *ledger.Commit) {
		for _, change := range c.Changes {
			switch before, after := change.Before, change.After; {
			case before == nil:
			case before.MergedInto.IsZero() && !after.MergedInto.IsZero():
				merged++
			case !before.MergedInto.IsZero() && after.MergedInto.IsZero():
				parted++
			case report.DayOf(before.Time(), change.Connection.Zone) != report.DayOf(after.Time(), change.Connection.Zone):
				moved++
			}
		}
	}))
	shop := g.Shop("KE")
	account := shop.Connect("mpesa")
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 1))
		midnight := (report.DayOf(apptest.Epoch, account.Zone) + report.Day(3*seed)).Start(account.Zone)
		g.Clock.Set(midnight.Add(-3 * time.Minute))
		for range 8 {
			g.Clock.Advance(time.Duration(random.IntN(200)) * time.Second)
			apptest.Must(t, g.Ledger.Update(t.Context(), account.Book(), nil, func(tx *ledger.Tx, book *payment.Book) error {
				for range 1 + random.IntN(3) {
					o, heardAt := observe(random, seed, midnight), time.Time{}
					if o.Source == payment.FromCallback {
						heardAt = tx.Now
					}
					book.Apply(&o, heardAt)
				}
				return nil
			}))
			if random.IntN(4) == 0 {
				apptest.Must(t, g.Reports.Fold(t.Context()))
			}
		}
	}
	if merged == 0 || parted == 0 || moved == 0 {
		t.Fatalf("the seeds made %d merges, %d partings and %d moves between days; want some of each", merged, parted, moved)
	}

	all, err := g.Reports.Read(t.Context(), shop.Scope, report.Filter{Days: report.LastDays(g.Now().Add(48*time.Hour), 100)(account.Zone)})
	apptest.Must(t, err)
	byDay := all.ByDay()
	for _, day := range slices.Sorted(maps.Keys(byDay)) {
		wantRecount(t, shop, byDay[day].Summary(), ledger.Filter{Period: report.Days{First: day, Last: day}.Period(account.Zone)})
	}
	wantRecount(t, shop, all.Summary(), ledger.Filter{})
}

type follower func(*ledger.Commit)

func (f follower) Follow(c *ledger.Commit) { f(c) }

func observe(random *rand.Rand, seed uint64, midnight time.Time) payment.Observation {
	n := random.IntN(3)
	statuses := []payment.Status{payment.Pending, payment.Failed, payment.Reversed}
	o := payment.Observation{Kind: payment.KindPayment, Status: payment.Succeeded, Source: payment.FromCallback, Proof: payment.BySecretURL}
	if random.IntN(4) == 0 {
		o.Status = statuses[random.IntN(len(statuses))]
	}
	push := payment.TransactionID(fmt.Sprintf("ws_CO_%d_%d", seed, n))
	o.Receipt, o.Amount = payment.Receipt(fmt.Sprintf("R%dX%d", seed, n)), payment.Money{Minor: 160000, Currency: "KES"}
	o.PaidAt = midnight.Add(time.Duration(n-1) * 4 * time.Minute)
	switch random.IntN(8) {
	case 0, 1: // a push's look-up
		o.Facts, o.Source, o.Proof = payment.Facts{TransactionID: push}, payment.FromPoll, payment.ByProviderAPI
	case 2, 3: // its callback
		o.TransactionID, o.Label = push, "stk"
	case 4: // a line of a listing
		o.Source, o.Proof = payment.FromListing, payment.ByProviderAPI
	case 5:
		o.Label = "confirmation"
	case 6:
		o.Receipt, o.Amount = "D"+o.Receipt, payment.Money{Minor: 999, Currency: "USD"}
	default:
		o.Kind = payment.KindRefund
	}
	return o
}

// wantRecount compares figures with the rows that each of them opens.
func wantRecount(t *testing.T, shop *apptest.Shop, got report.Summary, within ledger.Filter) {
	t.Helper()
	rows := func(status payment.Status, figure ledger.Figure) []payment.Payment {
		within.Status, within.Figure = status, figure
		page, err := shop.Gateway.Ledger.Payments(t.Context(), shop.Scope, within, database.Paging{Limit: 500})
		apptest.Must(t, err)
		return page.Data
	}
	var finished, heard, succeeded int64
	var delays []time.Duration
	for _, p := range rows("", "") {
		if p.Status.Final() {
			finished++
		}
		if p.Heard.Count > 0 {
			heard++
		}
		if p.Status == payment.Succeeded {
			succeeded++
		}
		if delay, known := p.Delay(); known {
			delays = append(delays, delay)
		}
	}
	check := func(name string, got report.Figure, counted []payment.Payment, of int64) {
		amounts := report.Amounts{}
		for _, p := range counted {
			if p.Status == payment.Succeeded && p.Gross().Known() {
				amounts[p.Gross().Currency] += p.Gross().Minor
			}
		}
		if got.Count != int64(len(counted)) || got.Of != of || !maps.Equal(got.Amounts, amounts) {
			t.Errorf("%s from %v: got %d of %d and %v, want %d of %d and %v", name, within.From, got.Count, got.Of, got.Amounts, len(counted), of, amounts)
		}
	}
	check("collected", got.Collected, rows(payment.Succeeded, ""), finished)
	check("duplicates", got.Duplicates, rows("", ledger.FigureDuplicates), heard)
	check("late", got.Late.Figure, rows("", ledger.FigureLate), int64(len(delays)))
	check("lost", got.Lost, rows("", ledger.FigureLost), succeeded)

	var below int64
	for _, bucket := range got.Late.Histogram {
		within := slices.DeleteFunc(slices.Clone(delays), func(d time.Duration) bool { return bucket.UpTo != nil && d.Seconds() > float64(*bucket.UpTo) })
		if below += bucket.Count; below != int64(len(within)) {
			shown, _ := json.Marshal(got.Late.Histogram)
			t.Fatalf("the histogram %s is not that of %v", shown, delays)
		}
	}
}
