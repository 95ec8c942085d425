package payment

import (
	"iter"
	"slices"
	"time"

	"github.com/pokea-gateway/pokea/app/id"
)

// A Connection is what the rules need to know of one provider account.
type Connection struct {
	ID       ConnectionID
	Scope    Scope
	Provider ProviderID
	Rules    Rules
	Zone     *time.Location // the tenant's, which decides the day of a payment
}

// A Shelf lends a Book the stored payments of its connection. Nothing else may change them meanwhile.
// A Shelf that fails returns nothing and keeps the error, and its owner then discards the Book.
type Shelf interface {
	ByKey(Key) (Payment, bool)
	ByID(ID) (Payment, bool)
	// ByReference returns at least the payments whose reference folds like this one.
	ByReference(reference string) []Payment
	// Halves returns at least the payments of that half, made between from and to, whose gross is amount or unknown.
	Halves(half Half, from, to time.Time, amount Money) []Payment
	// Held returns the payments whose success is held back.
	Held() []Payment
}

// A Book is the working copy of one connection's payments during one transaction.
type Book struct {
	connection Connection
	shelf      Shelf
	now        time.Time

	pages  map[ID]*page
	order  []*page
	keys   map[Key]ID // the zero ID records that the shelf has no such key
	parted []*page    // twins just parted, to settle once the observation that parted them is applied
	result Result
}

// A page is one payment open in a Book.
type page struct {
	Payment
	stored  *Payment // nil if new
	told    told
	changed bool
	lookUp  bool
}

// A Result is everything that a Book has to store.
type Result struct {
	Changes []Change
	Keys    []KeyOwner
	Events  []Event
}

// A Change is one payment before and after a transaction.
type Change struct {
	Connection Connection
	Before     *Payment // nil if the payment is new
	After      *Payment
	// LookUp asks for the provider to be consulted as soon as it allows.
	LookUp bool
}

// A KeyOwner ties a new key to its payment, for good: after a merge the key resolves through MergedInto.
type KeyOwner struct {
	Key     Key
	Payment *Payment
}

// NewBook opens a Book at the given time.
func NewBook(connection Connection, shelf Shelf, now time.Time) *Book {
	return &Book{connection: connection, shelf: shelf, now: now, pages: map[ID]*page{}, keys: map[Key]ID{}}
}

// Close returns what the Book changed.
func (b *Book) Close() Result {
	for _, p := range b.order {
		if p.changed || p.lookUp {
			p.Half = b.filedAs(p)
			change := Change{Connection: b.connection, Before: p.stored, After: &p.Payment, LookUp: p.lookUp}
			b.result.Changes = append(b.result.Changes, change)
		}
	}
	return b.result
}

// Payment returns the payment that an id resolves to.
func (b *Book) Payment(paymentID ID) (Payment, bool) {
	if p := b.survivor(b.byID(paymentID)); p != nil {
		return p.Payment, true
	}
	return Payment{}, false
}

// Find returns the payments that an observation's ids resolve to, and changes nothing.
func (b *Book) Find(o *Observation) []Payment {
	var found []Payment
	for _, p := range b.find(b.connection.Rules.Keys(o)) {
		found = append(found, p.Payment)
	}
	return found
}

// open returns the page of a stored payment. A page that is already open wins: it may hold changes.
func (b *Book) open(stored Payment) *page {
	if p, ok := b.pages[stored.ID]; ok {
		return p
	}
	return b.add(&page{Payment: stored, stored: &stored, told: stored.tells()})
}

func (b *Book) create(kind Kind) *page {
	return b.add(&page{changed: true,
		ID: id.New[ID](), Scope: b.connection.Scope, Connection: b.connection.ID, Provider: b.connection.Provider,
		Kind: kind, CreatedAt: b.now, Status: Pending})
}

func (b *Book) add(p *page) *page {
	b.pages[p.ID] = p
	b.order = append(b.order, p)
	return p
}

func (b *Book) byID(paymentID ID) *page {
	if p, ok := b.pages[paymentID]; ok || paymentID.IsZero() {
		return p
	}
	if stored, ok := b.shelf.ByID(paymentID); ok {
		return b.open(stored)
	}
	return nil
}

// owner returns the page that a key was first tied to, merged or not.
func (b *Book) owner(key Key) *page {
	if _, asked := b.keys[key]; !asked {
		b.keys[key] = ID{}
		if stored, ok := b.shelf.ByKey(key); ok {
			b.keys[key] = b.open(stored).ID
		}
	}
	return b.byID(b.keys[key])
}

func (b *Book) survivor(p *page) *page {
	for p != nil && !p.MergedInto.IsZero() {
		p = b.byID(p.MergedInto)
	}
	return p
}

// find returns the distinct payments that the keys resolve to, in the order of the keys.
func (b *Book) find(keys []Key) []*page {
	var found []*page
	for _, key := range keys {
		if p := b.survivor(b.owner(key)); p != nil && !slices.Contains(found, p) {
			found = append(found, p)
		}
	}
	return found
}

// tie gives p those of the keys that nobody owns yet.
func (b *Book) tie(p *page, keys ...Key) {
	for _, key := range keys {
		if b.owner(key) == nil {
			b.keys[key] = p.ID
			b.result.Keys = append(b.result.Keys, KeyOwner{Key: key, Payment: &p.Payment})
		}
	}
}

// search opens what the shelf returned, then picks from all open pages, so that changes made in this Book count.
func (b *Book) search(stored []Payment, wanted func(*page) bool) []*page {
	for _, p := range stored {
		b.open(p)
	}
	var found []*page
	for _, p := range b.order {
		if p.Kind == KindPayment && p.MergedInto.IsZero() && wanted(p) {
			found = append(found, p)
		}
	}
	return found
}

// underReference returns the payments that carry a reference, oldest first.
func (b *Book) underReference(reference string) []*page {
	key := b.connection.Rules.ReferenceKey(reference)
	found := b.search(b.shelf.ByReference(reference), func(p *page) bool {
		return b.connection.Rules.ReferenceKey(p.OrderReference()) == key
	})
	slices.SortStableFunc(found, func(x, y *page) int { return x.CreatedAt.Compare(y.CreatedAt) })
	return found
}

// Merges yields each row that some changes merged away, with the id of the payment that it ended in.
func Merges(changes []Change) iter.Seq2[*Payment, ID] {
	return func(yield func(*Payment, ID) bool) {
		into := map[ID]ID{}
		for _, change := range changes {
			if !change.After.MergedInto.IsZero() {
				into[change.After.ID] = change.After.MergedInto
			}
		}
		for _, change := range changes {
			survivor := change.After.MergedInto
			for !into[survivor].IsZero() {
				survivor = into[survivor]
			}
			if !survivor.IsZero() && !yield(change.After, survivor) {
				return
			}
		}
	}
}
