package wave_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/providertest"
	"github.com/pokea-gateway/pokea/app/provider/wave"
)

const secret = "example-webhook-secret-for-tests-only"

var (
	p       wave.Provider
	account = provider.Account{Currency: "XOF", Country: "SN", Settings: provider.Settings{"signing_secret": secret, "api_key": "key"}}

	checkout = payment.Facts{TransactionID: "cos-2ex4mp1e0100a", Receipt: "T_EXAMPLE2AAAA3BBB", Reference: "order-1042", Amount: xof(5000), PaidAt: at(10, 15, 32)}
	direct   = payment.Facts{
		Receipt: "T_EXAMPLE4CCCC5DDD", Amount: xof(990), Fee: xof(10), PaidAt: at(11, 2, 10),
		Payer: payment.Payer{Phone: "+221770000001"}, Metadata: json.RawMessage(`{"account_number": "client-77"}`),
	}
)

func xof(minor int64) payment.Money { return payment.Money{Minor: minor, Currency: "XOF"} }

func at(hour, minute, second int) time.Time {
	return time.Date(2026, 3, 14, hour, minute, second, 0, time.UTC)
}

func edited(t *testing.T, name string, oldNew ...string) []byte {
	t.Helper()
	return []byte(strings.NewReplacer(oldNew...).Replace(string(providertest.Sample(t, name))))
}

func TestPaymentsAreReadAndOnlyACheckoutUnderASharedSecretIsAHint(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		file, event string
		want        payment.Observation
		shared      payment.Proof
	}{
		{"checkout-completed.json", "checkout.session.completed", payment.Observation{Status: payment.Succeeded, Facts: checkout}, payment.Unproven},
		{"checkout-payment-failed.json", "checkout.session.payment_failed", payment.Observation{
			Status: payment.Pending, Reason: "insufficient-funds", TransactionID: checkout.TransactionID,
		}, payment.Unproven},
		{"merchant-payment-received.json", "merchant.payment_received", payment.Observation{Status: payment.Succeeded, Facts: direct}, payment.BySecretURL},
		{"b2b-payment-received.json", "b2b.payment_received", payment.Observation{Status: payment.Succeeded,
			Receipt: "b2b-2ex4mp1e0100b", Reference: "invoice-456", Amount: xof(39800), PaidAt: at(14, 28, 15)}, payment.BySecretURL},
	} {
		for given, kept := range map[payment.Proof]payment.Proof{payment.BySignature: payment.BySignature, payment.BySecretURL: test.shared} {
			test.want.Kind, test.want.Proof = payment.KindPayment, kept
			got, err := p.Read(account, &provider.Callback{Body: edited(t, test.file)}, given)
			if err != nil || !reflect.DeepEqual(got, provider.Reading{Type: test.event, Observation: &test.want}) {
				t.Errorf("%s by %s: got %s, %v", test.file, given, provider.FakeJSON(got), err)
			}
		}
	}
}

func TestOtherTypesAreOnlyNotices(t *testing.T) {
	t.Parallel()
	for event, body := range map[string][]byte{
		"test.test_event":    edited(t, "test-event.assumed.json"),
		"checkout.completed": edited(t, "checkout-completed.json", "checkout.session.", "checkout."),
		"b2b.payment_failed": []byte(`{"type":"b2b.payment_failed","data":[]}`),
	} {
		if got, err := p.Read(account, &provider.Callback{Body: body}, payment.BySignature); err != nil || got != (provider.Reading{Type: event, Notice: true}) {
			t.Errorf("%s: got %+v, %v", event, got, err)
		}
	}
}

func TestSuccessWithoutASureAmountOrIDIsUnreadable(t *testing.T) {
	t.Parallel()
	for _, body := range [][]byte{
		edited(t, "checkout-completed.json", `"5000"`, `"4999.5"`), edited(t, "checkout-completed.json", `"5000"`, "null"),
		edited(t, "checkout-completed.json", `"cos-2ex4mp1e0100a"`, "null"), edited(t, "checkout-completed.json", "}}", ""),
		edited(t, "merchant-payment-received.json", "990", "-990"), edited(t, "merchant-payment-received.json", "T_EXAMPLE4CCCC5DDD", ""),
	} {
		if _, err := p.Read(account, &provider.Callback{Body: body}, payment.BySignature); err == nil {
			t.Errorf("%s was read", body)
		}
	}
}

