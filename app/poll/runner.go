package poll

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

const (
	// maxPerConnection is the most look-ups that one process has in flight to one account.
	maxPerConnection = 8
	// jobTimeout covers a token, a refusal, another token and the call. lease outlasts it.
	jobTimeout = 20 * time.Second
	lease      = jobTimeout + 5*time.Second
	// idlePause is the wait before asking again about a payment whose connection has no credentials yet.
	idlePause = 10 * time.Minute
)

// A job is a leased look-up.
type job struct {
	payment     payment.ID
	since, due  time.Time
	prompts     int32
	expectation bool

	done bool
	next *time.Time // nil once the schedule has run out
}

// plan sets when to ask next. It counts from when this look-up was due, so that the schedule does not drift.
func (j *job) plan(now time.Time, done bool) {
	age := now.Sub(j.since)
	next := j.due.Add(interval(age))
	if next.Before(now.Add(interval(age) / 2)) {
		next = now.Add(interval(age))
	}
	if j.done, j.next = done, &next; age >= Horizon {
		j.next = nil
	}
}

// release ends the lease as planned. A prompt that came during the look-up may be newer than its answer, so it
// leaves the payment due.
func (j *job) release(sql *database.Pipeline) {
	if j.done {
		sql.Queue(`DELETE FROM polls WHERE payment_id = $1 AND prompts = $2`, j.payment, j.prompts)
	}
	sql.Queue(`UPDATE polls SET leased_until = NULL, prompted = prompted AND prompts <> $2,
		due_at = CASE WHEN prompts = $2 THEN $3 ELSE due_at END WHERE payment_id = $1`, j.payment, j.prompts, j.next)
}

// A Runner makes the look-ups of one process. Each connection has a lane of its own, so a slow provider delays
// no other.
type Runner struct {
	service *Service
	ctx     context.Context
	running sync.WaitGroup

	mu    sync.Mutex
	lanes map[payment.ConnectionID]*lane
}

type lane struct {
	slots chan struct{}
	// woken is set by a wake-up, and cleared by the dispatcher before each look for due work.
	dispatching, woken bool
}

// NewRunner returns a Runner that takes on work until ctx ends.
func NewRunner(ctx context.Context, service *Service) *Runner {
	return &Runner{service: service, ctx: ctx, lanes: map[payment.ConnectionID]*lane{}}
}

// Wait returns when ctx has ended and the look-ups in flight have been recorded.
func (r *Runner) Wait() {
	<-r.ctx.Done()
	r.mu.Lock() // A wake-up that began before ctx ended has now been counted.
	defer r.running.Wait()
	r.mu.Unlock()
}

// Wake has the Runner look for the due look-ups of some connections.
func (r *Runner) Wake(connections ...payment.ConnectionID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, id := range connections {
		l := r.lanes[id]
		if l == nil {
			l = &lane{slots: make(chan struct{}, maxPerConnection)}
			r.lanes[id] = l
		}
		if l.woken = true; !l.dispatching && r.ctx.Err() == nil {
			l.dispatching = true
			r.running.Go(func() { r.dispatch(id, l) })
		}
	}
}

// Sweep wakes every connection that has a look-up due and not leased.
func (r *Runner) Sweep(ctx context.Context) error {
	var due []payment.ConnectionID
	err := r.service.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
		database.Collect(sql, &due, pgx.RowTo[payment.ConnectionID], `SELECT s.id FROM connections s, LATERAL (
			SELECT FROM polls WHERE connection_id = s.id AND prompted = ANY('{f,t}') AND due_at <= $1
			AND (leased_until > now()) IS NOT TRUE LIMIT 1) p`, r.service.Now())
		return nil
	})
	r.Wake(due...)
	return err
}

// dispatch starts a lane's due look-ups, each in its turn, until none is left.
func (r *Runner) dispatch(id payment.ConnectionID, l *lane) {
	for {
		r.mu.Lock()
		if l.dispatching = l.woken && r.ctx.Err() == nil; !l.dispatching {
			r.mu.Unlock()
			return
		}
		l.woken = false
		r.mu.Unlock()
		if err := r.drain(id, l); err != nil && r.ctx.Err() == nil {
			r.service.Log.Error("look-ups could not be started", "connection", id, "error", err)
		}
	}
}

