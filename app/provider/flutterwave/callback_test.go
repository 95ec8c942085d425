package flutterwave

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/internal/sampletest"
	"github.com/pokea-gateway/pokea/app/provider/providertest"
)

const secret = "example-flutterwave-secret-hash"

var account = provider.Account{Currency: "RWF", Country: "GH", Settings: provider.Settings{secretHash: secret, secretKey: "FLWSECK_TEST-1"}}

func money(minor int64, currency payment.Currency) payment.Money {
	return payment.Money{Minor: minor, Currency: currency}
}

func at(text string) time.Time {
	return provider.ParseTime(time.RFC3339, "2026-03-14T"+text+"Z", time.UTC)
}

// The two attempts under order-2001, and the v4 charge.
var (
	keza = payment.Payer{Name: "Keza Example", Phone: "+250780000001"}
	paid = payment.Observation{Status: payment.Succeeded,
		TransactionID: "1900000002", Reference: "order-2001", Amount: money(1500, "RWF"), Fee: money(44, "RWF"), Payer: keza, PaidAt: at("15:16:44")}
	failed = payment.Observation{Status: payment.Failed, Reason: "Example reason",
		TransactionID: "1900000001", Reference: "order-2001", Amount: money(1500, "RWF"), Payer: keza, PaidAt: at("15:12:03")}
	v4Facts = payment.Facts{
		TransactionID: "chg_Example001", Reference: "order-2003", Amount: money(25050, "GHS"),
		Payer: payment.Payer{Name: "Kofi Example", Phone: "+233550000003"}, PaidAt: at("11:59:27.088511152"), Metadata: []byte("{}"),
	}
)

func readBody(body []byte, proof payment.Proof) (provider.Reading, error) {
	return Provider{}.Read(account, &provider.Callback{Body: body}, proof)
}

func TestVectors(t *testing.T) {
	t.Parallel()
	sampletest.Vectors(t, Provider{}, account)
}