type vectors struct {
	Webhook []struct {
		Name, Body string
		Headers    map[string]string
		Valid      bool `json:"signature_valid"`
	}
	Shared   struct{ Headers map[string]string } `json:"shared_secret_mode"`
	Outgoing struct {
		Secret  string
		Headers map[string]string
	} `json:"outgoing_get_request"`
}

func loadVectors(t *testing.T) (v vectors) {
	t.Helper()
	if err := json.Unmarshal(edited(t, "vectors.json"), &v); err != nil || len(v.Webhook) == 0 {
		t.Fatalf("no vectors: %v", err)
	}
	return v
}

func TestSignatureVectors(t *testing.T) {
	t.Parallel()
	for _, v := range loadVectors(t).Webhook {
		callback := provider.Callback{Header: http.Header{"Wave-Signature": {v.Headers["Wave-Signature"]}}, Body: []byte(v.Body)}
		if proof, err := p.Verify(account, &callback); (proof == payment.BySignature) != v.Valid || (err == nil) != v.Valid {
			t.Errorf("%s: got %q, %v", v.Name, proof, err)
		}
	}
}

func TestOnlyTheChosenStrategyIsAccepted(t *testing.T) {
	t.Parallel()
	v := loadVectors(t)
	signed := http.Header{"Wave-Signature": {v.Webhook[0].Headers["Wave-Signature"]}}
	bearer := http.Header{"Authorization": {v.Shared.Headers["Authorization"]}}
	for name, test := range map[string]struct {
		settings provider.Settings
		header   http.Header
		want     payment.Proof
	}{
		"shared":                  {provider.Settings{"shared_secret": secret}, bearer, payment.BySecretURL},
		"previous shared":         {provider.Settings{"shared_secret": "new", "previous_secret": secret}, bearer, payment.BySecretURL},
		"previous signing":        {provider.Settings{"signing_secret": "new", "previous_secret": secret}, signed, payment.BySignature},
		"a listed address":        {provider.Settings{"signing_secret": secret, "source_networks": "192.0.2.0/24"}, signed, payment.BySignature},
		"another address":         {provider.Settings{"signing_secret": secret, "source_networks": "198.51.100.1"}, signed, payment.Unproven},
		"wrong shared":            {provider.Settings{"shared_secret": "other"}, bearer, payment.Unproven},
		"an empty bearer":         {provider.Settings{"shared_secret": secret}, http.Header{"Authorization": {"Bearer "}}, payment.Unproven},
		"a bearer when signing":   {provider.Settings{"signing_secret": secret, "previous_secret": secret}, bearer, payment.Unproven},
		"a signature when shared": {provider.Settings{"shared_secret": secret, "previous_secret": secret}, signed, payment.Unproven},
		"no secret yet":           {provider.Settings{}, signed, payment.Unproven},
	} {
		callback := provider.Callback{Header: test.header, Body: []byte(v.Webhook[0].Body), From: netip.MustParseAddr("::ffff:192.0.2.1")}
		proof, err := p.Verify(provider.Account{Settings: test.settings}, &callback)
		if proof != test.want || errors.Is(err, provider.ErrForged) != (test.want == payment.Unproven) {
			t.Errorf("%s: got %q, %v", name, proof, err)
		}
	}
}

func TestSettingsThatCannotWorkAreRefused(t *testing.T) {
	t.Parallel()
	if err := p.Check(provider.Account{}); err != nil {
		t.Errorf("no secret yet: %v", err)
	}
	for field, settings := range map[string]provider.Settings{
		"settings.shared_secret":   {"signing_secret": "a", "shared_secret": "b"},
		"settings.previous_secret": {"previous_secret": "a"},
		"settings.api_key":         {"api_signing_secret": "a"},
	} {
		if e, ok := fault.As(p.Check(provider.Account{Settings: settings})); !ok || e.Field != field {
			t.Errorf("%s: got %v", field, e)
		}
	}
}

func FuzzCallback(f *testing.F) { providertest.Fuzz(f, p, account) }
