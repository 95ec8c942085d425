package airtel

import (
	"bytes"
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

var (
	price = payment.Money{Minor: 5000, Currency: "UGX"}
	start = time.Date(2026, 3, 14, 7, 0, 0, 0, time.UTC)
)

func clientOf(t *testing.T, api http.HandlerFunc) *provider.Client {
	mux := http.NewServeMux()
	mux.Handle("POST /auth/oauth2/token", providertest.Answer(200, providertest.Sample(t, "token.json")))
	mux.Handle("/", api)
	return providertest.Client(t, Provider{}, account, mux)
}

func changed(t *testing.T, sample, old, replacement string) []byte {
	return bytes.Replace(providertest.Sample(t, sample), []byte(old), []byte(replacement), 1)
}

func list(t *testing.T, client *provider.Client) (lines []payment.Observation, err error) {
	collect := func(page []payment.Observation) error {
		lines = append(lines, page...)
		return nil
	}
	err = Provider{}.List(t.Context(), client, start, start.Add(time.Hour), collect)
	return lines, err
}

func TestStatusAnswersAreRead(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		body        []byte
		want        payment.Observation
		provisional bool
	}{
		{providertest.Sample(t, "status-paid.json"), outcome("ORD1001A", "100000000001", payment.Succeeded, ""), false},
		{providertest.Sample(t, "status-paid-odd-envelope.json"), outcome("ORD1001A", "100000000001", payment.Succeeded, ""), false},
		{providertest.Sample(t, "status-pending.json"), outcome("ORD1001A", "", payment.Pending, ""), false},
		{providertest.Sample(t, "status-ambiguous.json"), outcome("ORD1001A", "", payment.Pending, ""), false},
		{providertest.Sample(t, "status-expired.json"), outcome("ORD1005A", "", payment.Expired, "DP00800001029"), false},
		{providertest.Sample(t, "status-failed.json"), outcome("ORD1003A", "100000000003", payment.Failed, "DP00800001007"), false},
		{changed(t, "status-failed.json", "1007", "1024"), outcome("ORD1003A", "100000000003", payment.Failed, "DP00800001024"), true},
	} {
		got, err := Provider{}.LookUp(t.Context(), clientOf(t, providertest.Answer(200, c.body)), provider.Query{TransactionID: c.want.TransactionID})
		if err != nil || got.Provisional != c.provisional || !reflect.DeepEqual(got.Observations, []payment.Observation{c.want}) {
			t.Errorf("%s: %+v, %v", c.body, got, err)
		}
	}
}

func TestAnErrorNeitherSettlesAPaymentNorCompletesAListing(t *testing.T) {
	t.Parallel()
	failed := providertest.Sample(t, "status-failed.json")
	for _, c := range []struct {
		status int
		body   []byte
		want   provider.Cause
	}{
		{200, providertest.Sample(t, "status-unknown-id.json"), provider.CauseNotFound},
		{404, providertest.Sample(t, "status-unknown-id.json"), provider.CauseNotFound},
		{200, changed(t, "status-failed.json", "DP00800001007", codeNotFound), provider.CauseNotFound},
		{200, changed(t, "status-failed.json", `"code":"200"`, `"result_code":"ESB000001"`), provider.CauseUnavailable},
		{403, providertest.Sample(t, "status-bad-token.json"), provider.CauseCredentials},
		{200, providertest.Sample(t, "status-paid.json"), provider.CauseUnreadable},
		{200, failed[:len(failed)-3], provider.CauseUnreadable},
		{200, []byte("<html></html>"), provider.CauseUnreadable},
		{500, failed, provider.CauseUnavailable},
	} {
		client := clientOf(t, providertest.Answer(c.status, c.body))
		if got, err := (Provider{}).LookUp(t.Context(), client, provider.Query{TransactionID: "ORD1003A"}); provider.CauseOf(err) != c.want || got.Observations != nil {
			t.Errorf("%d %s: %+v, %v", c.status, c.body, got, err)
		}
		if _, err := list(t, client); err == nil {
			t.Errorf("%d %s is a complete listing", c.status, c.body)
		}
	}
}

