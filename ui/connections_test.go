package ui_test

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/simulate"
	"github.com/pokea-gateway/pokea/tenants"
)

func connectionPage(a *apptest.Account) string { return "/connections/" + a.ID.String() }

func storedConnection(t *testing.T, shop *apptest.Shop, page apptest.Page) *connection.Connection {
	t.Helper()
	c, err := shop.Gateway.Connections.Get(context.Background(), shop.Scope, id.Parse[payment.ConnectionID](path.Base(page.Path)))
	apptest.Must(t, err)
	return c
}

// holdCallback has a live M-Pesa account with no look-up hear of a payment from a stranger's address.
func holdCallback(shop *apptest.Shop) *apptest.Account {
	mpesa := shop.Connect("mpesa", provider.Settings{"consumer_key": "", "consumer_secret": "", "passkey": "", "initiator_name": "", "security_credential": ""})
	callback, _ := mpesa.Provider.Fake().Callback(mpesa.Account, mpesa.Sale(provider.Sale{}))
	callback.From = netip.MustParseAddr("203.0.113.9")
	mpesa.Receive(callback).Want(http.StatusOK)
	return mpesa
}

func TestEveryProviderCanBeConnectedFromItsForm(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := g.Shop("KE")
	v, fake := shop.Visitor(), shop.Connect("wave").Account.Settings[provider.BaseURL]
	for _, p := range g.Providers {
		spec, settings := p.Spec(), p.Fake().Settings(true, simulate.NewSerial())
		form := v.Get("/connections/new?provider=" + string(spec.ID)).Want(http.StatusOK)
		apptest.Equal(t, spec.Name+" is labelled experimental", strings.Contains(form.Text(), "is experimental"), spec.Experimental)
		pasted := []string{"settings.base_url", fake}
		for name, value := range settings {
			pasted = append(pasted, "settings."+name, " "+value+"\n")
		}
		page := form.Submit("/connections/new", pasted...).Want(http.StatusOK, "was added").Lacks("Secret missing")
		for i, step := range slices.Concat(spec.Steps, spec.StepsWithURL) {
			text := strings.Join(strings.Fields(step.EN), " ")
			apptest.Equal(t, "the form says "+text, strings.Contains(form.Text(), text), i < len(spec.Steps))
			apptest.Equal(t, "the page with the URL says "+text, strings.Contains(page.Text(), text), i >= len(spec.Steps))
		}
		inSight, _, _ := strings.Cut(form.Text(), "More settings")
		for _, field := range spec.Fields {
			if field.Type == provider.FieldText || field.Type == provider.FieldSecret {
				apptest.Equal(t, spec.Name+" folds away "+field.Name, !strings.Contains(inSight, field.Help.EN), field.Rare)
			}
		}
		c := storedConnection(t, shop, page)
		for _, url := range c.CallbackURLs() {
			page.Want(http.StatusOK, url)
		}
		edit := page.Follow("Edit settings")
		_, secrets := c.PublicSettings()
		for _, name := range secrets {
			edit.Lacks(settings[name])
		}
		c = storedConnection(t, shop, edit.Submit("/edit", "name", "Renamed").Want(http.StatusOK, "Renamed"))
		for name, value := range settings {
			apptest.Equal(t, spec.Name+" "+name+" after a save that left it alone", c.Account.Settings[name], value)
		}
	}
}

