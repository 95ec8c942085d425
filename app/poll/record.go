package poll

import (
	"context"
	"slices"
	"time"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

const logSQL = `WITH repeated AS (
	UPDATE look_ups SET count = count + 1, last_at = $2 WHERE payment_id = $1 AND (status, cause, words) = ($3, $4, $5)
	AND id = (SELECT max(id) FROM look_ups WHERE payment_id = $1) RETURNING id
) INSERT INTO look_ups (payment_id, at, last_at, count, status, cause, words)
SELECT $1, $2, $2, 1, $3, $4, $5 WHERE NOT EXISTS (SELECT FROM repeated)`

// record commits a reply: what it says, its log and, unless a person asked, when to ask next.
func (s *Service) record(ctx context.Context, c *connection.Connection, r *reply, j *job) error {
	if !r.simulated && (j == nil || j.refused || refuses(r.Cause)) {
		if err := s.noteRefusal(ctx, c.ID, r.Cause, r.Words); err != nil {
			return err
		}
	}
	return s.Ledger.Update(ctx, c.Book(), r.answer.Observations, func(tx *ledger.Tx, book *payment.Book) error {
		for _, o := range r.answer.Observations {
			if c.Spec().Rules.MerchantIDs && receiptTaken(book, &o) {
				o.Receipt = ""
			}
			book.Apply(&o, time.Time{})
		}
		if j != nil {
			// Nothing but a final answer ends polling. An expectation is open until one of its attempts pays it.
			expectation := r.about.TransactionID == "" && r.about.Receipt == ""
			// An API that lags behind its callback can still show the try that failed before the one that paid.
			disputed := j.claimed && r.Status.Before(payment.Succeeded)
			j.done = r.Status.Final() && !r.answer.Provisional && !expectation && !disputed
			j.deferred = r.Cause == "" && len(r.answer.Observations) == 0 && !expectation
			j.plan(tx.Now, r.about)
			if j.next == nil && r.Cause == provider.CauseNotFound && withdraw(tx, book, c, j.payment) {
				return nil
			}
			j.release(tx.SQL)
		}
		tx.SQL.Queue(logSQL, r.about.ID, r.At, r.Status, r.Cause, r.Words)
		return nil
	})
}

// receiptTaken reports whether another payment has an observation's receipt. Two ids that the merchant chose are
// two payments, but an aggregator passes on the receipts of several wallets, whose numbers can meet. Such a receipt
// would merge the two, and one success would be lost.
func receiptTaken(book *payment.Book, o *payment.Observation) bool {
	if o.TransactionID == "" || o.Receipt == "" {
		return false
	}
	holders := book.Find(&payment.Observation{Kind: o.Kind, Receipt: o.Receipt})
	return slices.ContainsFunc(holders, func(p payment.Payment) bool {
		return p.TransactionID != "" && p.TransactionID != o.TransactionID && string(p.TransactionID) != string(o.Receipt)
	})
}

// withdraw forgets a hint that the provider still denies at the end of its schedule.
func withdraw(tx *ledger.Tx, book *payment.Book, c *connection.Connection, id payment.ID) bool {
	p, found := book.Payment(id)
	if !found || p.ID != id || !tx.Withdraw(c.Book(), &p) {
		return false
	}
	tx.SQL.Queue(`DELETE FROM polls WHERE payment_id = $1`, id)
	tx.SQL.Queue(`DELETE FROM look_ups WHERE payment_id = $1`, id)
	return true
}
