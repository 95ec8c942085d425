package retention

import (
	"context"
	"fmt"
	"time"
	"uuid"

	"github.com/pokea-gateway/pokea/app/payment"
)

// Ids follow time, so a pass reads from the oldest and ends at the first batch that has nothing old.
const callbacksSQL = `WITH batch AS (
	SELECT id, received_at < $3 AS old FROM callbacks WHERE connection_id = $1 AND id > $2 ORDER BY id LIMIT $4
), gone AS (
	DELETE FROM callbacks WHERE connection_id = $1 AND id = ANY(ARRAY(SELECT id FROM batch WHERE old)) AND state NOT IN ('held', 'unplaced')
) SELECT coalesce((SELECT id FROM batch ORDER BY id DESC LIMIT 1), $2), EXISTS (SELECT FROM batch WHERE old)`

func (s *Service) purgeCallbacks(ctx context.Context, c payment.ConnectionID, before time.Time) error {
	var after uuid.UUID
	return s.inBatches(ctx, func() (more bool, err error) {
		err = s.scanOne(ctx, []any{&after, &more}, callbacksSQL, c, after, before, rowBatch)
		return more, err
	})
}

// Attempts name no tenant, so one pass serves all. It keeps its place, as it has to step over the logs that are kept
// longer. An undelivered event keeps its log, which says why.
const attemptsSQL = `WITH ids AS (
	SELECT DISTINCT delivery_id FROM (SELECT delivery_id FROM attempts
		WHERE delivery_id > (SELECT delivery FROM attempt_purge WHERE due_at <= $1) ORDER BY delivery_id LIMIT $3) a
), batch AS (
	SELECT d.id, d.created_at < $1 - make_interval(days => $2) AS old, d.state IN ('delivered', 'superseded') AS done,
		$1 - make_interval(days => coalesce((SELECT log_days FROM retentions WHERE tenant_id = d.tenant_id), $2)) AS before
	FROM ids JOIN deliveries d ON d.id = delivery_id
), gone AS (
	DELETE FROM attempts USING batch WHERE delivery_id = batch.id AND done AND at < before
), pass AS (
	SELECT bool_or(old) IS TRUE AS more, max(id) AS last FROM batch
), marked AS (
	UPDATE attempt_purge SET delivery = CASE WHEN more THEN last ELSE 0 END, due_at = CASE WHEN more THEN due_at ELSE $1 + '1 day' END
	FROM pass WHERE sole AND due_at <= $1
) SELECT more FROM pass`

func (s *Service) purgeAttempts(ctx context.Context, now time.Time) error {
	return s.inBatches(ctx, func() (more bool, err error) {
		err = s.scanOne(ctx, []any{&more}, attemptsSQL, now, MinLogDays, rowBatch)
		return more, err
	})
}

// An expiry picks a table's rows that belong to $1 and are older than $2.
type expiry struct{ table, where string }

// connectionRows are kept as long as payments are. A statement also stays while a gap that it showed is open.
// Its lines, and the other runs, are package reconcile's to purge.
var connectionRows = []expiry{
	{"notices", `connection_id = $1 AND created_at < $2`},
	{"simulated_sales", `connection_id = $1 AND at < $2`},
	{"gaps", `connection_id = $1 AND state <> 'open' AND greatest(occurred_at, resolved_at) < $2`},
	{"runs", `connection_id = $1 AND kind = 'statement' AND state NOT IN ('queued', 'running') AND greatest(created_at, finished_at, ends) < $2
		AND id <> ALL(ARRAY(SELECT DISTINCT source FROM gaps WHERE connection_id = $1 AND state = 'open' AND source IS NOT NULL))`},
	{"books", `connection_id = $1 AND upper(covered) < $2 AND source <> $1 AND NOT EXISTS (SELECT FROM runs WHERE id = source OFFSET 0)`},
}

// tenantRows are too.
var tenantRows = []expiry{{"audit_entries", `tenant_id = $1 AND at < $2`}}

func (s *Service) purgeRows(ctx context.Context, expiries []expiry, owner uuid.UUID, before time.Time) error {
	for _, e := range expiries {
		query := fmt.Sprintf(`WITH gone AS (DELETE FROM %s WHERE ctid = ANY(ARRAY(SELECT ctid FROM %[1]s WHERE %s LIMIT $3)) RETURNING true)
			SELECT count(*) = $3 FROM gone`, e.table, e.where)
		err := s.inBatches(ctx, func() (more bool, err error) {
			err = s.scanOne(ctx, []any{&more}, query, owner, before, rowBatch)
			return more, err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", e.table, err)
		}
	}
	return nil
}
