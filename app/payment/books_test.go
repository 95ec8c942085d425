package payment_test

import (
	"maps"
	"slices"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
)

var start = time.Date(2027, 1, 6, 10, 0, 0, 0, time.UTC)

func francs(n int64) payment.Money { return payment.Money{Minor: n, Currency: "XOF"} }

// books keep what each Book changed, as the ledger does, and lend it to the next.
type books struct {
	rules  payment.Rules
	now    time.Time
	rows   map[payment.ID]payment.Payment
	keys   map[payment.Key]payment.ID
	events []payment.Event
}

func newBooks(rules payment.Rules) *books {
	return &books{rules: rules, now: start, rows: map[payment.ID]payment.Payment{}, keys: map[payment.Key]payment.ID{}}
}

// commit runs one transaction, a second after the last.
func (b *books) commit(work func(*payment.Book)) {
	b.now = b.now.Add(time.Second)
	book := payment.NewBook(payment.Connection{Rules: b.rules, Zone: time.UTC}, b, b.now)
	work(book)
	result := book.Close()
	for _, change := range result.Changes {
		b.rows[change.After.ID] = *change.After
	}
	for _, owner := range result.Keys {
		if _, taken := b.keys[owner.Key]; taken {
			panic("the unique index would refuse " + owner.Key)
		}
		b.keys[owner.Key] = owner.Payment.ID
	}
	b.events = append(b.events, result.Events...)
}

// A step is one call to a Book.
type step func(*payment.Book)

func observe(o payment.Observation) step {
	if err := o.Clean(); err != nil {
		panic(err)
	}
	return func(book *payment.Book) {
		copied := o
		book.Apply(&copied, start)
	}
}

func register(transaction payment.TransactionID, reference string, price payment.Money) step {
	return func(book *payment.Book) {
		ids := payment.Observation{Kind: payment.KindPayment, TransactionID: transaction, Reference: reference}
		terms := payment.Registration{Reference: reference, Price: price, At: start, Deadline: start.Add(time.Hour), Terms: reference + price.String()}
		if _, err := book.Register(&ids, terms); err != nil {
			panic(err)
		}
	}
}

func (b *books) play(steps ...step) {
	for _, step := range steps {
		b.commit(step)
	}
}

// pass moves time on and reviews what has come due.
func (b *books) pass(d time.Duration) {
	b.now = b.now.Add(d)
	b.commit(func(book *payment.Book) {
		for _, p := range b.where(func(p payment.Payment) bool { return !p.WakeAt().IsZero() && !p.WakeAt().After(b.now) }) {
			book.Review(p.ID)
		}
	})
}

func (b *books) types() []payment.EventType {
	types := make([]payment.EventType, len(b.events))
	for i, event := range b.events {
		types[i] = event.Type
	}
	return types
}

func (b *books) count(kind payment.EventType) int {
	return len(slices.DeleteFunc(b.types(), func(t payment.EventType) bool { return t != kind }))
}

func (b *books) survivors() []payment.Payment {
	return b.where(func(p payment.Payment) bool { return p.MergedInto.IsZero() })
}

func (b *books) gaps() (gaps []payment.Gap) {
	for _, p := range b.survivors() {
		gaps = append(gaps, p.Gaps()...)
	}
	return gaps
}

func (b *books) where(keep func(payment.Payment) bool) []payment.Payment {
	rows := slices.SortedFunc(maps.Values(b.rows), func(x, y payment.Payment) int { return slices.Compare(x.ID[:], y.ID[:]) })
	return slices.DeleteFunc(rows, func(p payment.Payment) bool { return !keep(p) })
}

func (b *books) ByKey(key payment.Key) (payment.Payment, bool) { return b.ByID(b.keys[key]) }

func (b *books) ByID(id payment.ID) (payment.Payment, bool) {
	p, found := b.rows[id]
	return p, found
}

func (b *books) ByReference(reference string) []payment.Payment {
	return b.where(func(p payment.Payment) bool {
		return payment.FoldReference(p.OrderReference()) == payment.FoldReference(reference)
	})
}

func (b *books) Halves(half payment.Half, _, _ time.Time, _ payment.Money) []payment.Payment {
	return b.where(func(p payment.Payment) bool { return p.Half == half })
}

func (b *books) Held() []payment.Payment {
	return b.where(func(p payment.Payment) bool { return p.Hold != payment.NoHold })
}
