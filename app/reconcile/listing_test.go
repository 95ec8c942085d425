package reconcile_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/gap"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/reconcile"
)

func observed(s provider.Sale) payment.Observation {
	return payment.Observation{Status: s.Status,
		TransactionID: s.TransactionID, Receipt: s.Receipt, Reference: s.Reference, Amount: s.Amount, PaidAt: s.At}
}

// phantom returns a success that the provider's books do not have.
func (a account) phantom(at time.Time) provider.Sale {
	return a.Provider.Fake().Open(provider.Sale{
		Serial: "999999999999", Reference: "PHANTOM", Status: payment.Succeeded, At: at, Amount: payment.Money{Minor: 700, Currency: a.Connection.Account.Currency},
	})
}

// failAfter lets some requests for the listing through, then fails the rest.
func (a account) failAfter(pages int64) {
	var served atomic.Int64
	a.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.URL.Path, "oauth") && served.Add(1) > pages {
			http.Error(w, "down", http.StatusBadGateway)
			return
		}
		a.FakeAPI.ServeHTTP(w, r)
	}))
}

// Each provider has more sales than its first page holds.
func TestEveryListingIsComparedBothWays(t *testing.T) {
	all := map[string]func(*testing.T, *apptest.Gateway){}
	for _, c := range []struct {
		country, provider string
		sales             int
	}{{"NG", "paystack", 210}, {"NG", "flutterwave", 15}, {"SN", "wave", 110}, {"SN", "orange-sonatel", 510}, {"KE", "airtel", 110}, {"KE", "mpesa", 110}} {
		all[c.provider] = func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, c.country, c.provider)
			var seen []payment.Observation
			var gross int64
			for n := range c.sales {
				s := a.Sale(provider.Sale{At: yesterday.Add(time.Duration(n) * time.Second)})
				if gross += s.Amount.Minor; n == 5 {
					s.Amount.Minor += 30_000
				}
				if n != 0 && n != c.sales-1 {
					seen = append(seen, observed(s))
				}
			}
			phantom := a.phantom(yesterday)
			a.learn(append(seen, observed(phantom))...)
			absent := func() bool { return strings.Contains(fmt.Sprint(a.gaps()), string(payment.GapMissingAtProvider)) }

			a.failAfter(0)
			run := a.reconcile(yesterday, yesterday)
			apptest.Equal(t, "a listing that fails", fmt.Sprint(run.State, " ", run.Cause), "failed unavailable")
			apptest.Equal(t, "the day", a.tieOut(yesterday, yesterday), "none: ? for ? - ? - ? = ?")

			pages := int64(1)
			if c.provider == "wave" {
				pages++ // It asks for each day in turn, from the one before.
			}
			a.failAfter(pages)
			apptest.Equal(t, "a listing cut short", a.reconcile(yesterday, yesterday).State, reconcile.Partial)
			apptest.Equal(t, "the day", strings.HasPrefix(a.tieOut(yesterday, yesterday), "partial"), true)
			apptest.Equal(t, "a payment called missing", absent(), false)

			a.Serve(a.FakeAPI)
			run = a.reconcile(yesterday, yesterday)
			apptest.Equal(t, "a whole listing", fmt.Sprint(run.State, " ", run.Lines, run.Error), fmt.Sprint("done ", c.sales))
			a.wantGaps(fmt.Sprint("missing_at_provider ", phantom.TransactionID, " 700"), fmt.Sprint("amount_differs ", seen[4].TransactionID, " 30000"))
			apptest.Equal(t, "successes", a.successes(), c.sales+1)
			apptest.Equal(t, "successes from the listing", g.Count(`SELECT count(*) FROM payments
				WHERE connection_id = $1 AND learned_from = 'listing' AND verified_by = 'provider_api'`, a.ID), 2)
			if day := a.tieOut(yesterday, yesterday); !strings.HasPrefix(day, fmt.Sprintf("whole: %d for %d ", c.sales, gross)) {
				t.Errorf("the day is %s, of %d", day, gross)
			}
		}
	}
	scenarios(t, all)
}

