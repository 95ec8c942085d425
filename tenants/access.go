package tenants

import (
	"context"
	"fmt"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
)

// A Role is what a user is to a tenant.
type Role string

// The roles.
const (
	Owner     Role = "owner"
	Developer Role = "developer"
	Finance   Role = "finance"
	Viewer    Role = "viewer"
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

// reachable decides between two memberships: an owner stays one, and otherwise a role on the tenant itself
// comes before a role on its organisation.
func (s *Store) reachable(ctx context.Context, user UserID) *gorm.DB {
	return s.db.In(ctx).Table("tenants AS t").Select("DISTINCT ON (t.id) t.*, m.role").
		Joins("JOIN memberships m ON m.organisation_id = t.organisation_id AND (m.tenant_id IS NULL OR m.tenant_id = t.id)").
		Where("m.user_id = ?", user).Order("t.id, m.role <> 'owner', m.tenant_id NULLS LAST")
}
