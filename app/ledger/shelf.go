package ledger

import (
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
)

// A shelf lends one connection's stored payments to its Book.
type shelf struct {
	tx         *Tx
	connection payment.Connection
	book       *payment.Book
	// ahead holds the keys that were read ahead, and nil for those that no payment has.
	ahead map[payment.Key]*payment.Payment
	// held and heldRead remember the connection's held payments, which every M-Pesa observation asks for.
	held     []payment.Payment
	heldRead bool
	err      error
}

func (tx *Tx) shelf(c payment.Connection) *shelf {
	for _, s := range tx.shelves {
		if s.connection.ID == c.ID {
			return s
		}
	}
	s := &shelf{tx: tx, connection: c, ahead: map[payment.Key]*payment.Payment{}}
	s.book = payment.NewBook(c, s, tx.Now)
	tx.shelves = append(tx.shelves, s)
	return s
}

// expect notes the keys that applying an observation will ask for.
func (s *shelf) expect(o *payment.Observation) {
	for _, key := range s.connection.Rules.Keys(o) {
		s.ahead[key] = nil
	}
	for _, sign := range s.connection.Rules.Signs(o, s.tx.Now) {
		s.ahead[sign] = nil
	}
	if o.Reference != "" {
		s.ahead[s.connection.Rules.ReferenceKey(o.Reference)] = nil
	}
}

type wantedKey struct {
	shelf *shelf
	key   payment.Key
}

var wantedColumns = database.Columns[wantedKey]{
	database.Col("tenant_id", "uuid", func(w wantedKey) payment.TenantID { return w.shelf.connection.Scope.Tenant }),
	database.Col("key", "text", func(w wantedKey) string { return string(w.key) }),
	database.Col("connection_id", "uuid", func(w wantedKey) payment.ConnectionID { return w.shelf.connection.ID }),
}

var selectByKeys = `SELECT p.*, k.key FROM ` + wantedColumns.Unnest("w") + `
	JOIN payment_keys k USING (tenant_id, key, connection_id),
	LATERAL (` + selectPayments + ` WHERE id = k.payment_id LIMIT 1) p`

// readAhead sends what is queued, the locks first of all, and reads every expected key in the same round trip.
func (tx *Tx) readAhead() error {
	var wanted []wantedKey
	for _, s := range tx.shelves {
		for key := range s.ahead {
			wanted = append(wanted, wantedKey{s, key})
		}
	}
	tx.SQL.Queue(selectByKeys, wantedColumns.Args(wanted)...).Query(func(rows pgx.Rows) error {
		for rows.Next() {
			var key payment.Key
			p, err := scanPayment(rows.Scan, &key)
			if err != nil {
				return err
			}
			tx.shelf(payment.Connection{ID: p.Connection}).ahead[key] = &p
		}
		return rows.Err()
	})
	return tx.SQL.Flush(tx.ctx)
}

func (s *shelf) read(where string, args ...any) (found []payment.Payment) {
	if s.err == nil {
		scan := func(row pgx.CollectableRow) (payment.Payment, error) { return scanPayment(row.Scan) }
		database.Collect(s.tx.SQL, &found, scan, selectPayments+where, args...)
		s.err = s.tx.SQL.Flush(s.tx.ctx)
	}
	return found
}

func first(found []payment.Payment) (payment.Payment, bool) {
	if len(found) == 0 {
		return payment.Payment{}, false
	}
	return found[0], true
}

func (s *shelf) ByKey(key payment.Key) (payment.Payment, bool) {
	if p, read := s.ahead[key]; read && p != nil {
		return *p, true
	} else if read {
		return payment.Payment{}, false
	}
	return first(s.read(`WHERE id = (SELECT payment_id FROM payment_keys WHERE tenant_id = $1 AND key = $2 AND connection_id = $3)`,
		s.connection.Scope.Tenant, key, s.connection.ID))
}

func (s *shelf) ByID(id payment.ID) (payment.Payment, bool) {
	p, found := first(s.read(`WHERE id = $1`, id))
	return p, found && p.Connection == s.connection.ID
}

// maxAttempts bounds the payments read under one reference: a paybill account can gather thousands.
const maxAttempts = 200

func (s *shelf) ByReference(reference string) []payment.Payment {
	return s.read(`WHERE reference_key = $1 AND reference_key <> '' AND tenant_id = $2 AND connection_id = $3
		ORDER BY created_at DESC LIMIT $4`,
		payment.FoldReference(reference), s.connection.Scope.Tenant, s.connection.ID, maxAttempts)
}

func (s *shelf) Halves(half payment.Half, from, to time.Time, amount payment.Money) []payment.Payment {
	return s.read(`WHERE connection_id = $1 AND half = $2 AND half <> 0 AND occurred_at BETWEEN $3 AND $4
		AND (amount = $5) IS NOT FALSE`, s.connection.ID, int16(half), from, to, amount.MinorOrNull())
}

func (s *shelf) Held() []payment.Payment {
	if !s.heldRead {
		s.held, s.heldRead = s.read(`WHERE connection_id = $1 AND hold <> 0`, s.connection.ID), true
	}
	return s.held
}
