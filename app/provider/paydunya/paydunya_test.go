package paydunya

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/internal/lookup"
	"github.com/pokea-gateway/pokea/app/provider/internal/sampletest"
	"github.com/pokea-gateway/pokea/app/provider/providertest"
)

var account = provider.Account{Currency: "XOF", Country: "SN", Settings: provider.Settings{
	masterKey: "example-paydunya-master-key", privateKey: "private", accountToken: "token",
}}

func invoiceOf(token payment.TransactionID, status payment.Status) payment.Observation {
	o := payment.Observation{Status: status,
		TransactionID: token, Reference: "4001", Amount: payment.Money{Minor: 5000, Currency: "XOF"}, Metadata: []byte(`{"order_id":"4001"}`)}
	switch status {
	case payment.Succeeded:
		o.Payer = payment.Payer{Name: "Awa Example", Phone: "+221770000001"}
	case payment.Cancelled:
		o.Reason = "Payment cancelled by customer"
	}
	return o
}

var notifications = map[string]payment.Observation{
	"ipn-completed.form":              invoiceOf("test_Example001", payment.Succeeded),
	"ipn-json-in-data-field.form":     invoiceOf("test_Example001", payment.Succeeded),
	"ipn-cancelled.form":              invoiceOf("test_Example002", payment.Cancelled),
	"ipn-completed-extra-fields.form": invoiceOf("test_Example003", payment.Succeeded),
}

func lookUp(t *testing.T, a provider.Account, api http.Handler, token payment.TransactionID) (provider.Answer, error) {
	t.Helper()
	return Provider{}.LookUp(t.Context(), providertest.Client(t, Provider{}, a, api), provider.Query{TransactionID: token})
}

// completed answers with the paid sample, each old text of the pairs replaced by the new.
func completed(t *testing.T, pairs ...string) http.Handler {
	t.Helper()
	return providertest.Answer(http.StatusOK, []byte(strings.NewReplacer(pairs...).Replace(string(providertest.Sample(t, "status-completed.json")))))
}

func TestVectors(t *testing.T) {
	t.Parallel()
	sampletest.Vectors(t, Provider{}, account)
}

func TestEverySampleNotificationIsAHint(t *testing.T) {
	t.Parallel()
	for name, want := range notifications {
		callback := &provider.Callback{Body: providertest.Sample(t, name)}
		proof, forged := Provider{}.Verify(account, callback)
		got, err := Provider{}.Read(account, callback, proof)
		if forged != nil || err != nil {
			t.Errorf("%s: %v, %v", name, forged, err)
		}
		sampletest.Same(t, name, got, provider.Reading{Type: "ipn", Observation: &want, TestMode: true})
	}
}

func TestTheHashAndTheCallbackURLAreHiddenWhereverTheBodyIsCut(t *testing.T) {
	t.Parallel()
	for name := range notifications {
		body := providertest.Sample(t, name)
		for end := len(body); end > 0; end -= 13 {
			shown := string(Provider{}.Redact(body[:end]))
			if strings.Contains(shown, hashOf(account)[:8]) || strings.Contains(shown, "gateway") {
				t.Fatalf("%s is shown as %s", name, shown)
			}
		}
		got, err := Provider{}.Read(account, &provider.Callback{Body: Provider{}.Redact(body)}, payment.BySecretURL)
		if err != nil {
			t.Fatalf("%s is no longer readable: %v", name, err)
		}
		sampletest.Same(t, name, *got.Observation, notifications[name])
	}
	sampletest.Same(t, "bare", string(Provider{}.Redact([]byte("%22"+hashOf(account)+"%22"))), "%22REDACTED%22")
}

func TestSecretsReachNeitherMetadataNorWords(t *testing.T) {
	t.Parallel()
	secrets := hashOf(account) + ` https:\/\/pokea.example\/c\/` + strings.Repeat("ab", 16)
	const shown = "REDACTED https://pokea.example/c/REDACTED"
	got, err := lookUp(t, account, completed(t, `"order_id":"4001"`, `"note":"`+secrets+`"`), "test_Example001")
	var metadata map[string]string
	if err != nil || json.Unmarshal(got.Observations[0].Metadata, &metadata) != nil || metadata["note"] != shown {
		t.Errorf("got %v, %v", metadata, err)
	}
	_, err = lookUp(t, account, completed(t, `"00"`, `"5000"`, "Transaction Found", secrets), "test_Example001")
	sampletest.Same(t, "words", fmt.Sprint(err), "unreadable: "+shown)
}

