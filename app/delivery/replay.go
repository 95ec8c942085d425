package delivery

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/payment"
)

const replayBatch = 1000

// ReplayMatching replays every delivery that passes the filter now, and returns how many were put back.
func (s *Store) ReplayMatching(ctx context.Context, scope payment.Scope, f Filter) (int, error) {
	var last int64
	var after position
	if err := s.db.In(ctx).Raw(`SELECT coalesce(max(id), 0) FROM deliveries`).Scan(&last).Error; err != nil {
		return 0, err
	}
	// A line's later deliveries are replayed with its first, and must not be again when their own turn comes.
	done := map[ID]bool{}
	for {
		var batch []position
		err := f.pick(s.db.In(ctx), scope, after, false, replayBatch).Select("created_at, id").Where("id <= ?", last).Scan(&batch).Error
		if err != nil || len(batch) == 0 {
			return len(done), err
		}
		var ids []ID
		for _, after = range batch {
			if !done[ID(after.ID)] {
				ids = append(ids, ID(after.ID))
			}
		}
		replayed, err := s.replay(ctx, scope, ids)
		if err != nil {
			return len(done), err
		}
		for _, id := range replayed {
			done[id] = true
		}
	}
}

// Replay sends deliveries again from the start of their schedule, under the same event ids, and returns how many
// were put back. A delivered event brings its payment's later ones with it, so that the merchant ends on the
// truth. Superseded ones stay as they are. If any id is not the scope's, nothing is replayed.
func (s *Store) Replay(ctx context.Context, scope payment.Scope, ids []ID) (int, error) {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	var found int64
	err := s.db.In(ctx).Model(&Delivery{}).Where("id IN ? AND tenant_id = ? AND live = ?", numbers(ids), scope.Tenant, scope.Live).Count(&found).Error
	if err != nil {
		return 0, err
	}
	if int(found) < len(ids) {
		return 0, fault.ErrNotFound
	}
	replayed, err := s.replay(ctx, scope, ids)
	return len(replayed), err
}

func numbers(ids []ID) []int64 {
	plain := make([]int64, len(ids))
	for i, id := range ids {
		plain[i] = int64(id)
	}
	return plain
}

// A resent failure is no longer supersedable: it was asked for, and the events after it follow.
const replaySQL = `WITH named AS (
	SELECT d.* FROM unnest($1::int8[]) wanted, LATERAL (SELECT id, tenant_id, live, endpoint_id, payment_id, state FROM deliveries
		WHERE id = wanted OFFSET 0) d WHERE d.tenant_id = $2 AND d.live = $3 AND d.state <> 'superseded'
), line AS (
	SELECT id FROM named UNION
	SELECT later.id FROM named, LATERAL (SELECT id, endpoint_id, state FROM deliveries WHERE payment_id = named.payment_id OFFSET 0) later
	WHERE named.state = 'delivered' AND later.endpoint_id = named.endpoint_id AND later.id > named.id AND later.state <> 'superseded'
), locked AS (
	SELECT d.* FROM (SELECT id FROM line ORDER BY id) line, LATERAL (SELECT id, endpoint_id, state FROM deliveries WHERE id = line.id FOR UPDATE) d
	WHERE d.state <> 'superseded' AND (SELECT deleted_at FROM endpoints WHERE id = d.endpoint_id) IS NULL
)
UPDATE deliveries d SET state = 'pending', round = round + 1, tries = 0, again = true, due_at = $4, scheduled_at = $4,
	supersedable = supersedable AND locked.state <> 'delivered'
FROM locked WHERE d.id = locked.id RETURNING d.id, d.endpoint_id, d.payment_id, locked.state`

func (s *Store) replay(ctx context.Context, scope payment.Scope, ids []ID) ([]ID, error) {
	var replayed []ID
	var revived []string
	var endpoints []EndpointID
	now := s.now()
	err := s.db.Pipeline(ctx, func(sql *database.Pipeline) error {
		var lines []payment.ID
		database.Collect(sql, &replayed, func(row pgx.CollectableRow) (ID, error) {
			var was Delivery
			err := row.Scan((*int64)(&was.ID), &was.EndpointID, &was.PaymentID, &was.State)
			if lines = append(lines, was.PaymentID); was.State == Dead {
				revived = append(revived, was.ID.String())
			}
			if !slices.Contains(endpoints, was.EndpointID) {
				endpoints = append(endpoints, was.EndpointID)
			}
			return was.ID, err
		}, replaySQL, numbers(ids), scope.Tenant, scope.Live, now)
		if err := sql.Flush(ctx); err != nil {
			return err
		}
		lineUp(sql, lines, now, new([]EndpointID))
		// Whoever replays believes that the endpoint is back, so its breaker closes.
		sql.Queue(`UPDATE endpoints SET strikes = 0, probe_at = NULL WHERE id = ANY(ARRAY(
			SELECT id FROM endpoints WHERE id = ANY($1) AND strikes > 0 FOR UPDATE))`, endpoints)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("replay deliveries: %w", err)
	}
	s.remind(endpoints)
	s.queue.Revive(revived)
	return replayed, nil
}
