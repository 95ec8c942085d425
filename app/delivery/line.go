package delivery

import (
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/task"
)

var fanOutColumns = database.Columns[ledger.Event]{
	database.Col("id", "uuid", func(e ledger.Event) payment.EventID { return e.ID }),
	database.Col("tenant_id", "uuid", func(e ledger.Event) payment.TenantID { return e.Scope.Tenant }),
	database.Col("live", "bool", func(e ledger.Event) bool { return e.Scope.Live }),
	database.Col("payment_id", "uuid", func(e ledger.Event) payment.ID { return e.Payment }),
	database.Col("type", "text", func(e ledger.Event) string { return string(e.Type) }),
	database.Col("opt_in", "bool", func(e ledger.Event) bool { return e.Type.OptIn() }),
	database.Col("supersedable", "bool", func(e ledger.Event) bool { return e.Type.Supersedable() }),
}

// The lateral join keeps the events' order, which the ids of their deliveries then follow.
var fanOutSQL = `WITH made AS (
	INSERT INTO deliveries (tenant_id, live, endpoint_id, event_id, event_type, payment_id, supersedable, created_at, due_at, scheduled_at)
	SELECT e.tenant_id, e.live, p.id, e.id, e.type, e.payment_id, e.supersedable, $8, $8, $8
	FROM ` + fanOutColumns.Unnest("e") + `, LATERAL (
		SELECT id FROM endpoints WHERE tenant_id = e.tenant_id AND live = e.live AND deleted_at IS NULL
		AND (event_types ? e.type OR event_types = '[]' AND NOT e.opt_in) OFFSET 0) p
	RETURNING endpoint_id
) SELECT DISTINCT endpoint_id FROM made`

// Follow makes a delivery of each new event to each endpoint that takes it.
func (s *Store) Follow(c *ledger.Commit) {
	var endpoints []EndpointID
	if len(c.Events) > 0 {
		database.Collect(c.SQL, &endpoints, pgx.RowTo[EndpointID], fanOutSQL, fanOutColumns.Args(c.Events, c.Now)...)
	}
	var lines []payment.ID
	for _, event := range c.Events {
		if event.Sequence > 1 {
			lines = append(lines, event.Payment)
		}
	}
	// Two rows that became one payment share a line.
	for dropped, survivor := range payment.Merges(c.Changes) {
		if dropped.Sequence > 0 {
			c.SQL.Queue(`UPDATE deliveries SET payment_id = $2 WHERE payment_id = $1`, dropped.ID, survivor)
			lines = append(lines, survivor)
		}
	}
	lineUp(c.SQL, lines, c.Now, &endpoints)
	c.After(func() { s.remind(endpoints) })
}

func (s *Store) remind(endpoints []EndpointID) {
	for _, endpoint := range endpoints {
		s.queue.Now(task.Deliver, endpoint)
	}
}

// lineUp puts the lines of some payments in order, and adds to due the endpoints whose heads can go.
//
// In each line it supersedes the unsent failures that a later event has overtaken, then makes the first open
// delivery due and the others wait. Whoever changes a line calls it in the same transaction. The rows are locked
// first, so that of a new delivery and a finished one, whichever commits second sees the other.
func lineUp(sql *database.Pipeline, payments []payment.ID, now time.Time, due *[]EndpointID) {
	if len(payments) == 0 {
		return
	}
	sql.Queue(`SELECT FROM (SELECT d.id FROM unnest($1::uuid[]) p, LATERAL (SELECT id FROM deliveries WHERE payment_id = p OFFSET 0) d
		ORDER BY d.id) line, LATERAL (SELECT FROM deliveries WHERE id = line.id FOR UPDATE) locked`, payments)
	database.Collect(sql, due, pgx.RowTo[EndpointID], `WITH seen AS (
		SELECT id, endpoint_id, payment_id, state IN ('pending', 'dead') AS open, leased_until,
			supersedable AND id < max(id) OVER line AND (leased_until > now()) IS NOT TRUE AS overtaken,
			max(leased_until) OVER line - now() AS busy_for
		FROM deliveries WHERE payment_id = ANY($1) WINDOW line AS (PARTITION BY endpoint_id, payment_id)
	), placed AS (
		SELECT id, overtaken, id = min(id) FILTER (WHERE NOT overtaken) OVER line AS head,
			count(*) FILTER (WHERE NOT overtaken) OVER line > 1 AS shared,
			-- A replay can put a delivery ahead of one that is on its way, and must not overtake it.
			CASE WHEN leased_until IS NULL AND busy_for > '0' THEN $2::timestamptz + busy_for END AS not_before
		FROM seen WHERE open WINDOW line AS (PARTITION BY endpoint_id, payment_id)
	), moved AS (
		UPDATE deliveries d SET lined_up = shared, again = again OR head AND not_before IS NOT NULL,
			state = CASE WHEN overtaken THEN 'superseded' ELSE state END,
			due_at = CASE WHEN head AND state = 'pending' THEN greatest(coalesce(due_at, $2), not_before) END
		FROM placed WHERE d.id = placed.id RETURNING endpoint_id, due_at
	) SELECT DISTINCT endpoint_id FROM moved WHERE due_at <= $2`, payments, now)
}
