package apptest

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"sync/atomic"

	"github.com/pokea-gateway/pokea/app/api"
	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/providertest"
	"github.com/pokea-gateway/pokea/app/simulate"
)

// An Account is a connection together with the fake provider that its base_url points at.
type Account struct {
	*connection.Connection
	Shop  *Shop
	Sales providertest.Sales
	// Calls counts the requests to the provider's API.
	Calls atomic.Int64
	// FakeAPI answers from Sales. It is what serves unless [Account.Serve] says otherwise.
	FakeAPI http.Handler

	token   string
	serving atomic.Pointer[http.Handler]
}

// Connect connects a fake account of a provider. The given settings replace the fake's, and an empty one removes it.
func (s *Shop) Connect(providerID string, settings ...provider.Settings) *Account {
	g := s.Gateway
	g.tb.Helper()
	p, err := g.Connections.Provider(providerID)
	Must(g.tb, err)
	a := &Account{Shop: s}
	fake := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a.Calls.Add(1)
		(*a.serving.Load()).ServeHTTP(w, r)
	}))
	g.tb.Cleanup(func() {
		g.Stop()
		fake.Close()
	})
	a.Serve(http.NotFoundHandler())
	merged := provider.Settings{}
	maps.Copy(merged, p.Fake().Settings(s.Scope.Live, simulate.NewSerial()))
	merged[provider.BaseURL] = fake.URL
	for _, more := range settings {
		maps.Copy(merged, more)
	}
	made := JSON[api.Connection](s.Post("/v1/connections", Object{"provider": providerID, "settings": merged}))
	a.Connection, err = g.Connections.Get(context.Background(), s.Scope, made.ID)
	Must(g.tb, err)
	for name, url := range made.CallbackURLs {
		if a.token = path.Base(url); name != connection.DefaultRoute {
			a.token = path.Base(path.Dir(url))
		}
		g.Logs.Forbid(a.token)
	}
	for _, name := range made.SecretsSet {
		g.Logs.Forbid(merged[name])
	}
	a.FakeAPI = p.Fake().API(a.Account, &a.Sales)
	a.Serve(a.FakeAPI)
	return a
}

// Serve replaces the provider's API.
func (a *Account) Serve(api http.Handler) { a.serving.Store(&api) }

// Path is the path of the connection in the API.
func (a *Account) Path() string { return "/v1/connections/" + a.ID.String() }

// CallbackURL returns the callback URL, with a route if one is given, on the gateway's present port.
func (a *Account) CallbackURL(route string) string {
	return a.Shop.Gateway.URL + path.Join("/c", a.token, route)
}

// Sale puts a sale in the provider's books and returns it with its ids. By default it is 5,000 in the
// connection's currency, paid now, under a reference of its own.
func (a *Account) Sale(sale provider.Sale) provider.Sale {
	usual, _ := payment.ParseMoney("5000", a.Account.Currency)
	sale.Serial = cmp.Or(sale.Serial, simulate.NewSerial())
	sale.Reference = cmp.Or(sale.Reference, "O"+sale.Serial[:11])
	sale.Price = cmp.Or(sale.Price, usual)
	sale.Amount = cmp.Or(sale.Amount, sale.Price)
	sale.Phone = cmp.Or(sale.Phone, payment.ExamplePhone(a.Account.Country))
	sale.Status = cmp.Or(sale.Status, payment.Succeeded)
	sale.At = cmp.Or(sale.At, a.Shop.Gateway.Clock.Now())
	sale = a.Provider.Fake().Open(sale)
	a.Sales.Put(sale)
	return sale
}

// Register registers a sale as the merchant's backend would.
func (a *Account) Register(sale provider.Sale) payment.View {
	a.Shop.Gateway.tb.Helper()
	body := Object{
		"connection": a.ID, "transaction_id": sale.TransactionID, "reference": sale.Reference,
		"amount": sale.Price.Minor, "currency": sale.Price.Currency,
	}
	if len(sale.Details) > 0 {
		body["details"] = sale.Details
	}
	return JSON[payment.View](a.Shop.Post("/v1/payments", body))
}

// Notify sends the callback for a sale's status, and fails the test if the provider has none.
func (a *Account) Notify(sale provider.Sale) Response {
	a.Shop.Gateway.tb.Helper()
	callback, sent := a.Provider.Fake().Callback(a.Account, sale)
	if !sent {
		a.Shop.Gateway.tb.Errorf("%s sends no callback for a sale that is %s", a.Spec().ID, sale.Status)
	}
	return a.Receive(callback)
}

// Receive posts a callback, through a trusted proxy if it says where it is from.
func (a *Account) Receive(callback provider.Callback) Response {
	a.Shop.Gateway.tb.Helper()
	header := http.Header{"Content-Type": {"application/json"}}
	for name, values := range callback.Header {
		header[http.CanonicalHeaderKey(name)] = slices.Clone(values)
	}
	if callback.From.IsValid() {
		header.Set("X-Forwarded-For", callback.From.String())
	}
	return Send(a.Shop.Gateway.tb, http.MethodPost, a.CallbackURL(callback.Route), header, callback.Body)
}
