package retention

import (
	"context"
	"time"
	"uuid"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
)

// A candidate is an old payment, with the rows merged into it.
type candidate struct {
	At     time.Time
	ID     uuid.UUID
	Family []payment.ID
	Needed bool
}

// A payment is needed while anything about it is recent or unsettled. Its deliveries are locked, so that no replay
// can revive one that is about to go.
const candidatesSQL = `SELECT p.occurred_at, p.id, f.ids, p.created_at >= $4 OR p.wake_at IS NOT NULL OR p.hold <> 0 OR p.unconfirmed OR EXISTS (
		SELECT FROM unnest(f.ids) member WHERE
		(SELECT bool_or(state IN ('pending', 'dead')) FROM (SELECT state FROM deliveries WHERE payment_id = member FOR UPDATE) d)
		OR (SELECT bool_or(state = 'held' OR received_at >= $4) FROM callbacks WHERE payment_id = member)
		OR (SELECT created_at >= $4 FROM events WHERE payment_id = member AND type = 'payment.succeeded')
		OR (SELECT bool_or(created_at >= $4) FROM events WHERE payment_id = member AND type <> 'payment.succeeded')
		OR (SELECT true FROM gaps WHERE payment_id = member AND state = 'open' LIMIT 1)) IS TRUE
	FROM (SELECT * FROM payments WHERE tenant_id = $1 AND live = $2 AND kind = $3 AND connection_id = $8 AND merged_into IS NULL
		AND occurred_at < $4 AND (occurred_at, id) > ($5, $6) ORDER BY occurred_at, id LIMIT $7) p,
	LATERAL (WITH RECURSIVE family AS (SELECT p.id UNION SELECT m.id FROM family JOIN payments m ON m.merged_into = family.id)
		SELECT array_agg(id) AS ids FROM family) f
	ORDER BY p.occurred_at, p.id`

var removals = []string{
	`WITH gone AS (DELETE FROM deliveries WHERE payment_id = ANY($1) RETURNING id)
		DELETE FROM attempts WHERE delivery_id = ANY(ARRAY(SELECT id FROM gone))`,
	`DELETE FROM events WHERE payment_id = ANY($1) AND type = 'payment.succeeded'`,
	`DELETE FROM events WHERE payment_id = ANY($1) AND type <> 'payment.succeeded'`,
	`DELETE FROM callbacks WHERE payment_id = ANY($1)`,
	`DELETE FROM look_ups WHERE payment_id = ANY($1)`,
	`DELETE FROM polls WHERE payment_id = ANY($1)`,
	`DELETE FROM payment_keys WHERE payment_id = ANY($1)`,
	`DELETE FROM payments WHERE id = ANY($1)`,
}

// purgePayments removes each payment whole, under the ledger's lock, so that no callback meets half of one.
func (s *Service) purgePayments(ctx context.Context, scope payment.Scope, c payment.ConnectionID, before time.Time) error {
	for _, kind := range []payment.Kind{payment.KindPayment, payment.KindRefund, payment.KindPayout} {
		var last candidate
		err := s.inBatches(ctx, func() (bool, error) {
			var batch []candidate
			err := s.Ledger.Announce(ctx, scope, func(tx *ledger.Tx) error {
				database.Collect(tx.SQL, &batch, pgx.RowToStructByPos[candidate], candidatesSQL,
					scope.Tenant, scope.Live, kind, before, last.At, last.ID, paymentBatch, c)
				err := tx.SQL.Flush(ctx)
				var gone []payment.ID
				for _, last = range batch {
					if !last.Needed {
						gone = append(gone, last.Family...)
					}
				}
				for i := 0; i < len(removals) && len(gone) > 0; i++ {
					tx.SQL.Queue(removals[i], gone)
				}
				return err
			})
			return len(batch) == paymentBatch, err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// The events that are about no payment are read from the start of the feed.
const noticesSQL = `WITH batch AS (
	SELECT id, position, payment_id, created_at < $4 AS old FROM events WHERE tenant_id = $1 AND live = $2 AND position > $3 ORDER BY position LIMIT $5
), notices AS (
	SELECT id, ARRAY(SELECT d.id FROM deliveries d WHERE d.payment_id IS NULL AND event_id = batch.id) AS deliveries FROM batch
	WHERE old AND payment_id IS NULL AND NOT EXISTS (
		SELECT FROM (SELECT state FROM deliveries d WHERE d.payment_id IS NULL AND event_id = batch.id FOR UPDATE) d WHERE state IN ('pending', 'dead'))
), events_gone AS (DELETE FROM events WHERE id = ANY(ARRAY(SELECT id FROM notices))
), deliveries_gone AS (DELETE FROM deliveries WHERE id = ANY(ARRAY(SELECT unnest(deliveries) FROM notices))
), attempts_gone AS (DELETE FROM attempts WHERE delivery_id = ANY(ARRAY(SELECT unnest(deliveries) FROM notices))
) SELECT coalesce(max(position), $3), bool_or(old) IS TRUE FROM batch`

func (s *Service) purgeNotices(ctx context.Context, scope payment.Scope, before time.Time) error {
	var after int64
	return s.inBatches(ctx, func() (more bool, err error) {
		err = s.scanOne(ctx, []any{&after, &more}, noticesSQL, scope.Tenant, scope.Live, after, before, rowBatch)
		return more, err
	})
}
