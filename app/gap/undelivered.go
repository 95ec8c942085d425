package gap

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
)

// A failure that never arrived costs nothing, so supersedable events open no gap.
const (
	// ofTenant is $1, or any if that is null, in a form that an index serves.
	ofTenant = `tenant_id BETWEEN coalesce($1::uuid, '00000000-0000-0000-0000-000000000000')
		AND coalesce($1, 'ffffffff-ffff-ffff-ffff-ffffffffffff')`
	newlyDeadSQL = `SELECT DISTINCT d.payment_id FROM (
			SELECT tenant_id, live, array_agg(id) AS ids FROM endpoints WHERE deleted_at IS NULL AND ` + ofTenant + ` GROUP BY 1, 2
		) e, LATERAL (
			SELECT * FROM deliveries WHERE (tenant_id, live, state) = (e.tenant_id, e.live, 'dead') OFFSET 0
		) d, LATERAL (SELECT connection_id FROM payments WHERE id = d.payment_id LIMIT 1) p
		WHERE d.endpoint_id = ANY(e.ids) AND NOT d.supersedable AND NOT EXISTS (SELECT FROM gaps WHERE (connection_id, subject, kind) =
			(p.connection_id, 'pay_' || replace(d.payment_id::text, '-', ''), 'undelivered') AND state <> 'closed' OFFSET 0)
		LIMIT 5000`
	deliveredSQL = `UPDATE gaps g SET state = 'closed', resolved_at = $2
		WHERE state = 'open' AND kind = 'undelivered' AND ` + ofTenant + ` AND NOT EXISTS (
			SELECT FROM (SELECT * FROM deliveries WHERE payment_id = g.payment_id OFFSET 0) d JOIN endpoints e ON e.id = d.endpoint_id
			WHERE d.state IN ('dead', 'pending') AND NOT d.supersedable AND e.deleted_at IS NULL)`
)

// WatchDeliveries opens a gap for each payment whose event is a dead letter, and closes it once the event has
// arrived. It covers one tenant, or all if that is zero.
func (s *Store) WatchDeliveries(ctx context.Context, tenant payment.TenantID, now time.Time) error {
	var dead []payment.ID
	err := s.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
		sql.Queue(deliveredSQL, tenant, now)
		database.Collect(sql, &dead, pgx.RowTo[payment.ID], newlyDeadSQL, tenant)
		return nil
	})
	if err != nil {
		return fmt.Errorf("find undelivered events: %w", err)
	}
	if len(dead) == 0 {
		return nil
	}
	payments, err := s.Ledger.PaymentsByID(ctx, dead)
	if err != nil {
		return err
	}
	gaps := make([]*Gap, len(payments))
	for i := range payments {
		gaps[i] = About(&payments[i], payment.Gap{Kind: payment.GapUndelivered, Amount: payments[i].Gross()}, now)
	}
	return s.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
		Raise(sql, gaps)
		return nil
	})
}
