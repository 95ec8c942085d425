package paystack_test

import (
	"bytes"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/providertest"
)

// serve answers each path with its body, and any other with 404.
func serve(t *testing.T, bodies map[string][]byte) *provider.Client {
	t.Helper()
	mux := http.NewServeMux()
	for path, body := range bodies {
		mux.Handle(path, providertest.Answer(http.StatusOK, body))
	}
	return providertest.Client(t, p, account, mux)
}

func list(t *testing.T, client *provider.Client) (lines []payment.Observation, err error) {
	t.Helper()
	err = p.List(t.Context(), client, paidAt, paidAt.Add(time.Hour), func(page []payment.Observation) error {
		lines = append(lines, page...)
		return nil
	})
	return lines, err
}

func refundsOf(transaction string) []byte {
	return []byte(`{"status":true,"data":[{"id":1,"transaction":` + transaction + `,"amount":50,"status":"processed"}],"meta":{"page":1,"pageCount":1}}`)
}

func TestMetadataOfAnyShapeIsAcceptedInLookUpsAndListings(t *testing.T) {
	t.Parallel()
	for given, want := range map[string]string{`{"cart":7}`: `{"cart":7}`, `""`: "", `0`: "", `null`: ""} {
		client := serve(t, map[string][]byte{
			"/transaction/verify/order-1001": sample(t, "status-success.json", `"metadata":""`, `"metadata":`+given),
			"/transaction": []byte(`{"status":true,"meta":{"next":null},"data":[` +
				`{"status":"success","reference":"order-1001","amount":100,"currency":"GHS","metadata":` + given + `}]}`),
		})
		answer, lookUpErr := p.LookUp(t.Context(), client, provider.Query{TransactionID: "order-1001"})
		lines, listErr := list(t, client)
		both := slices.Concat(lines, answer.Observations)
		if err := errors.Join(lookUpErr, listErr); err != nil || len(both) != 2 || string(both[0].Metadata) != want || string(both[1].Metadata) != want {
			t.Errorf("%s: got %s, %v", given, provider.FakeJSON(both), err)
		}
	}
}

func TestLookUpsAreReadWithTheirValues(t *testing.T) {
	t.Parallel()
	const verify = "/transaction/verify/order-1001"
	byID, unpaid := provider.Query{TransactionID: "order-1001"}, order1001
	unpaid.Fee, unpaid.PaidAt = payment.Money{}, time.Time{}
	reversed := sample(t, "status-success.json", `"success"`, `"reversed"`)
	charge := func(status payment.Status, facts payment.Facts, reason string) payment.Observation {
		return payment.Observation{Kind: payment.KindPayment, Status: status, Facts: facts, Reason: reason}
	}
	for name, test := range map[string]struct {
		query  provider.Query
		bodies map[string][]byte
		want   payment.Observation
	}{
		"paid":          {byID, map[string][]byte{verify: sample(t, "status-success.json")}, charge(payment.Succeeded, order1001, "")},
		"metadata of 0": {byID, map[string][]byte{verify: sample(t, "status-success.json", `"metadata":""`, `"metadata":0`)}, charge(payment.Succeeded, order1001, "")},
		"abandoned":     {byID, map[string][]byte{verify: sample(t, "status-abandoned.json")}, charge(payment.Pending, unpaid, "")},
		"failed":        {byID, map[string][]byte{verify: sample(t, "status-failed.json")}, charge(payment.Failed, unpaid, "Declined")},
		"charged back":  {byID, map[string][]byte{verify: reversed, "/refund": refundsOf("9")}, charge(payment.Reversed, order1001, "")},
		"refunded":      {byID, map[string][]byte{verify: reversed, "/refund": refundsOf("5100000001")}, charge(payment.Unknown, order1001, "")},
		"by receipt": {
			provider.Query{Receipt: "5100000001"}, map[string][]byte{"/transaction/5100000001": sample(t, "status-success.json")},
			charge(payment.Succeeded, order1001, ""),
		},
		"a payout": {
			provider.Query{Kind: payment.KindPayout, TransactionID: payout.TransactionID},
			map[string][]byte{"/transfer/verify/": sample(t, "transfer-success.json", `"event":"transfer.success"`, `"status":true`, "success", "blocked")},
			payment.Observation{Kind: payment.KindPayout, Status: payment.Failed, Facts: payout},
		},
	} {
		want := provider.Answer{Observations: []payment.Observation{test.want}, Provisional: name == "failed"}
		if got, err := p.LookUp(t.Context(), serve(t, test.bodies), test.query); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %s, %v", name, provider.FakeJSON(got), err)
		}
	}
}

func TestBadRepliesSayNothingOfAPayment(t *testing.T) {
	t.Parallel()
	paid := sample(t, "status-success.json")
	for name, test := range map[string]struct {
		status int
		body   []byte
		want   provider.Cause
	}{
		"not found":       {400, sample(t, "status-not-found.json"), provider.CauseNotFound},
		"a bad key":       {400, []byte(`{"status":false,"message":"Invalid key"}`), provider.CauseCredentials},
		"HTML":            {200, []byte("<html>success</html>"), provider.CauseUnreadable},
		"500":             {500, paid, provider.CauseUnavailable},
		"429":             {429, paid, provider.CauseRateLimited},
		"truncated":       {200, paid[:len(paid)/2], provider.CauseUnreadable},
		"oversized":       {200, append(bytes.Repeat([]byte(" "), provider.MaxReply), paid...), provider.CauseUnreadable},
		"no data":         {200, []byte(`{"status":true,"data":null,"meta":{}}`), provider.CauseUnreadable},
		"another payment": {200, sample(t, "status-success.json", "order-1001", "order-9"), provider.CauseUnreadable},
	} {
		client := providertest.Client(t, p, account, providertest.Answer(test.status, test.body))
		answer, err := p.LookUp(t.Context(), client, provider.Query{TransactionID: "order-1001"})
		lines, listErr := list(t, client)
		if provider.CauseOf(err) != test.want || listErr == nil || len(answer.Observations)+len(lines) > 0 {
			t.Errorf("%s: got %v, %v and %v, %v", name, answer, err, lines, listErr)
		}
	}
}

