package all_test

import (
	"net/http"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/all"
)

func TestSandboxHostsAreToldFromLiveOnes(t *testing.T) {
	t.Parallel()
	for id, addresses := range map[payment.ProviderID]map[string]bool{
		"mpesa":          {"https://SANDBOX.safaricom.co.ke.:443/": true, "https://api.safaricom.co.ke": false},
		"mtn":            {"https://sandbox.momodeveloper.mtn.com/collection": true, "https://proxy.momoapi.mtn.co.rw": false},
		"airtel":         {"https://openapiuat.airtelkenya.com": true, "https://openapi.airtelkenya.com": false},
		"orange-sonatel": {"https://api.sandbox.orange-sonatel.com": true, "": false},
		"cinetpay":       {"https://api.cinetpay.net": true, "https://api.cinetpay.co": false},
		"flutterwave":    {"https://developersandbox-api.flutterwave.com": true, "https://api.flutterwave.com/v3": false},
		"moov-benin":     {"https://testapimarchand2.moov-africa.bj:2010/com.tlc.merchant.api/UssdPush": true},
		"moov-sahel":     {"https://uat.moov-money.bf:38443/apiaccess": true, "https://testbed.moovmoney.ml:38443": true, "": false},
		"paystack":       {"https://api.paystack.co": false},
	} {
		p, _ := all.Providers().Find(id)
		for address, want := range addresses {
			apptest.Equal(t, string(id)+" has a sandbox at "+address, p.Spec().API.IsSandbox(address), want)
		}
	}
}

// The host is under .invalid, and a refused connection is never dialled.
func TestALiveConnectionCannotBePointedAtASandbox(t *testing.T) {
	t.Parallel()
	shop := apptest.New(t).Shop("KE")
	airtel := shop.Connect("airtel")
	settings := airtel.Provider.Fake().Settings(true, "100000000001")
	settings[provider.BaseURL] = "https://openapiuat.airtel.invalid"
	body := apptest.Object{"settings": settings}
	shop.Call(http.MethodPatch, airtel.Path(), body).Want(http.StatusUnprocessableEntity, "settings.base_url", "test address")
	body["provider"] = "airtel"
	shop.Post("/v1/connections", body).Want(http.StatusUnprocessableEntity, "settings.base_url", "test address")
}

func TestPayDunyasAmountsAreFrancsWhereverTheShopIs(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	for country, want := range map[string]payment.Currency{"GH": "XOF", "GN": "XOF", "CM": "XAF"} {
		apptest.Equal(t, "the currency in "+country, g.Shop(country).Connect("paydunya").Account.Currency, want)
	}
}
