package ui_test

import (
	"net/http"
	"os"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/apptest/browser"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/ui"
)

// screens are, by country, those on which pages are checked. The narrow screen and the longer language are what
// break, so the other is only for screenshots.
func screens() map[string]browser.Options {
	all := map[string]browser.Options{"SN": {Width: browser.Phone, Language: lang.French}}
	if os.Getenv(browser.ScreenshotsVariable) != "" {
		all["KE"] = browser.Options{Width: browser.Desktop, Language: lang.English, Dark: true}
	}
	return all
}

func TestSetUpPagesInABrowser(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	for country, options := range screens() {
		t.Run(country, func(t *testing.T) {
			say := func(english, french string) string { return lang.T(english, french).In(options.Language) }
			shop := g.Shop(country)
			options.Cookies = []*http.Cookie{{Name: ui.SessionCookie, Value: shop.Visitor().Session.Token}}
			tab := browser.Open(t, g.URL, options)
			visit := func(name, path string) {
				tab.Go(path)
				tab.Check(name)
			}
			visit("endpoints-empty", "/endpoints")
			tab.Go("/dashboard")
			tab.Click(say("Send a test payment", "Envoyer un paiement de test"))
			tab.ReloadUntil(say("Delivered", "Livré"))
			wave := shop.OtherMode().Connect("wave", provider.Settings{"signing_secret": ""})
			visit("connections", "/connections")
			visit("connection-edit", connectionPage(wave)+"/edit")

			mpesa := holdCallback(shop)
			shop.Merchant()
			visit("connection-live", connectionPage(mpesa)+"?mode=live")
			visit("callbacks", connectionPage(mpesa)+"/callbacks")
			tab.Click(":")
			tab.Click(say("Release", "Valider"))
			tab.Check("callback")

			visit("endpoints", "/endpoints")
			tab.Go("/endpoints/new")
			tab.Fill("url", "nowhere")
			tab.Click(say("Add the endpoint", "Ajouter la destination"))
			tab.Click(say("Choose which events", "Choisir les événements"))
			tab.Check("endpoint-refused")
			tab.Go("/keys")
			tab.Click(say("Rename or revoke", "Renommer ou révoquer"))
			tab.Click(say("Revoke", "Révoquer"))
			tab.Click(say("Confirm", "Confirmer"))
			tab.Fill("name", "Web")
			tab.Click(say("Create a key", "Créer une clé"))
			tab.Check("keys")
			if options.Width == browser.Phone {
				tab.Click("Menu")
			} else {
				tab.Click(shop.Tenant.Name)
			}
			tab.Check("menu")
		})
	}
}
