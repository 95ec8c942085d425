package payment

import (
	"slices"
	"time"
)

// An M-Pesa push that was confirmed by polling has no receipt, and its C2B confirmation has nothing but the
// receipt. No API links the two, so without these rules one payment would succeed twice.
const (
	twinWindow = 10 * time.Minute // between a push and its confirmation
	twinWait   = 2 * time.Minute  // for a pending push to be looked up
)

// A Half is a payment that lacks one of its two ids, and so may have a twin.
type Half int16

// The halves.
const (
	Whole Half = iota
	PushHalf
	ReceiptHalf
	// LineHalf is a line of the books, which may lack the ids that its callback will have.
	LineHalf
)

// A Hold says why a confirmed success has not been announced.
type Hold int16

// The holds.
const (
	NoHold Hold = iota
	// HoldForPush lasts while a pending push that may be the twin is looked up.
	HoldForPush
	// HoldAsDuplicate lasts until a callback or a person settles which payment is whose twin.
	HoldAsDuplicate
)

// A Link is a merge of twins, which is a guess. It keeps what the survivor was, so that they can be parted.
type Link struct {
	Twin         ID            `json:"twin"`
	Facts        Facts         `json:"facts"`
	Registration *Registration `json:"registration,omitzero"`
	Heard        Heard         `json:"heard"`
}

// filedAs returns the half under which the shelf keeps p.
func (b *Book) filedAs(p *page) Half {
	half := b.halfOf(p)
	if half == Whole && p.FromLine && p.MergedInto.IsZero() {
		return LineHalf
	}
	return half
}

func (b *Book) halfOf(p *page) Half {
	switch {
	case !b.connection.Rules.Twins || p.Kind != KindPayment || !p.MergedInto.IsZero():
		return Whole
	case p.Receipt == "" && p.TransactionID != "" && (p.Paid() || !p.Reported.Status.Final()):
		return PushHalf
	case p.Receipt != "" && (p.TransactionID == "" || string(p.TransactionID) == string(p.Receipt)) && p.Paid():
		return ReceiptHalf
	}
	return Whole
}

// twinsOf returns the other halves that nothing rules out as p's twin.
func (b *Book) twinsOf(p *page) []*page {
	half := PushHalf
	if b.halfOf(p) == PushHalf {
		half = ReceiptHalf
	}
	stored := b.shelf.Halves(half, p.Time().Add(-twinWindow), p.Time().Add(twinWindow), p.Gross())
	return b.search(stored, func(other *page) bool {
		return b.halfOf(other) == half && other.Time().Sub(p.Time()).Abs() <= twinWindow &&
			!contradict(p.Gross(), other.Gross()) && !contradict(p.Payer.Phone, other.Payer.Phone) &&
			!contradict(FoldReference(p.OrderReference()), FoldReference(other.OrderReference()))
	})
}

// contradict reports whether two values are both known and differ.
func contradict[T comparable](x, y T) bool {
	var unknown T
	return x != unknown && y != unknown && x != y
}

// weighTwins decides whether a confirmed half is announced, linked to its twin or held back.
func (b *Book) weighTwins(p *page) *page {
	p.Hold = NoHold
	half := b.halfOf(p)
	if half == Whole || p.Reported.Status != Succeeded || p.Credited || p.Accepted {
		return p
	}
	twins := b.twinsOf(p)
	confirmed := slices.DeleteFunc(slices.Clone(twins), func(twin *page) bool { return !twin.Paid() })
	if len(confirmed) < len(twins) && p.WaitUntil.IsZero() {
		p.WaitUntil = b.now.Add(twinWait)
		for _, twin := range twins {
			twin.lookUp = twin.lookUp || !twin.Paid()
		}
	}
	switch {
	case len(confirmed) < len(twins) && b.now.Before(p.WaitUntil):
		p.Hold = HoldForPush
	case len(twins) == 1 && len(confirmed) == 1 && len(b.twinsOf(twins[0])) == 1:
		return b.link(p, twins[0])
	case half == ReceiptHalf && len(confirmed) > 0,
		slices.ContainsFunc(confirmed, func(twin *page) bool { return twin.Credited }):
		p.Hold = HoldAsDuplicate
	}
	return p
}

// reviewHolds weighs again the successes that may have been held back on p's account.
func (b *Book) reviewHolds(p *page) {
	if !b.connection.Rules.Twins || p.Kind != KindPayment || p.Hold != NoHold {
		return
	}
	// A payment's twin has other twins, so p reaches twice as far as the window.
	near := func(other *page) bool {
		return other.Hold != NoHold && other.Time().Sub(p.Time()).Abs() <= 2*twinWindow
	}
	for _, held := range b.search(b.shelf.Held(), near) {
		if held.Hold == NoHold {
			continue // It was linked or released earlier in this loop.
		}
		was := held.Hold
		if weighed := b.weigh(held); weighed != held || held.Hold != was {
			b.settle(weighed)
		}
	}
}

func (b *Book) link(x, y *page) *page {
	keep, drop := survivorFirst(x, y)
	link := &Link{Twin: drop.ID, Facts: keep.Facts, Registration: keep.Registration, Heard: keep.Heard}
	b.merge(keep, drop)
	keep.Link, keep.Hold = link, NoHold
	return keep
}

// testLinks holds each guessed link against an observation that names both ids. One that it confirms becomes
// a merge like any other, and one that it refutes is undone.
func (b *Book) testLinks(o *Observation, found []*page) {
	if o.TransactionID == "" || o.Receipt == "" {
		return
	}
	for _, p := range found {
		if p.Link != nil && (p.TransactionID != o.TransactionID || p.Receipt != o.Receipt) {
			b.part(p)
		} else if p.Link != nil {
			p.Link, p.changed = nil, true
		}
	}
}

// testLinkByTerms holds the link of the half that is being registered against its terms. If it stands and
// that half is the survivor, the link keeps them for the day when it is parted.
func (b *Book) testLinkByTerms(half *page, r *Registration) {
	p := b.survivor(half)
	switch {
	case p == nil || p.Link == nil || half.registered():
	case contradict(p.Gross(), r.Price) || contradict(FoldReference(p.OrderReference()), FoldReference(r.Reference)):
		b.part(p)
	case half == p:
		link := *p.Link
		link.Registration, p.Link = r, &link
	}
}

// part undoes a link.
func (b *Book) part(p *page) {
	link := p.Link
	p.Link, p.changed = nil, true
	twin := b.byID(link.Twin)
	if twin == nil {
		return
	}
	p.Facts, p.Registration, p.Heard = link.Facts, link.Registration, link.Heard
	twin.MergedInto, twin.changed = ID{}, true
	if p.Reported.Status == Reversed && twin.Receipt != "" {
		twin.Reported = p.Reported // A reversal names the receipt, so it was the twin's.
	}
	b.parted = append(b.parted, p, twin)
}

// settleParted draws the consequences for the twins that have just been parted. An announced half gets a gap if
// its real twin may be one that was announced while the wrong link hid it.
func (b *Book) settleParted() {
	for _, parted := range b.parted {
		p := b.settle(b.survivor(parted))
		if p.Credited && b.halfOf(p) != Whole && slices.ContainsFunc(b.twinsOf(p), func(twin *page) bool { return twin.Credited }) {
			p.CreditedTwice = true
		}
	}
	b.parted = nil
}
