package ui_test

import (
	"bytes"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/apptest/browser"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/ui"
)

func operatorSetupPath(t *testing.T, g *apptest.Gateway) string {
	t.Helper()
	link, err := g.Operator.SetupLink(t.Context())
	apptest.Must(t, err)
	return strings.TrimPrefix(link, g.URL)
}

func signedInOperator(t *testing.T, g *apptest.Gateway) *apptest.Visitor {
	t.Helper()
	boss, path := g.Visitor(), operatorSetupPath(t, g)
	boss.Get(path).Submit(path, "email", "boss@example.com", "password", apptest.Password).Want(http.StatusOK, "Undelivered events")
	return boss
}

func TestTheSetupLinkWorksOnceForANewOrAnExistingAccount(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop, path := g.Shop("KE"), operatorSetupPath(t, g)
	form := g.Visitor().Get(path).Want(http.StatusOK, "Become the operator")
	form.Submit(path, "email", shop.Owner, "password", apptest.Password).Want(http.StatusConflict, "already has an account")
	second := g.Visitor().Get(path)
	form.Submit(path, "email", "boss@example.com", "password", apptest.Password).Want(http.StatusOK, "Undelivered events")
	second.Submit(path, "email", "late@example.com", "password", apptest.Password).Want(http.StatusNotFound, "no longer works")

	owner := shop.Visitor()
	owner.Get(path).Want(http.StatusNotFound, "pokea operator link")
	path = operatorSetupPath(t, g)
	owner.Get(path).Want(http.StatusOK, shop.Owner).Submit(path).Want(http.StatusOK, "Undelivered events")
}

func TestOnlyAnOperatorFindsTheOperatorsPages(t *testing.T) {
	t.Parallel()
	shop := apptest.New(t).Shop("KE")
	owner := shop.Visitor()
	_, form := owner.Get("/alerts/mail").Lacks("/operator").Form("/alerts/mail")
	form.Set("name", shop.Tenant.Name)
	for _, route := range ui.Routes() {
		if strings.HasPrefix(route.Path, "/operator") {
			path := strings.Replace(route.Path, ":id", shop.Tenant.ID.String(), 1)
			owner.Send(route.Method, path, "application/x-www-form-urlencoded", strings.NewReader(form.Encode())).Want(http.StatusNotFound)
		}
	}
}

func TestClosedSignUpAdmitsOnePersonPerInvitation(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	settings := signedInOperator(t, g).Get("/operator/settings")
	settings.Submit("/operator/settings", "live_quota", "plenty").Want(http.StatusUnprocessableEntity, "Write a size")
	settings.Submit("/operator/settings", "sign_up", "invited", "live_quota", "1,5 go").Want(http.StatusOK, "Changes saved")
	g.Visitor().Get("/signup").Want(http.StatusOK, "invitation").Lacks(`name="password"`)
	invite := func(note string) (apptest.Page, string) {
		page := settings.Submit("/operator/invitations", "note", note).Want(http.StatusOK, note)
		return page, regexp.MustCompile(`/operator/join/\w+`).FindString(page.Text())
	}

	_, path := invite("Awa")
	form := g.Visitor().Get(path)
	form.Submit(path, "name", "Chez Awa", "country", "KE", "email", "awa@example.com", "password", "short").Want(http.StatusUnprocessableEntity)
	form.Submit(path, "name", "Chez Awa", "country", "KE", "email", "awa@example.com", "password", apptest.Password).Want(http.StatusOK, "Chez Awa")
	g.Visitor().Get(path).Want(http.StatusNotFound, "no longer works")
	page, path := invite("Koffi")
	page.Submit("/withdraw").Want(http.StatusOK).Lacks("Koffi")
	g.Visitor().Get(path).Want(http.StatusNotFound)
}

func TestTheOperatorSuspendsExportsAndErasesAShop(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop, boss := g.Shop("KE"), signedInOperator(t, g)
	owner := shop.Visitor()
	page := boss.Get("/operator/shops?q=shop+ke").Follow("Shop KE")
	page.Submit("/quota", "quota", "50").Want(http.StatusOK, "of 50 GB")
	page.Submit("/suspend", "reason", " ").Want(http.StatusUnprocessableEntity, "required")
	suspended := page.Submit("/suspend", "reason", "Unpaid <b>invoice</b>").Want(http.StatusOK, "Suspended since")
	owner.Get("/payments").Want(http.StatusOK, "has been suspended", "Unpaid <b>invoice</b>")
	suspended.Submit("/reinstate")
	apptest.Equal(t, "a zip", bytes.HasPrefix(page.Follow("Download the archive").Body, []byte("PK")), true)
	owner.Get("/audit").Want(http.StatusOK, "boss@example.com", "Suspended the shop", "Exported the shop, as the operator").Lacks("has been suspended")

	page.Submit("/erase", "name", "Shop").Want(http.StatusUnprocessableEntity, "not the shop’s name")
	page.Submit("/erase", "name", "Shop KE").Want(http.StatusOK, "Being erased")
	apptest.Equal(t, "the owner is signed out", strings.HasPrefix(owner.Get("/dashboard").Path, "/signin"), true)
}

func TestAnOwnerExportsAndErasesTheShop(t *testing.T) {
	t.Parallel()
	shop := apptest.New(t).Shop("KE")
	page := shop.Visitor().Get("/settings/data").Want(http.StatusOK, "0 kB of 20 GB")
	apptest.Equal(t, "a zip", bytes.HasPrefix(page.Follow("Download the archive").Body, []byte("PK")), true)
	page.Submit("/erase", "name", "shop ke").Want(http.StatusOK, "Shop KE is closed", "Sign in")
	shop.Get("/v1/payments").Want(http.StatusUnauthorized)
}

func TestAlertAndOperatorPagesInABrowser(t *testing.T) {
	t.Parallel()
	for country, options := range screens() {
		t.Run(country, func(t *testing.T) {
			t.Parallel()
			g := apptest.New(t)
			shop, setup := g.Shop(country), operatorSetupPath(t, g)
			tab := browser.Open(t, g.URL, options)
			check := func(name, path string) {
				t.Helper()
				tab.Go(path)
				tab.Check(name)
			}
			check("operator-setup", setup)

			session := shop.Visitor().Session
			apptest.Must(t, g.Operator.Appoint(t.Context(), strings.TrimPrefix(setup, "/operator/setup/"), session.User))
			options.Cookies = []*http.Cookie{{Name: ui.SessionCookie, Value: session.Token}}
			tab = browser.Open(t, g.URL, options)
			check("alerts-empty", "/alerts?mode=live")

			troubleShop(shop)
			wave := shop.Connect("wave")
			wave.Register(wave.Sale(provider.Sale{}))
			g.Pass(time.Minute)
			g.Measure(0)
			apptest.Must(t, g.Operator.Suspend(t.Context(), shop.Tenant.ID, "Invoice 2027-001"))
			_, err := g.Operator.Invite(t.Context(), "Awa Diop")
			apptest.Must(t, err)
			for name, path := range map[string]string{
				"alerts": "/alerts", "alerts-mail": "/alerts/mail", "operator": "/operator", "operator-shops": "/operator/shops",
				"operator-shop": "/operator/shops/" + shop.Tenant.ID.String(), "operator-settings": "/operator/settings",
			} {
				check(name, path)
			}
		})
	}
}
