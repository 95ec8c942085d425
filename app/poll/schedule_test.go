package poll_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/poll"
	"github.com/pokea-gateway/pokea/app/provider"
)

func TestScheduleTapersExpiresAndRunsOut(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	c := connect(t, g.Shop("SN"), "wave")
	sale := c.Sale(provider.Sale{Status: payment.Pending})
	id := c.Register(sale).ID
	g.Pass(29 * time.Second)
	apptest.Equal(t, "early calls", c.Calls.Load(), 0)
	for i, step := range []struct{ age, wait time.Duration }{
		{30 * time.Second, 30 * time.Second},
		{61 * time.Second, 29 * time.Second}, // A late look-up does not delay the next.
		{9*time.Minute + 30*time.Second, 30 * time.Second},
		{10 * time.Minute, 2 * time.Minute},
		{30 * time.Minute, 10 * time.Minute},
		{55 * time.Minute, 5*time.Minute - 5*time.Second}, // just before the deadline
		{2 * time.Hour, time.Hour},
		{12 * time.Hour, 4 * time.Hour},
	} {
		if step.age == 10*time.Minute {
			g.Restart()
		}
		g.Pass(apptest.Epoch.Add(step.age).Sub(g.Clock.Now()))
		next, err := g.Polls.NextLookUp(t.Context(), id)
		apptest.Must(t, err)
		apptest.Equal(t, "the wait at "+step.age.String(), next.Sub(g.Clock.Now()), step.wait)
		apptest.Equal(t, "calls", c.Calls.Load(), int64(i+1))
		apptest.Equal(t, "expired", len(c.Events()) == 1, step.age > time.Hour)
	}
	wantData(t, c.WantEvents(expired)[0], payment.ReasonDeadline)
	apptest.Equal(t, "rows for eight equal answers", g.Count(`SELECT count(*) FROM look_ups WHERE count = 8`), 1)

	g.Pass(poll.Horizon)
	c.wantPolled(0)
	sale.Status = payment.Succeeded
	c.Sales.Put(sale)
	open, err := g.Polls.Recheck(t.Context(), c.ID)
	apptest.Must(t, err)
	apptest.Equal(t, "open payments", open, 1)
	c.WantEvents(expired, succeeded)
}

func TestExpectationIsPolledByReference(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	var tills []till
	orders := map[till]payment.ID{}
	for _, id := range []string{"flutterwave", "orange-sonatel", "wave"} {
		c := connect(t, g.Shop("SN"), id)
		tills, orders[c] = append(tills, c), c.register("", "order-7", 5000, apptest.Object{"metadata": apptest.Object{"cart": 7}})
	}
	g.Pass(30 * time.Second)
	for _, c := range tills {
		c.Sale(provider.Sale{Reference: "order-7", Status: payment.Failed})
		c.Sale(provider.Sale{Reference: "order-8"})
	}
	g.Pass(30 * time.Second)
	for _, c := range tills {
		c.wantPolled(1)
		c.Sale(provider.Sale{Reference: "order-7"})
	}
	g.Pass(30 * time.Second)
	g.Pass(2 * time.Hour)
	for _, c := range tills {
		attempt := failed
		if c.Spec().ID == "wave" {
			attempt = expired
		}
		wantData(t, c.WantEvents(attempt, succeeded)[1], orders[c].String(), `"cart":7`, `"learned_from":"poll"`)
		c.wantPolled(0)
	}
}

func TestLookUpFindsMismatches(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shillings := func(n int64) payment.Money { return payment.Money{Minor: n, Currency: "UGX"} }
	short, foreign, over := connect(t, g.Shop("UG"), "mtn"), connect(t, g.Shop("UG"), "mtn"), connect(t, g.Shop("UG"), "mtn")
	sale := short.Sale(provider.Sale{Amount: shillings(4999)})
	short.Register(sale)
	foreign.Register(foreign.Sale(provider.Sale{Amount: payment.Money{Minor: 5000, Currency: "RWF"}}))
	over.Register(over.Sale(provider.Sale{Amount: shillings(5001)}))
	g.Pass(30 * time.Second)
	wantData(t, foreign.WantEvents(payment.PaymentMismatched)[0], payment.ReasonOtherCurrency)
	wantData(t, over.WantEvents(succeeded)[0], `"amount":5001`)
	short.wantGap(payment.GapAmountDiffers, 1)

	// A callback that claims the full price lifts nothing. The provider's own correction does.
	sale.Amount = sale.Price
	short.Notify(sale).Want(http.StatusOK)
	short.WantEvents(payment.PaymentMismatched)
	short.Sales.Put(sale)
	short.Notify(sale).Want(http.StatusOK)
	short.WantEvents(payment.PaymentMismatched, succeeded)
}

func TestHintDuringALookUpIsNotLost(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	c := connect(t, g.Shop("CM"), "orange-cameroon")
	sale := c.Sale(provider.Sale{Status: payment.Failed})
	c.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.FakeAPI.ServeHTTP(w, r)
		if !isTokenRequest(r) { // The answer on its way is already out of date.
			c.Serve(c.FakeAPI)
			paid := sale
			paid.Status = payment.Succeeded
			c.Sales.Put(paid)
			c.Notify(paid)
		}
	}))
	c.Notify(sale).Want(http.StatusOK)
	g.Drain()
	apptest.Equal(t, "status", c.Shop.Search("")[0].Status, payment.Succeeded)
}

func TestCheckAndTestGiveTheProvidersWords(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	c := connect(t, g.Shop("CI"), "cinetpay")
	sale := c.Sale(provider.Sale{})
	id := c.Register(sale).ID
	refusal := c.sample("v1-ip-not-allowed.json")
	c.Serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusUnprocessableEntity)
		_, _ = w.Write(refusal)
	}))
	const words = "NOT_ALLOWED This Ip is not withlisted"
	if got := c.check(id); got.Status != payment.Pending || got.LookUp.Cause != provider.CauseAddress || got.LookUp.Words != words {
		t.Errorf("check: got %+v", got)
	}
	c.Shop.Post(c.Path()+"/test", nil).Want(http.StatusOK, `"ok":false`, `"cause":"address"`, words)
	standing := func() string {
		verdict, err := g.Polls.Standing(t.Context(), c.ID)
		apptest.Must(t, err)
		return verdict.Words
	}
	apptest.Equal(t, "standing refusal", standing(), words)
	c.Serve(c.FakeAPI)
	g.Pass(30 * time.Second)
	apptest.Equal(t, "refusal after a call that worked", standing(), "")

	// Credentials that pass the test have the open payments looked up at once.
	c.Register(c.Sale(provider.Sale{}))
	c.Shop.Post(c.Path()+"/test", nil).Want(http.StatusOK, `"ok":true`)
	c.WantEvents(succeeded, succeeded)

	// A provider that quotes the key does not have it shown.
	wave := connect(t, g.Shop("SN"), "wave")
	key := wave.Connection.Account.Settings["api_key"]
	wave.answer(http.StatusUnauthorized, []byte(`{"code":"no-matching-api-key","message":"No key `+key+`"}`))
	wave.Shop.Post(wave.Path()+"/test", nil).Want(http.StatusOK, `"cause":"credentials"`, "No key REDACTED")

	gabon := connect(t, g.Shop("GA"), "moov-gabon")
	gabon.Shop.Post(gabon.Path()+"/test", nil).Want(http.StatusUnprocessableEntity, "cannot be looked up")
	gabon.Shop.Post("/v1/payments/"+gabon.Register(gabon.Sale(provider.Sale{})).ID.String()+"/check", nil).Want(http.StatusUnprocessableEntity)
}
