package ledger

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/period"
)

// A Figure picks the payments that one of the dashboard's figures counts.
type Figure string

// The figures.
const (
	FigureDuplicates Figure = "duplicates"
	FigureLate       Figure = "late"
	FigureLost       Figure = "lost"
	// FigureUnconfirmed picks those that a callback calls paid and the provider has not confirmed.
	FigureUnconfirmed Figure = "unconfirmed"
)

var figureConditions = map[Figure]string{
	FigureDuplicates:  "repeated",
	FigureLate:        "late",
	FigureLost:        "callbacks = 0 AND status = 'succeeded'",
	FigureUnconfirmed: "unconfirmed AND status <> 'succeeded'",
}

// A Filter narrows a list of payments. A zero field lets everything through.
type Filter struct {
	Search
	// Kind defaults to payments proper, except in a search.
	Kind          payment.Kind
	Status        payment.Status
	Connection    payment.ConnectionID
	Provider      payment.ProviderID
	Figure        Figure
	period.Period // of the payment's time
}

// A Search is text that a person typed to find a payment: any id, a reference, a phone number or an amount.
type Search struct {
	Text string
	// Country places a national phone number, and Currency gives an amount its decimals.
	Country  string
	Currency payment.Currency
}

var allKinds = []payment.Kind{payment.KindPayment, payment.KindRefund, payment.KindPayout}

type paymentPosition struct {
	At time.Time  `json:"t,omitzero"`
	ID payment.ID `json:"i,omitzero"`
}

func (l *Ledger) inScope(ctx context.Context, scope payment.Scope) *gorm.DB {
	return l.DB.In(ctx).Where("tenant_id = ? AND live = ? AND merged_into IS NULL", scope.Tenant, scope.Live)
}

func (l *Ledger) payments(query *gorm.DB) ([]payment.Payment, error) {
	rows, err := database.Afresh(query).Table("payments").Select(storedColumns.Names()).Rows()
	if err != nil {
		return nil, fmt.Errorf("load payments: %w", err)
	}
	defer func() { _ = rows.Close() }()
	var found []payment.Payment
	for rows.Next() {
		p, err := scanPayment(rows.Scan)
		if err != nil {
			return nil, err
		}
		found = append(found, p)
	}
	return found, rows.Err()
}

// survivors is SQL for the ids that those of its argument resolve to through merges, with those on the way.
const survivors = `WITH RECURSIVE chain AS (
	SELECT id, merged_into FROM payments WHERE id = ANY(ARRAY(?))
	UNION SELECT p.id, p.merged_into FROM chain JOIN payments p ON p.id = chain.merged_into
) SELECT id FROM chain`

// Payment returns the payment that an id resolves to.
func (l *Ledger) Payment(ctx context.Context, scope payment.Scope, paymentID payment.ID) (payment.Payment, error) {
	found, err := l.payments(l.inScope(ctx, scope).Where("id = ANY(ARRAY("+survivors+"))", gorm.Expr("SELECT ?::uuid", paymentID)))
	if p, ok := first(found); ok || err != nil {
		return p, err
	}
	return payment.Payment{}, fault.ErrNotFound
}

// PaymentsByID returns rows of any tenant, merged ones too, in no order. It is for background work.
func (l *Ledger) PaymentsByID(ctx context.Context, ids []payment.ID) ([]payment.Payment, error) {
	return l.payments(l.DB.In(ctx).Where("id IN ?", ids))
}

// Family returns a payment's id and the ids of the rows that were merged into it, under which its callbacks,
// look-ups and events may be stored.
func (l *Ledger) Family(ctx context.Context, paymentID payment.ID) ([]payment.ID, error) {
	var rows []struct{ ID payment.ID }
	err := l.DB.In(ctx).Raw(`WITH RECURSIVE family AS (
		SELECT ?::uuid AS id UNION SELECT p.id FROM family JOIN payments p ON p.merged_into = family.id
	) SELECT id FROM family`, paymentID).Scan(&rows).Error
	ids := make([]payment.ID, len(rows))
	for i, row := range rows {
		ids[i] = row.ID
	}
	return ids, err
}

