package operator

import (
	"context"
	"fmt"
	"time"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/delivery"
)

// Lag is the live work that is due and that no worker has done. Unlike a [Backlog], it is seldom a merchant's doing.
type Lag struct {
	// Delivery is the longest that a first attempt to a working endpoint has been due.
	Delivery time.Duration
	// LookUps counts those that have been due for over a minute, up to [delivery.MaxBacklog].
	LookUps int
}

const lagSQL = `SELECT
	(SELECT coalesce(min((SELECT min(due_at) FROM deliveries WHERE endpoint_id = e.id AND NOT again AND due_at <= $1)), $1)
		FROM endpoints e WHERE live AND NOT paused AND deleted_at IS NULL AND failures = 0
		AND NOT EXISTS (SELECT FROM suspensions WHERE tenant_id = e.tenant_id)),
	(SELECT count(*) FROM (SELECT FROM polls WHERE due_at < $1 - interval '1 minute'
		AND (SELECT live AND deleted_at IS NULL FROM connections WHERE id = connection_id) ORDER BY due_at LIMIT $2) late)`

// Lag reads one index entry for each endpoint, and one for each late look-up.
func (s *Service) Lag(ctx context.Context) (lag Lag, err error) {
	now, due := s.Now(), time.Time{}
	err = s.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
		database.Scan(sql, []any{&due, &lag.LookUps}, lagSQL, now, delivery.MaxBacklog)
		return nil
	})
	if err != nil {
		return Lag{}, fmt.Errorf("read the workers' lag: %w", err)
	}
	lag.Delivery = now.Sub(due).Truncate(time.Millisecond)
	return lag, nil
}
