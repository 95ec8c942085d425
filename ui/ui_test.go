package ui_test

import (
	"bytes"
	"context"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/tenants"
	"github.com/pokea-gateway/pokea/ui"
)

// giveRole changes the role of a shop's only member.
func giveRole(t *testing.T, shop *apptest.Shop, role tenants.Role) {
	t.Helper()
	_, err := shop.Gateway.DB.Pool.Exec(context.Background(),
		`UPDATE memberships SET role = $1 WHERE organisation_id = $2`, role, shop.Tenant.Organisation)
	apptest.Must(t, err)
}

func TestEveryRouteSaysWhoMayUseItAndWhatItDoes(t *testing.T) {
	t.Parallel()
	seen := map[string]bool{}
	for _, route := range ui.Routes() {
		name := route.Method + " " + route.Path
		known := route.Needs == ui.Anyone || route.Needs == ui.SignedIn || tenants.Owner.Can(route.Needs)
		if !known || seen[name] || route.Method == http.MethodPost && route.Action == "" {
			t.Errorf("%s is declared twice, or lacks an audience or an action: %+v", name, route)
		}
		seen[name] = true
	}
}

func TestTheShell(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)

	t.Run("speaks the browser's language until another is chosen, and then the user's", func(*testing.T) {
		v := g.Visitor()
		v.Get("/").Want(http.StatusOK, "Create an account", "Wave", "Experimental")
		v.Header.Set("Accept-Language", "wo-SN,fr-SN;q=0.9,en;q=0.5")
		v.Get("/").Want(http.StatusOK, "Créer un compte").Follow("English").Want(http.StatusOK, "Create an account")
		v.Get("/nothing").Want(http.StatusNotFound, "Nothing here")
		g.Shop("SN").Visitor().Get("/nothing?lang=en").Want(http.StatusNotFound, "Page introuvable", "Shop SN", "Tableau de bord")
	})

	t.Run("sends a stranger to sign in, and back only to a page of its own", func(t *testing.T) {
		shop := g.Shop("KE")
		shop.Visitor()
		signIn := func(page apptest.Page) string {
			return page.Submit("/signin", "email", shop.Owner, "password", apptest.Password).Path
		}
		apptest.Equal(t, "page after signing in", signIn(g.Visitor().Get("/keys?mode=live")), "/keys?mode=live")
		for _, next := range []string{"//127.0.0.1:1", "/%5C127.0.0.1:1", "/%09/127.0.0.1:1", "http://127.0.0.1:1/"} {
			apptest.Equal(t, "page after "+next, signIn(g.Visitor().Get("/signin?next="+next)), "/dashboard")
		}
	})

	t.Run("has a stale tab act on the shop and mode that it shows", func(t *testing.T) {
		live := g.Shop("KE")
		v := live.Visitor()
		stale := v.Get("/keys")
		stale.Follow("Test").Want(http.StatusOK, "test data only")
		stale.Submit("/keys", "name", "Till").Want(http.StatusOK, "pokea_live_")
		v.Get("/keys?mode=test").Lacks("Till")

		other := g.Shop("KE").Tenant.ID.String()
		stale.Submit("/keys", "name", "Stray", "_shop", other).Want(http.StatusNotFound)
		v.Get("/keys?shop=" + other).Want(http.StatusNotFound)
		apptest.Equal(t, "stray keys", g.Count(`SELECT count(*) FROM api_keys WHERE name = 'Stray'`), 0)
	})

	t.Run("starts in test mode, and copes with a user who has no shop", func(t *testing.T) {
		shop := g.Shop("KE")
		v := g.VisitorWith(shop.Visitor().Session)
		v.Get("/keys").Want(http.StatusOK, "test data only")
		_, err := g.DB.Pool.Exec(context.Background(), `DELETE FROM memberships WHERE user_id = $1`, v.Session.User.ID)
		apptest.Must(t, err)
		v.Get("/").Want(http.StatusForbidden, "You have no shop", "Sign out").Lacks("Payments")
	})

	t.Run("shows a message once", func(*testing.T) {
		v := g.Shop("KE").Visitor()
		v.Get("/keys").Submit("/rename", "name", "<b>Site</b>").Want(http.StatusOK, "Changes saved.", "<b>Site</b>")
		v.Get("/keys").Lacks("Changes saved.")
	})

	t.Run("weighs under 50 KB on a first visit, and nothing more on the next", func(t *testing.T) {
		shop := g.Shop("SN").OtherMode()
		v, mpesa := shop.Visitor(), shop.Connect("mpesa")
		assets := regexp.MustCompile(`/static/[\w.-]+`).FindAllString(string(v.Get("/keys").Body), -1)
		apptest.Equal(t, "static files", len(assets), 3)
		v.Header.Set("Accept-Encoding", "gzip")
		shared := 0
		for _, asset := range assets {
			file := v.Get(asset)
			apptest.Equal(t, "caching of "+asset, file.Header.Get("Cache-Control"), "public, max-age=31536000, immutable")
			shared += len(file.Body)
		}
		if shared > 50_000-apptest.PageBudget {
			t.Errorf("the static files weigh %d bytes, which leaves pages less than their budget", shared)
		}
		for _, path := range []string{"/dashboard", "/connections/new?provider=mpesa", "/connections/" + mpesa.ID.String(), "/endpoints/new"} {
			page := v.Get(path)
			t.Logf("%s: %d bytes, and %d of static files", path, len(page.Body), shared)
			if page.Status != http.StatusOK || page.Header.Get("Content-Encoding") != "gzip" || shared+len(page.Body) > 50_000 {
				t.Errorf("%s: status %d, %d bytes, encoding %q", path, page.Status, shared+len(page.Body), page.Header.Get("Content-Encoding"))
			}
			if policy := page.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
				t.Errorf("%s has the policy %q", path, policy)
			}
		}

		v.Header.Set("Sec-Fetch-Site", "cross-site")
		if page := v.Get("/connections/" + mpesa.ID.String()); !bytes.Contains(page.Body, []byte(mpesa.CallbackURL("stk"))) {
			t.Error("a page with a secret was compressed although another site asked for it")
		}
	})
}
