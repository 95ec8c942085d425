// Package ledger is the door through which every observation reaches PostgreSQL. It stores payments, their
// ids, their events and the callbacks that told of them, and has [Follower]s add their own rows to the same
// transaction.
//
// A transaction holds the lock of each scope that it writes. That one rule settles every race between
// callbacks, look-ups and registrations, and makes a tenant's events commit in the order of their positions.
// The unique indexes on ids and on successes stand behind it.
package ledger

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/secret"
)

// A Ledger reads and writes payments.
type Ledger struct {
	DB  *database.DB
	Box *secret.Box
	Now func() time.Time
	// Followers are set before the first transaction.
	Followers []Follower
}

// A Follower keeps rows that must change together with payments: deliveries, polls, gaps, figures.
type Follower interface {
	// Follow queues its statements for all that a transaction changed. It may be called for a transaction that
	// then fails, so any other effect belongs in [Commit.After].
	Follow(*Commit)
}

// A Commit is what a transaction is about to store.
type Commit struct {
	SQL     *database.Pipeline
	Now     time.Time
	Changes []payment.Change
	Events  []Event

	after []func()
}

// After has f run once the transaction has committed. It must not block.
func (c *Commit) After(f func()) { c.after = append(c.after, f) }

// An Event is a stored event.
type Event struct {
	ID       payment.EventID
	Scope    payment.Scope
	Type     payment.EventType
	Payment  payment.ID // zero for a notice
	Sequence int
	At       time.Time
	Body     json.RawMessage
}

// A Tx is a transaction on one or more connections, whose scopes it has locked.
type Tx struct {
	Commit

	ctx     context.Context
	shelves []*shelf
}

// Update runs work on a connection's payments and commits the result. The payments that the given observations
// name are read ahead in one query; any other is read when it is asked for. Callbacks for this tenant wait while
// work runs, so it must be brief and must not call a provider.
func (l *Ledger) Update(ctx context.Context, c payment.Connection, ahead []payment.Observation, work func(*Tx, *payment.Book) error) error {
	return l.transact(ctx, func(tx *Tx) error {
		s := tx.shelf(c)
		for i := range ahead {
			s.expect(&ahead[i])
		}
		tx.lock(c.Scope)
		if err := tx.readAhead(); err != nil {
			return err
		}
		return work(tx, s.book)
	})
}

func (l *Ledger) transact(ctx context.Context, work func(*Tx) error) error {
	tx := &Tx{ctx: ctx, Now: l.Now().UTC().Truncate(time.Microsecond)}
	err := l.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
		tx.SQL = sql
		err := work(tx)
		for _, s := range tx.shelves {
			if s.err != nil {
				return fmt.Errorf("read payments: %w", s.err)
			}
		}
		if err != nil {
			return err
		}
		if err := tx.write(); err != nil {
			return err
		}
		for _, follower := range l.Followers {
			follower.Follow(&tx.Commit)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, f := range tx.after {
		f()
	}
	return nil
}

func (tx *Tx) lock(scope payment.Scope) {
	tx.SQL.Queue(`SELECT pg_advisory_xact_lock($1)`, lockOf(scope))
}

// lockOf is a scope's advisory lock: the random half of the tenant's id, with the mode as its last bit.
func lockOf(scope payment.Scope) int64 {
	key := int64(binary.BigEndian.Uint64(scope.Tenant[8:]) << 1)
	if scope.Live {
		key++
	}
	return key
}

// write queues what the books changed.
func (tx *Tx) write() error {
	var keys []payment.KeyOwner
	var created, changed []*row
	var failure error
	for _, s := range tx.shelves {
		result := s.book.Close()
		tx.Changes, keys = append(tx.Changes, result.Changes...), append(keys, result.Keys...)
		for _, change := range result.Changes {
			r, err := newRow(change.After)
			if failure = errors.Join(failure, err); change.Before == nil {
				created = append(created, r)
			} else {
				changed = append(changed, r)
			}
		}
		for _, event := range result.Events {
			failure = errors.Join(failure, announce(tx, event, event.Data.ID, event.Data.Sequence))
		}
	}
	paymentColumns.Queue(tx.SQL, insertPayments, created)
	paymentColumns.Queue(tx.SQL, updatePayments, changed)
	keyColumns.Queue(tx.SQL, insertKeys, keys)
	eventColumns.Queue(tx.SQL, insertEvents, tx.Events)
	tx.settleHeldCallbacks()
	return failure
}

func announce[Data any](tx *Tx, event payment.Envelope[Data], about payment.ID, sequence int) error {
	body, err := json.Marshal(event)
	tx.Events = append(tx.Events, Event{
		ID: event.ID, Scope: payment.Scope{Tenant: event.Tenant, Live: event.Livemode}, Type: event.Type,
		Payment: about, Sequence: sequence, At: tx.Now, Body: body,
	})
	return err
}
