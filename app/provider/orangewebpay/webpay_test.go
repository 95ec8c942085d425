package orangewebpay

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/providertest"
)

var (
	account = provider.Account{Currency: "XOF", Country: "ML", Settings: fake{}.Settings(false, "1")}
	price   = payment.Money{Minor: 5000, Currency: "XOF"}
	order   = provider.Query{TransactionID: "order-1042", Price: price, Details: provider.Settings{
		payToken: "a4346e128d10459e9aa6e617f24c7a4931d4eb299c18e949c3451868143f2c26",
	}}
)

func clientOf(t *testing.T, account provider.Account, status http.HandlerFunc) *provider.Client {
	mux := http.NewServeMux()
	mux.Handle("POST /oauth/v3/token", providertest.Answer(200, providertest.Sample(t, "token.json")))
	mux.Handle("/", status)
	return providertest.Client(t, Provider{}, account, mux)
}

func TestACallbackIsAHintThatOnlyItsTokenCanPlace(t *testing.T) {
	t.Parallel()
	for sample, want := range map[string]struct {
		token  string
		status payment.Status
	}{
		"notif-success.json": {"0a1b2c3d4e5f60718293a4b5c6d7e8f9", payment.Succeeded},
		"notif-failed.json":  {"f9e8d7c6b5a4938271605f4e3d2c1b0a", payment.Failed},
	} {
		registration := provider.Registration{Reference: "order-1042", Details: provider.Settings{notifToken: want.token}}
		if err := (Provider{}).Register(account, &registration); err != nil || registration.TransactionID != "order-1042" {
			t.Fatalf("registered %+v, %v", registration, err)
		}
		reading, err := Provider{}.Read(account, &provider.Callback{Body: providertest.Sample(t, sample)}, payment.BySecretURL)
		hint := &payment.Observation{Aliases: registration.Aliases, Status: want.status, Placement: payment.PlaceIfKnown}
		if err != nil || !reflect.DeepEqual(reading.Observation, hint) || strings.Contains(hint.Aliases[0], want.token) {
			t.Errorf("%s: read %+v, %v", sample, reading.Observation, err)
		}
	}
	if _, err := (Provider{}).Read(account, &provider.Callback{Body: []byte(`{"status":"SUCCESS","txnid":"MP1"}`)}, payment.BySecretURL); err == nil {
		t.Error("a callback with no token was read")
	}
}

