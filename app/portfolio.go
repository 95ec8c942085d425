package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/report"
	"github.com/pokea-gateway/pokea/tenants"
)

const (
	// TroubleCeiling is where a portfolio stops counting, so that one shop in deep trouble does not slow the page.
	TroubleCeiling = 100
	// MaxFound is the most payments that a search across shops returns.
	MaxFound  = 50
	maxSearch = 255
)

// A Standing is how one shop is doing in one mode.
type Standing struct {
	tenants.Access
	Collected report.Figure
	// Refused counts callbacks that are held or rejected.
	Dead, Failing, Gaps, Refused, Alerts int
}

// troubles are in order of harm: a backend that has missed events for good, one that is missing them, money that
// does not add up, callbacks that may be payments, and whatever else raised an alert.
func (s Standing) troubles() []int { return []int{s.Dead, s.Failing, s.Gaps, s.Refused, s.Alerts} }

// Troubled reports whether the shop needs someone's attention.
func (s Standing) Troubled() bool { return slices.Max(s.troubles()) > 0 }

// A Portfolio is some shops, worst first, and what they collected in all.
type Portfolio struct {
	Shops     []Standing
	Collected report.Amounts
	Payments  int64
}

// Portfolio takes six queries, however many shops there are.
func (s *Services) Portfolio(ctx context.Context, shops []tenants.Access, live bool, span report.Span) (Portfolio, error) {
	all, ids := make([]tenants.Tenant, len(shops)), make([]payment.TenantID, len(shops))
	for i, shop := range shops {
		all[i], ids[i] = shop.Tenant, shop.Tenant.ID
	}
	var totals map[payment.TenantID]*report.Figures
	var dead, failing, gaps, refused, alerts map[payment.TenantID]int
	var group errgroup.Group
	group.Go(func() (err error) { totals, err = s.Reports.Totals(ctx, all, live, span); return })
	group.Go(func() (err error) { dead, err = s.Deliveries.DeadByTenant(ctx, ids, live, TroubleCeiling); return })
	group.Go(func() (err error) { failing, err = s.Deliveries.FailingByTenant(ctx, ids, live); return })
	group.Go(func() (err error) { gaps, err = s.Gaps.OpenByTenant(ctx, ids, live, TroubleCeiling); return })
	group.Go(func() (err error) { refused, err = s.Ledger.RefusedByTenant(ctx, ids, live, TroubleCeiling); return })
	group.Go(func() (err error) { alerts, err = s.Alerts.CountOpen(ctx, live, ids...); return })
	if err := group.Wait(); err != nil {
		return Portfolio{}, fmt.Errorf("load a portfolio: %w", err)
	}
	p := Portfolio{Collected: report.Amounts{}}
	for i, id := range ids {
		collected := totals[id].Collected
		p.Shops = append(p.Shops, Standing{
			Access: shops[i], Collected: collected, Dead: dead[id], Failing: failing[id], Gaps: gaps[id], Refused: refused[id], Alerts: alerts[id],
		})
		p.Payments += collected.Count
		p.Collected.AddAll(collected.Amounts)
	}
	slices.SortStableFunc(p.Shops, func(a, b Standing) int {
		return cmp.Or(slices.Compare(b.troubles(), a.troubles()), strings.Compare(strings.ToLower(a.Tenant.Name), strings.ToLower(b.Tenant.Name)))
	})
	return p, nil
}

// A Found is a payment and the shop that has it.
type Found struct {
	Shop    tenants.Tenant
	Payment payment.Payment
}

// SearchShops finds the latest payments that a text names in any of some shops.
func (s *Services) SearchShops(ctx context.Context, shops []tenants.Access, live bool, text string) ([]Found, error) {
	text, err := fault.Line("q", text, maxSearch)
	if err != nil {
		return nil, err
	}
	byID := map[payment.TenantID]tenants.Tenant{}
	var ids []payment.TenantID
	var countries []string
	for _, shop := range shops {
		byID[shop.Tenant.ID], ids = shop.Tenant, append(ids, shop.Tenant.ID)
		if !slices.Contains(countries, shop.Tenant.Country) {
			countries = append(countries, shop.Tenant.Country)
		}
	}
	payments, err := s.Ledger.SearchAcross(ctx, ids, countries, live, text, MaxFound)
	found := make([]Found, len(payments))
	for i, p := range payments {
		found[i] = Found{byID[p.Scope.Tenant], p}
	}
	return found, err
}
