package delivery

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/outbound"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/task"
)

// lease is how long a delivery belongs to the process that took it. It outlasts any request.
const lease = outbound.Timeout + 5*time.Second

// A claim is a leased delivery, and then what came of it.
type claim struct {
	id           ID
	endpoint     *Endpoint
	event        payment.EventID
	body         []byte
	leasedUntil  time.Time
	scheduledAt  *time.Time
	tries, round int32
	again        bool
	began        time.Time // by this process's monotonic clock
	early        bool      // it was taken before its place on the schedule

	attempt *Attempt // nil if the breaker spared the endpoint this try
	next    verdict
}

// A verdict is what becomes of a delivery after a try.
type verdict struct {
	state              State
	tries              int32
	dueAt, scheduledAt *time.Time
}

func (c *claim) judge(now time.Time) verdict {
	attempt := c.made()
	v := verdict{state: Pending, tries: c.tries, scheduledAt: c.scheduledAt}
	switch {
	case c.attempt != nil && attempt.Failure == "":
		return verdict{state: Delivered, tries: c.tries}
	case attempt.Failure == FailureGone:
		v.scheduledAt = &now // The endpoint is paused, and keeps the delivery for when it resumes.
	case !c.early:
		v.tries++
		delay, more := c.endpoint.RetryDelays.after(int(v.tries))
		if !more {
			return verdict{state: Dead, tries: v.tries}
		}
		v.scheduledAt = new(now.Add(delay))
	}
	if v.dueAt = v.scheduledAt; attempt.retryAfter > 0 {
		v.dueAt, v.scheduledAt = new(now.Add(max(attempt.retryAfter, v.dueAt.Sub(now)))), nil
	}
	return v
}

// An offer is an endpoint's room in one round.
type offer struct {
	endpoint    *Endpoint
	room, taken int
}

type roundResult struct {
	offers map[EndpointID]*offer // of the endpoints that are not paused, deleted or suspended
	claims []*claim
	due    []EndpointID // those whose lines moved on
}

// round records the tries that have ended and leases new ones, in two round trips.
func (s *Store) round(ctx context.Context, ended []*claim, candidates []EndpointID, share func([]Endpoint) []*offer) (roundResult, error) {
	ctx, cancel := context.WithTimeout(ctx, outbound.Timeout)
	defer cancel()
	now := s.now()
	r := roundResult{offers: map[EndpointID]*offer{}}
	err := s.db.Pipeline(ctx, func(sql *database.Pipeline) error {
		var lines []payment.ID
		var endpoints []Endpoint
		recordHealth(sql, ended, now, &r.due)
		record(sql, ended, now, &lines)
		if len(candidates) > 0 {
			database.Collect(sql, &endpoints, scanEndpoint, activeEndpointsSQL, candidates)
		}
		if err := sql.Flush(ctx); err != nil {
			return err
		}
		lineUp(sql, lines, now, &r.due)
		offers := share(endpoints)
		for _, o := range offers {
			r.offers[o.endpoint.ID] = o
		}
		r.take(sql, offers, now)
		return nil
	})
	if err == nil {
		s.followUp(ended, now)
	}
	return r, err
}

// Testing deleted_at for NULL would tempt the planner to scan the partial index that is built on it.
const activeEndpointsSQL = `SELECT e.* FROM unnest($1::uuid[]) wanted, LATERAL (
	SELECT id, tenant_id, live, url, retry_delays, secret, old_secret, old_secret_until, strikes, last_failure
	FROM endpoints WHERE id = wanted AND NOT paused AND coalesce(deleted_at, 'infinity') = 'infinity' OFFSET 0) e
	WHERE (SELECT true FROM suspensions WHERE tenant_id = e.tenant_id) IS NULL`

func scanEndpoint(row pgx.CollectableRow) (e Endpoint, err error) {
	err = row.Scan(&e.ID, &e.TenantID, &e.Live, &e.URL, &e.RetryDelays, &e.Secret, &e.OldSecret, &e.OldSecretUntil, &e.Strikes, &e.LastFailure)
	return e, err
}

var endedColumns = database.Columns[*claim]{
	database.Col("id", "int8", func(c *claim) int64 { return int64(c.id) }),
	database.Col("leased_until", "timestamptz", func(c *claim) time.Time { return c.leasedUntil }),
	database.Col("round", "int4", func(c *claim) int32 { return c.round }),
	database.Col("state", "text", func(c *claim) string { return string(c.next.state) }),
	database.Col("tries", "int4", func(c *claim) int32 { return c.next.tries }),
	database.Col("due_at", "timestamptz", func(c *claim) *time.Time { return c.next.dueAt }),
	database.Col("scheduled_at", "timestamptz", func(c *claim) *time.Time { return c.next.scheduledAt }),
	database.Col("sent", "bool", func(c *claim) bool { return c.attempt != nil }),
	database.Col("at", "timestamptz", func(c *claim) time.Time { return c.made().At }),
	database.Col("milliseconds", "int4", func(c *claim) int32 { return int32(c.made().Milliseconds) }),
	database.Col("status", "int4", func(c *claim) int32 { return int32(c.made().Status) }),
	database.Col("failure", "text", func(c *claim) string { return string(c.made().Failure) }),
	database.Col("answer", "text", func(c *claim) string { return c.made().Answer }),
}

