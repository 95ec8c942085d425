package alert

import (
	"context"
	"net/url"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
)

// A trouble is something that is wrong now. If it does not raise, it is only bad enough to keep an alert open.
type trouble struct {
	Alert
	raises bool
}

// Each detector selects a tenant, a mode, a connection, an endpoint, its name or URL, the connection's provider, a
// cause, a count, the time of the newest thing counted, and whether it raises. It finds the time in clock.now.
// Each reads a bounded number of rows per tenant, connection or endpoint, through a partial index.
var detectors = map[Kind]string{
	// Deliveries of alerts are left out here and from dead letters, so that no alert can cause another. The retries
	// due last are those that have failed most.
	EndpointFailing: `SELECT e.tenant_id, e.live, NULL::uuid, e.id, e.url, '', e.last_failure, 0, NULL::timestamptz, raises
		FROM clock, endpoints e, LATERAL (
			SELECT max(tries) AS tries FROM (
				(SELECT tries, event_type FROM deliveries WHERE endpoint_id = e.id AND again AND due_at IS NOT NULL ORDER BY due_at DESC LIMIT 100)
				UNION ALL (SELECT tries, event_type FROM deliveries WHERE e.failures >= 3
					AND (tenant_id, live, state, endpoint_id) = (e.tenant_id, e.live, 'dead', e.id) ORDER BY created_at DESC LIMIT 100)
			) d WHERE event_type NOT LIKE 'alert.%') worst,
		LATERAL (SELECT coalesce(worst.tries >= 3 AND NOT e.paused
			OR worst.tries >= 0 AND e.paused AND e.last_failure = 'gone'
			OR worst.tries >= 0 AND NOT e.paused AND e.failures >= 3 AND e.failing_since <= clock.now - interval '30 s', false) AS raises) r
		WHERE e.deleted_at IS NULL AND (raises OR e.failures > 0 OR worst.tries >= 3)`,

	DeadLetters: `SELECT t.id, mode.live, NULL::uuid, NULL::uuid, '', '', '', d.count, NULL::timestamptz, true
		FROM ` + scopes + `, LATERAL (SELECT count(*) FROM (
			SELECT FROM deliveries WHERE tenant_id = t.id AND live = mode.live AND state = 'dead' AND event_type NOT LIKE 'alert.%' LIMIT 1000) d
		) d WHERE d.count > 0`,

	// Quiet is no proof that a secret was fixed: a callback that passes is.
	CallbacksRejected: `SELECT ` + ofConnection + `, '', (SELECT count(*) FROM ` + unsettled + ` AND state = 'rejected'), NULL::timestamptz, true
		FROM clock, connections c, LATERAL (SELECT id, received_at FROM ` + unsettled + ` AND ` + latest("'rejected'") + ` LIMIT 1) last
		WHERE c.deleted_at IS NULL AND (last.received_at > clock.now - interval '1 h'
			OR (SELECT true FROM callbacks WHERE connection_id = c.id AND id > last.id AND state <> 'rejected' LIMIT 1) IS NULL)`,

	CallbacksHeld: `SELECT ` + ofConnection + `, '', h.count, h.newest, true
		FROM clock, connections c, LATERAL (
			SELECT count(*), max(received_at) AS newest FROM unnest('{held,unplaced,unreadable}'::text[]) wanted, LATERAL (
				SELECT received_at FROM ` + unsettled + ` AND received_at <= clock.now - ` + grace + `
				AND ` + latest("wanted") + ` LIMIT 1000) h
		) h WHERE c.deleted_at IS NULL AND h.count > 0`,

	CredentialsRefused: `SELECT ` + ofConnection + `, s.refusal, 0, NULL::timestamptz, true
		FROM provider_sessions s JOIN connections c ON c.id = s.connection_id WHERE s.refusal <> '' AND c.deleted_at IS NULL`,

	// A payment whose callback is held is already counted as that.
	SuccessUnconfirmed: `SELECT ` + ofConnection + `, '', u.count, u.newest, true FROM (
			SELECT p.connection_id, count(*), max(hint.at) AS newest FROM clock, (
				SELECT id, connection_id, created_at, row_number() OVER (PARTITION BY connection_id ORDER BY id) AS place
				FROM payments WHERE unconfirmed AND status <> 'succeeded' AND merged_into IS NULL
			) p, LATERAL (
				SELECT coalesce(min(received_at), p.created_at) AS at, bool_or(state = 'held') AS held
				FROM (SELECT received_at, state FROM callbacks WHERE payment_id = p.id AND status = 'succeeded' LIMIT 10) said
			) hint WHERE p.place <= 1000 AND hint.held IS NOT TRUE AND hint.at <= clock.now - ` + grace + ` GROUP BY p.connection_id
		) u JOIN connections c ON c.id = u.connection_id WHERE c.deleted_at IS NULL`,

	ConnectionSilent: `SELECT ` + ofConnection + `, p.silence, 0, p.last_at, true
		FROM pulses p JOIN connections c ON c.id = p.connection_id WHERE p.silence <> '' AND c.deleted_at IS NULL`,

	// An undelivered gap is a dead letter by another name. The mode is a range and part of the order, or the planner may
	// walk the primary key.
	NewGaps: `SELECT t.id, mode.live, NULL::uuid, NULL::uuid, '', '', '', g.count, g.newest, true
		FROM ` + scopes + `, LATERAL (SELECT count(*), max(opened_at) AS newest FROM (
			SELECT opened_at FROM gaps WHERE tenant_id = t.id AND live BETWEEN mode.live AND mode.live
			AND state = 'open' AND kind <> 'undelivered' ORDER BY live DESC, id DESC LIMIT 1000) g
		) g WHERE g.count > 0`,

	QuotaNear: `SELECT ` + ofStorage + `, bytes >= quota * 0.7 FROM storage WHERE bytes >= quota * 0.65`,
	QuotaFull: `SELECT ` + ofStorage + `, true FROM storage WHERE bytes >= quota`,
}

