package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

func TestListsKeepTheirOrderAcrossConnectionsEndpointsAndTypes(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	shop := gw.Shop("SN")
	first, second := shop.Merchant(), shop.Merchant()
	accounts := []*apptest.Account{shop.Connect("wave"), shop.Connect("paystack"), shop.Connect("wave")}
	for i := range 9 {
		account := accounts[i%3]
		sale := account.Sale(provider.Sale{Reference: fmt.Sprint("o", i), Status: []payment.Status{5: payment.Expired, 8: ""}[i]})
		if i == 2 || i == 6 {
			sale.Amount.Minor--
			account.Sales.Put(sale)
		}
		account.Register(sale)
		if i != 5 {
			account.Notify(sale).Want(http.StatusOK)
		}
		gw.Pass(2 * time.Hour * time.Duration(i%2)) // so that some share a time
	}
	shop.Call(http.MethodDelete, accounts[2].Path(), nil).Want(http.StatusNoContent)
	shop.Call(http.MethodDelete, "/v1/endpoints/"+second.Endpoint.String(), nil).Want(http.StatusNoContent)

	for query, want := range map[string]string{
		"": "[o8 o7 o6 o5 o4 o3 o2 o1 o0]", "provider=wave": "[o8 o6 o5 o3 o2 o0]", "provider=mpesa": "[]", "status=mismatched": "[o6 o2]",
		"connection=" + accounts[2].ID.String(): "[o8 o5 o2]", "provider=paystack&connection=" + accounts[0].ID.String(): "[]",
		"q=5000&provider=paystack": "[o7 o4 o1]", "q=o3&provider=paystack": "[]", "q=o3&provider=wave": "[o3]",
	} {
		var got []string
		for _, p := range apptest.List[payment.View](shop, "/v1/payments?limit=2&"+query) {
			got = append(got, *p.Reference)
		}
		apptest.Equal(t, query, fmt.Sprint(got), want)
	}

	var types []payment.EventType
	for _, e := range apptest.List[payment.Event](shop, "/v1/events?limit=1&type=payment.expired,payment.mismatched,payment.expired") {
		types = append(types, e.Type)
	}
	apptest.Equal(t, "rare events", fmt.Sprint(types), "[payment.mismatched payment.expired payment.mismatched]")

	all := apptest.List[delivery.Delivery](shop, "/v1/deliveries?limit=3")
	apptest.Equal(t, "deliveries", len(all), gw.Count(`SELECT count(*) FROM deliveries`))
	apptest.Equal(t, "latest first", slices.IsSortedFunc(all, func(a, b delivery.Delivery) int { return int(b.ID - a.ID) }), true)
	apptest.Equal(t, "of one endpoint", len(apptest.List[delivery.Delivery](shop, "/v1/deliveries?limit=3&endpoint="+first.Endpoint.String())), len(first.Events()))
}
