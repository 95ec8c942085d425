package ingress_test

import (
	"bytes"
	"net/http"
	"net/netip"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/server"
)

var safaricom = netip.MustParseAddr("196.201.214.200") // only ever written in a header

const (
	pushID  = "ws_CO_14032026101501123700000101"
	receipt = "UCE0TEST01"
)

// connectMpesa connects the samples' shortcode, with no API credentials.
func connectMpesa(shop *apptest.Shop, more ...provider.Settings) *apptest.Account {
	settings := provider.Settings{"shortcode": "600123", "consumer_key": "", "consumer_secret": "", "passkey": "", "initiator_name": "", "security_credential": ""}
	return shop.Connect("mpesa", append(more, settings)...)
}

func daraja(t *testing.T, route, name string) provider.Callback {
	t.Helper()
	return provider.Callback{Route: route, From: safaricom, Body: sample(t, "mpesa/"+name)}
}

func TestAPushAndItsConfirmationAreOnePaymentInAnyOrder(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	both := []provider.Callback{daraja(t, "stk", "stk-success.json"), daraja(t, "confirmation", "c2b-confirmation-v1-hashed.json")}
	for _, order := range [][]int{{0, 1}, {1, 0}, nil} {
		shop := gw.Shop("KE")
		merchant, mpesa := shop.Merchant(apptest.Object{"event_types": []string{"payment.succeeded"}}), connectMpesa(shop)
		for _, i := range order {
			mpesa.Receive(both[i]).Want(http.StatusOK, `"ResultCode":0`)
		}
		if order == nil {
			atOnce(t, 20, func(i int) apptest.Response { return mpesa.Receive(both[i%2]) })
		}
		paid := merchant.WantEvents(payment.PaymentSucceeded)[0].Data
		for _, text := range []string{"", pushID, receipt, "uce0test01", "inv 1001", "0700 000 101", "1,500"} {
			found := shop.Search(text)
			if len(found) != 1 || found[0].ID != paid.ID || *found[0].TransactionID != pushID || *found[0].Receipt != receipt {
				t.Fatalf("order %v: %q finds %+v", order, text, found)
			}
		}
	}
}

func TestAHashedMaskedOrEmptyNumberIsNeverShownAsAPhone(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	const hashed = "a612fdabdad666f84eb5c946d9d0c2b168ef3db22b0e4b3598692e27c2577bcd"
	for _, number := range []string{hashed, "2547 ***** 101", ""} {
		shop := gw.Shop("KE")
		callback := daraja(t, "confirmation", "c2b-confirmation-v1-hashed.json")
		callback.Body = bytes.Replace(callback.Body, []byte(hashed), []byte(number), 1)
		connectMpesa(shop).Receive(callback).Want(http.StatusOK)
		paid := shop.Feed()[0].Data
		apptest.Equal(t, "phone", paid.Payer.Phone, nil)
		apptest.Equal(t, "proof", *paid.VerifiedBy, payment.BySecretURL)
	}
}

func TestAPushReadsTheSameWithOrWithoutItsBalance(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	for _, name := range []string{"stk-success.json", "stk-success-no-balance.json"} {
		shop := gw.Shop("KE")
		mpesa := connectMpesa(shop)
		mpesa.Register(provider.Sale{TransactionID: pushID, Reference: "order-7", Price: payment.Money{Minor: 150000, Currency: "KES"}})
		mpesa.Receive(daraja(t, "stk", name)).Want(http.StatusOK)
		paid := shop.Feed()[0].Data
		apptest.Equal(t, "amount", *paid.Amount, 150000)
		apptest.Equal(t, "time", *paid.PaidAt, time.Date(2026, 3, 14, 7, 15, 22, 0, time.UTC))
		apptest.Equal(t, "phone", *paid.Payer.Phone, "+254700000101")
		apptest.Equal(t, "reference", *paid.Reference, "order-7")
	}
}

func TestResultsAnnouncePayoutsAndReversals(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	shop := gw.Shop("KE")
	merchant, mpesa := shop.Merchant(), connectMpesa(shop)
	for _, callback := range []provider.Callback{
		daraja(t, "validation", "c2b-validation.json"), daraja(t, "confirmation", "c2b-confirmation-v2-masked.json"),
		daraja(t, "result", "reversal-failed.json"), daraja(t, "result", "reversal-success.json"),
		daraja(t, "result", "b2c-success.json"), daraja(t, "result", "b2c-2001.json"), daraja(t, "stk", "stk-1032.json"),
	} {
		mpesa.Receive(callback).Want(http.StatusOK, "Accepted")
		gw.Drain()
	}
	merchant.WantEvents(payment.PaymentSucceeded, payment.PaymentReversed, payment.PayoutSucceeded, payment.PayoutFailed, payment.PaymentCancelled)
}

func TestValidationFollowsTheConnectionsPolicyAndBooksNothing(t *testing.T) {
	t.Parallel()
	shop := apptest.New(t).Shop("KE")
	mpesa, question := connectMpesa(shop, provider.Settings{"validation": "registered"}), daraja(t, "validation", "c2b-validation.json")
	mpesa.Receive(question).Want(http.StatusOK, "C2B00012")
	mpesa.Register(provider.Sale{Reference: "INV-1002", Price: payment.Money{Minor: 70000, Currency: "KES"}})
	mpesa.Receive(question).Want(http.StatusOK, `"ResultCode":"0"`)
	apptest.Equal(t, "events after validation alone", len(shop.Feed()), 0)
	mpesa.Receive(daraja(t, "confirmation", "c2b-confirmation-v2-masked.json")).Want(http.StatusOK)
	apptest.Equal(t, "reference", *shop.Feed()[0].Data.Reference, "INV-1002")
	mpesa.Receive(question).Want(http.StatusOK, "C2B00012")
}

func TestALiveCallbackFromElsewhereIsHeldUntilAPersonReleasesIt(t *testing.T) {
	t.Parallel()
	// With no trusted proxy, a client that names Safaricom's address in a header is not believed.
	shop := apptest.New(t, func(o *server.Options) { o.TrustedProxies = nil }).Shop("KE")
	merchant, mpesa := shop.Merchant(), connectMpesa(shop)
	mpesa.Receive(daraja(t, "confirmation", "c2b-confirmation-v1-hashed.json")).Want(http.StatusOK)
	held := callbacks(mpesa)[0]
	apptest.Equal(t, "state", held.State, ledger.Held)
	merchant.WantEvents()

	shop.Post(mpesa.Path()+"/callbacks/"+held.ID.String()+"/release", nil).Want(http.StatusOK, `"applied"`)
	paid := merchant.WantEvents(payment.PaymentSucceeded)[0].Data
	apptest.Equal(t, "proof", *paid.VerifiedBy, payment.ByPerson)
	apptest.Equal(t, "amount", *paid.Amount, 150000)
}
