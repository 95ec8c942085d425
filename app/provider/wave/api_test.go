package wave_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strconv"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/providertest"
)

func answering(t *testing.T, status int, body []byte) *provider.Client {
	t.Helper()
	return providertest.Client(t, p, account, providertest.Answer(status, body))
}

// listUntil lists from the morning of the samples' day.
func listUntil(t *testing.T, client *provider.Client, to time.Time) ([]payment.Observation, error) {
	t.Helper()
	var all []payment.Observation
	err := p.List(t.Context(), client, at(9, 0, 0), to, func(lines []payment.Observation) error {
		all = append(all, lines...)
		return nil
	})
	return all, err
}

func TestLookUpsAreReadWithTheirValues(t *testing.T) {
	t.Parallel()
	unpaid := func(id payment.TransactionID, status payment.Status, reason string) payment.Observation {
		facts := payment.Facts{TransactionID: id, Reference: "order-1042", Amount: xof(5000)}
		return payment.Observation{Kind: payment.KindPayment, Status: status, Reason: reason, Facts: facts}
	}
	paid := payment.Observation{Kind: payment.KindPayment, Status: payment.Succeeded, Facts: checkout}
	expired, byID := unpaid("cos-2ex4mp1e0100c", payment.Expired, ""), provider.Query{TransactionID: checkout.TransactionID}
	for _, test := range []struct {
		file  string
		query provider.Query
		uri   string
		want  []payment.Observation
	}{
		{"status-paid.json", byID, "/cos-2ex4mp1e0100a", []payment.Observation{paid}},
		{"status-paid.json", provider.Query{Receipt: checkout.Receipt}, "?transaction_id=T_EXAMPLE2AAAA3BBB", []payment.Observation{paid}},
		{"status-paid.json", provider.Query{TransactionID: "T_EXAMPLE2AAAA3BBB"}, "?transaction_id=T_EXAMPLE2AAAA3BBB", []payment.Observation{paid}},
		{"status-pending.json", byID, "/cos-2ex4mp1e0100a", []payment.Observation{unpaid(byID.TransactionID, payment.Pending, "")}},
		{"status-open-after-failed-attempt.assumed.json", byID, "/cos-2ex4mp1e0100a", []payment.Observation{unpaid(byID.TransactionID, payment.Pending, "insufficient-funds")}},
		{"status-expired.assumed.json", provider.Query{TransactionID: expired.TransactionID}, "/cos-2ex4mp1e0100c", []payment.Observation{expired}},
		{"search-two-results.json", provider.Query{Reference: "order-1042"}, "/search?client_reference=order-1042", []payment.Observation{expired, paid}},
	} {
		answer := providertest.Answer(http.StatusOK, edited(t, test.file))
		client := providertest.Client(t, p, account, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.RequestURI == "/v1/checkout/sessions"+test.uri {
				answer(w, r)
			}
		}))
		if got, err := p.LookUp(t.Context(), client, test.query); err != nil || !reflect.DeepEqual(got.Observations, test.want) {
			t.Errorf("%s at %s: got %s, %v", test.file, test.uri, provider.FakeJSON(got), err)
		}
	}
}

func TestBadRepliesSayNothingOfAPayment(t *testing.T) {
	t.Parallel()
	paid := edited(t, "status-paid.json")
	for want, clients := range map[provider.Cause][]*provider.Client{
		provider.CauseNotFound:    {answering(t, 404, edited(t, "status-not-found.assumed.json"))},
		provider.CauseAddress:     {answering(t, 403, edited(t, "error-ip-not-allowed.json"))},
		provider.CauseUnavailable: {answering(t, 500, paid), answering(t, 502, []byte("<html>"))},
		provider.CauseUnreadable: {
			answering(t, 200, []byte("<html>")), answering(t, 200, []byte("{}")), answering(t, 200, paid[:300]),
			answering(t, 200, append(bytes.Repeat([]byte(" "), provider.MaxReply), paid...)),
			answering(t, 200, paid), answering(t, 200, edited(t, "search-two-results.json")), // about other payments
		},
	} {
		for i, client := range clients {
			for _, q := range []provider.Query{{TransactionID: "cos-9"}, {Receipt: "T_9"}, {Reference: "order-9"}} {
				if got, err := p.LookUp(t.Context(), client, q); provider.CauseOf(err) != want || got.Observations != nil {
					t.Errorf("%s %d, %v: got %v, %v", want, i, q, got, err)
				}
			}
			if got, err := listUntil(t, client, at(23, 0, 0)); provider.CauseOf(err) != want || got != nil {
				t.Errorf("%s %d: listed %v, %v", want, i, got, err)
			}
		}
	}
}

