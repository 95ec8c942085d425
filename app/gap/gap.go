// Package gap keeps the disagreements between Pokea's books and a provider's, until their cause goes or a person
// settles them.
package gap

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/period"
)

// ID identifies a gap.
type ID = id.ID[gapType]

type gapType struct{}

func (gapType) Prefix() string { return "gap" }

// A State says whether a gap still needs attention.
type State string

// The states.
const (
	Open      State = "open"
	Closed    State = "closed" // its cause went, and it opens again if that returns
	Accepted  State = "accepted"
	Dismissed State = "dismissed"
)

// A Gap is one disagreement. A connection has at most one of each kind about each subject.
type Gap struct {
	ID            ID                    `json:"id"`
	TenantID      payment.TenantID      `json:"-"`
	Live          bool                  `json:"-"`
	ConnectionID  payment.ConnectionID  `json:"connection"`
	Kind          payment.GapKind       `json:"kind" enum:"missing_here,missing_at_provider,amount_differs,status_differs,possible_duplicate,paid_twice,undelivered"`
	Subject       string                `json:"-"`
	PaymentID     payment.ID            `json:"payment,omitzero"`
	TransactionID payment.TransactionID `json:"transaction_id"`
	Amount        *int64                `json:"amount" doc:"The money at stake, in minor units."`
	Currency      payment.Currency      `json:"currency"`
	OccurredAt    time.Time             `json:"occurred_at" doc:"The payment's time."`
	OpenedAt      time.Time             `json:"opened_at"`
	State         State                 `json:"state" enum:"open,closed,accepted,dismissed"`
	ResolvedAt    *time.Time            `json:"resolved_at,omitzero"`
	ResolvedBy    string                `json:"resolved_by,omitzero"`
	Note          string                `json:"note,omitzero"`
}

// A Store reads and writes gaps.
type Store struct {
	DB          *database.DB
	Ledger      *ledger.Ledger
	Connections *connection.Store
}

// About returns an open gap about a payment.
func About(p *payment.Payment, found payment.Gap, now time.Time) *Gap {
	return &Gap{
		ID: id.New[ID](), TenantID: p.Scope.Tenant, Live: p.Scope.Live, ConnectionID: p.Connection, Kind: found.Kind,
		Subject: p.ID.String(), PaymentID: p.ID, TransactionID: cmp.Or(p.TransactionID, payment.TransactionID(p.Receipt)),
		Amount: found.Amount.MinorOrNull(), Currency: found.Amount.Currency, OccurredAt: p.Time(), OpenedAt: now, State: Open,
	}
}

var subjectColumns = database.Columns[*Gap]{
	database.Col("connection_id", "uuid", func(g *Gap) payment.ConnectionID { return g.ConnectionID }),
	database.Col("kind", "text", func(g *Gap) string { return string(g.Kind) }),
	database.Col("subject", "text", func(g *Gap) string { return g.Subject }),
}

var gapColumns = append(slices.Clone(subjectColumns),
	database.Col("id", "uuid", func(g *Gap) ID { return g.ID }),
	database.Col("tenant_id", "uuid", func(g *Gap) payment.TenantID { return g.TenantID }),
	database.Col("live", "bool", func(g *Gap) bool { return g.Live }),
	database.Col("payment_id", "uuid", func(g *Gap) payment.ID { return g.PaymentID }),
	database.Col("transaction_id", "text", func(g *Gap) string { return string(g.TransactionID) }),
	database.Col("amount", "int8", func(g *Gap) *int64 { return g.Amount }),
	database.Col("currency", "text", func(g *Gap) string { return string(g.Currency) }),
	database.Col("occurred_at", "timestamptz", func(g *Gap) time.Time { return g.OccurredAt }),
	database.Col("opened_at", "timestamptz", func(g *Gap) time.Time { return g.OpenedAt }),
	database.Col("state", "text", func(g *Gap) string { return string(g.State) }),
)

// What a person has settled stays settled.
var (
	openSQL = gapColumns.Insert("gaps") + ` ON CONFLICT (connection_id, kind, subject) DO UPDATE
		SET state = 'open', resolved_at = NULL, amount = excluded.amount, currency = excluded.currency
		WHERE gaps.state IN ('open', 'closed')`
	closeSQL = `UPDATE gaps g SET state = 'closed', resolved_at = $4 FROM ` + subjectColumns.Unnest("r") + `
		WHERE (g.connection_id, g.kind, g.subject) = (r.connection_id, r.kind, r.subject) AND g.state = 'open'`
)

// Follow opens the gaps that payments' changes cause, and closes those whose cause they remove.
func (s *Store) Follow(c *ledger.Commit) {
	var opened, closed []*Gap
	for _, change := range c.Changes {
		before, after := change.Before.Gaps(), change.After.Gaps()
		for _, found := range after {
			if !slices.Contains(before, found) {
				opened = append(opened, About(change.After, found, c.Now))
			}
		}
		for _, was := range before {
			if !slices.ContainsFunc(after, func(found payment.Gap) bool { return found.Kind == was.Kind }) {
				closed = append(closed, About(change.After, was, c.Now))
			}
		}
	}
	gapColumns.Queue(c.SQL, openSQL, opened)
	subjectColumns.Queue(c.SQL, closeSQL, closed, c.Now)
}

// A Filter narrows a list of gaps. A zero field lets everything through, but State defaults to [Open].
type Filter struct {
	State         State
	Kind          payment.GapKind
	Connection    payment.ConnectionID
	period.Period // of the payment's time
}

// List returns a scope's gaps, the latest first.
func (s *Store) List(ctx context.Context, scope payment.Scope, f Filter, paging database.Paging) (database.Page[Gap], error) {
	after, err := database.Position[ID](paging)
	if err != nil {
		return database.Page[Gap]{}, err
	}
	var rows []Gap
	err = database.Where(s.DB.In(ctx).Where("tenant_id = ? AND live = ? AND state = ?", scope.Tenant, scope.Live, cmp.Or(f.State, Open)),
		database.If("id < ?", after), database.If("kind = ?", f.Kind), database.If("connection_id = ?", f.Connection),
		database.If("occurred_at >= ?", f.From), database.If("occurred_at < ?", f.To),
	).Order("id DESC").Limit(paging.Fetch()).Find(&rows).Error
	if err != nil {
		return database.Page[Gap]{}, fmt.Errorf("load gaps: %w", err)
	}
	return database.NewPage(paging, rows, func(g *Gap) ID { return g.ID }, func(g *Gap) Gap { return *g }), nil
}

// Get returns one of a scope's gaps.
func (s *Store) Get(ctx context.Context, scope payment.Scope, gap ID) (Gap, error) {
	var g Gap
	err := s.DB.In(ctx).Take(&g, "id = ? AND tenant_id = ? AND live = ?", gap, scope.Tenant, scope.Live).Error
	return g, database.Found(err)
}
