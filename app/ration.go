package app

import (
	"context"
	"time"

	"github.com/pokea-gateway/pokea/app/limit"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/tenants"
)

// rations limit the actions that have Pokea call someone, or make records, at the press of a button.
var rations = map[tenants.Action]limit.Rule{
	"payment.simulate": {Name: "simulations", Count: 1000, Per: 10 * time.Minute},
	"payment.check":    {Name: "checks", Count: 600, Per: 10 * time.Minute},
	"endpoint.test":    {Name: "endpoint tests", Count: 60, Per: 10 * time.Minute},
	"connection.test":  {Name: "credential tests", Count: 60, Per: 10 * time.Minute},
}

// Ration counts an action that a tenant is about to take, from a page or the API and in either mode, and refuses
// it past the tenant's share. Most actions have no limit of their own.
func (s *Services) Ration(ctx context.Context, tenant payment.TenantID, action tenants.Action) error {
	rule, limited := rations[action]
	if !limited {
		return nil
	}
	return s.Limits.Take(ctx, rule.For(limit.ID(tenant)))
}