func TestTokensAreRedactedEvenFromMalformedBodies(t *testing.T) {
	t.Parallel()
	for body, want := range map[string]string{
		`{"notif_token" : "a\"b","pay_token":"c","txnid":"MP1"}`: `{"notif_token" : "REDACTED","pay_token":"REDACTED","txnid":"MP1"}`,
		`{"status":"SUCCESS","NOTIF_TOKEN":"0a1b2c`:              `{"status":"SUCCESS","NOTIF_TOKEN":"REDACTED`,
		`notif_token=abc&status=SUCCESS`:                         `notif_token=REDACTED&status=SUCCESS`,
		`{'token': 0a1b2c3d4e5f60718293a4b5c6d7e8f9}`:            `{'token': REDACTED}`,
	} {
		if got := string(Provider{}.Redact([]byte(body))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestStatusAnswersAreRead(t *testing.T) {
	t.Parallel()
	for sample, want := range map[string]payment.Observation{
		"status-success.json":           {Status: payment.Succeeded, Facts: payment.Facts{TransactionID: "order-1042", Receipt: "MP260314.1015.A00001"}},
		"status-initiated.assumed.json": {Status: payment.Pending, Facts: payment.Facts{TransactionID: "order-1042"}},
		"status-failed.assumed.json":    {Status: payment.Failed, Reason: "FAILED", Facts: payment.Facts{TransactionID: "order-1043", Receipt: "MP260314.1021.B00002"}},
	} {
		q := order
		q.TransactionID = want.TransactionID
		answer, err := Provider{}.LookUp(t.Context(), clientOf(t, account, providertest.Answer(201, providertest.Sample(t, sample))), q)
		if err != nil || !reflect.DeepEqual(answer.Observations, []payment.Observation{want}) {
			t.Errorf("%s: %+v, %v", sample, answer, err)
		}
	}
}

func TestNoOtherReplySaysAnythingOfThePayment(t *testing.T) {
	t.Parallel()
	paid := string(providertest.Sample(t, "status-success.json"))
	for _, c := range []struct {
		status int
		body   string
		want   provider.Cause
	}{
		{401, string(providertest.Sample(t, "error-token-expired.json")), provider.CauseCredentials},
		{400, string(providertest.Sample(t, "error-missing-field.json")), provider.CauseUnreadable},
		{200, string(providertest.Sample(t, "create-response.json")), provider.CauseUnreadable},
		{200, `{"status":"NOT FOUND","order_id":"order-1042"}`, provider.CauseNotFound},
		{200, `<html>SUCCESS</html>`, provider.CauseUnreadable},
		{200, paid[:len(paid)/2], provider.CauseUnreadable},
		{200, strings.ReplaceAll(paid, "1042", "1043"), provider.CauseUnreadable},
		{500, paid, provider.CauseUnavailable},
	} {
		answer, err := Provider{}.LookUp(t.Context(), clientOf(t, account, providertest.Answer(c.status, []byte(c.body))), order)
		if provider.CauseOf(err) != c.want || answer.Observations != nil {
			t.Errorf("%d %s: %+v, %v", c.status, c.body, answer, err)
		}
	}
}

func TestALookUpSendsTheThreeValuesInWholeUnits(t *testing.T) {
	t.Parallel()
	var want bytes.Buffer
	if err := json.Compact(&want, providertest.Sample(t, "status-request.json")); err != nil {
		t.Fatal(err)
	}
	odd := provider.Account{Settings: provider.Settings{country: "ML/../x"}}
	client := clientOf(t, odd, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); string(body) != want.String() || r.RequestURI != "/orange-money-webpay/ml%2F..%2Fx/v1/transactionstatus" {
			t.Errorf("sent %s to %s", body, r.RequestURI)
		}
		providertest.Answer(200, providertest.Sample(t, "status-success.json"))(w, r)
	})
	for _, amount := range []payment.Money{price, {Minor: 500000, Currency: "SLE"}} {
		if _, err := (Provider{}).LookUp(t.Context(), client, provider.Query{TransactionID: order.TransactionID, Price: amount, Details: order.Details}); err != nil {
			t.Error(err)
		}
	}
	for _, q := range []provider.Query{{TransactionID: "o", Price: price}, {TransactionID: "o", Details: order.Details}, {Price: price, Details: order.Details}} {
		if _, err := (Provider{}).LookUp(t.Context(), client, q); !errors.Is(err, provider.ErrCannotLookUp) {
			t.Errorf("%+v: %v", q, err)
		}
	}
}

func TestALiveConnectionNeverUsesTheSandbox(t *testing.T) {
	t.Parallel()
	if got := countryPath(provider.Account{Live: true, Country: "GN"}); got != "gn" {
		t.Errorf("the default is %q", got)
	}
	if (Provider{}).Check(provider.Account{Live: true, Country: "GN", Settings: provider.Settings{country: "DEV"}}) == nil {
		t.Error("dev was accepted")
	}
}

func TestTheFakeConfirmsOnlyTheAmountThatWasPaid(t *testing.T) {
	t.Parallel()
	sale := fake{}.Open(provider.Sale{Serial: "123456789012", Price: price, Amount: price, Status: payment.Succeeded})
	var sales providertest.Sales
	sales.Put(sale)
	callback, _ := fake{}.Callback(account, sale)
	if reading, err := (Provider{}).Read(account, &callback, payment.BySecretURL); err != nil || reading.Observation.Aliases[0] != notifAlias(sale.Details[notifToken]) {
		t.Errorf("read %+v, %v", reading, err)
	}
	client := providertest.Client(t, Provider{}, account, fake{}.API(account, &sales))
	q := provider.Query{TransactionID: sale.TransactionID, Price: price, Details: sale.Details}
	if answer, err := (Provider{}).LookUp(t.Context(), client, q); err != nil || answer.Observations[0].Receipt != sale.Receipt {
		t.Errorf("answered %+v, %v", answer, err)
	}
	q.Price.Minor++
	if _, err := (Provider{}).LookUp(t.Context(), client, q); provider.CauseOf(err) != provider.CauseNotFound {
		t.Errorf("another amount: %v", err)
	}
	for setting, want := range map[string]provider.Cause{"unused": "", clientSecret: provider.CauseCredentials, country: provider.CauseCredentials} {
		client := providertest.Client(t, Provider{}, account, fake{}.API(account, &sales))
		client.Settings[setting] = "wrong"
		if err := (Provider{}).Probe(t.Context(), client); provider.CauseOf(err) != want {
			t.Errorf("a wrong %s: %v", setting, err)
		}
	}
}

func FuzzCallback(f *testing.F) { providertest.Fuzz(f, Provider{}, account) }
