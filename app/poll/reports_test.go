package poll_test

import (
	"crypto/sha512"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/poll"
	"github.com/pokea-gateway/pokea/app/provider"
)

// These tests replay, on the providers' samples, the ways in which public integrations have gone wrong.

func TestMTNRejectionWithNoReferenceID(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	const id = "6d2b8f14-c07a-4e59-b3d2-000000002001"
	known, unknown, broken := connect(t, g.Shop("UG"), "mtn"), connect(t, g.Shop("UG"), "mtn"), connect(t, g.Shop("UG"), "mtn")
	rejected := known.sample("callback-rejected.json")
	known.register(id, "ORD-2001", 5000)
	known.answer(http.StatusOK, rejected)
	broken.register(id, "ORD-2006", 5000)
	broken.answer(http.StatusOK, broken.sample("status-failed.json"))
	for range 2 {
		for _, method := range []string{http.MethodPut, http.MethodPost} {
			for _, c := range []till{known, unknown} {
				apptest.Send(t, method, c.CallbackURL(""), nil, rejected).Want(http.StatusOK)
			}
		}
		wantData(t, known.WantEvents(cancelled)[0], id, "APPROVAL_REJECTED", `"learned_from":"callback"`)
		g.Pass(3 * time.Minute)
	}
	unknown.WantEvents()
	apptest.Equal(t, "unplaced", unknown.count("callbacks", "state = 'unplaced'"), 4)
	apptest.Equal(t, "calls with nothing to ask about", unknown.Calls.Load(), 0)
	wantData(t, broken.WantEvents(failed)[0], "INTERNAL_PROCESSING_ERROR")
	apptest.Equal(t, "one token and one look-up", broken.Calls.Load(), 2)
	apptest.Equal(t, "payments polled", g.Count(`SELECT count(*) FROM polls`), 0)
}

func TestAClaimedSuccessIsPolledPastALookUpThatSaysFailed(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	const id = "6d2b8f14-c07a-4e59-b3d2-000000002001"
	c := connect(t, g.Shop("UG"), "mtn")
	c.register(id, "ORD-2001", 5000)
	c.answer(http.StatusOK, c.sample("callback-rejected.json"))
	c.post(id, c.sample("callback-success.json"))
	c.WantEvents(cancelled)
	g.Pass(30 * time.Second)
	c.wantPolled(1)
	c.answer(http.StatusOK, c.sample("status-paid.json"))
	g.Pass(30 * time.Second)
	c.WantEvents(cancelled, succeeded)
	c.wantPolled(0)
}

func TestOrangeWebPayNotifications(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	c := connect(t, g.Shop("ML"), "orange-webpay")
	tokens := func(notif string) apptest.Object {
		return apptest.Object{"details": apptest.Object{"pay_token": "pay-" + notif, "notif_token": notif}}
	}
	c.post("", c.sample("notif-success.json"))
	c.WantEvents()
	apptest.Equal(t, "calls before the registration", c.Calls.Load(), 0)
	c.answer(http.StatusOK, c.sample("status-success.json"))
	c.register("order-1042", "order-1042", 5000, tokens("0a1b2c3d4e5f60718293a4b5c6d7e8f9"))
	wantData(t, c.WantEvents(succeeded)[0], "MP260314.1015.A00001", `"amount":5000`)
	apptest.Equal(t, "unplaced", c.count("callbacks", "state = 'unplaced'"), 0)

	c.answer(http.StatusOK, c.sample("status-initiated.assumed.json", "1042", "1043"))
	c.register("order-1043", "order-1043", 5000, tokens("f9e8d7c6b5a4938271605f4e3d2c1b0a"))
	c.post("", c.sample("notif-failed.json"))
	c.WantEvents(succeeded)
	c.answer(http.StatusOK, c.sample("status-failed.assumed.json"))
	g.Pass(30 * time.Second)
	wantData(t, c.WantEvents(succeeded, failed)[1], "order-1043")
}

func TestSonatelSearchThatLagsAcrossARestart(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	c := connect(t, g.Shop("SN"), "orange-sonatel", provider.Settings{"merchant_code": "100001", "callback_api_key": ""})
	c.answer(http.StatusOK, []byte("[]"))
	c.post("", c.sample("callback-success.json"))
	c.WantEvents()
	g.Restart()
	g.Pass(5 * time.Second)
	apptest.Equal(t, "empty searches", g.Count(`SELECT sum(count) FROM look_ups WHERE cause = 'not_found'`), 2)
	c.answer(http.StatusOK, c.sample("search-two-attempts.json"))
	g.Pass(5 * time.Second)
	wantData(t, c.WantEvents(succeeded)[0], "MP260314.1015.C00003", "order-1042", `"learned_from":"callback"`)
	apptest.Equal(t, "one token, kept across the restart, and three searches", c.Calls.Load(), 4)
}

