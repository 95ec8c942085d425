package ledger

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
)

// Each payment is read once, however many of the keys it has.
var selectNamed = `SELECT p.*, k.keys FROM (
		SELECT k.payment_id, array_agg(w.key) AS keys FROM unnest($3::text[]) w (key),
		LATERAL (SELECT payment_id FROM payment_keys WHERE tenant_id = $1 AND key = w.key AND connection_id = $2 LIMIT 1) k GROUP BY 1
	) k, LATERAL (SELECT coalesce(merged_into, id) AS id FROM payments WHERE id = k.payment_id LIMIT 1) s,
	LATERAL (` + selectPayments + ` WHERE id = s.id LIMIT 1) p`

// Named returns the payments that some keys resolve to, following one merge. It takes no lock, so it serves to
// pass over what needs no change, and never to decide one.
func (l *Ledger) Named(ctx context.Context, c payment.Connection, keys []payment.Key) (map[payment.Key]*payment.Payment, error) {
	named := make(map[payment.Key]*payment.Payment, len(keys))
	err := l.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
		sql.Queue(selectNamed, c.Scope.Tenant, c.ID, keys).Query(func(rows pgx.Rows) error {
			var own []string
			for rows.Next() {
				p, err := scanPayment(rows.Scan, &own)
				if err != nil {
					return err
				}
				for _, key := range own {
					named[payment.Key(key)] = &p
				}
			}
			return rows.Err()
		})
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("find payments by id: %w", err)
	}
	return named, nil
}

// HasIDsLike reports whether a transaction id of one of a connection's payments starts with a prefix.
func (l *Ledger) HasIDsLike(ctx context.Context, c payment.Connection, prefix string) (has bool, err error) {
	key := payment.KeysSpelt(payment.KindPayment, prefix)[0]
	err = l.DB.Pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM payment_keys WHERE tenant_id = $1 AND connection_id = $2
		AND key >= $3 AND key < $3 || '~')`, c.Scope.Tenant, c.ID, key).Scan(&has)
	return has, err
}
