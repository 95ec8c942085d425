package ledger

import "github.com/pokea-gateway/pokea/app/payment"

// Withdraw removes a row that nothing but hints stand for, once its provider has denied it for good: CinetPay, for
// one, notifies a payout just as it does a payment. Its callbacks stay, as ignored. It does nothing to a payment
// that was registered, proven or announced, or whose success was claimed. The Book must not have changed p.
func (tx *Tx) Withdraw(c payment.Connection, p *payment.Payment) (withdrawn bool) {
	if p.Hinted == "" || p.Unconfirmed() || p.Registration != nil || p.Sequence > 0 || p.Receipt != "" || p.Amount.Known() {
		return false
	}
	gone := *p
	gone.Kind = "" // so that followers count it no more
	tx.Changes = append(tx.Changes, payment.Change{Connection: c, Before: p, After: &gone})
	tx.SQL.Queue(`DELETE FROM payment_keys WHERE tenant_id = $1 AND connection_id = $2 AND key = ANY($3) AND payment_id = $4`,
		c.Scope.Tenant, c.ID, c.Rules.Keys(&payment.Observation{Kind: p.Kind, Facts: p.Facts}), p.ID)
	tx.SQL.Queue(`DELETE FROM payments WHERE id = $1`, p.ID)
	tx.SQL.Queue(`UPDATE callbacks SET payment_id = NULL, state = $2, reason = $3 WHERE payment_id = $1`, p.ID, Ignored, ReasonNotAPayment)
	return true
}
