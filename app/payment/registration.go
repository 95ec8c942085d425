package payment

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"time"
)

// DefaultLifetime is how long a registered payment stays open if the merchant names no deadline.
const DefaultLifetime = time.Hour

// ErrOtherTerms reports a second registration that disagrees with the first.
var ErrOtherTerms = errors.New("already registered on other terms")

// A Registration is what the merchant says it asked the payer for. Once stored it never changes.
type Registration struct {
	Reference string          `json:"reference"`
	Price     Money           `json:"price"`
	Metadata  json.RawMessage `json:"metadata,omitzero"`
	At        time.Time       `json:"at"`
	Deadline  time.Time       `json:"deadline"`
	// Details are what the provider's look-up needs, encrypted.
	Details []byte `json:"details,omitzero"`
	Echo    string `json:"echo,omitzero"`
	// Terms is a digest of all that a repeat of this registration must agree with.
	Terms string `json:"terms,omitzero"`

	// Expectation marks a registration of a reference alone. It lends its price and metadata to every attempt
	// under that reference, and becomes one payment with the first attempt that pays it.
	Expectation bool `json:"expectation,omitzero"`
	// Borrowed marks the terms that an attempt took from an expectation.
	Borrowed bool `json:"borrowed,omitzero"`
}

// Digest stands in for a secret that has to be compared or used as an id.
func Digest(secret string) string {
	if secret == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Register records the merchant's terms for the payment that a cleaned observation names or, if it names no
// transaction, for every attempt under the reference. A repeat on the same terms changes nothing.
func (b *Book) Register(ids *Observation, r Registration) (ID, error) {
	keys := b.connection.Rules.Keys(ids)
	if r.Expectation = ids.TransactionID == ""; r.Expectation {
		keys = []Key{b.connection.Rules.ReferenceKey(r.Reference)}
	}
	first := b.owner(keys[0])
	b.testLinkByTerms(first, &r)
	defer b.settleParted()
	p := b.survivor(first)
	for _, known := range []*page{first, p} {
		if known != nil && known.registered() {
			if !known.Registration.agreesWith(r) {
				return ID{}, ErrOtherTerms
			}
			return p.ID, nil
		}
	}
	for _, other := range b.find(keys) {
		if other != p {
			return ID{}, ErrOtherTerms // One of its details already identifies another payment.
		}
	}

	if p == nil {
		p = b.create(KindPayment)
	}
	p.TransactionID = cmp.Or(p.TransactionID, ids.TransactionID)
	p.Registration = &r
	if first != nil && first != p {
		first.Registration, first.changed = &r, true // They are its own if it is parted from its twin.
	}
	b.tie(p, keys...)
	if r.Expectation {
		for _, attempt := range b.underReference(r.Reference) {
			if attempt != p && attempt.MergedInto.IsZero() {
				b.settle(attempt)
			}
		}
	}
	return b.settle(b.survivor(p)).ID, nil
}

func (r *Registration) agreesWith(other Registration) bool {
	if r.Expectation == other.Expectation {
		return r.Terms == other.Terms
	}
	return r.Reference == other.Reference && r.Price == other.Price
}

// expectation returns the page on which p's reference was registered alone, if p is an attempt under it.
func (b *Book) expectation(p *page) *page {
	if p.Kind != KindPayment || p.OrderReference() == "" {
		return nil
	}
	e := b.owner(b.connection.Rules.ReferenceKey(p.OrderReference()))
	if e == nil || b.survivor(e) == p {
		return nil
	}
	return e
}

func (b *Book) borrowTerms(p *page) {
	if e := b.expectation(p); e != nil && p.Registration == nil {
		terms := *e.Registration
		terms.Expectation, terms.Borrowed = false, true
		p.Registration = &terms
	}
}

// fulfilExpectation makes the first attempt that pays an expectation one payment with it, so that the id the
// merchant was given is the one that succeeds. A second such attempt is real money too: it succeeds, with a gap.
func (b *Book) fulfilExpectation(p *page) *page {
	e := b.expectation(p)
	if e == nil || p.Reported.Status != Succeeded || p.Hold != NoHold {
		return p
	}
	if p.fallsShortOf(e.Price()) && !p.Accepted && !p.Credited {
		return p
	}
	if order := b.survivor(e); order.Paid() {
		p.PaidTwice = order.Status == Succeeded && !p.Time().After(e.Registration.Deadline)
		return p
	}
	return b.merge(b.survivor(e), p)
}
