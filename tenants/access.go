package tenants

import (
	"context"
	"database/sql"
	"fmt"
	"net/netip"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
)

// Access is a tenant that a user can reach, and in which role.
type Access struct {
	Tenant Tenant `gorm:"embedded"`
	Role   Role
}

// Reachable lists, oldest first, the tenants that a user can reach.
func (s *Store) Reachable(ctx context.Context, user UserID) ([]Access, error) {
	var all []Access
	if err := s.reachable(ctx, user).Find(&all).Error; err != nil {
		return nil, fmt.Errorf("list the tenants of %s: %w", user, err)
	}
	return all, nil
}

// Reach returns a user's access to one tenant. A tenant out of reach is not found.
func (s *Store) Reach(ctx context.Context, user UserID, tenant payment.TenantID) (Access, error) {
	var access Access
	if err := s.reachable(ctx, user).Take(&access, "t.id = ?", tenant).Error; err != nil {
		return Access{}, fmt.Errorf("load the access of %s: %w", user, database.Found(err))
	}
	return access, nil
}

// precedence decides between two memberships: an owner stays one, and otherwise a role on the tenant itself
// comes before a role on its organisation.
const precedence = "m.role <> 'owner', m.tenant_id NULLS LAST"

// covering joins tenants t to the memberships m that reach them.
const covering = "JOIN memberships m ON m.organisation_id = t.organisation_id AND (m.tenant_id IS NULL OR m.tenant_id = t.id)"

func (s *Store) reachable(ctx context.Context, user UserID) *gorm.DB {
	return s.db.In(ctx).Table("tenants AS t").Select("DISTINCT ON (t.id) t.*, m.role").Joins(covering).
		Where("m.user_id = ?", user).Order("t.id, " + precedence)
}

// A Place is where a role applies: one tenant or, if Tenant is zero, a whole organisation.
type Place struct {
	Organisation OrganisationID   `gorm:"column:organisation_id"`
	Tenant       payment.TenantID `gorm:"column:tenant_id"`
}

// Place is the tenant alone, without the rest of its organisation.
func (t Tenant) Place() Place { return Place{t.Organisation, t.ID} }

// Whole reports whether the place is a whole organisation.
func (p Place) Whole() bool { return p.Tenant.IsZero() }

// An Actor is the user, or the API key, behind a change.
type Actor struct {
	User    UserID
	Key     KeyID
	Name    string // for the audit log: an email address, or a key's label
	Address netip.Addr
}

var errNotOwner = &fault.Error{Kind: fault.KindForbidden, Message: lang.T(
	"Only an owner can do this.", "Seul un propriétaire peut le faire.")}

// administer runs work if the actor may administer a place. An organisation's teams change one at a time, and the
// right is checked in turn too, so of two owners who remove each other only one succeeds.
func (s *Store) administer(ctx context.Context, by Actor, place Place, work func(*gorm.DB) error) error {
	return s.db.In(ctx).Transaction(func(tx *gorm.DB) error {
		if err := lockOrganisations(tx, place.Organisation); err != nil {
			return err
		}
		if err := mayAdminister(tx, by, place); err != nil {
			return err
		}
		return work(tx)
	})
}

func lockOrganisations(tx *gorm.DB, organisations ...OrganisationID) error {
	return tx.Exec(`SELECT FROM organisations WHERE id IN ? ORDER BY id FOR NO KEY UPDATE`, organisations).Error
}

// mayAdminister does not find a place where the actor has no role. An organisation's key counts as its owner.
func mayAdminister(tx *gorm.DB, by Actor, place Place) error {
	var role Role
	err := tx.Raw(`SELECT role FROM (
			SELECT role, tenant_id FROM memberships
				WHERE user_id = @user AND organisation_id = @organisation AND (tenant_id IS NULL OR tenant_id = @tenant)
			UNION ALL SELECT 'owner', NULL FROM api_keys WHERE id = @key AND organisation_id = @organisation AND revoked_at IS NULL
		) m WHERE @whole OR EXISTS (SELECT FROM tenants WHERE id = @tenant AND organisation_id = @organisation)
		ORDER BY `+precedence+` LIMIT 1`,
		sql.Named("user", by.User), sql.Named("key", by.Key), sql.Named("organisation", place.Organisation),
		sql.Named("tenant", place.Tenant), sql.Named("whole", place.Whole())).Scan(&role).Error
	switch {
	case err != nil:
		return fmt.Errorf("load a role: %w", err)
	case role == "":
		return fault.ErrNotFound
	case !role.Can(Administer):
		return errNotOwner
	}
	return nil
}
