package tenants

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
)

// A KeyChoice says what becomes of a tenant's API keys when it changes hands. There is no default: keeping them
// leaves a way in for whoever had them, and revoking them stops the tenant's backend.
type KeyChoice string

// The choices.
const (
	KeepKeys   KeyChoice = "keep"
	RevokeKeys KeyChoice = "revoke"
)

// A Consent is the receiver's answer to the offer of a tenant.
type Consent struct {
	// Organisation is zero for a new one, which the receiver then owns.
	Organisation OrganisationID
	Keys         KeyChoice
	// Keep names those of [Store.Staff] who stay. Everyone else loses the tenant.
	Keep []MembershipID
	// Admit can refuse the move, in its transaction.
	Admit func(tx *gorm.DB, tenant Tenant, to OrganisationID) error
}

// Staff lists the members of a tenant who have no other role in its organisation, such as its own accountant.
func (s *Store) Staff(ctx context.Context, tenant Place) ([]Member, error) {
	return staff(s.db.In(ctx), tenant)
}

func staff(db *gorm.DB, tenant Place) (all []Member, err error) {
	err = memberships(db).Where(`m.organisation_id = ? AND m.tenant_id = ? AND NOT EXISTS (
		SELECT FROM memberships o WHERE o.user_id = m.user_id AND o.organisation_id = m.organisation_id AND o.id <> m.id)`,
		tenant.Organisation, tenant.Tenant).Order("u.email").Find(&all).Error
	return all, err
}

// TakeOver moves an offered tenant to the receiver's organisation. Its id does not change, and so neither do its
// connections, callback URLs, endpoints or history.
func (s *Store) TakeOver(ctx context.Context, by Actor, token string, consent Consent) (tenant Tenant, err error) {
	if consent.Keys != KeepKeys && consent.Keys != RevokeKeys {
		return Tenant{}, fault.Invalid("keys", lang.T("Choose what becomes of the API keys.", "Choisissez ce que deviennent les clés d’API."))
	}
	err = s.db.In(ctx).Transaction(func(tx *gorm.DB) error {
		rows, err := s.spend(tx, by.User, token, true, consent.Organisation)
		if err != nil {
			return err
		}
		if tenant, err = tenantAt(tx, rows[0].Place); err != nil {
			return err
		}
		if consent.Organisation == tenant.Organisation {
			return fault.Invalid("organisation", lang.T("The shop is already in this organisation.", "La boutique est déjà dans cette organisation."))
		}
		to, err := s.receiver(tx, by, consent.Organisation, tenant.Name)
		if err != nil {
			return err
		}
		if err := consent.Admit(tx, tenant, to); err != nil {
			return err
		}
		if err := s.move(tx, by, &tenant, to, consent.Keep); err != nil {
			return err
		}
		if consent.Keys == RevokeKeys {
			if err := tx.Exec(`UPDATE api_keys SET revoked_at = ? WHERE tenant_id = ? AND revoked_at IS NULL`, s.now(), tenant.ID).Error; err != nil {
				return err
			}
		}
		return s.audit(tx, tenant.Place(), by, Entry{Action: Action("handover.keys." + consent.Keys)})
	})
	if err != nil {
		return Tenant{}, fmt.Errorf("take over a tenant: %w", err)
	}
	return tenant, nil
}

func (s *Store) move(tx *gorm.DB, by Actor, tenant *Tenant, to OrganisationID, keep []MembershipID) error {
	members, err := staff(tx, tenant.Place())
	if err != nil {
		return err
	}
	err = errors.Join(
		tx.Exec(`DELETE FROM invitations WHERE organisation_id = ? AND tenant_id = ?`, tenant.Organisation, tenant.ID).Error,
		tx.Exec(`DELETE FROM memberships WHERE organisation_id = ? AND tenant_id = ?`, tenant.Organisation, tenant.ID).Error,
		tx.Exec(`DELETE FROM held_memberships WHERE tenant_id = ?`, tenant.ID).Error,
		tx.Exec(`UPDATE tenants SET organisation_id = ? WHERE id = ?`, to, tenant.ID).Error)
	tenant.Organisation = to
	err = errors.Join(err, s.audit(tx, tenant.Place(), by, Entry{Action: "handover.accept", Subject: tenant.Name}))
	for _, m := range members {
		if m.User != by.User && slices.Contains(keep, m.ID) {
			err = errors.Join(err, insertMembership(tx, m.User, tenant.Place(), m.Role, s.now()),
				s.audit(tx, tenant.Place(), by, Entry{Action: "member.keep", Subject: m.Email, Role: m.Role}))
		}
	}
	return err
}
