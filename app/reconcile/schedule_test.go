package reconcile_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/api"
	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/reconcile"
	"github.com/pokea-gateway/pokea/app/report"
	"github.com/pokea-gateway/pokea/app/server"
)

// nextMorning is when the first daily run is due in Senegal.
var nextMorning = apptest.Epoch.Add(20 * time.Hour)

func (a account) runs(kind reconcile.Kind) []api.Reconciliation {
	return slices.DeleteFunc(apptest.List[api.Reconciliation](a.Shop, "/v1/reconciliations"), func(r api.Reconciliation) bool { return r.Kind != kind })
}

func TestTheDailyRunComesOnceEachMorningInTheTenantsZone(t *testing.T) {
	t.Parallel()
	g := gateway(t)
	g.Sibling(server.Worker)
	nairobi, dakar := account{g.Shop("KE").Connect("paystack"), t, g}, account{g.Shop("SN").Connect("paydunya"), t, g}
	counts := func() string {
		return fmt.Sprint(len(nairobi.runs(reconcile.Daily)), len(nairobi.runs(reconcile.Hourly)), len(dakar.runs(reconcile.Daily)), len(dakar.runs(reconcile.Hourly)))
	}
	nairobi.passTo(nextMorning.Add(-3*time.Hour - 2*time.Minute))
	apptest.Equal(t, "runs at 05:58 in Nairobi", counts(), "0 1 0 0")
	nairobi.passTo(nextMorning.Add(-3 * time.Hour))
	nairobi.passTo(nextMorning.Add(-3*time.Hour + 2*time.Minute))
	apptest.Equal(t, "runs at 06:02 in Nairobi", counts(), "1 2 0 0")
	apptest.Equal(t, "calls", nairobi.Calls.Load(), 3)
	dakar.passTo(nextMorning)
	apptest.Equal(t, "runs at 06:00 in Dakar", counts(), "1 3 1 0")
	apptest.Equal(t, "a day with no listing", dakar.tieOut(apptest.Epoch, apptest.Epoch), "none: ? for ? - ? - ? = ?")
}

// Sonatel sends no callback for days, during which Pokea is down too.
func TestMissedDaysAreCaughtUpAndNeverMatchedToAnOrderByAmount(t *testing.T) {
	t.Parallel()
	g := gateway(t)
	a := account{g.Shop("SN").Connect("orange-sonatel"), t, g}
	order := apptest.JSON[payment.View](a.Shop.Post("/v1/payments", apptest.Object{"connection": a.ID, "reference": "order-1", "amount": 5000, "currency": "XOF"}))
	g.Stop()
	var want []string
	for n := range 9 {
		s := a.Sale(provider.Sale{At: apptest.Epoch.Add(time.Duration(n)*day + time.Minute)})
		s.Reference = ""
		a.Sales.Put(s)
		want = append(want, fmt.Sprint(s.TransactionID, " <nil> listing"))
	}
	g.Clock.Set(nextMorning.Add(9 * day))
	g.Start()
	a.passTo(g.Clock.Now())
	a.passTo(g.Clock.Now().Add(time.Hour))
	g.Drain()

	var got []string
	for _, e := range a.Shop.Feed() {
		if e.Type == payment.PaymentSucceeded {
			got = append(got, fmt.Sprint(*e.Data.TransactionID, " ", e.Data.Reference, " ", *e.Data.LearnedFrom))
		}
	}
	sameSet(t, "successes", got, want)
	apptest.Equal(t, "the order", a.Shop.Payment(order.ID).Status, payment.Expired)
	apptest.Equal(t, "the days", a.tieOut(apptest.Epoch, apptest.Epoch.Add(9*day)), "whole: 9 for 45000 - ? - 0 = 45000")
	a.wantGaps()
}

func TestAnHourlyListingFindsAPaymentThatNobodyRegistered(t *testing.T) {
	t.Parallel()
	g := gateway(t)
	a := account{g.Shop("KE").Connect("mpesa"), t, g}
	s := a.Sale(provider.Sale{At: apptest.Epoch.Add(time.Minute)})
	a.failAfter(0)
	a.passTo(apptest.Epoch.Add(time.Hour))
	a.Serve(a.FakeAPI)
	a.passTo(apptest.Epoch.Add(9 * time.Hour))
	a.wantEvents(0, fmt.Sprint("payment.succeeded ", s.Receipt, " listing provider_api"))
}

