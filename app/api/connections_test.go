package api_test

import (
	"bytes"
	"net/http"
	"regexp"
	"testing"

	"github.com/pokea-gateway/pokea/app/api"
	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

func TestAConnectionShowsItsURLsAndNeverItsSecrets(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	shop := gw.Shop("KE")
	mpesa := shop.Connect("mpesa")
	apptest.Equal(t, "calls to the provider", mpesa.Calls.Load(), 0)
	for _, path := range []string{mpesa.Path(), "/v1/connections"} {
		body := shop.Get(path).Want(http.StatusOK, "consumer_secret").Body
		apptest.Equal(t, "secret shown", bytes.Contains(body, []byte(mpesa.Account.Settings["consumer_secret"])), false)
	}
	urls := apptest.JSON[api.Connection](shop.Get(mpesa.Path())).CallbackURLs
	apptest.Equal(t, "URLs", len(urls), 5)
	for _, name := range []string{"stk", "confirmation", "validation", "result", "timeout"} {
		if !regexp.MustCompile(`^` + gw.URL + `/c/[0-9a-f]{32}/` + name + `$`).MatchString(urls[name]) {
			t.Errorf("the %s URL is %q", name, urls[name])
		}
	}
}

func TestAnAccountIsConnectedOnceAndRevivedWithItsIDs(t *testing.T) {
	t.Parallel()
	shop := apptest.New(t).Shop("GH")
	merchant, paystack := shop.Merchant(), shop.Connect("paystack")
	sale, again := paystack.Sale(provider.Sale{}), apptest.Object{"provider": " Paystack", "settings": paystack.Account.Settings}
	paystack.Notify(sale).Want(http.StatusOK)
	shop.Post("/v1/connections", again).Want(http.StatusConflict, "already connected")

	shop.Call(http.MethodDelete, paystack.Path(), nil).Want(http.StatusNoContent)
	shop.Get(paystack.Path()).Want(http.StatusNotFound)
	paystack.Notify(sale).Want(http.StatusNotFound)
	shop.Post("/v1/connections", again).Want(http.StatusCreated, paystack.ID.String())
	paystack.Notify(sale).Want(http.StatusOK)
	merchant.WantEvents(payment.PaymentSucceeded)
}

func TestStoredCredentialsAreNotSentToANewBaseURL(t *testing.T) {
	t.Parallel()
	shop := apptest.New(t).Shop("GH")
	paystack, elsewhere := shop.Connect("paystack"), shop.Connect("wave")
	settings := provider.Settings{"base_url": elsewhere.Account.Settings["base_url"]}
	shop.Call(http.MethodPatch, paystack.Path(), apptest.Object{"settings": settings}).Want(http.StatusUnprocessableEntity, "settings.secret_key")
	shop.Post(paystack.Path()+"/test", nil).Want(http.StatusOK, `"ok":true`)
	apptest.Equal(t, "calls elsewhere", elsewhere.Calls.Load(), 0)
	settings["secret_key"] = "sk_live_entered_again"
	shop.Call(http.MethodPatch, paystack.Path(), apptest.Object{"settings": settings}).Want(http.StatusOK)
}

func TestNoCallReachesAProviderOutsideTheAllowedNetworks(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	shop := gw.Shop("KE")
	mpesa := shop.Connect("mpesa") // whose first call is for a token
	registered := mpesa.Register(mpesa.Sale(provider.Sale{}))
	gw.Options.AllowNetworks = nil
	gw.Restart()
	shop.Post(mpesa.Path()+"/test", nil).Want(http.StatusOK, `"ok":false`, "POKEA_ALLOW_NETWORKS")
	shop.Post("/v1/payments/"+registered.ID.String()+"/check", nil).Want(http.StatusOK, `"status":"pending"`, "POKEA_ALLOW_NETWORKS")
	apptest.Equal(t, "calls", mpesa.Calls.Load(), 0)
}
