package delivery

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/period"
)

// An ID identifies a delivery, and orders it among its tenant's. It is written like dlv_1042.
type ID int64

const idPrefix = "dlv_"

func (i ID) String() string { return idPrefix + strconv.FormatInt(int64(i), 10) }

// MarshalText implements encoding.TextMarshaler.
func (i ID) MarshalText() ([]byte, error) { return []byte(i.String()), nil }

// UnmarshalText reads the form that String writes.
func (i *ID) UnmarshalText(text []byte) error {
	digits, prefixed := strings.CutPrefix(string(text), idPrefix)
	number, err := strconv.ParseInt(digits, 10, 64)
	if !prefixed || err != nil {
		return errors.New("not the id of a delivery")
	}
	*i = ID(number)
	return nil
}

// A State is how far a delivery has got.
type State string

// The states.
const (
	Pending    State = "pending"
	Delivered  State = "delivered"
	Dead       State = "dead"       // its retries ran out; it waits for a replay
	Superseded State = "superseded" // a later event made it pointless, or its endpoint was deleted
)

// A Delivery carries one event to one endpoint.
type Delivery struct {
	ID         ID                `json:"id"`
	EventID    payment.EventID   `json:"event"`
	EventType  payment.EventType `json:"event_type"`
	EndpointID EndpointID        `json:"endpoint"`
	PaymentID  payment.ID        `json:"payment,omitzero"`
	State      State             `json:"state" enum:"pending,delivered,dead,superseded"`
	Attempts   int               `json:"attempts" doc:"The number of requests made."`
	CreatedAt  time.Time         `json:"created_at"`
	DueAt      *time.Time        `json:"next_attempt_at" doc:"Null unless it is pending and no earlier event of its payment is ahead of it."`
	// Log is filled by [Store.WithAttempts].
	Log []Attempt `json:"attempt_log,omitzero" gorm:"-"`
}

// A Filter picks deliveries. A zero field lets everything through.
type Filter struct {
	State         State
	Endpoint      EndpointID
	period.Period // in which the event was made
}

// A position is a delivery's place in a list.
type position struct {
	CreatedAt time.Time `json:"t,omitzero"`
	ID        int64     `json:"i,omitzero"`
}

// pick is a query for up to limit of a scope's deliveries that pass the filter, from after a position. Each
// endpoint's of each state are read from the index in order, and the results are merged.
func (f Filter) pick(db *gorm.DB, scope payment.Scope, after position, latestFirst bool, limit int) *gorm.DB {
	order, beyond := "created_at, id", ">"
	if latestFirst {
		order, beyond = "created_at DESC, id DESC", "<"
	}
	each := database.Where(db.Table("deliveries").Where("(tenant_id, live, state, endpoint_id) = (e.tenant_id, e.live, wanted, e.id)"),
		database.If("created_at >= ?", f.From), database.If("created_at < ?", f.To)).Order(order).Limit(limit)
	if after.ID != 0 {
		each = each.Where("(created_at, id) "+beyond+" (?, ?)", after.CreatedAt, after.ID)
	}
	endpoints := database.Where(db.Table("endpoints").Where("tenant_id = ? AND live = ?", scope.Tenant, scope.Live), database.If("id = ?", f.Endpoint))
	states := database.Where(db.Table("unnest('{pending,delivered,dead,superseded}'::text[]) AS wanted"), database.If("wanted = ?", f.State))
	return db.Table("(SELECT d.* FROM (?) e, (?) s, LATERAL (?) d) AS picked", endpoints, states, each).Order(order).Limit(limit)
}

// Deliveries lists a scope's deliveries, the latest first.
func (s *Store) Deliveries(ctx context.Context, scope payment.Scope, f Filter, paging database.Paging) (database.Page[Delivery], error) {
	after, err := database.Position[position](paging)
	if err != nil {
		return database.Page[Delivery]{}, err
	}
	var rows []Delivery
	if err := f.pick(s.db.In(ctx), scope, after, true, paging.Fetch()).Find(&rows).Error; err != nil {
		return database.Page[Delivery]{}, fmt.Errorf("load deliveries: %w", err)
	}
	return database.NewPage(paging, rows,
		func(d *Delivery) position { return position{d.CreatedAt, int64(d.ID)} }, func(d *Delivery) Delivery { return *d }), nil
}

