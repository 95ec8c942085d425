package cinetpaylegacy

import (
	"net/http"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/internal/lookup"
	"github.com/pokea-gateway/pokea/app/provider/internal/sampletest"
	"github.com/pokea-gateway/pokea/app/provider/providertest"
)

var account = provider.Account{Currency: "XOF", Settings: provider.Settings{apiKey: "key", siteID: "900003", secretKey: "example-cinetpay-secret"}}

func lookUp(t *testing.T, api http.Handler) (provider.Answer, error) {
	t.Helper()
	client := providertest.Client(t, Provider{}, account, sampletest.Expect(t, "/v2/payment/check", api))
	return Provider{}.LookUp(t.Context(), client, provider.Query{TransactionID: "ORDER-3001"})
}

func TestVectors(t *testing.T) {
	t.Parallel()
	sampletest.Vectors(t, Provider{}, account)
}

func TestANotificationTellsNoOutcomeEvenWithARightToken(t *testing.T) {
	t.Parallel()
	for name, id := range map[string]string{"v2-notify.form": "ORDER-3001", "v2-notify-failed.form": "ORDER-3002"} {
		got, err := Provider{}.Read(account, &provider.Callback{Body: providertest.Sample(t, name)}, payment.BySignature)
		if err != nil {
			t.Fatal(err)
		}
		hint := payment.Observation{TransactionID: payment.TransactionID(id), Reference: id, Status: payment.Unknown}
		sampletest.Same(t, name, got, provider.Reading{Type: "notification", Observation: &hint})
	}
}

func TestAnotherSitesNotificationIsHeldAndMakesNoPayment(t *testing.T) {
	t.Parallel()
	got, err := Provider{}.Read(account, &provider.Callback{Body: []byte("cpm_site_id=1&cpm_trans_id=A")}, payment.BySecretURL)
	if err != nil || got.Doubt != provider.DoubtAccount || got.Observation.Placement != payment.PlaceIfKnown {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAReferenceAloneIsTheTransactionID(t *testing.T) {
	t.Parallel()
	for given, want := range map[payment.TransactionID]payment.TransactionID{"": "order-1", "A": "A"} {
		r := provider.Registration{TransactionID: given, Reference: "order-1"}
		sampletest.Refuses(t, Provider{}.Register(account, &r), "")
		sampletest.Same(t, "id", r.TransactionID, want)
	}
}

func TestEveryStatusSampleIsReadWhateverItsHTTPStatus(t *testing.T) {
	t.Parallel()
	facts := payment.Facts{TransactionID: "ORDER-3001", Reference: "ORDER-3001", Amount: payment.Money{Minor: 5000, Currency: "XOF"}}
	paid := facts
	paid.Receipt, paid.PaidAt = "MP260314.1043.A00001", time.Date(2026, 3, 14, 10, 43, 13, 0, time.UTC)
	for name, want := range map[string]payment.Observation{
		"v2-status-accepted.json":  {Facts: paid, Status: payment.Succeeded},
		"v2-status-refused.json":   {Facts: facts, Status: payment.Failed, Reason: "PAYMENT_FAILED"},
		"v2-status-cancelled.json": {Facts: facts, Status: payment.Cancelled, Reason: "TRANSACTION_CANCEL"},
		"v2-status-pending.json":   {Facts: facts, Status: payment.Pending, Reason: "WAITING_CUSTOMER_TO_VALIDATE"},
	} {
		for _, status := range []int{http.StatusOK, http.StatusNotFound} {
			got, err := lookUp(t, providertest.Answer(status, providertest.Sample(t, name)))
			sampletest.Answers(t, name, got, err, lookup.One(want, false), "")
		}
	}
}

func TestOnlyAnAcceptedPaymentWithAnAmountSucceeds(t *testing.T) {
	t.Parallel()
	for body, want := range map[string]payment.Status{
		`{"code":"604","data":{"status":"REFUSED"}}`:                "failed",
		`{"code":"604","data":{"status":"PENDING"}}`:                "pending",
		`{"code":"662","data":{"status":"REFUSED"}}`:                "pending",
		`{"code":"00","data":{"status":"PENDING","amount":"5000"}}`: "pending",
		`{"code":"00","data":{"status":"ACCEPTED"}}`:                "",
		`{"code":"00","data":[]}`:                                   "",
		`{"code":"606","message":"INCORRECT_SETTINGS"}`:             "",
	} {
		var got payment.Status
		if answer, err := lookUp(t, providertest.Answer(http.StatusOK, []byte(body))); err == nil {
			got = answer.Observations[0].Status
		}
		sampletest.Same(t, body, got, want)
	}
}

func TestHostileRepliesSayNothing(t *testing.T) {
	t.Parallel()
	sampletest.Hostile(t, providertest.Sample(t, "v2-status-accepted.json"), func(api http.Handler) (provider.Answer, error) { return lookUp(t, api) })
}

func TestTheFakePlaysEachStatus(t *testing.T) {
	t.Parallel()
	sampletest.RoundTrip(t, Provider{}, account, sampletest.Account(Provider{}, "2"), map[payment.Status]payment.Status{
		payment.Pending: payment.Pending, payment.Succeeded: payment.Succeeded, payment.Cancelled: payment.Cancelled, payment.Expired: payment.Failed,
	})
}

func FuzzCallback(f *testing.F) { providertest.Fuzz(f, Provider{}, account) }
