package ingress_test

import (
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"net/http"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

func fromPaystack(a *apptest.Account, body []byte) provider.Callback {
	signature := hex.EncodeToString(provider.MAC(sha512.New, a.Account.Settings["secret_key"], body))
	return provider.Callback{Header: http.Header{"X-Paystack-Signature": {signature}}, Body: body}
}

func fromWave(secret string, body []byte) provider.Callback {
	const stamp = "1773483333"
	signature := hex.EncodeToString(provider.MAC(sha256.New, secret, append([]byte(stamp), body...)))
	return provider.Callback{Header: http.Header{"Wave-Signature": {"t=" + stamp + ",v1=" + signature}}, Body: body}
}

func TestPaystackChargesRefundsAndTransfersAreEachTheirOwnKind(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	shop := gw.Shop("GH")
	merchant, paystack := shop.Merchant(), shop.Connect("paystack")
	for _, name := range []string{"charge-success", "refund-pending", "refund-processed", "refund-failed", "transfer-success", "transfer-reversed"} {
		paystack.Receive(fromPaystack(paystack, sample(t, "paystack/"+name+".json"))).Want(http.StatusOK)
		gw.Drain()
	}
	events := merchant.WantEvents(payment.PaymentSucceeded, payment.RefundSucceeded, payment.PayoutSucceeded, payment.PayoutReversed)
	apptest.Equal(t, "refund of", events[1].Data.RefundOf, "order-1001")
	payments := shop.Search("")
	apptest.Equal(t, "payments", len(payments), 1)
	apptest.Equal(t, "the refunded payment", payments[0].Status, payment.Succeeded)
}

func TestPaystackMetadataOfAnyShapeIsAccepted(t *testing.T) {
	t.Parallel()
	shop := apptest.New(t).Shop("CI")
	paystack := shop.Connect("paystack")
	for i, c := range [][2]string{{`{"cart":"<7>"}`, `{"cart":"\u003c7\u003e"}`}, {`""`, "{}"}, {"0", "{}"}, {"null", "{}"}, {`{"a":"\u0000"}`, `{"a":"\u0000"}`}} {
		body := fmt.Sprintf(`{"event":"charge.success","data":{"status":"success","reference":"r%d","amount":500000,"currency":"XOF","metadata":%s}}`, i, c[0])
		paystack.Receive(fromPaystack(paystack, []byte(body))).Want(http.StatusOK)
		paid := shop.Feed()[i].Data
		apptest.Equal(t, "francs", *paid.Amount, 5000)
		apptest.Equal(t, "metadata", string(paid.Metadata), c[1])
	}
}

func TestATestCallbackMakesNoLiveEvent(t *testing.T) {
	t.Parallel()
	shop := apptest.New(t).Shop("GH")
	paystack := shop.Connect("paystack")
	body := bytes.Replace(sample(t, "paystack/charge-success.json"), []byte(`"live"`), []byte(`"test"`), 1)
	paystack.Receive(fromPaystack(paystack, body)).Want(http.StatusOK)
	apptest.Equal(t, "reason", callbacks(paystack)[0].Reason, ledger.ReasonTestMode)
	apptest.Equal(t, "events", len(shop.Feed())+len(shop.OtherMode().Feed()), 0)
}

func TestWaveTakesBothLiveSecretsUntilTheOldOneIsRemoved(t *testing.T) {
	t.Parallel()
	shop := apptest.New(t).Shop("SN")
	wave := shop.Connect("wave", provider.Settings{"signing_secret": "the-new-secret", "previous_secret": "the-old-secret"})
	wave.Receive(fromWave("the-new-secret", sample(t, "wave/checkout-completed.json"))).Want(http.StatusOK)
	direct := fromWave("the-old-secret", sample(t, "wave/merchant-payment-received.json"))
	wave.Receive(direct).Want(http.StatusOK)
	apptest.Equal(t, "events", len(shop.Feed()), 2)
	shop.Call(http.MethodPatch, wave.Path(), apptest.Object{"settings": apptest.Object{"previous_secret": ""}}).Want(http.StatusOK)
	wave.Receive(direct).Want(http.StatusUnauthorized)
}

func TestWavesSharedSecretProvesADirectPaymentAndOnlyHintsAtACheckout(t *testing.T) {
	t.Parallel()
	shop := apptest.New(t).Shop("SN")
	merchant, wave := shop.Merchant(), shop.Connect("wave", provider.Settings{"signing_secret": "", "shared_secret": "the-shared-secret"})
	bearing := func(secret, name string) provider.Callback {
		return provider.Callback{Header: http.Header{"Authorization": {"Bearer " + secret}}, Body: sample(t, "wave/"+name)}
	}
	wave.Receive(bearing("another", "merchant-payment-received.json")).Want(http.StatusUnauthorized)
	wave.Receive(bearing("the-shared-secret", "checkout-completed.json")).Want(http.StatusOK) // which Wave's books do not have
	wave.Receive(bearing("the-shared-secret", "merchant-payment-received.json")).Want(http.StatusOK)
	apptest.Equal(t, "proof", *merchant.WantEvents(payment.PaymentSucceeded)[0].Data.VerifiedBy, payment.BySecretURL)
	wave.Notify(wave.Sale(provider.Sale{})).Want(http.StatusOK)
	apptest.Equal(t, "proof", *merchant.WantEvents(payment.PaymentSucceeded, payment.PaymentSucceeded)[1].Data.VerifiedBy, payment.ByProviderAPI)
}

func TestWhatIsNotAPaymentGoesOnceAndOnlyToThoseWhoAskForNotices(t *testing.T) {
	t.Parallel()
	shop := apptest.New(t).Shop("SN")
	plain, curious := shop.Merchant(), shop.Merchant(apptest.Object{"event_types": []string{"provider.notice"}})
	wave := shop.Connect("wave")
	unknown := bytes.Replace(sample(t, "wave/checkout-completed.json"), []byte("checkout.session"), []byte("payout.batch"), 1)
	for _, body := range [][]byte{sample(t, "wave/test-event.assumed.json"), unknown, unknown} {
		wave.Receive(fromWave(wave.Account.Settings["signing_secret"], body)).Want(http.StatusOK)
	}
	plain.WantEvents()
	curious.WantEvents(payment.ProviderNotice, payment.ProviderNotice)
	apptest.Equal(t, "payments", len(shop.Search("")), 0)
	shop.Get("/v1/events?type=provider.notice").Want(http.StatusOK, "payout.batch.completed")
}