func TestAMonthWithResentCallbacksHasNoGapNextMorning(t *testing.T) {
	t.Parallel()
	g := gateway(t)
	a := connect(t, g, "SN", "wave")
	var seen []payment.Observation
	for n := range 900 {
		s := a.Sale(provider.Sale{Price: francs(12_000), At: apptest.Epoch.Add(-time.Duration(n) * 48 * time.Minute)})
		if n >= 7 {
			seen = append(seen, observed(s))
			continue
		}
		a.Notify(s).Want(http.StatusOK)
		a.Notify(s).Want(http.StatusOK)
	}
	a.learn(seen...)
	a.passTo(nextMorning)

	summary := apptest.JSON[report.Summary](a.Shop.Get("/v1/reports/summary"))
	apptest.Equal(t, "the summary", fmt.Sprint(summary.Duplicates.Amounts, summary.Gaps.Count, *summary.Gaps.Rate, summary.Gaps.Books), "map[XOF:84000] 0 0 map[XOF:10800000]")
	apptest.Equal(t, "the month", a.tieOut(apptest.Epoch.Add(-31*day), apptest.Epoch), "whole: 900 for 10800000 - 108000 - 0 = 10692000")
	apptest.Equal(t, "events", g.Count(`SELECT count(*) FROM events WHERE payment_id IS NOT NULL`), 900)
}

func TestTheDailyRunLooksUpWhatIsStillOpenAndCountsWhatIsOverdue(t *testing.T) {
	t.Parallel()
	g := gateway(t)
	a := account{g.Shop("CI").Connect("mtn"), t, g}
	s := a.Sale(provider.Sale{Status: payment.Pending})
	registered := apptest.JSON[payment.View](a.Shop.Post("/v1/payments", apptest.Object{
		"connection": a.ID, "transaction_id": s.TransactionID, "reference": s.Reference, "amount": 5000, "currency": "XOF", "expires_at": apptest.Epoch.Add(20 * day),
	}))
	a.passTo(nextMorning.Add(4 * day))
	g.Drain()
	run := a.runs(reconcile.Daily)[0]
	apptest.Equal(t, "rechecked and overdue", fmt.Sprint(run.Rechecked, run.Overdue), "1 1")

	s.Status = payment.Succeeded
	a.Sales.Put(s)
	a.passTo(nextMorning.Add(5 * day))
	g.Drain()
	apptest.Equal(t, "the status", a.Shop.Payment(registered.ID).Status, payment.Succeeded)
}

func TestADeadLetterIsAGapUntilItIsDelivered(t *testing.T) {
	t.Parallel()
	g := gateway(t)
	a := connect(t, g, "SN", "wave")
	merchant := a.Shop.Merchant(apptest.Object{"retry_delays": []int{1}})
	merchant.Answer(http.StatusInternalServerError)
	a.learn(hourly(1, 1000).paid(), hourly(2, 2000).seen(payment.Failed))
	g.Drain()
	g.Pass(10 * time.Second)
	a.passTo(apptest.Epoch.Add(2 * time.Minute))
	a.wantGaps("undelivered cos-1 1000")
	apptest.Equal(t, "gaps in the figure", apptest.JSON[report.Summary](a.Shop.Get("/v1/reports/summary")).Gaps.Count, 0)

	merchant.Answer(http.StatusOK)
	a.Shop.Post("/v1/deliveries/replay", apptest.Object{"state": "dead"})
	g.Pass(5 * time.Minute)
	a.passTo(apptest.Epoch.Add(10 * time.Minute))
	a.wantGaps()
}

func TestDaysFollowTheTenantToAnotherZone(t *testing.T) {
	t.Parallel()
	g := gateway(t)
	a := connect(t, g, "SN", "paydunya")
	s := a.upload("Receipt,Date,Amount\nA1,2027-01-01 22:30,1000\n")
	a.after(a.Shop.Post("/v1/statements/"+s.ID.String()+"/mapping", s.Preview.Guess))
	_, err := g.DB.Pool.Exec(t.Context(), `UPDATE tenants SET time_zone = 'Africa/Nairobi'`)
	apptest.Must(t, err)
	g.Restart()
	a.passTo(nextMorning)
	second := time.Date(2027, time.January, 2, 0, 0, 0, 0, time.UTC)
	apptest.Equal(t, "the day", a.tieOut(second, second), "partial: 1 for 1000 - ? - 0 = 1000")
}

func TestLinesFilesAndRunsArePurgedEvenOfADeletedConnection(t *testing.T) {
	t.Parallel()
	g := gateway(t)
	a := connect(t, g, "SN", "wave")
	a.mustImport(waveFile(hourly(1, 1000)))
	a.upload("Some,Other,Columns\n1,2,3\n")
	a.reconcile(apptest.Epoch, apptest.Epoch)
	a.Shop.Call(http.MethodDelete, a.Path(), nil).Want(http.StatusNoContent)
	kept := func() string {
		return fmt.Sprint(g.Count(`SELECT count(*) FROM statement_parts`), g.Count(`SELECT count(*) FROM book_lines`), g.Count(`SELECT count(*) FROM runs`))
	}
	a.passTo(apptest.Epoch.Add(6 * day))
	apptest.Equal(t, "files, lines and runs after six days", kept(), "1 1 3")
	a.passTo(apptest.Epoch.Add(8 * day))
	apptest.Equal(t, "after eight days", kept(), "0 1 3")
	a.passTo(apptest.Epoch.AddDate(0, 14, 0))
	apptest.Equal(t, "after fourteen months", kept(), "0 0 2")
}