const (
	// grace is the time that a look-up or a registration gets to settle a callback.
	grace        = `interval '5 min'`
	scopes       = `tenants t, (VALUES (false), (true)) mode (live)`
	unsettled    = `callbacks WHERE connection_id = c.id AND state NOT IN ('applied', 'ignored')`
	ofConnection = `c.tenant_id, c.live, c.id, NULL::uuid, c.name, c.provider`
	ofStorage    = `tenant_id, live, NULL::uuid, NULL::uuid, '', '', '', least(bytes * 100 / quota, 100), NULL::timestamptz`
)

// latest is SQL for the rows in one state, the latest first. With the state as a range and in the order, only the
// index on it serves; otherwise the planner may walk the primary key through rows in every state.
func latest(state string) string {
	return `state BETWEEN ` + state + ` AND ` + state + ` ORDER BY state DESC, id DESC`
}

// detect returns all that is wrong, in every tenant.
func (s *Service) detect(ctx context.Context, now time.Time) (found []trouble, err error) {
	err = s.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
		for kind, query := range detectors {
			database.Collect(sql, &found, func(row pgx.CollectableRow) (trouble, error) { return s.scan(kind, row) },
				`WITH clock AS (SELECT $1::timestamptz AS now) `+query, now)
		}
		return nil
	})
	return found, err
}

func (s *Service) scan(kind Kind, row pgx.CollectableRow) (trouble, error) {
	t := trouble{Kind: kind}
	var from payment.ProviderID
	err := row.Scan(&t.TenantID, &t.Live, &t.ConnectionID, &t.EndpointID, &t.Subject, &from, &t.Cause, &t.Count, &t.NewestAt, &t.raises)
	t.Count = min(t.Count, MaxCount)
	if p, known := s.Providers.Find(from); known && t.Subject == "" {
		t.Subject = p.Spec().Name
	}
	if !t.EndpointID.IsZero() {
		t.Subject = host(t.Subject)
	}
	return t, err
}

// host is all of an endpoint's URL that goes into mail: its path or query may hold a token.
func host(endpoint string) string {
	address, err := url.Parse(endpoint)
	if err != nil {
		return ""
	}
	return address.Host
}
