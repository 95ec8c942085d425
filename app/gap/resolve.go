package gap

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
)

const maxNote = 1000

// An Action is a person's verdict on a gap.
type Action string

// The actions.
const (
	// Accept takes the provider's side: a success that was held back or mismatched is announced, verified by hand.
	Accept Action = "accept"
	// Dismiss closes the gap and changes no payment.
	Dismiss Action = "dismiss"
)

// A Resolution is a verdict, with who gave it and why.
type Resolution struct {
	Action Action
	Person string
	Note   string
}

var errSettled = fault.Conflict("", lang.T("This gap is no longer open.", "Cet écart n’est plus ouvert."))

// Resolve settles an open gap. Giving the same verdict again changes nothing.
func (s *Store) Resolve(ctx context.Context, scope payment.Scope, gap ID, r Resolution) (Gap, error) {
	state, known := map[Action]State{Accept: Accepted, Dismiss: Dismissed}[r.Action]
	if !known {
		return Gap{}, fault.Invalid("action", lang.T("Choose accept or dismiss.", "Choisissez accept ou dismiss."))
	}
	note, err := fault.Line("note", strings.Join(strings.Fields(r.Note), " "), maxNote)
	if err != nil {
		return Gap{}, err
	}
	g, err := s.Get(ctx, scope, gap)
	if err != nil || g.State == state {
		return g, err
	}
	c, err := s.Connections.ByID(ctx, g.ConnectionID)
	if err != nil {
		return g, err
	}
	err = s.Ledger.Update(ctx, c.Book(), nil, func(tx *ledger.Tx, book *payment.Book) error {
		tx.SQL.Queue(`UPDATE gaps SET state = $2, resolved_at = $3, resolved_by = $4, note = $5 WHERE id = $1 AND state = 'open'`,
			g.ID, state, tx.Now, r.Person, note,
		).Exec(func(result pgconn.CommandTag) error {
			if result.RowsAffected() == 0 {
				return errSettled
			}
			return nil
		})
		if err := tx.SQL.Flush(ctx); err != nil {
			return err
		}
		if r.Action == Accept && (g.Kind == payment.GapAmountDiffers || g.Kind == payment.GapPossibleDuplicate) {
			book.Accept(g.PaymentID)
		}
		return nil
	})
	if err != nil {
		return g, err
	}
	return s.Get(ctx, scope, gap)
}
