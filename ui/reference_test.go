package ui_test

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/apptest/browser"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider/all"
	"github.com/pokea-gateway/pokea/app/receiver"
	"github.com/pokea-gateway/pokea/ui"
)

func TestTheReference(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := g.Shop("KE")
	endpoint := "/endpoints/" + shop.Merchant().Endpoint.String() + "?mode=live"

	t.Run("shows a stranger every call of the OpenAPI document", func(*testing.T) {
		document := apptest.JSON[struct {
			Paths map[string]map[string]struct {
				OperationID, Summary string
				Tags                 []string
			}
		}](shop.Get("/openapi.json"))
		home, sections := g.Visitor().Get("/reference"), map[string]apptest.Page{}
		for path, calls := range document.Paths {
			for method, call := range calls {
				tag := call.Tags[0]
				if _, read := sections[tag]; !read {
					sections[tag] = g.Visitor().Get("/reference?section=" + strings.ToLower(tag))
				}
				home.Want(http.StatusOK, call.Summary)
				sections[tag].Want(http.StatusOK, call.Summary, strings.ToUpper(method)+" "+path)
			}
		}
		sections["Payments"].Want(http.StatusOK, "data[].payer.phone", "integer, 1 to 500, by default 100", "mismatched", "Answer: 201",
			`curl -X POST '`+g.URL+`/v1/payments'`, `{"connection": "…", "reference": "…", "amount": 0, "currency": "…"}`)
		sections["Tenants"].Want(http.StatusOK, "organisation’s key")
		g.Visitor().Get("/reference?section=nothing").Want(http.StatusNotFound)
	})

	t.Run("gives each event type its own data", func(*testing.T) {
		page := shop.Visitor().Get("/keys").Follow("API reference").Follow("Event types")
		for _, kind := range payment.EventTypes() {
			page.Want(http.StatusOK, string(kind), kind.Meaning().EN)
		}
		page.Want(http.StatusOK, "webhook-signature", "data.verified_by", "data.alert.kind", "data.body", "endpoint.test")
	})

	t.Run("names every provider's settings and details, which the document leaves open", func(*testing.T) {
		page := g.Visitor().Get("/reference?section=connections").Follow("Each provider’s own fields")
		for _, p := range all.Providers() {
			for _, setting := range p.Spec().Fields {
				page.Want(http.StatusOK, string(p.Spec().ID), "settings."+setting.Name)
			}
		}
		page.Want(http.StatusOK, "settings.passkey string, secret", "CheckoutRequestID", "details.notif_token")
	})

	t.Run("and the endpoint's page with its receivers stay under 50 KB", func(t *testing.T) {
		v := shop.Visitor()
		for _, sample := range receiver.Samples() {
			v.Get(endpoint).Want(http.StatusOK, sample.Language, sample.File, "INSERT INTO pokea_events")
		}
		v.Header.Set("Accept-Encoding", "gzip")
		shared := len(v.Get("/static/pokea.css").Body) + len(v.Get("/static/pokea.js").Body)
		for _, path := range []string{endpoint, "/reference", "/reference?section=payments", "/reference?section=event-types", "/reference?section=providers"} {
			page := v.Get(path)
			t.Logf("%s: %d bytes", path, shared+len(page.Body))
			if page.Status != http.StatusOK || shared+len(page.Body) > 50_000 {
				t.Errorf("%s: status %d, %d bytes", path, page.Status, shared+len(page.Body))
			}
		}
	})

	t.Run("fits a phone", func(t *testing.T) {
		screens := []browser.Options{{Width: browser.Phone, Language: lang.French, NoScript: true}}
		if os.Getenv(browser.ScreenshotsVariable) != "" {
			screens = append(screens, browser.Options{Cookies: []*http.Cookie{{Name: ui.SessionCookie, Value: shop.Visitor().Session.Token}}})
		}
		for _, options := range screens {
			tab := browser.Open(t, g.URL, options)
			tab.Go("/reference")
			tab.Check("reference")
			tab.Go("/reference?section=payments")
			tab.Check("reference-payments")
			tab.Go("/reference?section=event-types")
			tab.Click("PHP")
			tab.Check("reference-events")
			if options.Cookies != nil {
				tab.Go(endpoint)
				tab.Click("Python")
				tab.Check("endpoint-receivers")
			}
		}
	})
}
