package tenants

import (
	"errors"

	"gorm.io/gorm"
)

// entrust follows the operator's giving a tenant to an address, in the same transaction. Unless the address is
// verified, it returns a token for [Store.SetPassword], which must reach nobody but the operator: it opens the
// whole account.
//
// Anyone can sign up with any address, so if someone has, the new membership is held back until the address is
// proved. What that user could already reach is left alone.
func (s *Store) entrust(tx *gorm.DB, owner userRow, t Tenant) (token string, err error) {
	if owner.Verified {
		return "", nil
	}
	if owner.PasswordHash != "" {
		err := tx.Exec(`WITH held AS (DELETE FROM memberships WHERE user_id = ? AND organisation_id = ?
				AND (tenant_id = ? OR NOT EXISTS (SELECT FROM tenants WHERE organisation_id = memberships.organisation_id AND id <> ?))
				RETURNING user_id, organisation_id, tenant_id, role)
			INSERT INTO held_memberships SELECT * FROM held`, owner.ID, t.Organisation, t.ID, t.ID).Error
		if err != nil {
			return "", err
		}
	}
	return s.issuePasswordToken(tx, owner.ID)
}

// prove marks a user's address as verified, and gives what was held back for it.
func (s *Store) prove(tx *gorm.DB, user UserID) error {
	return errors.Join(
		tx.Exec(`UPDATE users SET verified = true WHERE id = ?`, user).Error,
		tx.Exec(`WITH held AS (DELETE FROM held_memberships WHERE user_id = ? RETURNING *)
			INSERT INTO memberships (user_id, organisation_id, tenant_id, role, created_at) SELECT *, ? FROM held
			ON CONFLICT ON CONSTRAINT memberships_once DO UPDATE SET role = excluded.role`, user, s.now()).Error)
}
