package poll

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/database"
)

// claimSQL takes the turns that have come or, if none has, the next one if it is near. So a 429 finds at most one
// turn booked ahead.
const claimSQL = `WITH turns AS (
	SELECT first, refusal <> '' AS refused,
		least($6, greatest(1, 1 + floor(extract(epoch FROM now() - first) / extract(epoch FROM $3::interval))::int)) AS room
	FROM provider_sessions s, greatest(next_call_at, now() - $4::interval) first
	WHERE connection_id = $1 AND next_call_at <= now() + '2 s' FOR UPDATE OF s
), picked AS (
	SELECT due.payment_id FROM (VALUES (true), (false)) turn (prompted), LATERAL (
		SELECT payment_id FROM polls WHERE connection_id = $1 AND prompted = turn.prompted AND due_at <= $2
		AND (leased_until > now()) IS NOT TRUE ORDER BY due_at LIMIT $6 FOR UPDATE SKIP LOCKED) due
	LIMIT coalesce((SELECT room FROM turns), 0)
), booked AS (
	UPDATE provider_sessions SET next_call_at = first + $3::interval * (SELECT count(*) FROM picked) FROM turns
	WHERE connection_id = $1 AND EXISTS (SELECT FROM picked)
) UPDATE polls p SET leased_until = greatest(first, now()) + $5::interval FROM turns WHERE p.payment_id = ANY(ARRAY(TABLE picked))
RETURNING p.payment_id, p.since, p.due_at, p.prompts, p.claimed, first - now(), refused, room`

// claim leases up to limit of a connection's most pressing look-ups, together with their turns, and says whether
// more may be due. The sweep comes back to an account whose next turn is far off.
func (s *Service) claim(ctx context.Context, c *connection.Connection, limit int) (jobs []*job, more bool, err error) {
	var room int
	pace := paceOf(c)
	if err := ctx.Err(); err != nil {
		return nil, false, err
	}
	ctx, cancel := database.Uninterrupted(ctx)
	defer cancel()
	err = s.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
		sql.Queue(`SET LOCAL synchronous_commit = off`) // A lease lost in a crash only has the provider asked again.
		sql.Queue(`INSERT INTO provider_sessions (connection_id) VALUES ($1) ON CONFLICT DO NOTHING`, c.ID)
		database.Collect(sql, &jobs, func(row pgx.CollectableRow) (*job, error) {
			j := &job{}
			return j, row.Scan(&j.payment, &j.since, &j.due, &j.prompts, &j.claimed, &j.wait, &j.refused, &room)
		}, claimSQL, c.ID, s.Now(), pace.spacing, pace.credit, lease, limit)
		return nil
	})
	return jobs, len(jobs) == room, err
}
