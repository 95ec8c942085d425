package reconcile

import (
	"context"
	"slices"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/period"
)

// unlistedNear returns, by amount, the paid payments that no line names and that could be one of the given lines.
func (r *reviewer) unlistedNear(ctx context.Context, batch []*dispute) (map[payment.Money][]*payment.Payment, error) {
	found := map[payment.Money][]*payment.Payment{}
	keep := func(payments []payment.Payment) error {
		for i := range payments {
			p := &payments[i]
			found[p.Gross()] = append(found[p.Gross()], p)
		}
		return nil
	}
	searches := r.searchesNear(batch, search{}, payment.DefaultLifetime, time.Second)
	if r.accepting {
		searches = append(searches, r.searchesNear(batch, search{untimed: true}, payment.Lateness, payment.Lateness)...)
	}
	for _, s := range searches {
		if err := r.eachPaid(ctx, s, keep); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// searchesNear returns searches like the given one for the surroundings of each unknown sale. Lines whose
// surroundings overlap share one.
func (r *reviewer) searchesNear(batch []*dispute, like search, before, after time.Duration) (searches []search) {
	for _, d := range batch {
		if !d.payment.IsZero() || d.status != payment.Succeeded || d.says.Kind != payment.KindPayment {
			continue
		}
		from, to := r.account.Reach(d.at)
		if like.Period = (period.Period{From: from.Add(-before)}); len(searches) == 0 || like.From.After(searches[len(searches)-1].To) {
			searches = append(searches, like)
		}
		s := &searches[len(searches)-1]
		if s.To = later(s.To, to.Add(after)); !slices.Contains(s.amounts, d.says.Amount.Minor) {
			s.amounts = append(s.amounts, d.says.Amount.Minor)
		}
	}
	return searches
}

// lookalike returns the nearest payment that a line could be under another id. free says that the two are close in
// time and have no ids to compare, and that no other line stands for the payment.
func (r *reviewer) lookalike(d *dispute) (twin *payment.Payment, free bool) {
	line := &d.says.Facts
	for _, p := range r.unlisted[line.Amount] {
		if d.listed() && p.Half == payment.PushHalf {
			continue // The ledger links a listing's line to its push.
		}
		// With no time of its own, a payment is dated from its registration.
		after := d.at.Sub(p.Time())
		near := after >= -drift && (after <= drift || p.PaidAt.IsZero() && after <= drift+payment.DefaultLifetime)
		if !r.account.CouldBe(line, d.at, p) && (!near || !payment.SameOrder(line, p)) {
			continue
		}
		available := near && !p.HasIDSort(line.IDSorts()) && (r.paired[p.ID] == "" || r.paired[p.ID] == d.key)
		if twin == nil || available && !free || available == free && after.Abs() < d.at.Sub(twin.Time()).Abs() {
			twin, free = p, available
		}
	}
	return twin, free
}
