package delivery

import (
	"context"
	"fmt"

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

// Progress follows the replay of some deliveries or, given none, of those of a filter's endpoint and period.
func (s *Store) Progress(ctx context.Context, scope payment.Scope, f Filter, ids []ID) (Progress, error) {
	db := s.db.In(ctx)
	f.State = ""
	replayed := f.among(db, scope, Pending, Dead).Where("round > 0").Select(`state = 'dead' AS dead, tries > 0 AS tried,
		due_at IS NULL OR endpoint_id IN (?) AS blocked`, endpointsOf(db, scope).Select("id").Where("paused"))
	if len(ids) > 0 {
		replayed = replayed.Where("id IN ?", numbers(ids))
	}
	var p Progress
	err := db.Raw(`SELECT count(*) FILTER (WHERE dead) AS dead, count(*) FILTER (WHERE NOT dead AND blocked) AS blocked,
		count(*) FILTER (WHERE NOT dead AND NOT blocked AND tried) AS retrying,
		count(*) FILTER (WHERE NOT dead AND NOT blocked AND NOT tried) AS sending FROM (?) replayed`, replayed).Scan(&p).Error
	if err != nil {
		return p, fmt.Errorf("follow a replay: %w", err)
	}
	return p, nil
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
