package ui

import (
	"errors"
	"slices"

	"github.com/a-h/templ"

	"github.com/pokea-gateway/pokea/app/alert"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/tenants"
)

func alertRoutes() []Route {
	return []Route{
		get("/alerts", tenants.View, listAlerts),
		get("/alerts/mail", SignedIn, showAlertMail),
		post("/alerts/mail", SignedIn, "alert.preferences", saveAlertMail),
		post("/alerts/:id/acknowledge", tenants.Operate, "alert.acknowledge", acknowledgeAlert),
	}
}

// alertSummary is called once for every page of a signed-in user, who may have no shop. It returns the number on the
// menu's badge, and what to draw above the page. A page is worth showing without either.
func alertSummary(r *request) (open int, banner templ.Component) {
	if !r.hasShop() {
		return 0, templ.NopComponent
	}
	counts, err := r.Alerts.CountOpen(r.ctx, r.Scope.Live, r.Shop.ID)
	suspension, suspensionErr := r.Operator.Suspension(r.ctx, r.Shop.ID)
	if err := errors.Join(err, suspensionErr); err != nil {
		r.Log.Warn("a page was drawn without its alerts", "error", err)
	}
	if r.within("/operator") { // where "this shop" would read as the one on the page
		return counts[r.Shop.ID], templ.NopComponent
	}
	return counts[r.Shop.ID], shopBanner(r, suspension, r.Operator.Full(r.Scope))
}

// An alertsElsewhere is another shop, or this one's live mode, that needs attention.
type alertsElsewhere struct {
	shop tenants.Tenant
	open int
}

func listAlerts(r *request) error {
	state := alert.Open
	if r.query("state") == string(alert.Resolved) {
		state = alert.Resolved
	}
	alerts, err := r.Alerts.List(r.ctx, r.Scope, state, r.paging())
	if err != nil {
		return err
	}
	counts, err := r.Alerts.CountOpen(r.ctx, true, shopIDs(r.Shops)...)
	if err != nil {
		return err
	}
	var elsewhere []alertsElsewhere
	for _, access := range byName(r.Shops) {
		if shop := access.Tenant; counts[shop.ID] > 0 && r.Scope != (payment.Scope{Tenant: shop.ID, Live: true}) {
			elsewhere = append(elsewhere, alertsElsewhere{shop, counts[shop.ID]})
		}
	}
	outages, err := r.outages(r.Shops, true)
	if err != nil {
		return err
	}
	shared := slices.DeleteFunc(outages, func(o outage) bool { return len(o.Shops) < 2 })
	return r.render(alertsPage(r, state, alerts, elsewhere, shared))
}

func acknowledgeAlert(r *request) error {
	if err := r.Alerts.Acknowledge(r.ctx, r.Scope, id.Parse[alert.ID](r.param("id"))); err != nil {
		return err
	}
	return r.done("/alerts", r.T("alerts.acknowledged_done"))
}

// alertRemedy returns the page on which an alert's trouble is seen and mended.
func alertRemedy(a alert.Alert) string {
	switch a.Kind {
	case alert.EndpointFailing:
		return "/endpoints/" + a.EndpointID.String()
	case alert.DeadLetters:
		return "/deliveries?state=dead"
	case alert.SuccessUnconfirmed:
		return "/payments?figure=unconfirmed&connection=" + a.ConnectionID.String()
	case alert.NewGaps:
		return "/gaps"
	case alert.QuotaNear, alert.QuotaFull:
		return ""
	}
	return "/connections/" + a.ConnectionID.String()
}

func showAlertMail(r *request) error {
	chosen, err := r.Alerts.Preferences(r.ctx, r.Session.User.ID)
	if err != nil {
		return err
	}
	return r.render(alertMailPage(r, chosen))
}

func saveAlertMail(r *request) error {
	chosen := alert.Preferences{Alerts: r.field("alerts") != "", Summary: r.field("summary") != ""}
	if err := r.Alerts.SetPreferences(r.ctx, r.Session.User.ID, chosen); err != nil {
		return err
	}
	return r.done("/alerts/mail", r.T("common.saved"))
}
