package ledger

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
)

type eventRow struct {
	ID        payment.EventID
	Position  int64
	PaymentID payment.ID
	CreatedAt time.Time
	Type      payment.EventType
	Body      []byte
}

func (eventRow) TableName() string { return "events" }

// Feed returns a scope's events, oldest first, as they are sent. A reader that passes each page's cursor to the
// next call sees every event once. With no types it gives all but those that have to be asked for.
func (l *Ledger) Feed(ctx context.Context, scope payment.Scope, types []payment.EventType, paging database.Paging) (database.Page[json.RawMessage], error) {
	after, err := database.Position[int64](paging)
	if err != nil {
		return database.Page[json.RawMessage]{}, err
	}
	if len(types) == 0 {
		types = slices.DeleteFunc(payment.EventTypes(), payment.EventType.OptIn)
	}
	page := func(types ...payment.EventType) *gorm.DB {
		return l.DB.In(ctx).Table("events").Where("tenant_id = ? AND live = ? AND position > ? AND type IN ?", scope.Tenant, scope.Live, after, types).
			Order("position").Limit(paging.Fetch())
	}
	query := page(types...)
	if !slices.Contains(types, payment.PaymentSucceeded) { // The others may be rare, so each is read from an index by type.
		var parts []any
		for _, t := range slices.Compact(slices.Sorted(slices.Values(types))) {
			parts = append(parts, page(t))
		}
		query = l.DB.In(ctx).Table("(?) AS events", database.UnionAll(parts)).Order("position").Limit(paging.Fetch())
	}
	var rows []eventRow
	if err := database.Afresh(query).Find(&rows).Error; err != nil {
		return database.Page[json.RawMessage]{}, fmt.Errorf("load events: %w", err)
	}
	return database.NewPage(paging, rows,
		func(row *eventRow) int64 { return row.Position }, func(row *eventRow) json.RawMessage { return row.Body }), nil
}

// EventsOf returns the events of a payment's [Ledger.Family], oldest first.
func (l *Ledger) EventsOf(ctx context.Context, family []payment.ID) ([]Event, error) {
	var rows []eventRow
	// Successes and other events have an index each.
	err := l.DB.In(ctx).Raw(`SELECT * FROM events WHERE payment_id IN ? AND type = 'payment.succeeded'
		UNION ALL SELECT * FROM events WHERE payment_id IN ? AND type <> 'payment.succeeded' ORDER BY position`,
		family, family).Scan(&rows).Error
	events := make([]Event, len(rows))
	for i, row := range rows {
		events[i] = Event{ID: row.ID, Type: row.Type, Payment: row.PaymentID, At: row.CreatedAt, Body: row.Body}
	}
	return events, err
}

// Announce runs work under a scope's lock, for events that are about no payment. What work queues on the Tx, and
// what it gives to [Notify], commit together.
func (l *Ledger) Announce(ctx context.Context, scope payment.Scope, work func(*Tx) error) error {
	return l.transact(ctx, func(tx *Tx) error {
		tx.lock(scope)
		return work(tx)
	})
}

// Notify stores an event that is about no payment, with its deliveries. The Tx must hold its scope's lock.
func Notify[Data any](tx *Tx, event payment.Envelope[Data]) error {
	return announce(tx, event, payment.ID{}, 0)
}
