package payment

import (
	"cmp"
	"slices"
	"time"
)

// An Outcome says where an observation went.
type Outcome struct {
	Payment   ID // zero if the observation is unplaced
	Duplicate bool
}

// Apply decides what a cleaned observation changes and which events follow. It is the only way in which a
// provider's word reaches a payment. heardAt is when the observation arrived if it is a callback that has not
// been counted yet, and zero otherwise.
//
// Whatever the order and repetition of observations, a payment's success is announced at most once, and it is
// announced unless a reversal came first, the amount is short or a twin or a lookalike holds it back.
func (b *Book) Apply(o *Observation, heardAt time.Time) Outcome {
	p := b.place(o)
	if p == nil {
		return Outcome{}
	}
	p.changed = true
	duplicate := !heardAt.IsZero() && p.hear(o, heardAt)
	p.learn(o)
	if o.IsHint() && (!p.Paid() || p.Status == Mismatched) {
		p.lookUp = true
	}
	// A receipt alone does not do: M-Pesa confirms one payment under its receipt and again under its push.
	named := p.FromLine && o.TransactionID != "" && o.Proof != Unproven && o.Status == Succeeded && !o.Source.isBook()
	p.FromLine = p.FromLine && !named
	if p = b.settle(p); named {
		b.releaseLookalikes(p)
	}
	b.settleParted()
	return Outcome{Payment: b.survivor(p).ID, Duplicate: duplicate}
}

// Review lets time act on a payment whose [Payment.WakeAt] has come.
func (b *Book) Review(paymentID ID) {
	if p := b.survivor(b.byID(paymentID)); p != nil {
		b.settle(p)
	}
}

// Accept records that a person takes as good a payment that the provider has confirmed: a mismatch or a hold is
// lifted, and the success is announced as verified by hand.
func (b *Book) Accept(paymentID ID) {
	if p := b.survivor(b.byID(paymentID)); p != nil && p.Paid() {
		p.Accepted, p.Reported.Proof = true, ByPerson
		b.settle(p)
	}
}

// place finds or makes the payment that an observation is about, merging the rows that it proves to be one.
func (b *Book) place(o *Observation) *page {
	keys := b.connection.Rules.Keys(o)
	if o.Proof == Unproven && o.TransactionID != "" {
		keys = keys[:1] // A hint could pair its id with anyone's receipt.
	}
	if o.Proof != Unproven {
		b.testLinks(o, b.find(keys))
	}
	found := b.find(keys)
	if len(found) == 0 {
		return b.placeNew(o, keys)
	}
	p := found[0]
	if r := p.Registration; r != nil && r.Echo != "" && o.Echo != "" && r.Echo != o.Echo {
		return nil
	}
	if o.Proof == Unproven {
		return p
	}
	for _, other := range found[1:] {
		p = b.merge(p, other)
	}
	b.tie(p, keys...)
	return p
}

func (b *Book) placeNew(o *Observation, keys []Key) *page {
	switch {
	case o.Placement == PlaceByReference && o.Proof == Unproven && o.Reference != "":
		return b.placeByReference(o)
	case o.Placement != PlaceAnywhere:
		return nil
	}
	p := b.create(o.Kind)
	if p.TransactionID = o.TransactionID; o.TransactionID == "" {
		p.Receipt = o.Receipt
	}
	b.tie(p, keys...)
	b.markLine(p, o)
	return p
}

// placeByReference has every unpaid attempt under the hint's reference looked up, since the hint does not say
// which it means. For the tally it picks the newest attempt that already has the hinted outcome, else the
// newest that is still open.
func (b *Book) placeByReference(o *Observation) *page {
	var same, open, newest *page
	for _, p := range b.underReference(o.Reference) {
		if p.TransactionID == "" {
			continue
		}
		newest = p
		p.lookUp = p.lookUp || !p.Paid()
		if p.Reported.Status == o.Status && (o.Receipt == "" || p.Receipt == "" || o.Receipt == p.Receipt) {
			same = p
		} else if !p.Reported.Status.Final() {
			open = p
		}
	}
	return cmp.Or(same, open, newest)
}

// settle draws the consequences of a change to p and returns the page that now stands for it.
func (b *Book) settle(p *page) *page {
	p.changed = true
	b.completeRefund(p)
	b.borrowTerms(p)
	if p.Paid() && p.PaidAt.IsZero() {
		p.ConfirmedAt = cmp.Or(p.ConfirmedAt, b.now)
	}
	p = b.weigh(p)
	p = b.fulfilExpectation(p)
	b.announce(p)
	b.reviewHolds(p)
	return b.survivor(p)
}

// completeRefund gives a refund the reference of the order that it undoes.
func (b *Book) completeRefund(p *page) {
	if p.RefundOf == "" {
		return
	}
	if original := b.survivor(b.owner(idKey(KindPayment, string(p.RefundOf)))); original != nil {
		p.Reference = cmp.Or(original.OrderReference(), p.Reference)
		// A refund is in its payment's currency. Flutterwave's names none, and was read in the connection's.
		if currency := original.Gross().Currency; currency != "" && p.Amount.Known() && p.Amount.Currency != currency {
			p.Amount, _ = ParseMoney(p.Amount.Decimal(), currency)
		}
	}
}

// merge makes one payment of two rows. The row that announced a success survives, else the older.
func (b *Book) merge(x, y *page) *page {
	keep, drop := survivorFirst(x, y)
	keep.changed, drop.changed = true, true
	drop.MergedInto, drop.Hold, drop.Resembles = keep.ID, NoHold, ID{}

	if drop.Paid() && !keep.Paid() {
		unpaid := keep.Facts
		keep.Facts = drop.Facts
		keep.fill(unpaid)
	} else {
		keep.fill(drop.Facts)
	}
	if drop.Registration != nil && (keep.Registration == nil || !keep.registered() && drop.registered()) {
		keep.Registration = drop.Registration
	}
	keep.Heard.add(drop.Heard)
	keep.Sequence = max(keep.Sequence, drop.Sequence)
	keep.Accepted, keep.FromLine = keep.Accepted || drop.Accepted, keep.FromLine || drop.FromLine
	keep.ConfirmedAt = cmp.Or(keep.ConfirmedAt, drop.ConfirmedAt)
	keep.CreditedTwice = keep.CreditedTwice || drop.CreditedTwice || keep.Credited && drop.Credited
	keep.lookUp, drop.lookUp = keep.lookUp || drop.lookUp, false
	if keep.Reported.Status.Before(drop.Reported.Status) {
		keep.Reported = drop.Reported
	}
	if keep.Hinted = cmp.Or(keep.Hinted, drop.Hinted); keep.Paid() {
		keep.Hinted = ""
	}
	// What was announced under the other id is not announced again, unless it undoes a success of this one.
	if !keep.Credited && keep.Status.Before(drop.Status) {
		keep.Status, keep.Reason, keep.Source, keep.Proof = drop.Status, drop.Reason, drop.Source, drop.Proof
	}
	return keep
}

func survivorFirst(x, y *page) (keep, drop *page) {
	older := cmp.Or(x.CreatedAt.Compare(y.CreatedAt), slices.Compare(x.ID[:], y.ID[:])) < 0
	if x.Credited == y.Credited && older || x.Credited && !y.Credited {
		return x, y
	}
	return y, x
}