func TestListings(t *testing.T) {
	scenarios(t, map[string]func(*testing.T, *apptest.Gateway){
		"an old account announces none of its history": func(t *testing.T, g *apptest.Gateway) {
			a := account{g.Shop("SN").Connect("wave"), t, g}
			for _, age := range []time.Duration{time.Second, time.Hour, day, 30 * day} {
				a.Sale(provider.Sale{At: apptest.Epoch.Add(-age)})
			}
			fresh := a.Sale(provider.Sale{})
			run := a.reconcile(apptest.Epoch.Add(-60*day), apptest.Epoch)
			apptest.Equal(t, "the run", fmt.Sprint(run.State, " ", run.History, run.Recovered), "done 2 1")
			a.wantEvents(0, fmt.Sprint("payment.succeeded ", fresh.TransactionID, " listing provider_api"))
			apptest.Equal(t, "payments", len(a.Shop.Search("")), 1)
			a.wantGaps()
		},

		"what M-Pesa no longer lists is not reconciled": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "KE", "mpesa")
			old := apptest.Epoch.Add(-4 * day)
			a.learn(observed(a.Sale(provider.Sale{At: old})))
			run := a.reconcile(old, apptest.Epoch)
			apptest.Equal(t, "the run", fmt.Sprint(run.State, " ", run.Cause), "partial too_old")
			apptest.Equal(t, "the old day", a.tieOut(old, old), "none: ? for ? - ? - ? = ?")
			a.wantGaps()
		},

		"a push confirmed without a receipt meets its line": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "KE", "mpesa")
			listed, unlisted := observed(a.Sale(provider.Sale{At: yesterday})), observed(a.phantom(yesterday))
			listed.Receipt, unlisted.Receipt = "", ""
			a.learn(listed, unlisted)
			apptest.Equal(t, "recovered", a.reconcile(yesterday, yesterday).Recovered, 0)
			apptest.Equal(t, "successes", a.successes(), 2)
			apptest.Equal(t, "payments", len(a.Shop.Search("")), 2)
			a.wantGaps()
		},

		"a Flutterwave payment with a v4 id is not announced again under its v3 id": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "NG", "flutterwave")
			known, awaited := a.Sale(provider.Sale{At: yesterday}), a.Sale(provider.Sale{At: yesterday.Add(time.Minute)})
			v4, late, foreign := observed(known), observed(awaited), observed(a.phantom(yesterday))
			v4.TransactionID, late.TransactionID, foreign.Amount.Currency = "chg_one", "chg_two", "USD"
			a.learn(v4, foreign)
			a.reconcile(yesterday, yesterday)
			doubt := func(s provider.Sale) string { return fmt.Sprint("possible_duplicate ", s.TransactionID, " 500000") }
			gaps := a.wantGaps(doubt(known), fmt.Sprint("missing_here ", awaited.TransactionID, " 500000"))

			a.learn(late)
			a.resolve(gaps[0], gap.Accept).Want(http.StatusConflict)
			for _, open := range a.wantGaps(doubt(known), doubt(awaited)) {
				a.resolve(open, gap.Dismiss).Want(http.StatusOK)
			}
			a.reconcile(yesterday, yesterday)
			a.wantGaps()
			apptest.Equal(t, "successes", a.successes(), 3)
		},

		"a success that the listing calls failed is a gap until it agrees": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "NG", "flutterwave")
			a.Sale(provider.Sale{At: yesterday, Status: payment.Failed})
			s := a.Sale(provider.Sale{At: yesterday, Status: payment.Failed})
			s.Status = payment.Succeeded
			a.learn(observed(s))
			a.reconcile(yesterday, yesterday)
			a.wantGaps(fmt.Sprint("status_differs ", s.TransactionID, " 500000"))
			a.Sales.Put(s)
			a.reconcile(yesterday, yesterday)
			a.wantGaps()
			a.wantEvents(1)
		},

		"Paystack's metadata can be anything, and a refunded line is no gap": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "NG", "paystack")
			line := func(n int, status, metadata string) string {
				return fmt.Sprintf(`{"id": %d, "domain": "live", "status": %q, "reference": "R%[1]d", "amount": 1000, "currency": "NGN", "paid_at": %[3]q, "metadata": %s}`,
					n, status, yesterday.Format(time.RFC3339), metadata)
			}
			lines := []string{line(1, "success", `{"cart": 7}`), line(2, "success", `""`), line(3, "success", `0`), line(4, "success", `null`), line(5, "reversed", `null`)}
			a.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				data := strings.Join(lines, ",")
				if r.URL.Path == "/refund" {
					data = `{"transaction": 5, "status": "processed"}`
				}
				_, _ = fmt.Fprintf(w, `{"status": true, "data": [%s], "meta": {"next": null}}`, data)
			}))
			a.learn(payment.Observation{Status: payment.Succeeded,
				TransactionID: "R5", Receipt: "5", Amount: payment.Money{Minor: 1000, Currency: "NGN"}, PaidAt: yesterday})
			apptest.Equal(t, "recovered", a.reconcile(yesterday, yesterday).Recovered, 4)
			apptest.Equal(t, "the metadata", string(a.Shop.Search("R1")[0].Metadata), `{"cart":7}`)
			apptest.Equal(t, "the day", a.tieOut(yesterday, yesterday), "whole: 5 for 5000 - ? - 0 = 5000")
			a.wantGaps()
		},

		"a listing and a statement of one day count it once": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "SN", "wave")
			s := sale{100000000001, yesterday, 5000}
			a.mustImport(waveFile(s))
			a.wantGaps("missing_here cos-100000000001 5000")
			a.Sale(provider.Sale{Serial: "100000000001", At: yesterday})
			a.reconcile(yesterday, yesterday)
			a.wantGaps()
			apptest.Equal(t, "the day", a.tieOut(yesterday, yesterday), "whole: 1 for 5000 - 50 - 0 = 4950")
		},

		"a provider's refusal is shown in its words": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "SN", "wave")
			a.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				a.FakeAPI.ServeHTTP(w, httptest.NewRequest(r.Method, r.URL.String(), nil))
			}))
			run := a.reconcile(yesterday, yesterday)
			a.Shop.Get("/v1/reconciliations/"+run.ID.String()).Want(http.StatusOK, `"cause":"credentials"`, "refused the connection’s credentials", "no-matching-api-key")
			a.Shop.Post(a.Path()+"/reconcile", apptest.Object{"from": "2027-02-01", "to": "2027-02-02"}).Want(http.StatusUnprocessableEntity, "still to come")
		},
	})
}
