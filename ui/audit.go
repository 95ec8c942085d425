package ui

import (
	"slices"
	"strings"

	"github.com/nicksnyder/go-i18n/v2/i18n"

	"github.com/pokea-gateway/pokea/tenants"
)

func (r *request) actor() tenants.Actor {
	return tenants.Actor{User: r.Session.User.ID, Name: r.Session.User.Email, Address: r.client()}
}

// audits reports whether the route's action belongs in the current shop's log. What needs no permission on a shop,
// such as a change of password, is none of that shop's business.
func (route Route) audits() bool {
	return route.Action != "" && route.Needs != Anyone && route.Needs != SignedIn && !tenants.Action(route.Action).Traffic()
}

// audit records an action that succeeded, unless package tenants already has.
func audit(r *request, action, subject string) {
	same := func(route Route) bool { return route.Action == action && route.audits() }
	if !slices.ContainsFunc(Routes(), same) || slices.ContainsFunc(teamRoutes(), same) {
		return
	}
	if err := r.Tenants.Audit(r.ctx, r.Scope, r.actor(), tenants.Action(action), subject); err != nil {
		r.Log.Error("a change was made but not written in the audit log", "action", action, "user", r.Session.User.ID, "error", err)
	}
}

func showAudit(r *request) error {
	actions, err := r.Tenants.AuditedActions(r.ctx, r.Shop.ID)
	if err != nil {
		return err
	}
	only := tenants.Action(r.query("action"))
	if !slices.Contains(actions, only) {
		only = ""
	}
	entries, err := r.Tenants.AuditLog(r.ctx, r.Shop.ID, only, r.paging())
	if err != nil {
		return err
	}
	var options []option
	for _, action := range actions {
		options = append(options, option{Value: string(action), Label: r.deed(action)})
	}
	slices.SortFunc(options, func(a, b option) int { return strings.Compare(a.Label, b.Label) })
	return r.render(auditPage(r, entries, append([]option{{Label: r.T("audit.everything")}}, options...)))
}

// deed words an action. The log outlives the routes that wrote it, so one with no words is shown by its name.
func (r *request) deed(action tenants.Action) string {
	if text, _ := catalogs()[r.Lang].Localize(&i18n.LocalizeConfig{MessageID: "audit.did." + string(action)}); text != "" {
		return text
	}
	return string(action)
}
