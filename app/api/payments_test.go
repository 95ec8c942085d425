package api_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/edge"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

func with(body, changes apptest.Object) apptest.Object {
	body = maps.Clone(body)
	maps.Copy(body, changes)
	return body
}

func TestRegistrationIsIdempotentAndOtherTermsConflict(t *testing.T) {
	t.Parallel()
	shop := apptest.New(t).Shop("SN")
	merchant, wave := shop.Merchant(), shop.Connect("wave")
	for _, id := range []apptest.Object{{"reference": "order-1", "transaction_id": "cos-1"}, {"reference": 1042}} {
		terms := with(id, apptest.Object{"connection": wave.ID, "amount": 5000, "currency": "xof", "metadata": apptest.Object{"cart": 7}})
		first := apptest.JSON[payment.View](shop.Post("/v1/payments", terms).Want(http.StatusCreated))
		apptest.Equal(t, "id of a repeat", apptest.JSON[payment.View](shop.Post("/v1/payments", terms)).ID, first.ID)
		shop.Post("/v1/payments", with(terms, apptest.Object{"amount": 5001})).Want(http.StatusConflict)
	}
	wave.Notify(wave.Sale(provider.Sale{Reference: "1042"})).Want(http.StatusOK)
	apptest.Equal(t, "metadata", string(merchant.WantEvents(payment.PaymentSucceeded)[0].Data.Metadata), `{"cart":7}`)
	apptest.Equal(t, "payments", len(shop.Search("")), 2)
}

func TestBadInputIsAProblemThatNamesItsCause(t *testing.T) {
	t.Parallel()
	shop := apptest.New(t).Shop("SN")
	terms := apptest.Object{"connection": shop.Connect("wave").ID, "reference": "order-1", "amount": 5000, "currency": "XOF"}
	for _, c := range []struct {
		path   string
		body   any
		status int
		cause  string
	}{
		{"/v1/payments", with(terms, apptest.Object{"amount": 12.5}), 422, "amount"},
		{"/v1/payments", with(terms, apptest.Object{"amount": 0}), 422, "amount"},
		{"/v1/payments", with(terms, apptest.Object{"currency": "FCFA"}), 422, "currency"},
		{"/v1/payments", with(terms, apptest.Object{"reference": " "}), 422, "reference"},
		{"/v1/payments", with(terms, apptest.Object{"reference": "a\x00b"}), 422, "reference"},
		{"/v1/payments", with(terms, apptest.Object{"transaction_id": "N/A"}), 422, "transaction_id"},
		{"/v1/payments", with(terms, apptest.Object{"metadata": []int{1}}), 422, "metadata"},
		{"/v1/payments", with(terms, apptest.Object{"expires_at": "tomorrow"}), 422, "expires_at"},
		{"/v1/payments", with(terms, apptest.Object{"ammount": 1}), 422, "ammount"},
		{"/v1/payments", with(terms, apptest.Object{"connection": shop.OtherMode().Connect("wave").ID}), 404, "connection"},
		{"/v1/payments", `{"amount":`, 400, "JSON"},
		{"/v1/payments", strings.Repeat("[", 100_000), 422, "nested"},
		{"/v1/payments", strings.Repeat(" ", edge.MaxBody+1), 413, "256 KB"},
		{"/v1/connections", apptest.Object{"provider": "stripe"}, 422, "paystack"},
		{"/v1/connections", apptest.Object{"provider": "paystack"}, 422, "settings.secret_key"},
		{"/v1/connections", apptest.Object{"provider": "wave", "settings": apptest.Object{"signing_secrt": "x"}}, 422, "signing_secrt"},
		{"/v1/endpoints", apptest.Object{}, 422, "url"},
		{"/v1/endpoints", apptest.Object{"url": "shop.example/hook"}, 422, "url"},
		{"/v1/endpoints", apptest.Object{"url": "https://shop.example", "event_types": []string{"paid"}}, 422, "payment.succeeded"},
		{"/v1/endpoints", apptest.Object{"url": "https://shop.example", "retry_delays": []int{-1}}, 422, "retry_delays"},
		{"/v1/payments?limit=501", nil, 422, "limit"},
		{"/v1/payments?from=06/01/2027", nil, 422, "from"},
		{"/v1/payments?connection=wave", nil, 422, "connection"},
		{"/v1/events?after=*", nil, 422, "after"},
		{"/v1/deliveries?state=lost", nil, 422, "state"},
		{"/v1/payments/%00", nil, 404, "Not found"},
		{"/v1/nothing", nil, 404, "openapi.json"},
	} {
		method := map[bool]string{true: http.MethodGet, false: http.MethodPost}[c.body == nil]
		answer := shop.Call(method, c.path, c.body)
		var problem edge.Problem
		err := json.Unmarshal(answer.Body, &problem)
		if err != nil || answer.Status != c.status || problem.Status != c.status || !strings.Contains(problem.Detail, c.cause) ||
			!strings.HasPrefix(answer.Header.Get("Content-Type"), "application/problem+json") {
			t.Errorf("%s %s %.80v: got %d %s, want %d naming %q", method, c.path, c.body, answer.Status, answer.Body, c.status, c.cause)
		}
	}
	for _, text := range []string{"\x00", "\xff", "' OR 1=1 --", "%", "?", "@x", "99999999999999999999"} {
		apptest.Equal(t, "payments found by "+text, len(shop.Search(text)), 0)
	}
}

func TestTheFeedSkipsNothingWhileTwoServersWrite(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	shop, second := gw.Shop("SN"), gw.Sibling()
	wave := shop.Connect("wave")
	var senders sync.WaitGroup
	for i := range 10 {
		url := strings.Replace(wave.CallbackURL(""), gw.URL, []string{gw.URL, second.URL}[i%2], 1)
		senders.Go(func() {
			for range 15 {
				callback, _ := wave.Provider.Fake().Callback(wave.Account, wave.Sale(provider.Sale{}))
				apptest.Send(t, http.MethodPost, url, callback.Header, callback.Body)
			}
		})
	}
	defer senders.Wait()
	seen, cursor := map[payment.EventID]bool{}, ""
	apptest.Eventually(t, "every event", func() bool {
		page := apptest.JSON[database.Page[payment.Event]](shop.Get("/v1/events?after=" + cursor))
		for _, event := range page.Data {
			apptest.Equal(t, "read twice", seen[event.ID], false)
			seen[event.ID] = true
		}
		cursor = page.Next
		return len(seen) == 150
	})
	apptest.Equal(t, "payments, in pages of 40", len(apptest.List[payment.View](shop, "/v1/payments?limit=40")), 150)
}

func TestTheOpenAPIDocumentNeedsNoKeyAndHasTheEvents(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	apptest.Send(t, http.MethodGet, gw.URL+"/v1/events", nil, nil).Want(http.StatusUnauthorized, "Bearer")
	document := apptest.JSON[struct{ Paths, Webhooks map[string]json.RawMessage }](apptest.Send(t, http.MethodGet, gw.URL+"/openapi.json", nil, nil))
	for _, kind := range payment.EventTypes() {
		apptest.Equal(t, string(kind), document.Webhooks[string(kind)] != nil, true)
	}
	for _, path := range []string{"/v1/connections", "/v1/endpoints", "/v1/payments/{id}/check", "/v1/events", "/v1/deliveries/replay"} {
		apptest.Equal(t, path, document.Paths[path] != nil, true)
	}
}
