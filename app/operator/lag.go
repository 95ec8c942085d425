package operator

import (
	"context"
	"fmt"
	"time"
)

// Lag is the live work that is due and that no worker has done. Unlike a [Backlog], it is seldom a merchant's doing.
type Lag struct {
	// Delivery is the longest that a first attempt to a working endpoint has been due.
	Delivery time.Duration
	// LookUps counts those that have been due for over a minute, up to [MaxBacklog] for each connection.
	LookUps int
}

const lagSQL = `SELECT
	(SELECT coalesce(min((SELECT min(due_at) FROM deliveries WHERE endpoint_id = e.id AND NOT again AND due_at <= $1)), $1)
		FROM endpoints e WHERE live AND NOT paused AND deleted_at IS NULL AND failures = 0
		AND NOT EXISTS (SELECT FROM suspensions WHERE tenant_id = e.tenant_id)),
	(SELECT count(*) FROM connections c, LATERAL (SELECT FROM polls
		WHERE connection_id = c.id AND prompted IN (false, true) AND due_at < $1 - interval '1 minute' LIMIT $2) p
		WHERE live AND deleted_at IS NULL)`

// Lag reads one index entry for each endpoint, and one for each late look-up.
func (s *Service) Lag(ctx context.Context) (lag Lag, err error) {
	now, due := s.Now(), time.Time{}
	if err := s.DB.Pool.QueryRow(ctx, lagSQL, now, MaxBacklog).Scan(&due, &lag.LookUps); err != nil {
		return Lag{}, fmt.Errorf("read the workers' lag: %w", err)
	}
	lag.Delivery = now.Sub(due).Truncate(time.Millisecond)
	return lag, nil
}
