// Package payment holds the rules that decide what is true about a payment and what the merchant is told.
//
// Everything learned about a payment is an [Observation], and every observation goes through [Book.Apply].
// The package does no I/O: package ledger lends a Book the stored rows and writes back what it changed.
package payment

import (
	"cmp"
	"encoding/json"
	"time"
)

// A Payment is one movement of money on one connection: a payment proper, a refund or a payout.
type Payment struct {
	ID         ID
	Scope      Scope
	Connection ConnectionID
	Provider   ProviderID
	Kind       Kind
	CreatedAt  time.Time
	// MergedInto is set once this row turned out to be part of another. Its ids then resolve to that one.
	MergedInto ID

	Facts
	Registration *Registration
	Heard        Heard
	Progress

	// Status is what the merchant has been told, and Sequence counts the events that told it.
	Status   Status
	Sequence int
	Reason   string
	Source   Source
	Proof    Proof
}

// Facts are what a provider says about a payment, its status aside. A zero field is unknown.
type Facts struct {
	// TransactionID is the id that the provider's look-up takes. Receipt is the one that the payer sees.
	TransactionID TransactionID   `json:"transaction_id,omitzero"`
	Receipt       Receipt         `json:"receipt,omitzero"`
	Reference     string          `json:"reference,omitzero"` // the merchant's own; never an id
	Amount        Money           `json:"amount,omitzero"`    // gross
	Fee           Money           `json:"fee,omitzero"`
	Payer         Payer           `json:"payer,omitzero"` // for a payout, the payee
	PaidAt        time.Time       `json:"paid_at,omitzero"`
	Metadata      json.RawMessage `json:"metadata,omitzero"`  // a JSON object that the merchant gave the provider
	RefundOf      TransactionID   `json:"refund_of,omitzero"` // for a refund, the payment refunded
}

// A Payer is the other party to a payment.
type Payer struct {
	Phone Phone  `json:"phone,omitzero"`
	Name  string `json:"name,omitzero"`
}

// Progress is what the rules remember between observations.
type Progress struct {
	// Reported is the furthest status that the provider is proven to have given. Status follows it, unless
	// the amount is short, a twin holds it back, or the deadline came first.
	Reported Report `json:"reported,omitzero"`
	// Hinted is what callbacks that still await a look-up have claimed.
	Hinted Status `json:"hinted,omitzero"`
	// Credited is set once the success has been announced, and stays set after a reversal.
	Credited bool `json:"credited,omitzero"`
	// Accepted is set once a person has overridden a mismatch or a hold.
	Accepted bool `json:"accepted,omitzero"`
	// Listed is an amount that the provider gave after the success and that disagrees with the one announced.
	Listed        Money `json:"listed,omitzero"`
	PaidTwice     bool  `json:"paid_twice,omitzero"`
	CreditedTwice bool  `json:"credited_twice,omitzero"`
	// ConfirmedAt is when a payment that has no time of its own was first known to be paid.
	ConfirmedAt time.Time `json:"confirmed_at,omitzero"`

	// FromLine is set on a payment made of a line of the books, until a callback or a look-up gives its transaction id.
	FromLine bool `json:"from_line,omitzero"`
	// Resembles is the announced payment that a held success may be, unless it is held for its M-Pesa twins.
	Resembles ID `json:"resembles,omitzero"`
	// Joined is set once a person has said which held success this payment is.
	Joined bool `json:"joined,omitzero"`

	Half      Half      `json:"-"`
	Hold      Hold      `json:"-"`
	WaitUntil time.Time `json:"wait_until,omitzero"`
	Link      *Link     `json:"link,omitzero"`
}

// A Report is a status with the grounds for believing it.
type Report struct {
	Status Status `json:"status,omitzero"`
	Reason string `json:"reason,omitzero"`
	Source Source `json:"source,omitzero"`
	Proof  Proof  `json:"proof,omitzero"`
}

// Time is when the payment was made or, failing that, first heard of. Lists and figures go by it.
func (p *Payment) Time() time.Time {
	if p.PaidAt.IsZero() {
		return p.CreatedAt
	}
	return p.PaidAt
}

// Gross is the provider's amount or, where the provider gives none, the registered price.
func (p *Payment) Gross() Money { return cmp.Or(p.Amount, p.Price()) }

// Price is the registered amount, if there is one.
func (p *Payment) Price() Money {
	if p.Registration == nil {
		return Money{}
	}
	return p.Registration.Price
}

// OrderReference is the registered reference or, failing that, the one the provider gave.
func (p *Payment) OrderReference() string {
	if p.Registration == nil {
		return p.Reference
	}
	return cmp.Or(p.Registration.Reference, p.Reference)
}

// Paid reports whether the provider has confirmed that money moved, whatever became of it since.
func (p *Payment) Paid() bool { return !p.Reported.Status.Before(Succeeded) }

// Unconfirmed reports whether a callback claims a success that the provider has not yet confirmed.
func (p *Payment) Unconfirmed() bool { return p.Hinted == Succeeded }

// WakeAt is when time alone will change the payment, so that [Book.Review] is due. It is zero if never.
func (p *Payment) WakeAt() time.Time {
	switch {
	case !p.MergedInto.IsZero():
		return time.Time{}
	case p.Hold == HoldForPush:
		return p.WaitUntil
	case p.Status == Pending && !p.Paid() && !p.Unconfirmed() && p.registered():
		return p.Registration.Deadline
	}
	return time.Time{}
}

// registered reports whether the merchant registered this very payment, as opposed to its reference.
func (p *Payment) registered() bool { return p.Registration != nil && !p.Registration.Borrowed }

// fallsShortOf reports whether the provider's amount is below a price, or in another currency.
func (p *Payment) fallsShortOf(price Money) bool {
	return p.Amount.Known() && price.Known() && (p.Amount.Currency != price.Currency || p.Amount.Minor < price.Minor)
}
