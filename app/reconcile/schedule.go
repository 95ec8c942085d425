package reconcile

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// morning is when the daily run is due, in the tenant's zone.
const morning = 6 * time.Hour

// dueSQL finds each connection's latest daily and hourly slot, if it has no run yet. Earlier slots need none: a run
// lists whatever no run has. Hours count from a connection's creation, which spreads them out.
const dueSQL = `SELECT c.tenant_id, c.live, c.id, due.kind, due.slot FROM connections c JOIN tenants t ON t.id = c.tenant_id, LATERAL (VALUES
		('daily', (date_trunc('day', $1::timestamptz AT TIME ZONE t.time_zone - $2::interval) + $2::interval) AT TIME ZONE t.time_zone),
		('hourly', CASE WHEN c.provider = ANY($3) THEN date_bin('1 hour', $1, c.created_at) END)
	) due (kind, slot)
	WHERE c.deleted_at IS NULL AND due.slot > c.created_at
		AND NOT EXISTS (SELECT FROM runs WHERE (connection_id, kind) = (c.id, due.kind) AND slot >= due.slot OFFSET 0)
		AND (c.id, due.kind) NOT IN (SELECT connection_id, kind FROM runs WHERE state = 'queued')`

var scheduledColumns = database.Columns[Run]{
	database.Col("id", "uuid", func(r Run) ID { return r.ID }),
	database.Col("tenant_id", "uuid", func(r Run) payment.TenantID { return r.TenantID }),
	database.Col("live", "bool", func(r Run) bool { return r.Live }),
	database.Col("connection_id", "uuid", func(r Run) payment.ConnectionID { return r.ConnectionID }),
	database.Col("kind", "text", func(r Run) string { return string(r.Kind) }),
	database.Col("slot", "timestamptz", func(r Run) *time.Time { return r.Slot }),
	database.Col("state", "text", func(r Run) string { return string(r.State) }),
	database.Col("created_at", "timestamptz", func(r Run) time.Time { return r.CreatedAt }),
}

// Schedule is the chore that queues the runs that are due and keeps the gaps of undelivered events, once a minute.
func (s *Service) Schedule(ctx context.Context) error {
	now := s.Now()
	return database.Turn{Name: "reconciliation", Every: time.Minute}.Take(ctx, s.DB, now, func(ctx context.Context) error {
		return errors.Join(s.queueDue(ctx, now), s.Gaps.WatchDeliveries(ctx, payment.TenantID{}, now),
			database.Turn{Name: "old books", Every: time.Hour}.Take(ctx, s.DB, now, s.purge))
	})
}

func (s *Service) queueDue(ctx context.Context, now time.Time) error {
	var listers []string
	for _, p := range s.Connections.Providers {
		if _, lists := p.(provider.Lister); lists {
			listers = append(listers, string(p.Spec().ID))
		}
	}
	err := s.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
		var due []Run
		database.Collect(sql, &due, func(row pgx.CollectableRow) (Run, error) {
			r := Run{ID: id.New[ID](), State: Queued, CreatedAt: now}
			err := row.Scan(&r.TenantID, &r.Live, &r.ConnectionID, &r.Kind, &r.Slot)
			return r, err
		}, dueSQL, now, morning, listers)
		err := sql.Flush(ctx)
		scheduledColumns.Queue(sql, scheduledColumns.Insert("runs")+` ON CONFLICT DO NOTHING`, due)
		return err
	})
	if err != nil {
		return fmt.Errorf("queue runs: %w", err)
	}
	return nil
}

// purgeBatch is the most lines that one connection loses in an hour.
const purgeBatch = 100_000

// purge forgets the lines, files and runs that are past keeping, those of deleted connections too.
func (s *Service) purge(ctx context.Context) error {
	now := s.Now()
	return s.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
		sql.Queue(`DELETE FROM book_lines WHERE ctid = ANY(ARRAY(SELECT l.ctid FROM connections c,
			LATERAL (SELECT ctid FROM book_lines WHERE connection_id = c.id AND at < $1 LIMIT $2) l))`, horizon(now), purgeBatch)
		sql.Queue(`WITH stale AS (UPDATE runs SET result = result - 'preview'
				WHERE id IN (SELECT run_id FROM statement_parts) AND state = 'failed' AND finished_at < $1 RETURNING id)
			DELETE FROM statement_parts WHERE run_id IN (SELECT id FROM stale)`, now.Add(-failedFileKept))
		sql.Queue(`DELETE FROM runs WHERE id = ANY(ARRAY(SELECT r.id FROM connections c,
			(VALUES ('hourly', $1::timestamptz), ('daily', $2), ('manual', $2)) kept (kind, since), LATERAL (SELECT id FROM runs
				WHERE (connection_id, kind) = (c.id, kept.kind) AND (slot < since OR slot IS NULL) AND finished_at < since OFFSET 0) r))`, now.Add(-2*day), horizon(now))
		return nil
	})
}