func TestRefundsAndEmptyQueriesAreNotLookedUp(t *testing.T) {
	t.Parallel()
	for _, q := range []provider.Query{{}, {Kind: payment.KindRefund, TransactionID: "1"}} {
		if _, err := p.LookUp(t.Context(), serve(t, nil), q); !errors.Is(err, provider.ErrCannotLookUp) {
			t.Errorf("%v: got %v", q, err)
		}
	}
}

func TestListingFollowsCursorsAndPageNumbers(t *testing.T) {
	t.Parallel()
	last := sample(t, "list-offset.json")
	for next, first := range map[string][]byte{
		"dW5kZWZpbmVkOjUxMDAwMDAwMDE=": sample(t, "list-cursor.json"),
		"2":                            sample(t, "list-cursor.json", `"next":"dW5kZWZpbmVkOjUxMDAwMDAwMDE="`, `"page":1,"pageCount":2`),
	} {
		lines, err := list(t, providertest.Client(t, p, account, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body := first
			if r.FormValue("next")+r.FormValue("page") == next {
				body = last
			}
			providertest.Answer(http.StatusOK, body)(w, r)
		})))
		var want []payment.Observation
		for _, facts := range []payment.Facts{order1002, order1002, order1001} {
			want = append(want, payment.Observation{Kind: payment.KindPayment, Status: payment.Succeeded, Facts: facts})
		}
		if err != nil || !reflect.DeepEqual(lines, want) {
			t.Errorf("next %s: got %s, %v", next, provider.FakeJSON(lines), err)
		}
	}
}

func TestIncompleteListingIsAnError(t *testing.T) {
	t.Parallel()
	for name, body := range map[string][]byte{
		"a page that repeats": sample(t, "list-cursor.json"),
		"no paging":           sample(t, "list-offset.json", `"meta":`, `"other":`),
		"an unreadable line":  sample(t, "list-offset.json", "12550", `"many"`),
	} {
		if _, err := list(t, serve(t, map[string][]byte{"/transaction": body})); provider.CauseOf(err) != provider.CauseUnreadable {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestUnpaidLinesMakeNoPayment(t *testing.T) {
	t.Parallel()
	lines, err := list(t, serve(t, map[string][]byte{"/transaction": sample(t, "list-offset.json", `"success"`, `"failed"`)}))
	if err != nil || len(lines) != 2 || lines[0].Status != payment.Failed || lines[0].Placement != payment.PlaceIfKnown {
		t.Errorf("got %v, %v", lines, err)
	}
}

func TestFakeTellsOfASaleAsItWas(t *testing.T) {
	t.Parallel()
	fake, sales := p.Fake(), &providertest.Sales{}
	own := provider.Account{Settings: fake.Settings(false, "1")}
	client := providertest.Client(t, p, own, fake.API(own, sales))
	statuses := []payment.Status{payment.Succeeded, payment.Failed, payment.Pending}
	const count = 60 // more than a page
	for i := range count {
		// The reference is one that only works if it is escaped.
		sale := fake.Open(provider.Sale{
			Serial: strconv.Itoa(100000000000 + i), Reference: "../a b?c#" + strconv.Itoa(i), Status: statuses[i%3], At: paidAt,
			Amount: []payment.Money{ghs(12550), order1002.Amount}[i%2],
		})
		sales.Put(sale)
		answer, err := p.LookUp(t.Context(), client, provider.Query{TransactionID: sale.TransactionID})
		if err != nil {
			t.Fatal(err)
		}
		told := answer.Observations
		if callback, sent := fake.Callback(own, sale); sent != (sale.Status == payment.Succeeded) {
			t.Fatalf("%s: callback sent: %t", sale.Status, sent)
		} else if sent {
			proof, forged := p.Verify(own, &callback)
			reading, err := p.Read(own, &callback, proof)
			if forged != nil || err != nil || !reading.TestMode {
				t.Fatalf("got %v, %v, %v", reading, forged, err)
			}
			told = append(told, *reading.Observation)
		}
		for _, o := range told {
			if o.Status != sale.Status || o.Amount != sale.Amount || o.Reference != sale.Reference || o.Receipt != sale.Receipt {
				t.Errorf("%+v was told as %+v", sale, o)
			}
		}
	}
	if lines, err := list(t, client); err != nil || len(lines) != count {
		t.Errorf("listed %d, %v", len(lines), err)
	}
	if err := errors.Join(p.Check(own), p.Probe(t.Context(), client)); err != nil {
		t.Error(err)
	}
	if err := p.Probe(t.Context(), providertest.Client(t, p, account, fake.API(own, sales))); provider.CauseOf(err) != provider.CauseCredentials {
		t.Errorf("another key: got %v", err)
	}
}
