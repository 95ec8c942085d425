package ui_test

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/server"
)

func TestEndpointsAndKeys(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)

	t.Run("an endpoint is added with a filter and a schedule, and keeps them", func(t *testing.T) {
		shop := g.Shop("KE")
		stored := func() string {
			all, err := g.Deliveries.Endpoints(context.Background(), shop.Scope)
			apptest.Must(t, err)
			return fmt.Sprint(all[0].URL, " ", all[0].EventTypes, all[0].RetryDelays)
		}
		v := shop.Visitor()
		refused := v.Get("/endpoints/new").Submit("/new", "url", "ftp://shop.example", "retry_delays", "quick",
			"event_types", "payment.succeeded", "event_types", "alert.opened").Want(http.StatusUnprocessableEntity, "Give a full address")
		page := refused.Submit("/new", "url", " shop.example/hook ").Want(http.StatusOK, "was added", "After 5 s, 1 min, 15 min.")
		apptest.Equal(t, "endpoint", stored(), "https://shop.example/hook [payment.succeeded alert.opened] [5 60 900]")

		shop.Call(http.MethodPatch, "/v1"+page.Path, apptest.Object{"retry_delays": []int{7}, "event_types": []string{}}).Want(http.StatusOK)
		page = v.Get(page.Path+"/edit").Submit("/edit").Want(http.StatusOK, "As set through the API")
		apptest.Equal(t, "endpoint after a save that changed nothing", stored(), "https://shop.example/hook [] [7]")
		v.Post(page.Path+"/edit", "url", "https://shop.example").Want(http.StatusUnprocessableEntity, "at least one type")
		page.Submit("/delete").Want(http.StatusOK, "No live endpoint yet")
	})

	t.Run("an endpoint is tested, paused and resumed, and its secret revealed and rotated", func(*testing.T) {
		shop := g.Shop("KE")
		merchant, wave := shop.Merchant(), shop.Connect("wave")
		page := shop.Visitor().Get("/endpoints/" + merchant.Endpoint.String()).Lacks(merchant.Secret)
		page = page.Submit("/reveal-secret").Want(http.StatusOK, merchant.Secret)
		page = page.Submit("/test").Want(http.StatusOK, "The test was accepted: 200")
		merchant.Answer(http.StatusForbidden)
		page = page.Submit("/test").Want(http.StatusOK, "refused access (403)")
		merchant.Answer(http.StatusOK)

		page = page.Submit("/pause").Want(http.StatusOK, "Sending is paused")
		wave.Notify(wave.Sale(provider.Sale{})).Want(http.StatusOK)
		merchant.WantEvents(delivery.TestEvent)
		page = page.Submit("/resume").Want(http.StatusOK, "Sending has resumed")
		merchant.WantEvents(delivery.TestEvent, payment.PaymentSucceeded)

		rotated := regexp.MustCompile(`whsec_\S+`).FindString(page.Submit("/rotate-secret").Want(http.StatusOK, "signs too until").Text())
		page.Submit("/rotate-secret").Want(http.StatusOK, rotated).Lacks(merchant.Secret)
		page.Submit("/test").Want(http.StatusOK, "accepted") // The merchant still verifies with the first secret.
	})

	t.Run("a key is shown once, and works until it is revoked", func(*testing.T) {
		shop := g.Shop("KE")
		v := shop.Visitor()
		empty := v.Get("/keys").Submit("/revoke").Want(http.StatusOK, "No API key yet")
		shop.Get("/v1/payments").Want(http.StatusUnauthorized)
		empty.Submit("/keys", "name", " ").Want(http.StatusUnprocessableEntity, "This is required")
		shop.Key = freshKey.FindString(empty.Submit("/keys", "name", "Web shop").Text())
		shop.Get("/v1/payments").Want(http.StatusOK)
		list := v.Get("/keys").Want(http.StatusOK, "Web shop", "last used just now").Lacks(shop.Key)
		list.Submit("/rename", "name", "").Want(http.StatusUnprocessableEntity, "This is required")
	})
}

func TestAShopWithNoProviderAndNoServerGetsATestPaymentDeliveredInOneTap(t *testing.T) {
	t.Parallel()
	g := apptest.New(t, func(o *server.Options) { o.AllowNetworks = nil })
	shop := g.Shop("SN").OtherMode()
	v := shop.Visitor()
	start := v.Get("/").Want(http.StatusOK, "Premiers pas")
	for _, p := range g.Providers {
		start.Submit("/connections/try", "provider", string(p.Spec().ID)).Want(http.StatusOK, "Réussi")
	}
	g.Drain()
	apptest.Equal(t, "deliveries", len(apptest.List[delivery.Delivery](shop, "/v1/deliveries?state=delivered")), len(g.Providers))
	v.Get("/").Want(http.StatusOK, "Voyez passer un paiement Fait")
	v.Get("/endpoints/new").Submit("/new", "url", "https://shop.example").Want(http.StatusOK)
	v.Get("/").Lacks("Premiers pas")
	v.Get("/dashboard?mode=live").Want(http.StatusOK, "Recevoir de vrais paiements")
}
