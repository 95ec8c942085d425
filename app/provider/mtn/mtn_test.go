package mtn

import (
	"bytes"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/providertest"
)

const referenceID = "3f0c9a52-7b1e-4d68-9a34-5c2e8f61b7d0"

var (
	account = provider.Account{Live: true, Currency: "UGX", Settings: fake{}.Settings(true, "123456789012")}
	price   = payment.Money{Minor: 5000, Currency: "UGX"}
)

func attempt(reference string, receipt payment.Receipt, status payment.Status, why string) payment.Observation {
	return payment.Observation{Status: status, Reason: why,
		Reference: reference, Receipt: receipt, Amount: price, Payer: payment.Payer{Phone: "+256770000301"}}
}

func changed(t *testing.T, sample, old, replacement string) []byte {
	return bytes.Replace(providertest.Sample(t, sample), []byte(old), []byte(replacement), 1)
}

func lookUp(t *testing.T, account provider.Account, id payment.TransactionID, status http.HandlerFunc) (provider.Answer, error) {
	mux := http.NewServeMux()
	mux.Handle("POST /collection/token/", providertest.Answer(200, providertest.Sample(t, "token.json")))
	mux.Handle("/", status)
	return Provider{}.LookUp(t.Context(), providertest.Client(t, Provider{}, account, mux), provider.Query{TransactionID: id})
}

func TestACallbackIsAHintUnderTheIDInItsURLOrElseItsReference(t *testing.T) {
	t.Parallel()
	for sample, facts := range map[string]payment.Observation{
		"callback-success.json":              attempt("ORD-2001", "1000000301", payment.Succeeded, ""),
		"callback-rejected.json":             attempt("ORD-2001", "", payment.Cancelled, "APPROVAL_REJECTED"),
		"callback-expired.json":              attempt("ORD-2003", "", payment.Expired, "EXPIRED"),
		"callback-failed-low-balance.json":   attempt("ORD-2004", "1000000304", payment.Failed, "LOW_BALANCE_OR_PAYEE_LIMIT_REACHED_OR_NOT_ALLOWED"),
		"callback-failed-reason-object.json": attempt("ORD-2005", "", payment.Failed, "PAYER_NOT_FOUND"),
	} {
		bare, named := facts, facts
		bare.Aliases, bare.Placement, named.TransactionID = []string{facts.Reference}, payment.PlaceByReference, referenceID
		for route, want := range map[string]payment.Observation{"": bare, "momo": bare, strings.ToUpper(referenceID): named} {
			reading, err := Provider{}.Read(account, &provider.Callback{Route: route, Body: providertest.Sample(t, sample)}, payment.BySecretURL)
			if err != nil || !reflect.DeepEqual(reading.Observation, &want) {
				t.Errorf("%s at %q: %+v, %v", sample, route, reading.Observation, err)
			}
		}
	}
}

func TestAUUIDHasOneSpellingAndOtherIDsKeepTheirs(t *testing.T) {
	t.Parallel()
	for given, want := range map[string]string{strings.ToUpper(referenceID): referenceID, "ORD-1": "ORD-1"} {
		r := provider.Registration{TransactionID: payment.TransactionID(given)}
		if err := (Provider{}).Register(account, &r); err != nil || string(r.TransactionID) != want {
			t.Errorf("registered %q, %v", r.TransactionID, err)
		}
		callback := provider.Callback{Body: changed(t, "callback-success-sandbox.json", referenceID, given)}
		if reading, err := (Provider{}).Read(account, &callback, payment.BySecretURL); err != nil || reading.Observation.Aliases[0] != want {
			t.Errorf("read %+v, %v", reading.Observation, err)
		}
	}
}

func TestADisbursementIsPassedOnAndNotBooked(t *testing.T) {
	t.Parallel()
	callback := provider.Callback{Route: referenceID, Body: changed(t, "callback-success.json", `"payer"`, `"payee"`)}
	if reading, err := (Provider{}).Read(account, &callback, payment.BySecretURL); err != nil || reading.Observation != nil || !reading.Notice {
		t.Errorf("read %+v, %v", reading, err)
	}
}

