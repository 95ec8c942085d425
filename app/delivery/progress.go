package delivery

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
)

func (f Filter) among(db *gorm.DB, scope payment.Scope, states ...State) *gorm.DB {
	endpoints := db.Table("endpoints").Select("id").Where("tenant_id = ? AND live = ?", scope.Tenant, scope.Live) // to reach the index's times
	return database.Where(db.Table("deliveries").Where("tenant_id = ? AND live = ? AND state IN ? AND endpoint_id = ANY(ARRAY(?))",
		scope.Tenant, scope.Live, states, endpoints),
		database.If("state = ?", f.State), database.If("endpoint_id = ?", f.Endpoint),
		database.If("created_at >= ?", f.From), database.If("created_at < ?", f.To))
}

// Replayable counts the deliveries that pass a filter and could be sent again. It stops at limit, unless that is -1.
func (s *Store) Replayable(ctx context.Context, scope payment.Scope, f Filter, limit int) (int, error) {
	var count int64
	db := s.db.In(ctx)
	if err := db.Table("(?) AS found", f.among(db, scope, Pending, Delivered, Dead).Select("1").Limit(limit)).Count(&count).Error; err != nil {
		return 0, fmt.Errorf("count deliveries: %w", err)
	}
	return int(count), nil
}

// Progress counts the replayed deliveries that have not arrived.
type Progress struct {
	Sending  int // about to be tried
	Blocked  int // behind a paused endpoint or an earlier event
	Retrying int // tried, and failed
	Dead     int
}

// Open is their sum.
func (p Progress) Open() int { return p.Sending + p.Blocked + p.Retrying + p.Dead }

// Add counts another's deliveries in p.
func (p *Progress) Add(other Progress) {
	*p = Progress{p.Sending + other.Sending, p.Blocked + other.Blocked, p.Retrying + other.Retrying, p.Dead + other.Dead}
}

// progressSQL counts the open deliveries d of the endpoints e as a Progress.
const progressSQL = `count(*) FILTER (WHERE d.state = 'dead') AS dead,
	count(*) FILTER (WHERE d.state = 'pending' AND (d.due_at IS NULL OR e.paused)) AS blocked,
	count(*) FILTER (WHERE d.due_at IS NOT NULL AND NOT e.paused AND d.tries > 0) AS retrying,
	count(*) FILTER (WHERE d.due_at IS NOT NULL AND NOT e.paused AND d.tries = 0) AS sending`

// Progress follows the replay of some deliveries or, given none, of those of a filter's endpoint and period.
func (s *Store) Progress(ctx context.Context, scope payment.Scope, f Filter, ids []ID) (Progress, error) {
	db := s.db.In(ctx)
	f.State = ""
	replayed := f.among(db, scope, Pending, Dead).Where("round > 0")
	if len(ids) > 0 {
		replayed = replayed.Where("id IN ?", numbers(ids))
	}
	var p Progress
	err := db.Raw(`SELECT `+progressSQL+` FROM (?) d JOIN endpoints e ON e.id = d.endpoint_id`, replayed).Scan(&p).Error
	if err != nil {
		return p, fmt.Errorf("follow a replay: %w", err)
	}
	return p, nil
}

// ProgressByTenant follows the replays of many tenants in one mode, to the endpoints of a [Domain] or, given none, to
// all. A tenant that has nothing left is absent.
func (s *Store) ProgressByTenant(ctx context.Context, shops []payment.TenantID, live bool, domain string) (map[payment.TenantID]Progress, error) {
	rows, _ := s.db.Pool.Query(ctx, `SELECT e.tenant_id, e.url, `+progressSQL+` FROM endpoints e, LATERAL (
		SELECT state, due_at, tries FROM deliveries WHERE tenant_id = e.tenant_id AND live = e.live AND state IN ('pending', 'dead')
		AND endpoint_id = e.id AND round > 0 OFFSET 0) d WHERE e.tenant_id = ANY($1) AND e.live = $2 GROUP BY e.id`, shops, live)
	var (
		tenant payment.TenantID
		url    string
		p      Progress
	)
	all := map[payment.TenantID]Progress{}
	_, err := pgx.ForEachRow(rows, []any{&tenant, &url, &p.Dead, &p.Blocked, &p.Retrying, &p.Sending}, func() error {
		if domain == "" || Domain(url) == domain {
			p.Add(all[tenant])
			all[tenant] = p
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("follow the replays of many shops: %w", err)
	}
	return all, nil
}

// Failing returns why a delivery that is still open has not arrived, and false if nothing has gone wrong. It needs
// the delivery's Log. One that an open breaker let die untried has only its endpoint's last failure to go by.
func (d *Delivery) Failing(e Endpoint) (Attempt, bool) {
	switch {
	case d.State != Pending && d.State != Dead:
		return Attempt{}, false
	case len(d.Log) > 0:
		last := d.Log[len(d.Log)-1]
		return last, last.Failure != ""
	case e.LastFailure.answered():
		return Attempt{}, d.State == Dead
	}
	return Attempt{Failure: e.LastFailure}, d.State == Dead
}
