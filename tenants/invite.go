package tenants

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/limit"
	"github.com/pokea-gateway/pokea/app/payment"
)

// invitationRate holds even with no mail, since each link can make an account.
var invitationRate = limit.Rule{Name: "invitations", Count: 200, Per: 24 * time.Hour}

// NewInvitation describes an invitation.
type NewInvitation struct {
	Organisation OrganisationID
	// Whole invites to every tenant, present and future. Otherwise Tenants names them.
	Whole       bool
	Tenants     []payment.TenantID
	Email, Role string
	// Handover offers the one tenant named to another organisation, in place of a role.
	Handover bool
}

func (n NewInvitation) places() ([]Place, error) {
	if n.Whole && !n.Handover {
		return []Place{{Organisation: n.Organisation}}, nil
	}
	if len(n.Tenants) == 0 || len(n.Tenants) > MaxTenants || n.Handover && len(n.Tenants) > 1 {
		return nil, fault.Invalid("shops", lang.T("Choose a shop.", "Choisissez une boutique."))
	}
	places := make([]Place, len(n.Tenants))
	for i, tenant := range n.Tenants {
		if tenant.IsZero() {
			return nil, fault.ErrNotFound
		}
		places[i] = Place{n.Organisation, tenant}
	}
	return places, nil
}

// Invite stores an invitation and mails its link or, if there is no mail, returns it. Nothing is granted until the
// link is used.
func (s *Store) Invite(ctx context.Context, by Actor, n NewInvitation) (link string, err error) {
	places, err := n.places()
	if err != nil {
		return "", err
	}
	var role Role
	if !n.Handover {
		if role, err = parseRole(n.Role); err != nil {
			return "", err
		}
	}
	email, err := cleanEmail("email", n.Email)
	if err != nil {
		return "", err
	}
	err = s.administer(ctx, by, Invitation{Place: places[0], Role: role}.authority(), func(tx *gorm.DB) error {
		link, err = s.invite(tx, by, email, role, places...)
		return err
	})
	return link, err
}

func (s *Store) invite(tx *gorm.DB, by Actor, email string, role Role, places ...Place) (link string, err error) {
	token, organisation := rand.Text(), places[0].Organisation
	row := invitationRow{
		Email: email, Role: role, Inviter: by.Name, ExpiresAt: s.now().Add(InvitationLife),
		Hash: digest(token), UserID: by.User, KeyID: by.Key,
	}
	if err := s.limits.TakeIn(tx, invitationRate.For(limit.ID(organisation))); err != nil {
		return "", err
	}
	if row.Mailed, err = s.mayMail(tx, organisation); err != nil {
		return "", err
	}
	if err := tx.Exec(`DELETE FROM invitations WHERE organisation_id = ? AND expires_at <= ?`, organisation, s.now()).Error; err != nil {
		return "", err
	}
	err = roomFor(tx.Table("invitations").Where("organisation_id = ?", organisation), MaxInvitations, lang.T(
		"%d invitations are already waiting: withdraw some first.", "%d invitations sont déjà en attente : retirez-en d’abord."))
	for i := 0; err == nil && i < len(places); i++ {
		row.ID, row.Place = id.New[InvitationID](), places[i]
		row.Sealed = s.box.Seal([]byte(token), row.ID)
		err = s.insertInvitation(tx, by, row)
	}
	switch {
	case database.Violates(err, "invitations_once"):
		return "", fault.Conflict("email", lang.T(
			"This address is already invited. To change the invitation, withdraw it first.",
			"Cette adresse est déjà invitée. Pour modifier l’invitation, retirez-la d’abord."))
	case database.Violates(err, "invitations_one_handover"):
		return "", fault.Conflict("email", lang.T(
			"This shop is already offered to someone. Withdraw that offer first.",
			"Cette boutique est déjà proposée à quelqu’un. Retirez d’abord cette offre."))
	case err != nil:
		return "", fmt.Errorf("invite: %w", err)
	case row.Mailed:
		return "", s.mailInvitation(tx, token)
	}
	return s.invitationURL(token), nil
}

func (s *Store) insertInvitation(tx *gorm.DB, by Actor, row invitationRow) error {
	if err := mayAdminister(tx, by, row.Place); err != nil {
		return err
	}
	action := Action("handover.offer")
	if !row.Handover() {
		action = "invitation.create"
		var held int64
		err := within(memberships(tx), Place{Organisation: row.Organisation}).
			Where("u.email = ? AND m.tenant_id IS NOT DISTINCT FROM ?", row.Email, row.Tenant).Count(&held).Error
		if err != nil {
			return err
		}
		if held > 0 {
			return fault.Conflict("email", lang.T(
				"This person already has a role there: change it in the list.", "Cette personne y a déjà un rôle : modifiez-le dans la liste."))
		}
	}
	if err := tx.Create(&row).Error; err != nil {
		return err
	}
	return s.audit(tx, row.Place, by, Entry{Action: action, Subject: row.Email, Role: row.Role})
}
