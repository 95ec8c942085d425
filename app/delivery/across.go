package delivery

import (
	"context"
	"strings"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/payment"
)

// DeadByTenant counts the dead letters of many tenants in one mode, up to a ceiling for each.
func (s *Store) DeadByTenant(ctx context.Context, shops []payment.TenantID, live bool, ceiling int) (map[payment.TenantID]int, error) {
	return database.Counts[payment.TenantID](ctx, s.db, `SELECT t, `+countSQL(Dead)+` FROM unnest($1::uuid[]) t`, shops, live, ceiling)
}

// FailingByTenant counts the endpoints whose last three attempts failed, as an alert does, or that answered 410.
func (s *Store) FailingByTenant(ctx context.Context, shops []payment.TenantID, live bool) (map[payment.TenantID]int, error) {
	return database.Counts[payment.TenantID](ctx, s.db, `SELECT tenant_id, count(*) FROM endpoints
		WHERE tenant_id = ANY($1) AND live = $2 AND deleted_at IS NULL AND (failures >= 3 OR failures > 0 AND paused)
		GROUP BY tenant_id`, shops, live)
}

// CopyEndpoints gives a new tenant the endpoints of another, in both modes. Each has a secret of its own and no
// query string, where a token may be. It is paused, so that no event reaches another shop's backend unless
// someone has decided so.
func (s *Store) CopyEndpoints(tx *gorm.DB, from, to payment.TenantID) error {
	var models []Endpoint
	if err := tx.Where("tenant_id = ? AND deleted_at IS NULL", from).Order("id").Find(&models).Error; err != nil {
		return err
	}
	for _, model := range models {
		e := Endpoint{
			ID: id.New[EndpointID](), TenantID: to, Live: model.Live, CreatedAt: s.now(), Paused: true,
			EventTypes: model.EventTypes, RetryDelays: model.RetryDelays,
		}
		e.URL, _, _ = strings.Cut(model.URL, "?")
		e.Secret = s.newSecret(e.ID)
		if err := tx.Create(&e).Error; err != nil {
			return err
		}
	}
	return nil
}
