package ui

import (
	"slices"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/tenants"
)

func showShopSettings(r *request) error {
	organisation, ownsAll, err := r.administered(r.Shop.Organisation)
	if err != nil {
		return err
	}
	offers, err := r.Tenants.Invitations(r.ctx, r.Session.User.ID, r.Shop.Place())
	if err != nil {
		return err
	}
	offers = slices.DeleteFunc(offers, func(i tenants.Invitation) bool { return !i.Handover() })
	return r.render(shopSettingsPage(r, organisation, ownsAll, offers))
}

func updateShop(r *request) error {
	changes := tenants.TenantChanges{Name: new(r.field("name")), Language: new(r.field("language"))}
	if _, err := r.Tenants.UpdateTenant(r.ctx, r.actor(), r.Shop.Place(), changes); err != nil {
		return r.showAgain(err, showShopSettings)
	}
	return r.done("/settings", r.T("common.saved"))
}

func offerShop(r *request) error {
	link, err := r.Tenants.Invite(r.ctx, r.actor(), tenants.NewInvitation{
		Organisation: r.Shop.Organisation, Tenants: []payment.TenantID{r.Shop.ID}, Email: r.field("email"), Handover: true,
	})
	if err != nil {
		return r.showAgain(err, showShopSettings)
	}
	return r.done("/settings", r.invited(link))
}
