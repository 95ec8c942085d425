package delivery

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/database"
)

// An endpoint's breaker opens after breakerStrikes strikes with no success between. A strike is a request that got
// no answer, or a failed retry: an error on a first attempt may be about that one event.
//
// While it is open, tries pass without a request, so deliveries still die on their schedule and no sooner. The
// sweep brings one forward as a probe, at first every second and then every maxProbeGap. A success closes the
// breaker and brings forward all that waits.
const (
	breakerStrikes = 20
	maxProbeGap    = 25 * time.Second
)

// BreakerOpen reports whether the endpoint is only being probed.
func (e *Endpoint) BreakerOpen() bool { return e.Strikes >= breakerStrikes }

// sends reports whether this try is worth a request. A delivery's last try always is, if the endpoint answers at all.
func (c *claim) sends() bool {
	last := int(c.tries) >= len(c.endpoint.RetryDelays)
	return !c.endpoint.BreakerOpen() || c.early || last && c.endpoint.LastFailure.answered()
}

// health is what one round's attempts say of one endpoint.
type health struct {
	endpoint          EndpointID
	succeeded, gone   bool
	failures, strikes int32
	last              Failure
}

var healthColumns = database.Columns[*health]{
	database.Col("id", "uuid", func(h *health) EndpointID { return h.endpoint }),
	database.Col("succeeded", "bool", func(h *health) bool { return h.succeeded }),
	database.Col("gone", "bool", func(h *health) bool { return h.gone }),
	database.Col("failures", "int4", func(h *health) int32 { return h.failures }),
	database.Col("strikes", "int4", func(h *health) int32 { return h.strikes }),
	database.Col("last", "text", func(h *health) string { return string(h.last) }),
}

var (
	// recoveredSQL brings forward the retries of the endpoints whose breaker a success is about to close.
	recoveredSQL = `WITH hurried AS (
		UPDATE deliveries SET due_at = $2 WHERE id = ANY(ARRAY(
			SELECT d.id FROM unnest($1::uuid[]) wanted, LATERAL (SELECT strikes FROM endpoints WHERE id = wanted OFFSET 0) e,
			LATERAL (SELECT id FROM deliveries WHERE e.strikes >= $3 AND endpoint_id = wanted AND again AND due_at > $2
				AND scheduled_at IS NOT NULL FOR UPDATE SKIP LOCKED) d))
		RETURNING endpoint_id
	) SELECT DISTINCT endpoint_id FROM hurried`

	healthSQL = `UPDATE endpoints e SET paused = e.paused OR h.gone,
		failures = CASE WHEN h.succeeded THEN 0 ELSE e.failures + h.failures END,
		strikes = CASE WHEN h.succeeded THEN 0 ELSE e.strikes + h.strikes END,
		last_failure = CASE WHEN h.succeeded AND NOT h.gone THEN '' ELSE h.last END,
		failing_since = CASE WHEN NOT h.succeeded THEN coalesce(e.failing_since, $7) END,
		probe_at = CASE WHEN NOT h.succeeded THEN e.probe_at END
	FROM ` + healthColumns.Unnest("h") + ` WHERE e.id = h.id AND (e.failures > 0 OR h.gone OR NOT h.succeeded)`
)

// recordHealth updates the endpoints that have failed or recovered. A healthy endpoint's row is not written.
func recordHealth(sql *database.Pipeline, ended []*claim, now time.Time, due *[]EndpointID) {
	byEndpoint := map[EndpointID]*health{}
	var all []*health
	var succeeded []EndpointID
	for _, c := range ended {
		if c.attempt == nil {
			continue
		}
		h := byEndpoint[c.endpoint.ID]
		if h == nil {
			h = &health{endpoint: c.endpoint.ID}
			byEndpoint[h.endpoint], all = h, append(all, h)
		}
		if h.add(c); c.attempt.Failure == "" && !slices.Contains(succeeded, h.endpoint) {
			succeeded = append(succeeded, h.endpoint)
		}
	}
	if len(succeeded) > 0 {
		database.Collect(sql, due, pgx.RowTo[EndpointID], recoveredSQL, succeeded, now, breakerStrikes)
	}
	slices.SortFunc(all, func(a, b *health) int { return slices.Compare(a.endpoint[:], b.endpoint[:]) }) // one order of locks
	healthColumns.Queue(sql, healthSQL, all, now)
}

func (h *health) add(c *claim) {
	failure := c.attempt.Failure
	if failure == "" {
		h.succeeded = true
		return
	}
	h.failures++
	if !h.gone {
		h.last, h.gone = failure, failure == FailureGone
	}
	// An endpoint that says when to come back is alive.
	if c.attempt.retryAfter == 0 && (c.again || !failure.answered()) {
		h.strikes++
	}
}

// probe brings forward one delivery of each endpoint whose breaker is open and whose probe is due. With nothing
// to probe with, the breaker is left one strike short, so that the next delivery is the probe.
func (s *Store) probe(ctx context.Context) error {
	return s.db.Pipeline(ctx, func(sql *database.Pipeline) error {
		sql.Queue(`WITH due AS (
			SELECT id, (SELECT id FROM deliveries WHERE endpoint_id = e.id AND again AND due_at > $1 AND scheduled_at > $1
				ORDER BY due_at DESC LIMIT 1 FOR UPDATE SKIP LOCKED) AS delivery
			FROM endpoints e WHERE strikes >= $2 AND NOT paused AND deleted_at IS NULL AND (probe_at > $1) IS NOT TRUE
			FOR UPDATE SKIP LOCKED
		), hurried AS (
			UPDATE deliveries d SET due_at = $1 FROM due WHERE d.id = due.delivery
		) UPDATE endpoints e SET strikes = CASE WHEN due.delivery IS NULL THEN $2 - 1 ELSE strikes END,
			probe_at = $1 + least(greatest(($1 - failing_since) / 4, '1 s'), $3)
		FROM due WHERE e.id = due.id`, s.now(), breakerStrikes, maxProbeGap)
		return nil
	})
}

// Sweep wakes every endpoint that has a delivery due and not leased. It is what stands behind Redis and behind
// a process that died, and any number of processes may run it at once.
func (s *Sender) Sweep(ctx context.Context) error {
	if err := s.store.probe(ctx); err != nil {
		return err
	}
	var due []EndpointID
	err := s.store.db.Pipeline(ctx, func(sql *database.Pipeline) error {
		database.Collect(sql, &due, pgx.RowTo[EndpointID], `SELECT e.id FROM endpoints e, LATERAL (
			SELECT FROM deliveries WHERE endpoint_id = e.id AND again = ANY('{f,t}') AND due_at <= $1
			AND (leased_until > now()) IS NOT TRUE LIMIT 1) d WHERE NOT e.paused AND e.deleted_at IS NULL`, s.store.now())
		return nil
	})
	s.Wake(due...)
	return err
}
