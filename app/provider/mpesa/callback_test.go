package mpesa_test

import (
	"bytes"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/mpesa"
	"github.com/pokea-gateway/pokea/app/provider/providertest"
)

var (
	p mpesa.Provider
	// bare has no API credentials, and full has them all.
	bare = provider.Account{Settings: provider.Settings{"shortcode": "600123", "other_shortcodes": "7000123, 7000124"}}
	full = provider.Account{Settings: provider.Settings{
		"shortcode": "600123", "consumer_key": "key", "consumer_secret": "secret", "passkey": "example-passkey-not-real",
		"initiator_name": "api", "security_credential": "credential", "validation": "registered",
	}}

	paidPush = payment.Facts{
		TransactionID: pushID("1"), Receipt: "UCE0TEST01", Amount: kes(1500), PaidAt: nairobi(10, 15, 22), Payer: payment.Payer{Phone: "+254700000101"},
	}
)

func kes(shillings int64) payment.Money {
	return payment.Money{Minor: shillings * 100, Currency: "KES"}
}

func nairobi(h, m, s int) time.Time { return time.Date(2026, 3, 14, h-3, m, s, 0, time.UTC) }

func pushID(n string) payment.TransactionID {
	return payment.TransactionID("ws_CO_1403202610150" + n + "123700000101")
}

// file returns a sample, with each pair of old and new text applied.
func file(t *testing.T, name string, pairs ...string) []byte {
	t.Helper()
	return []byte(strings.NewReplacer(pairs...).Replace(string(providertest.Sample(t, name))))
}

func mustRead(t *testing.T, account provider.Account, route string, body []byte, proof payment.Proof) provider.Reading {
	t.Helper()
	reading, err := p.Read(account, &provider.Callback{Route: route, Body: body}, proof)
	if err != nil {
		t.Fatalf("%s: %v", body, err)
	}
	return reading
}

func wantReading(t *testing.T, route string, body []byte, want provider.Reading) {
	t.Helper()
	if o := want.Observation; o != nil {
		if o.Proof = payment.BySecretURL; o.Kind == "" {
			o.Kind = payment.KindPayment
		}
	}
	if got := mustRead(t, bare, route, body, payment.BySecretURL); !reflect.DeepEqual(got, want) {
		t.Errorf("%s at %s:\n got %s\nwant %s", body, route, provider.FakeJSON(got), provider.FakeJSON(want))
	}
}

func TestPushResultsAreReadAtAnyURL(t *testing.T) {
	t.Parallel()
	unpaid := func(n string, status payment.Status, reason string) payment.Observation {
		return payment.Observation{Status: status, Reason: reason, TransactionID: pushID(n)}
	}
	for name, want := range map[string]payment.Observation{
		"stk-success.json":            {Status: payment.Succeeded, Facts: paidPush},
		"stk-success-no-balance.json": {Status: payment.Succeeded, Facts: paidPush},
		"stk-1032.json":               unpaid("2", payment.Cancelled, "Request cancelled by user"),
		"stk-1037.json":               unpaid("3", payment.Expired, "No response from user."),
		"stk-1019.json":               unpaid("4", payment.Expired, "Transaction has expired"),
		"stk-1.json":                  unpaid("5", payment.Failed, "The balance is insufficient for the transaction."),
		"stk-2001.json":               unpaid("6", payment.Failed, "The initiator information is invalid."),
	} {
		for _, route := range p.Spec().Callbacks.Routes {
			wantReading(t, route, file(t, name), provider.Reading{Type: "stk.result", Observation: &want})
		}
	}
	wantReading(t, "stk", file(t, "stk-1032.json", ":1032", `:"NEW_CODE"`), provider.Reading{
		Type: "stk.result", Observation: new(unpaid("2", payment.Failed, "Request cancelled by user")),
	})
}

func TestPushAwaitsALookUpWhereOneIsPossible(t *testing.T) {
	t.Parallel()
	for proof, hint := range map[payment.Proof]bool{payment.BySecretURL: true, payment.ByPerson: false} {
		if o := mustRead(t, full, "stk", file(t, "stk-success.json"), proof).Observation; o.Proof != proof || o.StatusIsHint != hint {
			t.Errorf("by %s: got %+v", proof, o)
		}
	}
}