func TestATokenRefusedWith403IsReplaced(t *testing.T) {
	t.Parallel()
	var sales providertest.Sales
	sales.Put(provider.Sale{TransactionID: "../a?b", Status: payment.Failed})
	api, calls := fake{}.API(account, &sales), make(chan string, 8)
	client := providertest.Client(t, Provider{}, account, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if calls <- r.RequestURI; len(calls) == 2 {
			providertest.Answer(403, providertest.Sample(t, "status-bad-token.json"))(w, r)
			return
		}
		api.ServeHTTP(w, r)
	}))
	if _, err := (Provider{}).LookUp(t.Context(), client, provider.Query{TransactionID: "../a?b"}); err != nil {
		t.Fatal(err)
	}
	if got := []string{<-calls, <-calls, <-calls}; !slices.Equal(got, []string{tokenPath, "/standard/v1/payments/..%2Fa%3Fb", tokenPath}) {
		t.Errorf("called %q", got)
	}
}

func TestListedPaymentsAreKnownByTheirReceipt(t *testing.T) {
	t.Parallel()
	line := func(receipt payment.Receipt, phone payment.Phone, name string, at int64) payment.Observation {
		o := outcome("", receipt, payment.Succeeded, "")
		o.Amount, o.Payer, o.PaidAt = price, payment.Payer{Phone: phone, Name: name}, time.Unix(at, 0).UTC()
		return o
	}
	first, second := line("100000000001", "+256700000201", "AMANI MFANO", 1773472522), line("MP260314.1015.X00002", "+256700000202", "BARAKA MFANO", 1773472540)
	unpaid := first
	unpaid.Status, unpaid.Reason, unpaid.Placement = payment.Failed, "TF", payment.PlaceIfKnown
	for edit, want := range map[[2]string][]payment.Observation{
		{"", ""}:                            {first, second},
		{"MERCHPAY", "CASHIN"}:              {second},
		{`"TS"`, `"TF"`}:                    {unpaid, second},
		{`"100000000001"`, "null"}:          nil,
		{`"amount":5000`, `"amount":-5000`}: nil,
		{`"count":2`, `"count":3`}:          {first, second},
	} {
		got, err := list(t, clientOf(t, providertest.Answer(200, changed(t, "transactions-page.json", edit[0], edit[1]))))
		if incomplete := want == nil || edit[1] == `"count":3`; (err != nil) != incomplete || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: %+v, %v", edit, got, err)
		}
	}
}

func TestTheListingIsWholeHoweverOffsetCounts(t *testing.T) {
	t.Parallel()
	for _, count := range []int{0, 1, pageSize, pageSize + 1, 250} {
		var sales providertest.Sales
		for i := range count {
			sales.Put(fake{}.Open(provider.Sale{Serial: strconv.Itoa(100000000000 + i), Amount: price, Status: payment.Succeeded, At: start}))
		}
		for _, c := range []struct{ base, step, limit int }{{0, 1, 100}, {1, 1, 100}, {0, 100, 100}, {1, 100, 100}, {0, 1, 60}, {1, 60, 60}} {
			got, err := list(t, clientOf(t, func(w http.ResponseWriter, r *http.Request) {
				offset, _ := strconv.Atoi(r.FormValue("offset"))
				r.Form.Set("offset", strconv.Itoa((offset-c.base)*c.step))
				r.Form.Set("limit", strconv.Itoa(c.limit))
				provider.FakeReply(w, 200, fakePage(r, account, &sales))
			}))
			if err != nil || len(got) != count {
				t.Errorf("%+v: %d of %d rows, %v", c, len(got), count, err)
			}
		}
	}
}

func TestTheProbeTestsTheSecretAndTheCountry(t *testing.T) {
	t.Parallel()
	for edit, want := range map[[2]string]provider.Cause{
		{country, ""}: "", {country, "ug"}: "", {country, "KE"}: provider.CauseCredentials, {clientSecret, "wrong"}: provider.CauseCredentials,
	} {
		client := providertest.Client(t, Provider{}, account, fake{}.API(account, &providertest.Sales{}))
		client.Settings[edit[0]] = edit[1]
		if err := (Provider{}).Probe(t.Context(), client); provider.CauseOf(err) != want {
			t.Errorf("%q: %v", edit, err)
		}
	}
	if got := countryOf(provider.Account{Currency: "XAF", Country: "TD"}); got != "TD" {
		t.Errorf("a shared currency gives %q", got)
	}
	if (Provider{}).Check(provider.Account{Settings: provider.Settings{country: "Uganda"}}) == nil {
		t.Error("a country's name was taken for its code")
	}
}
