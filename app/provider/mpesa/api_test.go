package mpesa_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/providertest"
)

type vectors struct {
	Push   struct{ Timestamp, Password string } `json:"stk_password"`
	MSISDN struct {
		Hash string `json:"sha256_hex"`
	} `json:"c2b_v1_msisdn"`
}

func loadVectors(t *testing.T) (v vectors) {
	t.Helper()
	if err := json.Unmarshal(file(t, "vectors.json"), &v); err != nil {
		t.Fatal(err)
	}
	return v
}

// daraja gives out the sample token, and answers each call that bears it, given the call's fields.
func daraja(t *testing.T, answer func(fields map[string]string) (int, []byte)) *provider.Client {
	t.Helper()
	mux := http.NewServeMux()
	mux.Handle("GET /oauth/v1/generate", providertest.Answer(http.StatusOK, file(t, "token.json")))
	mux.HandleFunc("POST /", func(w http.ResponseWriter, r *http.Request) {
		var fields map[string]string
		if json.NewDecoder(r.Body).Decode(&fields) == nil && r.Header.Get("Authorization") == "Bearer EXAMPLEtoken0000000000000000" {
			providertest.Answer(answer(fields))(w, r)
		}
	})
	client := providertest.Client(t, p, full, mux)
	client.Now = func() time.Time { return nairobi(10, 16, 0) }
	return client
}

func always(t *testing.T, status int, body []byte) *provider.Client {
	t.Helper()
	return daraja(t, func(map[string]string) (int, []byte) { return status, body })
}

func pull(t *testing.T, client *provider.Client) (pulled []payment.Observation, err error) {
	t.Helper()
	keep := func(page []payment.Observation) error { pulled = append(pulled, page...); return nil }
	err = p.List(t.Context(), client, nairobi(0, 0, 0), nairobi(24, 0, 0), keep)
	return pulled, err
}

func TestPushLookUpsAreReadWithTheirValues(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		http   int
		body   []byte
		push   string
		status payment.Status
		reason string
	}{
		{200, file(t, "status-paid.json"), "1", payment.Succeeded, ""},
		{200, file(t, "status-pending.json"), "1", payment.Pending, ""},
		{500, file(t, "status-pending-500.json"), "1", payment.Pending, ""},
		{200, file(t, "status-pending.json", "4999", "7777"), "1", payment.Pending, ""},
		{200, file(t, "status-cancelled.json"), "2", payment.Cancelled, "Request cancelled by user"},
		{200, file(t, "status-1037.json"), "3", payment.Expired, "DS timeout user cannot be reached."},
	} {
		want := payment.Observation{Kind: payment.KindPayment, Status: test.status, Reason: test.reason,
			TransactionID: pushID(test.push)}
		got, err := p.LookUp(t.Context(), always(t, test.http, test.body), provider.Query{TransactionID: want.TransactionID})
		if err != nil || !reflect.DeepEqual(got, provider.Answer{Observations: []payment.Observation{want}}) {
			t.Errorf("%s: got %+v, %v", test.body, got, err)
		}
	}
}

