package ui_test

import (
	"net/http"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/apptest/browser"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/ui"
)

func TestASecretThatComesLateInABrowser(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := g.Shop("SN")
	merchant, wave := shop.Merchant(), shop.Connect("wave", provider.Settings{"signing_secret": ""})
	tab := browser.Open(t, g.URL, browser.Options{
		Width: browser.Phone, Language: lang.French, Cookies: []*http.Cookie{{Name: ui.SessionCookie, Value: shop.Visitor().Session.Token}},
	})
	wave.Account.Settings["signing_secret"] = "wave_sn_WHS_later"
	for range 2 {
		wave.Notify(wave.Sale(provider.Sale{})).Want(http.StatusUnauthorized)
	}

	tab.Go(connectionPage(wave) + "?mode=live")
	tab.WaitFor("2 notifications attendent le secret")
	tab.Check("secret-missing")
	tab.Go(connectionPage(wave) + "/callbacks")
	tab.Check("secret-missing-callbacks")
	tab.Click(":")
	tab.Check("secret-missing-callback")
	tab.Click("Saisir le secret")
	tab.Check("secret-form")
	tab.Fill("settings.signing_secret", "wave_sn_WHS_later")
	tab.Click("Enregistrer")
	tab.WaitFor("2 notifications ont été traitées")
	tab.Check("secret-entered")
	merchant.WantEvents(payment.PaymentSucceeded, payment.PaymentSucceeded)
}
