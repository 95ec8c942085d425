package payment

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// A provider's books can give a payment other ids than its callback or look-up does. These rules hold back a success
// that may be one already announced under such an id. They never merge: that takes a shared id, or a person.
//
// So that an ordinary callback costs no search, a payment that may come again ties a sign, which is a key that is no
// id. A callback's signs are read with its ids, and only one that is found leads to a search.
const (
	// Drift is how far apart two records of one payment may put it, such as its start and its completion.
	Drift = 30 * time.Minute
	// Lateness is how long before Pokea heard of it a payment with no time and no registration may have been made.
	Lateness = 72 * time.Hour

	day = 24 * time.Hour
)

// daySigns returns the signs of the UTC days from one time to another. A day's sign says that it is within reach of
// an accepted line.
func daySigns(from, to time.Time) (signs []Key) {
	for at := from.UTC().Truncate(day); !at.After(to); at = at.Add(day) {
		signs = append(signs, Key("d:"+at.Format(time.DateOnly)))
	}
	return signs
}

// orderSign says that an order was paid under an id of the older of a provider's two sorts.
func orderSign(reference string) Key { return Key("s:" + FoldReference(reference)) }

// Signs returns the keys, other than its ids and its reference's, that applying an observation is likely to ask for.
func (r Rules) Signs(o *Observation, now time.Time) []Key {
	if o.Kind != KindPayment || o.Status != Succeeded || o.IsHint() {
		return nil
	}
	signs := daySigns((&Payment{CreatedAt: now, PaidAt: o.PaidAt, ConfirmedAt: now}).paidBetween())
	if r.NewerIDs != "" {
		signs = append(signs, orderSign(o.Reference))
	}
	return signs
}

// paidBetween bounds the time at which a paid payment was made.
func (p *Payment) paidBetween() (from, to time.Time) {
	if !p.PaidAt.IsZero() {
		return p.PaidAt, p.PaidAt
	}
	from = p.CreatedAt
	if heard := p.Heard.FinalAt; !heard.IsZero() && heard.Before(from) {
		from = heard // Its callback waited for its registration.
	}
	if p.Registration == nil || p.Registration.At.After(from) {
		from = from.Add(-Lateness)
	}
	return from, p.ConfirmedAt
}

// Reach bounds the times that another record may give to the payment of a line. A line at midnight exactly is taken
// to give only its day.
func (c Connection) Reach(at time.Time) (from, to time.Time) {
	to = at
	if hour, minute, second := at.In(c.Zone).Clock(); hour+minute+second == 0 {
		to = at.Add(day)
	}
	return at.Add(-Drift), to.Add(Drift)
}

// SameOrder reports whether a line names the order that a payment is for.
func SameOrder(line *Facts, p *Payment) bool {
	order := FoldReference(line.Reference)
	return order != "" && (order == FoldReference(p.OrderReference()) || order == FoldReference(p.Reference) || line.Reference == string(p.TransactionID))
}

// CouldBe reports whether a line of the books, dated at, and a paid payment that shares no id with it could be one.
func (c Connection) CouldBe(line *Facts, at time.Time, p *Payment) bool {
	first, last := c.Reach(at)
	if from, to := p.paidBetween(); from.After(last) || to.Before(first) || contradict(line.Amount, p.Gross()) {
		return false
	}
	if SameOrder(line, p) {
		// Nothing says that Wave's books give a checkout the receipt that its callback does, so receipts are not enough.
		return (line.TransactionID == "") != (p.TransactionID == "") || !c.Rules.TellApart(line, &p.Facts)
	}
	return !contradict(FoldReference(line.Reference), FoldReference(p.OrderReference())) &&
		!contradict(line.Payer.Phone, p.Payer.Phone) && !c.Rules.TellApart(line, &p.Facts)
}

