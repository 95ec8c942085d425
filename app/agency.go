package app

import (
	"cmp"
	"context"
	"errors"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/tenants"
)

// AddShop makes a tenant. If copyFrom is the id of another in the same organisation, it starts with that one's
// country, language and endpoints. Connections are never copied: they are nothing without their credentials.
func (s *Services) AddShop(ctx context.Context, by tenants.Actor, shop tenants.Addition, copyFrom string) (tenants.Created, error) {
	if copyFrom == "" {
		return s.Tenants.AddTenant(ctx, by, shop)
	}
	model, err := s.Tenants.TenantAt(ctx, tenants.Place{Organisation: shop.Organisation, Tenant: id.Parse[payment.TenantID](copyFrom)})
	if errors.Is(err, fault.ErrNotFound) {
		return tenants.Created{}, fault.Invalid("copy_from", lang.T(
			"Choose a shop of the same organisation.", "Choisissez une boutique de la même organisation."))
	} else if err != nil {
		return tenants.Created{}, err
	}
	shop.Country, shop.Language = cmp.Or(shop.Country, model.Country), cmp.Or(shop.Language, string(model.Language))
	shop.Furnish = func(tx *gorm.DB, t tenants.Tenant) error { return s.Deliveries.CopyEndpoints(tx, model.ID, t.ID) }
	return s.Tenants.AddTenant(ctx, by, shop)
}

// TakeOverShop accepts the offer of a tenant, unless the receiver has already connected one of its provider accounts.
func (s *Services) TakeOverShop(ctx context.Context, by tenants.Actor, token string, consent tenants.Consent) (tenants.Tenant, error) {
	consent.Admit = s.Connections.Admit
	return s.Tenants.TakeOver(ctx, by, token, consent)
}
