package api

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"github.com/pokea-gateway/pokea/app/limit"
	"github.com/pokea-gateway/pokea/tenants"
)

// actions names calls as the pages name the same deeds, for the audit log and for limits.
var actions = map[string]tenants.Action{
	"POST /v1/connections":                                   "connection.create",
	"PATCH /v1/connections/{id}":                             "connection.update",
	"DELETE /v1/connections/{id}":                            "connection.delete",
	"POST /v1/connections/{id}/rotate-url":                   "connection.rotate_url",
	"POST /v1/connections/{id}/retire-urls":                  "connection.retire_urls",
	"POST /v1/connections/{id}/test":                         "connection.test",
	"POST /v1/connections/{id}/callbacks/{callback}/rerun":   "callback.rerun",
	"POST /v1/connections/{id}/callbacks/{callback}/release": "callback.release",
	"POST /v1/connections/{id}/reconcile":                    "reconciliation.run",
	"POST /v1/connections/{id}/statements":                   "statement.upload",
	"POST /v1/endpoints":                                     "endpoint.create",
	"PATCH /v1/endpoints/{id}":                               "endpoint.update",
	"DELETE /v1/endpoints/{id}":                              "endpoint.delete",
	"POST /v1/endpoints/{id}/rotate-secret":                  "endpoint.rotate_secret",
	"POST /v1/endpoints/{id}/test":                           "endpoint.test",
	"POST /v1/deliveries/replay":                             "delivery.replay",
	"POST /v1/gaps/{id}/resolve":                             "gap.resolve",
	"POST /v1/gaps/resolve":                                  "gap.resolve",
	"POST /v1/statements/{id}/mapping":                       "statement.map",
	"POST /v1/statements/{id}/undo":                          "statement.undo",
	"GET /v1/reports/tie-out.csv":                            "tieout.export",
	"GET /v1/reports/tie-out.xlsx":                           "tieout.export",
	"POST /v1/payments":                                      "payment.register",
	"POST /v1/payments/{id}/check":                           "payment.check",
	"POST /v1/simulations":                                   "payment.simulate",
}

// auditedRate keeps a key from filling the disk with its audit log. The pages do not count, so that an owner can
// still revoke a key that has spent it all.
var auditedRate = limit.Rule{Name: "audited API calls", Count: 20_000, Per: 24 * time.Hour}

// actionOf names a call, and says whether the audit log takes it. A changing call that has no name above goes in
// under its route, so that a new one cannot be missed.
func actionOf(call string) (action tenants.Action, audited bool) {
	if action, named := actions[call]; named {
		return action, !action.Traffic()
	}
	method, _, _ := strings.Cut(call, " ")
	return tenants.Action(call), !fiber.IsMethodSafe(method)
}

// ration counts a call against the limits of its caller's tenant, or organisation.
func (a *api) ration(ctx context.Context, who caller, call string) error {
	action, audited := actionOf(call)
	if err := a.Ration(ctx, who.Scope.Tenant, action); err != nil || !audited {
		return err
	}
	return a.Limits.Take(ctx, auditedRate.For(limit.ID(who.Scope.Tenant), limit.ID(who.Organisation)))
}

var parameter = regexp.MustCompile(`:(\w+)`)

// audit writes down each call that succeeded and changed something. Package tenants writes its own.
func (a *api) audit(c *fiber.Ctx) error {
	if err := c.Next(); err != nil || c.Response().StatusCode() >= fiber.StatusMultipleChoices {
		return err
	}
	who, _ := c.UserContext().Value(callerKey{}).(caller)
	call := c.Method() + " " + parameter.ReplaceAllString(c.Route().Path, "{$1}")
	action, audited := actionOf(call)
	if !audited || !who.Organisation.IsZero() {
		return nil
	}
	if err := a.Tenants.Audit(c.UserContext(), who.Scope, who.actor(), action, subject(c)); err != nil {
		a.Log.Error("a change was made but not written in the audit log", "route", call, "key", who.ID, "error", err)
	}
	return nil
}

// subject is the id of what a call made, or else of what it named.
func subject(c *fiber.Ctx) string {
	var made struct {
		ID string `json:"id"`
	}
	if c.Response().StatusCode() == fiber.StatusCreated && json.Unmarshal(c.Response().Body(), &made) == nil {
		return made.ID
	}
	if names := c.Route().Params; len(names) > 0 {
		return strings.TrimSpace(c.Params(names[len(names)-1]))
	}
	return ""
}
