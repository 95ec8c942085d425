package flutterwave

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/internal/lookup"
	"github.com/pokea-gateway/pokea/app/provider/internal/sampletest"
	"github.com/pokea-gateway/pokea/app/provider/providertest"
)

func v4Account(serial string) provider.Account {
	return provider.Account{Currency: "XOF", Settings: provider.Settings{secretHash: secret, clientID: "id", clientSecret: "secret-" + serial}}
}

func lookUp(t *testing.T, api http.Handler, q provider.Query) (provider.Answer, error) {
	t.Helper()
	return Provider{}.LookUp(t.Context(), providertest.Client(t, Provider{}, account, api), q)
}

func sample(t *testing.T, name string) http.HandlerFunc {
	t.Helper()
	return providertest.Answer(http.StatusOK, providertest.Sample(t, name))
}

func list(t *testing.T, client *provider.Client) (rows []payment.Observation, err error) {
	t.Helper()
	err = Provider{}.List(t.Context(), client, at("00:00:00"), at("23:59:59"), func(page []payment.Observation) error {
		rows = append(rows, page...)
		return nil
	})
	return rows, err
}

func verified(o payment.Observation) provider.Answer {
	o.Metadata = []byte("null")
	return lookup.One(o, false)
}

func TestEveryV3StatusSampleIsRead(t *testing.T) {
	t.Parallel()
	pending := paid
	pending.Status, pending.Reason, pending.Fee = payment.Pending, "pending", payment.Money{}
	for _, c := range []struct {
		file  string
		id    payment.TransactionID
		want  provider.Answer
		cause provider.Cause
	}{
		{"v3-status-successful.json", "1900000002", verified(paid), ""},
		{"v3-status-failed.json", "1900000001", verified(failed), ""},
		{"v3-status-pending.json", "1900000002", verified(pending), ""},
		{"v3-status-not-found.json", "1", provider.Answer{}, provider.CauseNotFound},
		{"v3-status-successful.json", "1900000001", provider.Answer{}, provider.CauseUnreadable},
	} {
		got, err := lookUp(t, sample(t, c.file), provider.Query{TransactionID: c.id})
		sampletest.Answers(t, c.file, got, err, c.want, c.cause)
	}
}

func TestV4TakesItsTokenFromTokenURL(t *testing.T) {
	t.Parallel()
	mux := http.NewServeMux()
	mux.Handle("POST /idp", providertest.Answer(http.StatusOK, []byte(`{"access_token":"t","expires_in":600}`)))
	mux.Handle("GET /charges/chg_Example001", sample(t, "v4-status-pending.json"))
	client := providertest.Client(t, Provider{}, v4Account("1"), mux)
	client.Settings[tokenURL] = client.BaseURL() + "/idp"
	want := payment.Observation{Facts: v4Facts, Status: payment.Pending, Reason: "pending"}
	want.Payer.Name, want.PaidAt = "", at("11:59:27.088")
	got, err := Provider{}.LookUp(t.Context(), client, provider.Query{TransactionID: "chg_Example001"})
	sampletest.Answers(t, "v4", got, err, lookup.One(want, false), "")
}

func TestHostileRepliesSayNothing(t *testing.T) {
	t.Parallel()
	for _, q := range []provider.Query{{TransactionID: "1900000002"}, {Reference: "order-2001"}} {
		sampletest.Hostile(t, providertest.Sample(t, "v3-status-successful.json"), func(api http.Handler) (provider.Answer, error) {
			return lookUp(t, api, q)
		})
	}
	got, err := lookUp(t, sample(t, "v3-status-successful.json"), provider.Query{Reference: "order-9"})
	sampletest.Answers(t, "another order", got, err, provider.Answer{}, provider.CauseUnreadable)
}

func TestAPayoutsIDIsNeverAskedForAsAPayment(t *testing.T) {
	t.Parallel()
	_, err := lookUp(t, sample(t, "v3-status-successful.json"), provider.Query{Kind: payment.KindPayout, TransactionID: "1900000002"})
	if !errors.Is(err, provider.ErrCannotLookUp) {
		t.Errorf("got %v", err)
	}
}

