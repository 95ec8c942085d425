package ui_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

func wantInOrder(t *testing.T, page apptest.Page, texts ...string) {
	t.Helper()
	rest := page.Text()
	for _, text := range texts {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			t.Fatalf("%q is missing or out of order: %s", text, page.Text())
		}
	}
}

func TestAPaymentsPageTellsItsWholeStory(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	shop := gw.Shop("KE")
	owner, paystack, site := shop.Visitor(), shop.Connect("paystack"), shop.Merchant(apptest.Object{"retry_delays": []int{600}})
	site.AnswerWith(func(w http.ResponseWriter, _ payment.Event) int {
		w.WriteHeader(http.StatusForbidden)
		_, _ = io.WriteString(w, "<b>Blocked by firewall</b>")
		return http.StatusForbidden
	})
	sale := paystack.Sale(provider.Sale{Status: payment.Pending})
	path := "/payments/" + paystack.Register(sale).ID.String()
	owner.Get(path).Want(http.StatusOK, "Not paid yet", "KES 5,000 expected by", "Next check in 30 s")
	gw.Pass(30 * time.Second)
	gw.Pass(30 * time.Second)

	gw.Clock.Advance(time.Second)
	sale.Status, sale.At = payment.Succeeded, gw.Clock.Now()
	paystack.Notify(sale)
	gw.Pass(time.Second)
	paystack.Notify(sale)
	page := owner.Get(path).Lacks("Next check")
	wantInOrder(t, page, "Paid, but your site has not been told", "refused access (403)", "Next attempt in 1",
		"Registered by your site", "Checked 2 times", "“Pending”", "Callback from Paystack", "Provider’s signature", `"charge.success"`,
		"Event payment.succeeded", "Attempt 1 HTTP 403", "<b>Blocked by firewall</b>", "Next attempt", "Duplicate callback")

	site.Answer(http.StatusOK)
	page.Submit("/deliveries").Want(http.StatusOK, "The event is being sent again")
	site.WantEvents(payment.PaymentSucceeded)
	page.Submit("/deliveries")
	site.WantEvents(payment.PaymentSucceeded)
	page = owner.Get(path).Want(http.StatusOK, "Paid, and your site was told", "stuck on your side", "Attempt 2 HTTP 200")
	apptest.Equal(t, "refresh", page.Header.Get("Refresh"), "")
	page.Submit("/deliveries")
	site.WantEvents(payment.PaymentSucceeded, payment.PaymentSucceeded)
}

func TestAPaymentsPageSaysWhetherTheMoneyCame(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	shop := gw.Shop("UG")
	owner, mtn := shop.Visitor(), shop.Connect("mtn")
	register := func(sale provider.Sale) (provider.Sale, string) {
		sale = mtn.Sale(sale)
		return sale, "/payments/" + mtn.Register(sale).ID.String()
	}
	check := func(sale provider.Sale) apptest.Page {
		_, path := register(sale)
		return owner.Get(path).Submit("/check")
	}

	check(provider.Sale{}).Want(http.StatusOK, "The provider answers “Succeeded”", "Paid, but no site was told", "Lost callback")
	check(provider.Sale{Amount: payment.Money{Minor: 4000, Currency: "UGX"}}).
		Want(http.StatusOK, "paid UGX 4,000 instead of UGX 5,000", "Settle the gap").Lacks("confirmed this payment")
	failed := check(provider.Sale{Reference: "ORDER-7", Status: payment.Failed}).Want(http.StatusOK, "Not paid: the payment failed").Lacks("Another payment")
	retried := check(provider.Sale{Reference: "ORDER-7"})
	apptest.Equal(t, "the retry", owner.Get(failed.Path).Follow("See the payment that succeeded").Path, retried.Path)

	site := shop.Merchant()
	shop.Call(http.MethodPatch, "/v1/endpoints/"+site.Endpoint.String(), apptest.Object{"paused": true}).Want(http.StatusOK)
	check(provider.Sale{}).Want(http.StatusOK, "Paid, but your site has not been told", "This endpoint is paused").Lacks("Resend")

	trial := shop.OtherMode()
	trial.Post("/v1/endpoints", apptest.Object{"url": delivery.PracticeURL}).Want(http.StatusCreated)
	practised := sell(trial.Connect("paystack"), provider.Sale{})
	gw.Drain()
	owner.Get(practised+"?mode=test").Want(http.StatusOK, "It went to Pokea’s practice endpoint").Lacks("your site was told")
	owner.Switch(shop)

	mtn.Serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	claimed, path := register(provider.Sale{})
	mtn.Notify(claimed)
	owner.Get(path).Submit("/check").Want(http.StatusOK, "The provider did not answer", "Reported paid, but not confirmed", "Do not deliver")
	_, path = register(provider.Sale{Status: payment.Pending})
	gw.Pass(61 * time.Minute)
	owner.Get(path).Want(http.StatusOK, "Not confirmed by the deadline", "It can still succeed")
}