func TestRequestsAreSignedAndTheirIDsEscaped(t *testing.T) {
	t.Parallel()
	vector, requests := loadVectors(t).Outgoing, make(chan *http.Request, 1)
	signing := provider.Account{Settings: provider.Settings{"api_key": "key", "api_signing_secret": vector.Secret}}
	client := providertest.Client(t, p, signing, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { requests <- r }))
	client.Now = func() time.Time { return time.Unix(1773483333, 0) }
	_, _ = p.LookUp(t.Context(), client, provider.Query{TransactionID: "../a?b"})
	if r := <-requests; r.RequestURI != "/v1/checkout/sessions/..%2Fa%3Fb" || r.Header.Get("Wave-Signature") != vector.Headers["Wave-Signature"] {
		t.Errorf("got %s with %v", r.RequestURI, r.Header)
	}
}

func TestListingGivesGrossAmountsAcrossPages(t *testing.T) {
	t.Parallel()
	pages := map[string][]byte{"": edited(t, "transactions-page-1.json"), "ZXhhbXBsZS1jdXJzb3ItMQ": edited(t, "transactions-page-2.json")}
	got, err := listUntil(t, providertest.Client(t, p, account, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		providertest.Answer(http.StatusOK, pages[r.FormValue("after")])(w, r)
	})), at(24, 0, 0))

	first, second := checkout, direct
	first.Fee, first.Payer = xof(50), payment.Payer{Phone: "+221770000002", Name: "Awa Exemple"}
	second.Amount, second.Payer.Name = xof(1000), "Modou Exemple"
	want := []payment.Observation{
		{Kind: payment.KindPayment, Status: payment.Succeeded, Facts: first},
		{Kind: payment.KindPayment, Status: payment.Succeeded, Facts: second},
		{Kind: payment.KindPayout, Status: payment.Succeeded,
			TransactionID: "pt-2ex4mp1e0100d", Amount: xof(500), Fee: xof(5), PaidAt: at(16, 20, 0), Payer: payment.Payer{Phone: "+221770000003"}},
	}
	if err != nil || !bytes.Equal(provider.FakeJSON(got), provider.FakeJSON(want)) {
		t.Errorf("got %s, %v", provider.FakeJSON(got), err)
	}
}

func TestEachSortOfLineHasItsMeaning(t *testing.T) {
	t.Parallel()
	for fields, want := range map[string]string{
		`"api_checkout_refund","amount":"-990","checkout_api_session_id":"cos-1"`: "[refund succeeded 1000 XOF of cos-1]",
		`"merchant_payment","amount":"-990","is_reversal":true`:                   "[refund succeeded 1000 XOF]",
		`"","amount":"990","checkout_api_session_id":"cos-1"`:                     "[payment succeeded 1000 XOF]",
		`"api_checkout","amount":"990"`:                                           "[payment succeeded 1000 XOF if known]",
		`"b2b_payment","amount":"990"`:                                            "[payment succeeded 1000 XOF if known]",
		`"b2b_payment_reversal","amount":"-990"`:                                  "[payment reversed  if known]",
		`"b2b_payment","amount":"-990"`:                                           "[payout succeeded 980 XOF]",
		`"api_payout_reversal","amount":"990"`:                                    "[payout reversed  if known]",
		`"merchant_payment","amount":"-990"`:                                      "[]",
		`"merchant_sweep","amount":"990"`:                                         "[]",
		`"agent_transaction","amount":"990"`:                                      "[]",
		`"","amount":"990"`:                                                       "[]",
	} {
		page := `{"page_info":{"has_next_page":false},"items":[{"timestamp":"2026-03-14T10:00:00Z","transaction_id":"T_1","fee":"10","transaction_type":` + fields + `}]}`
		lines, err := listUntil(t, answering(t, 200, []byte(page)), at(23, 0, 0))
		var got []string
		for _, o := range lines {
			text := fmt.Sprint(o.Kind, " ", o.Status, " ", o.Amount)
			if o.RefundOf != "" {
				text += " of " + string(o.RefundOf)
			}
			if o.Placement == payment.PlaceIfKnown {
				text += " if known"
			}
			got = append(got, text)
		}
		if err != nil || fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, %v", fields, got, err)
		}
	}
}

