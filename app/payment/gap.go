package payment

// A GapKind is a way in which Pokea's books and the provider's disagree.
type GapKind string

// The gap kinds.
const (
	GapMissingHere       GapKind = "missing_here"
	GapMissingAtProvider GapKind = "missing_at_provider"
	GapAmountDiffers     GapKind = "amount_differs"
	GapStatusDiffers     GapKind = "status_differs"
	GapPossibleDuplicate GapKind = "possible_duplicate"
	GapPaidTwice         GapKind = "paid_twice"
	GapUndelivered       GapKind = "undelivered"
)

// MoneyGapKinds lists every kind but [GapUndelivered]: those that the figures count.
func MoneyGapKinds() []GapKind {
	return []GapKind{GapMissingHere, GapMissingAtProvider, GapAmountDiffers, GapStatusDiffers, GapPossibleDuplicate, GapPaidTwice}
}

// A Gap is a disagreement and the money at stake in it.
type Gap struct {
	Kind   GapKind
	Amount Money
	// Resembles is the payment that a possible duplicate may be, if one stands out.
	Resembles ID
}

// Gaps returns the gaps that follow from the payment's own state. Comparing them before and after a change
// tells which to open and which have lost their cause. A nil payment has none.
func (p *Payment) Gaps() []Gap {
	if p == nil || !p.MergedInto.IsZero() || p.Status == Reversed {
		return nil
	}
	var gaps []Gap
	if p.Paid() && !p.Accepted && p.fallsShortOf(p.Price()) {
		gaps = append(gaps, Gap{Kind: GapAmountDiffers, Amount: difference(p.Price(), p.Amount)})
	} else if p.Listed.Known() {
		gaps = append(gaps, Gap{Kind: GapAmountDiffers, Amount: difference(p.Amount, p.Listed)})
	}
	if p.Hold == HoldAsDuplicate || p.CreditedTwice {
		gaps = append(gaps, Gap{Kind: GapPossibleDuplicate, Amount: p.Gross(), Resembles: p.Resembles})
	}
	if p.PaidTwice {
		gaps = append(gaps, Gap{Kind: GapPaidTwice, Amount: p.Gross()})
	}
	return gaps
}

// difference is how far got is from want. Currencies are never converted: all of want is then at stake.
func difference(want, got Money) Money {
	if want.Currency == got.Currency {
		want.Minor = max(want.Minor-got.Minor, got.Minor-want.Minor)
	}
	return want
}