func TestStatusAnswersAreRead(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		body        []byte
		want        payment.Observation
		provisional bool
	}{
		{providertest.Sample(t, "status-paid.json"), attempt("ORD-2001", "1000000301", payment.Succeeded, ""), false},
		{providertest.Sample(t, "status-pending.json"), attempt("ORD-2001", "", payment.Pending, ""), false},
		{providertest.Sample(t, "status-created.json"), attempt("ORD-2001", "", payment.Pending, ""), false},
		{providertest.Sample(t, "status-failed.json"), attempt("ORD-2006", "", payment.Failed, "INTERNAL_PROCESSING_ERROR"), false},
		{changed(t, "status-failed.json", "INTERNAL_PROCESSING_ERROR", "ONGOING"), attempt("ORD-2006", "", payment.Failed, "ONGOING"), true},
		{changed(t, "status-pending.json", "PENDING", "TIMEOUT"), attempt("ORD-2001", "", payment.Pending, "TIMEOUT"), false},
		{changed(t, "callback-expired.json", "FAILED", "PENDING"), attempt("ORD-2003", "", payment.Pending, ""), false},
	} {
		c.want.TransactionID = referenceID
		answer, err := lookUp(t, account, referenceID, providertest.Answer(200, c.body))
		if err != nil || !reflect.DeepEqual(answer, provider.Answer{Observations: []payment.Observation{c.want}, Provisional: c.provisional}) {
			t.Errorf("%s: %+v, %v", c.body, answer, err)
		}
	}
}

func TestEurosStandForTheConnectionsCurrencyOnlyInTheSandbox(t *testing.T) {
	t.Parallel()
	euros := payment.Money{Minor: 10000, Currency: "EUR"}
	for _, c := range []struct {
		account provider.Account
		want    payment.Money
	}{
		{provider.Account{Currency: "UGX"}, payment.Money{Minor: 100, Currency: "UGX"}},
		{provider.Account{Currency: "UGX", Settings: account.Settings}, euros},
		{account, euros},
	} {
		answer, err := lookUp(t, c.account, referenceID, providertest.Answer(200, providertest.Sample(t, "callback-success-sandbox.json")))
		if err != nil || answer.Observations[0].Amount != c.want {
			t.Errorf("%+v: %+v, %v", c.account, answer, err)
		}
	}
	if (Provider{}).Check(provider.Account{Live: true}) == nil || (Provider{}).Check(account) != nil {
		t.Error("a live connection must need, and take, a country's environment")
	}
}

func TestAnErrorIsNeverAnOutcome(t *testing.T) {
	t.Parallel()
	paid := providertest.Sample(t, "status-paid.json")
	for _, c := range []struct {
		status int
		body   []byte
		want   provider.Cause
	}{
		{404, providertest.Sample(t, "status-unknown-id.json"), provider.CauseNotFound},
		{500, providertest.Sample(t, "status-wrong-environment.json"), provider.CauseCredentials},
		{500, paid, provider.CauseUnavailable},
		{404, []byte("<html></html>"), provider.CauseUnreadable},
		{200, paid[:len(paid)-3], provider.CauseUnreadable},
		{200, changed(t, "status-paid.json", `"payer"`, `"payee"`), provider.CauseUnreadable},
		{200, changed(t, "status-paid.json", `"5000"`, "null"), provider.CauseUnreadable},
	} {
		answer, err := lookUp(t, account, "../a?b", func(w http.ResponseWriter, r *http.Request) {
			if r.RequestURI != "/collection/v1_0/requesttopay/..%2Fa%3Fb" {
				t.Errorf("asked for %s", r.RequestURI)
			}
			providertest.Answer(c.status, c.body)(w, r)
		})
		if provider.CauseOf(err) != c.want || answer.Observations != nil {
			t.Errorf("%d %s: %+v, %v", c.status, c.body, answer, err)
		}
	}
}

func TestTheFakeAgreesWithItsCallbacksAndChecksEachCredential(t *testing.T) {
	t.Parallel()
	var sales providertest.Sales
	api := fake{}.API(account, &sales)
	client := providertest.Client(t, Provider{}, account, api)
	for _, status := range []payment.Status{payment.Failed, payment.Cancelled, payment.Expired, payment.Succeeded} {
		sale := fake{}.Open(provider.Sale{Serial: "123456789012", Reference: "ORD-1", Amount: price, Status: status})
		sales.Put(sale)
		callback, _ := fake{}.Callback(account, sale)
		reading, err := Provider{}.Read(account, &callback, payment.BySecretURL)
		if err != nil || reading.Observation.Status != status {
			t.Fatalf("%s: read %+v, %v", status, reading.Observation, err)
		}
		answer, err := Provider{}.LookUp(t.Context(), client, provider.Query{TransactionID: sale.TransactionID})
		if err != nil || !reflect.DeepEqual(answer.Observations, []payment.Observation{*reading.Observation}) {
			t.Errorf("%s: answered %+v, %v", status, answer, err)
		}
	}
	if err := (Provider{}).Probe(t.Context(), client); err != nil {
		t.Error(err)
	}
	for setting := range account.Settings {
		client := providertest.Client(t, Provider{}, account, api)
		client.Settings[setting] = "wrong"
		if err := (Provider{}).Probe(t.Context(), client); provider.CauseOf(err) != provider.CauseCredentials {
			t.Errorf("a wrong %s: %v", setting, err)
		}
	}
}

func FuzzCallback(f *testing.F) { providertest.Fuzz(f, Provider{}, account) }
