package cinetpay

import (
	"bytes"
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/internal/lookup"
	"github.com/pokea-gateway/pokea/app/provider/internal/sampletest"
	"github.com/pokea-gateway/pokea/app/provider/providertest"
)

const token = "example-notify-token-for-order-3003"

var (
	account = sampletest.Account(Provider{}, "1")
	facts   = payment.Facts{TransactionID: "ORDER-3003", Receipt: "0000000000000000000000000000a3f1", Reference: "ORDER-3003"}
	form    = []byte("notify_token=" + token + "&merchant_transaction_id=ORDER-3003&transaction_id=" + string(facts.Receipt) + "&status=SUCCESS")
)

func lookUp(t *testing.T, api http.Handler, id payment.TransactionID) (provider.Answer, error) {
	t.Helper()
	mux := http.NewServeMux()
	mux.Handle("POST /v1/oauth/login", providertest.Answer(http.StatusOK, providertest.Sample(t, "v1-login.json")))
	mux.Handle("GET /v1/payment/", api)
	return Provider{}.LookUp(t.Context(), providertest.Client(t, Provider{}, account, mux), provider.Query{TransactionID: id})
}

func TestANotificationIsAHintThatEchoesTheRegisteredToken(t *testing.T) {
	t.Parallel()
	registration := provider.Registration{Reference: "ORDER-3003", Details: provider.Settings{notifyToken: token}}
	sampletest.Refuses(t, Provider{}.Register(account, &registration), "")
	sampletest.Same(t, "registration", registration.TransactionID, facts.TransactionID)
	want := provider.Reading{Type: "notification", Observation: &payment.Observation{Facts: facts, Status: payment.Unknown, Echo: registration.Echo}}
	for _, body := range [][]byte{providertest.Sample(t, "v1-notify.json"), form} {
		got, err := Provider{}.Read(account, &provider.Callback{Body: body}, payment.BySecretURL)
		if err != nil || registration.Echo == "" {
			t.Fatal(err)
		}
		sampletest.Same(t, string(body), got, want)
	}
}

func TestTheTokenIsHiddenWhereverTheBodyIsCut(t *testing.T) {
	t.Parallel()
	for _, body := range [][]byte{providertest.Sample(t, "v1-notify.json"), form} {
		for end := range len(body) + 1 {
			if shown := (Provider{}).Redact(body[:end]); bytes.Contains(shown, []byte(token[:10])) {
				t.Fatalf("shown: %s", shown)
			}
		}
		sampletest.Same(t, "whole", string(Provider{}.Redact(body)), strings.Replace(string(body), token, provider.Redacted, 1))
	}
}

func TestWhatCannotWorkIsRefused(t *testing.T) {
	t.Parallel()
	sampletest.Refuses(t, Provider{}.Register(account, &provider.Registration{Reference: strings.Repeat("x", 31)}), "transaction_id")
	sampletest.Refuses(t, Provider{}.Check(account), "")
	sampletest.Refuses(t, Provider{}.Check(provider.Account{Live: true, Settings: account.Settings}), "settings.api_key")
}

func TestEveryStatusSampleIsRead(t *testing.T) {
	t.Parallel()
	paid := payment.Observation{Facts: facts, Status: payment.Succeeded}
	paid.Payer = payment.Payer{Name: "Example Awa", Phone: "+2250700000001"}
	aliased := paid
	aliased.Aliases = []string{string(facts.Receipt)}
	for _, c := range []struct {
		file   string
		status int
		id     payment.TransactionID
		want   provider.Answer
		cause  provider.Cause
	}{
		{"v1-status-success.json", 200, "ORDER-3003", lookup.One(paid, false), ""},
		{"v1-status-success.json", 200, payment.TransactionID(facts.Receipt), lookup.One(aliased, false), ""},
		{"v1-status-success.json", 200, "ORDER-3004", provider.Answer{}, provider.CauseUnreadable},
		{"v1-status-failed.json", 200, "ORDER-3003", lookup.One(payment.Observation{Facts: facts, Status: payment.Failed, Reason: "FAILED"}, false), ""},
		{"v1-status-initiated.json", 200, "ORDER-3003", lookup.One(payment.Observation{Facts: facts, Status: payment.Pending, Reason: "INITIATED"}, false), ""},
		{"v1-status-not-found.json", 422, "ORDER-3003", provider.Answer{}, provider.CauseNotFound},
		{"v1-ip-not-allowed.json", 422, "ORDER-3003", provider.Answer{}, provider.CauseAddress},
		{"v1-create-response.json", 200, "ORDER-3003", provider.Answer{}, provider.CauseUnreadable},
	} {
		got, err := lookUp(t, providertest.Answer(c.status, providertest.Sample(t, c.file)), c.id)
		sampletest.Answers(t, c.file, got, err, c.want, c.cause)
	}
}

func TestAnExpiredPaymentCanStillSucceed(t *testing.T) {
	t.Parallel()
	body := provider.FakeJSON(fakeStatus(provider.Sale{TransactionID: "A", Status: payment.Expired}))
	if got, err := lookUp(t, providertest.Answer(http.StatusOK, body), "A"); err != nil || !got.Provisional {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestALoginFromAnUnlistedAddressSaysSo(t *testing.T) {
	t.Parallel()
	api := providertest.Answer(http.StatusUnprocessableEntity, providertest.Sample(t, "v1-ip-not-allowed.json"))
	err := Provider{}.Probe(t.Context(), providertest.Client(t, Provider{}, account, api))
	if provider.CauseOf(err) != provider.CauseAddress || !strings.Contains(err.Error(), "This Ip is not withlisted") {
		t.Errorf("got %v", err)
	}
}

func TestARefusedTokenIsReplaced(t *testing.T) {
	t.Parallel()
	client := providertest.Client(t, Provider{}, account, fake{}.API(account, &providertest.Sales{}))
	stale := func(context.Context) (provider.Token, error) { return provider.Token{Value: "stale"}, nil }
	if _, err := client.Tokens.Token(t.Context(), "", stale); err != nil {
		t.Fatal(err)
	}
	if err := (Provider{}).Probe(t.Context(), client); err != nil {
		t.Error(err)
	}
}

func TestHostileRepliesSayNothingAndIDsAreEscaped(t *testing.T) {
	t.Parallel()
	sampletest.Hostile(t, providertest.Sample(t, "v1-status-success.json"), func(api http.Handler) (provider.Answer, error) {
		return lookUp(t, api, "ORDER-3003")
	})
	api := sampletest.Expect(t, "/v1/payment/a%2Fb%3Fc", providertest.Answer(http.StatusOK, providertest.Sample(t, "v1-status-not-found.json")))
	got, err := lookUp(t, api, "a/b?c")
	sampletest.Answers(t, "escaped", got, err, provider.Answer{}, provider.CauseNotFound)
}

func TestTheFakePlaysEachStatus(t *testing.T) {
	t.Parallel()
	sampletest.RoundTrip(t, Provider{}, account, sampletest.Account(Provider{}, "2"), map[payment.Status]payment.Status{
		payment.Pending: payment.Pending, payment.Succeeded: payment.Succeeded, payment.Cancelled: payment.Failed, payment.Expired: payment.Expired,
	})
}

func FuzzCallback(f *testing.F) { providertest.Fuzz(f, Provider{}, account) }