// Delivery returns one of a scope's deliveries, with its attempts.
func (s *Store) Delivery(ctx context.Context, scope payment.Scope, id ID) (Delivery, error) {
	rows := make([]Delivery, 1)
	err := s.db.In(ctx).Take(&rows[0], "id = ? AND tenant_id = ? AND live = ?", int64(id), scope.Tenant, scope.Live).Error
	if err != nil {
		return Delivery{}, database.Found(err)
	}
	err = s.WithAttempts(ctx, rows)
	return rows[0], err
}

// DeliveriesOf returns the deliveries of a payment's ledger.Family with their attempts, oldest first.
func (s *Store) DeliveriesOf(ctx context.Context, family []payment.ID) ([]Delivery, error) {
	var rows []Delivery
	if err := s.db.In(ctx).Order("id").Find(&rows, "payment_id IN ?", family).Error; err != nil {
		return nil, fmt.Errorf("load deliveries: %w", err)
	}
	return rows, s.WithAttempts(ctx, rows)
}

// maxLog bounds the attempts shown for one delivery: as a breaker's probe it can gather thousands.
const maxLog = 50

// WithAttempts gives each delivery the log of its latest attempts, oldest first.
func (s *Store) WithAttempts(ctx context.Context, deliveries []Delivery) error {
	byID := map[ID]*Delivery{}
	ids := []int64{0}
	for i, d := range deliveries {
		byID[d.ID], ids = &deliveries[i], append(ids, int64(d.ID))
	}
	var attempts []Attempt
	err := s.db.In(ctx).Raw(`SELECT a.* FROM deliveries d, LATERAL (
		SELECT * FROM attempts WHERE delivery_id = d.id ORDER BY number DESC LIMIT ?) a WHERE d.id IN ? ORDER BY a.number`,
		maxLog, ids).Scan(&attempts).Error
	for _, attempt := range attempts {
		byID[attempt.DeliveryID].Log = append(byID[attempt.DeliveryID].Log, attempt)
	}
	return err
}

// MaxBacklog is where the count of a scope's deliveries in one state stops.
const MaxBacklog = 10_000

// A Backlog counts the deliveries that have not arrived.
type Backlog struct{ Pending, Dead int }

// Backlog counts a scope's pending and dead deliveries, each up to [MaxBacklog].
func (s *Store) Backlog(ctx context.Context, scope payment.Scope) (backlog Backlog, err error) {
	err = s.db.Pool.QueryRow(ctx, `SELECT `+countSQL(Pending)+`, `+countSQL(Dead)+` FROM (SELECT $1::uuid AS t) scope`,
		scope.Tenant, scope.Live, MaxBacklog).Scan(&backlog.Pending, &backlog.Dead)
	return backlog, err
}

// countSQL counts the deliveries in one state of the tenant t, in the mode $2, up to $3. With the state as an equality
// the planner would walk the primary key through every tenant's deliveries.
func countSQL(state State) string {
	return fmt.Sprintf(`(SELECT count(*) FROM (SELECT FROM deliveries WHERE tenant_id = t AND live = $2
		AND state BETWEEN '%s' AND '%[1]s' ORDER BY state, endpoint_id LIMIT $3) some_of_them)`, state)
}

// Obituary says why a delivery of any tenant is dead, or reports false if it is not.
func (s *Store) Obituary(ctx context.Context, id ID) (string, bool, error) {
	rows := make([]Delivery, 0, 1)
	if err := s.db.In(ctx).Find(&rows, "id = ? AND state = 'dead'", int64(id)).Error; err != nil || len(rows) == 0 {
		return "", false, err
	}
	if err := s.WithAttempts(ctx, rows); err != nil || len(rows[0].Log) == 0 {
		return "the endpoint was down", true, err
	}
	last := rows[0].Log[len(rows[0].Log)-1]
	return fmt.Sprintf("attempt %d failed: %s %d", last.Number, last.Failure, last.Status), true, nil
}

// NotDead returns those of some deliveries, of any tenant, that are not dead.
func (s *Store) NotDead(ctx context.Context, ids []ID) ([]ID, error) {
	var alive []ID
	err := s.db.In(ctx).Model(&Delivery{}).Where("id IN ? AND state <> 'dead'", numbers(ids)).Pluck("id", &alive).Error
	return alive, err
}