func TestConnections(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)

	t.Run("a secret can come after the URL, and what was refused meanwhile is not lost", func(*testing.T) {
		shop := g.Shop("SN")
		v, merchant := shop.Visitor(), shop.Merchant()
		wave := shop.Connect("wave", provider.Settings{"signing_secret": ""})
		wave.Account.Settings["signing_secret"] = "wave_sn_WHS_later"
		sale := wave.Sale(provider.Sale{})
		wave.Notify(sale).Want(http.StatusUnauthorized)

		page := v.Get(connectionPage(wave)).Want(http.StatusOK, "Secret manquant", "1 notification attend le secret du webhook").Lacks("n’a pas pu")
		list := v.Get(connectionPage(wave)+"/callbacks").Want(http.StatusOK, "Retenue", "avant la saisie du secret").Lacks("incorrect", "Tout retraiter")
		list.Follow(", ").Want(http.StatusOK, "la conserve", "Saisir le secret").Lacks("Valider")

		page = page.Follow("Saisir le secret").Submit("/edit", "settings.signing_secret", "wave_sn_prod_not_this").
			Want(http.StatusOK, "ce secret ne correspond pas", "1 notification n’a pas pu être appliquée")
		page.Follow("Voir pourquoi").Want(http.StatusOK, "Rejetée", "Sa signature ou son secret est incorrect").
			Submit("/callbacks/rerun").Want(http.StatusOK, "Rien n’a pu être traité")
		merchant.WantEvents()

		page.Follow("Modifier les réglages").Submit("/edit", "settings.signing_secret", " wave_sn_WHS_later ").
			Want(http.StatusOK, "1 notification a été traitée", "à l’instant").Lacks("wave_sn_WHS_later", "Secret manquant")
		merchant.WantEvents(payment.PaymentSucceeded)
		wave.Notify(sale).Want(http.StatusOK) // Wave tries again what got 401.
		merchant.WantEvents(payment.PaymentSucceeded)
	})

	t.Run("a right signature from an unlisted address is not called wrong", func(*testing.T) {
		shop := g.Shop("KE")
		v, merchant, wave := shop.Visitor(), shop.Merchant(), shop.Connect("wave", provider.Settings{"source_networks": "198.51.100.1"})
		callback, _ := wave.Provider.Fake().Callback(wave.Account, wave.Sale(provider.Sale{}))
		callback.From = netip.MustParseAddr("203.0.113.9")
		wave.Receive(callback).Want(http.StatusUnauthorized, "source_networks")
		v.Get(connectionPage(wave)+"/callbacks").Want(http.StatusOK, "Rejected", "an address that this connection does not list").
			Follow(":").Want(http.StatusOK, "Its signature or secret is right")
		v.Get(connectionPage(wave)+"/edit").Submit("/edit", "settings.source_networks", "").Want(http.StatusOK)
		merchant.WantEvents(payment.PaymentSucceeded)
	})

	t.Run("a refused form keeps what was typed, and a secret can be removed", func(t *testing.T) {
		shop := g.Shop("KE")
		v, wave := shop.Visitor(), shop.Connect("wave")
		edit := v.Get(connectionPage(wave) + "/edit")
		refused := edit.Submit("/edit", "name", "Market", "settings.shared_secret", "pasted").Want(http.StatusUnprocessableEntity, "never both")
		_, kept := refused.Form("/edit")
		apptest.Equal(t, "what was typed", kept.Get("name")+" "+kept.Get("settings.shared_secret"), "Market pasted")
		settings := storedConnection(t, shop, refused.Submit("/edit", "remove", "signing_secret").Want(http.StatusOK)).Account.Settings
		apptest.Equal(t, "secrets", settings["signing_secret"]+"|"+settings["shared_secret"], "|pasted")

		v.Get(connectionPage(wave)+"/edit").Submit("/edit", "settings.base_url", settings[provider.BaseURL]+"/other").
			Want(http.StatusUnprocessableEntity, "Enter this again")
		v.Get("/connections/new?provider=wave").Submit("/new", "settings.api_key", settings["api_key"], "settings.base_url", settings[provider.BaseURL]).
			Want(http.StatusConflict, "already connected this account")
	})

	t.Run("a test of the credentials gives the provider's words and what they mean", func(*testing.T) {
		shop := g.Shop("CI")
		paystack := shop.Connect("paystack")
		page := shop.Visitor().Get(connectionPage(paystack)).Submit("/test").Want(http.StatusOK, "Paystack a accepté les identifiants")
		answer := func(status int, words string) {
			paystack.Serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				provider.FakeReply(w, status, apptest.Object{"status": false, "message": words})
			}))
		}
		answer(http.StatusServiceUnavailable, "Down for works")
		page = page.Submit("/test").Want(http.StatusOK, "signale une panne", "Down for works")
		answer(http.StatusUnauthorized, "Invalid key")
		page.Submit("/test").Want(http.StatusOK, "a refusé les identifiants", "Invalid key", "Accès refusé")
	})

	t.Run("an old URL works until it is retired, and none after deletion", func(*testing.T) {
		shop := g.Shop("KE")
		wave := shop.Connect("wave")
		page := shop.Visitor().Get(connectionPage(wave)).Submit("/rotate-url").Want(http.StatusOK, "1 earlier URL still works").Lacks(wave.CallbackURL(""))
		wave.Notify(wave.Sale(provider.Sale{})).Want(http.StatusOK)
		page = page.Submit("/retire-urls").Want(http.StatusOK).Lacks("earlier URL")
		wave.Notify(wave.Sale(provider.Sale{})).Want(http.StatusNotFound)
		page.Submit("/delete").Want(http.StatusOK, "Wave was deleted", "No live connection yet")
	})

	t.Run("a held callback is released under a person's name", func(t *testing.T) {
		shop := g.Shop("KE")
		v, merchant, mpesa := shop.Visitor(), shop.Merchant(), holdCallback(shop)
		held := v.Get(connectionPage(mpesa)+"/callbacks?state=held").Want(http.StatusOK, "did not come from the provider’s addresses").Follow(":")
		held.Want(http.StatusOK, "It may be forged", "stkCallback").Submit("/rerun").Want(http.StatusOK, "Nothing was settled")
		merchant.WantEvents()
		held.Submit("/release").Want(http.StatusOK, "Applied", shop.Owner)
		apptest.Equal(t, "proof", *merchant.WantEvents(payment.PaymentSucceeded)[0].Data.VerifiedBy, payment.ByPerson)
	})

	t.Run("an unplaced callback says what it waits for", func(*testing.T) {
		shop := g.Shop("CI")
		orange := shop.Connect("orange-webpay")
		sale := orange.Sale(provider.Sale{})
		orange.Notify(sale).Want(http.StatusOK)
		v, list := shop.Visitor(), connectionPage(orange)+"/callbacks?state=unplaced"
		v.Get(list).Want(http.StatusOK, "Son paiement n’a pas été enregistré").Follow(", ").Want(http.StatusOK, "POST /v1/payments").Lacks("Valider")
		orange.Register(sale)
		v.Get(list).Want(http.StatusOK, "Rien à examiner")
	})

	t.Run("scenarios can be played, with an amount as people type it", func(t *testing.T) {
		shop := g.Shop("KE").OtherMode()
		page := shop.Visitor().Get(connectionPage(shop.Connect("paystack")))
		for _, scenario := range []simulate.Scenario{simulate.Paid, simulate.Duplicated, simulate.Lost, simulate.Underpaid} {
			page.Submit("/simulate", "scenario", string(scenario), "reference", string(scenario)).Want(http.StatusOK, "was played")
		}
		apptest.Equal(t, "the underpaid one", shop.Search("underpaid")[0].Status, payment.Mismatched)
		for i, typed := range []string{"1500.50", "1,500.50", "1 500,5", "kes 1.500,50"} {
			reference := fmt.Sprint("typed-", i)
			page.Submit("/simulate", "amount", typed, "reference", reference, "phone", "0712 345 678").Want(http.StatusOK, "KES 1,500.50")
		}
		page.Submit("/simulate", "amount", "many").Want(http.StatusUnprocessableEntity, "Give an amount above zero")
		page.Submit("/simulate", "phone", "12").Want(http.StatusUnprocessableEntity, "Give a phone number")
	})

	t.Run("finance and viewers see no secret and no URL", func(t *testing.T) {
		shop := g.Shop("KE")
		v, mpesa, merchant := shop.Visitor(), holdCallback(shop), shop.Merchant()
		endpoint := "/endpoints/" + merchant.Endpoint.String()
		v.Get(endpoint+"/edit").Submit("/edit", "url", merchant.URL+"/?token=hush").Want(http.StatusOK, "hush")
		callback := v.Get(connectionPage(mpesa) + "/callbacks").Follow(":").Path
		for _, role := range []tenants.Role{tenants.Finance, tenants.Viewer} {
			giveRole(t, shop, role)
			for _, path := range []string{"/dashboard", "/connections", connectionPage(mpesa), callback, "/endpoints", endpoint} {
				v.Get(path).Want(http.StatusOK).Lacks(g.Logs.Secrets()...).Lacks("/c/", "hush", "/keys", "/edit")
			}
			v.Get("/keys").Want(http.StatusForbidden, "Your role")
			v.Post(endpoint + "/reveal-secret").Want(http.StatusForbidden)
		}
		v.Post(callback + "/release").Want(http.StatusForbidden)
	})
}