func TestOnlyASignatureProvesTheBodyAndAWrongOneNeverFallsBack(t *testing.T) {
	t.Parallel()
	body := []byte("{}")
	for _, c := range []struct {
		signature, hash string
		want            payment.Proof
	}{
		{sign(secret, body), "", payment.BySignature},
		{"", secret, payment.BySecretURL},
		{secret, "", payment.BySecretURL},
		{sign("other", body), secret, payment.Unproven},
	} {
		got, err := Provider{}.Verify(account, &provider.Callback{Body: body, Header: http.Header{signatureHeader: {c.signature}, hashHeader: {c.hash}}})
		if got != c.want || errors.Is(err, provider.ErrForged) != (c.want == payment.Unproven) {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestEverySampleCallbackIsRead(t *testing.T) {
	t.Parallel()
	flat := provider.Reading{Type: "MOBILEMONEYGH_TRANSACTION", Observation: &payment.Observation{Status: payment.Succeeded,
		TransactionID: "1900000003", Reference: "order-2002", Amount: money(5000, "GHS"),
		Payer: payment.Payer{Name: "Anonymous Customer", Phone: "+233550000002"}, PaidAt: at("08:55:32")}}
	for name, want := range map[string]provider.Reading{
		"v3-charge-successful.json":         {Type: chargeCompleted, Observation: &paid},
		"v3-charge-failed-same-tx-ref.json": {Type: chargeCompleted, Observation: &failed},
		"flat-charge.json":                  flat,
		"flat-charge-reconstructed.form":    flat,
		"v4-charge-succeeded.json": {Type: chargeCompleted, Observation: &payment.Observation{
			Facts: v4Facts, Status: payment.Succeeded, Proof: payment.BySignature,
		}},
		"flat-refund.json": {Type: "refund", Notice: true, Observation: &payment.Observation{
			Kind: payment.KindRefund, Status: payment.Pending, Proof: payment.BySecretURL,
			TransactionID: "90001", RefundOf: "1900000002", Amount: money(500, "RWF"),
		}},
		"flat-transfer.json": {Type: "Transfer", Observation: &payment.Observation{
			Kind: payment.KindPayout, Status: payment.Succeeded, Proof: payment.BySecretURL,
			TransactionID: "30000001", Reference: "payout-2001", Amount: money(900000, "NGN"), Fee: money(2688, "NGN"),
			Payer: payment.Payer{Name: "Ada Example"},
		}},
	} {
		proof := payment.BySecretURL
		if strings.HasPrefix(name, "v4") {
			proof = payment.BySignature
		}
		got, err := readBody(providertest.Sample(t, name), proof)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
		sampletest.Same(t, name, got, want)
	}
}

func TestKindsAndStatusesOfSignedBodies(t *testing.T) {
	t.Parallel()
	for body, want := range map[string]string{
		`{"event":"charge.completed","data":{"id":1,"status":"success-pending-validation"}}`:                                                   "  pending signature",
		`{"event":"charge.completed","data":{"id":1,"status":"SUCCESSFUL","amount":1.5,"currency":"RWF"}}`:                                     "  succeeded ",
		`{"type":"charge.completed","data":{"id":"chg_1","status":"succeeded","currency":"RWF"}}`:                                              "  succeeded ",
		`{"event":"transfer.completed","data":{"id":1,"status":"FAILED","amount":5,"currency":"RWF"}}`:                                         "payout 5 RWF failed signature",
		`{"event":"transfer.completed","data":{"id":1,"status":"NEW"}}`:                                                                        "payout  pending signature",
		`{"type":"transfer.reversal","data":{"id":"trf_1","status":"SUCCESSFUL"}}`:                                                             "payout  reversed signature",
		`{"type":"refund.completed","data":{"id":"r","charge_id":"c","amount_refunded":5,"status":"succeeded"}}`:                               "refund 5 RWF succeeded signature",
		`id=1&AmountRefunded=5&TransactionId=2&status=completed-momo`:                                                                          "refund 5 RWF succeeded signature",
		`event.type=Transfer&transfer[id]=1&transfer[status]=SUCCESSFUL`:                                                                       "payout  succeeded signature",
		`{"type":"transfer.disburse","data":{"id":"t","status":"SUCCESSFUL","amount":5,"source_currency":"KES","destination_currency":"KES"}}`: "payout 5.00 KES succeeded signature",
		`{"type":"transfer.disburse","data":{"id":"t","status":"SUCCESSFUL","amount":5,"source_currency":"USD","destination_currency":"KES"}}`: "payout  succeeded signature",
	} {
		reading, err := readBody([]byte(body), payment.BySignature)
		if err != nil {
			t.Fatalf("%s: %v", body, err)
		}
		o := reading.Observation
		sampletest.Same(t, body, fmt.Sprintf("%s %s %s %s", o.Kind, o.Amount, o.Status, o.Proof), want)
	}
}

func TestABodyThatIsNoPaymentIsOnlyANotice(t *testing.T) {
	t.Parallel()
	for _, body := range []string{
		`{"TransactionId":"1900000002","Amount":5,"Status":"Successful","Type":"Debit","CardId":"c1"}`,
		`{"event":"subscription.cancelled","data":{"id":1,"status":"successful","amount":5,"currency":"NGN"}}`,
		`{"type":"transfer.reversal","data":null}`,
	} {
		if got, err := readBody([]byte(body), payment.BySecretURL); err != nil || !got.Notice || got.Observation != nil {
			t.Errorf("%s: got %+v, %v", body, got, err)
		}
	}
}

func TestABrokenBodyIsAnError(t *testing.T) {
	t.Parallel()
	for _, body := range []string{"", "<html>", `{"event":"charge.completed","data":{"id":1`, `{"event":"charge.completed","data":{}}`} {
		if got, err := readBody([]byte(body), payment.BySignature); err == nil {
			t.Errorf("%q was read as %+v", body, got)
		}
	}
}

func TestCheckNamesTheSettingAtFault(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		live     bool
		settings provider.Settings
		field    string
	}{
		{true, provider.Settings{secretKey: "FLWSECK-1"}, ""},
		{true, provider.Settings{clientID: "id", clientSecret: "secret"}, ""},
		{true, provider.Settings{secretKey: "FLWSECK_TEST-1"}, "settings.secret_key"},
		{false, provider.Settings{secretKey: "FLWSECK-1"}, "settings.secret_key"},
		{false, provider.Settings{secretKey: "FLWPUBK_TEST-1"}, "settings.secret_key"},
		{false, provider.Settings{}, "settings.secret_key"},
		{false, provider.Settings{clientID: "id"}, "settings.client_secret"},
	} {
		sampletest.Refuses(t, Provider{}.Check(provider.Account{Live: c.live, Settings: c.settings}), c.field)
	}
}

func FuzzCallback(f *testing.F) { providertest.Fuzz(f, Provider{}, account) }