func TestFlutterwaveAttemptsAndNotices(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	c := connect(t, g.Shop("RW"), "flutterwave")
	hash := []string{"Verif-Hash", c.Connection.Account.Settings["secret_hash"]}
	notices := c.Shop.Merchant(apptest.Object{"event_types": []payment.EventType{payment.ProviderNotice}})
	c.post("", []byte(`{"TransactionId":1900000002,"MerchantName":"Example","Type":"Debit","Amount":5,"Status":"Successful"}`), hash...)
	apptest.Equal(t, "ignored", c.count("callbacks", "state = 'ignored'"), 1)
	apptest.Equal(t, "payments or refunds", c.count("payments", "true"), 0)
	notices.WantEvents(payment.ProviderNotice)

	c.answer(http.StatusOK, c.sample("v3-status-failed.json"))
	c.post("", c.sample("v3-charge-failed-same-tx-ref.json"), hash...)
	c.WantEvents(failed)
	c.answer(http.StatusOK, c.sample("v3-status-successful.json"))
	c.post("", c.sample("v3-charge-successful.json"), hash...)
	wantData(t, c.WantEvents(failed, succeeded)[1], `"transaction_id":"1900000002"`, "order-2001", `"amount":1500`)
}

func TestPaystackAbandonedIsNoFailure(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	c := connect(t, g.Shop("GH"), "paystack")
	c.register("", "order-1001", 12_550)
	c.answer(http.StatusOK, c.sample("status-abandoned.json"))
	g.Pass(30 * time.Second)
	apptest.Equal(t, "look-ups", c.Calls.Load(), 1)
	c.wantPolled(1)
	body := c.sample("charge-success.json")
	c.post("", body, "X-Paystack-Signature", fmt.Sprintf("%x", provider.MAC(sha512.New, c.Connection.Account.Settings["secret_key"], body)))
	c.WantEvents(succeeded)
	c.wantPolled(0)
}

func TestLegacyCinetPayRepeatIsNotDropped(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	c := connect(t, g.Shop("CI"), "cinetpay-legacy", provider.Settings{"site_id": "900003", "secret_key": "example-cinetpay-secret"})
	notify := func(status string) {
		c.answer(http.StatusOK, c.sample(status))
		c.post("", c.sample("v2-notify.form"), "X-Token", "fc54c7b6a391601ecdd381c0aae3f378dac52c787326e35909459a794b058a10")
	}
	notify("v2-status-pending.json")
	c.WantEvents()
	notify("v2-status-accepted.json")
	wantData(t, c.WantEvents(succeeded)[0], "ORDER-3001", `"receipt":"MP260314.1043.A00001"`)

	// Another wallet gives another order the same receipt.
	c.check(c.register("ORDER-3002", "ORDER-3002", 5000))
	wantData(t, c.WantEvents(succeeded, succeeded)[1], `"transaction_id":"ORDER-3002"`, `"receipt":null`)
}

func TestCinetPayPayoutLeavesNoPayment(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	payout, registered := connect(t, g.Shop("CI"), "cinetpay"), connect(t, g.Shop("CI"), "cinetpay")
	registered.register("ORDER-3003", "ORDER-3003", 5000)
	for _, c := range []till{payout, registered} {
		c.answer(http.StatusUnprocessableEntity, c.sample("v1-status-not-found.json"))
		c.post("", c.sample("v1-notify.json"))
	}
	g.Drain()
	g.Pass(poll.Horizon)
	payout.WantEvents()
	apptest.Equal(t, "rows left", payout.count("payments", "true")+payout.count("payment_keys", "true")+payout.count("polls", "true"), 0)
	apptest.Equal(t, "ignored", payout.count("callbacks", "state = 'ignored'"), 1)
	registered.WantEvents(expired)

	payout.answer(http.StatusOK, payout.sample("v1-status-success.json"))
	payout.post("", payout.sample("v1-notify.json"))
	wantData(t, payout.WantEvents(succeeded)[0], "ORDER-3003", `"amount":null`)
}

func TestPayDunyaHashIsShownNowhere(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	c := connect(t, g.Shop("SN").OtherMode(), "paydunya", provider.Settings{"master_key": "example-paydunya-master-key"})
	form, err := url.ParseQuery(string(c.sample("ipn-completed.form")))
	apptest.Must(t, err)
	hash := form.Get("data[hash]")[:40]
	g.Logs.Forbid(hash)
	c.answer(http.StatusOK, c.sample("status-completed.json"))
	c.post("", c.sample("ipn-completed.form"))
	event := c.WantEvents(succeeded)[0]
	wantData(t, event, `"transaction_id":"test_Example001"`, `"reference":"4001"`, `"amount":5000`)
	timeline := c.Shop.Get("/v1/payments/"+event.Data.ID.String()).Want(http.StatusOK, "Transaction+Found")
	apptest.Equal(t, "the hash is shown", strings.Contains(string(timeline.Body)+string(c.Requests()[0].Body), hash), false)
}
