package payment

import (
	"cmp"
	"slices"
	"time"
)

// Heard tallies the callbacks about one payment, for the duplicate, late and lost figures.
type Heard struct {
	Count    int      `json:"count,omitzero"`
	Marks    []string `json:"marks,omitzero"` // each label and status seen
	Repeated bool     `json:"repeated,omitzero"`
	// FinalAt is when the first callback came that did not say "pending".
	FinalAt time.Time `json:"final_at,omitzero"`
}

// maxMarks keeps a sender who invents labels from growing a row without end.
const maxMarks = 32

// Delay is how long after the payment its first final callback came, if both times are known.
func (p *Payment) Delay() (delay time.Duration, known bool) {
	if p.PaidAt.IsZero() || p.Heard.FinalAt.IsZero() {
		return 0, false
	}
	return max(0, p.Heard.FinalAt.Sub(p.PaidAt)), true
}

// LateAfter is the delay beyond which a callback is late.
const LateAfter = 5 * time.Minute

// Late reports whether the payment's first final callback was late.
func (p *Payment) Late() bool {
	delay, _ := p.Delay()
	return delay > LateAfter
}

// add takes in another tally and reports whether it repeats a callback.
func (h *Heard) add(other Heard) (repeat bool) {
	for _, mark := range other.Marks {
		if slices.Contains(h.Marks, mark) {
			repeat = true
		} else if len(h.Marks) < maxMarks {
			h.Marks = append(slices.Clip(h.Marks), mark)
		}
	}
	h.Count += other.Count
	h.Repeated = h.Repeated || other.Repeated || repeat
	if h.FinalAt.IsZero() || !other.FinalAt.IsZero() && other.FinalAt.Before(h.FinalAt) {
		h.FinalAt = other.FinalAt
	}
	return repeat
}

// hear counts a callback and reports whether it is a duplicate.
func (p *Payment) hear(o *Observation, at time.Time) bool {
	one := Heard{Count: 1, Marks: []string{o.Label + ":" + string(o.Status)}}
	if o.Status != Pending {
		one.FinalAt = at
	}
	return p.Heard.add(one)
}

// learn takes from an observation as much as its proof allows.
func (p *Payment) learn(o *Observation) {
	if o.Proof != Unproven {
		p.learnFacts(o)
	}
	if !o.IsHint() {
		p.learnStatus(Report{Status: o.Status, Reason: o.Reason, Source: o.Source, Proof: o.Proof})
	} else if !p.Paid() && (p.Hinted == "" || p.Hinted.Before(o.Status)) {
		p.Hinted = o.Status
	}
}

func (p *Payment) learnFacts(o *Observation) {
	success := o.Status == Succeeded && !o.IsHint()
	switch {
	case success && !p.Paid():
		// What comes with the success replaces what came with a failed or unfinished try.
		earlier := p.Facts
		p.Facts = o.Facts
		p.TransactionID = cmp.Or(earlier.TransactionID, o.TransactionID)
		p.fill(earlier)
	case success && o.Amount.Known() && p.Status == Mismatched:
		p.Amount = o.Amount
	case success && o.Amount.Known() && p.Amount.Known() && o.Source != FromCallback:
		p.Listed = o.Amount
		if AmountsAgree(p.Amount, o.Amount, cmp.Or(p.Fee, o.Fee)) {
			p.Listed = Money{}
		}
	}
	p.fill(o.Facts)
}

// AmountsAgree reports whether two accounts of one payment are equal, or differ by exactly its fee: one is
// then gross and the other net, which is no disagreement.
func AmountsAgree(a, b, fee Money) bool {
	return a.Currency == b.Currency && (a.Minor == b.Minor || max(a.Minor-b.Minor, b.Minor-a.Minor) == fee.Minor)
}

// fill takes from other whatever f does not know.
func (f *Facts) fill(other Facts) {
	f.Receipt = cmp.Or(f.Receipt, other.Receipt)
	// A payment registered under its receipt takes its real transaction id once that is known.
	if other.TransactionID != "" && (f.TransactionID == "" || string(f.TransactionID) == string(f.Receipt)) {
		f.TransactionID = other.TransactionID
	}
	f.Reference = cmp.Or(f.Reference, other.Reference)
	f.Amount = cmp.Or(f.Amount, other.Amount)
	f.Fee = cmp.Or(f.Fee, other.Fee)
	f.Payer.Phone = cmp.Or(f.Payer.Phone, other.Payer.Phone)
	f.Payer.Name = cmp.Or(f.Payer.Name, other.Payer.Name)
	f.PaidAt = cmp.Or(f.PaidAt, other.PaidAt)
	f.RefundOf = cmp.Or(f.RefundOf, other.RefundOf)
	if f.Metadata == nil {
		f.Metadata = other.Metadata
	}
}

func (p *Payment) learnStatus(r Report) {
	if !r.Status.Final() {
		if p.Status == Pending {
			p.Reason = cmp.Or(r.Reason, p.Reason)
		}
		return
	}
	confirmsHint := p.Hinted == Unknown || p.Hinted.rank() == r.Status.rank()
	if r.Source == FromPoll && confirmsHint {
		r.Source = FromCallback
	}
	// Only the provider's API can refute a claimed success.
	if confirmsHint || !p.Unconfirmed() || r.Proof == ByProviderAPI || Succeeded.Before(r.Status) {
		p.Hinted = ""
	}
	if p.Reported.Status.Before(r.Status) {
		p.Reported = r
	}
}

// due is the report that the merchant should now hold as true.
func (p *Payment) due(now time.Time) Report {
	r := p.Reported
	switch {
	case r.Status == Succeeded && p.Hold != NoHold:
		return Report{}
	case r.Status == Succeeded && !p.Accepted && !p.Credited && p.fallsShortOf(p.Price()):
		r.Status, r.Reason = Mismatched, ReasonUnderpaid
		if p.Amount.Currency != p.Price().Currency {
			r.Reason = ReasonOtherCurrency
		}
	case r.Status == Succeeded:
		r.Reason = ""
	case !r.Status.Final() && !p.WakeAt().IsZero() && !now.Before(p.WakeAt()):
		return Report{Status: Expired, Reason: ReasonDeadline, Source: FromPoll}
	}
	return r
}
