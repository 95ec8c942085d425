package payment_test

import (
	"slices"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
)

func queried(id payment.TransactionID) payment.Observation {
	return payment.Observation{TransactionID: id, Status: payment.Succeeded, Proof: payment.ByProviderAPI, Source: payment.FromPoll}
}

func confirmed(receipt payment.Receipt, reference string) payment.Observation {
	o := paid("", receipt)
	o.Reference = reference
	return o
}

func paid(id payment.TransactionID, receipt payment.Receipt) payment.Observation {
	return payment.Observation{
		TransactionID: id, Receipt: receipt, Amount: francs(5000), PaidAt: start,
		Status: payment.Succeeded, Proof: payment.BySignature, Source: payment.FromCallback,
	}
}

func attempt(id payment.TransactionID, status payment.Status, amount payment.Money) step {
	o := paid(id, "")
	o.Status, o.Amount, o.Reference = status, amount, "order-1"
	return observe(o)
}

func TestWhatEachStoryAnnounces(t *testing.T) {
	t.Parallel()
	const (
		succeeded, failed, mismatched = payment.PaymentSucceeded, payment.PaymentFailed, payment.PaymentMismatched
		updated, reversed, expired    = payment.PaymentUpdated, payment.PaymentReversed, payment.PaymentExpired
	)
	type (
		events = []payment.EventType
		gaps   = []payment.Gap
	)
	price := francs(5000)
	says := func(status payment.Status) step { return attempt("T1", status, price) }
	hint := paid("T1", "R1")
	hint.Proof = payment.Unproven
	refund := paid("T1", "")
	refund.Kind, refund.RefundOf = payment.KindRefund, "T1"
	registered, expected := register("T1", "order-1", price), register("", "order-1", price)

	for name, story := range map[string]struct {
		steps  []step
		twins  bool
		events events
		gaps   gaps
	}{
		"pending then success is one event": {steps: []step{says(payment.Pending), says(payment.Succeeded)}, events: events{succeeded}},
		"failed then success is two":        {steps: []step{says(payment.Failed), says(payment.Succeeded)}, events: events{failed, succeeded}},
		"a late failure changes nothing":    {steps: []step{says(payment.Succeeded), says(payment.Failed)}, events: events{succeeded}},
		"among equals the first stands":     {steps: []step{says(payment.Failed), says(payment.Cancelled)}, events: events{failed}},
		"no success follows a reversal":     {steps: []step{says(payment.Reversed), says(payment.Succeeded)}, events: events{reversed}},
		"a hint announces nothing":          {steps: []step{observe(hint), observe(hint)}},
		"a hinted success never expires":    {steps: []step{registered, observe(hint)}},
		"an unpaid registration expires":    {steps: []step{registered}, events: events{expired}},
		"a refund has ids of its own":       {steps: []step{says(payment.Succeeded), observe(refund)}, events: events{succeeded, payment.RefundSucceeded}},
		"overpayment succeeds":              {steps: []step{registered, attempt("T1", payment.Succeeded, francs(5001))}, events: events{succeeded}},
		"a reference learned later":         {steps: []step{observe(paid("T1", "")), registered}, events: events{succeeded, updated}},
		"an expectation is paid by a retry": {steps: []step{expected, says(payment.Failed), attempt("T2", payment.Succeeded, price)}, events: events{failed, succeeded}},
		"underpayment is mismatched": {
			steps: []step{registered, attempt("T1", payment.Succeeded, francs(4999))}, events: events{mismatched},
			gaps: gaps{{Kind: payment.GapAmountDiffers, Amount: francs(1)}},
		},
		"XAF does not pay for XOF": {
			steps: []step{registered, attempt("T1", payment.Succeeded, payment.Money{Minor: 5000, Currency: "XAF"})}, events: events{mismatched},
			gaps: gaps{{Kind: payment.GapAmountDiffers, Amount: price}},
		},
		"a corrected amount lifts a mismatch": {
			steps: []step{registered, attempt("T1", payment.Succeeded, francs(10)), says(payment.Succeeded)}, events: events{mismatched, succeeded},
		},
		"a shortfall found after the success is a gap": {
			steps: []step{attempt("T1", payment.Succeeded, francs(4000)), registered}, events: events{succeeded},
			gaps: gaps{{Kind: payment.GapAmountDiffers, Amount: francs(1000)}},
		},
		"an order paid twice is a gap": {
			steps: []step{expected, says(payment.Succeeded), attempt("T2", payment.Succeeded, price)}, events: events{succeeded, succeeded},
			gaps: gaps{{Kind: payment.GapPaidTwice, Amount: price}},
		},
		"two rows that both succeeded merge with a gap": {
			steps: []step{observe(paid("T1", "")), observe(paid("", "R1")), observe(paid("T1", "R1"))}, events: events{succeeded, succeeded, updated},
			gaps: gaps{{Kind: payment.GapPossibleDuplicate, Amount: price}},
		},
		"a receipt is linked to the one push that it can be": {
			twins: true, steps: []step{registered, observe(confirmed("R1", "ORDER 1")), observe(queried("T1"))}, events: events{succeeded},
		},
		"a receipt waits only so long for a pending push": {
			twins: true, steps: []step{registered, observe(confirmed("R1", ""))}, events: events{expired, succeeded},
		},
		"a wrong link is parted by the callback": {
			twins: true, steps: []step{registered, observe(queried("T1")), observe(confirmed("R2", "")), observe(paid("T1", "R1"))},
			events: events{succeeded, updated, updated, succeeded},
		},
		"a receipt that could be either of two pushes is held back": {
			twins: true, steps: []step{
				registered, register("T2", "order-2", price), observe(queried("T1")), observe(queried("T2")),
				observe(confirmed("R1", "")),
			},
			events: events{succeeded, succeeded}, gaps: gaps{{Kind: payment.GapPossibleDuplicate, Amount: price}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBooks(payment.Rules{Twins: story.twins})
			b.play(story.steps...)
			b.pass(2 * time.Hour)
			if !slices.Equal(b.types(), story.events) || !slices.Equal(b.gaps(), story.gaps) {
				t.Errorf("got %v and gaps %v, want %v and %v", b.types(), b.gaps(), story.events, story.gaps)
			}
		})
	}
}

func TestAnExpiredPaymentCanStillSucceedUnderTheSameID(t *testing.T) {
	t.Parallel()
	b := newBooks(payment.Rules{})
	b.play(register("", "order-1", francs(5000)))
	b.pass(time.Hour)
	b.play(attempt("T1", payment.Succeeded, francs(5000)))
	if want := []payment.EventType{payment.PaymentExpired, payment.PaymentSucceeded}; !slices.Equal(b.types(), want) {
		t.Fatalf("got %v, want %v", b.types(), want)
	}
	if first, second := b.events[0].Data, b.events[1].Data; first.ID != second.ID || second.Sequence != 2 || *first.Reason != payment.ReasonDeadline {
		t.Errorf("got %+v then %+v", first, second)
	}
}

func TestAPersonLiftsAMismatchAndIsNamedAsTheProof(t *testing.T) {
	t.Parallel()
	b := newBooks(payment.Rules{})
	b.play(register("T1", "order-1", francs(5000)), attempt("T1", payment.Succeeded, francs(4000)))
	b.commit(func(book *payment.Book) { book.Accept(b.events[0].Data.ID) })
	last := b.events[len(b.events)-1]
	if last.Type != payment.PaymentSucceeded || *last.Data.VerifiedBy != payment.ByPerson || *last.Data.Amount != 4000 || len(b.gaps()) > 0 {
		t.Errorf("got %+v with gaps %v", last, b.gaps())
	}
}
