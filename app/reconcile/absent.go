package reconcile

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/gap"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/period"
	"github.com/pokea-gateway/pokea/app/provider"
)

const unlistedBatch = 1000

// hasLine is SQL that is true if a line names payment p, or a row that has since been merged into it.
const hasLine = `(EXISTS (SELECT FROM book_lines WHERE payment_id = p.id OFFSET 0)
	OR EXISTS (SELECT FROM payments m WHERE merged_into = p.id AND EXISTS (SELECT FROM book_lines WHERE payment_id = m.id OFFSET 0) OFFSET 0))`

// A payment that the simulator played on an account with real credentials is in none of the provider's books.
const paidSQL = `SELECT id, occurred_at FROM (
		SELECT id, occurred_at, transaction_id, status, hold, amount, paid_at FROM payments
		WHERE tenant_id = $1 AND live = $2 AND kind = 'payment' AND connection_id = $3 AND merged_into IS NULL
			AND (occurred_at, id) > ($4, $5) AND occurred_at < $6 ORDER BY occurred_at, id OFFSET 0
	) p WHERE (status IN ('succeeded', 'mismatched', 'reversed') OR hold <> 0)
		AND ($7::int8[] IS NULL OR amount = ANY($7)) AND (NOT $10 OR paid_at IS NULL) AND ($11 OR NOT ` + hasLine + `)
		AND ($8 OR NOT EXISTS (SELECT FROM simulated_sales WHERE (connection_id, transaction_id) = ($3, p.transaction_id) OFFSET 0))
	LIMIT $9`

// A search picks the paid payments of a period that no line names.
type search struct {
	period.Period
	amounts []int64 // if any, only these
	untimed bool    // only those that the provider gave no time
	named   bool    // also those that a line names
}

// eachPaid yields what a search finds, oldest first.
func (a *audit) eachPaid(ctx context.Context, s search, yield func([]payment.Payment) error) error {
	at, last := s.From, payment.ID{15: 1}
	for {
		var ids []payment.ID
		err := a.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
			database.Collect(sql, &ids, func(row pgx.CollectableRow) (payment.ID, error) {
				err := row.Scan(&last, &at)
				return last, err
			}, paidSQL, a.Scope.Tenant, a.Scope.Live, a.ID, at, last, s.To, s.amounts, a.Scope.Live || a.Simulated, unlistedBatch, s.untimed, s.named)
			return nil
		})
		if err != nil {
			return fmt.Errorf("find payments that no line names: %w", err)
		}
		if len(ids) == 0 {
			return nil
		}
		payments, err := a.Ledger.PaymentsByID(ctx, ids)
		if err != nil {
			return err
		}
		if err := yield(payments); err != nil || len(ids) < unlistedBatch {
			return err
		}
	}
}

// A span is unbroken time of which a book leaves out no payment.
type span struct {
	Source   gap.Source
	From, To time.Time
	Forms    []string
}

// findAbsent opens a gap for each success of a period that the books should show and do not, and closes the gaps of
// those that they now show.
func (a *audit) findAbsent(ctx context.Context, p period.Period) error {
	var spans []span
	err := a.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
		sql.Queue(`UPDATE gaps g SET state = 'closed', resolved_at = $2 WHERE connection_id = $1 AND state = 'open' AND kind = 'missing_at_provider'
			AND EXISTS (SELECT FROM payments p WHERE id = g.payment_id AND (merged_into IS NOT NULL OR `+hasLine+`) OFFSET 0)`, a.ID, a.now)
		database.Collect(sql, &spans, pgx.RowToStructByPos[span], `SELECT source, lower(span), upper(span), forms
			FROM books, unnest(covered) span WHERE connection_id = $1 AND upper(span) > $2 ORDER BY 2`, a.ID, p.From.Add(-day))
		return nil
	})
	if err != nil || len(spans) == 0 {
		return err
	}
	return a.eachPaid(ctx, search{Period: p}, func(payments []payment.Payment) error { return a.raiseAbsent(ctx, payments, spans) })
}

// The latest that a payment can have been made is when its success was announced. One that a line may be a
// duplicate of has its gap already.
const suspectsSQL = `SELECT p.id, (SELECT created_at FROM events WHERE payment_id = p.id AND type = 'payment.succeeded')
	FROM unnest($1::uuid[]) p (id) WHERE p.id NOT IN (
		SELECT payment_id FROM gaps WHERE connection_id = $2 AND kind = 'possible_duplicate' AND payment_id IS NOT NULL AND source IS NOT NULL AND state <> 'closed')`

func (a *audit) raiseAbsent(ctx context.Context, payments []payment.Payment, spans []span) error {
	byID := map[payment.ID]*payment.Payment{}
	var ids []payment.ID
	for i := range payments {
		if p := &payments[i]; p.Status == payment.Succeeded && !a.shouldShow(spans, p, p.Time()).IsZero() {
			byID[p.ID], ids = p, append(ids, p.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	type suspect struct {
		ID        payment.ID
		Announced *time.Time
	}
	return a.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
		var suspects []suspect
		database.Collect(sql, &suspects, pgx.RowToStructByPos[suspect], suspectsSQL, ids, a.ID)
		err := sql.Flush(ctx)
		var gaps []*gap.Gap
		for _, s := range suspects {
			p, latest := byID[s.ID], byID[s.ID].Time()
			if p.PaidAt.IsZero() && s.Announced != nil {
				latest = later(latest, *s.Announced)
			}
			g := gap.About(p, payment.Gap{Kind: payment.GapMissingAtProvider, Amount: p.Gross()}, a.now)
			if g.Source = a.shouldShow(spans, p, latest); !g.Source.IsZero() {
				gaps = append(gaps, g)
			}
		}
		gap.Raise(sql, gaps)
		return err
	})
}

// shouldShow returns a book that ought to name a payment made no later than latest, or zero. Together, the books
// that could name it must cover every time at which the provider may have booked it.
func (a *audit) shouldShow(spans []span, p *payment.Payment, latest time.Time) gap.Source {
	reached := p.Time().Add(-drift)
	for _, s := range spans {
		if s.From.After(reached) {
			break
		}
		if s.To.After(reached) && a.couldName(s, p) {
			if reached = s.To; !reached.Before(latest.Add(drift)) {
				return s.Source
			}
		}
	}
	return gap.Source{}
}

func (a *audit) couldName(s span, p *payment.Payment) bool {
	if s.Source == a.listing() {
		partial, ok := a.Provider.(provider.PartialLister)
		return !ok || partial.Lists(a.Account, p)
	}
	if p.Gross().Currency != a.Account.Currency {
		return false
	}
	return p.HasIDSort(s.Forms) || len(s.Forms) == 0 && p.Receipt != ""
}
