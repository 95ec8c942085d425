package wave

import (
	"cmp"
	"errors"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// A session is one checkout, as callbacks and look-ups give it.
type session struct {
	ID               payment.TransactionID       `json:"id"`
	Amount           provider.Text               `json:"amount,omitzero"` // gross
	Currency         payment.Currency            `json:"currency,omitzero"`
	CheckoutStatus   string                      `json:"checkout_status"`
	PaymentStatus    string                      `json:"payment_status"`
	ClientReference  provider.Text               `json:"client_reference,omitzero"`
	TransactionID    provider.Text               `json:"transaction_id,omitzero"`
	LastPaymentError provider.Optional[*problem] `json:"last_payment_error"`
	WhenCompleted    provider.Text               `json:"when_completed,omitzero"` // also set on expiry
}

// A problem is why an attempt or a call failed.
type problem struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (s *session) observe(account provider.Account) (payment.Observation, error) {
	if s.ID == "" {
		return payment.Observation{}, errors.New("the checkout session has no id")
	}
	amount, err := payment.ParseMoney(string(s.Amount), cmp.Or(s.Currency, account.Currency))
	o := payment.Observation{Kind: payment.KindPayment, Status: payment.Pending,
		TransactionID: s.ID, Reference: string(s.ClientReference), Amount: amount}
	switch {
	case s.PaymentStatus == "succeeded":
		o.Status, o.Receipt = payment.Succeeded, payment.Receipt(s.TransactionID)
		o.PaidAt = provider.ParseTime(time.RFC3339, s.WhenCompleted, time.UTC)
		return o, err // Only a success must have an amount.
	case s.CheckoutStatus == "expired":
		o.Status = payment.Expired
	case s.CheckoutStatus == "complete" && s.PaymentStatus == "cancelled":
		o.Status = payment.Cancelled
	}
	if failure := s.LastPaymentError.Value; failure != nil {
		o.Reason = failure.Code
	}
	return o, nil
}
