package gap

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
)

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
	database.Col("resembles", "uuid", func(g *Gap) payment.ID { return g.Resembles }),
	database.Col("transaction_id", "text", func(g *Gap) string { return string(g.TransactionID) }),
	database.Col("amount", "int8", func(g *Gap) *int64 { return g.Amount }),
	database.Col("currency", "text", func(g *Gap) string { return string(g.Currency) }),
	database.Col("occurred_at", "timestamptz", func(g *Gap) time.Time { return g.OccurredAt }),
	database.Col("opened_at", "timestamptz", func(g *Gap) time.Time { return g.OpenedAt }),
	database.Col("state", "text", func(g *Gap) string { return string(g.State) }),
	database.Col("source", "uuid", func(g *Gap) Source { return g.Source }),
	database.Col("line", "json", func(g *Gap) []byte { return Encode(g.Line) }),
)

// Encode returns a line as it is stored, or nil for none.
func Encode(line *payment.Observation) []byte {
	if line == nil {
		return nil
	}
	encoded, _ := json.Marshal(line) // A clean observation always encodes.
	return encoded
}

// What a person has settled stays settled.
var (
	openSQL = gapColumns.Insert("gaps") + ` ON CONFLICT (connection_id, subject, kind) DO UPDATE
		SET state = 'open', resolved_at = NULL, amount = excluded.amount, currency = excluded.currency,
			occurred_at = excluded.occurred_at, source = excluded.source, line = excluded.line, resembles = excluded.resembles
		WHERE gaps.state = 'closed' OR gaps.state = 'open'
			AND (gaps.amount, gaps.currency, gaps.source, gaps.resembles) IS DISTINCT FROM (excluded.amount, excluded.currency, excluded.source, excluded.resembles)`
	closeSQL = `UPDATE gaps SET state = 'closed', resolved_at = $4 WHERE id = ANY(ARRAY(SELECT g.id FROM ` + subjectColumns.Unnest("r") + `,
		LATERAL (SELECT id FROM gaps WHERE (connection_id, subject, kind) = (r.connection_id, r.subject, r.kind) LIMIT 1) g)) AND (state = 'open') IS TRUE` // so that no index on the state is used
)

// Raise opens gaps, or brings them up to date. Of two about one thing, the first stands.
func Raise(sql *database.Pipeline, gaps []*Gap) {
	type identity struct {
		connection payment.ConnectionID
		kind       payment.GapKind
		subject    string
	}
	seen := map[identity]bool{}
	gapColumns.Queue(sql, openSQL, slices.DeleteFunc(gaps, func(g *Gap) bool {
		key := identity{g.ConnectionID, g.Kind, g.Subject}
		repeat := seen[key]
		seen[key] = true
		return repeat
	}))
}

// Close closes the open gaps that have the connection, kind and subject of the given ones.
func Close(sql *database.Pipeline, gaps []*Gap, now time.Time) {
	subjectColumns.Queue(sql, closeSQL, gaps, now)
}

// ReversalSubject is the subject of a gap about a payment's reversal, which a verdict on its success does not settle.
func ReversalSubject(p payment.ID) string { return p.String() + " reversed" }

// An arrival is a payment that has just been paid or reversed, under one subject that a book's gap could have.
type arrival struct {
	*payment.Payment
	subject string
}

var arrivalColumns = database.Columns[arrival]{
	database.Col("connection_id", "uuid", func(a arrival) payment.ConnectionID { return a.Connection }),
	database.Col("subject", "text", func(a arrival) string { return a.subject }),
	database.Col("status", "text", func(a arrival) string { return string(a.Reported.Status) }),
	database.Col("amount", "int8", func(a arrival) *int64 { return a.Gross().MinorOrNull() }),
}

// A payment that arrives with another amount leaves its gap open, for the next run to rename.
var arrivalSQL = `UPDATE gaps SET state = 'closed', resolved_at = $5 WHERE id = ANY(ARRAY(
	SELECT g.id FROM ` + arrivalColumns.Unnest("r") + `,
		LATERAL (SELECT * FROM gaps WHERE (connection_id, subject) = (r.connection_id, r.subject) OFFSET 0) g
	WHERE g.source IS NOT NULL AND g.kind <> 'amount_differs' AND (r.status = 'reversed' OR g.line->>'status' = r.status AND g.amount = r.amount)
)) AND (state = 'open') IS TRUE` // so that no index on the state is used

// Follow opens the gaps that payments' changes cause, and closes those whose cause they remove.
func (s *Store) Follow(c *ledger.Commit) {
	var opened, closed []*Gap
	var arrivals []arrival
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
		arrivals = arrive(arrivals, change)
	}
	Raise(c.SQL, opened)
	Close(c.SQL, closed, c.Now)
	arrivalColumns.Queue(c.SQL, arrivalSQL, arrivals, c.Now)
}

func arrive(arrivals []arrival, change payment.Change) []arrival {
	was, p := change.Before, change.After
	if p.Kind != payment.KindPayment || !p.Paid() || was != nil && was.Reported.Status == p.Reported.Status && was.Receipt == p.Receipt {
		return arrivals
	}
	if was != nil {
		arrivals = append(arrivals, arrival{p, p.ID.String()})
	}
	if p.Reported.Status == payment.Reversed {
		arrivals = append(arrivals, arrival{p, ReversalSubject(p.ID)})
	}
	for _, key := range change.Connection.Rules.Keys(&payment.Observation{Facts: p.Facts}) {
		arrivals = append(arrivals, arrival{p, string(key)})
	}
	return arrivals
}
