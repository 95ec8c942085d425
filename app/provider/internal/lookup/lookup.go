// Package lookup holds what is common to providers that are asked about one payment by its id.
package lookup

import (
	"context"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// ProbeID names no payment. Asking for it tests credentials and changes nothing.
const ProbeID = "000000000000"

// Probed turns the result of asking for [ProbeID] into that of a probe: to be told that there is no such
// payment is to have been let in.
func Probed(_ provider.Answer, err error) error {
	if provider.CauseOf(err) == provider.CauseNotFound {
		return nil
	}
	return err
}

// OtherPayment is the error for an answer that does not name the payment asked for.
func OtherPayment() error {
	return provider.Fail(provider.CauseUnreadable, "the answer is not about the payment that was asked for")
}

// IsPayment reports whether a query is about money coming in. A payment's look-up must not be given the id
// of a refund or a payout, which may be spelt like that of some payment.
func IsPayment(q provider.Query) bool { return q.Kind == "" || q.Kind == payment.KindPayment }

// One is the answer that holds a single observation.
func One(o payment.Observation, provisional bool) provider.Answer {
	return provider.Answer{Observations: []payment.Observation{o}, Provisional: provisional}
}

// Sale finds, for a fake, the sale that has an id. A reference that is spelt the same does not count.
func Sale(ctx context.Context, sales provider.Sales, id string) (provider.Sale, bool) {
	for _, sale := range sales.Find(ctx, id) {
		if string(sale.TransactionID) == id || string(sale.Receipt) == id {
			return sale, true
		}
	}
	return provider.Sale{}, false
}
