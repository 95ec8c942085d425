package airtel

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/providertest"
)

const key = "example-callback-key-not-real-01"

var account = provider.Account{Currency: "UGX", Settings: provider.Settings{clientID: "id", clientSecret: "secret", privateKey: key}}

func outcome(id payment.TransactionID, receipt payment.Receipt, status payment.Status, reason string) payment.Observation {
	return payment.Observation{TransactionID: id, Receipt: receipt, Status: status, Reason: reason}
}

func receive(t *testing.T, body []byte) (*payment.Observation, error) {
	callback := &provider.Callback{Body: body}
	proof, err := Provider{}.Verify(account, callback)
	if err != nil {
		t.Fatalf("%s was refused: %v", body, err)
	}
	reading, err := Provider{}.Read(account, callback, proof)
	return reading.Observation, err
}

func TestCallbacksAreRead(t *testing.T) {
	t.Parallel()
	signed := outcome("ORD1001A", "100000000001", payment.Succeeded, "")
	signed.Proof = payment.BySignature
	for sample, want := range map[string]payment.Observation{
		"callback-success-hash.json":       signed,
		"callback-success.json":            outcome("ORD1001A", "100000000001", payment.Succeeded, ""),
		"callback-success-documented.json": outcome("ORD1002A", "MP260314.1015.X00002", payment.Succeeded, ""),
		"callback-failed.json":             outcome("ORD1003A", "100000000003", payment.Failed, "DP00800001007"),
		"callback-failed-no-receipt.json":  outcome("ORD1004A", "", payment.Failed, "DP008001013"),
	} {
		if got, err := receive(t, providertest.Sample(t, sample)); err != nil || !reflect.DeepEqual(got, &want) {
			t.Errorf("%s: %+v, %v", sample, got, err)
		}
	}
}

func TestASignedSuccessWithAnotherProductsCodeIsNotBelieved(t *testing.T) {
	t.Parallel()
	for code, want := range map[string]payment.Status{"DP00800001001": payment.Succeeded, "DP008001001": payment.Succeeded, "DP00900001001": payment.Unknown} {
		signed := `{"transaction":{"status_code":"TS","code":"` + code + `","airtel_money_id":"100000000009","id":"SALARY7"}`
		got, err := receive(t, []byte(signed+`,"hash":"`+hashOf(key, []byte(signed+"}"))+`"}`))
		if err != nil || got.Status != want || got.IsHint() != (want == payment.Unknown) {
			t.Errorf("%s: %+v, %v", code, got, err)
		}
	}
}

func TestOnlyAMatchingHashLiftsACallbackAboveAHint(t *testing.T) {
	t.Parallel()
	type vector struct {
		Name, Reading, Body string
		Valid               bool
	}
	var file struct{ Vectors []vector }
	if err := json.Unmarshal(providertest.Sample(t, "vectors.json"), &file); err != nil || len(file.Vectors) == 0 {
		t.Fatal("no vectors: ", err)
	}
	const spaced = `{"transaction": {"id": "A", "status_code": "TS"}`
	asReceived := vector{"spaces signed", "A", spaced + `, "hash": "` + hashOf(key, []byte(spaced+"}")) + `"}`, true}
	for _, v := range append(file.Vectors, asReceived) {
		// Reading C, which sorts the keys, is one library's accident and is left to a look-up.
		if got, err := receive(t, []byte(v.Body)); err != nil || got.IsHint() == (v.Valid && v.Reading != "C") {
			t.Errorf("%s: %+v, %v", v.Name, got, err)
		}
	}
}

func TestASignedTransactionCannotVouchForAnother(t *testing.T) {
	t.Parallel()
	const genuine, forged = `{"id":"A","status_code":"TS"}`, `{"id":"B","status_code":"TS"}`
	for _, name := range []string{"transaction", "Transaction", `tran\u0073action`, "tranſaction"} {
		for _, pair := range [][2]string{{genuine, forged}, {forged, genuine}, {"null", genuine}} {
			body := fmt.Sprintf(`{"transaction":%s,"hash":%q,"%s":%s}`, pair[0], hashOf(key, []byte(genuine)), name, pair[1])
			if got, err := receive(t, []byte(body)); err == nil {
				t.Errorf("%s: %+v", body, got)
			}
		}
	}
}

func TestTheFakeSignsEveryCallbackButAFailureStaysAHint(t *testing.T) {
	t.Parallel()
	for status, want := range map[payment.Status]payment.Proof{payment.Succeeded: payment.BySignature, payment.Failed: payment.Unproven} {
		callback, _ := fake{}.Callback(account, fake{}.Open(provider.Sale{Serial: "123456789012", Status: status}))
		proof, _ := Provider{}.Verify(account, &callback)
		if got, err := receive(t, callback.Body); err != nil || proof != payment.BySignature || got.Status != status || got.Proof != want {
			t.Errorf("%s verified by %q: %+v, %v", status, proof, got, err)
		}
	}
}

func FuzzCallback(f *testing.F) { providertest.Fuzz(f, Provider{}, account) }
