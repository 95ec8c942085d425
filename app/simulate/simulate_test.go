package simulate_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/simulate"
)

const path = "/v1/simulations"

// refused are the scenarios that each provider cannot play.
var refused = map[payment.ProviderID][]simulate.Scenario{
	"orange-webpay": {simulate.Underpaid}, "airtel": {simulate.Underpaid}, "cinetpay": {simulate.Underpaid},
	"moov-gabon": {simulate.Lost, simulate.Underpaid}, "paystack": {simulate.OutOfOrder},
	"moov-benin": {simulate.Duplicated, simulate.Late, simulate.OutOfOrder, simulate.Underpaid},
	"moov-sahel": {simulate.Duplicated, simulate.Late, simulate.OutOfOrder, simulate.Underpaid},
}

// These are the providers that have a word for a cancellation, and those that call a time-out something else.
var (
	cancel   = []payment.ProviderID{"orange-sonatel", "wave", "mpesa", "mtn", "cinetpay-legacy", "paydunya"}
	timeOuts = map[payment.ProviderID]payment.Status{
		"orange-sonatel": payment.Failed, "moov-gabon": payment.Failed, "moov-benin": payment.Failed, "moov-sahel": payment.Failed,
		"flutterwave": payment.Failed, "cinetpay-legacy": payment.Failed, "paydunya": payment.Cancelled,
	}
)

func outcome(id payment.ProviderID, scenario simulate.Scenario) payment.Status {
	switch {
	case scenario == simulate.Cancelled && slices.Contains(cancel, id):
		return payment.Cancelled
	case scenario == simulate.Cancelled:
		return payment.Failed
	case scenario == simulate.TimedOut && timeOuts[id] != "":
		return timeOuts[id]
	case scenario == simulate.TimedOut:
		return payment.Expired
	case scenario == simulate.Underpaid:
		return payment.Mismatched
	}
	return payment.Succeeded
}

func TestEveryProviderPlaysEveryScenarioOrSaysWhyNot(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := g.Shop("SN").OtherMode()
	played := map[payment.ID]payment.Status{}
	for _, p := range g.Providers {
		id := p.Spec().ID
		for _, scenario := range simulate.Scenarios() {
			answer := shop.Post(path, apptest.Object{"provider": id, "scenario": scenario, "amount": 20_000})
			if slices.Contains(refused[id], scenario) {
				answer.Want(http.StatusUnprocessableEntity, "scenario", p.Spec().Name)
				continue
			}
			view := apptest.JSON[payment.View](answer)
			played[view.ID] = view.Status
			stored, err := g.Ledger.Payment(t.Context(), shop.Scope, view.ID)
			apptest.Must(t, err)
			right := view.Status == outcome(id, scenario) && view.Price.Minor == 20_000
			switch scenario {
			case simulate.Underpaid:
				right = right && *view.Amount == 10_000
			case simulate.Duplicated:
				right = right && stored.Heard.Count == 5 && stored.Heard.Repeated
			case simulate.Lost:
				right = right && stored.Heard.Count == 0 && *view.LearnedFrom == payment.FromPoll
			case simulate.Late:
				right = right && stored.Heard.Count == 1 && stored.Late() == !stored.PaidAt.IsZero()
			case simulate.OutOfOrder:
				right = right && stored.Heard.Count > 1
			case simulate.Paid:
				right = right && *view.Amount == 20_000 && !stored.Late()
			default:
			}
			if !right {
				t.Errorf("%s, %s: got %s after %+v", id, scenario, answer.Body, stored.Heard)
			}
		}
	}

	g.Pass(2 * time.Hour)
	for _, event := range shop.Feed() {
		if event.Type != payment.PaymentUpdated {
			apptest.Equal(t, "the one outcome announced by "+string(event.Data.Provider), event.Data.Status, played[event.Data.ID])
			delete(played, event.Data.ID)
		}
	}
	apptest.Equal(t, "payments never announced", len(played), 0)
	apptest.Equal(t, "simulated connections", g.Count(`SELECT count(*) FROM connections`), len(g.Providers))
	apptest.Equal(t, "failed look-ups", g.Count(`SELECT count(*) FROM look_ups WHERE cause <> ''`), 0)
}

