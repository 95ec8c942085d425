// Package sampletest holds the checks that providers' tests make on their samples.
package sampletest

import (
	"encoding/json"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/providertest"
)

// Same fails the test unless got and want encode to the same JSON, which is how observations are stored.
func Same[T any](t *testing.T, name string, got, want T) {
	t.Helper()
	if a, b := provider.FakeJSON(got), provider.FakeJSON(want); string(a) != string(b) {
		t.Errorf("%s:\n got %s\nwant %s", name, a, b)
	}
}

// Answers fails the test unless a look-up gave the wanted answer or, if a cause is named, failed for it.
func Answers(t *testing.T, name string, got provider.Answer, err error, want provider.Answer, cause provider.Cause) {
	t.Helper()
	if provider.CauseOf(err) != cause || (err == nil) != (cause == "") {
		t.Errorf("%s: got error %v, want cause %q", name, err, cause)
	}
	Same(t, name, got, want)
}

// Vectors checks that Verify takes exactly the valid entries of testdata/vectors.json.
func Vectors(t *testing.T, receiver provider.Receiver, account provider.Account) {
	t.Helper()
	var file struct {
		Vectors []struct {
			Name, Body string
			Headers    map[string]string
			Valid      bool
		}
	}
	if err := json.Unmarshal(providertest.Sample(t, "vectors.json"), &file); err != nil || len(file.Vectors) == 0 {
		t.Fatalf("no vectors: %v", err)
	}
	for _, vector := range file.Vectors {
		callback := &provider.Callback{Header: http.Header{}, Body: []byte(vector.Body)}
		for name, value := range vector.Headers {
			callback.Header.Set(name, value)
		}
		if _, err := receiver.Verify(account, callback); (err == nil) != vector.Valid || err != nil && !errors.Is(err, provider.ErrForged) {
			t.Errorf("%s: got %v, want valid = %t", vector.Name, err, vector.Valid)
		}
	}
}

// Hostile checks that no broken form of a reply that says "paid" yields an observation.
func Hostile(t *testing.T, paid []byte, ask func(api http.Handler) (provider.Answer, error)) {
	t.Helper()
	for name, api := range map[string]http.Handler{
		"a page":       providertest.Answer(http.StatusOK, []byte("<html><body>Maintenance</body></html>")),
		"nothing":      providertest.Answer(http.StatusOK, nil),
		"no fields":    providertest.Answer(http.StatusOK, []byte("{}")),
		"cut short":    providertest.Answer(http.StatusOK, paid[:len(paid)-5]),
		"server error": providertest.Answer(http.StatusInternalServerError, paid),
	} {
		answer, err := ask(api)
		if cause := provider.CauseOf(err); len(answer.Observations) > 0 || cause != provider.CauseUnreadable && cause != provider.CauseUnavailable {
			t.Errorf("%s: got %+v, %v", name, answer, err)
		}
	}
}

// Sale opens a sale of 5,000 francs at a fake.
func Sale(p provider.Provider, serial string, status payment.Status) provider.Sale {
	price := payment.Money{Minor: 5000, Currency: "XOF"}
	return p.Fake().Open(provider.Sale{
		Serial: serial, Reference: "order-1", Price: price, Amount: price, Phone: "+221770000001", Status: status,
		At: time.Date(2026, 3, 14, 10, 15, 0, 0, time.UTC),
	})
}

// Account returns a test account with a fake's credentials.
func Account(p provider.Provider, serial string) provider.Account {
	return provider.Account{Currency: "XOF", Country: "SN", Settings: p.Fake().Settings(false, serial)}
}

// RoundTrip plays a sale in each status that is a key of want. The look-up must give that key's value, a
// callback must verify and name the sale, and the API must refuse the stranger's credentials.
func RoundTrip(t *testing.T, p provider.Provider, account, stranger provider.Account, want map[payment.Status]payment.Status) {
	t.Helper()
	var sales providertest.Sales
	for played, status := range want {
		sale := Sale(p, "100000000001", played)
		sales.Put(sale)
		if callback, sent := p.Fake().Callback(account, sale); sent {
			readBack(t, p.(provider.Receiver), account, &callback, sale)
		}
		client := providertest.Client(t, p, account, p.Fake().API(account, &sales))
		answer, err := p.(provider.Poller).LookUp(t.Context(), client, provider.Query{TransactionID: sale.TransactionID})
		if got := answer.Observations; err != nil || len(got) != 1 || got[0].Status != status || got[0].TransactionID != sale.TransactionID {
			t.Errorf("%s: got %+v, %v", played, answer, err)
		}
	}
	for cause, caller := range map[provider.Cause]provider.Account{"": account, provider.CauseCredentials: stranger} {
		client := providertest.Client(t, p, caller, p.Fake().API(account, &sales))
		Answers(t, "probe", provider.Answer{}, p.(provider.Poller).Probe(t.Context(), client), provider.Answer{}, cause)
	}
}

func readBack(t *testing.T, receiver provider.Receiver, account provider.Account, callback *provider.Callback, sale provider.Sale) {
	t.Helper()
	proof, err := receiver.Verify(account, callback)
	if err != nil {
		t.Fatalf("%s: %v", sale.Status, err)
	}
	reading, err := receiver.Read(account, callback, proof)
	if err != nil || reading.Observation == nil || reading.Observation.TransactionID != sale.TransactionID {
		t.Errorf("%s: read %+v, %v", sale.Status, reading, err)
	}
}

// Refuses fails the test unless err is a fault of the named field or, if none is named, nil.
func Refuses(t *testing.T, err error, field string) {
	t.Helper()
	if f, ok := fault.As(err); ok && f.Field != field || !ok && (err != nil || field != "") {
		t.Errorf("got %v, want a fault of %q", err, field)
	}
}

// Expect passes on to api the requests for one path, spelt as on the wire, and fails the test for any other.
func Expect(t *testing.T, path string, api http.Handler) http.HandlerFunc {
	t.Helper()
	return func(w http.ResponseWriter, r *http.Request) {
		if r.RequestURI != path {
			t.Errorf("got a request for %s, want %s", r.RequestURI, path)
		}
		api.ServeHTTP(w, r)
	}
}
