package operator

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
)

// Health is how the installation is coping, in live mode.
type Health struct {
	// Backlogs are the tenants with undelivered events, the longest wait first.
	Backlogs  []Backlog
	Providers []ProviderHealth
}

// MaxBacklog is where the count of one tenant's deliveries in one state stops.
const MaxBacklog = 10_000

// A Backlog is one tenant's undelivered events.
type Backlog struct {
	Tenant        payment.TenantID
	Name          string
	Suspended     bool
	Pending, Dead int
	Oldest        time.Time
}

// ProviderHealth counts the last day's look-ups of the newest payments.
type ProviderHealth struct {
	Provider payment.ProviderID
	LookUps  int
	// Errors are the provider's fault: down, unreadable or limiting us. Refusals are a merchant's credentials.
	Errors, Refusals int
}

// The state is a range and part of the order, or the planner may walk the primary key through every tenant's rows.
const backlogSQL = `SELECT t.id, t.name, EXISTS (SELECT FROM suspensions WHERE tenant_id = t.id), b.* FROM tenants t, LATERAL (
	SELECT count(*) FILTER (WHERE wanted = 'pending'), count(*) FILTER (WHERE wanted = 'dead'), min(created_at) AS oldest
	FROM unnest('{pending,dead}'::text[]) wanted, LATERAL (
		SELECT created_at FROM deliveries WHERE tenant_id = t.id AND live AND state BETWEEN wanted AND wanted ORDER BY state, id LIMIT $1) d
	HAVING count(*) > 0) b ORDER BY b.oldest, t.id`

// Look-ups are stored by payment, and payments' ids follow time, so the end of that index is a recent sample.
const providersSQL = `SELECT p.provider, sum(count),
		coalesce(sum(count) FILTER (WHERE cause IN ('unavailable', 'unreadable', 'rate_limited')), 0),
		coalesce(sum(count) FILTER (WHERE cause IN ('credentials', 'address')), 0)
	FROM (SELECT payment_id, count, cause, last_at FROM look_ups ORDER BY payment_id DESC LIMIT 5000) l,
	LATERAL (SELECT provider FROM payments WHERE id = l.payment_id AND live OFFSET 0) p
	WHERE last_at > $1 GROUP BY p.provider ORDER BY p.provider`

// Health reads the queues and the providers' answers.
func (s *Service) Health(ctx context.Context) (health Health, err error) {
	err = s.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
		database.Collect(sql, &health.Backlogs, pgx.RowToStructByPos[Backlog], backlogSQL, MaxBacklog)
		database.Collect(sql, &health.Providers, pgx.RowToStructByPos[ProviderHealth], providersSQL, s.Now().Add(-24*time.Hour))
		return nil
	})
	if err != nil {
		return Health{}, fmt.Errorf("read the installation's health: %w", err)
	}
	return health, nil
}

// Total adds the backlogs up. It has the name and the wait of the oldest.
func (h Health) Total() (total Backlog) {
	for i, backlog := range h.Backlogs {
		if i == 0 {
			total = backlog
			continue
		}
		total.Pending, total.Dead = total.Pending+backlog.Pending, total.Dead+backlog.Dead
	}
	return total
}
