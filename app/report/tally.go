package report

import (
	"math"

	"github.com/pokea-gateway/pokea/app/payment"
)

// A measure is one of the sums that are kept for each day.
type measure int

const (
	payments measure = iota
	callbacks
	finished
	heard
	timed
	collected
	collectedAmount
	repeated
	repeatedAmount
	late
	lateAmount
	lost
	lostAmount
	measures
)

var measureColumns = [measures]string{
	"payments", "callbacks", "finished", "heard", "timed", "collected", "collected_amount",
	"repeated", "repeated_amount", "late", "late_amount", "lost", "lost_amount",
}

// A tally holds every measure of some payments in one currency.
type tally [measures]int64

func (t *tally) add(other *tally) {
	for m, n := range other {
		t[m] = plus(t[m], n)
	}
}

// targets are where a row's measures are scanned to, after its first columns.
func (t *tally) targets(first ...any) []any {
	for m := range t {
		first = append(first, &t[m])
	}
	return first
}

// plus stops at the ends of int64. Real money never gets there, but made-up test payments can.
func plus(a, b int64) int64 {
	if b > 0 {
		return min(a, math.MaxInt64-b) + b
	}
	return max(a, math.MinInt64-b) + b
}

// Amounts are minor units by currency. Currencies are never added together.
type Amounts map[payment.Currency]int64

// AddAll adds more money, currency by currency.
func (a Amounts) AddAll(more Amounts) {
	for currency, minor := range more {
		a.add(currency, minor)
	}
}

func (a Amounts) add(currency payment.Currency, minor int64) {
	if currency != "" && minor != 0 {
		a[currency] = plus(a[currency], minor)
	}
}

// A Figure is some payments, their share of a whole, and their money.
type Figure struct {
	Count   int64    `json:"count"`
	Of      int64    `json:"-"`
	Rate    *float64 `json:"rate" doc:"A fraction: 0.008 is 0.8%. Null if there is nothing to divide by."`
	Amounts Amounts  `json:"amounts" doc:"Minor units by currency. A currency with nothing is left out."`
}

func (f *Figure) add(currency payment.Currency, count, of, minor int64) {
	f.Count, f.Of = f.Count+count, f.Of+of
	f.Rate = ratio(f.Count, f.Of)
	f.Amounts.add(currency, minor)
}

func ratio(part, whole int64) *float64 {
	if whole == 0 {
		return nil
	}
	return new(float64(part) / float64(whole))
}

// Figures are all that comes from the payments themselves. Each one's money is that of its succeeded payments.
type Figures struct {
	// Collected is the succeeded payments, of those that have an outcome.
	Collected Figure
	// Duplicates is the payments with a repeated callback, of those with any.
	Duplicates Figure
	// Late is the payments whose first final callback was late, of those whose delay is known.
	Late Figure
	// Lost is the succeeded payments that had no callback, of all that succeeded.
	Lost Figure
}

func newFigures() Figures {
	return Figures{Figure{Amounts: Amounts{}}, Figure{Amounts: Amounts{}}, Figure{Amounts: Amounts{}}, Figure{Amounts: Amounts{}}}
}

func (f *Figures) add(currency payment.Currency, t *tally) {
	f.Collected.add(currency, t[collected], t[finished], t[collectedAmount])
	f.Duplicates.add(currency, t[repeated], t[heard], t[repeatedAmount])
	f.Late.add(currency, t[late], t[timed], t[lateAmount])
	f.Lost.add(currency, t[lost], t[collected], t[lostAmount])
}
