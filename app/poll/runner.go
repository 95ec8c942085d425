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

// A Runner makes the look-ups of one process. Each connection has a lane of its own, so a slow provider delays
// no other.
type Runner struct {
	service *Service
	ctx     context.Context
	running sync.WaitGroup
	// database has a place for half of the pool's connections, so that a backlog never keeps a callback waiting for one.
	database chan struct{}

	mu    sync.Mutex
	lanes map[payment.ConnectionID]*lane
}

type lane struct {
	slots chan struct{}
	// recording lets one answer at a time wait for the tenant's lock, so that a busy tenant holds up no other.
	recording sync.Mutex
	// woken is set by a wake-up, and cleared by the dispatcher before each look for due work.
	dispatching, woken bool
}

// NewRunner returns a Runner that takes on work until ctx ends.
func NewRunner(ctx context.Context, service *Service) *Runner {
	return &Runner{
		service: service, ctx: ctx, lanes: map[payment.ConnectionID]*lane{},
		database: make(chan struct{}, max(1, service.DB.Pool.Config().MaxConns/2)),
	}
}

// useDatabase runs work once it has a place.
func (r *Runner) useDatabase(work func() error) error {
	r.database <- struct{}{}
	defer func() { <-r.database }()
	return work()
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
		database.Collect(sql, &due, pgx.RowTo[payment.ConnectionID],
			`SELECT DISTINCT connection_id FROM polls WHERE due_at <= $1 AND (leased_until > now()) IS NOT TRUE`, r.service.Now())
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
		// Only this goroutine takes the lane's slots, so those that are free now stay free.
		select {
		case l.slots <- struct{}{}:
			<-l.slots
		case <-r.ctx.Done():
			return nil
		}
		var c *connection.Connection
		var jobs []*job
		var more bool
		err := r.useDatabase(func() (err error) {
			if c, err = r.service.Connections.ByID(r.ctx, id); err == nil {
				jobs, more, err = r.service.claim(r.ctx, c, cap(l.slots)-len(l.slots))
			}
			return err
		})
		if err != nil || len(jobs) == 0 {
			return err
		}
		started := sleep(r.ctx, jobs[0].wait)
		for _, j := range jobs {
			l.slots <- struct{}{}
			r.running.Go(func() {
				defer func() { <-l.slots }()
				if err := r.run(l, c, j, started); err != nil {
					r.service.Log.Error("a look-up could not be recorded", "payment", j.payment, "error", err)
				}
			})
		}
		if !more {
			return nil
		}
	}
}

// run makes a leased look-up and records it. If the process began to stop while it waited its turn, it is only released.
func (r *Runner) run(l *lane, c *connection.Connection, j *job, started bool) error {
	s := r.service
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.ctx), lease)
	defer cancel()
	var found []payment.Payment
	err := r.useDatabase(func() (err error) {
		found, err = s.Ledger.PaymentsByID(ctx, []payment.ID{j.payment})
		return err
	})
	if err != nil {
		return err
	}
	switch j.next = &j.due; {
	case !started:
	case len(found) == 0 || c.Deleted || !worthAsking(&found[0]):
		j.done = true
	default:
		p := &found[0]
		calling, cancel := context.WithTimeout(ctx, jobTimeout)
		defer cancel()
		reply, err := s.ask(calling, c, p, 1)
		if err == nil {
			l.recording.Lock()
			defer l.recording.Unlock()
			return r.useDatabase(func() error { return s.record(ctx, c, reply, j) })
		} else if !errors.Is(err, provider.ErrCannotLookUp) {
			return err
		}
		// Credentials may yet be added. If it is the payment that lacks something, registering it schedules it anew.
		j.done = !errors.Is(err, provider.ErrLacksCredentials)
		j.due = s.Now().Add(idlePause)
		j.plan(s.Now(), p)
	}
	return r.useDatabase(func() error {
		return s.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
			j.release(sql)
			return nil
		})
	})
}

// worthAsking reports whether a payment that has a schedule still needs it. A failure does, until a look-up says so.
func worthAsking(p *payment.Payment) bool {
	return p.MergedInto.IsZero() && (!p.Paid() || p.Status == payment.Mismatched)
}
