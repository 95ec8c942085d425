package ui

import (
	"errors"
	"net/http"

	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/tenants"
)

// A takeover is what the receiver of a shop chooses between.
type takeover struct {
	Organisations []tenants.Organisation
	Staff         []tenants.Member
}

func (r *request) invitationPath() string { return "/invitations/" + r.param("token") }

func showInvitation(r *request) error {
	offer, err := r.Tenants.Offer(r.ctx, r.param("token"))
	if errors.Is(err, tenants.ErrNoInvitation) {
		r.c.Status(http.StatusNotFound)
		r.mistake = nil
		return r.render(errorPage(r, r.T("invitation.gone"), tenants.ErrNoInvitation.Message.In(r.Lang)))
	} else if err != nil {
		return err
	}
	var choices takeover
	if offer.Handover() && offer.Email == r.Session.User.Email {
		if choices.Organisations, err = r.Tenants.Administered(r.ctx, r.Session.User.ID); err != nil {
			return err
		}
		if choices.Staff, err = r.Tenants.Staff(r.ctx, offer.Place); err != nil {
			return err
		}
	}
	r.holdsSecret = true
	r.hideURL()
	return r.render(invitationPage(r, offer, choices))
}

func acceptInvitation(r *request) error {
	offer, err := r.Tenants.Offer(r.ctx, r.param("token"))
	if err != nil {
		return showInvitation(r)
	}
	if offer.Handover() {
		return takeShopOver(r)
	}
	if err := r.Tenants.Accept(r.ctx, r.actor(), r.param("token")); err != nil {
		return r.showAgain(err, showInvitation)
	}
	return r.joined(offer)
}

func joinByInvitation(r *request) error {
	offer, err := r.Tenants.Offer(r.ctx, r.param("token"))
	if err != nil {
		return showInvitation(r)
	}
	session, err := r.Tenants.Join(r.asClient(), r.actor(), r.param("token"), r.field("password"), r.Lang)
	if err != nil {
		return r.showAgain(err, showInvitation)
	}
	if err := r.welcome(session); err != nil {
		return err
	}
	if offer.Handover() {
		return r.redirect(r.invitationPath())
	}
	return r.joined(offer)
}

func (r *request) joined(offer tenants.Offer) error {
	home := "/shops"
	if len(offer.TenantNames) == 1 {
		home = "/dashboard"
	}
	if !offer.Whole() {
		r.switchTo(payment.Scope{Tenant: offer.Tenant, Live: true})
	}
	return r.done(home, r.T("invitation.accepted", "Organisation", offer.OrganisationName))
}

func takeShopOver(r *request) error {
	consent := tenants.Consent{Organisation: id.Parse[tenants.OrganisationID](r.field("organisation")), Keys: tenants.KeyChoice(r.field("keys"))}
	for _, membership := range r.fields("keep") {
		consent.Keep = append(consent.Keep, id.Parse[tenants.MembershipID](membership))
	}
	shop, err := r.TakeOverShop(r.ctx, r.actor(), r.param("token"), consent)
	if err != nil {
		return r.showAgain(err, showInvitation)
	}
	r.switchTo(payment.Scope{Tenant: shop.ID, Live: true})
	if consent.Keys == tenants.RevokeKeys {
		return r.done("/keys", r.T("handover.done_revoked", "Shop", shop.Name))
	}
	return r.done("/team", r.T("handover.done", "Shop", shop.Name))
}

func organisationOptions(all []tenants.Organisation) (options []option) {
	for _, o := range all {
		options = append(options, option{Value: o.ID.String(), Label: o.Name})
	}
	return options
}

func (r *request) staffOptions(staff []tenants.Member) (options []option) {
	for _, m := range staff {
		if m.User != r.Session.User.ID {
			options = append(options, option{Value: m.ID.String(), Label: m.Email, Help: m.Role.Title().In(r.Lang)})
		}
	}
	return options
}