func TestNoErrorIsAFailedPaymentOrAnEmptyListing(t *testing.T) {
	t.Parallel()
	paid := file(t, "status-paid.json")
	for client, want := range map[*provider.Client]provider.Cause{
		always(t, 500, file(t, "status-unknown-id.json")):                                                        provider.CauseNotFound,
		always(t, 400, []byte(`{"errorCode":"400.002.02","errorMessage":"Invalid CheckoutRequestID"}`)):          provider.CauseNotFound,
		always(t, 500, file(t, "status-wrong-credentials.json")):                                                 provider.CauseCredentials,
		always(t, 500, file(t, "status-wrong-credentials.json", "Wrong credentials", "Merchant does not exist")): provider.CauseCredentials,
		always(t, 404, file(t, "status-bad-token.json")):                                                         provider.CauseCredentials,
		always(t, 500, []byte(`{"errorCode":"500.003.02"}`)):                                                     provider.CauseRateLimited,
		always(t, 500, paid):             provider.CauseUnavailable,
		always(t, 200, []byte("<html>")): provider.CauseUnreadable,
		always(t, 200, paid[:150]):       provider.CauseUnreadable,
		always(t, 200, append(paid, bytes.Repeat([]byte("\n"), provider.MaxReply)...)): provider.CauseUnreadable,
		always(t, 200, file(t, "status-paid.json", `"ResultCode":"0",`, "")):           provider.CauseUnreadable,
		always(t, 200, file(t, "status-cancelled.json")):                               provider.CauseUnreadable, // another push
	} {
		if got, err := p.LookUp(t.Context(), client, provider.Query{TransactionID: pushID("1")}); provider.CauseOf(err) != want || got.Observations != nil {
			t.Errorf("got %v, %v; want %s", got, err, want)
		}
		if got, err := pull(t, client); provider.CauseOf(err) != want || got != nil {
			t.Errorf("pulled %v, %v; want %s", got, err, want)
		}
	}
}

func TestQueryBearsThePasswordAndSurvivesACancelledToken(t *testing.T) {
	t.Parallel()
	vector, refusal, paid := loadVectors(t).Push, file(t, "status-bad-token.json"), file(t, "status-paid.json")
	var calls atomic.Int32
	client := daraja(t, func(fields map[string]string) (int, []byte) {
		if calls.Add(1) == 1 || fields["Password"] != vector.Password || fields["Timestamp"] != vector.Timestamp {
			return http.StatusNotFound, refusal
		}
		return http.StatusOK, paid
	})
	if _, err := p.LookUp(t.Context(), client, provider.Query{TransactionID: pushID("1")}); err != nil || calls.Load() != 2 {
		t.Errorf("got %v after %d calls", err, calls.Load())
	}
}

func TestReceiptIsAskedAboutOnlyWithAnInitiator(t *testing.T) {
	t.Parallel()
	accepted, asked := file(t, "txstatus-accepted.json"), make(chan map[string]string, 1)
	client := daraja(t, func(fields map[string]string) (int, []byte) {
		asked <- fields
		return http.StatusOK, accepted
	})
	for _, q := range []provider.Query{{Receipt: "UCE0TEST01"}, {TransactionID: "UCE0TEST01"}} {
		if got, err := p.LookUp(t.Context(), client, q); err != nil || got.Observations != nil {
			t.Fatalf("%v: got %v, %v", q, got, err)
		}
		if f := <-asked; f["TransactionID"] != "UCE0TEST01" || f["PartyA"] != "600123" || f["ResultURL"] != client.CallbackURLs["result"] {
			t.Errorf("asked %v", f)
		}
	}
	delete(client.Settings, "initiator_name")
	for _, q := range []provider.Query{{Receipt: "UCE0TEST01"}, {Reference: "INV-1"}, {Kind: payment.KindPayout, TransactionID: "9b1f"}} {
		if _, err := p.LookUp(t.Context(), client, q); !errors.Is(err, provider.ErrCannotLookUp) {
			t.Errorf("%v: got %v", q, err)
		}
	}
}

func TestPullReadsNairobiTimesUntilAPageIsEmpty(t *testing.T) {
	t.Parallel()
	pages := map[string][]byte{"0": file(t, "pull-page.json"), "3": file(t, "pull-empty.json")}
	got, err := pull(t, daraja(t, func(fields map[string]string) (int, []byte) {
		if fields["StartDate"] != "2026-03-13 21:00:00" || fields["EndDate"] != "2026-03-15 00:00:01" {
			t.Errorf("asked %v", fields)
		}
		return http.StatusOK, pages[fields["OffSetValue"]]
	}))
	var want []payment.Observation
	for _, facts := range []payment.Facts{
		{Receipt: "UCE0TEST01", Reference: "INV-1001", Amount: kes(1500), PaidAt: paidPush.PaidAt, Payer: payment.Payer{Phone: "+254700000101", Name: "AMANI"}},
		{Receipt: "UCE0TEST02", Reference: "inv 1002", Amount: kes(700), PaidAt: nairobi(11, 20, 5), Payer: payment.Payer{Phone: "+254700000102", Name: "BARAKA"}},
		{Receipt: "UCE0TEST05", Reference: "INV-1005", Amount: kes(250), PaidAt: nairobi(12, 40, 9), Payer: payment.Payer{Phone: "+254700000103", Name: "CHIKU"}},
	} {
		want = append(want, payment.Observation{Kind: payment.KindPayment, Status: payment.Succeeded, Facts: facts})
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %s, %v", provider.FakeJSON(got), err)
	}
}

