package gap

import (
	"context"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
)

// OpenByTenant counts the open gaps of many tenants in one mode, up to a ceiling for each.
// BETWEEN keeps the planner on gaps_by_state, and off the primary key.
func (s *Store) OpenByTenant(ctx context.Context, shops []payment.TenantID, live bool, ceiling int) (map[payment.TenantID]int, error) {
	return database.Counts[payment.TenantID](ctx, s.DB, `SELECT t, (SELECT count(*) FROM (
		SELECT FROM gaps WHERE tenant_id = t AND live = $2 AND state BETWEEN 'open' AND 'open' ORDER BY state, id LIMIT $3) some_of_them)
		FROM unnest($1::uuid[]) t`, shops, live, ceiling)
}