// markLine notes whether a new payment is made of a line that may lack the ids of its callback or look-up: any that a
// person accepted, and a listing's that does not give the merchant's id, as Airtel's does not.
func (b *Book) markLine(p *page, o *Observation) {
	if o.Kind != KindPayment || !o.Source.isBook() {
		return
	}
	if o.Proof == ByPerson {
		b.tie(p, daySigns(b.connection.Reach(cmp.Or(o.PaidAt, b.now)))...)
	}
	p.FromLine = o.Proof == ByPerson || b.connection.Rules.MerchantIDs && o.TransactionID == ""
}

// weigh decides whether a confirmed success is announced or held back, and returns the page that stands for it.
func (b *Book) weigh(p *page) *page {
	p = b.weighTwins(p)
	p.Resembles = ID{}
	if p.Kind != KindPayment || !p.Paid() {
		return p
	}
	if b.connection.Rules.NewerIDs != "" && !b.hasNewerID(p) {
		b.tie(p, orderSign(p.OrderReference()))
	}
	if p.Reported.Status != Succeeded || p.Credited || p.Accepted || p.Hold != NoHold {
		return p
	}
	if found := append(b.linesLike(p), b.renamingsOf(p)...); len(found) > 0 {
		nearest := slices.MinFunc(found, func(x, y *page) int { return cmp.Compare(x.Time().Sub(p.Time()).Abs(), y.Time().Sub(p.Time()).Abs()) })
		p.Hold, p.Resembles = HoldAsDuplicate, nearest.ID
	}
	return p
}

// announced reports whether the merchant has been told that money moved.
func (p *Payment) announced() bool { return !p.Status.Before(Mismatched) }

func (b *Book) signed(sign Key) bool { return b.owner(sign) != nil }

// linesLike returns the announced lines that p could be.
func (b *Book) linesLike(p *page) []*page {
	from, to := p.paidBetween()
	// A listing's line has no sign: only a success with no receipt can miss it. Over many days, one search costs less
	// than asking for each sign.
	always := b.connection.Rules.MerchantIDs && p.Receipt == "" || to.Sub(from) > Lateness+day
	if p.FromLine || !always && !slices.ContainsFunc(daySigns(from, to), b.signed) {
		return nil
	}
	from, to = from.Add(-day-Drift), to.Add(Drift)
	stored := b.shelf.Halves(LineHalf, from, to, p.Gross())
	if b.halfOf(p) == PushHalf {
		stored = append(stored, b.shelf.Halves(ReceiptHalf, from, to, p.Gross())...)
	}
	return b.search(stored, func(line *page) bool {
		return line.FromLine && line.announced() && b.connection.CouldBe(&line.Facts, line.Time(), &p.Payment)
	})
}

func (b *Book) hasNewerID(p *page) bool {
	return strings.HasPrefix(string(p.TransactionID), b.connection.Rules.NewerIDs)
}

// renamingsOf returns the payments of p's order and amount that have the provider's other sort of id.
func (b *Book) renamingsOf(p *page) []*page {
	if b.connection.Rules.NewerIDs == "" || p.OrderReference() == "" || !b.signed(orderSign(p.OrderReference())) {
		return nil
	}
	return slices.DeleteFunc(b.underReference(p.OrderReference()), func(other *page) bool {
		return !other.announced() || other.Joined || b.hasNewerID(other) == b.hasNewerID(p) || contradict(p.Gross(), other.Gross()) ||
			other.Time().Sub(p.Time()).Abs() > Lateness
	})
}

// Join records that a person takes a held success for the payment that it resembles. The two become one, so the
// merchant learns the order and ids that only the held one had.
func (b *Book) Join(paymentID ID) {
	p := b.survivor(b.byID(paymentID))
	if p == nil || b.byID(p.Resembles) == nil {
		return
	}
	p = b.merge(b.survivor(b.byID(p.Resembles)), p)
	p.FromLine, p.Joined = false, true
	b.releaseLookalikes(b.settle(p))
}

// releaseLookalikes weighs again the successes that resembled a payment which is now accounted for.
func (b *Book) releaseLookalikes(p *page) {
	resembles := func(held *page) bool { return !held.Resembles.IsZero() && b.survivor(b.byID(held.Resembles)) == p }
	for _, held := range b.search(b.shelf.Held(), resembles) {
		b.settle(b.survivor(held))
	}
}
