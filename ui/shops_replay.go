package ui

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pokea-gateway/pokea/app"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/tenants"
)

const (
	// outagesShown is how many outages a page describes. It only counts the rest.
	outagesShown = 5
	// laggardsShown is the most shops that the page of a replay lists.
	laggardsShown = 100
)

// An outage is a site that is missing events, and the shops whose events they are.
type outage struct {
	delivery.Outage
	Shops   []tenants.Access
	Waiting int
	Capped  bool // more are waiting than were counted
}

func (o outage) replayable() bool { return len(operable(o.Shops)) > 0 }

// operable returns the shops in which the user may replay.
func operable(shops []tenants.Access) []tenants.Access {
	return slices.DeleteFunc(slices.Clone(shops), func(a tenants.Access) bool { return !a.Role.Can(tenants.Operate) })
}

func byName(shops []tenants.Access) []tenants.Access {
	return slices.SortedStableFunc(slices.Values(shops), func(a, b tenants.Access) int {
		return strings.Compare(strings.ToLower(a.Tenant.Name), strings.ToLower(b.Tenant.Name))
	})
}

func shopIDs(shops []tenants.Access) []payment.TenantID {
	ids := make([]payment.TenantID, len(shops))
	for i, shop := range shops {
		ids[i] = shop.Tenant.ID
	}
	return ids
}

func (r *request) outages(shops []tenants.Access, live bool) ([]outage, error) {
	found, err := r.Deliveries.Outages(r.ctx, shopIDs(shops), live, app.TroubleCeiling)
	all, sufferers := make([]outage, len(found)), map[payment.TenantID][]*outage{}
	for i := range found {
		o := &all[i]
		o.Outage = found[i]
		for _, stall := range o.Stalls {
			o.Waiting, o.Capped = o.Waiting+stall.Waiting, o.Capped || stall.Waiting == app.TroubleCeiling
			sufferers[stall.Tenant] = append(sufferers[stall.Tenant], o)
		}
	}
	for _, shop := range byName(shops) {
		for _, o := range slices.Compact(sufferers[shop.Tenant.ID]) {
			o.Shops = append(o.Shops, shop)
		}
	}
	return all, err
}

// atLeast marks, in its label, a count that stopped at a ceiling.
func (r *request) atLeast(label string, count int, capped bool) string {
	if !capped {
		return label
	}
	return strings.Replace(label, r.number(count), r.number(count)+"+", 1)
}

// replayShops sends at once all that one site has missed, or all of them, in every shop where the user may replay.
func replayShops(r *request) error {
	outages, err := r.outages(operable(r.Shops), r.Scope.Live)
	if err != nil {
		return err
	}
	domain, total := r.field("site"), 0
	for _, o := range outages {
		if domain != "" && o.Domain != domain {
			continue
		}
		for _, stall := range o.Stalls {
			scope := payment.Scope{Tenant: stall.Tenant, Live: r.Scope.Live}
			replayed, err := r.Deliveries.Recover(r.ctx, scope, stall.Endpoint)
			if err == nil {
				err = r.Tenants.Audit(r.ctx, scope, r.actor(), "delivery.replay", stall.Endpoint.String())
			}
			if err != nil {
				return err
			}
			total += replayed
		}
	}
	if total == 0 {
		r.flash(info, r.T("shops.replay_none"))
		return r.redirect("/shops")
	}
	return r.redirect(inScope(withCriteria("/shops/progress", nil, "site", domain, "total", strconv.Itoa(total)), r.Scope))
}

// A laggard is a shop that has not had all of a replay.
type laggard struct {
	shop tenants.Tenant
	delivery.Progress
}

// showShopsReplay follows what replayShops began.
func showShopsReplay(r *request) error {
	shops := byName(operable(r.Shops))
	byShop, err := r.Deliveries.ProgressByTenant(r.ctx, shopIDs(shops), r.Scope.Live, r.query("site"))
	if err != nil {
		return err
	}
	var all delivery.Progress
	var laggards []laggard
	for _, shop := range shops {
		if left, ok := byShop[shop.Tenant.ID]; ok {
			all.Add(left)
			laggards = append(laggards, laggard{shop.Tenant, left})
		}
	}
	total, err := r.followReplay(all)
	if err != nil {
		return err
	}
	slices.SortStableFunc(laggards, func(a, b laggard) int { return b.Retrying + b.Dead - a.Retrying - a.Dead })
	return r.render(shopsReplayPage(r, all, total, laggards[:min(len(laggards), laggardsShown)]))
}