// Payments lists a scope's payments, the latest first.
func (l *Ledger) Payments(ctx context.Context, scope payment.Scope, f Filter, paging database.Paging) (database.Page[payment.Payment], error) {
	after, err := database.Position[paymentPosition](paging)
	if err != nil {
		return database.Page[payment.Payment]{}, err
	}
	f.Text = payment.CleanText(f.Text)
	connections, err := l.connectionsOf(ctx, scope, &f)
	if err != nil {
		return database.Page[payment.Payment]{}, err
	}
	latest := func(query *gorm.DB) *gorm.DB { return query.Order("occurred_at DESC, id DESC").Limit(paging.Fetch()) }
	page := func() *gorm.DB {
		query := latest(f.narrow(l.inScope(ctx, scope).Table("payments")))
		if !after.ID.IsZero() {
			query = query.Where("(occurred_at, id) < (?, ?)", after.At, after.ID)
		}
		return query
	}
	// A search and a figure have indexes that span connections.
	spanning := func() *gorm.DB {
		if f.Provider == "" && f.Connection.IsZero() {
			return page()
		}
		return page().Where("connection_id IN ?", connections)
	}
	var ids any
	switch {
	case f.Text != "":
		ids = f.matches(scope, spanning)
	case f.Figure != "":
		ids = spanning().Select("id")
	default:
		each := page().Select("id, occurred_at").Where("connection_id = wanted.id")
		ids = latest(l.DB.In(ctx).Table("(SELECT p.* FROM connections wanted, LATERAL (?) p WHERE wanted.id IN ?) AS pages", each, connections)).Select("id")
	}
	found, err := l.payments(latest(l.DB.In(ctx).Where("id = ANY(ARRAY(?))", ids)))
	return database.NewPage(paging, found,
		func(p *payment.Payment) paymentPosition { return paymentPosition{p.Time(), p.ID} },
		func(p *payment.Payment) payment.Payment { return *p }), err
}

// connectionsOf returns the connections that a filter lets through, deleted ones too.
func (l *Ledger) connectionsOf(ctx context.Context, scope payment.Scope, f *Filter) (ids []payment.ConnectionID, err error) {
	err = database.Where(l.DB.In(ctx).Table("connections").Where("tenant_id = ? AND live = ?", scope.Tenant, scope.Live),
		database.If("id = ?", f.Connection), database.If("provider = ?", f.Provider)).Pluck("id", &ids).Error
	return ids, err
}

// narrow applies all of a filter but its text and its connections.
func (f *Filter) narrow(query *gorm.DB) *gorm.DB {
	kinds := allKinds
	if f.Kind != "" || f.Text == "" {
		kinds = []payment.Kind{cmp.Or(f.Kind, payment.KindPayment)}
	}
	return database.Where(query.Where(figureConditions[f.Figure]).Where("kind IN ?", kinds),
		database.If("status = ?", f.Status), database.If("occurred_at >= ?", f.From), database.If("occurred_at < ?", f.To))
}

// matches is SQL for the ids that the text could mean. Each meaning has its own index, and gives at most a page.
func (s Search) matches(scope payment.Scope, page func() *gorm.DB) any {
	var keys []payment.Key
	compact := strings.Join(strings.Fields(s.Text), "")
	for _, kind := range allKinds {
		for _, spelling := range []string{s.Text, strings.ToUpper(compact), strings.ToLower(compact)} {
			keys = append(keys, payment.KeysSpelt(kind, spelling)...)
		}
	}
	named := gorm.Expr(`SELECT payment_id FROM payment_keys WHERE tenant_id = ? AND key IN ?
		UNION ALL SELECT ?::uuid UNION ALL SELECT payment_id FROM events WHERE id = ?`,
		scope.Tenant, keys, id.Parse[payment.ID](s.Text), id.Parse[payment.EventID](s.Text))
	var parts []any
	add := func(condition string, value any) { parts = append(parts, page().Select("id").Where(condition, value)) }
	add("id = ANY(ARRAY("+survivors+"))", named)
	add("reference_key = ? AND reference_key <> ''", payment.FoldReference(s.Text))
	if phone := payment.ParsePhone(s.Text, s.Country); phone != "" {
		add("payer_phone = ? AND payer_phone <> ''", phone)
	}
	for _, amount := range payment.AmountsSpelt(s.Text, s.Currency) {
		add("amount = ?", amount.Minor)
	}
	return database.UnionAll(parts)
}
