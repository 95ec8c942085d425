package ledger

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
)

// maxTimelineCallbacks bounds what a payment's timeline shows of a storm of duplicates.
const maxTimelineCallbacks = 100

// Unsettled stands, as the state to list, for every state that is not [CallbackState.Settled].
const Unsettled CallbackState = "unsettled"

// Callbacks lists a connection's callbacks in one state, or in any, the latest first and without their requests.
func (l *Ledger) Callbacks(ctx context.Context, c payment.ConnectionID, state CallbackState, paging database.Paging) (database.Page[Callback], error) {
	after, err := database.Position[payment.CallbackID](paging)
	if err != nil {
		return database.Page[Callback]{}, err
	}
	query := database.Afresh(l.DB.In(ctx)).Omit("request").Where("connection_id = ?", c)
	if state != "" && !state.Settled() {
		query = query.Where("state NOT IN ('applied', 'ignored')")
	}
	if state != "" && state != Unsettled {
		query = query.Where("state = ?", state)
	}
	var rows []Callback
	if err := database.Where(query, database.If("id < ?", after)).Order("id DESC").Limit(paging.Fetch()).Find(&rows).Error; err != nil {
		return database.Page[Callback]{}, fmt.Errorf("load callbacks: %w", err)
	}
	return database.NewPage(paging, rows,
		func(c *Callback) payment.CallbackID { return c.ID }, func(c *Callback) Callback { return *c }), nil
}

// Callback returns one of a connection's callbacks.
func (l *Ledger) Callback(ctx context.Context, c payment.ConnectionID, id payment.CallbackID) (Callback, error) {
	var row Callback
	err := l.DB.In(ctx).Take(&row, "connection_id = ? AND id = ?", c, id).Error
	return row, database.Found(err)
}

// CallbacksOf returns the first callbacks of a payment's [Ledger.Family], oldest first.
func (l *Ledger) CallbacksOf(ctx context.Context, family []payment.ID) ([]Callback, error) {
	var rows []Callback
	err := l.DB.In(ctx).Order("received_at, id").Limit(maxTimelineCallbacks).Find(&rows, "payment_id IN ?", family).Error
	return rows, err
}

// Activity is what a connection has been hearing.
type Activity struct {
	LastHeard time.Time // when the last authentic callback came; zero if none has
	Unsettled int       // callbacks that are held, unplaced, unreadable or rejected
}

// Activity sums up a connection's callbacks.
func (l *Ledger) Activity(ctx context.Context, c payment.ConnectionID) (Activity, error) {
	var activity Activity
	err := l.DB.In(ctx).Raw(`SELECT
		(SELECT received_at FROM callbacks WHERE connection_id = ? AND state <> 'rejected' ORDER BY id DESC LIMIT 1) AS last_heard,
		(SELECT count(*) FROM callbacks WHERE connection_id = ? AND state NOT IN ('applied', 'ignored')) AS unsettled`,
		c, c).Scan(&activity).Error
	return activity, err
}

// Rerun applies a new reading of a stored callback that is not settled, and returns the callback as it now stands.
func (l *Ledger) Rerun(ctx context.Context, e *Entry) (Callback, error) {
	var callback *Callback
	err := l.Update(ctx, e.Connection, nil, func(tx *Tx, _ *payment.Book) (err error) {
		var state CallbackState
		tx.SQL.Queue(`SELECT state, payment_id FROM callbacks WHERE connection_id = $1 AND id = $2`, e.Connection.ID, e.Callback.ID).
			QueryRow(func(row pgx.Row) error { return row.Scan(&state, &e.Callback.PaymentID) })
		if err := tx.SQL.Flush(ctx); err != nil {
			return database.Found(err)
		}
		if state.Settled() {
			return fault.Conflict("", lang.T("This callback has already been dealt with.", "Cette notification a déjà été traitée."))
		}
		callback, err = tx.rerun(e)
		return err
	})
	if err != nil {
		return Callback{}, err
	}
	return *callback, nil
}
