package ledger

import (
	"context"
	"errors"
	"fmt"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/payment"
)

const reviewBatch = 200

// ReviewDue lets time act: it expires the payments whose deadline has passed and releases the successes that have
// waited long enough for a twin. Any number of processes may run it at once.
func (l *Ledger) ReviewDue(ctx context.Context, connections *connection.Store) error {
	for {
		due, err := l.payments(l.DB.In(ctx).Where("wake_at <= ?", l.Now()).Order("wake_at").Limit(reviewBatch))
		if err != nil {
			return err
		}
		byConnection := map[payment.ConnectionID][]payment.ID{}
		for _, p := range due {
			byConnection[p.Connection] = append(byConnection[p.Connection], p.ID)
		}
		for id, payments := range byConnection {
			err = errors.Join(err, l.review(ctx, connections, id, payments))
		}
		if err != nil || len(due) < reviewBatch {
			return err
		}
	}
}

func (l *Ledger) review(ctx context.Context, connections *connection.Store, id payment.ConnectionID, payments []payment.ID) error {
	c, err := connections.ByID(ctx, id)
	if err != nil {
		return fmt.Errorf("review payments of %s: %w", id, err)
	}
	return l.Update(ctx, c.Book(), nil, func(_ *Tx, book *payment.Book) error {
		for _, p := range payments {
			book.Review(p)
		}
		return nil
	})
}
