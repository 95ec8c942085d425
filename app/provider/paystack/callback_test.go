package paystack_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/paystack"
	"github.com/pokea-gateway/pokea/app/provider/providertest"
)

var (
	p       paystack.Provider
	account = provider.Account{Live: true, Currency: "GHS", Country: "GH", Settings: provider.Settings{"secret_key": "example-paystack-secret"}}
	paidAt  = time.Date(2026, 3, 14, 9, 15, 2, 0, time.UTC)

	order1001 = payment.Facts{TransactionID: "order-1001", Receipt: "5100000001", Reference: "order-1001", Amount: ghs(12550), Fee: ghs(245), PaidAt: paidAt}
	order1002 = payment.Facts{
		TransactionID: "order-1002", Receipt: "5100000002", Reference: "order-1002", PaidAt: paidAt,
		Amount: payment.Money{Minor: 5000, Currency: "XOF"}, Fee: payment.Money{Minor: 98, Currency: "XOF"},
		Metadata: json.RawMessage(`{"order_id":"1002","note":"Café & thé <2>","referrer":"https://shop.example.com/pay"}`),
	}
	payout = payment.Facts{
		TransactionID: "payout-2026-03-14-0001", Receipt: "870000001", Reference: "payout-2026-03-14-0001",
		Amount: ghs(30000), Fee: ghs(100), Payer: payment.Payer{Phone: "+233550000001", Name: "Ama Example"},
	}
)

func ghs(minor int64) payment.Money { return payment.Money{Minor: minor, Currency: "GHS"} }

// sample returns a file with each old text replaced by the new one after it.
func sample(tb testing.TB, name string, edits ...string) []byte {
	tb.Helper()
	return []byte(strings.NewReplacer(edits...).Replace(string(providertest.Sample(tb, name))))
}

func read(body []byte) (provider.Reading, error) {
	return p.Read(account, &provider.Callback{Body: body}, payment.BySignature)
}

func TestCallbacksAreReadWithTheirValues(t *testing.T) {
	t.Parallel()
	signed := func(kind payment.Kind, status payment.Status, facts payment.Facts) *payment.Observation {
		return &payment.Observation{Kind: kind, Status: status, Facts: facts, Proof: payment.BySignature}
	}
	paid := func(facts payment.Facts) provider.Reading {
		return provider.Reading{Type: "charge.success", Observation: signed(payment.KindPayment, payment.Succeeded, facts)}
	}
	refund := func(id payment.TransactionID, aliases ...string) provider.Reading {
		o := signed(payment.KindRefund, payment.Succeeded, payment.Facts{TransactionID: id, RefundOf: "order-1001", Reference: "order-1001", Amount: ghs(5000)})
		o.Aliases = aliases
		return provider.Reading{Type: "refund.processed", Observation: o}
	}
	transfer := func(event string, status payment.Status) provider.Reading {
		return provider.Reading{Type: event, Observation: signed(payment.KindPayout, status, payout)}
	}
	notice := func(event string) provider.Reading { return provider.Reading{Type: event, Notice: true} }
	withMetadata, withLongID, inTest := order1001, order1001, paid(order1001)
	withMetadata.Metadata, withLongID.Receipt, inTest.TestMode = json.RawMessage(`{"cart":7}`), "18446744073709551615", true

	for name, test := range map[string]struct {
		body []byte
		want provider.Reading
	}{
		"a charge": {sample(t, "charge-success.json"), paid(order1001)},
		"francs":   {sample(t, "charge-success-xof.json"), paid(order1002)},
		"a fraction of a franc is dropped, and rounded in a fee": {sample(t, "charge-success-xof.json", "500000,", "500099,", "9800", "9750"), paid(order1002)},
		"fees on the payer": {sample(t, "charge-success-fees-on-payer.json"), paid(payment.Facts{
			TransactionID: "order-1003", Receipt: "5100000003", Reference: "order-1003", PaidAt: paidAt,
			Amount: payment.Money{Minor: 101523, Currency: "KES"}, Fee: payment.Money{Minor: 1523, Currency: "KES"},
		})},
		"null metadata":        {sample(t, "charge-success.json", `"metadata":""`, `"metadata":null`), paid(order1001)},
		"metadata in a string": {sample(t, "charge-success.json", `"metadata":""`, `"metadata":"{\"cart\":7}"`), paid(withMetadata)},
		"a 64-bit id":          {sample(t, "charge-success.json", "5100000001", "18446744073709551615"), paid(withLongID)},
		"an odd customer":      {sample(t, "charge-success.json", `"first_name":null`, `"first_name":[]`), paid(order1001)},
		"test mode":            {sample(t, "charge-success.json", `"live"`, `"test"`), inTest},

		"a refund":             {sample(t, "refund-processed.json"), refund("100000000001")},
		"a refund with an id":  {sample(t, "refund-processed.json", `"100000000001"`, `null,"id":77,"transaction":5100000001`), refund("77")},
		"a refund with no id":  {sample(t, "refund-processed.json", `"100000000001"`, "null"), refund("", "order-1001:5000")},
		"a pending refund":     {sample(t, "refund-pending.json"), notice("refund.pending")},
		"a failed refund":      {sample(t, "refund-failed.json"), notice("refund.failed")},
		"a transfer":           {sample(t, "transfer-success.json"), transfer("transfer.success", payment.Succeeded)},
		"a failed transfer":    {sample(t, "transfer-success.json", "success", "failed"), transfer("transfer.failed", payment.Failed)},
		"a reversed transfer":  {sample(t, "transfer-reversed.json"), transfer("transfer.reversed", payment.Reversed)},
		"a dispute won":        {sample(t, "dispute-resolve.json", "reversed", "success"), notice("charge.dispute.resolve")},
		"a dispute opened":     {sample(t, "dispute-resolve.json", "dispute.resolve", "dispute.create"), notice("charge.dispute.create")},
		"an unknown success":   {sample(t, "charge-success.json", "charge.success", "paymentrequest.success"), notice("paymentrequest.success")},
		"data of another kind": {[]byte(`{"event":"subscription.expiring_cards","data":[{"amount":{}}]}`), notice("subscription.expiring_cards")},
		"a dispute lost": {sample(t, "dispute-resolve.json"), provider.Reading{
			Type: "charge.dispute.resolve", Notice: true, Observation: signed(payment.KindPayment, payment.Reversed, order1001),
		}},
	} {
		if got, err := read(test.body); err != nil || !reflect.DeepEqual(got, test.want) {
			t.Errorf("%s: got %s, %v; want %s", name, provider.FakeJSON(got), err, provider.FakeJSON(test.want))
		}
	}
}

