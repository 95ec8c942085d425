// Package gap keeps the disagreements between Pokea's books and a provider's, until their cause goes or a person
// settles them.
package gap

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"gorm.io/gorm"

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
	Resembles     payment.ID            `json:"resembles,omitzero" doc:"The announced payment that this held one may be. Dismissing the gap joins the two."`
	TransactionID payment.TransactionID `json:"transaction_id"`
	Amount        *int64                `json:"amount" doc:"The money at stake, in minor units."`
	Currency      payment.Currency      `json:"currency"`
	OccurredAt    time.Time             `json:"occurred_at" doc:"The payment's time."`
	OpenedAt      time.Time             `json:"opened_at"`
	State         State                 `json:"state" enum:"open,closed,accepted,dismissed"`
	ResolvedAt    *time.Time            `json:"resolved_at,omitzero"`
	ResolvedBy    string                `json:"resolved_by,omitzero"`
	Note          string                `json:"note,omitzero"`
	// Source is the provider's book that last showed the gap, and Line what it says. A gap that follows from
	// Pokea's own records has neither.
	Source Source               `json:"-"`
	Line   *payment.Observation `json:"-" gorm:"serializer:json"`
	Says   *Line                `json:"provider_line,omitzero" gorm:"-" doc:"The provider's side, if a line of its books shows the gap."`
}

// A Line is a line of a provider's books, as the API shows it.
type Line struct {
	From          payment.Source        `json:"from" enum:"listing,statement"`
	TransactionID payment.TransactionID `json:"transaction_id,omitzero"`
	Receipt       payment.Receipt       `json:"receipt,omitzero"`
	Reference     string                `json:"reference,omitzero"`
	Status        payment.Status        `json:"status"`
	Amount        *int64                `json:"amount"`
	Currency      payment.Currency      `json:"currency,omitzero"`
	PaidAt        time.Time             `json:"paid_at,omitzero"`
}

// AfterFind is GORM's hook.
func (g *Gap) AfterFind(*gorm.DB) error {
	if o := g.Line; o != nil {
		g.Says = &Line{
			From: o.Source, TransactionID: o.TransactionID, Receipt: o.Receipt, Reference: o.Reference, Status: o.Status,
			Amount: o.Amount.MinorOrNull(), Currency: o.Amount.Currency, PaidAt: o.PaidAt,
		}
	}
	return nil
}

// A Source identifies one of a provider's books: a statement, or a connection's listings.
type Source = id.ID[sourceType]

type sourceType struct{}

func (sourceType) Prefix() string { return "book" }

// A Store reads and writes gaps.
type Store struct {
	DB          *database.DB
	Ledger      *ledger.Ledger
	Connections *connection.Store
	// Reconsider holds gaps' lines against the ledger as it now is. It runs before they are accepted, since the
	// payment may have come meanwhile under another id.
	Reconsider func(context.Context, *connection.Connection, []Gap) error
}

// About returns an open gap about a payment.
func About(p *payment.Payment, found payment.Gap, now time.Time) *Gap {
	return &Gap{
		ID: id.New[ID](), TenantID: p.Scope.Tenant, Live: p.Scope.Live, ConnectionID: p.Connection, Kind: found.Kind,
		Subject: p.ID.String(), PaymentID: p.ID, Resembles: found.Resembles, TransactionID: cmp.Or(p.TransactionID, payment.TransactionID(p.Receipt)),
		Amount: found.Amount.MinorOrNull(), Currency: found.Amount.Currency, OccurredAt: p.Time(), OpenedAt: now, State: Open,
	}
}

// A Filter narrows a list of gaps. A zero field lets everything through, but State defaults to [Open].
type Filter struct {
	State         State
	Kind, NotKind payment.GapKind
	Connection    payment.ConnectionID
	Source        Source
	Provider      payment.ProviderID
	period.Period // of the payment's time
}

// List returns a scope's gaps, the latest first.
func (s *Store) List(ctx context.Context, scope payment.Scope, f Filter, paging database.Paging) (database.Page[Gap], error) {
	after, err := database.Position[ID](paging)
	if err != nil {
		return database.Page[Gap]{}, err
	}
	var rows []Gap
	err = database.Where(database.Afresh(s.DB.In(ctx)).Where("tenant_id = ? AND live = ? AND state = ?", scope.Tenant, scope.Live, cmp.Or(f.State, Open)),
		database.If("id < ?", after), database.If("kind = ?", f.Kind), database.If("connection_id = ?", f.Connection),
		database.If("connection_id IN (SELECT id FROM connections WHERE tenant_id = gaps.tenant_id AND provider = ?)", f.Provider),
		database.If("kind <> ?", f.NotKind), database.If("source = ?", f.Source), database.If("occurred_at >= ?", f.From), database.If("occurred_at < ?", f.To),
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

// A Total is the open gaps of one kind and currency.
type Total struct {
	Kind     payment.GapKind
	Currency payment.Currency
	Count    int64
	Amount   int64
}

// Totals adds up a scope's open gaps.
func (s *Store) Totals(ctx context.Context, scope payment.Scope) ([]Total, error) {
	var totals []Total
	err := s.DB.In(ctx).Raw(`SELECT kind, currency, count(*), least(coalesce(sum(amount), 0), 9e18)::int8 AS amount FROM gaps
		WHERE connection_id = ANY(ARRAY(SELECT id FROM connections WHERE tenant_id = ? AND live = ?)) AND state = 'open'
		GROUP BY 1, 2 ORDER BY 1, 2`, scope.Tenant, scope.Live).Scan(&totals).Error
	return totals, err
}