func (r *Runner) drain(id payment.ConnectionID, l *lane) error {
	for {
		select {
		case l.slots <- struct{}{}:
		case <-r.ctx.Done():
			return nil
		}
		c, j, wait, err := r.next(id)
		if j == nil {
			<-l.slots
			return err
		}
		started := sleep(r.ctx, wait)
		r.running.Go(func() {
			defer func() { <-l.slots }()
			if err := r.run(c, j, started); err != nil {
				r.service.Log.Error("a look-up could not be recorded", "payment", j.payment, "error", err)
			}
		})
	}
}

// next leases a connection's most pressing look-up together with the account's next turn, if that is near.
// Otherwise the sweep comes back to it.
func (r *Runner) next(id payment.ConnectionID) (c *connection.Connection, j *job, wait time.Duration, err error) {
	s := r.service
	if c, err = s.Connections.ByID(r.ctx, id); err != nil {
		return nil, nil, 0, err
	}
	err = s.DB.Pipeline(r.ctx, func(sql *database.Pipeline) error {
		sql.Queue(`INSERT INTO provider_sessions (connection_id) VALUES ($1) ON CONFLICT DO NOTHING`, id)
		sql.Queue(`WITH picked AS (
			SELECT due.payment_id FROM (VALUES (true), (false)) turn (prompted), LATERAL (
				SELECT payment_id FROM polls WHERE connection_id = $1 AND prompted = turn.prompted AND due_at <= $2
				AND (leased_until > now()) IS NOT TRUE ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED) due LIMIT 1
		), booked AS (
			UPDATE provider_sessions SET next_call_at = greatest(next_call_at, now() - $5::interval) + $3::interval
			WHERE connection_id = $1 AND next_call_at <= now() + '2 s' AND EXISTS (SELECT FROM picked) RETURNING next_call_at - $3::interval AS turn
		) UPDATE polls p SET leased_until = booked.turn + $4::interval FROM picked, booked WHERE p.payment_id = picked.payment_id
		RETURNING p.payment_id, p.since, p.due_at, p.prompts, booked.turn - now()`, id, s.Now(), paceOf(c).spacing, lease, paceOf(c).credit,
		).Query(func(rows pgx.Rows) error {
			if !rows.Next() {
				return rows.Err()
			}
			j = &job{}
			return rows.Scan(&j.payment, &j.since, &j.due, &j.prompts, &wait)
		})
		return nil
	})
	if err != nil {
		return nil, nil, 0, err
	}
	return c, j, wait, nil
}

// run makes a leased look-up and records it. If the process began to stop while it waited its turn, it is only released.
func (r *Runner) run(c *connection.Connection, j *job, started bool) error {
	s := r.service
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.ctx), lease)
	defer cancel()
	found, err := s.Ledger.PaymentsByID(ctx, []payment.ID{j.payment})
	if err != nil {
		return err
	}
	switch j.next = &j.due; {
	case !started:
	case len(found) == 0 || c.Deleted || !worthAsking(&found[0]):
		j.done = true
	default:
		p := &found[0]
		j.expectation = p.TransactionID == "" && p.Receipt == ""
		calling, cancel := context.WithTimeout(ctx, jobTimeout)
		defer cancel()
		reply, err := s.ask(calling, c, p, 1)
		if err == nil {
			reply.job = j
			return s.apply(ctx, c, reply)
		} else if !errors.Is(err, provider.ErrCannotLookUp) {
			return err
		}
		// Credentials may yet be added. If it is the payment that lacks something, registering it schedules it anew.
		_, able := c.Poller()
		j.due = s.Now().Add(idlePause)
		j.plan(s.Now(), able)
	}
	return s.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
		j.release(sql)
		return nil
	})
}

// worthAsking reports whether a payment that has a schedule still needs it. A failure does, until a look-up says so.
func worthAsking(p *payment.Payment) bool {
	return p.MergedInto.IsZero() && (!p.Paid() || p.Status == payment.Mismatched)
}