func TestChargeWithoutASureAmountOrIDIsUnreadable(t *testing.T) {
	t.Parallel()
	for _, edit := range [][]string{
		{"12550", "-1"}, {"12550", "125.5"}, {"12550", "null"}, {"12550", "{}"}, {"12550", "9999999999999999999"},
		{"GHS", "???"}, {`"order-1001"`, "null"}, {"}}}", ""},
	} {
		if got, err := read(sample(t, "charge-success.json", edit...)); err == nil {
			t.Errorf("%q was read as %s", edit, provider.FakeJSON(got))
		}
	}
}

func TestSignatureVectors(t *testing.T) {
	t.Parallel()
	var file struct {
		Vectors []struct {
			Name, Body string
			Headers    map[string]string
			Valid      bool
		}
	}
	if err := json.Unmarshal(sample(t, "vectors.json"), &file); err != nil || len(file.Vectors) == 0 {
		t.Fatalf("no vectors: %v", err)
	}
	for _, v := range file.Vectors {
		header := http.Header{}
		header.Set("x-paystack-signature", v.Headers["x-paystack-signature"])
		proof, err := p.Verify(account, &provider.Callback{Header: header, Body: []byte(v.Body)})
		if (proof == payment.BySignature) != v.Valid || errors.Is(err, provider.ErrForged) == v.Valid {
			t.Errorf("%s: got %q, %v", v.Name, proof, err)
		}
	}
}

func TestAuthorisationCodesAreHidden(t *testing.T) {
	t.Parallel()
	whole := sample(t, "charge-success.json")
	if got, want := p.Redact(whole), sample(t, "charge-success.json", "AUTH_example001", provider.Redacted); !bytes.Equal(got, want) {
		t.Errorf("got %s", got)
	}
	for _, body := range []string{`{"authorization_code" : "example001`, `{"metadata":"{\"authorization_code\":\"AUTH_example001\"}"}`} {
		if got := p.Redact([]byte(body)); bytes.Contains(got, []byte("example001")) {
			t.Errorf("got %s", got)
		}
	}
}

func TestKeyOfTheWrongKindIsRefused(t *testing.T) {
	t.Parallel()
	for key, allowed := range map[string]map[bool]bool{
		"sk_live_1": {true: true}, "sk_test_1": {false: true}, "pk_live_1": {}, "other": {true: true, false: true},
	} {
		for _, live := range []bool{true, false} {
			err := p.Check(provider.Account{Live: live, Settings: provider.Settings{"secret_key": key}})
			if fault.Is(err, fault.KindInvalid) == allowed[live] {
				t.Errorf("%s, live %t: got %v", key, live, err)
			}
		}
	}
}

func TestReferenceAloneIsTheTransactionID(t *testing.T) {
	t.Parallel()
	for given, want := range map[payment.TransactionID]payment.TransactionID{"": "order-1", "try-2": "try-2"} {
		r := provider.Registration{TransactionID: given, Reference: "order-1"}
		if err := p.Register(account, &r); err != nil || r.TransactionID != want {
			t.Errorf("given %q: got %q, %v", given, r.TransactionID, err)
		}
	}
}

func FuzzCallback(f *testing.F) { providertest.Fuzz(f, p, account) }

func BenchmarkRead(b *testing.B) {
	body := sample(b, "charge-success.json")
	b.ReportAllocs()
	for b.Loop() {
		if _, err := read(body); err != nil {
			b.Fatal(err)
		}
	}
}
