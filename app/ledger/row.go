package ledger

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
)

// A row is a payment ready to be written.
type row struct {
	*payment.Payment
	memory []byte
}

// memory is the part of a payment that no query looks into.
type memory struct {
	payment.Progress
	Heard        payment.Heard         `json:"heard,omitzero"`
	Registration *payment.Registration `json:"registration,omitzero"`
	// Said holds the facts that have no column, and the provider's own reference and amount when the columns
	// may be showing the registration's.
	Said payment.Facts `json:"said,omitzero"`
}

func newRow(p *payment.Payment) (*row, error) {
	m := memory{Progress: p.Progress, Heard: p.Heard, Registration: p.Registration}
	m.Said.Metadata, m.Said.RefundOf = p.Metadata, p.RefundOf
	if p.Registration != nil {
		m.Said.Reference, m.Said.Amount = p.Reference, p.Amount
	}
	encoded, err := json.Marshal(&m)
	return &row{Payment: p, memory: encoded}, err
}

// storedColumns are read back by scanPayment, in this order.
var storedColumns = database.Columns[*row]{
	database.Col("id", "uuid", func(r *row) payment.ID { return r.ID }),
	database.Col("tenant_id", "uuid", func(r *row) payment.TenantID { return r.Scope.Tenant }),
	database.Col("connection_id", "uuid", func(r *row) payment.ConnectionID { return r.Connection }),
	database.Col("live", "bool", func(r *row) bool { return r.Scope.Live }),
	database.Col("provider", "text", func(r *row) string { return string(r.Provider) }),
	database.Col("kind", "text", func(r *row) string { return string(r.Kind) }),
	database.Col("created_at", "timestamptz", func(r *row) time.Time { return r.CreatedAt }),
	database.Col("merged_into", "uuid", func(r *row) payment.ID { return r.MergedInto }),
	database.Col("status", "text", func(r *row) string { return string(r.Status) }),
	database.Col("sequence", "int4", func(r *row) int32 { return int32(r.Sequence) }),
	database.Col("reason", "text", func(r *row) string { return r.Reason }),
	database.Col("learned_from", "text", func(r *row) string { return string(r.Source) }),
	database.Col("verified_by", "text", func(r *row) string { return string(r.Proof) }),
	database.Col("transaction_id", "text", func(r *row) string { return string(r.TransactionID) }),
	database.Col("receipt", "text", func(r *row) string { return string(r.Receipt) }),
	database.Col("reference", "text", func(r *row) string { return r.OrderReference() }),
	database.Col("amount", "int8", func(r *row) *int64 { return r.Gross().MinorOrNull() }),
	database.Col("currency", "text", func(r *row) string { return string(r.Gross().Currency) }),
	database.Col("fee", "int8", func(r *row) *int64 { return r.Fee.MinorOrNull() }),
	database.Col("payer_phone", "text", func(r *row) string { return string(r.Payer.Phone) }),
	database.Col("payer_name", "text", func(r *row) string { return r.Payer.Name }),
	database.Col("paid_at", "timestamptz", func(r *row) *time.Time { return payment.OrNull(r.PaidAt) }),
	database.Col("half", "int2", func(r *row) int16 { return int16(r.Half) }),
	database.Col("hold", "int2", func(r *row) int16 { return int16(r.Hold) }),
	database.Col("memory", "json", func(r *row) []byte { return r.memory }),
}

var paymentColumns = append(slices.Clone(storedColumns),
	database.Col("reference_key", "text", func(r *row) string { return payment.FoldReference(r.OrderReference()) }),
	database.Col("occurred_at", "timestamptz", (*row).Time),
	database.Col("wake_at", "timestamptz", func(r *row) *time.Time { return payment.OrNull(r.WakeAt()) }),
	database.Col("callbacks", "int4", func(r *row) int32 { return int32(r.Heard.Count) }),
	database.Col("repeated", "bool", func(r *row) bool { return r.Heard.Repeated }),
	database.Col("late", "bool", (*row).Late),
	database.Col("unconfirmed", "bool", (*row).Unconfirmed),
)

var keyColumns = database.Columns[payment.KeyOwner]{
	database.Col("tenant_id", "uuid", func(k payment.KeyOwner) payment.TenantID { return k.Payment.Scope.Tenant }),
	database.Col("key", "text", func(k payment.KeyOwner) string { return string(k.Key) }),
	database.Col("connection_id", "uuid", func(k payment.KeyOwner) payment.ConnectionID { return k.Payment.Connection }),
	database.Col("payment_id", "uuid", func(k payment.KeyOwner) payment.ID { return k.Payment.ID }),
}

var eventColumns = database.Columns[Event]{
	database.Col("id", "uuid", func(e Event) payment.EventID { return e.ID }),
	database.Col("tenant_id", "uuid", func(e Event) payment.TenantID { return e.Scope.Tenant }),
	database.Col("payment_id", "uuid", func(e Event) payment.ID { return e.Payment }),
	database.Col("created_at", "timestamptz", func(e Event) time.Time { return e.At }),
	database.Col("live", "bool", func(e Event) bool { return e.Scope.Live }),
	database.Col("type", "text", func(e Event) string { return string(e.Type) }),
	database.Col("body", "bytea", func(e Event) []byte { return e.Body }),
}

var (
	insertPayments = paymentColumns.Insert("payments")
	updatePayments = paymentColumns.Update("payments", 1)
	insertKeys     = keyColumns.Insert("payment_keys")
	insertEvents   = eventColumns.Insert("events")
	selectPayments = "SELECT " + storedColumns.Names() + " FROM payments "
)

// scanPayment reads storedColumns, then any further columns into more.
func scanPayment(scan func(...any) error, more ...any) (payment.Payment, error) {
	var (
		p           payment.Payment
		amount, fee *int64
		currency    payment.Currency
		paidAt      *time.Time
		half        payment.Half
		hold        payment.Hold
		encoded     []byte
		m           memory
	)
	err := scan(append([]any{
		&p.ID, &p.Scope.Tenant, &p.Connection, &p.Scope.Live, &p.Provider, &p.Kind, &p.CreatedAt, &p.MergedInto,
		&p.Status, &p.Sequence, &p.Reason, &p.Source, &p.Proof, &p.TransactionID, &p.Receipt, &p.Reference,
		&amount, &currency, &fee, &p.Payer.Phone, &p.Payer.Name, &paidAt, &half, &hold, &encoded,
	}, more...)...)
	if err != nil {
		return p, err
	}
	if err := json.Unmarshal(encoded, &m); err != nil {
		return p, fmt.Errorf("read payment %s: %w", p.ID, err)
	}
	p.Progress, p.Heard, p.Registration = m.Progress, m.Heard, m.Registration
	p.Half, p.Hold, p.Metadata, p.RefundOf = half, hold, m.Said.Metadata, m.Said.RefundOf
	if p.Registration != nil {
		p.Reference, p.Amount = m.Said.Reference, m.Said.Amount
	} else if amount != nil {
		p.Amount = payment.Money{Minor: *amount, Currency: currency}
	}
	if fee != nil {
		p.Fee = payment.Money{Minor: *fee, Currency: currency}
	}
	if p.CreatedAt = p.CreatedAt.UTC(); paidAt != nil {
		p.PaidAt = paidAt.UTC()
	}
	return p, nil
}
