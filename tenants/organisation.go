package tenants

import (
	"context"
	"fmt"
	"time"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/payment"
)

// An Organisation is a merchant, or an agency with many tenants.
type Organisation struct {
	ID   OrganisationID
	Name string
}

// Place is the whole organisation.
func (o Organisation) Place() Place { return Place{Organisation: o.ID} }

func insertOrganisation(tx *gorm.DB, name string, owner UserID, now time.Time) (OrganisationID, error) {
	organisation := id.New[OrganisationID]()
	if err := tx.Exec(`INSERT INTO organisations (id, name, created_at) VALUES (?, ?, ?)`, organisation, name, now).Error; err != nil {
		return organisation, err
	}
	return organisation, insertMembership(tx, owner, Place{Organisation: organisation}, Owner, now)
}

// Administered lists, oldest first, the organisations that a user may administer as a whole.
func (s *Store) Administered(ctx context.Context, user UserID) ([]Organisation, error) {
	var all []Organisation
	err := s.db.In(ctx).Where("id IN (SELECT organisation_id FROM memberships WHERE user_id = ? AND tenant_id IS NULL AND role IN ?)",
		user, rolesThatCan(Administer)).Order("id").Find(&all).Error
	if err != nil {
		return nil, fmt.Errorf("list the organisations of %s: %w", user, err)
	}
	return all, nil
}

// RenameOrganisation changes the name that invitations give.
func (s *Store) RenameOrganisation(ctx context.Context, by Actor, organisation OrganisationID, name string) error {
	place := Place{Organisation: organisation}
	return s.administer(ctx, by, place, func(tx *gorm.DB) error {
		name, err := cleanName(name)
		if err != nil {
			return err
		}
		renamed := tx.Exec(`UPDATE organisations SET name = ? WHERE id = ? AND name <> ?`, name, organisation, name)
		if renamed.RowsAffected == 0 {
			return renamed.Error
		}
		return s.audit(tx, place, by, Entry{Action: "organisation.rename", Subject: name})
	})
}

func organisationKeys(db *gorm.DB, organisation OrganisationID) *gorm.DB {
	return db.Model(&keyRow{}).Where("organisation_id = ? AND revoked_at IS NULL", organisation)
}

// OrganisationKeys lists an organisation's own keys that still work, oldest first.
func (s *Store) OrganisationKeys(ctx context.Context, organisation OrganisationID) ([]Key, error) {
	return listKeys(organisationKeys(s.db.In(ctx), organisation))
}

// CreateOrganisationKey makes a key that manages the organisation's tenants. Its text is returned this once.
func (s *Store) CreateOrganisationKey(ctx context.Context, by Actor, organisation OrganisationID, name string) (key Key, text string, err error) {
	place := Place{Organisation: organisation}
	err = s.administer(ctx, by, place, func(tx *gorm.DB) error {
		key, text, err = s.addKey(tx, organisationKeys(tx, organisation), "org_", keyRow{OrganisationID: organisation, Name: name})
		if err != nil {
			return err
		}
		return s.audit(tx, place, by, Entry{Action: "organisation.key.create", Subject: key.Label()})
	})
	return key, text, err
}

// RevokeOrganisationKey ends a key at once, and the invitations that it made. Revoking it again changes nothing.
func (s *Store) RevokeOrganisationKey(ctx context.Context, by Actor, organisation OrganisationID, key KeyID) error {
	place := Place{Organisation: organisation}
	return s.administer(ctx, by, place, func(tx *gorm.DB) error {
		row, revoked, err := s.revoke(tx, key, "organisation_id = ?", organisation)
		if !revoked {
			return err
		}
		if err := tx.Exec(`DELETE FROM invitations WHERE organisation_id = ? AND key_id = ?`, organisation, key).Error; err != nil {
			return err
		}
		return s.audit(tx, place, by, Entry{Action: "organisation.key.revoke", Subject: row.key().Label()})
	})
}

// IssueKey is [Store.CreateKey] for someone who administers the tenant from outside it.
func (s *Store) IssueKey(ctx context.Context, by Actor, tenant Place, live bool, name string) (key Key, text string, err error) {
	err = s.administer(ctx, by, tenant, func(tx *gorm.DB) error {
		if key, text, err = s.addTenantKey(tx, payment.Scope{Tenant: tenant.Tenant, Live: live}, name); err != nil {
			return err
		}
		return s.audit(tx, tenant, by, Entry{Live: &live, Action: "key.create", Subject: key.ID.String()})
	})
	return key, text, err
}

// WithdrawKey is [Store.RevokeKey], in either mode, for someone who administers the tenant from outside it.
func (s *Store) WithdrawKey(ctx context.Context, by Actor, tenant Place, key KeyID) error {
	return s.administer(ctx, by, tenant, func(tx *gorm.DB) error {
		row, revoked, err := s.revoke(tx, key, "tenant_id = ?", tenant.Tenant)
		if !revoked {
			return err
		}
		return s.audit(tx, tenant, by, Entry{Live: &row.Live, Action: "key.revoke", Subject: key.String()})
	})
}
