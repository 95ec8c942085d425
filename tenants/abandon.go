package tenants

import (
	"errors"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/id"
)

// Abandon puts a tenant out of everyone's reach, by moving it to an organisation with no member and deleting its
// keys. An organisation that is left with no tenant is deleted, and so is an account that is left with no role.
func (s *Store) Abandon(tx *gorm.DB, t Tenant) error {
	if err := lockOrganisations(tx, t.Organisation); err != nil {
		return err
	}
	var members []struct{ ID UserID }
	nowhere := id.New[OrganisationID]()
	err := errors.Join(
		tx.Raw(`SELECT m.user_id AS id FROM tenants t `+covering+` WHERE t.id = ?`, t.ID).Scan(&members).Error,
		tx.Exec(`INSERT INTO organisations (id, name, created_at) VALUES (?, '', ?)`, nowhere, s.now()).Error,
		tx.Exec(`DELETE FROM api_keys WHERE tenant_id = ?`, t.ID).Error)
	for _, table := range []string{"invitations", "memberships", "held_memberships"} {
		err = errors.Join(err, tx.Exec(`DELETE FROM `+table+` WHERE organisation_id = ? AND tenant_id = ?`, t.Organisation, t.ID).Error)
	}
	err = errors.Join(err,
		// A tenant that has changed hands since it was loaded is not found.
		database.Changed(tx.Exec(`UPDATE tenants SET organisation_id = ? WHERE id = ? AND organisation_id = ?`, nowhere, t.ID, t.Organisation)),
		tx.Exec(`DELETE FROM organisations o WHERE id = ? AND NOT EXISTS (SELECT FROM tenants WHERE organisation_id = o.id)`, t.Organisation).Error)
	for _, member := range members {
		err = errors.Join(err, tx.Exec(`DELETE FROM users u WHERE id = ? AND NOT EXISTS (SELECT FROM memberships WHERE user_id = u.id
			UNION ALL SELECT FROM held_memberships WHERE user_id = u.id UNION ALL SELECT FROM operators WHERE user_id = u.id)`, member.ID).Error)
	}
	return err
}
