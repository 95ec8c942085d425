package payment_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/pokea-gateway/pokea/app/payment"
)

func acceptedLine(receipt payment.Receipt) payment.Observation {
	o := paid("", receipt)
	o.Source, o.Proof = payment.FromStatement, payment.ByPerson
	return o
}

func TestWhatIsHeldForAnAcceptedLine(t *testing.T) {
	t.Parallel()
	type observation = payment.Observation
	for name, c := range map[string]struct {
		rules  payment.Rules
		change func(line, late *observation)
		held   bool
	}{
		"no id to compare":          {held: true, change: func(_, _ *observation) {}},
		"a receipt of another sort": {held: true, change: func(_, late *observation) { late.Receipt = "TCN4Y4ZC3FM" }},
		"a receipt of its sort":     {change: func(_, late *observation) { late.Receipt = "T_B" }},
		"an id of its sort":         {change: func(_, late *observation) { late.TransactionID = "T_B" }},
		"another amount":            {change: func(_, late *observation) { late.Amount.Minor++ }},
		"another order":             {change: func(line, late *observation) { line.Reference, late.Reference = "o-1", "o-2" }},
		"another payer":             {change: func(line, late *observation) { line.Payer.Phone, late.Payer.Phone = "+221770000001", "+221770000002" }},
		"30 minutes later":          {held: true, change: func(_, late *observation) { late.PaidAt = start.Add(30 * time.Minute) }},
		"31 minutes later":          {change: func(_, late *observation) { late.PaidAt = start.Add(31 * time.Minute) }},
		"across midnight": {held: true, change: func(line, late *observation) {
			line.PaidAt, late.PaidAt = start.Add(-10*time.Hour-time.Minute), start.Add(-10*time.Hour+time.Minute)
		}},
		"no time, two days on":  {held: true, change: func(line, late *observation) { line.PaidAt, late.PaidAt = start.AddDate(0, 0, -2), time.Time{} }},
		"no time, four days on": {change: func(line, late *observation) { line.PaidAt, late.PaidAt = start.AddDate(0, 0, -4), time.Time{} }},
		"its order, under another receipt": {held: true, change: func(line, late *observation) {
			line.Reference, late.Reference, late.Receipt = "o-1", "o-1", "T_B"
		}},
		"its order, in another checkout": {change: func(line, late *observation) {
			line.Reference, late.Reference, line.TransactionID = "o-1", "o-1", "cos-2"
		}},
		"digits that may be of another series": {held: true, change: func(line, late *observation) { line.Receipt, late.TransactionID = "1001", "1002" }},
		"a merchant's id that looks like a receipt": {held: true, rules: payment.Rules{MerchantIDs: true},
			change: func(_, late *observation) { late.TransactionID = "T_B" }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			line, late, b := acceptedLine("T_A"), paid("cos-1", ""), newBooks(c.rules)
			c.change(&line, &late)
			b.play(observe(line), observe(late), observe(late))
			b.pass(2 * time.Hour)
			if successes := b.count(payment.PaymentSucceeded); successes+len(b.gaps()) != 2 || (successes == 1) != c.held {
				t.Errorf("got %v and gaps %v, want held: %t", b.types(), b.gaps(), c.held)
			}
		})
	}
}

func TestAHoldEndsWhenTheProviderTellsTheTwoApartOrTogether(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		then      payment.Observation
		successes int
	}{
		"it has the line's receipt":          {paid("cos-1", "T_A"), 1},
		"it has another receipt":             {paid("cos-1", "T_B"), 2},
		"the line's receipt is of another's": {paid("b2b-2", "T_A"), 2},
	} {
		b := newBooks(payment.Rules{})
		b.play(observe(acceptedLine("T_A")), observe(paid("cos-1", "")), observe(c.then))
		if b.count(payment.PaymentSucceeded) != c.successes || len(b.survivors()) != c.successes || len(b.gaps()) > 0 {
			t.Errorf("%s: got %v and gaps %v", name, b.types(), b.gaps())
		}
	}
}