func TestIncompleteListingIsAnError(t *testing.T) {
	t.Parallel()
	for name, body := range map[string][]byte{
		"a page that repeats":    edited(t, "transactions-page-1.json"),
		"an unreadable amount":   edited(t, "transactions-page-2.json", "-505", "-5x"),
		"a fee above the payout": edited(t, "transactions-page-2.json", "-505", "-4"),
		"no time":                edited(t, "transactions-page-2.json", "T16:20:00Z", ""),
	} {
		if _, err := listUntil(t, answering(t, 200, body), at(23, 0, 0)); provider.CauseOf(err) != provider.CauseUnreadable {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestFakeCallbackVerifiesUnderEitherStrategy(t *testing.T) {
	t.Parallel()
	sale := p.Fake().Open(provider.Sale{Serial: "100000000000", Reference: "order-1", Amount: xof(5000), Status: payment.Succeeded, At: at(10, 0, 0)})
	want := payment.Facts{TransactionID: sale.TransactionID, Receipt: sale.Receipt, Reference: "order-1", Amount: sale.Amount, PaidAt: sale.At}
	for _, settings := range []provider.Settings{p.Fake().Settings(true, "1"), {"shared_secret": secret, "source_networks": "192.0.2.0/24"}} {
		own := provider.Account{Settings: settings}
		callback, _ := p.Fake().Callback(own, sale)
		proof, forged := p.Verify(own, &callback)
		got, err := p.Read(own, &callback, proof)
		if errors.Join(p.Check(own), forged, err) != nil || got.Observation.Status != payment.Succeeded || !reflect.DeepEqual(got.Observation.Facts, want) {
			t.Errorf("%v: got %s, %v, %v", settings, provider.FakeJSON(got), forged, err)
		}
	}
}

func TestFakeAPIAnswersForItsOwnKeyOnly(t *testing.T) {
	t.Parallel()
	sales, own := &providertest.Sales{}, provider.Account{Settings: p.Fake().Settings(true, "1")}
	api := p.Fake().API(own, sales)
	client := providertest.Client(t, p, own, api)
	put := func(n int, status payment.Status, when time.Time) provider.Sale {
		serial := strconv.Itoa(100000000000 + n)
		sale := p.Fake().Open(provider.Sale{Serial: serial, Reference: "a&b " + serial, Amount: xof(5000), Status: status, At: when})
		sales.Put(sale)
		return sale
	}
	for i, status := range []payment.Status{payment.Pending, payment.Cancelled, payment.Expired, payment.Succeeded} {
		sale := put(i, status, at(10, 0, 0))
		for _, q := range []provider.Query{{TransactionID: sale.TransactionID}, {Reference: sale.Reference}, {Receipt: sale.Receipt}} {
			got, err := p.LookUp(t.Context(), client, q)
			hidden := q.Receipt != "" && status != payment.Succeeded
			if hidden && provider.CauseOf(err) != provider.CauseNotFound || !hidden && (err != nil || got.Observations[0].Status != status) {
				t.Errorf("%s by %v: got %v, %v", status, q, got, err)
			}
		}
	}
	for i := range 150 {
		put(10+i, payment.Succeeded, at(25, 0, 0))
	}
	if got, err := listUntil(t, client, at(26, 0, 0)); err != nil || len(got) != 151 || got[150].Amount != xof(5000) {
		t.Errorf("listed %d over two days, %v", len(got), err)
	}
	if err := p.Probe(t.Context(), client); err != nil {
		t.Error(err)
	}
	for _, name := range []string{"api_key", "api_signing_secret"} {
		other := providertest.Client(t, p, own, api)
		other.Settings[name] = "wrong"
		if err := p.Probe(t.Context(), other); provider.CauseOf(err) != provider.CauseCredentials {
			t.Errorf("wrong %s: got %v", name, err)
		}
	}
}