var noAttempt Attempt

func (c *claim) made() *Attempt { return cmp.Or(c.attempt, &noAttempt) }

// The lease must still be this process's. If the delivery was replayed or superseded meanwhile, the attempt is
// logged and decides nothing.
var recordSQL = `WITH done AS (
	UPDATE deliveries d SET leased_until = NULL, attempts = d.attempts + r.sent::int, again = true,
		(state, tries, due_at, scheduled_at) = (
			SELECT r.state, r.tries, r.due_at, r.scheduled_at WHERE d.round = r.round AND d.state = 'pending'
			UNION ALL SELECT d.state, d.tries, d.due_at, d.scheduled_at LIMIT 1)
	FROM ` + endedColumns.Unnest("r") + ` WHERE d.id = r.id AND d.leased_until = r.leased_until
	RETURNING d.id, d.attempts, d.payment_id, d.lined_up, r.sent, r.at, r.milliseconds, r.status, r.failure, r.answer
), logged AS (
	INSERT INTO attempts (delivery_id, number, at, milliseconds, status, failure, answer)
	SELECT id, attempts, at, milliseconds, status, failure, answer FROM done WHERE sent
) SELECT payment_id FROM done WHERE lined_up`

// record writes the tries that have ended, and adds to lines the payments that have others waiting behind them.
func record(sql *database.Pipeline, ended []*claim, now time.Time, lines *[]payment.ID) {
	if len(ended) == 0 {
		return
	}
	slices.SortFunc(ended, func(a, b *claim) int { return cmp.Compare(a.id, b.id) }) // the order in which lineUp locks
	for _, c := range ended {
		c.next = c.judge(now)
	}
	database.Collect(sql, lines, pgx.RowTo[payment.ID], recordSQL, endedColumns.Args(ended)...)
}

// followUp has Asynq follow the rows: a delayed task for each retry, and the archive for each dead letter.
func (s *Store) followUp(ended []*claim, now time.Time) {
	type reminder struct {
		endpoint EndpointID
		second   int64
	}
	reminded := map[reminder]bool{}
	for _, c := range ended {
		if c.next.state == Dead {
			s.queue.Bury(c.id)
		}
		if c.next.state != Pending {
			continue
		}
		if r := (reminder{c.endpoint.ID, c.next.dueAt.Unix()}); !reminded[r] {
			reminded[r] = true
			s.queue.After(c.next.dueAt.Sub(now), task.Deliver, r.endpoint)
		}
	}
}

var offerColumns = database.Columns[*offer]{
	database.Col("endpoint_id", "uuid", func(o *offer) EndpointID { return o.endpoint.ID }),
	database.Col("room", "int4", func(o *offer) int32 { return int32(o.room) }),
}

// First attempts go before retries and replays. They are due whatever their time says, since it was read from
// another machine's clock.
var takeSQL = `WITH taken AS (
	UPDATE deliveries d SET leased_until = clock_timestamp() + $4
	FROM ` + offerColumns.Unnest("o") + `, LATERAL (
		SELECT due.id FROM (VALUES (false, 'infinity'), (true, $3::timestamptz)) turn (again, until), LATERAL (
			SELECT id FROM deliveries WHERE endpoint_id = o.endpoint_id AND again = turn.again AND due_at <= turn.until
			AND (leased_until > now()) IS NOT TRUE ORDER BY due_at LIMIT o.room FOR UPDATE SKIP LOCKED) due
		LIMIT o.room) picked
	WHERE d.id = picked.id RETURNING d.id, d.endpoint_id, d.event_id, d.leased_until, d.scheduled_at, d.tries, d.round, d.again
) SELECT *, (SELECT body FROM events WHERE id = event_id) FROM taken`

func (r *roundResult) take(sql *database.Pipeline, offers []*offer, now time.Time) {
	if len(offers) == 0 {
		return
	}
	began := time.Now()
	database.Collect(sql, &r.claims, func(row pgx.CollectableRow) (*claim, error) {
		c := &claim{began: began}
		var endpoint EndpointID
		if err := row.Scan((*int64)(&c.id), &endpoint, &c.event, &c.leasedUntil, &c.scheduledAt, &c.tries, &c.round, &c.again, &c.body); err != nil {
			return nil, err
		}
		o := r.offers[endpoint]
		o.taken++
		c.endpoint, c.early = o.endpoint, c.again && c.scheduledAt != nil && now.Before(*c.scheduledAt)
		return c, nil
	}, takeSQL, offerColumns.Args(offers, now, lease)...)
}
