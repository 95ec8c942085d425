// The conformance suite runs every provider through a whole gateway. The providers share one clock, so each test
// takes them all through a step before it lets time pass.
package all_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// A subject is a live connection in a shop of its own.
type subject struct {
	*apptest.Account
	merchant *apptest.Merchant
}

// subjects connects each provider that has an ability.
func subjects[Ability any](g *apptest.Gateway) (all []*subject) {
	for _, p := range g.Providers {
		if _, able := p.(Ability); able {
			shop := g.Shop(p.Spec().Countries[0])
			all = append(all, &subject{shop.Connect(string(p.Spec().ID)), shop.Merchant()})
		}
	}
	return all
}

func (s *subject) id() string { return string(s.Spec().ID) }

// wantOutcomes checks the events that the merchant took for a sale, updates aside, and returns the latest data.
func (s *subject) wantOutcomes(t *testing.T, sale provider.Sale, want ...payment.EventType) (latest payment.View) {
	t.Helper()
	var got []payment.EventType
	for _, event := range s.merchant.Events() {
		if *event.Data.TransactionID != sale.TransactionID {
			continue
		}
		if latest = event.Data; event.Type != payment.PaymentUpdated {
			got = append(got, event.Type)
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%s: for %s the merchant took %v, want %v", s.id(), sale.TransactionID, got, want)
	}
	return latest
}

func TestRegistrationNamesWhatItLacks(t *testing.T) {
	t.Parallel()
	lacking := map[string]string{
		"mtn": "transaction_id", "airtel": "transaction_id", "orange-cameroon": "transaction_id", "orange-webpay": "details.pay_token",
		"moov-gabon": "transaction_id", "moov-benin": "transaction_id", "moov-sahel": "transaction_id",
	}
	g := apptest.New(t)
	for _, s := range subjects[provider.Provider](g) {
		register := func(more apptest.Object) apptest.Response {
			more["connection"], more["amount"], more["currency"] = s.ID, 5000, s.Account.Account.Currency
			return s.Shop.Post("/v1/payments", more)
		}
		if answer := register(apptest.Object{"reference": "order-1"}); lacking[s.id()] == "" {
			answer.Want(http.StatusCreated)
		} else {
			answer.Want(http.StatusUnprocessableEntity, lacking[s.id()])
		}
		register(apptest.Object{"transaction_id": "1"}).Want(http.StatusUnprocessableEntity, "reference")
		register(apptest.Object{"reference": "order-2", "details": apptest.Object{"pin": "1"}}).Want(http.StatusUnprocessableEntity, "details.pin")
		for _, detail := range s.Spec().Registration.Details {
			if sale := s.Sale(provider.Sale{}); detail.Required {
				delete(sale.Details, detail.Name)
				register(apptest.Object{"reference": "order-3", "details": sale.Details}).Want(http.StatusUnprocessableEntity, "details."+detail.Name)
			}
		}
	}
}
