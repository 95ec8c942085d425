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
		return errors.Join(s.queueDue(ctx, now), s.Gaps.WatchDeliveries(ctx, payment.TenantID{}, now))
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