func TestPullThatRepeatsOrHasABadLineIsIncomplete(t *testing.T) {
	t.Parallel()
	for lines, edit := range map[int][]string{3: nil, 0: {"250.00", "n/a"}} {
		got, err := pull(t, always(t, 200, file(t, "pull-page.json", edit...)))
		if provider.CauseOf(err) != provider.CauseUnreadable || len(got) != lines {
			t.Errorf("%q: got %d lines, %v", edit, len(got), err)
		}
	}
}

func TestFakePlaysEachOutcomeOfAPush(t *testing.T) {
	t.Parallel()
	fake, sales := p.Fake(), &providertest.Sales{}
	own := provider.Account{Live: true, Settings: fake.Settings(true, "1")}
	client := providertest.Client(t, p, own, fake.API(own, sales))
	for i, status := range []payment.Status{payment.Pending, payment.Failed, payment.Cancelled, payment.Expired, payment.Succeeded} {
		sale := fake.Open(provider.Sale{Serial: strconv.Itoa(100000000000 + i), Amount: kes(1500), Phone: "+254700000101", Status: status, At: paidPush.PaidAt})
		sales.Put(sale)
		if got, err := p.LookUp(t.Context(), client, provider.Query{TransactionID: sale.TransactionID}); err != nil || got.Observations[0].Status != status {
			t.Errorf("%s: looked up %v, %v", status, got, err)
		}
		callback, sent := fake.Callback(own, sale)
		if sent != status.Final() {
			t.Fatalf("%s: callback sent: %t", status, sent)
		} else if !sent {
			continue
		}
		var want payment.Facts
		if status == payment.Succeeded {
			want = paidPush
			want.Receipt = sale.Receipt
		}
		want.TransactionID = sale.TransactionID
		proof, _ := p.Verify(own, &callback)
		if o := mustRead(t, own, callback.Route, callback.Body, proof).Observation; o.Status != status || o.Proof != payment.BySecretURL || !reflect.DeepEqual(o.Facts, want) {
			t.Errorf("%s: read %+v", status, o)
		}
	}
}

func TestFakeListsAndChecksEachCredential(t *testing.T) {
	t.Parallel()
	sales := &providertest.Sales{}
	for i := range 150 {
		sales.Put(p.Fake().Open(provider.Sale{Serial: strconv.Itoa(100000000000 + i), Amount: kes(1), Status: payment.Succeeded, At: paidPush.PaidAt}))
	}
	api := p.Fake().API(full, sales)
	client := providertest.Client(t, p, full, api)
	if got, err := pull(t, client); err != nil || len(got) != 150 || got[149].PaidAt != paidPush.PaidAt {
		t.Errorf("pulled %d, %v", len(got), err)
	}
	byReceipt := func(c *provider.Client) error {
		_, err := p.LookUp(t.Context(), c, provider.Query{Receipt: "UCE0TEST01"})
		return errors.Join(p.Probe(t.Context(), c), err)
	}
	if err := byReceipt(client); err != nil {
		t.Error(err)
	}
	for _, name := range []string{"shortcode", "consumer_key", "consumer_secret", "passkey", "security_credential"} {
		client = providertest.Client(t, p, full, api)
		client.Settings[name] = "1"
		if err := byReceipt(client); provider.CauseOf(err) != provider.CauseCredentials {
			t.Errorf("wrong %s: got %v", name, err)
		}
	}
}
