package ledger

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/database"
)

const (
	maxBatch       = 256      // callbacks in one transaction
	maxQueued      = 4096     // callbacks waiting in one lane
	maxQueuedBytes = 64 << 20 // in all lanes together
	batchTimeout   = 15 * time.Second

	// A batch this large is a burst, which is taken to last a little longer.
	burstBatch  = 16
	burstMemory = 100 * time.Millisecond
)

// ErrOverloaded reports that a callback was not committed in time. It may still be.
var ErrOverloaded = errors.New("the callback could not be stored in time")

// An Intake commits callbacks in batches: all those that arrive during one commit share the next.
//
// A tenant's callbacks go to one of a few lanes at a time. A lane never waits for a tenant's lock. It hands that
// tenant's callbacks to the patient lane, which does, so that one busy tenant cannot stall the others.
type Intake struct {
	ledger  *Ledger
	log     *slog.Logger
	lanes   []chan *arrival
	seats   *seating
	patient chan *arrival

	bytes      atomic.Int64
	lastBurst  atomic.Pointer[time.Time]
	open       sync.RWMutex // held for writing to close the lanes
	closed     bool
	eager, all sync.WaitGroup
}

type arrival struct {
	entry *Entry
	seat  *seat // nil unless it is in a lane that does not wait
	done  chan error
}

// NewIntake starts an Intake.
func NewIntake(ledger *Ledger, log *slog.Logger) *Intake {
	in := &Intake{ledger: ledger, log: log, patient: make(chan *arrival, maxQueued)}
	// While one lane waits for the disk, another works. Too many would make the batches small.
	for range min(max(runtime.GOMAXPROCS(0), 2), 4) {
		lane := make(chan *arrival, maxQueued)
		in.lanes = append(in.lanes, lane)
		in.eager.Go(func() { in.serve(lane, false) })
	}
	in.seats = newSeating(len(in.lanes))
	in.all.Go(func() { in.serve(in.patient, true) })
	return in
}

// Close commits what is waiting, then stops.
func (in *Intake) Close() {
	in.open.Lock()
	in.closed = true
	for _, lane := range in.lanes {
		close(lane)
	}
	in.open.Unlock()
	in.eager.Wait()
	close(in.patient)
	in.all.Wait()
}

// Bursting reports whether callbacks are arriving faster than commits can follow one by one.
func (in *Intake) Bursting() bool {
	last := in.lastBurst.Load()
	return last != nil && time.Since(*last) < burstMemory
}

// Receive returns nil once the entry is committed. After patience it gives [ErrOverloaded], and the entry stays
// queued all the same, as some providers never send twice.
func (in *Intake) Receive(entry *Entry, patience time.Duration) error {
	a := &arrival{entry: entry, done: make(chan error, 1)}
	in.open.RLock()
	if in.bytes.Add(a.size()) > maxQueuedBytes || in.closed {
		in.finish(a, ErrOverloaded)
	} else {
		a.seat = in.seats.take(entry.Connection.Scope)
		in.offer(in.lanes[a.seat.lane], a)
	}
	in.open.RUnlock()

	timer := time.NewTimer(patience)
	defer timer.Stop()
	select {
	case err := <-a.done:
		return err
	case <-timer.C:
		return ErrOverloaded
	}
}

func (a *arrival) size() int64 { return int64(len(a.entry.Callback.Request)) }

func (in *Intake) offer(lane chan *arrival, a *arrival) {
	select {
	case lane <- a:
	default:
		in.finish(a, ErrOverloaded)
	}
}

func (in *Intake) finish(a *arrival, err error) {
	in.bytes.Add(-a.size())
	in.unseat(a)
	a.done <- err
}

func (in *Intake) unseat(a *arrival) {
	if a.seat != nil {
		in.seats.leave(a.seat)
		a.seat = nil
	}
}

func (in *Intake) serve(lane chan *arrival, wait bool) {
	for a := range lane {
		batch := []*arrival{a}
		for len(batch) < maxBatch && len(lane) > 0 {
			batch = append(batch, <-lane)
		}
		if len(batch) >= burstBatch && !wait {
			in.lastBurst.Store(new(time.Now()))
		}
		in.store(batch, wait)
	}
}

// store commits a batch. If PostgreSQL refuses it, it is halved until the callback at fault stands alone, and
// that one is then kept unapplied.
func (in *Intake) store(batch []*arrival, wait bool) {
	busy, err := in.commit(batch, wait)
	if err != nil && !database.Unavailable(err) {
		if len(batch) > 1 {
			in.store(batch[:len(batch)/2], wait)
			in.store(batch[len(batch)/2:], wait)
			return
		}
		if e := batch[0].entry; e.Observation != nil || e.Notice != nil {
			in.log.Error("a callback could not be applied", "callback", e.Callback.ID, "connection", e.Connection.ID, "error", err)
			kept := Entry{Connection: e.Connection, Callback: e.Callback}
			kept.Callback.State, kept.Callback.Reason, kept.Callback.Detail = Unreadable, ReasonUnreadable, "Pokea could not apply it"
			batch[0].entry = &kept
			in.store(batch, wait)
			return
		}
	}
	for _, a := range batch {
		if err == nil && slices.Contains(busy, lockOf(a.entry.Connection.Scope)) {
			in.unseat(a)
			in.offer(in.patient, a)
		} else {
			in.finish(a, err)
		}
	}
}

// commit stores the batch in one transaction, leaving out the scopes whose locks it returns as busy.
func (in *Intake) commit(batch []*arrival, wait bool) (busy []int64, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	ctx, cancel := context.WithTimeout(context.Background(), batchTimeout)
	defer cancel()
	err = in.ledger.transact(ctx, func(tx *Tx) error {
		locks := make([]int64, len(batch))
		for i, a := range batch {
			locks[i] = lockOf(a.entry.Connection.Scope)
			if a.entry.Observation != nil {
				tx.shelf(a.entry.Connection).expect(a.entry.Observation)
			}
		}
		slices.Sort(locks) // Every waiter takes them in this order, so none can deadlock.
		if locks = slices.Compact(locks); wait {
			tx.SQL.Queue(`SELECT pg_advisory_xact_lock(key) FROM unnest($1::int8[]) key`, locks)
		} else {
			database.Collect(tx.SQL, &busy, pgx.RowTo[int64], `SELECT key FROM unnest($1::int8[]) key WHERE NOT pg_try_advisory_xact_lock(key)`, locks)
		}
		if err := tx.readAhead(); err != nil {
			return err
		}
		callbacks := make([]*Callback, 0, len(batch))
		for _, a := range batch {
			if slices.Contains(busy, lockOf(a.entry.Connection.Scope)) {
				continue
			}
			callback, err := tx.record(a.entry)
			if err != nil {
				return err
			}
			callbacks = append(callbacks, callback)
		}
		tx.keep(callbacks)
		return nil
	})
	return busy, err
}