func TestConfirmationsNeverShowAHashedOrMaskedPhone(t *testing.T) {
	t.Parallel()
	paid := func(receipt payment.Receipt, reference string, shillings int64, at time.Time, name string) provider.Reading {
		facts := payment.Facts{Receipt: receipt, Reference: reference, Amount: kes(shillings), PaidAt: at, Payer: payment.Payer{Name: name}}
		return provider.Reading{Type: "c2b.confirmation", Observation: &payment.Observation{Status: payment.Succeeded, Facts: facts}}
	}
	masked := paid("UCE0TEST02", "inv 1002", 700, nairobi(11, 20, 5), "BARAKA")
	for name, want := range map[string]provider.Reading{
		"c2b-confirmation-v1-hashed.json":    paid("UCE0TEST01", "INV-1001", 1500, nairobi(10, 15, 22), "AMANI"),
		"c2b-confirmation-v2-masked.json":    masked,
		"c2b-confirmation-till.json":         paid("UCE0TEST03", "", 50, nairobi(11, 45, 10), "CHIKU"),
		"c2b-confirmation-org-transfer.json": paid("UCE0TEST04", "INV-1004", 2000, nairobi(12, 5, 40), "SAMPLE SUPPLIES LIMITED"),
	} {
		wantReading(t, "confirmation", file(t, name), want)
	}
	for msisdn, phone := range map[string]payment.Phone{"25470****149": "", loadVectors(t).MSISDN.Hash: "", "254700000102": "+254700000102"} {
		masked.Observation.Payer.Phone = phone
		wantReading(t, "confirmation", file(t, "c2b-confirmation-v2-masked.json", "2547 ***** 102", msisdn), masked)
	}
}

func TestResultsAreToldApartByTheirShape(t *testing.T) {
	t.Parallel()
	const payoutID = "9b1f-4c77-a3d0-52e8c6f1b0d7200301"
	notice, statusNotice := provider.Reading{Type: "result", Notice: true}, provider.Reading{Type: "status.result", Notice: true}
	told := func(label string, o payment.Observation) provider.Reading {
		return provider.Reading{Type: label, Observation: &o, Notice: label == "status.result"}
	}
	payout := payment.Observation{Kind: payment.KindPayout, Status: payment.Succeeded,
		TransactionID: payoutID, Receipt: "UCE0TEST07", Amount: kes(500), PaidAt: nairobi(14, 48, 52)}
	dalila := payment.Payer{Phone: "+254700000104", Name: "DALILA MFANO"}
	withPayee, moneyIn := payout, payment.Observation{Status: payment.Succeeded, Placement: payment.PlaceIfKnown, Facts: payout.Facts}
	withPayee.Payer, moneyIn.Payer, moneyIn.TransactionID = dalila, dalila, ""
	reversed := payment.Facts{Receipt: "UCE0TEST02"}
	const us, her = "600123 - EXAMPLE TRADERS LTD", "254700000104 - DALILA MFANO"

	for _, test := range []struct {
		body []byte
		want provider.Reading
	}{
		{file(t, "b2c-success.json"), told("b2c.result", withPayee)},
		{file(t, "b2c-success.json", `"ResultType":0`, `"ResultType":1`), notice},
		{file(t, "b2c-2001.json"), told("b2c.result", payment.Observation{
			Kind: payment.KindPayout, Status: payment.Failed, Reason: "The initiator information is invalid.",
			TransactionID: "9b1f-4c77-a3d0-52e8c6f1b0d7200302",
		})},
		{file(t, "b2c-2001.json", "b2cresults", "other"), notice},
		{file(t, "reversal-success.json"), told("reversal.result", payment.Observation{Status: payment.Reversed, Facts: reversed})},
		{
			file(t, "reversal-success.json", "CreditParty", "DebitParty", "DebitParty", "CreditParty"),
			told("reversal.result", payment.Observation{Kind: payment.KindPayout, Status: payment.Reversed, Facts: reversed}),
		},
		{file(t, "reversal-success.json", "UCE0TEST02", "MBN0000000"), provider.Reading{Type: "reversal.result", Notice: true}},
		{file(t, "reversal-failed.json"), notice},
		{file(t, "txstatus-result.json"), told("status.result", payout)},
		{file(t, "txstatus-result.json", "Completed", "Cancelled"), told("status.result", payment.Observation{
			Kind: payment.KindPayout, Status: payment.Failed, Reason: "Cancelled", TransactionID: payoutID,
		})},
		{file(t, "txstatus-result.json", "Business Payment to Customer", "Withdrawal"), statusNotice},
		{file(t, "txstatus-result.json", "DebitPartyName", "Other"), statusNotice},
		{file(t, "txstatus-result.json", us, her, her, us), told("status.result", moneyIn)},
		{file(t, "txstatus-result.json", us, her, her, "600999 - ANOTHER SHOP"), statusNotice},
		{file(t, "txstatus-result.json", us, her, her, us, "UCE0TEST07", "UCE0000000"), statusNotice},
	} {
		wantReading(t, "result", test.body, test.want)
	}
	wantReading(t, "timeout", file(t, "b2c-2001.json"), provider.Reading{Type: "timeout", Notice: true})
	wantReading(t, "timeout", []byte("<xml/>"), provider.Reading{Type: "timeout"})
}

