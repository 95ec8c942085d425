package server_test

import (
	"net/http"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

func TestACallbackBecomesOneSignedEvent(t *testing.T) {
	t.Parallel()
	shop := apptest.New(t).Shop("SN")
	merchant, wave := shop.Merchant(), shop.Connect("wave")
	sale := wave.Sale(provider.Sale{Reference: "order-1042"})
	wave.Notify(sale).Want(http.StatusOK)
	wave.Notify(sale).Want(http.StatusOK)

	event := merchant.WantEvents(payment.PaymentSucceeded)[0]
	apptest.Equal(t, "tenant", event.Tenant, shop.Tenant.ID)
	apptest.Equal(t, "reference", *event.Data.Reference, "order-1042")
	apptest.Equal(t, "amount", *event.Data.Amount, 5000)
	apptest.Equal(t, "proof", *event.Data.VerifiedBy, payment.BySignature)
	apptest.Equal(t, "the feed's event", shop.Feed()[0].ID, event.ID)
	apptest.Equal(t, "the payment found", shop.Search("order-1042")[0].ID, event.Data.ID)
	apptest.Equal(t, "steps: two callbacks and an event", len(shop.Payment(event.Data.ID).Timeline), 3)
}
