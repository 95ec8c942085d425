package payment

import (
	"cmp"
	"encoding/json"
	"time"
)

// A View is a payment as events and the API show it. What is unknown is null.
type View struct {
	ID            ID              `json:"id"`
	Kind          Kind            `json:"kind" enum:"payment,refund,payout"`
	Sequence      int             `json:"sequence" doc:"The number of events about this payment so far."`
	Status        Status          `json:"status" enum:"pending,failed,cancelled,expired,mismatched,succeeded,reversed"`
	Provider      ProviderID      `json:"provider"`
	Connection    ConnectionID    `json:"connection"`
	TransactionID *TransactionID  `json:"transaction_id" doc:"The provider's main id, or the receipt if there is no other."`
	Receipt       *Receipt        `json:"receipt"`
	Reference     *string         `json:"reference" doc:"Your own reference for the order."`
	Amount        *int64          `json:"amount" doc:"Gross, in minor units."`
	Currency      *Currency       `json:"currency"`
	Fee           *int64          `json:"fee" doc:"In minor units."`
	Payer         PayerView       `json:"payer"`
	Reason        *string         `json:"reason"`
	PaidAt        *time.Time      `json:"paid_at"`
	LearnedFrom   *Source         `json:"learned_from" doc:"callback, poll, listing or statement."`
	VerifiedBy    *Proof          `json:"verified_by" doc:"signature, provider_api, secret_url or manual."`
	Metadata      json.RawMessage `json:"metadata" doc:"As registered, else as given to the provider."`
	Price         Money           `json:"price,omitzero" doc:"What was registered, if anything."`
	RefundOf      TransactionID   `json:"refund_of,omitzero" doc:"For a refund, the transaction_id of its payment."`
}

// A PayerView is a Payer as events and the API show it.
type PayerView struct {
	Phone *Phone  `json:"phone" doc:"In E.164 form. Never a masked or hashed number."`
	Name  *string `json:"name"`
}

// View returns the payment's public form.
func (p *Payment) View() View {
	v := View{
		ID: p.ID, Kind: p.Kind, Sequence: p.Sequence, Status: p.Status, Provider: p.Provider, Connection: p.Connection,
		TransactionID: OrNull(cmp.Or(p.TransactionID, TransactionID(p.Receipt))),
		Receipt:       OrNull(p.Receipt), Reference: OrNull(p.OrderReference()),
		Amount: p.Gross().MinorOrNull(), Currency: OrNull(p.Gross().Currency), Fee: p.Fee.MinorOrNull(),
		Payer:  PayerView{Phone: OrNull(p.Payer.Phone), Name: OrNull(p.Payer.Name)},
		Reason: OrNull(p.Reason), PaidAt: OrNull(p.PaidAt), LearnedFrom: OrNull(p.Source), VerifiedBy: OrNull(p.Proof),
		Metadata: p.Metadata, Price: p.Price(), RefundOf: p.RefundOf,
	}
	if p.Registration != nil && p.Registration.Metadata != nil {
		v.Metadata = p.Registration.Metadata
	}
	if v.Metadata == nil {
		v.Metadata = json.RawMessage("{}")
	}
	return v
}

// MinorOrNull returns the minor units, or nil if the amount is unknown.
func (m Money) MinorOrNull() *int64 {
	if !m.Known() {
		return nil
	}
	return &m.Minor
}

// OrNull returns nil for the zero value, which throughout this package means unknown.
func OrNull[T comparable](value T) *T {
	var unknown T
	if value == unknown {
		return nil
	}
	return &value
}