func TestPlays(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	live := g.Shop("SN")
	shop := live.OtherMode()

	// A connection with real credentials plays without its provider being called.
	wave := shop.Connect("wave")
	shop.Post(path, apptest.Object{"connection": wave.ID, "scenario": " Out-of order "}).Want(http.StatusCreated, `"succeeded"`)
	shop.Post(path, apptest.Object{"connection": wave.ID, "scenario": "lost"}).Want(http.StatusCreated, `"succeeded"`)
	apptest.Equal(t, "calls to the provider", wave.Calls.Load(), 0)

	// One that lacks credentials plays only what it could really learn.
	deaf := shop.Connect("wave", provider.Settings{"api_key": "", "api_signing_secret": ""})
	shop.Post(path, apptest.Object{"connection": deaf.ID, "scenario": "cancelled"}).Want(http.StatusUnprocessableEntity, "API credentials")
	shop.Post(path, apptest.Object{"connection": deaf.ID, "scenario": "timed_out"}).Want(http.StatusCreated, payment.ReasonDeadline)
	unsigned := shop.Connect("wave", provider.Settings{"signing_secret": ""})
	shop.Post(path, apptest.Object{"connection": unsigned.ID}).Want(http.StatusUnprocessableEntity, "webhook secret")
	apptest.Equal(t, "playable", slices.Contains(simulate.Playable(unsigned.Connection), simulate.Paid), false)

	// Bad input leaves nothing in the fake's books.
	shop.Post(path, apptest.Object{"provider": "paystack", "reference": "order-1", "scenario": "cancelled"}).Want(http.StatusCreated)
	sales := g.Count(`SELECT count(*) FROM simulated_sales`)
	shop.Post(path, apptest.Object{"provider": "paystack", "reference": "order-1"}).Want(http.StatusConflict, "reference")
	shop.Post(path, apptest.Object{"provider": "paystack", "reference": "a\x00b"}).Want(http.StatusUnprocessableEntity, "reference")
	shop.Post(path, apptest.Object{"provider": "wave", "amount": -5}).Want(http.StatusUnprocessableEntity, "amount")
	shop.Post(path, apptest.Object{"provider": "wave", "amount": 1, "scenario": "underpaid"}).Want(http.StatusUnprocessableEntity, "amount")
	shop.Post(path, apptest.Object{"provider": "wave", "scenario": "stolen"}).Want(http.StatusUnprocessableEntity, "timed_out")
	shop.Post(path, apptest.Object{"provider": "bank"}).Want(http.StatusUnprocessableEntity, "orange-webpay")
	live.Post(path, apptest.Object{"provider": "wave"}).Want(http.StatusUnprocessableEntity, "test mode")
	live.Post(path, apptest.Object{"connection": live.Connect("wave").ID}).Want(http.StatusUnprocessableEntity, "test mode")
	apptest.Equal(t, "sales", g.Count(`SELECT count(*) FROM simulated_sales`), sales)

	// A play in the past bears that time, whether or not its provider gives one.
	at := g.Clock.Now().AddDate(0, 0, -30)
	for _, id := range []string{"wave", "orange-webpay", "mpesa"} {
		c, err := g.Simulator.Connect(t.Context(), shop.Scope, id)
		apptest.Must(t, err)
		p, err := g.Simulator.Run(t.Context(), c, simulate.Play{At: at})
		apptest.Must(t, err)
		if p.Status != payment.Succeeded || !p.Time().Equal(at) || !p.Heard.FinalAt.Equal(at) {
			t.Errorf("%s: got %s at %s, heard %+v", id, p.Status, p.Time(), p.Heard)
		}
	}
}
