package payment

import (
	"strings"
	"unicode"

	"github.com/pokea-gateway/pokea/app/id"
)

// The ids of the records that the rules speak of.
type (
	// ID identifies a payment, a refund or a payout.
	ID = id.ID[paymentType]
	// TenantID identifies a tenant.
	TenantID = id.ID[tenantType]
	// ConnectionID identifies a connection.
	ConnectionID = id.ID[connectionType]
	// EventID identifies an event.
	EventID = id.ID[eventType]
	// CallbackID identifies a stored callback.
	CallbackID = id.ID[callbackType]
)

type (
	paymentType    struct{}
	tenantType     struct{}
	connectionType struct{}
	eventType      struct{}
	callbackType   struct{}
)

func (paymentType) Prefix() string    { return "pay" }
func (tenantType) Prefix() string     { return "ten" }
func (connectionType) Prefix() string { return "con" }
func (eventType) Prefix() string      { return "evt" }
func (callbackType) Prefix() string   { return "cbk" }

// A ProviderID names a protocol, such as "orange-webpay".
type ProviderID string

// A TransactionID is a provider's main id for a payment.
type TransactionID string

// A Receipt is a provider's second id for a payment.
type Receipt string

// A Scope is one tenant in one mode. Nothing in one scope is visible from another.
type Scope struct {
	Tenant TenantID
	Live   bool
}

// A Key finds a payment within its connection. A unique index on it decides what is a duplicate.
type Key string

// Rules are the ways in which a provider's ids and references differ from the plain case.
type Rules struct {
	// MerchantIDs says that the merchant chooses transaction ids, so a receipt that is spelt the same as a
	// transaction id belongs to another payment.
	MerchantIDs bool
	// TypedReferences says that payers type the reference, so its case and separators do not count.
	TypedReferences bool
	// Twins says that one payment can be confirmed under its transaction id alone and under its receipt alone.
	Twins bool
	// NewerIDs starts the ids of a newer API, if one payment may also have an id in the older.
	NewerIDs string
}

// Keys returns every key that an observation names, the transaction id first.
func (r Rules) Keys(o *Observation) []Key {
	keys := make([]Key, 0, 2+len(o.Aliases))
	if o.TransactionID != "" {
		keys = append(keys, idKey(o.Kind, string(o.TransactionID)))
	}
	if o.Receipt != "" && r.MerchantIDs {
		keys = append(keys, receiptKey(o.Kind, string(o.Receipt)))
	} else if o.Receipt != "" {
		keys = append(keys, idKey(o.Kind, string(o.Receipt)))
	}
	for _, alias := range o.Aliases {
		keys = append(keys, idKey(o.Kind, alias))
	}
	return keys
}

// KeysSpelt returns the keys that a searched text could be.
func KeysSpelt(kind Kind, text string) []Key { return []Key{idKey(kind, text), receiptKey(kind, text)} }

// ReferenceKey is the key of the expectation registered under a reference.
func (r Rules) ReferenceKey(reference string) Key {
	if r.TypedReferences {
		reference = FoldReference(reference)
	}
	return Key("e:" + reference)
}

func idKey(kind Kind, text string) Key      { return Key(kind.letter() + ":" + text) }
func receiptKey(kind Kind, text string) Key { return Key(kind.letter() + "#" + text) }

// FoldReference gives "inv 1002" and "INV-1002" one spelling. Separators are unified, not dropped, because
// "1-23" and "12-3" are different orders.
func FoldReference(reference string) string {
	words := strings.FieldsFunc(reference, func(r rune) bool { return unicode.IsSpace(r) || r == '-' || r == '_' })
	return strings.ToUpper(strings.Join(words, "-"))
}
