package reconcile

import (
	"cmp"
	"slices"
	"time"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/gap"
	"github.com/pokea-gateway/pokea/app/payment"
)

// A place is where a line is stored within its connection.
type place struct {
	at     time.Time
	key    payment.Key
	status payment.Status
	source gap.Source
}

// A line is one line of a provider's book.
type line struct {
	place
	connection payment.ConnectionID
	says       payment.Observation
	payment    payment.ID
	gross, fee payment.Money
	// atOdds keeps the line for review.
	atOdds bool
}

var placeColumns = database.Columns[*line]{
	database.Col("connection_id", "uuid", func(l *line) payment.ConnectionID { return l.connection }),
	database.Col("at", "timestamptz", func(l *line) time.Time { return l.at }),
	database.Col("key", "text", func(l *line) string { return string(l.key) }),
	database.Col("status", "text", func(l *line) string { return string(l.status) }),
	database.Col("source", "uuid", func(l *line) gap.Source { return l.source }),
}

var lineColumns = append(slices.Clone(placeColumns),
	database.Col("kind", "text", func(l *line) string { return string(l.says.Kind) }),
	database.Col("payment_id", "uuid", func(l *line) payment.ID { return l.payment }),
	database.Col("amount", "int8", func(l *line) *int64 { return l.gross.MinorOrNull() }),
	database.Col("fee", "int8", func(l *line) *int64 { return l.fee.MinorOrNull() }),
	database.Col("currency", "text", func(l *line) string { return string(l.gross.Currency) }),
	database.Col("observation", "json", func(l *line) []byte {
		if !l.atOdds {
			return nil
		}
		return gap.Encode(&l.says)
	}),
)

var storeLines = lineColumns.Insert("book_lines AS l") + ` ON CONFLICT (connection_id, at, key, status, source) DO UPDATE
	SET payment_id = excluded.payment_id, amount = excluded.amount, fee = excluded.fee, currency = excluded.currency, observation = excluded.observation
	WHERE (l.payment_id, l.amount, l.fee, l.observation::text) IS DISTINCT FROM (excluded.payment_id, excluded.amount, excluded.fee, excluded.observation::text)`

// keyOf prefers the receipt, which is the id that a listing, a statement and a reversal most often share.
func keyOf(rules payment.Rules, o *payment.Observation) payment.Key {
	keys := rules.Keys(o)
	if o.TransactionID != "" && o.Receipt != "" {
		return keys[1]
	}
	return keys[0]
}

func (l *line) listed() bool { return l.says.Source == payment.FromListing }

// movesMoney reports whether the line is a success or a reversal.
func (l *line) movesMoney() bool { return !l.status.Before(payment.Succeeded) }

// match ties the line to a payment, which supplies what the line leaves out.
func (l *line) match(p *payment.Payment) {
	l.payment, l.gross, l.fee = p.ID, cmp.Or(l.says.Amount, p.Gross()), cmp.Or(l.says.Fee, p.Fee)
	if l.status == payment.Succeeded && l.gross.Minor < p.Gross().Minor && payment.AmountsAgree(l.gross, p.Gross(), l.fee) {
		l.gross = p.Gross() // The line gave the net.
	}
}

// disagreement returns the gap between a line and its payment, whose kind is empty if there is none.
func disagreement(o *payment.Observation, p *payment.Payment) payment.Gap {
	ours, theirs := p.Gross(), o.Amount
	differs := payment.Gap{Kind: payment.GapStatusDiffers, Amount: cmp.Or(theirs, ours)}
	switch {
	case p.Kind != payment.KindPayment || !o.Status.Final():
	case o.Status != payment.Succeeded && p.Reported.Status == payment.Succeeded, o.Status == payment.Succeeded && !p.Paid():
		return differs
	case o.Status == payment.Succeeded && p.Reported.Status == payment.Succeeded && ours.Known() && theirs.Known() &&
		!payment.AmountsAgree(ours, theirs, cmp.Or(o.Fee, p.Fee)) && !payment.AmountsAgree(ours, theirs, p.Fee):
		if ours.Currency == theirs.Currency {
			ours.Minor = max(ours.Minor-theirs.Minor, theirs.Minor-ours.Minor)
		}
		return payment.Gap{Kind: payment.GapAmountDiffers, Amount: ours}
	}
	return payment.Gap{}
}

// teaches reports whether applying a listing's line could change its payment.
func teaches(o *payment.Observation, p *payment.Payment) bool {
	if p.Reported.Status.Before(o.Status) || o.Status.Final() && p.Hinted != "" {
		return true
	}
	return o.Status == payment.Succeeded && (p.Listed.Known() || adds(o.Amount, p.Amount) || adds(o.Fee, p.Fee) ||
		adds(o.Reference, p.Reference) || adds(o.PaidAt, p.PaidAt) || adds(o.Payer.Phone, p.Payer.Phone))
}

func adds[T comparable](given, held T) bool {
	var unknown T
	return held == unknown && given != unknown
}
