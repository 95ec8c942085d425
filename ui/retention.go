package ui

import (
	"strconv"
	"strings"

	"github.com/pokea-gateway/pokea/app/retention"
	"github.com/pokea-gateway/pokea/tenants"
)

const retentionPath = "/settings/retention"

func retentionRoutes() []Route {
	return []Route{
		get(retentionPath, tenants.Administer, showRetention),
		post(retentionPath, tenants.Administer, "shop.retention", setRetention),
	}
}

func showRetention(r *request) error {
	policy, err := r.Retention.Policy(r.ctx, r.Shop.ID)
	if err != nil {
		return err
	}
	return r.render(retentionPage(r, policy))
}

func setRetention(r *request) error {
	// What is not a whole number becomes zero, which the policy refuses, naming its bounds.
	whole := func(name string) int {
		n, _ := strconv.Atoi(strings.Join(strings.Fields(r.field(name)), ""))
		return n
	}
	if err := r.Retention.SetPolicy(r.ctx, r.Shop.ID, retention.Policy{LogDays: whole("log_days"), Months: whole("months")}); err != nil {
		return r.showAgain(err, showRetention)
	}
	return r.done(retentionPath, r.T("common.saved"))
}
