package ui_test

import (
	"net/http"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/apptest/browser"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/retention"
	"github.com/pokea-gateway/pokea/tenants"
	"github.com/pokea-gateway/pokea/ui"
)

func TestAnOwnerLengthensRetention(t *testing.T) {
	t.Parallel()
	const path = "/settings/retention"
	gw := apptest.New(t)
	shop := gw.Shop("KE")
	owner := shop.Visitor()
	page := owner.Get("/settings").Follow("Set the retention").Want(http.StatusOK, "From 13 to 120")
	page.Submit(path, "months", "12").Want(http.StatusUnprocessableEntity, "Give a whole number from 13 to 120")
	page.Submit(path, "log_days", "a year").Want(http.StatusUnprocessableEntity, "Give a whole number from 90 to 3660")
	page.Submit(path, "months", " 60", "log_days", "1 000").Want(http.StatusOK, "Changes saved")
	shop.Member(tenants.Viewer).Post(path, "months", "13", "log_days", "90").Want(http.StatusForbidden)

	policy, err := gw.Retention.Policy(t.Context(), shop.Tenant.ID)
	apptest.Must(t, err)
	apptest.Equal(t, "policy", policy, retention.Policy{LogDays: 1000, Months: 60})
	owner.Get("/audit").Want(http.StatusOK, "Changed how long data is kept")

	for country, options := range map[string]browser.Options{
		"SN": {Width: browser.Phone, Language: lang.French}, "KE": {Width: browser.Desktop, Language: lang.English},
	} {
		options.Cookies = []*http.Cookie{{Name: ui.SessionCookie, Value: gw.Shop(country).Visitor().Session.Token}}
		tab := browser.Open(t, gw.URL, options)
		tab.Go(path)
		tab.Check("retention")
	}
}
