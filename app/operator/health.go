package operator

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/payment"
)

// Health is how the installation is coping, in live mode.
type Health struct {
	// Backlogs are the tenants with undelivered events, the longest wait first.
	Backlogs  []Backlog
	Providers []ProviderHealth
}

// A Backlog is one tenant's undelivered events, each state counted up to [delivery.MaxBacklog].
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

const backlogSQL = `SELECT t.id, t.name, EXISTS (SELECT FROM suspensions WHERE tenant_id = t.id), b.pending, b.dead, b.oldest FROM (
	SELECT e.tenant_id, least(count(*) FILTER (WHERE wanted = 'pending'), $1) AS pending,
		least(count(*) FILTER (WHERE wanted = 'dead'), $1) AS dead, min(d.created_at) AS oldest
	FROM endpoints e, unnest('{pending,dead}'::text[]) wanted, LATERAL (
		SELECT created_at FROM deliveries WHERE (tenant_id, live, state, endpoint_id) = (e.tenant_id, true, wanted, e.id)
		ORDER BY created_at LIMIT $1) d
	WHERE e.live GROUP BY 1) b JOIN tenants t ON t.id = b.tenant_id ORDER BY b.oldest, t.id`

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
		database.Collect(sql, &health.Backlogs, pgx.RowToStructByPos[Backlog], backlogSQL, delivery.MaxBacklog)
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
