package ui

import (
	"slices"

	"github.com/pokea-gateway/pokea/app"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/report"
	"github.com/pokea-gateway/pokea/tenants"
)

// stalledShops are those whose events are not arriving, and in which the user may replay.
func stalledShops(p app.Portfolio) []app.Standing {
	return slices.DeleteFunc(slices.Clone(p.Shops), func(s app.Standing) bool {
		return s.Dead+s.Failing == 0 || !s.Role.Can(tenants.Operate)
	})
}

// replayShops sends at once all that the stalled shops have not had, for the day when a host that they share is back.
func replayShops(r *request) error {
	portfolio, err := r.Portfolio(r.ctx, r.Shops, r.Scope.Live, report.LastDays(r.Now(), 1))
	if err != nil {
		return err
	}
	total := 0
	for _, shop := range stalledShops(portfolio) {
		replayed, err := r.replayUndelivered(payment.Scope{Tenant: shop.Tenant.ID, Live: r.Scope.Live})
		if err != nil {
			return err
		}
		total += replayed
	}
	if total == 0 {
		r.flash(warning, errNothingToReplay.Message.In(r.Lang))
		return r.redirect("/shops")
	}
	return r.done("/shops", r.N("shops.replayed", total))
}

func (r *request) replayUndelivered(scope payment.Scope) (total int, err error) {
	// The dead come last: once replayed they are pending, and would be counted again.
	for _, state := range []delivery.State{delivery.Pending, delivery.Dead} {
		replayed, err := r.Deliveries.ReplayMatching(r.ctx, scope, delivery.Filter{State: state})
		if err != nil {
			return 0, err
		}
		total += replayed
	}
	return total, r.Tenants.Audit(r.ctx, scope, r.actor(), "delivery.replay", "")
}
