package orangesonatel

import (
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/providertest"
)

func clientOf(t *testing.T, search http.HandlerFunc) *provider.Client {
	mux := http.NewServeMux()
	mux.Handle("POST /oauth/v1/token", fake{}.API(account, nil))
	mux.Handle("GET /api/eWallet/v1/transactions", search)
	return providertest.Client(t, Provider{}, account, mux)
}

func list(t *testing.T, client *provider.Client, from time.Time) (all []payment.Observation, err error) {
	err = Provider{}.List(t.Context(), client, from, from.Add(time.Hour), func(page []payment.Observation) error {
		all = append(all, page...)
		return nil
	})
	return all, err
}

func TestTheSearchGivesOneAttemptByIDAndAllByReference(t *testing.T) {
	t.Parallel()
	failed, paid := attempt("MP260314.1013.B00005", payment.Failed, "FAILED"), attempt(paidID, payment.Succeeded, "")
	failed.PaidAt, paid.PaidAt = time.Date(2026, 3, 14, 10, 13, 40, 0, time.UTC), time.Date(2026, 3, 14, 10, 15, 32, 0, time.UTC)
	failed.Metadata, paid.Metadata = []byte("{}"), []byte("{}")
	client := clientOf(t, providertest.Answer(200, providertest.Sample(t, "search-two-attempts.json")))
	for id, want := range map[payment.TransactionID][]payment.Observation{paidID: {paid}, "": {failed, paid}} {
		answer, err := Provider{}.LookUp(t.Context(), client, provider.Query{TransactionID: id, Reference: "order-1042"})
		if err != nil || !reflect.DeepEqual(answer.Observations, want) {
			t.Errorf("id %q: %+v, %v", id, answer, err)
		}
	}
	if _, err := (Provider{}).LookUp(t.Context(), client, provider.Query{Reference: "order-104"}); provider.CauseOf(err) != provider.CauseNotFound {
		t.Errorf("another reference: %v", err)
	}
	if all, err := list(t, client, time.Now()); err != nil || !reflect.DeepEqual(all, []payment.Observation{failed, paid}) {
		t.Errorf("listed %+v, %v", all, err)
	}
}

func TestOnlyThisMerchantsPaymentIsConfirmedOrListed(t *testing.T) {
	t.Parallel()
	found := string(providertest.Sample(t, "search-two-attempts.json"))
	for _, c := range []struct {
		status int
		body   string
		want   provider.Cause // a listing fails too, unless this is CauseNotFound
	}{
		{200, "[]", provider.CauseNotFound},
		{200, strings.ReplaceAll(found, "100001", "100002"), provider.CauseNotFound},
		{200, strings.ReplaceAll(found, merchantPayment, "CASHIN"), provider.CauseNotFound},
		{200, strings.ReplaceAll(found, merchantPayment, "CASHOUT"), provider.CauseNotFound},
		{200, strings.ReplaceAll(found, `"partner"`, `"other"`), provider.CauseUnreadable},
		{200, strings.ReplaceAll(found, "5000", "4999.5"), provider.CauseUnreadable},
		{200, string(providertest.Sample(t, "status-success.json")), provider.CauseUnreadable},
		{200, string(providertest.Sample(t, "status-pending.json")), provider.CauseUnreadable},
		{400, string(providertest.Sample(t, "error.json")), provider.CauseUnreadable},
		{200, "null", provider.CauseUnreadable},
		{200, "<html></html>", provider.CauseUnreadable},
		{200, found[:len(found)-9], provider.CauseUnreadable},
		{500, found, provider.CauseUnavailable},
	} {
		client := clientOf(t, providertest.Answer(c.status, []byte(c.body)))
		answer, err := Provider{}.LookUp(t.Context(), client, provider.Query{TransactionID: paidID})
		if provider.CauseOf(err) != c.want || answer.Observations != nil {
			t.Errorf("%d %s: %+v, %v", c.status, c.body, answer, err)
		}
		all, err := list(t, client, time.Now())
		if (err == nil) != (c.want == provider.CauseNotFound) || slices.ContainsFunc(all, func(o payment.Observation) bool { return o.Kind != payment.KindPayout }) {
			t.Errorf("%d %s: listed %+v, %v", c.status, c.body, all, err)
		}
	}
}

func TestTheFakeIsSearchedAndListedPageByPage(t *testing.T) {
	t.Parallel()
	const count, reference = pageSize + 1, "a&size=1 #é"
	var sales providertest.Sales
	var sale provider.Sale
	start := time.Date(2026, 3, 14, 10, 0, 0, 0, time.UTC)
	for i := range count {
		sale = fake{}.Open(provider.Sale{
			Serial: strconv.Itoa(100000000000 + i), Amount: payment.Money{Minor: 100, Currency: franc}, Status: payment.Succeeded, At: start,
		})
		if i == count-1 {
			sale.Reference = reference
		}
		sales.Put(sale)
	}
	api := fake{}.API(account, &sales)
	client := providertest.Client(t, Provider{}, account, api)
	if all, err := list(t, client, start); err != nil || len(all) != count || all[0].Reference != "" {
		t.Errorf("listed %d, %v", len(all), err)
	}
	if answer, err := (Provider{}).LookUp(t.Context(), client, provider.Query{Reference: reference}); err != nil || answer.Observations[0].TransactionID != sale.TransactionID {
		t.Errorf("answered %+v, %v", answer, err)
	}
	if err := (Provider{}).Probe(t.Context(), client); err != nil {
		t.Error(err)
	}
	client.Settings[apiKey] = "wrong"
	if err := (Provider{}).Probe(t.Context(), client); provider.CauseOf(err) != provider.CauseCredentials {
		t.Errorf("a wrong key: %v", err)
	}
	stuck := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		r.URL.RawQuery = "page=0&" + r.URL.RawQuery
		api.ServeHTTP(w, r)
	})
	if _, err := list(t, stuck, start); err == nil {
		t.Error("a search that ignores the page was taken as complete")
	}

	guarded := provider.Account{Settings: provider.Settings{callbackKey: "key", signingSecret: "secret"}}
	callback, _ := fake{}.Callback(guarded, sale)
	if proof, err := (Provider{}).Verify(guarded, &callback); proof != payment.BySignature {
		t.Errorf("its callback: %q, %v", proof, err)
	}
}