// searchless is a shelf that fails the test when it is searched, or asked for a key that was not read ahead.
type searchless struct {
	payment.Shelf // nil, so that a search panics
	books         *books
	ahead         []payment.Key
}

func (s searchless) ByKey(key payment.Key) (payment.Payment, bool) {
	if !slices.Contains(s.ahead, key) {
		panic(key + " was not read ahead")
	}
	return s.books.ByKey(key)
}

func TestAnOrdinaryCallbackSearchesForNoLookalike(t *testing.T) {
	t.Parallel()
	for _, rules := range []payment.Rules{{}, {MerchantIDs: true}, {NewerIDs: "chg_"}} {
		b, line := newBooks(rules), acceptedLine("T_A")
		line.PaidAt = start.AddDate(0, 0, -5)
		b.play(observe(line))
		for _, paidAt := range []time.Time{start, {}} {
			o := paid("chg_1", "T_B")
			o.Kind, o.Reference, o.PaidAt = payment.KindPayment, "o-1", paidAt
			ahead := slices.Concat(rules.Keys(&o), rules.Signs(&o, start), []payment.Key{rules.ReferenceKey(o.Reference)})
			book := payment.NewBook(payment.Connection{Rules: rules, Zone: time.UTC}, searchless{books: b, ahead: ahead}, start)
			book.Apply(&o, start)
			if result := book.Close(); len(result.Events) != 1 || len(result.Keys) != 2 {
				t.Errorf("%+v: got %d events and the keys %v", rules, len(result.Events), result.Keys)
			}
		}
	}
}

// Some of several payments of one amount were accepted as lines. Each is then confirmed, with or without its receipt.
func TestLinesNeverMakeMoreSuccessesThanPaymentsAndVerdictsLoseNone(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		b := newBooks(payment.Rules{MerchantIDs: rapid.Bool().Draw(t, "merchant ids")})
		var happenings []happening
		var accepted []payment.TransactionID
		payments := rapid.IntRange(1, 4).Draw(t, "payments")
		for i := range payments {
			id, receipt := payment.TransactionID(fmt.Sprint("cos-", i)), payment.Receipt(fmt.Sprint("T_", i))
			if rapid.Bool().Draw(t, "accepted") {
				b.play(observe(acceptedLine(receipt)))
				accepted = append(accepted, id)
			}
			happenings = append(happenings, happening{fmt.Sprint("look-up ", i), observe(paid(id, ""))})
			if rapid.Bool().Draw(t, "has a callback") {
				happenings = append(happenings, happening{fmt.Sprint("callback ", i), observe(paid(id, receipt))})
			}
			if rapid.Bool().Draw(t, "registered") {
				happenings = append(happenings, happening{fmt.Sprint("register ", i), register(id, fmt.Sprint("order-", i), francs(5000))})
			}
		}
		playShuffled(t, b, happenings, time.Minute)
		if successes := b.count(payment.PaymentSucceeded); successes > payments || successes+len(b.gaps()) < payments {
			t.Fatalf("%d successes and %d gaps for %d payments", successes, len(b.gaps()), payments)
		}
		for _, held := range rapid.Permutation(b.Held()).Draw(t, "verdicts") {
			if slices.Contains(accepted, held.TransactionID) {
				b.commit(func(book *payment.Book) { book.Join(held.ID) })
			} else {
				b.commit(func(book *payment.Book) { book.Accept(held.ID) })
			}
		}
		if successes := b.count(payment.PaymentSucceeded); successes != payments || len(b.survivors()) != payments || len(b.gaps()) > 0 {
			t.Fatalf("%d successes, %d rows and gaps %v for %d payments", successes, len(b.survivors()), b.gaps(), payments)
		}
		checkForwardOnly(t, b)
	})
}