func TestTheIDIsEscapedBelowABaseURLThatEndsInV3(t *testing.T) {
	t.Parallel()
	api := sampletest.Expect(t, "/v3/transactions/..%2Fa%3Fb/verify", sample(t, "v3-status-not-found.json"))
	client := providertest.Client(t, Provider{}, account, api)
	client.Settings[provider.BaseURL] += "/v3/"
	got, err := Provider{}.LookUp(t.Context(), client, provider.Query{TransactionID: "../a?b"})
	sampletest.Answers(t, "escaped", got, err, provider.Answer{}, provider.CauseNotFound)
}

func TestAReferenceFindsEveryAttempt(t *testing.T) {
	t.Parallel()
	var sales providertest.Sales
	first := sampletest.Sale(Provider{}, "100000000001", payment.Failed)
	sales.Put(first)
	sales.Put(sampletest.Sale(Provider{}, "100000000002", payment.Succeeded))
	for _, a := range []provider.Account{sampletest.Account(Provider{}, "1"), v4Account("1")} {
		client := providertest.Client(t, Provider{}, a, fake{}.API(a, &sales))
		answer, err := Provider{}.LookUp(t.Context(), client, provider.Query{Reference: first.Reference, Since: first.At})
		if got := answer.Observations; err != nil || !answer.Provisional || len(got) != 2 || got[0].Status != payment.Failed || got[1].Status != payment.Succeeded {
			t.Errorf("got %+v, %v", answer, err)
		}
		answer, err = Provider{}.LookUp(t.Context(), client, provider.Query{Reference: "not tried yet"})
		sampletest.Answers(t, "no attempt", answer, err, provider.Answer{}, provider.CauseNotFound)
	}
}

func TestAFailedListingDoesNotHoldBackASuccess(t *testing.T) {
	t.Parallel()
	mux := http.NewServeMux()
	mux.Handle("/v3/transactions/verify_by_reference", sample(t, "v3-status-successful.json"))
	got, err := lookUp(t, mux, provider.Query{Reference: "order-2001"})
	sampletest.Answers(t, "success", got, err, provider.Answer{Observations: verified(paid).Observations, Provisional: true}, "")
}

func TestEveryListingSampleIsReadAndEachRowGivenOnce(t *testing.T) {
	t.Parallel()
	unnested := paid
	unnested.Payer.Phone = ""
	for name, want := range map[string][]payment.Observation{"v3-list.json": {paid, failed}, "v3-list-string-ids.json": {unnested}} {
		got, err := list(t, providertest.Client(t, Provider{}, account, sample(t, name)))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
		sampletest.Same(t, name, got, want)
	}
}

func TestAnIncompleteListingIsAnError(t *testing.T) {
	t.Parallel()
	for old, broken := range map[string]string{
		`"total_pages":1`: `"total_pages":2`, `"page_info"`: `"other"`, `"amount":1500`: `"amount":"x"`, `"data":`: `"rows":`, `"id":1900000002,`: ``,
	} {
		body := strings.Replace(string(providertest.Sample(t, "v3-list.json")), old, broken, 1)
		_, err := list(t, providertest.Client(t, Provider{}, account, providertest.Answer(http.StatusOK, []byte(body))))
		if provider.CauseOf(err) != provider.CauseUnreadable {
			t.Errorf("%s: got %v", broken, err)
		}
	}
}

func TestTheListingFollowsEveryPage(t *testing.T) {
	t.Parallel()
	var sales providertest.Sales
	for i := range 35 {
		sales.Put(sampletest.Sale(Provider{}, strconv.Itoa(100000000000+i), []payment.Status{payment.Succeeded, payment.Failed}[i%2]))
	}
	a := sampletest.Account(Provider{}, "1")
	if rows, err := list(t, providertest.Client(t, Provider{}, a, fake{}.API(a, &sales))); err != nil || len(rows) != 35 {
		t.Errorf("got %d rows, %v", len(rows), err)
	}
}

func TestTheFakePlaysBothVersions(t *testing.T) {
	t.Parallel()
	want := map[payment.Status]payment.Status{payment.Pending: payment.Pending, payment.Succeeded: payment.Succeeded, payment.Cancelled: payment.Failed}
	sampletest.RoundTrip(t, Provider{}, sampletest.Account(Provider{}, "1"), sampletest.Account(Provider{}, "2"), want)
	sampletest.RoundTrip(t, Provider{}, v4Account("1"), v4Account("2"), want)
}
