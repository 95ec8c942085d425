package moovgabon

import (
	"bytes"
	"net/netip"
	"strings"
	"testing"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/internal/sampletest"
	"github.com/pokea-gateway/pokea/app/provider/providertest"
)

func receive(networks string, callback provider.Callback) (provider.Reading, error) {
	account := provider.Account{Currency: "XAF", Settings: provider.Settings{sourceNetworks: networks}}
	proof, err := Provider{}.Verify(account, &callback)
	if err != nil {
		return provider.Reading{}, err
	}
	return Provider{}.Read(account, &callback, proof)
}

func TestEverySampleIsRead(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]provider.Reading{
		"gabon-result-success.xml": {Type: "Result", Observation: &payment.Observation{
			TransactionID: "order-1042", Receipt: "DCE0EXMPL1", Status: payment.Succeeded,
			Proof: payment.BySecretURL, Placement: payment.PlaceIfKnown, Echo: payment.Digest("AG_20260314_00000000000000000a01"),
		}},
		"gabon-result-failed.assumed.xml": {Type: "Result", Observation: &payment.Observation{
			TransactionID: "order-1043", Status: payment.Failed, Reason: "Placeholder: real failure codes and texts are not known.",
			Proof: payment.BySecretURL, Placement: payment.PlaceIfKnown, Echo: payment.Digest("AG_20260314_00000000000000000a02"),
		}},
		"gabon-search-response.xml": {Type: "SearchTransactionByExtIDResult"},
	} {
		got, err := receive("", provider.Callback{Body: providertest.Sample(t, name)})
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
		sampletest.Same(t, name, got, want)
	}
}

func TestADamagedResultIsNeitherPaidNorFailed(t *testing.T) {
	t.Parallel()
	const code = "<res:ResultCode>0</res:ResultCode>"
	for _, edit := range [][2]string{
		{code, ""}, {code, code + "<res:ResultCode>1</res:ResultCode>"}, {"DCE0EXMPL1", ""}, {"order-1042", ""}, {"</soapenv:Envelope>", ""},
	} {
		body := strings.ReplaceAll(string(providertest.Sample(t, "gabon-result-success.xml")), edit[0], edit[1])
		if got, err := receive("", provider.Callback{Body: []byte(body)}); err == nil {
			t.Errorf("%q: got %+v", edit, got.Observation)
		}
	}
}

func TestACallbackFromOutsideTheListedNetworksIsHeld(t *testing.T) {
	t.Parallel()
	for from, held := range map[string]bool{"192.0.2.7": false, "::ffff:192.0.2.7": false, "198.51.100.1": true} {
		got, err := receive("192.0.2.0/24", provider.Callback{From: netip.MustParseAddr(from), Body: providertest.Sample(t, "gabon-result-success.xml")})
		if err != nil || (got.Doubt == provider.DoubtAddress) != held || got.Observation.IsHint() != held {
			t.Errorf("%s: got %+v, %v", from, got, err)
		}
	}
}

func TestTheFakesCallbackEchoesOnlyTheRegisteredConversation(t *testing.T) {
	t.Parallel()
	sale := sampletest.Sale(Provider{}, "100000000001", payment.Succeeded)
	sale.TransactionID = "a<&>b"
	registration := provider.Registration{Details: sale.Details}
	sampletest.Refuses(t, Provider{}.Register(provider.Account{}, &registration), "")
	for conversation, matches := range map[string]bool{sale.Details[conversationID]: true, "AG_other": false, "": false} {
		sale.Details = provider.Settings{conversationID: conversation}
		callback, _ := fake{}.Callback(provider.Account{}, sale)
		got, err := receive("", callback)
		if o := got.Observation; err != nil || o.TransactionID != sale.TransactionID || o.Receipt != sale.Receipt || o.Echo == "" || (o.Echo == registration.Echo) != matches {
			t.Errorf("%q: got %+v, %v", conversation, o, err)
		}
	}
}

func TestThePayersBalancesAreHiddenWhereverTheBodyIsCut(t *testing.T) {
	t.Parallel()
	body := providertest.Sample(t, "gabon-result-success.xml")
	for cut := 0; cut < bytes.Index(body, []byte("DebitBalance")); cut += 17 {
		for _, part := range [][]byte{body[cut:], body[:len(body)-cut]} {
			if shown := string(Provider{}.Redact(part)); strings.Contains(shown, "1250") || strings.Contains(shown, "100000000000000001") {
				t.Fatalf("shown: %s", shown)
			}
		}
	}
	if got, err := receive("", provider.Callback{Body: Provider{}.Redact(body)}); err != nil || got.Observation.Receipt != "DCE0EXMPL1" {
		t.Errorf("the rest is not kept: %+v, %v", got, err)
	}
}

func FuzzCallback(f *testing.F) { providertest.Fuzz(f, Provider{}, provider.Account{Currency: "XAF"}) }