func TestValidationIsAQuestionAndNeverAPayment(t *testing.T) {
	t.Parallel()
	body := file(t, "c2b-validation.json")
	wantReading(t, "validation", body, provider.Reading{Type: "c2b.validation"})
	want := provider.Reading{Type: "c2b.validation", Question: &provider.Question{Reference: "inv 1002"}}
	if got := mustRead(t, full, "validation", body, payment.Unproven); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestRepliesAreThoseDarajaExpects(t *testing.T) {
	t.Parallel()
	validation := &provider.Callback{Route: "validation"}
	for want, got := range map[string][]byte{
		string(bytes.TrimSpace(file(t, "ack-validation-accept.json"))): p.Reply(validation, true),
		`{"ResultCode":"C2B00012","ResultDesc":"Rejected"}`:            p.Reply(validation, false),
		`{"ResultCode":0,"ResultDesc":"Accepted"}`:                     p.Reply(&provider.Callback{Route: "stk"}, true),
	} {
		if string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestDoubtfulBodiesAreUnreadable(t *testing.T) {
	t.Parallel()
	for _, callback := range []provider.Callback{
		{Route: "stk", Body: file(t, "c2b-validation.json")},
		{Route: "", Body: file(t, "c2b-confirmation-till.json")},
		{Route: "confirmation", Body: file(t, "c2b-confirmation-till.json", `"50.00"`, `""`)},
		{Route: "confirmation", Body: []byte("{}")},
		{Route: "stk", Body: file(t, "stk-success.json", `"ResultCode":0,`, "")},
		{Route: "stk", Body: file(t, "stk-success.json", "1500.00", "-1")},
		{Route: "stk", Body: file(t, "stk-success.json")[:200]},
	} {
		if _, err := p.Read(bare, &callback, payment.BySecretURL); err == nil {
			t.Errorf("%s at %q was read", callback.Body, callback.Route)
		}
	}
}

func TestLiveCallbackFromElsewhereIsHeld(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		live           bool
		networks, from string
		want           payment.Proof
	}{
		{false, "", "192.0.2.1", payment.BySecretURL},
		{true, "", "::ffff:196.201.214.200", payment.BySecretURL},
		{true, "", "196.201.214.201", payment.Unproven},
		{true, "192.0.2.0/24", "192.0.2.1", payment.BySecretURL},
		{true, "192.0.2.0/24", "196.201.214.200", payment.Unproven},
	} {
		account := provider.Account{Live: test.live, Settings: provider.Settings{"source_networks": test.networks}}
		if got, err := p.Verify(account, &provider.Callback{From: netip.MustParseAddr(test.from)}); got != test.want || err != nil {
			t.Errorf("%+v: got %q, %v", test, got, err)
		}
	}
	for route, name := range map[string]string{"stk": "stk-success.json", "confirmation": "c2b-confirmation-till.json", "result": "txstatus-result.json"} {
		got := mustRead(t, bare, route, file(t, name), payment.Unproven)
		if got.Doubt != provider.DoubtAddress || got.Observation.Proof != payment.Unproven || got.Notice {
			t.Errorf("%s: got %s", name, provider.FakeJSON(got))
		}
	}
}

func TestPaymentToAnotherShortcodeIsHeldUntilAPersonReleasesIt(t *testing.T) {
	t.Parallel()
	body := file(t, "c2b-confirmation-till.json")
	held := mustRead(t, full, "confirmation", body, payment.BySecretURL)
	if o := held.Observation; held.Doubt != provider.DoubtAccount || o.Proof != payment.Unproven || o.Placement != payment.PlaceIfKnown {
		t.Errorf("got %s", provider.FakeJSON(held))
	}
	released := mustRead(t, full, "confirmation", body, payment.ByPerson)
	if o := released.Observation; released.Doubt != "" || o.Proof != payment.ByPerson || o.Placement != payment.PlaceAnywhere {
		t.Errorf("got %s", provider.FakeJSON(released))
	}
}

func TestCheckNamesTheSettingAtFault(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]provider.Settings{
		"shortcode": {"shortcode": "600123, 600124"}, "other_shortcodes": {"other_shortcodes": "1, till 2"},
		"consumer_secret": {"consumer_key": "k"}, "consumer_key": {"passkey": "k"}, "security_credential": {"initiator_name": "api"},
	} {
		if e, ok := fault.As(p.Check(provider.Account{Settings: settings})); !ok || e.Field != "settings."+name {
			t.Errorf("%s: got %v", name, e)
		}
	}
	if p.Check(bare) != nil || p.Check(full) != nil {
		t.Error("good settings are refused")
	}
}

func FuzzCallback(f *testing.F) { providertest.Fuzz(f, p, full) }
