package operator

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
)

// What a row weighs, in bytes. The constants stand for its fixed columns and index entries; a payment's also for
// its ids, event and look-ups, which repeat its metadata, and a delivery's for an attempt.
const (
	callbackWeight = `(octet_length(request) + 350)::int8`
	paymentWeight  = `(2 * octet_length(memory::text) + 1500)::int8`
	deliveryWeight = `450::int8`
	lineWeight     = `(coalesce(octet_length(observation::text), 0) + 300)::int8`
	gapWeight      = `450::int8`
)

// growSQL adds the rows that are newer than the marks, and moves the marks. A row that commits after a newer one
// has been counted is missed until the next recount.
const growSQL = `WITH marks AS (SELECT * FROM meter_marks), new_callbacks AS (
	SELECT c.tenant_id, c.live, n.* FROM marks, connections c, LATERAL (
		SELECT sum(` + callbackWeight + `) AS bytes, (SELECT id FROM callbacks WHERE connection_id = c.id ORDER BY id DESC LIMIT 1) AS newest
		FROM callbacks WHERE connection_id = c.id AND id > marks.callback HAVING count(*) > 0) n
), moved AS (
	UPDATE meter_marks SET
		callback = greatest(callback, (SELECT newest FROM new_callbacks ORDER BY newest DESC LIMIT 1)),
		payment = greatest(payment, (SELECT id FROM payments ORDER BY id DESC LIMIT 1)),
		delivery = greatest(delivery, (SELECT max(id) FROM deliveries))
) INSERT INTO meters AS m (tenant_id, live, bytes, counted_at)
SELECT tenant_id, live, bytes, $1 FROM (
	SELECT tenant_id, live, sum(bytes) AS bytes FROM (
		SELECT tenant_id, live, bytes::int8 FROM new_callbacks
		UNION ALL SELECT tenant_id, live, ` + paymentWeight + ` FROM payments WHERE id > (SELECT payment FROM marks)
		UNION ALL SELECT tenant_id, live, ` + deliveryWeight + ` FROM deliveries WHERE id > (SELECT delivery FROM marks)
	) grown GROUP BY tenant_id, live
) sums WHERE EXISTS (SELECT FROM tenants WHERE id = tenant_id)
ON CONFLICT (tenant_id, live) DO UPDATE SET bytes = m.bytes + excluded.bytes`

// recountSQL weighs one scope from scratch, up to the marks. It is what notices the rows that retention deleted,
// and the only thing that weighs the lines of providers' books and the gaps.
// The marks are compared in a form that no index serves, so that rows are found by their tenant.
const recountSQL = `UPDATE meters SET bytes =
	coalesce((SELECT sum(n.bytes) FROM connections c, LATERAL (SELECT sum(` + callbackWeight + `) AS bytes FROM callbacks
		WHERE connection_id = c.id AND id <= marks.callback) n WHERE c.tenant_id = $1 AND c.live = $2), 0)
	+ coalesce((SELECT sum(` + paymentWeight + `) FROM payments
		WHERE tenant_id = $1 AND live = $2 AND merged_into IS NULL AND (id <= marks.payment) IS TRUE), 0)
	+ coalesce((SELECT sum(` + deliveryWeight + `) FROM deliveries WHERE tenant_id = $1 AND live = $2 AND (id <= marks.delivery) IS TRUE), 0)
	+ coalesce((SELECT sum(n.bytes) FROM connections c, LATERAL (SELECT sum(` + lineWeight + `) AS bytes FROM book_lines
		WHERE connection_id = c.id) n WHERE c.tenant_id = $1 AND c.live = $2), 0)
	+ (SELECT count(*) * ` + gapWeight + ` FROM gaps WHERE tenant_id = $1 AND live = $2)
FROM meter_marks marks WHERE tenant_id = $1 AND live = $2`

const startSQL = `INSERT INTO meters SELECT DISTINCT tenant_id, live, 0, $1::timestamptz FROM connections c
	WHERE NOT EXISTS (SELECT FROM meters WHERE tenant_id = c.tenant_id AND live = c.live)`

// A scope is recounted every day, every hour while it is full, and after a statement has been imported.
const staleSQL = `SELECT tenant_id, live FROM storage s
	WHERE counted_at <= $1::timestamptz - CASE WHEN bytes >= quota THEN interval '1 h' ELSE interval '24 h' END
	OR EXISTS (SELECT FROM (SELECT kind, finished_at FROM runs WHERE tenant_id = s.tenant_id AND live BETWEEN s.live AND s.live
		ORDER BY live DESC, id DESC LIMIT 5) latest WHERE kind = 'statement' AND finished_at >= s.counted_at)
	ORDER BY counted_at LIMIT $2`

// Measuring is how often the meters are brought up to date.
var Measuring = database.Turn{Name: "storage", Every: 10 * time.Second}

// maxRecounts bounds the scopes that one turn weighs from scratch.
const maxRecounts = 5

// Measure is the chore that keeps the meters. Its work grows with what is new, besides the recounts.
func (s *Service) Measure(ctx context.Context) error {
	now := s.Now()
	return Measuring.Take(ctx, s.DB, now, func(ctx context.Context) error {
		var stale []payment.Scope
		err := s.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
			sql.Queue(startSQL, now)
			sql.Queue(growSQL, now)
			database.Collect(sql, &stale, pgx.RowToStructByPos[payment.Scope], staleSQL, now, maxRecounts)
			return nil
		})
		if err != nil {
			return fmt.Errorf("add new rows: %w", err)
		}
		for _, scope := range stale {
			if err := s.recount(ctx, scope, now); err != nil {
				return fmt.Errorf("recount %s: %w", scope.Tenant, err)
			}
		}
		return nil
	})
}

func (s *Service) recount(ctx context.Context, scope payment.Scope, now time.Time) error {
	// Noted first, so that a scope too large to weigh within a turn does not take every later turn too.
	err := s.DB.In(ctx).Exec(`UPDATE meters SET counted_at = ? WHERE tenant_id = ? AND live = ?`, now, scope.Tenant, scope.Live).Error
	if err != nil {
		return err
	}
	return s.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
		sql.Queue(recountSQL, scope.Tenant, scope.Live)
		return nil
	})
}
