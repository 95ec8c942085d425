package ui

import (
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/tenants"
)

type organisationView struct {
	tenants.Organisation
	Team   roster
	Keys   []tenants.Key
	NewKey string // the text of a key that has just been made
}

func organisationPath(organisation tenants.OrganisationID) string {
	return "/organisation/" + organisation.String()
}

func (r *request) organisationID() tenants.OrganisationID {
	return id.Parse[tenants.OrganisationID](r.param("id"))
}

func showOrganisation(r *request) error { return drawOrganisation(r, "") }

func drawOrganisation(r *request, newKey string) error {
	organisation, ok, err := r.administered(r.organisationID())
	if err != nil {
		return err
	} else if !ok {
		return fault.ErrNotFound
	}
	view := organisationView{Organisation: organisation, NewKey: newKey}
	if view.Team, err = r.roster(organisation.Place()); err != nil {
		return err
	}
	if view.Keys, err = r.Tenants.OrganisationKeys(r.ctx, organisation.ID); err != nil {
		return err
	}
	return r.render(organisationPage(r, view))
}

func renameOrganisation(r *request) error {
	if err := r.Tenants.RenameOrganisation(r.ctx, r.actor(), r.organisationID(), r.field("name")); err != nil {
		return r.showAgain(err, showOrganisation)
	}
	return r.done(organisationPath(r.organisationID()), r.T("common.saved"))
}

func createOrganisationKey(r *request) error {
	_, text, err := r.Tenants.CreateOrganisationKey(r.ctx, r.actor(), r.organisationID(), r.field("name"))
	if err != nil {
		return r.showAgain(err, showOrganisation)
	}
	return drawOrganisation(r, text)
}

func revokeOrganisationKey(r *request) error {
	if err := r.Tenants.RevokeOrganisationKey(r.ctx, r.actor(), r.organisationID(), id.Parse[tenants.KeyID](r.param("key"))); err != nil {
		return err
	}
	return r.done(organisationPath(r.organisationID()), r.T("organisation.key_revoked"))
}
