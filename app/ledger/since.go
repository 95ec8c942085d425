package ledger

import (
	"context"

	"github.com/pokea-gateway/pokea/app/payment"
)

// A Mark is a point in the order in which a scope's events commit.
type Mark int64

// Mark returns the point that a scope's events have reached.
func (l *Ledger) Mark(ctx context.Context, scope payment.Scope) (mark Mark, err error) {
	err = l.DB.Pool.QueryRow(ctx, `SELECT coalesce((SELECT position FROM events WHERE tenant_id = $1 AND live = $2
		ORDER BY position DESC LIMIT 1), 0)`, scope.Tenant, scope.Live).Scan(&mark)
	return mark, err
}

// SucceededSince returns a connection's payments whose success was announced after a mark. It tells a transaction
// what a check made before it took the lock could not see.
func (tx *Tx) SucceededSince(c payment.Connection, mark Mark) []payment.Payment {
	return tx.shelf(c).read(`WHERE id = ANY(ARRAY(SELECT payment_id FROM events WHERE tenant_id = $1 AND live = $2 AND position > $3
		AND type = 'payment.succeeded')) AND (connection_id = $4) IS TRUE`, c.Scope.Tenant, c.Scope.Live, int64(mark), c.ID)
}
