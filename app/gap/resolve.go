package gap

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
)

// The limits on a verdict.
const (
	MaxNote = 1000 // characters
	MaxBulk = 500  // gaps
)

// An Action is a person's verdict on a gap.
type Action string

// The actions.
const (
	// Accept takes the provider's side: what its books say, or a success that was held back or mismatched, is
	// announced, verified by hand.
	Accept Action = "accept"
	// Dismiss closes the gap. It changes no payment, except to join a held one to the one that it resembles.
	Dismiss Action = "dismiss"
)

var outcomes = map[Action]State{Accept: Accepted, Dismiss: Dismissed}

// A Resolution is a verdict, with who gave it and why.
type Resolution struct {
	Action Action
	Person string
	Note   string
}

var errSettled = fault.Conflict("", lang.T(
	"This gap is no longer open: its cause went, or someone settled it.",
	"Cet écart n’est plus ouvert : sa cause a disparu, ou quelqu’un l’a réglé."))

// Resolve settles an open gap. Giving the same verdict again changes nothing.
func (s *Store) Resolve(ctx context.Context, scope payment.Scope, gap ID, r Resolution) (Gap, error) {
	if _, err := s.ResolveAll(ctx, scope, []ID{gap}, r); err != nil {
		return Gap{}, err
	}
	g, err := s.Get(ctx, scope, gap)
	if err == nil && g.State != outcomes[r.Action] {
		err = errSettled
	}
	return g, err
}

// ResolveAll settles those of some gaps that are open, and returns how many they were.
func (s *Store) ResolveAll(ctx context.Context, scope payment.Scope, ids []ID, r Resolution) (settled int, err error) {
	if _, known := outcomes[r.Action]; !known {
		return 0, fault.Invalid("action", lang.T("Choose accept or dismiss.", "Choisissez accept ou dismiss."))
	}
	if len(ids) == 0 || len(ids) > MaxBulk {
		return 0, fault.Invalid("ids", lang.T("Choose from 1 to %d gaps.", "Choisissez de 1 à %d écarts.").With(MaxBulk))
	}
	if r.Note, err = fault.Line("note", strings.Join(strings.Fields(r.Note), " "), MaxNote); err != nil {
		return 0, err
	}
	var gaps []Gap
	err = s.DB.In(ctx).Order("occurred_at").Find(&gaps, "id IN ? AND tenant_id = ? AND live = ? AND state = 'open'", ids, scope.Tenant, scope.Live).Error
	if err != nil {
		return 0, err
	}
	byConnection := map[payment.ConnectionID][]Gap{}
	for _, g := range gaps {
		byConnection[g.ConnectionID] = append(byConnection[g.ConnectionID], g)
	}
	for group := range maps.Values(byConnection) {
		for batch := range slices.Chunk(group, 100) {
			n, err := s.settle(ctx, batch, r)
			if settled += n; err != nil {
				return settled, err
			}
		}
	}
	return settled, nil
}

func (s *Store) settle(ctx context.Context, gaps []Gap, r Resolution) (int, error) {
	c, err := s.Connections.ByID(ctx, gaps[0].ConnectionID)
	if err != nil {
		return 0, err
	}
	var lines []payment.Observation
	for _, g := range gaps {
		if g.Line != nil && r.Action == Accept {
			lines = append(lines, *g.Line)
		}
	}
	mark, err := s.Ledger.Mark(ctx, c.Scope)
	if err == nil && len(lines) > 0 {
		err = s.Reconsider(ctx, c, gaps)
	}
	if err != nil {
		return 0, err
	}
	var settled []ID
	var overtaken []ID
	err = s.Ledger.Update(ctx, c.Book(), lines, func(tx *ledger.Tx, book *payment.Book) error {
		var ids []ID
		recent := tx.SucceededSince(c.Book(), mark)
		for _, g := range gaps {
			if r.Action == Accept && g.couldBeAmong(c.Book(), recent) {
				overtaken = append(overtaken, g.ID)
			} else {
				ids = append(ids, g.ID)
			}
		}
		database.Collect(tx.SQL, &settled, pgx.RowTo[ID], `UPDATE gaps SET state = $2, resolved_at = $3, resolved_by = $4, note = $5
			WHERE id = ANY($1) AND state = 'open' RETURNING id`, ids, outcomes[r.Action], tx.Now, r.Person, r.Note)
		if err := tx.SQL.Flush(ctx); err != nil {
			return err
		}
		for _, g := range gaps {
			switch {
			case !slices.Contains(settled, g.ID):
			case r.Action == Accept:
				tx.SQL.Queue(`UPDATE gaps SET payment_id = $2 WHERE id = $1`, g.ID, g.accept(book))
			case !g.Resembles.IsZero():
				book.Join(g.PaymentID)
			}
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	if len(overtaken) == 0 {
		return len(settled), nil
	}
	// Their lines are reconsidered, and those that are still missing are accepted.
	more, err := s.ResolveAll(ctx, c.Scope, overtaken, r)
	return len(settled) + more, err
}

// couldBeAmong reports whether the gap is about a missing line that could be one of some payments.
func (g *Gap) couldBeAmong(c payment.Connection, payments []payment.Payment) bool {
	return g.Kind == payment.GapMissingHere &&
		slices.ContainsFunc(payments, func(p payment.Payment) bool { return c.CouldBe(&g.Line.Facts, g.OccurredAt, &p) })
}

// Announces reports whether accepting the gap can send an event. Otherwise it only records the decision, since a
// status never moves back.
func (g *Gap) Announces() bool {
	if g.Line == nil {
		return g.Kind == payment.GapAmountDiffers || g.Kind == payment.GapPossibleDuplicate
	}
	return g.Kind != payment.GapAmountDiffers && !g.Line.Status.Before(payment.Succeeded)
}

// accept takes the provider's side, and returns the payment that the gap is then about.
func (g *Gap) accept(book *payment.Book) payment.ID {
	if !g.Announces() {
		return g.PaymentID
	}
	if g.Line == nil {
		book.Accept(g.PaymentID)
		return g.PaymentID
	}
	o := *g.Line
	o.Proof, o.Placement = payment.ByPerson, payment.PlaceAnywhere
	if p, known := book.Payment(g.PaymentID); known && g.Kind == payment.GapStatusDiffers && len(book.Find(&o)) > 1 {
		// A statement is no ground for merging two payments.
		o.TransactionID, o.Receipt, o.Aliases = p.TransactionID, p.Receipt, nil
	}
	accepted := book.Apply(&o, time.Time{}).Payment
	if p, _ := book.Payment(accepted); g.Kind == payment.GapPossibleDuplicate && p.Hold != payment.NoHold {
		book.Accept(accepted)
	}
	return accepted
}
