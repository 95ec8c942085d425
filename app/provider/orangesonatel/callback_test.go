package orangesonatel

import (
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/providertest"
)

const paidID = "MP260314.1015.C00003"

var account = provider.Account{Currency: franc, Settings: provider.Settings{clientID: "id", clientSecret: "secret", merchantCode: "100 001"}}

func attempt(id payment.TransactionID, status payment.Status, reason string) payment.Observation {
	return payment.Observation{Kind: payment.KindPayment, Status: status, Reason: reason,
		TransactionID: id, Reference: "order-1042", Amount: payment.Money{Minor: 5000, Currency: franc}, Payer: payment.Payer{Phone: "+221770000001"}}
}

func TestEvenASignedCallbackIsAHint(t *testing.T) {
	t.Parallel()
	for sample, want := range map[string]payment.Observation{
		"callback-success.json":        attempt(paidID, payment.Succeeded, ""),
		"callback-failed.assumed.json": attempt("MP260314.1013.B00005", payment.Failed, "FAILED"),
		"callback-metadata-only.assumed.json": {Kind: payment.KindPayment, Status: payment.Succeeded, Facts: payment.Facts{
			TransactionID: "MP260314.1102.A00004", Amount: payment.Money{Minor: 2500, Currency: franc},
			Payer: payment.Payer{Phone: "+221770000002"}, Metadata: json.RawMessage(`{"order":"order-1044"}`),
		}},
	} {
		reading, err := Provider{}.Read(account, &provider.Callback{Body: providertest.Sample(t, sample)}, payment.BySignature)
		if err != nil || !reflect.DeepEqual(reading, provider.Reading{Type: merchantPayment, Observation: &want}) {
			t.Errorf("%s: %+v, %v", sample, reading.Observation, err)
		}
	}
}

func TestTheTypePartnerAndStatusDecideWhatACallbackIs(t *testing.T) {
	t.Parallel()
	read := func(old, changed string) provider.Reading {
		body := strings.Replace(string(providertest.Sample(t, "callback-success.json")), old, changed, 1)
		reading, err := Provider{}.Read(account, &provider.Callback{Body: []byte(body)}, payment.BySecretURL)
		if err != nil {
			t.Fatal(err)
		}
		return reading
	}
	if r := read(merchantPayment, "CASHIN"); r.Observation.Kind != payment.KindPayout {
		t.Errorf("a cash-in is a %s", r.Observation.Kind)
	}
	if r := read(merchantPayment, "CASHOUT"); r.Observation != nil || !r.Notice {
		t.Errorf("an unknown type: %+v", r)
	}
	if r := read("100001", "100002"); r.Doubt != provider.DoubtAccount || r.Observation.Placement != payment.PlaceIfKnown {
		t.Errorf("another merchant: %+v", r)
	}
	for text, want := range map[string]payment.Status{"ACCEPTED": payment.Pending, "REJECTED": payment.Failed, "CANCELLED": payment.Cancelled} {
		if got := read("SUCCESS", text).Observation.Status; got != want {
			t.Errorf("%s is %s", text, got)
		}
	}
}

func TestEachCheckIsMadeOnlyIfItsSecretIsSet(t *testing.T) {
	t.Parallel()
	type vector struct {
		Name, Body string
		Headers    map[string]string
		Valid      bool   `json:"signature_valid"`
		Key        string `json:"api_key"`
	}
	var vectors struct {
		Secret  string
		Webhook []vector
		Basic   vector `json:"basic_mode"`
	}
	if err := json.Unmarshal(providertest.Sample(t, "vectors.json"), &vectors); err != nil || len(vectors.Webhook) == 0 {
		t.Fatal("no vectors: ", err)
	}
	check := func(v vector, settings provider.Settings, want payment.Proof) {
		callback := provider.Callback{Header: http.Header{}, Body: []byte(v.Body)}
		for name, value := range v.Headers {
			callback.Header.Set(name, value)
		}
		proof, err := Provider{}.Verify(provider.Account{Settings: settings}, &callback)
		if proof != want || errors.Is(err, provider.ErrForged) != (want == payment.Unproven) {
			t.Errorf("%q with %v: %q, %v", v.Name, settings, proof, err)
		}
	}
	for _, v := range append(vectors.Webhook, vector{Name: "unsigned"}) {
		check(v, provider.Settings{signingSecret: vectors.Secret}, map[bool]payment.Proof{true: payment.BySignature}[v.Valid])
		check(v, provider.Settings{callbackKey: vectors.Basic.Key}, payment.Unproven)
		check(v, nil, payment.BySecretURL)
	}
	check(vectors.Basic, provider.Settings{callbackKey: vectors.Basic.Key}, payment.BySecretURL)
}

func FuzzCallback(f *testing.F) { providertest.Fuzz(f, Provider{}, account) }