func TestEveryStatusSampleIsRead(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		file   string
		token  payment.TransactionID
		status payment.Status
		cause  provider.Cause
	}{
		{"status-completed.json", "test_Example001", payment.Succeeded, ""},
		{"status-pending.json", "test_Example001", payment.Pending, ""},
		{"status-cancelled.json", "test_Example002", payment.Cancelled, ""},
		{"status-completed.json", "test_Example002", "", provider.CauseUnreadable},
		{"status-not-found.json", "x", "", provider.CauseNotFound},
		{"status-bad-key.json", "x", "", provider.CauseCredentials},
	} {
		var want provider.Answer
		if c.cause == "" {
			want = lookup.One(invoiceOf(c.token, c.status), false)
		}
		got, err := lookUp(t, account, providertest.Answer(http.StatusOK, providertest.Sample(t, c.file)), c.token)
		sampletest.Answers(t, c.file, got, err, want, c.cause)
	}
}

func TestAnotherAccountsInvoiceIsNotBelieved(t *testing.T) {
	t.Parallel()
	stranger := provider.Account{Settings: provider.Settings{masterKey: "another-master-key"}}
	got, err := lookUp(t, account, completed(t, hashOf(account), hashOf(stranger)), "test_Example001")
	sampletest.Answers(t, "another hash", got, err, provider.Answer{}, provider.CauseUnreadable)
}

func TestSpellingsOfAStatus(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]payment.Status{
		"COMPLETED": payment.Succeeded, "canceled": payment.Cancelled, "fail": payment.Failed, "new": payment.Pending,
	} {
		got, err := lookUp(t, account, completed(t, "completed", text, `{"order_id":"4001"}`, "[]"), "test_Example001")
		if err != nil || got.Observations[0].Status != want || got.Provisional != (want == payment.Failed) {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
}

func TestTheReferenceKeyIsTheMerchantsToChoose(t *testing.T) {
	t.Parallel()
	own := provider.Account{Currency: "XOF", Settings: provider.Settings{masterKey: account.Settings[masterKey], referenceKey: "cart"}}
	got, err := lookUp(t, own, completed(t, `"order_id"`, `"cart":77,"lines":[1],"order_id"`), "test_Example001")
	if err != nil || got.Observations[0].Reference != "77" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestALiveAccountNeverTakesATestInvoice(t *testing.T) {
	t.Parallel()
	live := account
	live.Live = true
	got, err := lookUp(t, live, sampletest.Expect(t, "/api/v1/checkout-invoice/confirm/test_Example001", completed(t)), "test_Example001")
	sampletest.Answers(t, "live", got, err, provider.Answer{}, provider.CauseCredentials)
}

func TestHostileRepliesSayNothingAndTokensAreEscaped(t *testing.T) {
	t.Parallel()
	sampletest.Hostile(t, providertest.Sample(t, "status-completed.json"), func(api http.Handler) (provider.Answer, error) {
		return lookUp(t, account, api, "test_Example001")
	})
	got, err := lookUp(t, account, completed(t, `"total_amount":5000`, `"total_amount":null`), "test_Example001")
	sampletest.Answers(t, "no amount", got, err, provider.Answer{}, provider.CauseUnreadable)
	got, err = lookUp(t, account, sampletest.Expect(t, "/sandbox-api/v1/checkout-invoice/confirm/..%2Fx%3F", completed(t)), "../x?")
	sampletest.Answers(t, "escaped", got, err, provider.Answer{}, provider.CauseUnreadable)
}

func TestTheFakePlaysEachStatus(t *testing.T) {
	t.Parallel()
	sampletest.RoundTrip(t, Provider{}, account, sampletest.Account(Provider{}, "2"), map[payment.Status]payment.Status{
		payment.Pending: payment.Pending, payment.Succeeded: payment.Succeeded, payment.Failed: payment.Failed, payment.Expired: payment.Cancelled,
	})
}

func FuzzCallback(f *testing.F) { providertest.Fuzz(f, Provider{}, account) }
