package alert

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
)

const (
	// Calm is how long a cause must stay away for its alert to end. After a relapse, which is the same trouble
	// within relapseWindow of its last end, it must stay away for longCalm.
	Calm          = 5 * time.Minute
	longCalm      = time.Hour
	relapseWindow = 6 * time.Hour
	// Renewal is the least time between two tellings of an alert that keeps gaining new things. Without a second
	// telling, one gap left open would hide all later ones.
	Renewal = 20 * time.Hour
	// keep is how long an alert stays in the list after its end.
	keep = 90 * 24 * time.Hour
)

// Watching is how often trouble is looked for.
var Watching = database.Turn{Name: "alerts", Every: 15 * time.Second}

// An incident is what an open alert is unique for.
type incident struct {
	scope      payment.Scope
	kind       Kind
	connection payment.ConnectionID
	endpoint   delivery.EndpointID
}

func (a *Alert) incident() incident {
	return incident{payment.Scope{Tenant: a.TenantID, Live: a.Live}, a.Kind, a.ConnectionID, a.EndpointID}
}

// Watch is the chore that opens and ends alerts, and mails those that are ready.
func (s *Service) Watch(ctx context.Context) error {
	now := s.Now().UTC().Truncate(time.Microsecond)
	return Watching.Take(ctx, s.DB, now, func(ctx context.Context) error {
		return errors.Join(s.takePulses(ctx, now), s.review(ctx, now), s.mailNotices(ctx, now))
	})
}

// review brings the open alerts into line with what is wrong now.
func (s *Service) review(ctx context.Context, now time.Time) error {
	troubles, err := s.detect(ctx, now)
	if err != nil {
		return fmt.Errorf("look for trouble: %w", err)
	}
	var recent []*Alert
	if err := s.DB.In(ctx).Find(&recent, "resolved_at IS NULL OR resolved_at > ?", now.Add(-relapseWindow)).Error; err != nil {
		return fmt.Errorf("load open alerts: %w", err)
	}
	open, relapsed := map[incident]*Alert{}, map[incident]bool{}
	for _, a := range recent {
		if a.ResolvedAt == nil {
			open[a.incident()] = a
		} else {
			relapsed[a.incident()] = true
		}
	}
	var changed []*Alert
	for _, t := range troubles {
		a := open[t.incident()]
		delete(open, t.incident())
		switch {
		case a == nil && t.raises:
			err = errors.Join(err, s.raise(ctx, t.Alert, now))
		case a == nil:
		case t.NewestAt != nil && t.NewestAt.After(*a.NewestAt) && !now.Before(a.ToldAt.Add(Renewal)):
			a.Count, a.NewestAt, a.ResolvesAt, a.Acknowledged = t.Count, t.NewestAt, nil, false
			err = errors.Join(err, s.tell(ctx, a, now, renewSQL, a.ToldAt, a.NewestAt, a.Count))
		case a.ResolvesAt != nil || a.Count != t.Count || a.Cause != t.Cause || a.Subject != t.Subject:
			a.Count, a.Cause, a.Subject, a.ResolvesAt = t.Count, t.Cause, t.Subject, nil
			changed = append(changed, a)
		}
	}
	for key, a := range open { // those whose cause is gone
		switch {
		case a.ResolvesAt == nil:
			if a.ResolvesAt = new(now.Add(Calm)); relapsed[key] {
				a.ResolvesAt = new(now.Add(longCalm))
			}
			changed = append(changed, a)
		case !now.Before(*a.ResolvesAt):
			a.ResolvesAt, a.ResolvedAt = nil, &now
			err = errors.Join(err, s.tell(ctx, a, now, resolveSQL))
		}
	}
	return errors.Join(err, s.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
		changingColumns.Queue(sql, changeSQL, changed)
		sql.Queue(`DELETE FROM alerts WHERE resolved_at < $1`, now.Add(-keep))
		return nil
	}))
}

var changingColumns = database.Columns[*Alert]{
	database.Col("id", "uuid", func(a *Alert) ID { return a.ID }),
	database.Col("subject", "text", func(a *Alert) string { return a.Subject }),
	database.Col("cause", "text", func(a *Alert) string { return a.Cause }),
	database.Col("count", "int4", func(a *Alert) int32 { return int32(a.Count) }),
	database.Col("resolves_at", "timestamptz", func(a *Alert) *time.Time { return a.ResolvesAt }),
}

var changeSQL = changingColumns.Update("alerts", 1) + ` AND t.resolved_at IS NULL`

// Each of these takes the alert's id and the time, and returns a row only to the one process that made the change.
const (
	raiseSQL = `INSERT INTO alerts (id, opened_at, told_at, tenant_id, live, kind, connection_id, endpoint_id, subject, cause, count, newest_at)
		SELECT $1, $2, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11 WHERE NOT EXISTS (SELECT FROM erasures WHERE tenant_id = $3)
		ON CONFLICT DO NOTHING RETURNING id`
	renewSQL = `UPDATE alerts SET told_at = $2, newest_at = $4, count = $5, resolves_at = NULL, acknowledged = false
		WHERE id = $1 AND told_at = $3 AND resolved_at IS NULL RETURNING id`
	resolveSQL = `UPDATE alerts SET resolved_at = $2, resolves_at = NULL WHERE id = $1 AND resolved_at IS NULL RETURNING id`
)

func (s *Service) raise(ctx context.Context, a Alert, now time.Time) error {
	a.ID, a.OpenedAt = id.New[ID](), now
	return s.tell(ctx, &a, now, raiseSQL, a.TenantID, a.Live, a.Kind, a.ConnectionID, a.EndpointID, a.Subject, a.Cause, a.Count, a.NewestAt)
}

// EventData is the data of an alert's events. The alert is nested, so that a handler which reads data.id as a
// payment's cannot take an alert for one.
type EventData struct {
	Alert *Alert `json:"alert"`
}

// tell commits a change to an alert together with its event and the notices of its mail.
func (s *Service) tell(ctx context.Context, a *Alert, now time.Time, change string, args ...any) error {
	scope := a.incident().scope
	return s.Ledger.Announce(ctx, scope, func(tx *ledger.Tx) error {
		var made []ID
		database.Collect(tx.SQL, &made, pgx.RowTo[ID], change, append([]any{a.ID, now}, args...)...)
		if err := tx.SQL.Flush(ctx); err != nil || len(made) == 0 {
			return err
		}
		if a.Live && s.Mail.Enabled() {
			queueNotices(tx.SQL, a, now)
		}
		event := payment.AlertOpened
		if a.ResolvedAt != nil {
			event = payment.AlertResolved
		}
		return ledger.Notify(tx, payment.NewEnvelope(scope, event, now, EventData{a}))
	})
}
