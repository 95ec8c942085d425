package poll_test

import (
	"net/http"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/payment"
)

func TestFlutterwaveRefundIsInItsPaymentsCurrency(t *testing.T) {
	t.Parallel()
	c := connect(t, apptest.New(t).Shop("NG"), "flutterwave")
	hash := []string{"Verif-Hash", c.Connection.Account.Settings["secret_hash"]}
	c.answer(http.StatusOK, c.sample("v3-status-successful.json"))
	c.post("", c.sample("v3-charge-successful.json"), hash...)
	c.WantEvents(succeeded)
	c.post("", c.sample("flat-refund.json", `"completed"`, `"completed-momo"`), hash...)
	wantData(t, c.WantEvents(succeeded, payment.RefundSucceeded)[1], `"amount":500,"currency":"RWF"`, "order-2001")
}
